"""Intervals for KS, average precision and partial AUC, from what a row in each range of risk adds to them."""

from dataclasses import replace

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.estimate import Estimate, critical, proportion
from cutline.core.sums import ClassSums, variance
from cutline.core.tally import Tally
from cutline.core.valuation import Term

_ADDED = "#added"


def with_intervals(tally: Tally, values: dict[str, float], max_fpr: float, confidence: float) -> dict[str, Estimate]:
    """The three measures by name, each with Wilson's interval at the number of rows that gives its variance."""
    table = tally.grid[1]
    bins, caught, alarms = table.passed.between(), table.tp.weight, table.fp.weight
    recall, fpr = caught / caught[0], alarms / alarms[0]
    beyond = np.arange(caught.size - 1) >= np.abs(recall - fpr).argmax()
    height, scale = np.interp(max_fpr, fpr[::-1], recall[::-1]), 2 * max_fpr - max_fpr**2
    added = {
        "ks": (_centred(beyond, recall) / caught[0], -_centred(beyond, fpr) / alarms[0]),
        "average_precision": _added_to_precision(caught, alarms),
        "partial_auc": (
            _centred(_mean_gap(max_fpr, fpr), recall) / (scale * caught[0]),
            -_centred(_mean_gap(height, recall), fpr) / (scale * alarms[0]),
        ),
    }
    found = {name: _estimate(value, bins, added[name], confidence) for name, value in values.items()}
    if tally.valuation.clustered:  # it would cover as little as 90% of the time
        found["average_precision"] = replace(found["average_precision"], low=None, high=None)
    return found | {"ks": _allowing_for_luck(found["ks"])}


def on_log_odds(auc: Estimate, confidence: float) -> Estimate:
    """With its interval symmetric in the log odds. Among few ids, a lucky AUC comes with too small an error."""
    if auc.value is None or auc.se is None or not 0 < auc.value < 1:
        return auc
    shrink = float(np.exp(-critical(confidence) * auc.se / (auc.value * (1 - auc.value))))
    right, wrong = auc.value, 1 - auc.value
    return replace(auc, low=right * shrink / (right * shrink + wrong), high=right / (right + wrong * shrink))


def _allowing_for_luck(ks: Estimate) -> Estimate:
    """KS is the largest of many gaps, so it runs high, by a share of its error that falls as the sixth root of n."""
    if ks.value is None or ks.low is None or ks.se is None:
        return ks
    rows = ks.value * (1 - ks.value) / ks.variance
    return replace(ks, low=max(0.0, ks.low - ks.se / rows ** (1 / 6)))


def _centred(values: Floats, flagged: Floats) -> Floats:
    """Less their mean in the class of which each threshold flags this share."""
    return values + (values * np.diff(flagged)).sum()


def _mean_gap(end: float, flagged: Floats) -> Floats:
    """How far the flagged share stays below `end`, on average across each range."""
    low, high = flagged[1:], flagged[:-1]
    inside = np.clip(end - low, 0, high - low)
    return np.where(high <= end, end - (low + high) / 2, np.where(inside > 0, ratio(inside**2, 2 * (high - low)), 0))


def _added_to_precision(caught: Floats, alarms: Floats) -> tuple[Floats, Floats]:
    """A row moves the precision of every event at or below its risk, and an event adds its own."""
    shares, flagged = -np.diff(caught) / caught[0], (caught + alarms)[:-1]
    precision = np.nan_to_num(ratio(caught[:-1], flagged))
    pull = np.nan_to_num(ratio(shares, flagged), posinf=0, neginf=0)
    own = (precision - (shares * precision).sum()) / caught[0]
    return own + (pull * (1 - precision)).cumsum(), -(pull * precision).cumsum()


def _estimate(value: float, bins: ClassSums, added: tuple[Floats, Floats], confidence: float) -> Estimate:
    classes = zip((bins.events, bins.others), added, strict=True)
    spread = float(variance((sums.gathered(_ADDED, own), [Term(1.0, _ADDED)]) for sums, own in classes))
    if not (spread > 1e-20 and 0 < value < 1):
        return Estimate(value)
    return replace(proportion(value, value * (1 - value) / spread, confidence), se=spread**0.5)
