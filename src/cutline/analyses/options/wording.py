"""The phrases on options that the verdict and the section share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.options.records import RICHER, Option
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.rule import CutoffRule, EveryoneRule, ExpectedValueRule, FollowUpRule, GroupRule
from cutline.core.words import (
    Verb,
    from_score_up,
    gain,
    money_gain,
    the_rule,
    the_score,
    unit_of,
    up_to_capacity,
    words_for,
)

if TYPE_CHECKING:
    from cutline.result import Evaluation

_MOST_GROUPS = 4  # that a sentence spells out


def advantage(result: Evaluation, estimate: Estimate | None) -> float:
    """A gain, turned so that more is better."""
    if estimate is None or estimate.value is None:
        return 0.0
    return estimate.value * (result.settings.objective or PROFIT).sign


def is_sure(result: Evaluation, estimate: Estimate | None) -> bool:
    """Whether a gain's own interval leaves out 0."""
    return estimate is not None and estimate.p_value is not None and estimate.p_value < 1 - result.settings.confidence


def the_gain(result: Evaluation, estimate: Estimate) -> str:
    """With its measure named, unless that is money."""
    objective = result.settings.objective
    if objective is None or objective is PROFIT:
        return money_gain(result.settings, estimate)
    label = words_for(result.settings).label(objective)
    less = ", where less is better" if objective.sign < 0 else ""
    return f"{gain(estimate, formatting.style_of(objective), unit_of(result.settings, objective))} in {label}{less}"


def the_way(result: Evaluation, option: Option, *, noun: bool = False) -> str:
    """A kind of rule, as the subject of a sentence or as a `noun` to follow "with"."""
    if isinstance(option.rule, GroupRule):
        return f"a cutoff for each {option.rule.by}"
    return {
        "expected_value": "a rule by expected value" if noun else "deciding by expected value",
        "follow_up": "the follow-up test",
    }.get(option.kind, "one cutoff")


def the_instruction(result: Evaluation, option: Option) -> str:
    """What to do with a row."""
    rule, words = option.rule, words_for(result.settings)
    if isinstance(rule, EveryoneRule):
        return f"{(words.flagging if rule.flag else words.passing).do} everyone"
    digits = result.models[rule.score].cutoff_digits
    if isinstance(rule, CutoffRule):
        return the_rule(result.settings, rule.score, rule.cutoff, digits)
    if isinstance(rule, ExpectedValueRule):
        return _by_expected_value(result, rule)
    if isinstance(rule, FollowUpRule):
        return _with_follow_up(result, rule)
    verb = words.passing if rule.direction.safer else words.flagging
    if len(rule.cutoffs) > _MOST_GROUPS or None in rule.cutoffs.values():
        return f"{verb.do} when {rule.score} reaches the cutoff of its {rule.by}, as listed under Options"
    listed = formatting.series(
        f"{the_score(result.settings, rule.score, at, digits)} for {group}" for group, at in rule.cutoffs.items()
    )
    return f"{verb.do} when {rule.score} is at least {listed}"


def _by_expected_value(result: Evaluation, rule: ExpectedValueRule) -> str:
    words, known = words_for(result.settings), formatting.series(rule.numbers)

    def when_the_gain(verb: Verb) -> str:
        return f"{verb.do} when the expected gain from {verb.doing}, going by {known},"

    if rule.rations == "neither" and rule.usage[0] == rule.usage[1] and not rule.exposure:
        if rule.cutoff < 0 and not rule.capacity:
            least = formatting.significant(-rule.cutoff, 6)
            return f"{when_the_gain(words.passing)} is more than {least}"
        least, capacity = formatting.significant(rule.cutoff, 6), up_to_capacity(result.settings, "largest gains")
        return f"{when_the_gain(words.flagging)} is {least} or more{capacity}"
    verb = words.passing if rule.rations == "passes" or max(rule.usage) <= 0 else words.flagging
    return f"{verb.do} those that, going by {known}, should gain most for the room that they take under the limit"


def _with_follow_up(result: Evaluation, rule: FollowUpRule) -> str:
    words, digits = words_for(result.settings), result.models[rule.score].cutoff_digits
    ends = (rule.flag_cutoff, rule.review_cutoff) if rule.direction.safer else (rule.review_cutoff, rule.flag_cutoff)
    low, high = (the_score(result.settings, rule.score, cutoff, digits) for cutoff in ends)
    lower, upper = (words.flagging, words.passing) if rule.direction.safer else (words.passing, words.flagging)
    if ends[0] == ends[1]:
        return the_rule(result.settings, rule.score, rule.flag_cutoff, digits)
    if ends[1] is None:
        start = from_score_up(result.settings, rule.score, ends[0], digits)
        return f"test when {rule.score} is {start}, and {lower.do} the rest"
    return f"test when {rule.score} is from {low} to under {high}, {upper.do} from there up, and {lower.do} the rest"


def one_cutoff_is_enough(result: Evaluation, decision: Option) -> str:
    """Where richer rules of the decision's model were weighed, and not shown to gain."""
    richer = [o for o in result.options if o.kind in RICHER and o.model == decision.model and o.gain_over_cutoff]
    if not (decision.one_cutoff and decision.feasible and richer):
        return ""
    top = max(richer, key=lambda option: (option.feasible, advantage(result, option.gain_over_cutoff)))
    found, way = top.gain_over_cutoff, the_way(result, top)
    if top.feasible and found and is_sure(result, found) and advantage(result, found) > 0:
        return f"{formatting.capital(way)} may do better, by {the_gain(result, found)}, but that could be luck."
    if not top.feasible or found is None or found.value is None:
        return f"{formatting.capital(way)} was weighed, and misses the limits."
    if is_sure(result, found):
        return f"One cutoff is enough: {way} does worse, at {the_gain(result, found)}."
    if found.low == found.high:
        return f"One cutoff is enough: {way} would change no decision."
    return f"Keep to one cutoff: {way} is not shown to do better, at {the_gain(result, found)}."
