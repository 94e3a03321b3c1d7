"""The models against each other: comparisons, swap sets and sensitivity."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.analyses.comparison.compute import Comparison, compare, judge
from cutline.analyses.comparison.swap_sets import SwapSet, measure_swaps
from cutline.analyses.sensitivity.compute import (
    Outcome,
    Sensitivity,
    fixed_switches,
    loss_to_gain,
    measure_sensitivity,
    outcome,
)
from cutline.core.delong import auc_gain
from cutline.core.estimate import Estimate, finite
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice, CutoffSearch
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, Source, from_threshold
from cutline.core.tally import Tally
from cutline.stages.model import Judged


def comparisons(source: Source, models: Mapping[str, Judged], settings: Settings) -> tuple[Comparison, ...]:
    champion, *challengers = models
    found = [_challenge(source, (champion, name), models[champion], models[name], settings) for name in challengers]
    return judge(found, feasibility(models), models[champion].roc.tally.whole.rows, settings)


def feasibility(models: Mapping[str, Judged]) -> dict[str, bool]:
    return {name: model.result.policy is None or model.result.policy.feasible for name, model in models.items()}


def _challenge(source: Source, names: tuple[str, str], old: Judged, new: Judged, settings: Settings) -> Comparison:
    before, after = old.result.ranking.roc_auc, new.result.ranking.roc_auc
    ranking = Estimate(None, reason=before.reason)
    if before.value is not None:
        error_bound = sum(each.result.error_bounds.roc_auc for each in (old, new) if each.result.error_bounds)
        gain, gaps = float(after) - float(before), partial(source.gaps, names)
        ranking = auc_gain(old.roc, new.roc, gain, settings.confidence, gaps, error_bound)
    if old.choice is None or new.choice is None:
        return compare(names, ranking, None, None, settings)
    own = old.choice.threshold

    def swaps(basis: str, threshold: float) -> tuple[DiscordantRows, SwapSet]:
        moves = source.moves(from_threshold(names[0], own), from_threshold(names[1], threshold))
        cutoffs = old.roc.tally.cutoff(own), new.roc.tally.cutoff(threshold)
        return moves, measure_swaps(basis, cutoffs, moves, settings)

    moves, chosen = swaps("chosen cutoffs", new.choice.threshold)
    _, level = swaps("equal approval rate", _passing(new.roc.tally, old.choice.table.passed.weight))
    return replace(compare(names, ranking, (old.choice, new.choice), moves, settings), swap_sets=(chosen, level))


def _passing(tally: Tally, weight: float) -> float:
    """The threshold that passes this much, as nearly as ties allow."""
    near = np.concatenate(tally.around(np.array([weight])))
    return float(near[np.abs(tally.at(near).passed.weight - weight).argmin()])


def sensitivity(models: Mapping[str, Judged], settings: Settings) -> Sensitivity | None:
    feasible = feasibility(models)
    choices = {name: model.choice for name, model in models.items() if model.choice and feasible[name]}
    assumed = loss_to_gain(next(iter(models.values())).roc.tally.whole, settings)
    if assumed is None or not choices:
        return None
    tuned = {name for name, choice in choices.items() if choice is models[name].chosen and settings.objective is PROFIT}

    def at(name: str, choice: Choice, factor: float) -> Outcome:
        tally = models[name].roc.tally
        pricing = tally.pricing.with_losses(factor)
        if name in tuned and factor != 1:
            choice = CutoffSearch(tally, Goal(PROFIT, settings.bounds, pricing), blocks=400).choice(
                settings.seed, draws=50
            )
        table = choice.table.priced(pricing)
        policy = models[name].result.policy
        cutoff = policy.cutoff if policy and choice is models[name].choice else finite(tally.cutoff(choice.threshold))
        return outcome(table, cutoff, table.counts.profit - choice.optimism_in(PROFIT))

    found = measure_sensitivity(assumed, lambda factor: {name: at(name, c, factor) for name, c in choices.items()})
    if any(choice.optimism for choice in choices.values()):
        return found
    return replace(found, switches=fixed_switches({name: choice.table for name, choice in choices.items()}, assumed))
