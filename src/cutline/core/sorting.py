"""Putting each class in order of risk, which is where the time goes on large data.

NumPy sorts values several times faster than it sorts indices, so everything here is a sort of values.
"""

from itertools import chain

import numpy as np

from cutline.core.arrays import BLOCK, WORTH_THREADS, Bools, Floats, Ints, idle_cores, in_blocks, parallel
from cutline.core.row_values import gather

_SIGN = np.int64(-(2**63))


def sorted_classes(event: Bools, risk: Floats) -> tuple[Floats, Floats]:
    """The risks of the events and of the other rows, each ascending."""
    if event.size <= BLOCK:
        events, others = risk[event], risk.compress(~event)
        events.sort()
        others.sort()
        return events, others
    before = np.cumsum([0, *in_blocks(lambda rows: np.count_nonzero(event[rows]), event.size)])
    events, others = np.empty(before[-1], risk.dtype), np.empty(event.size - before[-1], risk.dtype)

    def deal(rows: slice) -> None:
        first, last = before[rows.start // BLOCK :][:2]
        risk[rows].take(event[rows].nonzero()[0], out=events[first:last], mode="wrap")
        risk[rows].take((~event[rows]).nonzero()[0], out=others[rows.start - first : rows.stop - last], mode="wrap")

    in_blocks(deal, event.size)
    _sort(events, others)
    return events, others


def heavily_tied(risk: Floats) -> bool:
    """Whether there are many rows, and most share their risk with many others."""
    return risk.size >= WORTH_THREADS and np.unique(risk[:: risk.size // 4096]).size < 1024


def counted(event: Bools, risk: Floats) -> tuple[Bools, Floats, Floats]:
    """The same rows with a count for each, after merging the like ones within each block."""

    def merge(rows: slice) -> list[tuple[Bools, Floats, Ints]]:
        found = (np.unique(risk[rows].compress(own), return_counts=True) for own in (event[rows], ~event[rows]))
        return [(np.full(values.size, not side), values, counts) for side, (values, counts) in enumerate(found)]

    events, risks, counts = map(np.concatenate, zip(*chain.from_iterable(in_blocks(merge, risk.size)), strict=True))
    return events, risks, counts.astype(np.float64)


def ordered_classes(event: Bools, risk: Floats) -> tuple[Floats, Ints]:
    """The risks, ascending among the events and then among the other rows, and the row of each.

    One integer holds a row's class, the leading bits of its risk and its number. Sorting those leaves out of
    order only neighbours whose risks differ in the bits that did not fit.
    """
    size = event.size
    spare = (size - 1).bit_length()
    keys = np.empty(size, np.int64)
    numbers = np.arange(min(size, BLOCK))
    lowest, highest = _ranks(np.array([risk.min() - 0.0, risk.max() + 0.0])).tolist()
    lost = max(0, (highest - lowest + 1).bit_length() + spare - 63)

    def pack(rows: slice) -> None:
        key = np.subtract(_ranks(risk[rows]), np.int64(lowest), out=keys[rows])
        np.right_shift(key.view(np.uint64), lost, out=key.view(np.uint64))
        key <<= spare
        key += numbers[: key.size]
        key += rows.start
        key |= event[rows] * _SIGN

    in_blocks(pack, size)
    _sort(keys)
    order, ordered = np.empty(size, np.int64), np.empty(size)

    def unpack(rows: slice) -> None:
        risk.take(np.bitwise_and(keys[rows], (1 << spare) - 1, out=order[rows]), out=ordered[rows], mode="wrap")

    in_blocks(unpack, size)
    if lost:
        _repair(keys, spare, ordered, order)
    return ordered, order


def _ranks(risk: Floats) -> Ints:
    """Integers in the same order as the floats, with both zeros at 0."""
    bits = risk.view(np.int64)
    return bits if bits.min() >= 0 else np.where(bits < 0, _SIGN - bits, bits)


def _repair(keys: Ints, spare: int, ordered: Floats, order: Ints) -> None:
    """Sort, in place, each run of equal shortened keys in which the risk falls somewhere."""

    def falls(rows: slice) -> Ints:
        return rows.start + (ordered[1:][rows] < ordered[:-1][rows]).nonzero()[0]

    at = np.concatenate(in_blocks(falls, keys.size - 1))
    at = at[(keys[at] < 0) == (keys[at + 1] < 0)]
    if not at.size:
        return
    runs = np.unique(keys[at] >> spare) << spare
    starts = keys.searchsorted(runs)
    lengths = keys.searchsorted(runs + ((1 << spare) - 1), "right") - starts
    members = np.arange(lengths.sum()) + np.repeat(starts - (lengths.cumsum() - lengths), lengths)
    for mine in (members[keys[members] < 0], members[keys[members] >= 0]):
        moved = mine[ordered[mine].argsort()]
        ordered[mine], order[mine] = gather(ordered, moved), order[moved]


def _sort(*arrays: Floats | Ints) -> None:
    """Sort each array in place, cutting the longest at a quantile until every core has an equal share."""
    size = sum(array.size for array in arrays)
    pieces = sorted(arrays, key=len)
    while size >= WORTH_THREADS and pieces[-1].size > 1.3 * size / idle_cores():
        longest = pieces.pop()
        cut = max(longest.size // 2, min(longest.size - 1, size // idle_cores()))
        longest.partition(cut)
        pieces = sorted([*pieces, longest[:cut], longest[cut:]], key=len)
    parallel(np.ndarray.sort, pieces[::-1], size=size)


def locate(values: Floats, keys: Floats) -> tuple[Ints, Ints]:
    """How many of the sorted `values` are below each of the sorted `keys`, and how many are not above it.

    Where no key is among the values, the two answers are the same array.
    """
    if keys.size <= 2048 or not values.size:
        below, through = values.searchsorted(keys), values.searchsorted(keys, "right")
        return below, below if below.tobytes() == through.tobytes() else through
    below = np.empty(keys.size, np.intp)

    def search(rows: slice) -> Ints:
        first, last = values.searchsorted(keys[rows][[0, -1]])
        found = np.add(values[first:last].searchsorted(keys[rows]), first, out=below[rows])
        return rows.start + (values.take(found, mode="clip") == keys[rows]).nonzero()[0]

    tied = np.concatenate(in_blocks(search, keys.size, 4096))
    if not tied.size:
        return below, below
    through = below.copy()
    through[tied] = values.searchsorted(keys[tied], "right")
    return below, through


def firsts(values: Floats) -> Ints | None:
    """Where each distinct value of a sorted array starts, and then its length. None if all are distinct."""
    new = np.ones(values.size + 1, bool)
    np.not_equal(values[1:], values[:-1], out=new[1:-1])
    return None if new.all() else new.nonzero()[0]


def distinct(values: Floats) -> Floats:
    """As `numpy.unique` for values that are not NaN, at a third of its cost on a few."""
    ordered = np.sort(values)
    new = firsts(ordered)
    return ordered if new is None else ordered[new[:-1]]
