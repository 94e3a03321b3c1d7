"""The cutoff metrics that are a binomial share of some rows, and how many independent rows such a share rests on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.limit import Limit
from cutline.core.metric import Metric, find_metric
from cutline.core.sums import Sums, typical_weight
from cutline.core.valuation import Term

TP, FP, FN, TN = range(4)
_TURNED = {">=": "<=", ">": "<", "<=": ">=", "<": ">"}


@dataclass(frozen=True)
class Share:
    """The weight in the `counted` cells, as a share of that in those and the `rest`."""

    counted: tuple[int, ...]
    rest: tuple[int, ...]

    @property
    def complement(self) -> "Share":
        return Share(self.rest, self.counted)

    @property
    def among(self) -> frozenset[int]:
        return frozenset(self.counted + self.rest)

    @property
    def monotone(self) -> bool:
        """Whether it is taken among the same rows at every cutoff, and so moves only one way with the cutoff."""
        return self.of_flagged != self.complement.of_flagged

    @property
    def of_flagged(self) -> bool:
        """Whether the counted rows are flagged ones."""
        return self.counted[0] in (TP, FP)

    def rows(self, table: ConfusionMatrix) -> list[Sums]:
        """The sets of rows that are counted. A share of all the rows takes in those without an outcome."""
        rows = [table.cells[cell] for cell in self.counted]
        return [*rows, table.unlabelled[not self.of_flagged]] if table.unlabelled and len(rows) > 1 else rows

    def weight(self, table: ConfusionMatrix) -> Any:
        return sum(rows.weight for rows in self.rows(table))

    def base(self, table: ConfusionMatrix) -> Any:
        """The weight among which the share is taken."""
        return self.weight(table) + self.complement.weight(table)

    def __call__(self, table: ConfusionMatrix) -> Any:
        return ratio(self.weight(table), self.base(table))

    def residuals(self, value: Any) -> list[Any]:
        """For each cell, how far a row of it lies from this value of the share."""
        return [(cell in self.counted) - value if cell in self.among else 0.0 for cell in range(4)]

    def variance(self, table: ConfusionMatrix, value: Any) -> Any:
        """That of the summed residuals, which is the share's own times its squared base."""
        terms = [Term(residual) for residual in self.residuals(value)]
        return table.variance([*terms, terms[FP], terms[TN]] if table.unlabelled and len(self.counted) > 1 else terms)

    def dispersion(self, table: ConfusionMatrix, near: float) -> Any:
        """How much weight tells as much as one independent row does, of a share `near` this one.

        A lucky sample lacks the heavy rows and large ids that would show its noise, so one of each is imagined.
        """
        found = np.ones(np.shape(table.tp.rows))
        if table.valuation.uneven:
            found = (1 - near) * self._row_weight(table) + near * self.complement._row_weight(table)
        if table.valuation.clustered:
            found = found * (self if near <= 0.5 else self.complement)._design_effect(table)
        return found

    def _design_effect(self, table: ConfusionMatrix) -> Any:
        """By what factor shared ids raise the variance: never under 1."""
        value = np.nan_to_num(self(table))
        per_id: Any = table.valuation.rows_per_id
        if set(self.counted) <= {TP, FN}:
            per_id = np.maximum(table.whole.design_effect, per_id * table.whole.rate)
        squares = [sum(rows.squared_weight for rows in side.rows(table)) for side in (self, self.complement)]
        seen = ratio(self.variance(table, value), (1 - value) ** 2 * squares[0] + value**2 * squares[1])
        seen, rows = np.where(np.isfinite(seen), seen, per_id), sum(rows.rows for rows in self.rows(table))
        return np.maximum((rows * seen + per_id**2) / (rows + per_id), 1.0)

    def _row_weight(self, table: ConfusionMatrix) -> Any:
        whole = table.whole
        classes = [whole.events if cell in (TP, FN) else whole.others for cell in self.counted]
        typical = ratio(sum(rows.squared_weight for rows in classes), sum(rows.weight for rows in classes))
        typical = np.where(typical > 0, typical, typical_weight(whole.events, whole.events.pooled, whole.others.pooled))
        squares = sum(rows.squared_weight for rows in self.rows(table))
        return (squares + typical**2) / (self.weight(table) + typical)


SHARES = {
    "recall": Share((TP,), (FN,)),
    "false_negative_rate": Share((FN,), (TP,)),
    "specificity": Share((TN,), (FP,)),
    "false_positive_rate": Share((FP,), (TN,)),
    "flag_rate": Share((TP, FP), (FN, TN)),
    "approval_rate": Share((FN, TN), (TP, FP)),
    "precision": Share((TP,), (FP,)),
    "bad_rate": Share((FN,), (TN,)),
    "npv": Share((TN,), (FN,)),
}
_RESTATED = {"flagged": "flag_rate", "flagged_per_event": "precision"}


def share_of(metric: Metric) -> Share | None:
    """The share that a metric is, or that alone decides it."""
    return SHARES.get(_RESTATED.get(metric.name, metric.name))


def on_its_share(limit: Limit, total: float) -> Limit:
    """The same limit, stated on the share behind its metric, for rows of this total weight."""
    name = limit.metric.name
    if name == "flagged":
        return Limit(find_metric(_RESTATED[name]), limit.sign, min(1.0, limit.bound / total))
    if name == "flagged_per_event":
        return Limit(find_metric(_RESTATED[name]), _TURNED[limit.sign], 1 / limit.bound)
    return Limit(limit.metric, limit.sign, limit.bound)
