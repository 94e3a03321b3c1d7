"""Sums over the rows that meet each pair of conditions.

Several inputs' codes are packed into one byte, so that one count over two such bytes serves many pairs of inputs.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations_with_replacement, pairwise
from typing import Any

import numpy as np

from cutline.analyses.slices.conditions import Condition, Conditions, by_input
from cutline.core.arrays import Bools, Floats, Ints, parallel


@dataclass(frozen=True)
class _Bundle:
    """Some inputs' conditions, with a code for each combination of them that a row can meet."""

    codes: Ints
    """For each row."""
    meets: Floats
    """For each condition, 1 at the codes that meet it."""

    @classmethod
    def of(cls, conditions: Conditions) -> "_Bundle":
        """Of one input."""
        coded = conditions[0].input
        used = coded.size if coded.has_missing else coded.size - 1
        meets, merged = np.unique([each.codes[:used] for each in conditions], axis=1, return_inverse=True)
        return cls(merged.ravel().astype(np.uint8).take(coded.codes), meets.astype(np.float64))

    @property
    def size(self) -> int:
        return self.meets.shape[1]

    @cached_property
    def adder(self) -> Any:
        """`meets` as a sparse matrix. A dense product would wake BLAS's threads, which cost more than all the rest."""
        from scipy.sparse import csr_array

        return csr_array(self.meets)

    def joined(self, other: "_Bundle") -> "_Bundle":
        meets = np.vstack([self.meets.repeat(other.size, axis=1), np.tile(other.meets, self.size)])
        return _Bundle(self.codes * np.uint8(other.size) + other.codes, meets)


class PairSums:
    def __init__(self, conditions: Iterable[Condition]) -> None:
        inputs = by_input(conditions).values()
        self.conditions = [condition for own in inputs for condition in own]
        self._bundles: list[_Bundle] = []
        for bundle in map(_Bundle.of, inputs):
            most = min(256, math.isqrt(bundle.codes.size))  # a table of two then has no more cells than there are rows
            if self._bundles and self._bundles[-1].size * bundle.size <= most:
                self._bundles[-1] = self._bundles[-1].joined(bundle)
            else:
                self._bundles.append(bundle)
        ends = accumulate((len(bundle.meets) for bundle in self._bundles), initial=0)
        self._places = [slice(start, end) for start, end in pairwise(ends)]

    def over(self, rows: Ints, event: Bools, size: Floats | None, chance: Floats) -> Floats:
        """Three square tables of the given rows: their size, their events and their expected events.

        Only the upper triangles hold. The diagonals are those of single conditions.
        """
        codes = [bundle.codes[rows] for bundle in self._bundles]
        events = np.flatnonzero(event)
        event_size, expected = (None, chance) if size is None else (size[events], size * chance)
        found = np.zeros((3, len(self.conditions), len(self.conditions)))

        def add_up(pair: tuple[int, int]) -> None:
            first, second = (self._bundles[at] for at in pair)
            cells = (codes[pair[0]] * np.uint16(second.size) + codes[pair[1]]).astype(np.intp)
            parts = (cells, size), (cells[events], event_size), (cells, expected)
            tables = [np.bincount(at, terms, first.size * second.size).reshape(first.size, -1) for at, terms in parts]
            by_first = first.adder @ np.hstack(tables, dtype=np.float64)
            by_both = second.adder @ by_first.reshape(-1, second.size).T
            found[:, self._places[pair[0]], self._places[pair[1]]] = by_both.reshape(len(by_both), -1, 3).T

        parallel(add_up, combinations_with_replacement(range(len(codes)), 2), size=event.size)
        return found
