"""Putting many rows into few bins: by ranges of a number, and by combinations of small codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints, in_blocks

_CELLS = 1 << 15


@np.errstate(all="ignore")
def edges_reached(values: Floats, edges: Floats) -> Ints:
    """As `edges.searchsorted(values, "right")`, but several times faster. No value may be NaN.

    An even grid is laid over the edges. Only the values in a cell that holds an edge need a search.
    """
    finite = edges[np.isfinite(edges)]
    scale = _CELLS / (np.ptp(finite) or 1.0) if finite.size else 0.0
    if values.size < _CELLS or not 0 < scale < np.inf:
        return edges.searchsorted(values, "right")

    @np.errstate(over="ignore")
    def cells_of(numbers: Floats) -> Ints:
        return (np.subtract(numbers, finite[0], dtype=np.float64) * scale + 1).clip(0, _CELLS + 2).astype(np.intp)

    held = np.bincount(cells_of(edges), minlength=_CELLS + 3)
    settled, found = np.where(held, -1, held.cumsum()), np.empty(values.size, np.intp)

    def place(rows: slice) -> None:
        own = settled.take(cells_of(values[rows]))
        unsettled = np.flatnonzero(own < 0)
        own[unsettled] = edges.searchsorted(values[rows][unsettled], "right")
        found[rows] = own

    in_blocks(place, values.size)
    return found


@dataclass(frozen=True)
class Combinations:
    """Rows grouped by several columns of codes, which are whole numbers from 0 up."""

    keys: tuple[Ints, ...]
    """For each column, its code in each combination that some row has. Those ascend."""
    _cells: Ints
    _held: Ints

    @classmethod
    def of(cls, columns: Sequence[Any]) -> "Combinations":
        shape = [int(column.max()) + 1 for column in columns]
        cells = np.asarray(np.ravel_multi_index(columns, shape))
        if cells.max() > cells.size:  # too many cells to give each a place
            present, cells = np.unique(cells, return_inverse=True)
            held = np.arange(present.size)
        else:
            present = held = np.flatnonzero(np.bincount(cells))
        return cls(np.unravel_index(present, shape), cells, held)

    def total(self, terms: Any = None) -> Floats:
        """In each combination, the sum of a value for each row, or of one for all. None is 1."""
        if np.ndim(terms):
            return np.bincount(self._cells, terms)[self._held].astype(np.float64)
        return self._rows * (1.0 if terms is None else terms)

    @cached_property
    def _rows(self) -> Ints:
        return np.bincount(self._cells)[self._held]
