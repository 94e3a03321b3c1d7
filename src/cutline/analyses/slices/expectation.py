"""What a score leads one to expect of each row once its overall error is taken out, and how far some rows depart."""

from __future__ import annotations

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, dot, ratio
from cutline.core.binned_logistic import fit_bins
from cutline.core.cases import Cases
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT, REPLICATE, WEIGHT

_BENDS = (0.1, 0.3, 0.5, 0.7, 0.9, 0.97)
"""The percentiles of the score at which the smooth curve may bend."""
_REACH = 4.0
_BANDS = 257
"""The curve is fitted on so many bands of the rank's normal score, from `-_REACH` to `_REACH`."""


@dataclass(frozen=True)
class RankedRows:
    """Rows with an outcome, and where one model ranks each."""

    positions: Ints
    """Among all the cases."""
    event: Bools
    rank: Ints
    """Among the distinct risks."""
    band: Ints
    count: Floats | None
    weight: Floats | None
    replicate: Ints | None

    @classmethod
    def of(cls, cases: Cases, model: str) -> RankedRows:
        from scipy.special import ndtr

        count, weight, replicate = (cases.row_values.columns.get(key) for key in (COUNT, WEIGHT, REPLICATE))
        rank = np.unique(cases.risks[model], return_inverse=True)[1]
        tied = np.bincount(rank, count)
        through = tied.cumsum()
        middles = np.linspace(-_REACH, _REACH, _BANDS)
        bands = ndtr((middles[1:] + middles[:-1]) / 2).searchsorted((through - tied / 2) / through[-1])
        groups = None if replicate is None else replicate.astype(np.intp)
        return cls(np.arange(cases.size), cases.event, rank, bands[rank], count, weight, groups)

    def take(self, rows: Bools) -> RankedRows:
        columns = {each.name: getattr(self, each.name) for each in fields(self)}
        return replace(self, **{name: column[rows] for name, column in columns.items() if column is not None})

    @cached_property
    def unweighted(self) -> RankedRows:
        return self if self.weight is None else replace(self, weight=None)

    @cached_property
    def size(self) -> Floats | None:
        """Each row's count times its weight, or None for all ones."""
        if self.count is None or self.weight is None:
            return self.weight if self.count is None else self.count
        return self.count * self.weight

    @property
    def whole(self) -> float:
        return float(self.event.size if self.size is None else self.size.sum())

    def total(self, values: Any) -> float:
        return dot(np.asarray(values, np.float64), self.size)

    def sums(self, codes: Ints, length: int = 0) -> tuple[Floats, Floats]:
        """The size and the events for each code."""
        sizes = np.bincount(codes, self.size, length).astype(np.float64)
        of_events = None if self.size is None else self.size[self.event]
        return sizes, np.bincount(codes[self.event], of_events, sizes.size).astype(np.float64)

    def design_effect(self, residual: Floats) -> float:
        """The factor on the variance of a sum of these residuals that comes of weights and of shared ids."""
        if self.weight is None and self.replicate is None:
            return 1.0
        terms = residual if self.size is None else residual * self.size
        plain = dot(terms, residual)
        actual = plain if self.weight is None else dot(terms * self.weight, residual)
        if self.replicate is not None:
            totals = np.bincount(self.replicate, terms, GROUPS).astype(np.float64)
            actual = max(actual, dot(totals, totals))
        return actual / plain if plain > 0 else 1.0

    @cached_property
    def smooth(self) -> Floats:
        """Each row's chance of the event, by logistic regression on a bent line in the normal score of its rank."""
        from scipy.special import expit, ndtri

        sizes, events = self.sums(self.band, _BANDS)
        normal = np.linspace(-_REACH, _REACH, _BANDS)
        terms = np.column_stack([np.ones(_BANDS), normal, np.maximum(0, normal[:, None] - ndtri(_BENDS))])
        ridge = np.array([1e-6, 1e-3, *np.ones(len(_BENDS))])
        flat = np.zeros(ridge.size)
        flat[0] = np.log((events.sum() + 0.5) / (sizes.sum() - events.sum() + 0.5))
        line = fit_bins(terms, events, sizes - events, flat, ridge).coefficients
        return expit(terms @ line)[self.band]

    @cached_property
    def strata(self) -> Strata:
        from scipy.optimize import isotonic_regression

        sizes, events = self.sums(self.rank)
        held = np.flatnonzero(sizes)
        starts = held[isotonic_regression(events[held] / sizes[held], weights=sizes[held]).blocks[:-1]]
        of_rank = np.bincount(starts[1:], minlength=sizes.size).cumsum()
        totals = np.add.reduceat(sizes, starts)
        return Strata(self, of_rank[self.rank], totals, np.add.reduceat(events, starts) / totals)


@dataclass(frozen=True)
class Strata:
    """The rows in ranges of the score, which are the blocks of the isotonic fit. It follows a curve of any shape."""

    rows: RankedRows
    codes: Ints
    sizes: Floats
    rates: Floats

    @cached_property
    def chance(self) -> Floats:
        """Each row's chance of the event."""
        return self.rates[self.codes]

    def totals(self, inside: Bools) -> tuple[float, float, float]:
        """The size of some rows, their events and their expected events."""
        own = self.rows.take(inside)
        return own.whole, own.total(own.event), own.total(self.chance[inside])

    def z(self, inside: Bools) -> float:
        """How far some rows depart from the others in their strata, with the variance of Mantel and Haenszel."""
        rows = self.rows
        own = np.bincount(self.codes[inside], None if rows.size is None else rows.size[inside], self.sizes.size)
        share = own / self.sizes
        variance = dot(own * (1 - share), self.rates * (1 - self.rates))
        if variance <= 1e-9 * own.sum():
            return 0.0
        if rows.weight is not None or rows.replicate is not None:
            variance *= rows.design_effect((inside - share[self.codes]) * (rows.event - self.chance))
        size, events, expected = self.totals(inside)
        return float(deviance_z(size, events, expected) * np.sqrt(expected * (1 - expected / size) / variance))


def deviance_z(size: Any, events: Any, expected: Any) -> Any:
    """The signed root of the binomial deviance, which is near enough normal even far out in the tails.

    >>> round(float(deviance_z(1000, 80, 50)), 4)
    4.0197
    """
    from scipy.special import xlogy

    others = np.maximum(size - events, 0)
    deviance = 2 * (xlogy(events, ratio(events, expected)) + xlogy(others, ratio(others, size - expected)))
    return np.sign(events - expected) * np.sqrt(np.abs(deviance))
