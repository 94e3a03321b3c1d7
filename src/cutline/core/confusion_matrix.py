"""The confusion matrix as four sets of sums, and what each cell adds to a metric."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.metric import PROFIT, Counts, Metric
from cutline.core.sums import ClassSums, Sums, variance
from cutline.core.valuation import Term, Valuation


@dataclass(frozen=True)
class ConfusionMatrix:
    """A confusion matrix or, as arrays, one for each of many cutoffs."""

    tp: Sums
    fp: Sums
    fn: Sums
    tn: Sums

    @classmethod
    def of(cls, counts: Sequence[float], valuation: Valuation) -> "ConfusionMatrix":
        """The table of four plain counts."""

        def cell(count: float, event: bool) -> Sums:
            return Sums(lambda key: np.float64(count), event, valuation)

        return cls(*map(cell, counts, (True, False, True, False)))

    @property
    def cells(self) -> tuple[Sums, Sums, Sums, Sums]:
        return self.tp, self.fp, self.fn, self.tn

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
        return Counts(self.tp.weight, self.fp.weight, self.fn.weight, self.tn.weight, sum(self.money) + 0.0)

    @property
    def passed(self) -> ClassSums:
        return ClassSums(self.fn, self.tn)

    @property
    def whole(self) -> ClassSums:
        return ClassSums(self.tp + self.fn, self.fp + self.tn)

    def influence(self, metric: Metric) -> list[Term]:
        """What a unit of weight in each cell adds to the metric: its payoff, or the formula's slope."""
        if metric is PROFIT:
            return list(self.payoffs)
        return [Term(slope) for slope in slopes(metric, self.counts)]

    def variance(self, terms: Sequence[Term]) -> Any:
        """The variance of the total in which each cell's rows contribute its term."""
        return variance((cell, [term]) for cell, term in zip(self.cells, terms, strict=True))

    def valued(self, valuation: Valuation) -> "ConfusionMatrix":
        return ConfusionMatrix(*(replace(cell, valuation=valuation) for cell in self.cells))

    def followed_by(self, other: "ConfusionMatrix") -> "ConfusionMatrix":
        def both(first: Sums, second: Sums) -> Sums:
            return replace(first, raw=lambda key: np.concatenate([first.raw(key), second.raw(key)]))

        return ConfusionMatrix(*map(both, self.cells, other.cells))

    def __getitem__(self, which: Any) -> "ConfusionMatrix":
        return ConfusionMatrix(*(cell.map(lambda sums: sums[which]) for cell in self.cells))


def slopes(metric: Metric, counts: Counts) -> Any:
    """The metric's derivative by each of the four cells, exact to rounding through a complex step."""
    step = 1e-20 * np.max(counts.total)
    nudges = 1j * step * np.eye(4).reshape(4, 4, *[1] * np.ndim(counts.tp))
    with np.errstate(all="ignore"):
        nudged = metric.formula(Counts(*(cell + nudge for cell, nudge in zip(counts, nudges, strict=False))))
    return nudged.imag / step
