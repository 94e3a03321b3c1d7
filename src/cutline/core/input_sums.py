"""The rows in each bin of an input, summed alike in memory and from an engine's totals."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, Ints, in_blocks
from cutline.core.inputs import InputColumn, at_least
from cutline.core.replicates import GROUPS
from cutline.core.rows import MISSING_GROUP, Grouping

Edges = Sequence[float] | None
"""Where an input's numbers are parted, or None to take each value as a label."""
LEAST_PROBABILITY = 1e-6
"""How near to 0 or 1 a probability is taken to be, for its log-odds."""
_BLOCK = 1 << 16  # numbers that are compared with each edge in turn stay in a core's cache


@dataclass(frozen=True)
class Sizes:
    """What each entry stands for: a row in memory, or a total from an engine. None is 1 for all."""

    rows: Floats | None = None
    weight: Floats | None = None
    squared_weight: Floats | None = None
    replicate: Ints | None = None


@dataclass(frozen=True)
class BinSums:
    """Each array has a line for each bin, and a column for each replicate group or else just one."""

    labels: tuple[str, ...] | None
    """None if the bins lie between edges. Then the last one holds the missing values."""
    rows: Floats
    weight: Floats
    squared_weight: Floats

    @property
    def shares(self) -> Floats:
        return self.weight.sum(axis=1) / self.weight.sum()

    def merged(self, places: Ints, size: int) -> "BinSums":
        """With each bin gone to its place among so many."""
        sums = np.zeros((3, size, self.rows.shape[1]))
        for total, own in zip(sums, (self.rows, self.weight, self.squared_weight), strict=True):
            np.add.at(total, places, own)
        return BinSums(None, *sums)

    def __add__(self, other: "BinSums") -> "BinSums":
        sums = self.rows + other.rows, self.weight + other.weight, self.squared_weight + other.squared_weight
        return BinSums(self.labels, *sums)


def bin_codes(numbers: Floats, edges: Sequence[float]) -> Ints:
    """How many of the edges each number reaches. A missing one comes after them all."""

    def of_block(rows: slice) -> Ints:
        codes = np.isnan(numbers[rows]).view(np.uint8) * np.uint8(len(edges) + 1)
        for reached in at_least(numbers[rows], edges):
            codes += reached.view(np.uint8)
        return codes

    return np.concatenate(in_blocks(of_block, numbers.size, _BLOCK))


def as_labels(numbers: Floats, values: Floats | None = None) -> Grouping:
    """The numbers as labels: one for each of the distinct `values`, which are by default their own."""
    values = np.unique(numbers) if values is None else values
    labels = (MISSING_GROUP if np.isnan(value) else str(value + 0).removesuffix(".0") for value in values)
    return Grouping(tuple(labels), values.searchsorted(numbers))


def sums_by_bin(column: InputColumn, edges: Sequence[float], sizes: Sizes) -> BinSums:
    """Numbers go between the edges, and labels by themselves."""
    if isinstance(column, Grouping):
        return sums_by_code(column.codes, len(column.labels), sizes, column.labels)
    if sizes.rows is None and sizes.weight is None and sizes.replicate is None:
        rows = np.sum(in_blocks(lambda some: _counts(column[some], edges), column.size, _BLOCK), axis=0)[:, None]
        return BinSums(None, rows, rows, rows)
    return sums_by_code(bin_codes(column, edges), len(edges) + 2, sizes)


def sums_by_code(codes: Ints, bins: int, sizes: Sizes, labels: tuple[str, ...] | None = None) -> BinSums:
    groups = 1 if sizes.replicate is None else GROUPS
    cells = codes if sizes.replicate is None else codes * np.intp(GROUPS) + sizes.replicate

    def total(terms: Floats | None) -> Floats:
        return np.bincount(cells, terms, bins * groups).astype(np.float64).reshape(bins, groups)

    rows = total(sizes.rows)
    if sizes.weight is None:
        return BinSums(labels, rows, rows, rows)
    return BinSums(labels, rows, total(sizes.weight), total(sizes.squared_weight))


def _counts(numbers: Floats, edges: Sequence[float]) -> Floats:
    """Counting the rows past each edge is several times faster than finding each row's bin."""
    missing = np.count_nonzero(np.isnan(numbers))
    reaching = np.array([numbers.size - missing, *map(np.count_nonzero, at_least(numbers, edges)), 0])
    return np.append(-np.diff(reaching), missing).astype(np.float64)
