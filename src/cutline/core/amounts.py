"""The cutoff metrics by amount, with their intervals, and rounded wherever they would tell of a few cases."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, estimates, finite, wilson
from cutline.core.limit import Limit
from cutline.core.metric import BY_AMOUNT, LOSS_RATE, NO_EXPOSURE, NO_LOSS, VALUE_RECALL, VOLUME, Metric
from cutline.core.privacy import grain_for, rounded, rounded_estimate
from cutline.core.sums import ClassSums, Sums
from cutline.core.valuation import ONE, Term

UNPRICED = "it passes rows without an outcome, some of which have no amount"


def amount_metrics(tables: ConfusionMatrix, confidence: float) -> dict[str, list[Estimate]]:
    """Each metric by amount, for each of the tables along one axis."""
    if tables.valuation.amount is None:
        return {metric.name: [Estimate(None, reason=NO_EXPOSURE)] * tables.tp.rows.size for metric in BY_AMOUNT}
    tables = tables.by_amount
    return {metric.name: _estimates(tables, metric, confidence) for metric in BY_AMOUNT}


@np.errstate(all="ignore")
def _estimates(tables: ConfusionMatrix, metric: Metric, confidence: float) -> list[Estimate]:
    if metric is LOSS_RATE and tables.valuation.loss is None:
        return [Estimate(None, reason=NO_LOSS)] * tables.tp.rows.size
    values, spreads = metric(tables.counts), tables.variance_of(metric)
    if metric is VOLUME:
        return [Estimate.normal(*each, confidence, undefined=UNPRICED) for each in zip(values, spreads, strict=True)]
    ends = _share_interval(tables, metric, values, spreads, confidence)
    found = estimates([values, *ends, np.sqrt(spreads)], metric.undefined)
    for place in np.flatnonzero((values < 0) | (values > 1)):  # as with negative amounts
        found[place] = Estimate.normal(values[place], spreads[place], confidence, undefined=metric.undefined)
    return found


def _share_interval(table: ConfusionMatrix, metric: Metric, share: Any, spread: Any, confidence: float) -> Any:
    """Wilson's interval for the number of rows that would give the variance, with its upper or lower end widened.

    Amounts are skewed, so a cell that happens to lack large cases looks both smaller and surer than it is. The end at
    which it would be larger is set as if its cases were halfway to the size of all that it is a share of.
    """
    amount = table.valuation.amount
    assert amount is not None
    base = (table.tp, table.fn) if metric is VALUE_RECALL else (table.fn, table.tn)
    squares, sums = np.array([[part.product([amount], [term]) for part in base] for term in (amount, ONE)])
    whole = ratio(sum(part.total(amount) for part in base) ** 2, squares.sum(axis=0))
    upper, lower = np.sqrt(np.fmax(1, ratio(ratio(squares.sum(axis=0), sums.sum(axis=0)), ratio(squares, sums))))
    rows = ratio(share * (1 - share), spread) / np.array([lower, upper])
    rows = np.where((share > 0) & (share < 1), rows, whole / (table.valuation.rows_per_id or 1))
    lows, highs = wilson(share, rows, confidence)
    return lows[0], highs[1]


def root_mean_square(sums: Sums, term: Term | None) -> Any:
    """The size of what one of these rows, or an id's worth of them, adds to a sum. It is 0 if all add the same."""
    if not (term and term.column):
        return 0.0 * sums.rows
    return np.sqrt(ratio(sums.product([term], [term]), sums.rows)) * (sums.valuation.rows_per_id or 1)


def typical_amount(whole: ClassSums) -> Any:
    """The size of one case's amount or loss, in the class where it is largest."""
    valuation = whole.events.valuation
    terms = valuation.amount, valuation.loss
    return np.fmax.reduce([root_mean_square(rows, term) for rows in (whole.events, whole.others) for term in terms])


def amount_grain(whole: ClassSums) -> float:
    """The round number in which one case's amount is lost."""
    return grain_for(float(typical_amount(whole)))


def rounded_amounts(
    metrics: Mapping[str, Estimate], grain: float, events: float, limits: Sequence[Limit] = ()
) -> dict[str, Estimate]:
    """The metrics, with those by amount rounded to about one case. None crosses to the other side of a limit."""
    found = dict(metrics)
    volume = abs(rounded(metrics[VOLUME.name].value or 0, grain)) if VOLUME.name in metrics else 0
    for metric in BY_AMOUNT if grain else ():
        exact = metrics.get(metric.name)
        if exact is None or not exact.value or (metric is not VOLUME and exact.value == 1):
            continue
        cases = events if metric is VALUE_RECALL else volume / grain
        step = grain if metric is VOLUME else grain_for(1 / max(cases, 2))
        shown = rounded_estimate(exact, step)
        value = float(shown)
        for limit in limits:
            if limit.metric is metric and limit.allows(value) != limit.allows(exact.value):
                value += step * limit.direction * (1 if limit.allows(exact.value) else -1)
        low, high = min(value, shown.interval[0]), max(value, shown.interval[1])
        found[metric.name] = replace(shown, value=round(value, 12), low=finite(low), high=finite(high))
    return found
