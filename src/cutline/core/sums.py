"""Sums over sets of rows, and the variance of anything linear in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, dot, ratio
from cutline.core.privacy import cases_in
from cutline.core.replicates import GROUPS
from cutline.core.row_values import REPLICATE, Key
from cutline.core.valuation import ONE, Term, Valuation

Raw = Callable[[Key], Any]


class _Remembered(dict[Key, Any]):
    def __init__(self, take: Raw) -> None:
        self.take = take

    def __missing__(self, key: Key) -> Any:
        self[key] = sums = self.take(key)
        return sums


def remembered(take: Raw) -> Raw:
    """As `functools.cache`, which costs ten times as much to set up. An evaluation sets up thousands."""
    return _Remembered(take).__getitem__


@dataclass(frozen=True)
class Sums:
    """Weighted sums over one set of rows of one class or, as arrays, over many. Each is taken when asked for."""

    raw: Raw
    event: bool
    valuation: Valuation

    @classmethod
    def stacked(cls, sets: Sequence["Sums"]) -> "Sums":
        """Single sets of one class, as the sets along one axis."""
        return cls(remembered(lambda key: np.array([each.raw(key) for each in sets])), sets[0].event, sets[0].valuation)

    @property
    def rows(self) -> Any:
        return self.raw(())

    @property
    def headcount(self) -> Any:
        """The rows, along one more axis: of the replicate groups if they share ids, and else of one entry."""
        return self.raw((REPLICATE,)) if self.valuation.clustered else np.expand_dims(self.rows, -1)

    @property
    def cases(self) -> Any:
        """The rows or, if they share ids, at least how many ids."""
        return cases_in(self.headcount)

    @property
    def weight(self) -> Any:
        return self.moment(1)

    @property
    def squared_weight(self) -> Any:
        return self.moment(2)

    @property
    def effective_rows(self) -> float:
        """Kish's effective size of one set of rows, by weight and also by stake, whichever is less."""
        stakes = [terms for terms in ([ONE], self.valuation.saved(self.event)) if self.product(terms, terms) > 0]
        return float(min((self.total(*terms) ** 2 / self.product(terms, terms) for terms in stakes), default=0))

    @property
    def effective_groups(self) -> float:
        """Kish's effective number of replicate groups in one set of rows."""
        return _kish(self.replicate_totals(ONE))

    def total(self, *terms: Term) -> Any:
        """The weighted sum of the terms."""
        return self._added([self.moment(1, term) for term in terms])

    def product(self, first: Sequence[Term], second: Sequence[Term]) -> Any:
        """The sum of the squared weight times the `first` terms times the `second`."""
        return self._added([self.moment(2, a, b) for a in first for b in second])

    def _added(self, moments: list[Any]) -> Any:
        """Starting from 0 turns a sum of -0 into 0."""
        return sum(moments, 0.0) if moments else 0.0 * self.rows

    def moment(self, power: int, *terms: Term) -> Any:
        """The sum of the weight to this `power` times the product of the terms."""
        valuation = self.valuation
        scale, names = valuation.class_weights[self.event] ** power, list(valuation.weight_key(power))
        for factor, column in terms:
            scale = scale * factor
            if column is not None:
                names.append(column)
        names.sort()
        if isinstance(scale, float) and scale in (0, 1):
            return self.raw(tuple(names)) if scale else 0.0 * self.raw(())
        return scale * self.raw(tuple(names))

    def replicate_totals(self, *terms: Term) -> Floats:
        """The weighted sum of the terms within each replicate group, along one more axis at the end."""
        scales: dict[str | None, Any] = {}
        for scale, column in terms:
            scales[column] = scales.get(column, 0.0) + scale * self.valuation.class_weight(self.event)
        found = []
        for column, scale in scales.items():
            if np.any(scale):
                names = self.valuation.weight_key() + (() if column is None else (column,))
                sums = self.raw((REPLICATE, *sorted(names)))
                assert np.shape(sums) == (*np.shape(self.rows), GROUPS), "Sums.map must work on the first axis alone"
                found.append(sums if isinstance(scale, float) and scale == 1 else np.expand_dims(scale, -1) * sums)
        return reduce(np.add, found) if found else np.zeros((*np.shape(self.rows), GROUPS))

    def gathered(self, name: str, values: Floats) -> "Sums":
        """All the sets as one, with a further column of this name that has one value throughout each set."""

        def raw(key: Key) -> Any:
            own = self.raw(tuple(column for column in key if column != name))
            return np.einsum("i,i...", values ** key.count(name), own)

        return Sums(remembered(raw), self.event, self.valuation)

    @property
    def pooled(self) -> "Sums":
        """All the sets as one."""
        return self.map(lambda sums: np.sum(sums, axis=0)) if np.ndim(self.rows) else self

    def between(self) -> "Sums":
        """The sets between neighbours, where each of these sets holds the one before."""
        return self.map(lambda running: running[1:] - running[:-1])

    def map(self, change: Callable[[Any], Any]) -> "Sums":
        """The sums of other sets of rows, made from these by indexing, adding or subtracting.

        `change` must work on the first axis alone, since a further one may run over the replicate groups.
        """
        return Sums(remembered(lambda key: change(self.raw(key))), self.event, self.valuation)

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(remembered(lambda key: self.raw(key) + other.raw(key)), self.event, self.valuation)

    def __sub__(self, other: "Sums") -> "Sums":
        return Sums(remembered(lambda key: self.raw(key) - other.raw(key)), self.event, self.valuation)


Part = tuple[Sums, Sequence[Term]]
"""Some rows, and the terms that add up to what each of them contributes to a figure."""


