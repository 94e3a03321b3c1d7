"""Each model's policies: at the given cutoffs, at the best one, and with everyone treated alike."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.attainable.compute import attainable
from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.decision.cutoff_table import (
    CutoffTable,
    Strategy,
    close_thresholds,
    measure_stops,
    measure_strategy,
    strategy_thresholds,
)
from cutline.analyses.decision.findings import finding
from cutline.analyses.decision.privacy import anonymised, with_amounts_apart
from cutline.analyses.trade_offs.round_cutoffs import round_cutoffs
from cutline.core.capacity import NO_FLOOR
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.count_intervals import count_estimate
from cutline.core.measuring import Asked, measure_policies, measure_policy
from cutline.core.metric import find_metric
from cutline.core.optimism import measure_best
from cutline.core.policy import Policy
from cutline.core.settings import Settings

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _for_model(model: Model) -> Fields:
    tally, settings = model.tally, model.settings
    cutoffs = settings.cutoff.get(model.name, ())
    asked = [Asked(choice.table, at, settings.confidence) for choice, at in zip(model.given, cutoffs, strict=True)]
    given = measure_policies(asked, settings)
    given = [model.with_capacity(p, model.rule_at(c.threshold)) for p, c in zip(given, model.given, strict=True)]
    lines = strategy_thresholds(tally, model.thresholds)
    marked = [lines, close_thresholds(tally, model.thresholds), tally.direction.threshold(round_cutoffs(model))]
    fields: dict[str, Any] = {
        "at_cutoffs": tuple(given),
        "strategy": measure_strategy(tally, lines, settings),
        "stops": measure_stops(tally, np.unique(np.concatenate(marked)), settings),
        "tally": tally,
    }
    if model.search and model.chosen:
        best = replace(measure_best(model.search, model.chosen, settings), attainable=attainable(model))
        fields["best" if model.search.feasible else "nearest"] = model.with_capacity(
            best, model.rule_at(model.chosen.threshold)
        )
    if settings.capacity:
        fields |= _within_capacity(model, fields["strategy"], fields["stops"])
    fields |= with_amounts_apart(model, fields)
    if choice := model.choice:
        rule = model.rule_at(choice.threshold)
        if choice is not model.chosen:  # the user's own number, which may lie between two scores
            rule = replace(rule, cutoff=cutoffs[0])
        fields |= {"rule": rule, "flipped": flipped(choice.table, rule.cutoff, settings)}
    return fields


def _within_capacity(model: Model, strategy: Sequence[Strategy], stops: CutoffTable) -> Fields:
    """The tables are of cutoffs alone, so they allow only those that never need more than the capacity."""
    highest = model.source.floors(model.rule_at(np.inf).queue).max()

    def fits(cutoff: float | None) -> bool:
        return bool(highest == NO_FLOOR or model.tally.direction.threshold(cutoff) > highest)

    def fitting(allowed: Sequence[bool]) -> tuple[bool, ...]:
        return tuple(fine and fits(cutoff) for fine, cutoff in zip(allowed, stops.cutoff, strict=True))

    lines = tuple(replace(line, allowed=line.allowed and fits(line.cutoff)) for line in strategy)
    otherwise = stops.otherwise_allowed and fitting(stops.otherwise_allowed)
    return {"strategy": lines, "stops": replace(stops, allowed=fitting(stops.allowed), otherwise_allowed=otherwise)}


def flipped(table: ConfusionMatrix, cutoff: float | None, settings: Settings) -> Policy:
    """The policy with the non-event as the positive class."""
    plain = Settings(beta=settings.beta, confidence=settings.confidence)
    table = table.valued(table.valuation.unpriced())
    turned = ConfusionMatrix(table.tn, table.fn, table.fp, table.tp, table.unlabelled[::-1])
    return measure_policy(turned if table.known else replace(turned, passable=()), cutoff, plain)


def _baselines(run: Run) -> Fields:
    payoff, everyone = run.settings.payoff, run.champion.roc.tally.at(np.inf)
    return {
        "baselines": {name: policy for name, (_, policy) in run.champion.baselines.items()},
        "event_rate": count_estimate(everyone, find_metric("bad_rate"), run.settings.confidence),
        "break_even": payoff.break_even if payoff else None,
    }


def _methods(result: Evaluation) -> dict[str, str]:
    methods = {"rates": "Shares have Wilson's interval; other cutoff metrics have one from their linearised variance."}
    if result.settings.payoff:
        methods["profit"] = (
            "Profit is the payoff summed over the rows, with a normal interval for its expected total on as many rows."
        )
    if any(model.best or model.nearest for model in result.models.values()):
        methods["honest_profit"] = (
            "The best cutoff is searched over all distinct scores. Honest figures subtract the optimism of that "
            f"search, measured on bootstrap resamples (seed {result.settings.seed}), and widen the interval for it."
        )
    return methods


DECISION = Analysis(
    "decision", for_model=_for_model, for_table=_baselines, anonymised=anonymised, findings=finding, methods=_methods
)
