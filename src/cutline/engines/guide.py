"""A short cut for the search of a score among many edges: arithmetic finds a cell, in which few edges are left."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints

CELLS = 1 << 15
_FEWEST_EDGES = 512
_MARGIN = 1e-7  # of the range, beyond each end
_REACH = float(np.log(1 / _MARGIN)) + 0.01  # of the log-odds
_ROUNDING = 1e-3  # of a cell: far more than engines differ by in a logarithm


@dataclass(frozen=True)
class Guide:
    """Cells that are even in the log-odds of a value's place between the lowest edge and the highest."""

    low: float
    high: float
    starts: Ints
    """For each list of edges and each cell, how many edges surely lie at or below the cell's values."""
    steps: int
    """Of the binary search that is left."""

    @classmethod
    def of(cls, lists: Sequence[Floats]) -> "Guide | None":
        """None if it would spare less than half of the search."""
        most = max(map(len, lists))
        if most < _FEWEST_EDGES:
            return None
        low, high = (
            min(float(each[0]) for each in lists if each.size),
            max(float(each[-1]) for each in lists if each.size),
        )
        if not 1e-100 < high - low < 1e100:
            return None
        places, cells = [_place(np.log(_odds(edges, low, high))) for edges in lists], np.arange(CELLS)
        starts = np.array([own.searchsorted(cells - _ROUNDING) for own in places])
        stops = np.array([own.searchsorted(cells + 1 + _ROUNDING) for own in places])
        steps = int((stops - starts).max()).bit_length()
        return cls(low, high, starts, steps) if 2 * steps < most.bit_length() else None

    def cell(self, values: Any) -> Any:
        """For an engine's finite values, from `low` to `high`."""
        return _place(_odds(values, self.low, self.high).log()).floor()


def _odds(values: Any, low: float, high: float) -> Any:
    margin = _MARGIN * (high - low)
    below, above = math.nextafter(low - margin, -math.inf), math.nextafter(high + margin, math.inf)
    return (values - below) / (above - values)


def _place(log_odds: Any) -> Any:
    return (log_odds + _REACH) * (CELLS / (2 * _REACH))
