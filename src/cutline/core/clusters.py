"""Which rows belong together: by a column of ids, or because the table is several copies of one."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, in_blocks
from cutline.core.replicates import GROUPS
from cutline.core.sorting import firsts

ENOUGH_IDS = 50
"""With fewer, a column is not taken for ids unasked, and intervals from one that was named are rough."""
MOST_COPIES = 100
_PROBES = 8


@dataclass(frozen=True)
class Clusters:
    """What a result says of the ids. It never holds one."""

    ids: int
    with_events: int
    """How many of the ids have an event."""
    repeat: bool
    """Whether any id has several rows. If none has, the rows are taken as independent."""
    column: str | None = None
    """None where the rows are `copies` of each other."""
    unasked: bool = False
    blank: int = 0
    """Rows without an id. Each is among the `ids`, as one of its own."""
    copies: int = 1


@dataclass(frozen=True)
class Ids:
    """Each row's id as a 64-bit number."""

    keys: Ints
    distinct: int
    """Blanks aside."""
    blank: Bools | None = None
    column: str | None = None
    unasked: bool = False
    copies: int = 1

    @property
    def blanks(self) -> int:
        return 0 if self.blank is None else int(np.count_nonzero(self.blank))

    @property
    def total(self) -> int:
        """How many there are, with each blank as one of its own."""
        return self.distinct + self.blanks


@dataclass(frozen=True)
class IdKeys:
    """The distinct ids in one column, as `Ids.keys` numbers them."""

    keys: Ints
    whole: bool = True
    """False for some of an engine's ids, where there are too many to list."""

    @classmethod
    def of(cls, ids: Ids, *, whole: bool = True) -> "IdKeys":
        ordered = np.sort(ids.keys if ids.blank is None else ids.keys[~ids.blank])
        return cls(ordered[np.r_[True, ordered[1:] != ordered[:-1]][: ordered.size]], whole)


def is_telling(distinct: float, rows: float) -> bool:
    """Whether so many values on so many rows are those of ids that repeat."""
    return min(distinct, rows - distinct) >= ENOUGH_IDS


def count_distinct(keys: Ints) -> int:
    ordered = keys if (keys[1:] >= keys[:-1]).all() else np.sort(keys)
    return int(np.count_nonzero(ordered[1:] != ordered[:-1])) + bool(keys.size)


def deal(ids: Ids, event: Bools, count: Floats | None, hashes: Callable[[], Ints]) -> tuple[Ints | None, Clusters]:
    """Each row's replicate group, or None if no id repeats. `hashes` gives a number for each row's values."""
    keys, total = ids.keys, ids.total
    if ids.blank is not None:
        own, keys = hashes()[ids.blank], keys.copy()
        keys[ids.blank] = mixed(own) + _occurrence(own)
    repeat = total < keys.size or (count is not None and total < count.sum())
    with_events = count_distinct(keys[event])
    found = Clusters(total, with_events, bool(repeat), ids.column, ids.unasked, ids.blanks, ids.copies)
    if not repeat:
        return None, found
    if total <= GROUPS:
        return np.unique(keys).searchsorted(keys).astype(np.uint8), found
    groups = np.empty(keys.size, np.uint8)
    in_blocks(lambda rows: groups.__setitem__(rows, mixed(keys[rows]) >> np.uint64(56)), keys.size)
    return groups, found


def mixed(keys: Ints) -> Ints:
    """Numbers whose leading bits show no pattern, however regular the keys are."""
    bits: Any = keys.view(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    bits ^= bits >> np.uint64(32)
    bits *= np.uint64(0xBF58476D1CE4E5B9)
    return bits


def _occurrence(values: Ints) -> Ints:
    """How many equal values come before each."""
    order, found = values.argsort(), np.empty(values.size, np.uint64)
    found[order] = np.arange(values.size) - values[order].searchsorted(values[order])
    return found


def copies_among(repeats: Ints, kinds: Ints) -> int:
    """How many copies of one table of near-unique rows this is, given how many `kinds` of row recur so often."""
    copies = int(np.gcd.reduce(repeats))
    once = kinds[repeats == copies].sum()
    return copies if copies <= MOST_COPIES and once >= max(ENOUGH_IDS, kinds.sum() / 2) else 1


def copied(risk: Floats, hashes: Callable[[], Ints]) -> Ids | None:
    """The rows' originals as their ids, if every row occurs equally often. A look at a score or two clears most."""
    shared = 0
    for probe in risk[:: 1 + risk.size // _PROBES]:
        ties = int(np.count_nonzero(risk == probe))
        if (shared := math.gcd(shared, ties)) == 1 or ties > 100 * MOST_COPIES:
            return None
    own = hashes()
    starts = firsts(np.sort(own))
    if starts is None or (copies := copies_among(*np.unique(np.diff(starts), return_counts=True))) == 1:
        return None
    return Ids(mixed(own) + _occurrence(own) // np.uint64(copies), risk.size // copies, unasked=True, copies=copies)
