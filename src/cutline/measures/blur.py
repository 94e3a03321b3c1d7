"""How far figures read off an engine's buckets can lie from those of the rows themselves."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, dot, ratio
from cutline.core.buckets import MergedPile
from cutline.core.settings import Settings
from cutline.measures import proper, ranking
from cutline.measures.steps import Ladder, Steps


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


def measure_blur(ladder: Ladder, settings: Settings) -> ErrorBounds | None:
    """None where no bucket merges different scores.

    The true ROC curve lies between the one with each bucket's events on top and the one with them at the bottom.
    """
    tally, steps = ladder.tally, ladder.steps
    piles = [pile for pile, _ in tally.piles if isinstance(pile, MergedPile)]
    if not any(pile.mixed.any() for pile in piles):
        return None
    lows = np.unique(np.concatenate([pile.risk[pile.mixed] for pile in piles]))
    held = tally.at(np.nextafter(lows, np.inf)).passed.weight - tally.at(lows).passed.weight
    share = float(held.max() / tally.whole.weight)
    if not (steps.total and steps.others):
        return ErrorBounds(share)
    mixed = piles[0].mixed
    best = replace(steps, below=np.where(mixed, steps.through, steps.below))
    worst = replace(steps, through=np.where(mixed, steps.below, steps.through))

    def reach(figure: Callable[[Steps], Any]) -> float:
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


def _precision_range(steps: Steps) -> Floats:
    """How widely the precision can range over the events of each step."""
    above = np.maximum(steps.total - steps.missed, 0)
    highest = ratio(above + steps.events, above + steps.events + (steps.others - steps.through))
    return highest - np.nan_to_num(ratio(above, above + (steps.others - steps.below)))
