"""Intervals for the metrics of the four counts."""

from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix, slopes
from cutline.core.estimate import Estimate, critical, estimates, wilson
from cutline.core.metric import Counts, Metric
from cutline.core.sums import typical_weight
from cutline.core.valuation import Term


def count_estimate(table: ConfusionMatrix, metric: Metric, confidence: float) -> Estimate:
    """One metric of one table."""
    return count_metrics(table, [metric], confidence)[metric.name][0]


@np.errstate(all="ignore")
def count_metrics(tables: ConfusionMatrix, metrics: Sequence[Metric], confidence: float) -> dict[str, list[Estimate]]:
    """Each metric for each table, with an interval from its linearised variance. All must count the same parts.

    A bounded metric gets Wilson's interval for the number of rows that would give that variance, which for a
    plain proportion is Wilson's own. An unbounded one gets the normal interval of its logarithm. An empty cell
    shows no variance, so the interval also reaches what z² rows in that cell would give, as Wilson's does.
    """
    z, trials = critical(confidence), _trials(tables, metrics[0], confidence)
    padded = Counts(*[*trials[:4], np.nan, *trials[4:]])
    tried = np.array([metric.formula(padded) for metric in metrics])
    values = tried[:, 0]
    floor, ceiling = np.array([metric.bounds for metric in metrics], float).T.reshape(2, -1, *[1] * (values.ndim - 1))
    by_part = slopes(metrics, tables.counts).swapaxes(0, 1)[: len(trials)]
    spread = tables.variance([Term(slope) for slope in by_part])
    width = ceiling - floor
    share = np.clip((values - floor) / width, 0, 1)
    bounded = wilson(share, ratio(share * (1 - share) * width**2, spread), confidence)
    reach = np.exp(z * np.sqrt(spread) / (values - floor))
    low = floor + np.where(np.isfinite(width), bounded[0] * width, (values - floor) / reach)
    high = floor + np.where(np.isfinite(width), bounded[1] * width, (values - floor) * reach)
    at_bound = (values <= floor) | (values >= ceiling)
    low = np.fmin(np.where(at_bound, values, low), np.fmin.reduce(tried, axis=1))
    high = np.fmax(np.where(at_bound, values, high), np.fmax.reduce(tried, axis=1))
    figures = np.stack([values, low, high, np.sqrt(spread)], axis=1)
    return {metric.name: estimates(own, metric.undefined) for metric, own in zip(metrics, figures, strict=True)}


def _trials(tables: ConfusionMatrix, metric: Metric, confidence: float) -> Floats:
    """For each part that the metric counts, its weight as it is, and then as each empty part in turn gets z² rows."""
    parts = tables.parts_in(metric)
    cells = np.array([part.weight for part in parts])
    if cells.all():
        return cells[:, None]
    classes = (tables.whole.events if part.event == tables.tp.event else tables.whole.others for part in parts)
    rows = critical(confidence) ** 2 * (tables.valuation.rows_per_id or 1)
    trials = np.repeat(cells[:, None], 1 + len(parts), axis=1)
    for place, own in enumerate(classes):
        trials[place, 1 + place] = np.where(cells[place] == 0, rows * typical_weight(own, *parts), cells[place])
    return trials
