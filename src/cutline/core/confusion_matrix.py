"""The confusion matrix as four sets of sums, and what each cell adds to a metric."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.metric import AMOUNTS, PROFIT, Counts, Metric
from cutline.core.sums import ClassSums, Sums, variance
from cutline.core.valuation import Term, Terms, Valuation


@dataclass(frozen=True)
class ConfusionMatrix:
    """A confusion matrix or, as arrays, one for each of many cutoffs."""

    tp: Sums
    fp: Sums
    fn: Sums
    tn: Sums
    unlabelled: tuple[Sums, ...] = ()
    """If any rows have no outcome: the flagged ones, and the passed."""
    passable: tuple[tuple[float, float], ...] | None = None
    """How many of those can be passed without reaching into an unseen range of scores: from so many to so many."""

    @classmethod
    def of(cls, counts: Sequence[float], valuation: Valuation) -> "ConfusionMatrix":
        """The table of four plain counts."""

        def cell(count: float, event: bool) -> Sums:
            return Sums(lambda key: np.float64(count), event, valuation)

        tp, fp, fn, tn = map(cell, counts, (True, False, True, False))
        return cls(tp, fp, fn, tn)

    @classmethod
    def stacked(cls, tables: Sequence["ConfusionMatrix"]) -> "ConfusionMatrix":
        """Single tables with as many parts each, along one axis. It does not say which of them are `known`."""
        tp, fp, fn, tn, *unlabelled = map(Sums.stacked, zip(*(table.parts for table in tables), strict=True))
        return cls(tp, fp, fn, tn, tuple(unlabelled))

    @property
    def cells(self) -> tuple[Sums, Sums, Sums, Sums]:
        return self.tp, self.fp, self.fn, self.tn

    @property
    def parts(self) -> tuple[Sums, ...]:
        """The cells and any rows without an outcome."""
        return *self.cells, *self.unlabelled

    def parts_in(self, metric: Metric) -> tuple[Sums, ...]:
        """Those that the metric counts."""
        return self.cells if metric.needs_outcomes else self.parts

    @property
    def known(self) -> Any:
        """Whether the figures that need outcomes can be given."""
        return True if self.passable is None else self._may_pass(self.unlabelled[1].rows)

    def baseline_known(self, flag: bool) -> bool:
        """Whether they could be for giving every row the same decision."""
        return self.passable is None or bool(self._may_pass(0 if flag else sum(s.rows for s in self.unlabelled)))

    def _may_pass(self, rows: Any) -> Any:
        assert self.passable is not None
        within = ((fewest <= rows) & (rows <= most) for fewest, most in self.passable)
        return reduce(np.logical_or, within, np.zeros(np.shape(rows), bool))

    @property
    def passed_weight(self) -> Any:
        """With an outcome or without."""
        return self.passed.weight + self.unlabelled[1].weight if self.unlabelled else self.passed.weight

    @property
    def valuation(self) -> Valuation:
        return self.tp.valuation

    @property
    def payoffs(self) -> tuple[Term, Term, Term, Term]:
        return self.valuation.tp, self.valuation.fp, self.valuation.fn, self.valuation.tn

    @property
    def money(self) -> list[Any]:
        """What each cell earns."""
        return [cell.total(term) for cell, term in zip(self.cells, self.payoffs, strict=True)]

    @cached_property
    def counts(self) -> Counts:
        counts = Counts(self.tp.weight, self.fp.weight, self.fn.weight, self.tn.weight, sum(self.money) + 0.0)
        return self.with_unlabelled(counts._replace(**self.amounts) if self.valuation.by_amount else counts)

    @property
    def by_amount(self) -> "ConfusionMatrix":
        """The same tables, with the amounts among their counts."""
        return self if self.valuation.by_amount else self.valued(replace(self.valuation, by_amount=True))

    @property
    def amounts(self) -> dict[str, Any]:
        """Each of the `AMOUNTS` that the valuation can give."""
        found = {name: self.parts[part].total(term) for name, (part, term) in self._amount_terms.items()}
        if "unlabelled_volume" in found and not self.valuation.unlabelled_priced:
            found["unlabelled_volume"] = np.where(self.unlabelled[1].rows > 0, np.nan, 0.0)[()]
        return found

    @property
    def _amount_terms(self) -> dict[str, tuple[int, Term]]:
        """For each amount, the place of the part that it sums over, and what it sums."""
        amount, loss = self.valuation.amount, self.valuation.loss
        sums = zip(AMOUNTS, (0, 2, 3, 2, 5), (amount, amount, amount, loss, amount), strict=True)
        return {name: (part, term) for name, part, term in sums if term and part < len(self.parts)}

    def with_unlabelled(self, counts: Counts) -> Counts:
        """Counts of the four cells, joined by this table's rows without an outcome."""
        if not self.unlabelled:
            return counts
        flagged, passed = (sums.weight for sums in self.unlabelled)
        if self.valuation.by_amount and self.valuation.amount and np.ndim(counts.unlabelled_volume) == 0:
            counts = counts._replace(unlabelled_volume=self.amounts["unlabelled_volume"])
        return counts._replace(unlabelled_flagged=flagged, unlabelled_passed=passed, known=self.known)

    @cached_property
    def passed(self) -> ClassSums:
        return ClassSums(self.fn, self.tn)

    @cached_property
    def whole(self) -> ClassSums:
        return ClassSums(self.tp + self.fn, self.fp + self.tn)

    def contributions(self, metric: Metric) -> list[Terms]:
        """What a unit of weight in each part that the metric counts adds to it: its payoff, or the formula's slopes."""
        if metric is PROFIT:
            return [(term,) for term in self.payoffs]
        if not metric.by_amount:
            return [(Term(slope),) for slope in slopes([metric], self.counts)[0, : len(self.parts_in(metric))]]
        counts = self.by_amount.counts
        step = _step(np.abs(counts.caught) + np.abs(counts.missed) + np.abs(counts.cleared))
        return [
            tuple(
                term.times(_slope(metric, counts, name, step))
                for name, (own, term) in self._amount_terms.items()
                if own == part
            )
            for part in range(len(self.parts_in(metric)))
        ]

    def variance_of(self, metric: Metric) -> Any:
        return variance(zip(self.parts_in(metric), self.contributions(metric), strict=True))

    def variance(self, terms: Sequence[Term]) -> Any:
        """The variance of the total in which each cell's rows, or each part's, contribute its term."""
        return variance((cell, [term]) for cell, term in zip(self.parts[: len(terms)], terms, strict=True))

    def valued(self, valuation: Valuation) -> "ConfusionMatrix":
        if valuation is self.valuation:
            return self
        tp, fp, fn, tn = (Sums(cell.raw, cell.event, valuation) for cell in self.cells)
        return replace(self, tp=tp, fp=fp, fn=fn, tn=tn)

    def with_parts(self, parts: Iterable[Sums]) -> "ConfusionMatrix":
        tp, fp, fn, tn, *unlabelled = parts
        return ConfusionMatrix(tp, fp, fn, tn, tuple(unlabelled), self.passable)

    def followed_by(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        def both(first: Sums, second: Sums) -> Sums:
            return replace(first, raw=lambda key: np.concatenate([first.raw(key), second.raw(key)]))

        return self.with_parts(map(both, self.parts, other.parts))

    def __getitem__(self, which: Any) -> "ConfusionMatrix":
        return self.with_parts(part.map(lambda sums: sums[which]) for part in self.parts)


def _step(sizes: Any) -> float:
    """Tiny beside the largest size. Being a power of two, it leaves no trace in the slopes of the other tables."""
    return math.ldexp(1, math.frexp(np.max(sizes))[1] - 66)


def _slope(metric: Metric, counts: Counts, amount: str, step: float) -> Any:
    with np.errstate(all="ignore"):
        return np.imag(metric.formula(counts._replace(**{amount: getattr(counts, amount) + 1j * step}))) / step


def amount_slopes(metric: Metric, counts: Counts) -> tuple[float, float, float, float]:
    """A metric by amount's derivative by the amount in each cell, where passed events lose their usual share of it."""
    step = _step(abs(counts.caught) + abs(counts.missed) + abs(counts.cleared))
    caught, missed, cleared, loss = (float(_slope(metric, counts, name, step)) for name in AMOUNTS[:4])
    return caught, 0.0, missed + (loss and loss * float(ratio(counts.loss, counts.missed))), cleared


def slopes(metrics: Sequence[Metric], counts: Counts) -> Any:
    """Each metric's derivative by each of the four cells, exact to rounding through a complex step.

    Those by the flagged and the passed rows without an outcome follow. A metric that counts them does so as fp and tn.
    """
    step = _step(counts.scored)
    nudges = 1j * step * np.eye(4).reshape(4, 4, *[1] * np.ndim(counts.tp))
    tp, fp, fn, tn = (cell + nudge for cell, nudge in zip(counts, nudges, strict=False))
    nudged = counts._replace(tp=tp, fp=fp, fn=fn, tn=tn)
    with np.errstate(all="ignore"):
        return np.array([metric.formula(nudged).imag for metric in metrics])[:, [0, 1, 2, 3, 1, 3]] / step
