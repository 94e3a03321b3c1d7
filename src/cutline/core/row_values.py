"""The numbers that ride on rows besides their scores: counts, weights and money."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce

import numpy as np

from cutline.core.arrays import BLOCK, Floats, Ints, in_blocks

# Our own columns start with a character that no written payoff expression starts with.
COUNT, WEIGHT, RISK = "#count", "#weight", "#risk"
REPLICATE = "#replicate"
"""Each row's replicate group, where ids repeat. First in a key, it asks for the sum within each group."""

Key = tuple[str, ...]
"""The sorted names of the columns whose product is summed. The empty key counts rows."""


@dataclass(frozen=True)
class RowValues:
    """Entries that are rows, each repeated `COUNT` times."""

    columns: Mapping[str, Floats] = field(default_factory=dict)

    def terms(self, key: Key, entries: slice | Ints = slice(None)) -> Floats | None:
        """What each of the entries adds to the sum that `key` names, or None if each adds 1."""
        names = (COUNT, *key) if COUNT in self.columns else key
        return reduce(np.multiply, [self.columns[name][entries] for name in names]) if names else None

    def take(self, entries: Ints) -> "RowValues":
        return RowValues({name: gather(column, entries) for name, column in self.columns.items()})

    def with_risk(self, risk: Floats) -> "RowValues":
        """The same entries, with their risk as one more column to sum."""
        return RowValues({**self.columns, RISK: risk})

    @property
    def counted(self) -> bool:
        """Whether an entry can stand for more than one row."""
        return COUNT in self.columns

    @property
    def bare(self) -> bool:
        return not self.columns


def gather(values: Floats, entries: Ints) -> Floats:
    """`values[entries]`, on threads."""
    if entries.size <= BLOCK:
        return values.take(entries)
    taken = np.empty(entries.size, values.dtype)
    in_blocks(lambda rows: values.take(entries[rows], out=taken[rows], mode="wrap"), entries.size)
    return taken
