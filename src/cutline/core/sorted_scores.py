"""One class's rows in order of risk, with running sums over them."""

from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints, in_blocks
from cutline.core.replicates import Replicates, RowReplicates
from cutline.core.row_values import REPLICATE, Key, RowValues

_STRIDE = 32
_FEW = 1 << 18  # entries, whose whole running sum costs less than an evaluation's many calls that would avoid it
_NOTHING = RowValues()


class SortedScores:
    """The entries of one class, ascending in risk. A risk may repeat."""

    def __init__(self, risk: Floats, row_values: RowValues = _NOTHING, order: Ints | None = None) -> None:
        self.risk, self.row_values = risk, row_values
        self.order = order
        """For each entry, its place among the rows that the tally was made from."""
        self.highest = risk
        """For each entry, the highest risk among its rows: more than `risk` only where rows were merged."""
        self._with_risk = row_values.with_risk(risk)
        self._running: dict[tuple[Key, int], Floats] = {}

    @property
    def typical(self) -> Floats:
        """For each entry, the mean risk of its rows."""
        return self.risk

    @cached_property
    def replicates(self) -> Replicates:
        return RowReplicates(self._with_risk)

    @cached_property
    def _starts(self) -> Floats | None:
        """How many rows lie before each entry. None where each entry is one row."""
        counts = self.row_values.terms(())
        return None if counts is None else np.concatenate([[0.0], counts.cumsum()])

    def inside(self, lows: Floats, highs: Floats, most: int) -> Floats:
        """Up to `most` risks from strictly inside each of the ranges, evenly spread over the rows."""
        first, last, starts = self.risk.searchsorted(lows, "right"), self.risk.searchsorted(highs), self._starts
        entries = np.maximum(last - first, 0)
        held = entries if starts is None else np.maximum(starts[last] - starts[first], entries)
        taken = np.minimum(held, most).astype(np.intp)
        nth = np.arange(taken.sum()) - np.repeat(taken.cumsum() - taken, taken)
        first, last, held, taken = (np.repeat(values, taken) for values in (first, last, held, taken))
        onward = (2 * nth + 1) * held // (2 * taken)
        if starts is None:
            return self.risk[first + onward]
        return self.risk[(starts.searchsorted(starts[first] + onward, "right") - 1).clip(first, last - 1)]

    def before(self, key: Key, places: Ints | Floats) -> Any:
        """The sum that `key` names over the entries before each of the places.

        A running sum over millions of entries costs half as much as sorting them, so for a few places it is
        kept at every 32nd entry only, and the rest is added up on the spot.
        """
        if key[:1] == (REPLICATE,):
            return self.replicates.before(key[1:], places.astype(np.intp, copy=False))
        size = self.risk.size
        if not size or not (key or self.row_values.counted):
            return places.astype(np.float64, copy=False)
        places = places.astype(np.intp, copy=False)
        stride = 1 if size <= max(_FEW, places.size * _STRIDE) else _STRIDE
        if (running := self._running.get((key, stride))) is None:
            running = self._running[key, stride] = self._running_sum(key, stride)
        if stride == 1:
            return running[places]
        marks, rest = np.divmod(places, stride)
        near = np.minimum((places - rest)[:, None] + np.arange(stride), size - 1)
        wanted = np.arange(stride) < rest[:, None]
        return running[marks] + np.einsum("ij,ij->i", self._terms(key, near), wanted)

    def _running_sum(self, key: Key, stride: int) -> Floats:
        """From 0, and then after every `stride` entries."""
        running = np.zeros(self.risk.size // stride + 1)

        def add_up(marks: slice) -> None:
            terms = self._terms(key, slice(marks.start * stride, marks.stop * stride))
            np.einsum("ij->i", terms.reshape(-1, stride), out=running[1:][marks])

        if stride == 1:
            self._terms(key, slice(None)).cumsum(out=running[1:])
            return running
        in_blocks(add_up, running.size - 1, 2**16 // stride)
        return running.cumsum(out=running)

    def _terms(self, key: Key, entries: slice | Ints) -> Floats:
        terms = self._with_risk.terms(key, entries)
        assert terms is not None
        return terms
