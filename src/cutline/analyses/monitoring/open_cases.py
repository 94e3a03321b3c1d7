"""Cases still open: how far their blanks alone can have moved the rate of events among the closed ones.

Bad loans often close before good ones, so the closed rows of a young book look riskier than the book is.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cutline.core.arrays import ratio
from cutline.core.binomial import log_odds
from cutline.core.estimate import Estimate
from cutline.core.judging import Judged
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation

_NEGLIGIBLE = 0.01


@dataclass(frozen=True)
class OpenCases:
    share: float
    """Of the rows that should have an outcome, beyond the baseline's share."""
    rate: float
    """Of events among the closed ones."""

    @property
    def if_good(self) -> float:
        """What the log-odds of the event would lose if no open case were an event."""
        return math.log1p(self.share / ((1 - self.share) * (1 - self.rate)))

    @property
    def if_bad(self) -> float:
        """What they would gain if every one were."""
        return math.log1p(self.share / ((1 - self.share) * self.rate))

    def rate_at_best(self, rate: Estimate) -> Estimate:
        from scipy.special import expit

        return rate if rate.value is None else replace(rate, value=float(expit(log_odds(rate.value) - self.if_good)))

    def rule_at_best(self, judged: Judged) -> Judged:
        """With as many rows, of which the open ones are non-events like those that have closed."""
        valuation, closed = judged.table.valuation, 1 - self.share
        weights = (1 - closed * self.rate) / (1 - self.rate), closed
        table = judged.table.valued(replace(valuation, class_weights=weights))
        return replace(
            judged, choice=replace(judged.choice, table=table), ends=tuple(map(self.rule_at_best, judged.ends))
        )


def open_cases(
    baseline: Evaluation, current: Evaluation, name: str, policies: tuple[Policy, Policy] | None
) -> OpenCases | None:
    """None if there are none, or if the dates show that cases lack an outcome for their age alone."""
    if not (current.unlabelled and current.both_classes) or current.settings.maturity or current.settings.prevalence:
        return None
    before, after = (_closed(*each, name) for each in zip((baseline, current), policies or (None, None), strict=True))
    share, rate = 1 - after / (before or 1), float(current.event_rate)
    return OpenCases(share, rate) if _NEGLIGIBLE < share < 1 else None


def _closed(result: Evaluation, policy: Policy | None, name: str) -> float:
    """The share with an outcome, of the rows that were not selected out and whose period has any outcomes."""
    found, scored = result.models[name].missing_outcomes, result.rows + result.unlabelled
    unseen = found.unseen if found else ()
    share = (result.rows - sum(each.labelled for each in unseen)) / (scored - sum(each.rows for each in unseen) or 1)
    if policy and len(result.selected) == 1:
        passed = "risky" in result.selected
        if policy.fn + policy.tn if passed else policy.tp + policy.fp:
            share = max(share, share_labelled(policy, passed=passed))
    too_young = sum(period.unlabelled for period in result.periods if not period.rows)
    return min(1.0, share / (1 - too_young / scored))


def labelled_growth(before: Policy, after: Policy, sides: set[str]) -> float:
    """By what a total that needs outcomes grows from one table to another, given the `sides` that selection hides."""
    if len(sides) != 1:
        return after.total / before.total
    shares = [share_labelled(policy, passed="risky" in sides) for policy in (before, after)]
    return float(ratio(after.scored * shares[1], before.scored * shares[0]))  # it hid the flagged rows, or the passed


def share_labelled(policy: Policy, *, passed: bool) -> float:
    known, blank = (
        (policy.fn + policy.tn, policy.unlabelled_passed)
        if passed
        else (policy.tp + policy.fp, policy.unlabelled_flagged)
    )
    return known / (known + blank) if blank else 1.0
