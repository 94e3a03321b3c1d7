"""The champion against each challenger: the gains, and a verdict that allows for how many challengers there are."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.attainable.compute import attainable_gain
from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.comparison.findings import finding
from cutline.analyses.comparison.swap_sets import SwapSet, anonymised, measure_swaps
from cutline.analyses.comparison.verdicts import BETTER, CANNOT_TELL, INFEASIBLE, WORSE
from cutline.analyses.decision.privacy import grains_of
from cutline.analyses.predictions.comparing import judge_predictions, with_paired_tests
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.ranking.compute import ONE_CLASS
from cutline.analyses.unlabelled.comparison import Selection, measure_selection, supports
from cutline.core import delong
from cutline.core.delong import RankedPair
from cutline.core.estimate import Estimate, critical
from cutline.core.holm import holm
from cutline.core.metric import PROFIT, find_metric
from cutline.core.optimism import NOT_WORKED_OUT, Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.progress import doing
from cutline.core.settings import Settings
from cutline.core.source import FEW, DiscordantRows, Need, RuleChange

if TYPE_CHECKING:
    from cutline.result import Evaluation


CHOSEN_CUTOFFS = "chosen cutoffs"
_POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    """One challenger against the champion. Every gain is the challenger's figure less the champion's.

    Attributes
    ----------
    champion, challenger : str
        The two models.
    roc_auc_gain, profit_gain, recall_gain, specificity_gain : Estimate
        The last three are at each model's policy, and undefined without one.
    measure : str
        What the verdict rests on: `profit`, the metric to maximize, or else `roc_auc`. Between yes-or-no
        predictions it is `recall` or `specificity`, whichever differs more surely.
    gain : Estimate
        The gain in that measure. Under limits its interval also allows for luck in meeting them.
    verdict : {"better", "worse", "cannot tell", "infeasible", "trade-off"}
        How the challenger does. The last is for a yes-or-no prediction that gains in one rate and pays in the other.
    adjusted_p : float or None
        The p-value of `gain` after Holm's allowance for the other challengers.
    rows_needed : int or None
        When the verdict is `cannot tell`: the rows that would settle a gain of this size four times in five.
    largest_cases_share : float or None
        If five cases carry half the profit gain or more, the share that they carry, at most 1.
    withheld : bool
        Whether the verdict is `cannot tell` because the rows without an outcome could overturn a sure gain.
    swap_sets : tuple of SwapSet
        Who comes in and who goes out.
    attainable_gain : Estimate
        The gain in `best.attainable`. It is also `gain` if both models are at their best cutoffs, unless it rests on
        splitting tied scores.
    """

    champion: str
    challenger: str
    roc_auc_gain: Estimate
    profit_gain: Estimate
    recall_gain: Estimate
    specificity_gain: Estimate
    measure: str
    gain: Estimate
    verdict: str = CANNOT_TELL
    adjusted_p: float | None = None
    rows_needed: int | None = None
    largest_cases_share: float | None = None
    swap_sets: tuple[SwapSet, ...] = ()
    selection: Selection | None = field(default=None, metadata={"omit_none": True})
    """None unless outcomes are missing by selection."""
    withheld: bool = False
    attainable_gain: Estimate = NOT_WORKED_OUT


def compare(
    names: tuple[str, str],
    auc_gain: Estimate,
    choices: tuple[Choice, Choice] | None,
    moved: DiscordantRows | None,
    settings: Settings,
) -> Comparison:
    """The gains of one challenger, before any verdict."""

    def gain(name: str, *, of_models: bool = False) -> Estimate:
        if name == "profit" and not settings.payoff:
            return Estimate(None, reason=PROFIT.undefined)
        if choices is None:
            return Estimate(None, reason="there is no cutoff to compare at")
        return paired_gain(find_metric(name, settings.beta), *choices, moved, settings.confidence, of_models=of_models)

    measure = settings.objective.name if settings.objective and choices else "roc_auc"
    share = _largest_cases_share(moved) if moved and settings.payoff and settings.payoff.columns else None
    return Comparison(
        champion=names[0],
        challenger=names[1],
        roc_auc_gain=auc_gain,
        profit_gain=gain("profit"),
        recall_gain=gain("recall"),
        specificity_gain=gain("specificity"),
        measure=measure,
        gain=auc_gain if measure == "roc_auc" else gain(measure, of_models=True),
        largest_cases_share=share,
    )


def _largest_cases_share(moved: DiscordantRows) -> float | None:
    net = squares = 0.0
    for rows, sign in ((moved.out, 1), (moved.into, -1)):
        for sums in (rows.events, rows.others):
            saved = sums.valuation.saved(sums.event)
            net, squares = net + sign * sums.total(*saved), squares + sums.product(saved, saved)
    largest = moved.best.clip(min=0) if net > 0 else moved.worst.clip(max=0)
    # Any five cases outweigh a gain near zero, so they must also be a good part of all that is at stake.
    stand_out = moved.out.rows + moved.into.rows > 2 * FEW and (largest**2).sum() >= squares / 4
    return min(1.0, float(largest.sum() / net)) if net and stand_out and largest.sum() / net >= 0.5 else None


def judge(
    comparisons: Sequence[Comparison],
    feasible: dict[str, bool],
    rows: float,
    settings: Settings,
    unknowable: Collection[str] = (),
) -> tuple[Comparison, ...]:
    """Give each comparison its verdict. The `unknowable` models cannot be judged where they would have to be."""
    alpha = 1 - settings.confidence
    tested = [c for c in comparisons if feasible[c.challenger] and c.gain.p_value is not None]
    adjusted = holm({c.challenger: c.gain.p_value or 0.0 for c in tested})
    lower_wins = (settings.objective or PROFIT).sign < 0
    reach = critical(1 - alpha / max(1, len(tested))) + critical(2 * _POWER - 1)

    def decide(c: Comparison) -> Comparison:
        c = replace(c, adjusted_p=adjusted.get(c.challenger))
        if c.champion in unknowable:
            return c
        if not (feasible[c.challenger] and feasible[c.champion]):
            return replace(c, verdict=BETTER if feasible[c.challenger] else INFEASIBLE)
        if c.adjusted_p is None or not c.gain.value:
            return c
        if c.adjusted_p < alpha:
            wins = (c.gain.value > 0) != lower_wins
            if not supports(c.selection, c.measure, c.challenger if wins else c.champion, c.gain.value):
                return replace(c, withheld=True)
            return replace(c, verdict=BETTER if wins else WORSE)
        if c.selection:  # more rows like these would bring no more of the missing outcomes
            return c
        return replace(c, rows_needed=math.ceil(rows * reach**2 * c.gain.variance / c.gain.value**2))

    return tuple(map(decide, comparisons))


def _ranked_pair(old: Model, new: Model) -> RankedPair | None:
    """None where there is only one class."""
    return RankedPair((old.name, new.name), (old.roc, new.roc)) if 0 < old.tally.whole.rate < 1 else None


def _swaps(old: Model, new: Model) -> dict[str, RuleChange]:
    """The changes of rule whose swap sets are reported, by their basis."""
    if old.choice is None or new.choice is None:
        return {}
    today, passed = old.rule_at(old.choice.threshold), old.choice.table.passed_weight
    near = np.concatenate(new.tally.around(np.array([passed])))
    level = near[np.abs(new.tally.at(near).passed_weight - passed).argmin()]
    changes = {CHOSEN_CUTOFFS: RuleChange(today, new.rule_at(new.choice.threshold))}
    if new.tally.at(level).known and not new.settings.capacity:
        changes["equal approval rate"] = RuleChange(today, new.rule_at(level))
    return changes


def _needs(run: Run) -> Iterator[Need]:
    for challenger in run.challengers:
        yield from filter(None, [_ranked_pair(run.champion, challenger)])
        yield from _swaps(run.champion, challenger).values()


def _challenge(run: Run, new: Model) -> Comparison:
    old, settings = run.champion, run.settings
    names, ranking = (old.name, new.name), Estimate(None, reason=ONE_CLASS)
    if pair := _ranked_pair(old, new):
        error_bound = sum(bounds.roc_auc for name in names if (bounds := run.results[name].error_bounds))
        ranking = delong.auc_gain(pair, run.source.placement_squares, settings.confidence, error_bound)
    if old.choice is None or new.choice is None:
        return replace(compare(names, ranking, None, None, settings), selection=measure_selection(old, new, None, None))
    changes = _swaps(old, new)
    moved = {basis: run.source.discordant(change) for basis, change in changes.items()}
    swap_sets = tuple(measure_swaps(basis, changes[basis], moved[basis], settings) for basis in changes)
    found = compare(names, ranking, (old.choice, new.choice), moved[CHOSEN_CUTOFFS], settings)
    if only_predictions(settings, run.results):
        found = with_paired_tests(found, moved[CHOSEN_CUTOFFS], old.tally.whole, settings.confidence)
    selection = measure_selection(old, new, moved[CHOSEN_CUTOFFS], found.profit_gain.value)
    known = old.choice.table.known and new.choice.table.known
    reach = attainable_gain(old, new)
    if reach.value is not None and old.choice is old.chosen and new.choice is new.chosen:
        found = replace(found, gain=reach)
    if reach.value is None:
        reach = attainable_gain(old, new, splitting_ties=True)
    return replace(found, swap_sets=swap_sets if known else (), selection=selection, attainable_gain=reach)


def _for_table(run: Run) -> Fields:
    doing("Comparing the models")
    found = [_challenge(run, challenger) for challenger in run.challengers]
    if only_predictions(run.settings, run.results):
        return {"comparisons": judge_predictions(found, run.settings.confidence)}
    unknowable = [
        name
        for name, model in run.results.items()
        if model.policy and (not model.policy.known or (model.policy is model.nearest and model.limits_unknowable))
    ]
    return {"comparisons": judge(found, run.feasible, run.champion.tally.whole.rows, run.settings, unknowable)}


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.comparisons:
        return {}
    return {
        "comparison": "Gains are paired on the same rows. Each interval stands alone; verdicts allow for the number "
        "of challengers by Holm's method."
    }


def _anonymised(result: Evaluation) -> Evaluation:
    grains = grains_of(result)
    comparisons = (
        replace(each, swap_sets=tuple(anonymised(swaps, grains) for swaps in each.swap_sets))
        for each in result.comparisons
    )
    return replace(result, comparisons=tuple(comparisons))


COMPARISON = Analysis(
    "comparison", needs=_needs, for_table=_for_table, anonymised=_anonymised, findings=finding, methods=_methods
)
