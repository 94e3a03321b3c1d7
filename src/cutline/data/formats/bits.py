"""One bit for each byte of a text, 64 to a word, so that NumPy can judge 64 bytes in one step."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Ints

Bits: TypeAlias = NDArray[np.uint64]
"""The lowest bit of the first word stands for the first byte."""


def packed(flags: Bools) -> NDArray[np.uint8]:
    return np.packbits(flags, bitorder="little")


def joined(parts: Sequence[NDArray[np.uint8]]) -> Bits:
    """The packed flags of one stretch of text after another, of which only the last may end within a byte."""
    padding = np.zeros(-sum(map(len, parts)) % 8, np.uint8)
    return np.concatenate([*parts, padding]).view("<u8")


def at(bits: Bits, positions: Ints) -> Bools:
    return _up_to(bits, positions) >= 1 << 63


def running_count(bits: Bits, positions: Ints) -> Ints:
    """How many bits are set up to each of these positions, itself included."""
    in_word = np.bitwise_count(bits)
    before_word = in_word.cumsum(dtype=np.int64) - in_word
    return before_word.take(positions >> 6) + np.bitwise_count(_up_to(bits, positions))


def running_parity(bits: Bits) -> Bits:
    """Set wherever the running count is odd: from the first set bit to just before the second, and so on."""
    odd = bits.copy()
    for reach in (1, 2, 4, 8, 16, 32):
        odd ^= odd << reach
    odd_so_far = np.bitwise_xor.accumulate(odd >> 63)
    odd[1:] ^= -odd_so_far[:-1]  # minus one has every bit set
    return odd


def any_follows(first: Bits, second: Bits) -> bool:
    """Whether a bit of the `second` comes straight after one of the `first`."""
    return bool(((first << 1) & second).any() or ((first[:-1] >> 63) & second[1:]).any())


def _up_to(bits: Bits, positions: Ints) -> Bits:
    """Each position's word, shifted until its own bit is the highest."""
    return bits.take(positions >> 6) << (~positions & 63).astype(np.uint8)
