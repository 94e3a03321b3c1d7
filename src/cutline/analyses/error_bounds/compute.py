"""How far figures read off an engine's buckets can lie from those of the rows themselves."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from decimal import ROUND_CEILING, Context
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.calibration import scoring_rules
from cutline.analyses.ranking import formulas
from cutline.core import formatting
from cutline.core.arrays import Floats, dot, ratio
from cutline.core.buckets import SortedBuckets
from cutline.core.roc import RocCurve, RocSteps, roc_auc
from cutline.core.settings import Settings
from cutline.core.source import EngineRun

if TYPE_CHECKING:
    from cutline.analyses.measured import Measured
    from cutline.result import Evaluation


@dataclass(frozen=True)
class ErrorBounds:
    """The most by which each figure can be off, whatever the order of the rows inside each bucket."""

    quantiles: float
    """The share of the rows by which a decile's or a bin's edge can miss its place."""
    roc_auc: float = 0.0
    gini: float = 0.0
    ks: float = 0.0
    average_precision: float = 0.0
    partial_auc: float = 0.0
    h_measure: float = 0.0
    emp: float = 0.0
    miscalibration: float = 0.0
    discrimination: float = 0.0


def measure_error_bounds(roc: RocCurve, settings: Settings) -> ErrorBounds | None:
    """None where no bucket merges different scores.

    The true ROC curve lies between the one with each bucket's events on top and the one with them at the bottom.
    """
    tally, steps = roc.tally, roc.steps
    classes = [ranked for ranked, _ in tally.classes if isinstance(ranked, SortedBuckets)]
    if not any(ranked.mixed.any() for ranked in classes):
        return None
    lows = np.unique(np.concatenate([ranked.risk[ranked.mixed] for ranked in classes]))
    held = tally.at(np.nextafter(lows, np.inf)).passed.weight - tally.at(lows).passed.weight
    share = float(held.max() / tally.whole.weight)
    if not (steps.total and steps.others):
        return ErrorBounds(share)
    mixed = classes[0].mixed
    best = replace(steps, below=np.where(mixed, steps.through, steps.below))
    worst = replace(steps, through=np.where(mixed, steps.below, steps.through))

    def reach(figure: Callable[[RocSteps], Any]) -> float:
        return float(max(abs(figure(extreme) - figure(steps)) for extreme in (best, worst)))

    auc, isotonic = reach(roc_auc), reach(lambda each: scoring_rules.brier_parts(0.0, each.isotonic)[1])
    return ErrorBounds(
        quantiles=share,
        roc_auc=auc,
        gini=2 * auc,
        ks=reach(formulas.ks),
        average_precision=dot(_precision_range(steps), steps.events * mixed) / float(steps.total),
        partial_auc=reach(lambda each: formulas.partial_auc(each, settings.max_fpr)),
        h_measure=reach(formulas.h_measure),
        emp=reach(formulas.emp),
        miscalibration=isotonic,
        discrimination=isotonic,
    )


def _precision_range(steps: RocSteps) -> Floats:
    """How widely the precision can range over the events of each step."""
    above = np.maximum(steps.total - steps.missed, 0)
    highest = ratio(above + steps.events, above + steps.events + (steps.others - steps.through))
    return highest - np.nan_to_num(ratio(above, above + (steps.others - steps.below)))


def _methods(result: Evaluation) -> dict[str, str]:
    if result.engine is None:
        return {}
    text = f"{describe_run(result.engine)} "
    if not auc_errors(result):
        return {"engine": text + "Each distinct score was kept apart, so no figure is approximate."}
    text += (
        "Close scores share a bucket. Counts and money at every stated cutoff, the Brier score and log loss are "
        f"exact, and so is the best cutoff{the_unproven(result.engine)}. {auc_errors(result)}; error_bounds "
        "gives a guaranteed bound for it and for the other ranking figures. Deciles, bins, the cutoff range and "
        "the cutoffs for other payoffs or a follow-up test lie on the edges of buckets. The calibration intercept "
        "and slope are fitted to the buckets' means."
    )
    return {"engine": text}


def describe_run(engine: EngineRun) -> str:
    return f"{engine.name} reduced the rows to sums in {engine.passes} passes."


def auc_errors(result: Evaluation) -> str:
    """How far an engine's buckets can have moved the AUC, or nothing if no bucket merges different scores."""

    def within(models: Iterable[Measured]) -> str:
        if not (bounds := [model.error_bounds.roc_auc for model in models if model.error_bounds]):
            return ""
        return f"within {Context(prec=1, rounding=ROUND_CEILING).create_decimal(repr(max(bounds))):f}"

    groups = (model for each in result.segments.values() for group in each for model in group.models.values())
    whole, parts = within(result.models.values()), within(groups)
    if parts:
        return f"AUC is {whole or 'exact'} (in groups, {parts})"
    return f"AUC is {whole}" if whole else ""


def the_unproven(engine: EngineRun) -> str:
    models = formatting.series(engine.unproven)
    return f", except for {models}, where it is the best bucket edge" if engine.unproven else ""


def _for_model(model: Model) -> Fields:
    return {"error_bounds": measure_error_bounds(model.roc, model.settings)}


def _engine_run(run: Run) -> Fields:
    """It counts the passes, so it comes after every analysis that makes one."""
    return {"engine": run.source.engine}


ERROR_BOUNDS = Analysis("error_bounds", for_model=_for_model, for_table=_engine_run, methods=_methods)
