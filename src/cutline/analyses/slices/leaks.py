"""Inputs that give away the outcome, as a column filled in after the event does."""

from collections.abc import Sequence

import numpy as np

from cutline.analyses.slices.conditions import CodedInput
from cutline.analyses.slices.expectation import RankedRows, deviance_z
from cutline.analyses.slices.sample import Searched
from cutline.core.arrays import Floats, Ints
from cutline.core.hindsight import SEPARATES
from cutline.core.rows import Grouping

_ODDS_RATIO = 50
_LUCK = 1e-6


def is_leak(coded: CodedInput, models: Sequence[RankedRows], searched: Searched) -> bool:
    """Whether the input all but separates the classes, or marks out events far beyond what some score knows.

    The `models` hold every searched row, unweighted.
    """
    sizes, events = models[0].sums(coded.codes, coded.size)
    order = np.flatnonzero(sizes)
    order = order[(-events[order] / sizes[order]).argsort(kind="stable")]
    # Each split puts the codes with the highest event rates on its risky side.
    risky, caught = sizes[order].cumsum(), events[order].cumsum()
    recall, false_alarms = caught / caught[-1], (risky - caught) / (risky[-1] - caught[-1])
    events_there, others_there = caught / searched.shares[1], (risky - caught) / searched.shares[0]
    nearly_all_events = events_there >= 0.9 * (events_there + others_there)
    marks_out = (false_alarms <= 0.25) & ((recall >= 0.5) | ((recall >= 0.05) & nearly_all_events))
    rows_per_id = searched.cases.valuation.rows_per_id or 1
    if not marks_out.any() or _could_be_luck(sizes[order] / rows_per_id, events[order] / rows_per_id):
        return False
    if _separation(coded, order, models[0]) >= SEPARATES:
        return True
    for rows in models:
        expected = rows.smooth if rows.count is None else rows.smooth * rows.count
        foreseen = np.bincount(coded.codes, expected, coded.size)[order].cumsum()
        if (_odds_ratio(risky, caught) >= _ODDS_RATIO * _odds_ratio(risky, foreseen).clip(1))[marks_out].any():
            return True
    return False


def _could_be_luck(sizes: Floats, events: Floats) -> bool:
    from scipy.special import chdtrc

    deviance = (deviance_z(sizes, events, sizes * events.sum() / sizes.sum()) ** 2).sum()
    return bool(chdtrc(sizes.size - 1, deviance) > _LUCK)


def _odds_ratio(risky: Floats, caught: Floats) -> Floats:
    """Between the two sides of each split, with half a row added to each cell."""
    missed, safe = caught[-1] - caught, risky[-1] - risky
    return (caught + 0.5) / (risky - caught + 0.5) * (safe - missed + 0.5) / (missed + 0.5)


def _separation(coded: CodedInput, order: Ints, rows: RankedRows) -> float:
    """The input's own AUC: that of its codes in this order or, if higher, that of its numbers either way up."""
    places = np.zeros(coded.size, np.intp)
    places[order] = np.arange(order.size)[::-1]
    rankings = [places[coded.codes]]
    if not isinstance(coded.column, Grouping):
        rankings += [np.unique(numbers, return_inverse=True)[1] for numbers in (coded.column, -coded.column)]
    return max(abs(_auc(*rows.sums(ranking)) - 0.5) + 0.5 for ranking in rankings)


def _auc(sizes: Floats, events: Floats) -> float:
    others = sizes - events
    return float((events * (others.cumsum() - others / 2)).sum() / events.sum() / others.sum())
