"""Keeping any one case from being read off a result, which is made to be forwarded.

A case is a row or, where rows share ids, an id. A *headcount* of rows has one more axis, at the end, which runs over
the replicate groups, or has a single entry if rows are independent.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.estimate import Estimate
from cutline.core.rows import MISSING_GROUP

APART = 10
"""The fewest cases between two lines of a table that holds scores or money."""
FEWEST = 5
"""The fewest cases in a group, or behind an exact sum of amounts."""
OTHER_GROUP = "(other)"
_WITH_OTHERS = f" + {OTHER_GROUP}"


def cases_in(headcounts: Any) -> Any:
    """How many cases each set holds at least: its rows or, given those by replicate group, the groups that have any."""
    rows = np.abs(headcounts)
    if rows.shape[-1] == 1:
        return rows[..., 0]
    return np.maximum((rows > 1 - 1e-6).sum(axis=-1), rows.sum(axis=-1) > 1e-6)  # an engine may give parts of rows


def are_few(rows: Any) -> Bools:
    """Which of these sets of rows are so small that a sum over one tells of single cases."""
    return (np.asarray(rows) > 0) & (np.asarray(rows) < FEWEST - 1e-6)


def too_few(rows: Any) -> bool:
    return bool(are_few(rows).any())


def spaced(positions: Floats, taken: Floats) -> Bools:
    """Which lines to keep, given the headcounts before each and before the lines already `taken`, which ascend.

    A line at the very place of a taken one is kept, since it tells nothing more.
    """
    far = np.full((1, positions.shape[1]), np.inf)
    padded = np.concatenate([-far, taken, far])
    above = padded.sum(axis=1).searchsorted(positions.sum(axis=1))
    gap = np.minimum(cases_in(padded[above] - positions), cases_in(positions - padded[above - 1]))
    kept, last = gap < 1e-6, -far[0]
    for line in np.flatnonzero(gap > APART - 1e-6):
        if cases_in(positions[line] - last) > APART - 1e-6:
            kept[line], last = True, positions[line]
    return kept


def grain_for(typical: float) -> float:
    """The round number to which sums are rounded, so that an amount of this size is lost in the rounding.

    >>> grain_for(1300), grain_for(0.5), grain_for(0)
    (2000.0, 0.5, 0.0)
    """
    if not 0 < typical < math.inf:
        return 0.0
    power = math.floor(math.log10(typical))
    return next(grain for step in (1, 2, 5, 10) if (grain := float(f"{step}e{power}")) >= typical * (1 - 1e-9))


def rounded(money: Any, grain: float) -> Any:
    """To the nearest multiple of the grain. The nudge keeps the order of a sum's terms from deciding a tie."""
    return money if money is None or not grain else math.floor(money / grain + 0.500001) * grain + 0.0


def rounded_estimate(money: Estimate, grain: float) -> Estimate:
    """With its ends and its standard error, which for a lone case is that case's amount, rounded too."""
    value, low, high = (rounded(each, grain) for each in (money.value, money.low, money.high))
    return Estimate(value, low, high, money.se and max(grain, rounded(money.se, grain)), reason=money.reason)


def pooled(labels: Sequence[str], headcounts: Floats | Ints) -> tuple[tuple[str, ...], Ints]:
    """The groups once those of too few cases are pooled, and each label's place among them.

    A pool that is still too small joins the smallest other group, or it could be found by subtraction.

    >>> pooled(["a", "b", "c", "d"], np.array([[9], [2], [7], [1]]))
    (('a', 'c + (other)'), array([0, 1, 1, 1]))
    """
    cases = cases_in(headcounts)
    tiny = (cases > 0) & (cases < FEWEST)
    if not tiny.any() or tuple(labels) == (MISSING_GROUP,):
        return tuple(labels), np.arange(len(labels))
    large = np.flatnonzero((cases >= FEWEST) & (np.array(labels) != OTHER_GROUP))
    names, places = [labels[place] for place in large.tolist()], np.full(len(labels), large.size)
    places[large] = np.arange(large.size)
    if cases_in(headcounts[places == large.size].sum(axis=0)) >= FEWEST or not large.size:
        return (*names, OTHER_GROUP), places
    host = int(headcounts[large].sum(axis=1).argmin())
    names[host] = own_label(names[host]) + _WITH_OTHERS
    return tuple(names), np.where(places == large.size, host, places)


def pooled_by_outcomes(labels: Sequence[str], every: Floats, labelled: Floats) -> tuple[tuple[str, ...], Ints]:
    """As `pooled`, and then again by the rows with an outcome. A group with none gives no outcome away."""
    labels, places = pooled(labels, every)
    if np.array_equal(every, labelled):
        return labels, places
    outcomes = np.zeros((len(labels), labelled.shape[1]))
    np.add.at(outcomes, places, labelled)
    labels, again = pooled(labels, np.where(outcomes.any(axis=1, keepdims=True), outcomes, np.inf))
    return labels, again[places]


def own_label(label: str) -> str:
    """A group's label as it was before any others joined it."""
    return label.removesuffix(_WITH_OTHERS)
