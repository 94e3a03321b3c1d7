"""The population stability index, on bins frozen from a reference."""

from bisect import bisect_right
from dataclasses import dataclass, field, replace
from functools import reduce

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.calibration.reliability import DECILES
from cutline.core import formatting
from cutline.core.arrays import Bools, Floats
from cutline.core.estimate import tidy
from cutline.core.tally import Tally
from cutline.core.valuation import ONE

NOTABLE_PSI = 0.1
ENOUGH_SCORES = 100
"""For a period to be tested. With fewer, noise alone takes the index past what counts as notable."""


@dataclass(frozen=True)
class Distribution:
    edges: tuple[float, ...]
    """Ascending scores. Bins run from one edge to under the next, and the two outer bins are open."""
    counts: tuple[float, ...]
    """The weight in each bin, and last that of the rows without a score."""
    effective_rows: float
    levels: tuple[str, ...] | None = field(default=None, metadata={"omit_none": True})
    """Those of a rating, whose positions the edges are."""

    @property
    def labels(self) -> list[str]:
        return [*formatting.ranges(self.edges, self.levels), "missing"]

    def share_near(self, low: float, high: float) -> float:
        """The share of the scores in the bins that reach into this range."""
        bins = self.counts[:-1]
        return sum(bins[bisect_right(self.edges, low) : bisect_right(self.edges, high) + 1]) / (sum(bins) or 1)


@dataclass(frozen=True)
class Stability:
    psi: float
    critical_value: float
    """The index that samples of these sizes from one population exceed only with the allowed chance."""
    p_value: float
    shifted: bool
    """Whether the index is above both its critical value and 0.1."""
    empty_bins: tuple[str, ...]
    """Bins empty on one side only. If there are any, half a row was added to every bin on both sides."""
    distribution: Distribution


def distribution(tally: Tally, unscored: float = 0, edges: tuple[float, ...] | None = None) -> Distribution:
    """The scores in bins: at the given `edges`, or else at their own deciles."""
    if edges is None:
        edges = tuple(np.sort(tally.cutoff(tally.quantile_edges(DECILES))).tolist())
    rows, weight, squares = map(tally.total, ("rows", "weight", "squared_weight"))
    table = tally.at([-np.inf, *np.sort(tally.direction.threshold(edges)), np.inf])
    effective = weight**2 / squares
    if tally.valuation.clustered:
        bins = (passed.between().replicate_totals(ONE) for passed in (table.fn, table.tn, *table.unlabelled[1:]))
        effective = min(effective, clustered_rows(reduce(np.add, bins)))
    counts = (*np.diff(table.passed_weight)[:: -1 if tally.direction.safer else 1], unscored * weight / rows)
    levels = tally.direction.levels or None
    return Distribution(edges, tuple(map(tidy, counts)), float(effective * (1 + unscored / rows)), levels)


def clustered_rows(totals: Floats) -> float:
    """How many independent rows would leave the bins' shares as unsure as their replicate groups' `totals` do.

    Shared ids blur some contrasts between bins more than others, so each one's design effect weighs in by its size.
    """
    held = totals[totals.sum(axis=1) > 0] / totals.sum()
    shares = held.sum(axis=1, keepdims=True)
    gaps = (held - shares * held.sum(axis=0)) / np.sqrt(shares)
    covariance = np.einsum("ig,jg->ij", gaps, gaps)
    spread = covariance.trace()
    return float(spread / np.square(covariance).sum()) if spread > 1e-20 else np.inf


def measure_stability(reference: Distribution, current: Distribution, alpha: float) -> Stability:
    from scipy.special import chdtrc, chdtri

    rows = np.array([np.multiply(side.counts, side.effective_rows / sum(side.counts)) for side in (reference, current)])
    psi, degrees, lopsided = stability_index(*rows)
    noise = 1 / reference.effective_rows + 1 / current.effective_rows
    critical_value = float(noise * chdtri(degrees, alpha))
    empty = tuple(label for label, one_sided in zip(reference.labels, lopsided, strict=True) if one_sided)
    shifted = psi > max(critical_value, NOTABLE_PSI)
    return Stability(psi, critical_value, float(chdtrc(degrees, psi / noise)), shifted, empty, current)


def period_stability(reference: Distribution, period: Distribution, alpha: float) -> Stability:
    """Periods are often small, and thin bins inflate the index. So a shift must also pass Pearson's test."""
    from scipy.special import chdtrc

    found, sizes = (
        measure_stability(reference, period, alpha),
        np.array([reference.effective_rows, period.effective_rows]),
    )
    if not found.shifted or sizes.min() < ENOUGH_SCORES:
        return replace(found, shifted=False)
    shares = np.array([_shares(np.array(side.counts)) for side in (reference, period)])
    before, after = shares[:, shares.any(axis=0)]
    pooled = np.average([before, after], axis=0, weights=sizes)
    statistic = ((after - before) ** 2 / pooled).sum() / (1 / sizes).sum()
    return replace(found, shifted=bool(chdtrc(max(1, pooled.size - 1), statistic) < alpha))


def stability_index(reference: Floats, current: Floats) -> tuple[float, int, Bools]:
    """From the rows in each bin: the index, its degrees of freedom, and the bins that are empty on one side only."""
    used, lopsided = (reference > 0) | (current > 0), (reference > 0) != (current > 0)
    before, after = (_shares(side[used] + 0.5 * lopsided.any()) for side in (reference, current))
    return float(((after - before) * np.log(after / before)).sum()), max(1, int(used.sum()) - 1), lopsided


def _shares(rows: Floats) -> Floats:
    return rows / rows.sum()


def _for_model(model: Model) -> Fields:
    return {"distribution": distribution(model.tally, model.source.origin.unscored.get(model.name, 0))}


STABILITY = Analysis("stability", for_model=_for_model)
