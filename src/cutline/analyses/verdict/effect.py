"""What an option does, and what it should earn, as the verdict says it."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.counts.wording import the_counts
from cutline.analyses.decision.earnings import best_baseline
from cutline.analyses.options.records import Option
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.words import JOBS, amount, money_gain, the_catch, the_figure, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_worth(result: Evaluation, option: Option) -> str:
    """What follows "should", in the measure that options are chosen by."""
    objective = result.settings.objective
    if objective is None or objective is PROFIT:
        return f"earn {amount(result.settings, option.honest_profit)}"
    value = the_figure(result.settings, objective, option.honest_value)
    return f"bring {words_for(result.settings).label(objective)} to {value}"


def the_effect(result: Evaluation, option: Option) -> str:
    settings, words, policy = result.settings, words_for(result.settings), option.policy
    does = _the_decisions(result, option)
    if not policy.known:
        return f"{does}; the rest cannot be known"
    objective, aim = settings.objective, ""
    if option.kind != "given" and objective and objective is not PROFIT:
        value = the_figure(settings, objective, option.honest_value)
        aim = f"; its {words.label(objective)} on new cases should be {value}"
    if not settings.payoff:
        partly = objective.needs_outcomes if aim and objective else words.counts_passed
        return does + aim + (", going by the rows with an outcome" if result.unlabelled and partly else "")
    like = "like those with an outcome" if result.unlabelled else "like these"
    rows = f"{formatting.count(result.weight)} {words.rows}"
    return f"{does}, and should earn {amount(settings, option.honest_profit)} on {rows} {like}{aim}"


def the_margin(result: Evaluation, option: Option) -> str:
    """The gain over treating everyone alike, where that is not just the profit again."""
    baseline, policy = best_baseline(result), option.policy
    if not (result.settings.payoff and policy.known and 0 < float(policy.approval_rate) < 1):
        return ""
    if not (policy.baseline_gains[baseline].value and result.baselines[baseline].profit.value):
        return ""
    doing = words_for(result.settings).baseline(baseline).doing
    margin = money_gain(result.settings, policy.baseline_gains[baseline])
    return f"The rule's gain over {doing} everyone is {margin}."


def _the_decisions(result: Evaluation, option: Option) -> str:
    words, policy = words_for(result.settings), option.policy
    triage = result.models[option.model].triage if option.kind == "follow_up" and option.model else None
    does = f"takes {formatting.plural(triage.reviewed, 'test')}, " if triage else ""
    if words.counts_passed:
        does += f"approves {formatting.percent(policy.approval_rate.value)}"
        if policy.bad_rate.value is not None:
            does += f" at a bad rate of {formatting.percent(policy.bad_rate.value)}"
    elif words is JOBS["screening"] and policy.known and not triage:
        does += the_counts(result, policy)
    else:
        share = f"{formatting.percent(policy.flag_rate.value)} of {words.rows}"
        if words.counts_value:
            share = f"{formatting.count(policy.flagged.value)} ({share})"
        does += f"{words.flagging.does} {share}"
        if policy.recall.value is not None:
            events = f"the known {words.events}" if result.unlabelled else words.events
            does += f" and catches {the_catch(result.settings, policy, events)}"
    return does


def the_rationing(result: Evaluation, option: Option) -> str:
    """How often a capacity holds the rule back."""
    used, capacity = option.policy.capacity, result.settings.capacity
    if not (used and capacity and option.model):
        return ""
    periods = formatting.plural(used.periods, capacity.period)
    return f"The cap binds on {formatting.count(used.binding) if used.binding else 'none'} of {periods}."
