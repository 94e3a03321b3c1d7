"""Round numbers that part a column into bins of about equal size. A bin runs from its edge to under the next."""

from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.privacy import APART
from cutline.core.round_numbers import roundest, to_digits

_SLACK = 0.15  # of a bin's share of the rows: how far an edge may move to be rounder


class _Ranked:
    """The finite numbers in ascending order. A place is how many of them lie before a point."""

    def __init__(self, numbers: Floats | Ints, count: Floats | None) -> None:
        finite = np.isfinite(numbers)
        values = numbers if finite.all() else numbers[finite]
        self.values: Any = np.sort(values if values.dtype == np.float32 else values.astype(np.float64, copy=False))
        self._rows = None if count is None else np.r_[0, count[finite][values.argsort()].cumsum()]

    def share(self, places: Any) -> Any:
        """Of the rows, before each place."""
        return places / self.values.size if self._rows is None else self._rows[places] / self._rows[-1]

    def quantiles(self, bins: int) -> Floats:
        if self._rows is None:
            return self.values[np.arange(1, bins) * self.values.size // bins]
        return self.values[(self._rows / self._rows[-1]).searchsorted(np.arange(1, bins) / bins, "right") - 1]

    def under(self, edge: float) -> float:
        """The share of the rows."""
        return float(self.share(self.values.searchsorted(np.asarray(edge, self.values.dtype))))

    def rounded(self, place: int, slack: float) -> float:
        """The value there, to the fewest digits that move at most this share of the rows and leave some each side."""
        exact = float(self.values[place])
        wanted, edges = self.under(exact), (to_digits(exact, digits) for digits in range(1, 18))
        return next(edge for edge in edges if 0 < (share := self.under(edge)) < 1 and abs(share - wanted) <= slack)


@np.errstate(over="ignore")  # a rounded edge may be too large for a float32
def group_edges(numbers: Floats | Ints, bins: int, count: Floats | None) -> list[float]:
    """For at most `bins` groups, none of them empty. There must be two different numbers."""
    ranked = _Ranked(numbers, count)
    second = ranked.values.searchsorted(ranked.values[0], "right")
    edges: dict[float, float] = {}  # by the share under them
    for place in ranked.values.searchsorted(ranked.quantiles(bins)):
        edge = ranked.rounded(max(place, second), _SLACK / bins)
        edges.setdefault(ranked.under(edge), edge)
    return sorted(edges.values())


@np.errstate(over="ignore")
def input_edges(numbers: Floats, bins: int, count: Floats | None = None) -> list[float]:
    """For about `bins` bins, none of them empty. A value that many rows share gets a bin of its own.

    >>> input_edges(np.arange(1000.0) + 0.5, 4), input_edges(np.array([0.0] * 95 + [1.0] * 5), 4)
    ([250.0, 500.0, 750.0], [1.0])
    """
    ranked = _Ranked(numbers, count)
    values = ranked.values
    if not values.size:
        return []
    quantiles = ranked.quantiles(bins)
    starts, ends = values.searchsorted(quantiles), values.searchsorted(quantiles, "right")
    common = ranked.share(ends) - ranked.share(starts) >= 1 / bins
    edges: dict[float, float] = {}  # by the share under them
    for place in np.union1d(starts, ends[common]).tolist():
        if 0 < (share := ranked.share(place)) < 1:
            edge = ranked.rounded(place, min(_SLACK / bins, share / 2, (1 - share) / 2))
            sharing = values.searchsorted(values[place], "right") - place
            if edge == values[place] and sharing < APART:  # it would give a case's value away
                edge = roundest(float(values[place - 1]), edge)
            edges.setdefault(ranked.under(edge), edge)
    return sorted(edges.values())
