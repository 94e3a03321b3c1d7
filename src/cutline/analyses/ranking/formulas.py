"""The ranking measures, each as a formula on the steps of the ROC curve."""

import math
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.errors import InputError
from cutline.core.roc import RocSteps
from cutline.core.roc import roc_auc as roc_auc
from cutline.core.setting_readers import within

_OPTIONS = {
    "max_fpr": within(0, 1, "(]"),
    "min_recall": within(0, 1, "[)"),
    "severity_ratio": within(0, math.inf),
    "no_loss": within(0, 1, "[]"),
    "total_loss": within(0, 1, "[]"),
    "roi": within(0, math.inf, "[)"),
}


def gini(steps: RocSteps) -> Any:
    return 2 * roc_auc(steps) - 1


def ks(steps: RocSteps) -> Any:
    total, others = steps.totals
    rising = steps.below / others - (steps.missed - steps.events) / total
    falling = steps.missed / total - steps.through / others
    return np.maximum(rising.max(axis=-1), falling.max(axis=-1)).clip(0, 1)


def average_precision(steps: RocSteps) -> Any:
    caught = steps.events[..., ::-1].cumsum(axis=-1)[..., ::-1]
    precision = ratio(caught, caught + (steps.totals[1] - steps.below))
    return np.minimum(np.einsum("...i,...i", steps.events, precision) / steps.total, 1.0)


def partial_auc(
    steps: RocSteps, max_fpr: float = 0.1, min_recall: float | None = None, standardize: bool = True
) -> Any:
    """The area up to a false positive rate, or above a recall. McClish's scale puts chance at 0.5."""
    total, others = steps.totals
    height = steps.events / total
    start, end = 1 - steps.through / others, 1 - steps.below / others  # each step's false positive rates
    if min_recall is None:
        width = max_fpr
        inside = np.clip(width - start, 0, end - start)
        sloped = np.where(inside > 0, ratio(inside**2, 2 * (end - start)), 0.0)
        area = (height * (sloped + np.maximum(width - end, 0))).sum(axis=-1)
    else:
        width = 1 - min_recall
        inside = np.clip(width - (steps.missed / total - height), 0, height)
        area = (inside * (1 - end + (end - start) * ratio(inside, 2 * height))).sum(axis=-1)
    return (1 + (area - width**2 / 2) / (width - width**2 / 2)) / 2 if standardize else area


def h_measure(steps: RocSteps, severity_ratio: float | None = None) -> float:
    """Hand's share of the expected cost avoided, over costs of a false alarm drawn from a beta distribution."""
    from scipy.special import betainc

    a, b = 2.0, 1 + (1 / severity_ratio if severity_ratio else steps.others / steps.total)

    def costs(events: Any, others: Any) -> Any:
        rate = events / (events + others)
        return others * a * betainc(a + 1, b, rate) + events * b * betainc(b + 1, a, 1 - rate)

    return max(0.0, 1 - costs(steps.isotonic.events, steps.isotonic.others).sum() / costs(steps.total, steps.others))


def emp(steps: RocSteps, no_loss: float = 0.55, total_loss: float = 0.1, roi: float = 0.2644) -> float:
    """Verbraken's expected gain per unit lent, with the loss rate 0, 1 or else uniform."""
    blocks = steps.isotonic
    saved = blocks.events - roi * blocks.others
    events, saved = blocks.events[saved > 0], saved[saved > 0]
    gains = total_loss * saved + (1 - no_loss - total_loss) * saved**2 / (2 * events)
    return math.fsum(gains) / (steps.total + steps.others)


ON_THE_HULL = (h_measure, emp)
"""The formulas that take one curve at a time; the others take many resamples at once."""


def read_options(given: dict[str, Any]) -> dict[str, Any]:
    """A formula's keywords, checked."""
    found = {key: _OPTIONS[key](v, key) if key in _OPTIONS else v for key, v in given.items() if v is not None}
    if found.get("no_loss", 0) + found.get("total_loss", 0) > 1:
        raise InputError("no_loss and total_loss are chances, so together they cannot exceed 1.")
    return found
