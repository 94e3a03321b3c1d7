"""The verdict on confusion matrices."""

from cutline.analyses.comparison.compute import CANNOT_TELL, Comparison
from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.policy import Policy
from cutline.findings.words import named, the_limits, words_for
from cutline.results.evaluation import Result


def the_tables(result: Result) -> str:
    words, policies = words_for(result.settings), result.policies
    if not result.feasible:
        return f"No table meets the limits ({the_limits(result.settings)})."
    if not result.settings.payoff:
        said = [
            f"{named(result, name, start=True)} has accuracy {figures.percent(policy.accuracy.value)} and catches "
            f"{figures.count(policy.tp)} of {figures.count(policy.tp + policy.fn)} {words.events}."
            for name, policy in policies.items()
        ]
        return " ".join([*said[:3], "Give a payoff to see what that is worth."])

    def earns(name: str, policy: Policy) -> str:
        rows = f" on {figures.count(policy.total)} rows" * uneven
        barred = ", but breaks a limit" * (not policy.feasible)
        accuracy, profit = figures.percent(policy.accuracy.value), figures.money(policy.profit.value)
        return f"{name} (accuracy {accuracy}) earns {profit}{rows}{barred}"

    uneven = len({round(policy.total, 9) for policy in policies.values()}) > 1
    ranked = sorted(policies, key=lambda n: (not policies[n].feasible, -float(policies[n].profit) / policies[n].total))
    said = [earns(named(result, name, start=not place), policies[name]) for place, name in enumerate(ranked[:3])]
    passing = earns(f"{words.passing.doing.capitalize()} everyone", result.baselines["pass_everyone"])
    fraction = figures.fraction(result.break_even) if result.break_even else ""
    break_even = f" Break-even is at a risk of {fraction}: {words.flagging.do} from there." if fraction else ""
    return f"{'; '.join(said)}. {passing}.{break_even}"


def the_luck(result: Result, comparison: Comparison) -> str:
    estimate: Estimate = comparison.gain
    if (
        len(result.comparisons) > 1
        or not result.settings.payoff
        or comparison.verdict != CANNOT_TELL
        or not estimate.value
    ):
        return ""
    return "On so few rows the gap between the tables could be luck."
