"""Sums over sets of rows, and the variance of anything linear in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.row_values import WEIGHT, Key
from cutline.core.valuation import ONE, Term, Valuation

Raw = Callable[[Key], Any]


@dataclass(frozen=True)
class Sums:
    """Weighted sums over one set of rows of one class or, as arrays, over many. Each is taken when asked for."""

    raw: Raw
    event: bool
    valuation: Valuation

    @property
    def rows(self) -> Any:
        return self.raw(())

    @property
    def weight(self) -> Any:
        return self.moment(1, ONE)

    @property
    def squared_weight(self) -> Any:
        return self.moment(2, ONE)

    @property
    def effective_rows(self) -> float:
        """Kish's effective size of one set of rows, by weight and also by stake, whichever is less."""
        stakes = [terms for terms in ([ONE], self.valuation.saved(self.event)) if self.product(terms, terms) > 0]
        return float(min((self.total(*terms) ** 2 / self.product(terms, terms) for terms in stakes), default=0))

    def total(self, *terms: Term) -> Any:
        """The weighted sum of the terms."""
        return sum((self.moment(1, term) for term in terms), 0.0 * self.rows)

    def product(self, first: Sequence[Term], second: Sequence[Term]) -> Any:
        """The sum of the squared weight times the `first` terms times the `second`."""
        return sum((self.moment(2, a, b) for a in first for b in second), 0.0 * self.rows)

    def moment(self, power: int, *terms: Term) -> Any:
        """The sum of the weight to this `power` times the product of the terms."""
        scale, names = self.valuation.class_weight(self.event) ** power, [WEIGHT] * power * self.valuation.weighted
        for factor, column in terms:
            scale = scale * factor
            if column is not None:
                names.append(column)
        nothing = isinstance(scale, float) and scale == 0
        sums = self.raw(() if nothing else tuple(sorted(names)))
        return sums if isinstance(scale, float) and scale == 1 else scale * sums

    def map(self, change: Callable[[Any], Any]) -> "Sums":
        """The sums of other sets of rows, made from these by indexing, adding or subtracting."""
        return Sums(cache(lambda key: change(self.raw(key))), self.event, self.valuation)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(cache(lambda key: self.raw(key) + other.raw(key)), self.event, self.valuation)

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(cache(lambda key: self.raw(key) - other.raw(key)), self.event, self.valuation)


Part = tuple[Sums, Sequence[Term]]
"""Some rows, and the terms that add up to what each of them contributes to a figure."""


def variance(parts: Iterable[Part]) -> Any:
    """The linearised sampling variance of a weighted total, given parts that together hold every row once.

    Under a known prevalence the size of each class is fixed, so only the spread within classes counts.
    """
    strata: dict[bool, list[Part]] = {}
    for sums, terms in parts:
        strata.setdefault(sums.event and sums.valuation.stratified, []).append((sums, terms))
    spread: Any = 0.0
    for stratum in strata.values():
        mean = ratio(sum(s.total(*terms) for s, terms in stratum), sum(s.weight for s, _ in stratum))
        for sums, terms in stratum:
            cross = sums.product(terms, [ONE])
            spread = spread + sums.product(terms, terms) - 2 * mean * cross + mean**2 * sums.squared_weight
    return np.maximum(spread, 0.0)


@dataclass(frozen=True)
class ClassSums:
    """The events and the other rows of each of several bins."""

    events: Sums
    others: Sums

    @cached_property
    def weight(self) -> Any:
        return self.events.weight + self.others.weight

    @property
    def rows(self) -> Any:
        return self.events.rows + self.others.rows

    @property
    def rate(self) -> Any:
        return ratio(self.events.weight, self.weight)

    def total(self, *terms: Term) -> Any:
        return self.events.total(*terms) + self.others.total(*terms)

    def effective_rows(self, rate: Any) -> Any:
        """How many unweighted rows would tell as much about an event rate near `rate`."""
        if not self.events.valuation.uneven:
            return self.rows
        event, other = (typical_weight(sums, self.events, self.others) for sums in (self.events, self.others))
        return ratio(self.weight, (1 - rate) * event + rate * other)

    def map(self, change: Callable[[Any], Any]) -> "ClassSums":
        return ClassSums(self.events.map(change), self.others.map(change))


def typical_weight(sums: Sums, *fallbacks: Sums) -> Any:
    """The size-biased mean weight of each set of rows; of all the sets, or of the fallbacks, if it is empty."""
    typical = ratio(sums.squared_weight, sums.weight)
    for wider in (sums, *fallbacks):
        overall = ratio(np.sum(wider.squared_weight), np.sum(wider.weight))
        typical = np.where(np.isfinite(typical) & (typical > 0), typical, overall)
    return typical
