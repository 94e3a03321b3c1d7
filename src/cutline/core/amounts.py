"""The cutoff metrics by amount, with their intervals, and rounded wherever they would tell of a few cases."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, finite, wilson
from cutline.core.limit import Limit
from cutline.core.metric import BY_AMOUNT, LOSS_RATE, NO_EXPOSURE, NO_LOSS, UNSEEN, VALUE_RECALL, VOLUME, Metric
from cutline.core.privacy import grain_for, rounded, rounded_estimate
from cutline.core.sums import ClassSums, Sums
from cutline.core.valuation import ONE, Term

UNPRICED = "it passes rows without an outcome, some of which have no amount"


def amount_metrics(table: ConfusionMatrix, confidence: float) -> dict[str, Estimate]:
    if table.valuation.amount is None:
        return {metric.name: Estimate(None, reason=NO_EXPOSURE) for metric in BY_AMOUNT}
    table = table.by_amount
    return {metric.name: _estimate(table, metric, confidence) for metric in BY_AMOUNT}


def _estimate(table: ConfusionMatrix, metric: Metric, confidence: float) -> Estimate:
    if metric is LOSS_RATE and table.valuation.loss is None:
        return Estimate(None, reason=NO_LOSS)
    if metric.needs_outcomes and not table.known:
        return Estimate(None, reason=UNSEEN)
    if (value := finite(metric(table.counts))) is None:
        return Estimate(None, reason=UNPRICED if metric is VOLUME else metric.undefined)
    spread = float(table.variance_of(metric))
    if metric is VOLUME or not 0 <= value <= 1:
        return Estimate.normal(value, spread, confidence)
    low, high = _share_interval(table, metric, value, spread, confidence)
    return Estimate(value, finite(low), finite(high), finite(np.sqrt(spread)))


def _share_interval(table: ConfusionMatrix, metric: Metric, share: float, spread: float, confidence: float) -> Any:
    """Wilson's interval for the number of rows that would give the variance, with its upper or lower end widened.

    Amounts are skewed, so a cell that happens to lack large cases looks both smaller and surer than it is. The end at
    which it would be larger is set as if its cases were halfway to the size of all that it is a share of.
    """
    amount = table.valuation.amount
    assert amount is not None
    base = (table.tp, table.fn) if metric is VALUE_RECALL else (table.fn, table.tn)
    squares, sums = np.array([[part.product([amount], [term]) for part in base] for term in (amount, ONE)])
    if not 0 < share < 1:
        rows = ratio(sum(part.total(amount) for part in base) ** 2, squares.sum())
        return wilson(share, rows / (table.valuation.rows_per_id or 1), confidence)
    rows = ratio(share * (1 - share), spread)
    upper, lower = np.sqrt(np.fmax(1, ratio(ratio(squares.sum(), sums.sum()), ratio(squares, sums))))
    return wilson(share, rows / lower, confidence)[0], wilson(share, rows / upper, confidence)[1]


def root_mean_square(sums: Sums, term: Term | None) -> float:
    """The size of what one of these rows, or an id's worth of them, adds to a sum. It is 0 if all add the same."""
    if not (term and term.column):
        return 0.0
    return float(np.sqrt(ratio(sums.product([term], [term]), sums.rows))) * (sums.valuation.rows_per_id or 1)


def amount_grain(whole: ClassSums) -> float:
    """The round number in which one case's amount is lost."""
    valuation = whole.events.valuation
    terms = valuation.amount, valuation.loss
    sizes = [root_mean_square(rows, term) for rows in (whole.events, whole.others) for term in terms]
    return grain_for(float(np.fmax.reduce(sizes)))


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
