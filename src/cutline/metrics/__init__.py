"""Single figures from arrays, in the manner of scikit-learn. An undefined figure is NaN.

Each cutoff metric is a function here too, by any of its names, on decisions in place of scores. The functions share
these parameters.

Parameters
----------
y_true : array-like
    The outcome of each row, as one of two labels.
y_score : array-like
    The score of each row. Higher means that the event is more likely. Functions that judge probabilities need values
    from 0 to 1.
y_pred : array-like
    The decision on each row, coded like the outcomes: the event's label flags it.
pos_label : label, optional
    The event's label. Needed unless the outcomes are 0/1, -1/1 or boolean.
sample_weight : array-like, optional
    A weight of 0 or more for each row. By default all rows weigh the same.

Examples
--------
>>> from cutline import metrics
>>> metrics.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), metrics.sensitivity([0, 1, 1], [0, 1, 0])
(0.75, 0.5)
"""

# The stub beside this file lists every name for editors and type checkers.
from cutline.core.metric import catalogue as _catalogue
from cutline.metrics._decisions import by_name as _by_name
from cutline.metrics._decisions import confusion
from cutline.metrics._money import best_profit, profit
from cutline.metrics._probabilities import (
    BrierParts,
    brier,
    brier_decomposition,
    calibration_intercept,
    calibration_slope,
    log_loss,
    net_benefit,
)
from cutline.metrics._ranking import (
    CutoffCounts,
    average_precision,
    counts_at_cutoffs,
    emp,
    gini,
    h_measure,
    ks,
    partial_auc,
    recall_at,
    roc_auc,
    roc_auc_gain,
)

__all__ = [
    "BrierParts",
    "CutoffCounts",
    "average_precision",
    "best_profit",
    "brier",
    "brier_decomposition",
    "calibration_intercept",
    "calibration_slope",
    "confusion",
    "counts_at_cutoffs",
    "emp",
    "gini",
    "h_measure",
    "ks",
    "log_loss",
    "net_benefit",
    "partial_auc",
    "profit",
    "recall_at",
    "roc_auc",
    "roc_auc_gain",
]
__getattr__ = _by_name


def __dir__() -> list[str]:
    return [*__all__, *(metric.name for metric in _catalogue())]
