"""One class's sums, kept apart for each replicate group.

Rows that share an id are not independent, but the totals of different ids are. So ids are dealt into groups, each
id wholly into one, and a variance is the spread of the groups' totals. Every answer here ends in an axis of groups.
"""

import math
from collections.abc import Mapping
from typing import Protocol

import numpy as np

from cutline.core.arrays import Floats, Ints, ratio
from cutline.core.row_values import REPLICATE, WEIGHT, Key, RowValues

GROUPS = 256
"""A standard error from so many totals is itself within about 4% of that from every id's own."""
_MARKS = 1024


class Replicates(Protocol):
    def before(self, key: Key, places: Ints) -> Floats:
        """The sum that `key` names over the entries before each of the places."""

    def totals(self, values: Floats, weight: Key) -> Floats:
        """The weighted sum of a value for each entry."""


class RowReplicates:
    """Exact, for entries that are rows: a running sum at evenly spread marks, and the rest added up on the spot."""

    def __init__(self, row_values: RowValues) -> None:
        self._rows, self._group = row_values, row_values.columns[REPLICATE].astype(np.intp)
        self._stride = 1 + self._group.size // _MARKS
        self._running: dict[Key, Floats] = {}
        self._cells = np.arange(0, (_MARKS + 1) * GROUPS, GROUPS)[1:].repeat(self._stride)[: self._group.size]
        self._cells += self._group

    def before(self, key: Key, places: Ints) -> Floats:
        if key not in self._running:
            self._running[key] = _running(self._cells, self._rows.terms(key), _MARKS + 1)
        if self._stride == 1:
            return self._running[key][places]
        ends, back = np.unique(places, return_inverse=True)
        marks = ends // self._stride
        # Each row past a mark is added once, to the first place beyond it.
        lengths = ends - np.maximum(marks * self._stride, np.r_[0, ends[:-1]])
        rows = np.arange(lengths.sum()) + (ends - lengths.cumsum()).repeat(lengths)
        cells = (np.arange(1, ends.size + 1) * GROUPS).repeat(lengths) + self._group[rows]
        rest = _running(cells, self._rows.terms(key, rows), ends.size + 1)
        found = rest[back + 1]
        found -= rest[marks.searchsorted(marks)[back]]
        found += self._running[key][marks[back]]
        return found

    def totals(self, values: Floats, weight: Key) -> Floats:
        weights = self._rows.terms(weight)
        return np.bincount(self._group, values if weights is None else values * weights, GROUPS).astype(np.float64)


class CellReplicates:
    """For entries that are buckets, from an engine's sums over cells of neighbouring buckets.

    They are exact where a cell starts. Inside one, each group is taken to be spread like the cell as a whole.
    """

    def __init__(self, entries: RowValues, starts: Ints, cells: Ints, sums: Mapping[Key, Floats]) -> None:
        """`starts` has each cell's first entry, and `cells` the place of each of the sums: cell * GROUPS + group."""
        self._entries, self._starts, self._cells, self._sums = entries, starts, cells, sums

    def _running(self, key: Key) -> Floats:
        """At the start of each cell and at the end. A class with no rows has one empty cell."""
        return _running(self._cells + GROUPS, self._sums[key], max(1, self._starts.size) + 1)

    def _ends(self, entries: int) -> Ints:
        return np.r_[0, self._starts[1:], entries]

    def _sizes(self, key: Key) -> tuple[Floats, Floats]:
        """The running size of the entries: at each of them, and at the ends of the cells."""
        sizes = self._entries.terms((WEIGHT,) if WEIGHT in key else ())
        assert sizes is not None
        passed = np.r_[0.0, sizes.cumsum()]
        return passed, passed[self._ends(sizes.size)]

    def before(self, key: Key, places: Ints) -> Floats:
        running, (passed, ends) = self._running(key), self._sizes(key)
        cell = (self._starts.searchsorted(places, "right") - 1).clip(0)
        share = np.nan_to_num(ratio(passed[places] - ends[cell], ends[cell + 1] - ends[cell]))[:, None]
        return running[cell] * (1 - share) + running[cell + 1] * share

    def totals(self, values: Floats, weight: Key) -> Floats:
        passed, ends = self._sizes(weight)
        held = np.r_[0.0, (values * np.diff(passed)).cumsum()][self._ends(values.size)]
        means = np.nan_to_num(ratio(np.diff(held), np.diff(ends)), posinf=0, neginf=0)
        return np.einsum("i,ij->j", means, np.diff(self._running(weight), axis=0))


def _running(cells: Ints, terms: Floats | None, size: int) -> Floats:
    sums = np.bincount(cells, terms, size * GROUPS).astype(np.float64, copy=False).reshape(size, GROUPS)
    side = math.isqrt(size) + 1  # NumPy's cumsum goes down one column at a time, which is five times slower
    for row in range(1, min(side, size)):
        later = sums[row::side]
        later += sums[row - 1 :: side][: len(later)]
    for start in range(side, size, side):
        sums[start : start + side] += sums[start - 1]
    return sums
