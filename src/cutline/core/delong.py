"""DeLong's variance of one AUC and of the gap between two, linearised so that it takes weights.

A row's *placement* is the share of the other class that it is ranked correctly against, ties counting half.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from cutline.core.arrays import Floats, dot
from cutline.core.estimate import Estimate, two_sided
from cutline.core.pairing import row_gaps
from cutline.core.roc import RocCurve, RocSteps, runs_of
from cutline.core.source import Placements
from cutline.core.tally import Tally

Gaps = Callable[[tuple[Placements, Placements], float], tuple[float, float]]


def auc_variance(roc: RocCurve, auc: float) -> float:
    squares = roc.squares
    of_events, of_others = _placements(roc.steps)
    return _scaled(roc.tally, dot((of_events - auc) ** 2, squares.events), dot((of_others - auc) ** 2, squares.runs))


def auc_gain(
    champion: RocCurve,
    challenger: RocCurve,
    gain: float,
    confidence: float,
    gaps: Gaps | None = None,
    error_bound: float = 0.0,
) -> Estimate:
    """The paired interval and test for a `gain` in AUC, which an engine's buckets may have moved by `error_bound`.

    Without the `gaps` of a source, the two tallies must have kept the order of their rows.
    """
    tally = champion.tally
    gaps = gaps or partial(row_gaps, tally, challenger.tally)
    squares = gaps((_entry_placements(champion), _entry_placements(challenger)), gain)
    of_others, of_events = tally.pricing.class_weights
    variance = _scaled(tally, squares[0] * of_events**2, squares[1] * of_others**2)
    if variance < 1e-24:
        alike = abs(gain) < 1e-12
        reason = "the two scores rank the rows alike" if alike else "the interval is degenerate"
        return Estimate(0.0 if alike else gain, se=0.0, reason=reason)
    found = Estimate.normal(gain, variance, confidence, bounds=(-1, 1), against=0)
    if not error_bound or found.low is None or found.high is None:
        return found
    p_value = two_sided(max(0.0, abs(gain) - error_bound) / math.sqrt(variance))
    return replace(
        found, low=max(-1.0, found.low - error_bound), high=min(1.0, found.high + error_bound), p_value=p_value
    )


def _placements(steps: RocSteps) -> tuple[Floats, Floats]:
    """Placements of the events at each step, and of the other rows in each run below, at and above a step."""
    ahead = np.concatenate([[1.0], 1 - steps.missed / steps.total])
    if steps.through is not steps.below:
        ahead = np.repeat(ahead, 2)[:-1]
        ahead[1::2] -= steps.events / (2 * steps.total)
    return (steps.below + steps.through) / (2 * steps.others), ahead


def _entry_placements(roc: RocCurve) -> Placements:
    of_events, of_others = _placements(roc.steps)
    yield of_events if roc.starts is None else of_events.repeat(np.diff(roc.starts))
    yield of_others.repeat(runs_of(roc.below, roc.through, roc.tally.others.risk.size))


def _scaled(tally: Tally, of_events: float, of_others: float) -> float:
    classes = (tally.whole.events, of_events), (tally.whole.others, of_others)
    if min(sums.rows for sums, _ in classes) < 2:
        return math.nan
    return float(sum(spread / sums.weight**2 * sums.rows / (sums.rows - 1) for sums, spread in classes))
