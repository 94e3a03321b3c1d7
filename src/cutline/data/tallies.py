"""The way from scikit-learn's kind of arguments to a tally or a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.cases import Cases
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.direction import ScoreDirection
from cutline.core.errors import InputError
from cutline.core.metric import find_metric
from cutline.core.roc import RocCurve, RocSteps
from cutline.core.row_values import WEIGHT, RowValues
from cutline.core.tally import Tally
from cutline.core.valuation import Valuation
from cutline.data import labels, overshoots, pair

Weights = ArrayLike | None
_UNWEIGHTED, _WEIGHTED = (RowValues(), Valuation()), Valuation(weighted=True)
_DIRECTIONS = {np.dtype(np.float64): ScoreDirection(), np.dtype(np.float32): ScoreDirection(float32=True)}


def _carried(weight: Floats | None) -> tuple[RowValues, Valuation]:
    return _UNWEIGHTED if weight is None else (RowValues({WEIGHT: weight}), _WEIGHTED)


def tally_of(
    y_true: ArrayLike, y_score: ArrayLike, event: object, weight: ArrayLike | None, *, keep_order: bool = False
) -> Tally:
    events, score, weights = pair(y_true, y_score, event=event, weight=weight)
    direction = _DIRECTIONS[score.dtype]
    return Tally.of(events, direction.risk(score), *_carried(weights), direction, keep_order=keep_order)


def probabilities_of(y_true: ArrayLike, y_score: ArrayLike, event: object, weight: ArrayLike | None) -> Tally:
    tally = tally_of(y_true, y_score, event, weight)
    if overshoots(*tally.span):
        events, score, weights = pair(y_true, y_score, event=event, weight=weight)
        return tally_of(events, score.clip(0, 1), None, weights)
    if not tally.is_probability:
        low, high = tally.span
        raise InputError(f"y_score must be probabilities between 0 and 1, but it runs from {low:.8g} to {high:.8g}.")
    return tally


def steps_of(y_true: ArrayLike, y_score: ArrayLike, event: object, weight: ArrayLike | None) -> RocSteps | None:
    """The steps of the ROC curve, or None if there is only one class."""
    tally = tally_of(y_true, y_score, event, weight)
    return RocCurve(tally).steps if tally.events.risk.size and tally.others.risk.size else None


def table_of(y_true: ArrayLike, y_pred: ArrayLike, event: object, weight: ArrayLike | None) -> ConfusionMatrix:
    events, flagged, weights = labels(y_true, y_pred, event=event, weight=weight)
    return Cases(events, {}, {}, *_carried(weights)).table(flagged)


@dataclass(frozen=True)
class DecisionMetric:
    """A cutoff metric as a function of outcomes and of decisions that are coded like them."""

    name: str

    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, pos_label: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        return float(find_metric(self.name)(table_of(y_true, y_pred, pos_label, sample_weight).counts))

    @property
    def __name__(self) -> str:
        return self.name
