"""What the verdict says of a decision that meets the limits: the change, the rule, and what was passed over."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.counts.wording import for_the_population
from cutline.analyses.options.records import BASELINES, Option, counterpart
from cutline.analyses.options.wording import (
    advantage,
    is_sure,
    one_cutoff_is_enough,
    the_gain,
    the_instruction,
    the_way,
)
from cutline.analyses.verdict.advice import stated_gain
from cutline.analyses.verdict.challengers import on_the_challengers
from cutline.analyses.verdict.effect import the_effect, the_margin, the_rationing, the_worth
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.rule import GroupRule
from cutline.core.sentences import Rank, Sentence
from cutline.core.words import lacks_only_assurance, the_catch, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def on_the_decision(result: Evaluation, chosen: Option) -> list[Sentence]:
    instruction, effect = the_instruction(result, chosen), the_effect(result, chosen)
    rule = f"As given, {instruction}." if chosen.kind == "given" else f"{formatting.capital(instruction)}."
    change = _the_change(result, chosen)
    return [
        Sentence(change, Rank.ACTION),
        Sentence(_why_not_stay(result, chosen) if change else "", Rank.GROUNDS),
        *on_the_challengers(result, opening=not change),
        Sentence(rule, Rank.ACTION),
        Sentence(f"That {effect}.", Rank.EFFECT, apart=f"The rule {effect}."),
        Sentence(the_rationing(result, chosen), Rank.CAVEAT),
        Sentence("" if change else for_the_population(result, chosen.policy), Rank.CAVEAT),
        Sentence(_beside(result, chosen), Rank.CAVEAT),
        Sentence(_without_switching(result), Rank.GROUNDS),
        Sentence(one_cutoff_is_enough(result, chosen), Rank.CAVEAT),
        Sentence(the_margin(result, chosen), Rank.DETAIL),
    ]


def _the_change(result: Evaluation, chosen: Option) -> str:
    """What is to be done otherwise than today, and why. Nothing, if no rule is in use or it stays."""
    today, champion = result.incumbent, result.settings.score[0]
    if today is None or chosen is today or result.settings.objective is None:
        return ""
    if result.recommended != champion:
        return _switch(result, chosen, today)
    if today.kind != "given" and (chosen.one_cutoff or chosen.kind in BASELINES):
        return ""
    by_group = isinstance(today.rule, GroupRule)
    if chosen.kind == "by_group" if by_group else chosen.one_cutoff:
        step = f"move {'its' if result.comparisons else 'the'} {'cutoffs' if by_group else 'cutoff'}"
    elif chosen.kind in BASELINES:
        step = "drop the cutoffs" if by_group else "drop the cutoff"
    else:
        step = "decide by expected value" if chosen.kind == "expected_value" else f"use {the_way(result, chosen)}"
    lead = f"Keep {champion}, but {step}" if result.comparisons and chosen.model else formatting.capital(step)
    reason = _fault(result, today) or f"the gain over {_called(result, today)} is {the_gain(result, chosen.gain)}"
    return f"{lead}: {reason}."


def _why_not_stay(result: Evaluation, chosen: Option) -> str:
    """The least change may be no sure gain itself, where it took a greater one to beat the incumbent."""
    today = result.incumbent
    if today is None or _fault(result, today) or is_sure(result, stated_gain(result, chosen)):
        return ""
    sure = [o for o in result.options if o.feasible and o is not chosen and is_sure(result, o.gain)]
    top = max(sure, key=lambda option: advantage(result, option.gain), default=None)
    if top is None or advantage(result, top.gain) <= 0:
        return ""
    return (
        f"That gain alone could be luck, but {top.name} surely gains {the_gain(result, top.gain)}, and this is the "
        "least change that nothing surely beats."
    )


def _called(result: Evaluation, today: Option) -> str:
    if today.kind != "given":
        return "one cutoff"
    if isinstance(today.rule, GroupRule):
        return "today's cutoffs"
    return f"today's {the_score(result.settings, today.model, today.policy.cutoff)}"


def _fault(result: Evaluation, today: Option, subject: str = "it") -> str:
    """Why the incumbent cannot stay, whatever it earns."""
    if today.feasible and today.policy.known:
        return ""
    unassured = lacks_only_assurance(result.settings, today.policy.limits)
    if today.kind != "given":
        return f"no single cutoff of {today.model} {'is assured of' if unassured else 'meets'} the limits"
    cutoff = the_score(result.settings, today.model, today.policy.cutoff)
    at = "as given" if isinstance(today.rule, GroupRule) else f"at {cutoff}"
    if not today.policy.known:
        return f"{at} {subject} cannot be judged for want of outcomes"
    return f"{at} {subject} {'is not assured of' if unassured else 'breaks'} the limits"


def _switch(result: Evaluation, chosen: Option, today: Option) -> str:
    champion, name = today.model or "", chosen.model or ""
    if result.models[champion].limits_unknowable:
        return f"Only {name} meets the limits where outcomes are known, which does not show it to beat {champion}."
    lead = f"Switch to {name}" + ("" if chosen.one_cutoff else f", with {the_way(result, chosen, noun=True)}")
    if fault := _fault(result, today, champion):
        return f"{lead}: {fault}."
    over = f"{champion} as given" if today.kind == "given" else champion
    return f"{lead}: its gain over {over} is {the_gain(result, stated_gain(result, chosen))}."


def _without_switching(result: Evaluation) -> str:
    """How far the champion gets if only its given cutoff is moved."""
    today, champion = result.incumbent, result.settings.score[0]
    moved = counterpart(result.options, "cutoff", champion)
    if result.recommended == champion or moved is None or moved is today or not moved.gain_over_decision:
        return ""
    if not 0 < float(moved.policy.approval_rate) < 1:
        return ""
    return f"Just moving the cutoff of {champion} to {_cutoff(result, moved)} should {the_worth(result, moved)}."


def _cutoff(result: Evaluation, option: Option) -> str:
    return the_score(
        result.settings, option.model, option.policy.cutoff, result.models[option.model or ""].cutoff_digits
    )


def _beside(result: Evaluation, chosen: Option) -> str:
    """The best single cutoff, where the advice is something else."""
    name = result.recommended
    own = [option for option in result.options if option.model == name]
    single = next((option for option in own if option.kind == "cutoff"), None)
    if single is chosen:
        given = [option for option in own if option.kind == "given" and option.gain_over_decision]
        top = max(given, key=lambda option: advantage(result, option.gain_over_decision), default=chosen)
        does = "earns most" if result.settings.objective is PROFIT else "does best"
        return f"Of the given cutoffs, {_cutoff(result, top)} {does}." if len(given) > 1 else ""
    if single is None or (chosen.kind == "given" and chosen is not result.incumbent):
        return ""
    if not single.feasible:
        return "" if single is result.incumbent else f"No single cutoff of {name} meets the limits."
    found = single.gain_over_decision
    if chosen.kind in BASELINES:
        doing = words_for(result.settings).baseline(chosen.kind).doing
        return f"No cutoff of {name} is shown to beat {doing} everyone" + (
            f": the best found, {_cutoff(result, single)}, should {the_worth(result, single)}."
            if 0 < float(single.policy.approval_rate) < 1
            else "."
        )
    best = f"The best {'' if chosen.one_cutoff else 'single '}cutoff"
    best += f" of {name}" if name != result.settings.score[0] else ""
    best += f", {_cutoff(result, single)}," if single.policy.cutoff is not None else ""
    if not (chosen.one_cutoff or chosen.kind == "given") or found is None or found.value is None:
        is_a_queue = not words_for(result.settings).counts_passed and result.settings.objective is PROFIT
        catches = f"catches {the_catch(result.settings, single.policy)} and " if is_a_queue else ""
        return f"{best} {catches}should {the_worth(result, single)}."
    if found.low == found.high:
        return "No other cutoff does better."
    if is_sure(result, found) and advantage(result, found) > 0:
        return f"{best} may do better, by {the_gain(result, found)}, but among so many options that could be luck."
    return f"{best} is not shown to do better, at {the_gain(result, found)}."