def variance(parts: Iterable[Part]) -> Any:
    """The linearised sampling variance of a weighted total, given parts that together hold every row once.

    Under a known prevalence the size of each class is fixed, so only the spread within classes counts. Where rows
    share ids, it is the spread of the replicate groups' totals.
    """
    strata: dict[bool, list[Part]] = {}
    for sums, terms in parts:
        strata.setdefault(sums.event and sums.valuation.stratified, []).append((sums, terms))
    spread: Any = 0.0
    centred: list[Part] = []
    for stratum in strata.values():
        mean = ratio(sum(s.total(*terms) for s, terms in stratum), sum(s.weight for s, _ in stratum))
        for sums, terms in stratum:
            if sums.valuation.clustered:
                centred.append((sums, [*terms, Term(-mean)]))
                continue
            cross = sums.product(terms, [ONE])
            spread = spread + sums.product(terms, terms) - 2 * mean * cross + mean**2 * sums.squared_weight
    if centred:
        totals = sum(sums.replicate_totals(*terms) for sums, terms in centred)
        return replicate_variance(totals, groups_held(sums for sums, _ in centred))
    return np.maximum(spread, 0.0)


def groups_held(sets: Iterable[Sums]) -> Any:
    """How many replicate groups have rows in any of the sets."""
    return np.count_nonzero(sum(sums.raw((REPLICATE,)) for sums in sets) > 0.5, axis=-1)


def replicate_variance(totals: Any, groups: Any) -> Any:
    """The variance of a figure, given what each of so many groups adds to it. One group alone tells nothing."""
    return np.einsum("...i,...i", totals, totals) * np.where(groups > 1, groups / np.maximum(groups - 1, 1), np.nan)


@dataclass(frozen=True)
class ClassSums:
    """The events and the other rows of each of several bins."""

    events: Sums
    others: Sums

    @classmethod
    def stacked(cls, sets: Sequence["ClassSums"]) -> "ClassSums":
        return cls(Sums.stacked([each.events for each in sets]), Sums.stacked([each.others for each in sets]))

    @cached_property
    def weight(self) -> Any:
        return self.events.weight + self.others.weight

    @property
    def rows(self) -> Any:
        return self.events.rows + self.others.rows

    @property
    def headcount(self) -> Any:
        return self.events.headcount + self.others.headcount

    @property
    def cases(self) -> Any:
        return cases_in(self.headcount)

    @property
    def rate(self) -> Any:
        return ratio(self.events.weight, self.weight)

    def total(self, *terms: Term) -> Any:
        return self.events.total(*terms) + self.others.total(*terms)

    def effective_rows(self, rate: Any) -> Any:
        """How many independent, unweighted rows would tell as much about an event rate near `rate`."""
        rows = self._equal_rows(rate)
        return rows / self.design_effect if self.events.valuation.clustered else rows

    @cached_property
    def design_effect(self) -> Any:
        """By what factor shared ids raise the variance of the event rate: never under 1.

        A bin with few events shows little of it, and least when it is lucky, so that of all the bins is used if
        larger. Where no rate varies, the rows of an id are taken to share their outcome.
        """
        rate = np.nan_to_num(self.rate)
        totals = self.events.replicate_totals(Term(1 - rate)) - self.others.replicate_totals(Term(rate))
        clustered = np.nan_to_num(replicate_variance(totals, groups_held((self.events, self.others))))
        independent = (1 - rate) ** 2 * self.events.squared_weight + rate**2 * self.others.squared_weight
        own = np.where(independent > 0, ratio(clustered, independent), 1)
        overall = ratio(np.sum(clustered, axis=0), np.sum(independent, axis=0))
        return np.where(
            overall > 1e-12, np.maximum(own, np.maximum(1.0, overall)), self.events.valuation.rows_per_id or 1
        )[()]

    @property
    def effective_groups(self) -> float:
        return _kish(self.events.replicate_totals(ONE) + self.others.replicate_totals(ONE))

    @cached_property
    def degrees(self) -> int:
        """For Student's t on one set of rows that share ids: one less than its replicate groups, at most.

        Most of the noise comes from the rarer class, so if few groups hold most of that, there are fewer (Welch).
        """
        classes = [sums for sums in (self.events, self.others) if sums.rows]
        if not classes:
            return GROUPS - 1
        sizes = np.array([sums.effective_groups for sums in classes])
        shares = np.array([1 / sums.rows for sums in classes])
        welch = shares.sum() ** 2 / (shares**2 / np.maximum(sizes - 1, 1)).sum()
        return max(1, min(int(groups_held(classes)) - 1, round(welch)))

    def _equal_rows(self, rate: Any) -> Any:
        if not self.events.valuation.uneven:
            return self.rows
        classes = self.events, self.others
        event, other = (typical_weight(sums, sums.pooled, *(each.pooled for each in classes)) for sums in classes)
        return ratio(self.weight, (1 - rate) * event + rate * other)

    def between(self) -> "ClassSums":
        return ClassSums(self.events.between(), self.others.between())

    def map(self, change: Callable[[Any], Any]) -> "ClassSums":
        return ClassSums(self.events.map(change), self.others.map(change))


def _kish(weights: Floats) -> float:
    return float(ratio(weights.sum() ** 2, dot(weights, weights)))


def typical_weight(sums: Sums, *fallbacks: Sums) -> Any:
    """The size-biased mean weight of each set of rows or, if it is empty, of the first fallback that is not."""
    typical = ratio(sums.squared_weight, sums.weight)
    for wider in fallbacks:
        if (known := np.isfinite(typical) & (typical > 0)).all():
            break
        typical = np.where(known, typical, ratio(wider.squared_weight, wider.weight))
    return typical
