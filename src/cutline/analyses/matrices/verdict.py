"""The verdict on confusion matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import CANNOT_TELL
from cutline.analyses.counts.wording import the_counts, the_predictive_values
from cutline.analyses.verdict.compute import after_doubts
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.policy import Policy
from cutline.core.words import JOBS, the_limits, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def verdict(result: Evaluation) -> str:
    return after_doubts(result, [_the_tables(result), *(_the_luck(result, c) for c in result.comparisons[:1])])


def _the_tables(result: Evaluation) -> str:
    words, policies = words_for(result.settings), result.policies
    if not result.feasible:
        return f"No table meets the limits ({the_limits(result.settings)})."
    if not result.settings.payoff:
        if words is JOBS["screening"] and len(policies) == 1:
            return f"The table {the_counts(result, policies['1'])}. {the_predictive_values(result, policies['1'])}"
        real = [policy.real_counts for policy in policies.values()]
        said = [
            f"{result.name_of(name, start=True)} has accuracy {formatting.percent(policy.accuracy.value)} and catches "
            f"{formatting.count(counts.tp)} of {formatting.count(counts.tp + counts.fn)} {words.events}."
            for (name, policy), counts in zip(policies.items(), real, strict=True)
        ]
        return " ".join([*said[:3], "Give a payoff to see what that is worth."])

    def earns(name: str, policy: Policy) -> str:
        rows = f" on {formatting.count(policy.total)} rows" if uneven else ""
        barred = "" if policy.feasible else ", but breaks a limit"
        accuracy, profit = formatting.percent(policy.accuracy.value), formatting.money(policy.profit.value)
        return f"{name} (accuracy {accuracy}) earns {profit}{rows}{barred}"

    uneven = len({round(policy.total, 9) for policy in policies.values()}) > 1
    ranked = sorted(policies, key=lambda n: (not policies[n].feasible, -float(policies[n].profit) / policies[n].total))
    said = [earns(result.name_of(name, start=not place), policies[name]) for place, name in enumerate(ranked[:3])]
    passing = earns(f"{words.passing.doing.capitalize()} everyone", result.baselines["pass_everyone"])
    fraction = formatting.fraction(result.break_even) if result.break_even else ""
    break_even = f" Break-even is at a risk of {fraction}: {words.flagging.do} from there." if fraction else ""
    return f"{'; '.join(said)}. {passing}.{break_even}"


def _the_luck(result: Evaluation, comparison: Comparison) -> str:
    estimate: Estimate = comparison.gain
    if (
        len(result.comparisons) > 1
        or not result.settings.payoff
        or comparison.verdict != CANNOT_TELL
        or not estimate.value
    ):
        return ""
    return "On so few rows the gap between the tables could be luck."
