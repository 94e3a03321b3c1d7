"""What the verdict says of the models that it does not recommend."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import CANNOT_TELL, INFEASIBLE, WORSE
from cutline.analyses.options import wording
from cutline.analyses.options.records import RICHER
from cutline.analyses.ranking.wording import the_ranking_gain
from cutline.analyses.unlabelled.comparison import Selection
from cutline.analyses.verdict.advice import closest_comparison
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT, find_metric
from cutline.core.sentences import Rank, Sentence
from cutline.core.words import the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_gain(result: Evaluation, comparison: Comparison) -> str:
    """The challenger's gain, with its measure named unless that is money."""
    if comparison.measure == "roc_auc":
        return the_ranking_gain(result.settings, comparison.gain)
    return wording.the_gain(result, comparison.gain)


def ranks_better(comparison: Comparison) -> bool:
    narrowed = comparison.selection and comparison.selection.narrowed == comparison.champion
    return comparison.roc_auc_gain.interval[0] > 0 and not narrowed


def on_the_challengers(result: Evaluation, *, opening: bool = True) -> list[Sentence]:
    """Why the champion stays, as the `opening` of the verdict or as an aside. With no objective, also why it goes."""
    if not result.comparisons:
        return []
    champion = result.comparisons[0].champion
    if result.recommended != champion:
        return [] if result.settings.objective else [Sentence(_the_switch(result, champion), Rank.ACTION)]
    standings = [_against_the_decision(result, c) for c in result.comparisons]
    rival = closest_comparison(replace(result, comparisons=tuple(standings)))
    if rival and rival.verdict == CANNOT_TELL:
        who = f"{rival.challenger} is not" if len(standings) == 1 else "no challenger is"
        better = {"profit": "earn more", "roc_auc": "rank better"}.get(rival.measure, "do better")
        keep = f"Keep {champion} for now: {who} shown to {better}." if opening else ""
        return [Sentence(keep, Rank.ACTION), Sentence(_undecided(result, rival, champion), Rank.GROUNDS)]
    worse = [f"{c.challenger} does worse, at {the_gain(result, c)}" for c in standings if c.verdict == WORSE]
    barred = [
        f"{c.challenger} {'is not shown to' if result.selected else 'does not'} meet the limits"
        for c in standings
        if c.verdict == INFEASIBLE
    ]
    reasons = "; ".join(worse + barred)
    if not opening:
        return [Sentence("No challenger does as well." if len(standings) > 2 else f"{reasons}.", Rank.GROUNDS)]
    return [
        Sentence(f"Keep {champion}: {'no challenger does as well' if len(standings) > 1 else reasons}.", Rank.ACTION)
    ]


def _the_switch(result: Evaluation, champion: str) -> str:
    won = next(c for c in result.comparisons if c.challenger == result.recommended)
    if (policy := result.models[champion].policy) and not policy.feasible:
        at = the_score(result.settings, champion, policy.cutoff)
        return f"Switch to {won.challenger}: it meets the limits, and {champion} at {at} does not."
    return f"Switch to {won.challenger}: its gain over {champion} is {the_gain(result, won)}."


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
        better = the_ranking_gain(result.settings, Estimate(c.roc_auc_gain.value))
        lead = f"{c.challenger} ranks better ({better}), but its gain in money is"
    allowance = ""
    if c.gain.p_value < 1 - result.settings.confidence:
        many = (
            f"{len(result.options)} options" if result.settings.objective else f"{len(result.comparisons)} challengers"
        )
        allowance = f", which could be luck among {many}"
    return f"{lead} {the_gain(result, c)}{allowance}. {what_is_ruled_out(result, c)}".strip()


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


def what_is_ruled_out(result: Evaluation, c: Comparison) -> str:
    """How much a challenger that cannot be told from the champion could still be better."""
    objective = result.settings.objective
    lower_wins = c.measure != "roc_auc" and objective is not None and objective.sign < 0
    most = -c.gain.interval[0] if lower_wins else c.gain.interval[1]
    if c.selection or not 0 < most < math.inf:  # rows whose outcomes selection hid could hold any gain
        return ""
    if c.measure == "roc_auc" or objective is None:
        size = the_ranking_gain(result.settings, Estimate(most)).removeprefix("+")
    elif objective is PROFIT:
        size = formatting.span(c.gain, formatting.money).rpartition(" to ")[2]  # rounded as the interval is
        size = f"{size} {result.settings.currency or ''}".strip()
    else:
        size = formatting.difference(formatting.style_of(objective))(most)
    profit = float(result.chosen.honest_profit) if result.chosen and objective is PROFIT else 0
    share = f", or {formatting.percent(most / profit)} of the profit" if most < profit else ""
    return f"These rows rule out a gain of more than {size}{share}."
