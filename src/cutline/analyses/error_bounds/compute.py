"""How far figures read off an engine's buckets can lie from those of the rows themselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.analyses.calibration import scoring_rules as proper
from cutline.analyses.ranking import compute as ranking
from cutline.core.arrays import Floats, dot, ratio
from cutline.core.buckets import SortedBuckets
from cutline.core.roc import RocCurve, RocSteps
from cutline.core.settings import Settings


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

    auc, isotonic = reach(ranking.roc_auc), reach(lambda each: proper.brier_parts(0.0, each.pooled)[1])
    return ErrorBounds(
        quantiles=share,
        roc_auc=auc,
        gini=2 * auc,
        ks=reach(ranking.ks),
        average_precision=dot(_precision_range(steps), steps.events * mixed) / float(steps.total),
        partial_auc=reach(lambda each: ranking.partial_auc(each, settings.max_fpr)),
        h_measure=reach(ranking.h_measure),
        emp=reach(ranking.emp),
        miscalibration=isotonic,
        discrimination=isotonic,
    )


def _precision_range(steps: RocSteps) -> Floats:
    """How widely the precision can range over the events of each step."""
    above = np.maximum(steps.total - steps.missed, 0)
    highest = ratio(above + steps.events, above + steps.events + (steps.others - steps.through))
    return highest - np.nan_to_num(ratio(above, above + (steps.others - steps.below)))
