"""Predicted against observed rates along the score: in bins, and as the isotonic curve."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.privacy import spaced
from cutline.core.roc import RocCurve
from cutline.core.sorting import distinct
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally, bins_of, side_by_side

ENOUGH_EXPECTED = 5  # events, and non-events, for a bin or a grade to show anything
DECILES = tuple(range(10, 100, 10))
_BAND_DRAWS, _CURVE_POINTS = 200, 200


@dataclass(frozen=True)
class Bin:
    low: float
    """The lowest predicted probability in the bin."""
    high: float
    rows: float
    events: float
    predicted: float
    observed: Estimate


@dataclass(frozen=True, repr=False)
class Reliability:
    """The isotonic (CORP) curve, and the band in which it would lie if the probabilities were right."""

    predicted: tuple[float, ...]
    observed: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]


def predicted_rate(tally: Tally, bins: ClassSums) -> Any:
    return np.clip(ratio(bins.total(*tally.probability), bins.weight), 0, 1)


def bin_edges(tallies: Sequence[Tally]) -> list[Floats]:
    """For each tally, the deciles that leave enough events, and non-events, in every bin: expected, or else observed.

    A bin predicted as certain that turns out otherwise so stays apart, and its error cannot cancel another's.
    """
    # Rare events gather in the top tenth, so it is split further.
    edges = side_by_side([tally.quantile_edges([*DECILES, 95, 99]) for tally in tallies])
    bins = bins_of(tallies, edges)
    rate = predicted_rate(tallies[0], bins)
    shares = np.array([[rate, 1 - rate], [bins.rate, 1 - bins.rate]])
    running = np.moveaxis(np.nan_to_num(shares * bins.effective_rows(rate)).cumsum(axis=2), 2, 0)
    kept, before = np.zeros(edges.shape, bool), np.zeros(running[0].shape)
    for enough, so_far in zip(kept, running, strict=False):
        sides = np.array([so_far - before, running[-1] - so_far])
        enough[:] = (sides.min(axis=2).max(axis=1) >= ENOUGH_EXPECTED).all(axis=0)
        before = np.where(enough, so_far, before)
    return [own[wanted] for own, wanted in zip(edges.T, kept.T, strict=True)]


def binned(tally: Tally, edges: Floats, confidence: float) -> tuple[Bin, ...]:
    bins, ends = tally.bins(edges), np.concatenate([[-np.inf], edges, [np.inf]])
    lows, highs = (
        tally.lowest_from(ends[:-1]) + tally.direction.offset,
        tally.highest_below(ends[1:]) + tally.direction.offset,
    )
    columns = (
        lows,
        highs,
        bins.weight,
        bins.events.weight,
        predicted_rate(tally, bins),
        bins.effective_rows(bins.rate),
    )
    return tuple(
        Bin(low, high, tidy(rows), tidy(events), predicted, proportion(ratio(events, rows), effective, confidence))
        for low, high, rows, events, predicted, effective in zip(*(c.tolist() for c in columns), strict=True)
    )


def calibration_errors(tallies: Sequence[Tally], edges: Sequence[Floats]) -> list[float]:
    """Each tally's ECE: the mean gap between predicted and observed rates over its bins."""
    bins = bins_of(tallies, side_by_side(edges))
    gaps = np.abs(bins.events.weight - bins.weight * predicted_rate(tallies[0], bins))
    return (_over_bins(np.nan_to_num(gaps)) / _over_bins(bins.weight)).tolist()


def hosmer_lemeshow(tallies: Sequence[Tally]) -> list[Estimate]:
    """The test for each tally."""
    from scipy.special import chdtrc

    edges = list(map(_usual_groups, tallies))
    bins = bins_of(tallies, side_by_side(edges))
    rate = predicted_rate(tallies[0], bins)
    gaps = bins.effective_rows(rate) * (bins.rate - rate) ** 2
    statistics = _over_bins(np.where(gaps > 0, ratio(gaps, rate * (1 - rate)), 0))
    p_values = chdtrc([own.size + 1 for own in edges], statistics)
    infinite = Estimate(None, p_value=0.0, reason="it is infinite: a group predicted as certain turned out otherwise")
    return [
        Estimate(statistic, p_value=p_value) if math.isfinite(statistic) else infinite
        for statistic, p_value in zip(statistics.tolist(), p_values.tolist(), strict=True)
    ]


def _over_bins(values: Floats) -> Floats:
    """The sum in order, so that a tally's last digit does not depend on how many others are beside it."""
    return values.cumsum(axis=0)[-1]


def _usual_groups(tally: Tally) -> Floats:
    """Their edges: closed on the right at the interpolated deciles, less any that is an end of the range."""
    whole, ranks = tally.whole, (tally.whole.rows - 1) * np.array(DECILES) / 100
    values, above = tally.around((np.concatenate([np.floor(ranks), np.ceil(ranks)]) + 1) * whole.weight / whole.rows)
    inner = (values[ranks.size :] > tally.span[0]) & np.isfinite(above[: ranks.size])
    return distinct(above[: ranks.size][inner])


def measure_reliability(roc: RocCurve, confidence: float, seed: int) -> Reliability:
    from scipy.optimize import isotonic_regression

    tally, blocks = roc.tally, roc.steps.isotonic
    edges = tally.spread(_CURVE_POINTS)[1:-1]
    bins = tally.bins(edges[spaced(tally.at(edges).passed.headcount, np.outer([0, 1], tally.whole.headcount))])
    rate = predicted_rate(tally, bins)
    starts = np.concatenate([[-np.inf], roc.risk])[blocks.first_step + 1] + tally.direction.offset
    fitted = blocks.rate[np.maximum(starts.searchsorted(rate * (1 + 1e-9), "right") - 1, 0)]
    rows = np.maximum(np.round(bins.effective_rows(rate)), 1).astype(np.int64)
    drawn = np.random.default_rng(seed).binomial(rows, rate.round(10), (_BAND_DRAWS, rate.size)) / rows
    # Lifting each draw above the one before lets a single isotonic fit serve them all.
    lift = 2.0 * np.arange(_BAND_DRAWS)[:, None]
    curves = isotonic_regression((drawn + lift).ravel(), weights=np.tile(bins.weight, _BAND_DRAWS)).x
    band = np.quantile(curves.reshape(drawn.shape) - lift, [(1 - confidence) / 2, (1 + confidence) / 2], axis=0)
    return Reliability(*(tuple(column.tolist()) for column in (rate, fitted, *band.round(10).clip(0, 1))))
