"""What the verdict says of the models that it does not recommend."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import CANNOT_TELL, INFEASIBLE, WORSE
from cutline.analyses.options import wording
from cutline.analyses.options.records import RICHER
from cutline.analyses.unlabelled.comparison import Selection
from cutline.analyses.verdict.advice import closest_comparison
from cutline.core import formatting
from cutline.core.metric import find_metric
from cutline.core.words import gain, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_gain(result: Evaluation, comparison: Comparison) -> str:
    """The challenger's gain, with its measure named unless that is money."""
    if comparison.measure == "roc_auc":
        return f"{gain(comparison.gain, formatting.decimal)} in AUC"
    return wording.the_gain(result, comparison.gain)


def ranks_better(comparison: Comparison) -> bool:
    narrowed = comparison.selection and comparison.selection.narrowed == comparison.champion
    return comparison.roc_auc_gain.interval[0] > 0 and not narrowed


def on_the_challengers(result: Evaluation, *, opening: bool = True) -> str:
    """Why the champion stays, as the `opening` of the verdict or as an aside. With no objective, also why it goes."""
    if not result.comparisons:
        return ""
    champion = result.comparisons[0].champion
    if result.recommended != champion:
        won = next(c for c in result.comparisons if c.challenger == result.recommended)
        if result.settings.objective:
            return ""
        if (policy := result.models[champion].policy) and not policy.feasible:
            at = the_score(result.settings, champion, policy.cutoff)
            return f"Switch to {won.challenger}: it meets the limits, and {champion} at {at} does not."
        return f"Switch to {won.challenger}. Its gain over {champion} is {the_gain(result, won)}."
    standings = [_against_the_decision(result, c) for c in result.comparisons]
    rival = closest_comparison(replace(result, comparisons=tuple(standings)))
    if rival and rival.verdict == CANNOT_TELL:
        return f"Keep {champion} for now. " * opening + _undecided(result, rival, "it" if opening else champion)
    worse = [f"{c.challenger} does worse, at {the_gain(result, c)}" for c in standings if c.verdict == WORSE]
    barred = [
        f"{c.challenger} {'is not shown to' if result.selected else 'does not'} meet the limits"
        for c in standings
        if c.verdict == INFEASIBLE
    ]
    if len(standings) > 2:
        return f"Keep {champion}: no challenger does as well." if opening else "No challenger does as well."
    return f"Keep {champion}: " * opening + f"{'; '.join(worse + barred)}."


def _against_the_decision(result: Evaluation, c: Comparison) -> Comparison:
    """The comparison of a challenger's best option with the decision, where that is not the one of the two models."""
    if result.settings.objective is None:
        return c
    gains = [o.gain_over_decision for o in result.options if o.model == c.challenger and o.gain_over_decision]
    if not gains:
        return replace(c, verdict=INFEASIBLE)
    found = max(gains, key=lambda each: wording.advantage(result, each))
    sure, ahead = wording.is_sure(result, found), wording.advantage(result, found) > 0
    if found == c.gain and c.verdict in (CANNOT_TELL, WORSE):
        return c
    withheld = sure and c.selection is not None and (ahead or c.withheld)
    selection = c.selection and (c.selection if found == c.gain else replace(c.selection, tipping_bad_rate=None))
    verdict = WORSE if sure and not (ahead or withheld) else CANNOT_TELL
    return replace(c, gain=found, verdict=verdict, rows_needed=None, withheld=withheld, selection=selection)


def _undecided(result: Evaluation, c: Comparison, champion: str) -> str:
    if c.withheld and c.selection:
        return _withheld(result, c, c.selection)
    if c.gain.p_value is None:
        return f"The data cannot tell {champion} from {c.challenger}: {c.gain.reason or 'the rows show no difference'}."
    if richer := _under_a_richer_rule(result, c):
        return richer
    lead = f"The data cannot tell {champion} from {c.challenger}, whose gain is"
    if c.measure == "profit" and ranks_better(c):
        better = formatting.signed(formatting.decimal)(c.roc_auc_gain.value)
        lead = f"{c.challenger} ranks better (AUC {better}), but that is not shown to be worth any money: its gain is"
    allowance = ""
    if c.gain.p_value < 1 - result.settings.confidence:
        many = (
            f"{len(result.options)} options" if result.settings.objective else f"{len(result.comparisons)} challengers"
        )
        allowance = f", which could be luck among {many}"
    return f"{lead} {the_gain(result, c)}{allowance}.{_settling(c, result.rows)}"


def _under_a_richer_rule(result: Evaluation, c: Comparison) -> str:
    """Where either side is more than one cutoff, the gain is of that option, and says nothing of the models alone."""
    rival = next((o for o in result.options if o.model == c.challenger and o.gain_over_decision == c.gain), None)
    if not (rival and result.chosen and {rival.kind, result.chosen.kind} & {*RICHER}):
        return ""
    if wording.is_sure(result, c.gain) and wording.advantage(result, c.gain) > 0:
        many = f"{len(result.options)} options"
        return f"{rival.name} may do better, by {the_gain(result, c)}, but among {many} that could be luck."
    return f"{rival.name} is not shown to do better, at {the_gain(result, c)}."


def _withheld(result: Evaluation, c: Comparison, selection: Selection) -> str:
    words, rate = words_for(result.settings), selection.tipping_bad_rate
    lead = f"On the rows with an outcome the gain of {c.challenger} is {the_gain(result, c)}, but"
    if c.measure != "roc_auc" and not find_metric(c.measure, result.settings.beta).needs_outcomes:
        return f"The gain of {c.challenger} is {the_gain(result, c)}, but that turns on rows with no outcome."
    if selection.narrowed and (c.measure != "profit" or not selection.stressed_gains):
        return f"{lead} those were selected along {selection.narrowed}, which makes it look worse than it is."
    if float(c.gain) > 0 and rate is not None and 0 < rate < 1:
        return (
            f"{lead} it also {words.passing.does} {formatting.plural(selection.swap_in, 'row')} with none that "
            f"{c.champion} {words.flagging.does}, and the gain is gone if {formatting.percent(rate)} of those are "
            f"{words.events}."
        )
    return f"{lead} the rows with none that the two decide differently could reverse that."


def _settling(comparison: Comparison, rows: float) -> str:
    if comparison.rows_needed is None:
        return ""
    if comparison.rows_needed > 1000 * rows:
        return " Not even a thousand times the rows would settle a gap this small."
    return f" About {formatting.rough_count(comparison.rows_needed)} rows could settle it."
