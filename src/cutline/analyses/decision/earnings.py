"""What a policy earns, on a footing that lets it be set against another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.estimate import Estimate
from cutline.core.policy import Policy
from cutline.core.words import amount

if TYPE_CHECKING:
    from cutline.result import Evaluation


def sizes_differ(result: Evaluation) -> bool:
    """Whether these are confusion matrices whose totals cannot be compared."""
    return not result.scored and len({round(policy.total, 9) for policy in result.policies.values()}) > 1


def per_case(policy: Policy) -> Estimate:
    found = policy.expected_profit
    value, low, high = (None if end is None else end / policy.total for end in (found.value, found.low, found.high))
    return Estimate(value, low, high, reason=found.reason)


def the_earnings(result: Evaluation, policy: Policy) -> str:
    """A policy's profit or, among tables of different sizes, that per case."""
    if sizes_differ(result):
        return f"{amount(result.settings, per_case(policy).value)} a case"
    return amount(result.settings, policy.expected_profit.value)


def best_baseline(result: Evaluation) -> str:
    """The simple policy to beat: the more profitable of those that meet the limits, or of both if neither does.

    One that cannot be judged comes last.
    """
    found = result.baselines
    return max(found, key=lambda name: (found[name].known, found[name].feasible, float(found[name].profit)))
