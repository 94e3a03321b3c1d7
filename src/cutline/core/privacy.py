"""Keeping any one case from being read off a result, which is made to be forwarded."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.estimate import Estimate
from cutline.core.rows import MISSING_GROUP

APART = 10
"""The fewest rows between two lines of a table that holds scores or money."""
FEWEST = 5
"""The fewest rows in a group, or behind an exact sum of amounts."""
OTHER_GROUP = "(other)"
_WITH_OTHERS = f" + {OTHER_GROUP}"


def are_few(rows: Any) -> Bools:
    """Which of these sets of rows are so small that a sum over one tells of single cases."""
    return (np.asarray(rows) > 0) & (np.asarray(rows) < FEWEST - 1e-6)


def too_few(rows: Any) -> bool:
    return bool(are_few(rows).any())


def spaced(positions: Floats, taken: Floats) -> Bools:
    """Which lines to keep, given the rows before each and before the lines already `taken`, which ascend.

    A line at the very place of a taken one is kept, since it tells nothing more.
    """
    padded = np.concatenate([[-np.inf], taken, [np.inf]])
    above = padded.searchsorted(positions)
    gap = np.minimum(padded[above] - positions, positions - padded[above - 1])
    kept, last = gap < 1e-6, -math.inf
    for line in np.flatnonzero(gap > APART - 1e-6):
        if positions[line] - last > APART - 1e-6:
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


def pooled(labels: Sequence[str], rows: Floats | Ints) -> tuple[tuple[str, ...], Ints]:
    """The groups once those of too few rows are pooled, and each label's place among them.

    A pool that is still too small joins the smallest other group, or it could be found by subtraction.

    >>> pooled(["a", "b", "c", "d"], np.array([9, 2, 7, 1]))
    (('a', 'c + (other)'), array([0, 1, 1, 1]))
    """
    tiny = (rows > 0) & (rows < FEWEST)
    if not tiny.any() or tuple(labels) == (MISSING_GROUP,):
        return tuple(labels), np.arange(len(labels))
    large = np.flatnonzero((rows >= FEWEST) & (np.array(labels) != OTHER_GROUP))
    names, places = [labels[place] for place in large.tolist()], np.full(len(labels), large.size)
    places[large] = np.arange(large.size)
    if rows[places == large.size].sum() >= FEWEST or not large.size:
        return (*names, OTHER_GROUP), places
    host = int(rows[large].argmin())
    names[host] += _WITH_OTHERS
    return tuple(names), np.where(places == large.size, host, places)


def outcome_sizes(labelled: Any) -> Floats:
    """Sizes by which to pool the groups that have too few outcomes. One with none gives no outcome away."""
    return np.where(labelled > 0, labelled, np.inf)


def own_label(label: str) -> str:
    """A group's label as it was before any others joined it."""
    return label.removesuffix(_WITH_OTHERS)
