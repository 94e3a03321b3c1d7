"""A verdict is the three sentences that matter most. The others give its grounds."""

from collections.abc import Iterable
from enum import IntEnum
from typing import NamedTuple

from cutline.core.parsing import printable

MOST_SENTENCES = 3


class Rank(IntEnum):
    """How much a sentence matters, the most first."""

    DOUBT = 0
    """That the set-up may be wrong."""
    ACTION = 1
    PROOF = 2
    """Whether it was confirmed, or what could not be checked."""
    EFFECT = 3
    CAVEAT = 4
    GROUNDS = 5
    """From here on it is never in the verdict, and may be several sentences."""
    DETAIL = 6
    """Nor in a terminal's summary."""


class Sentence(NamedTuple):
    text: str
    rank: Rank
    apart: str = ""
    """How it reads away from the sentence before it, if not the same."""


def verdict_of(sentences: Iterable[Sentence]) -> str:
    """Those that matter most, in the order in which they were given."""
    eligible = [each for each in sentences if each.text and each.rank < Rank.GROUNDS]
    foremost = sorted(eligible, key=lambda each: each.rank)[:MOST_SENTENCES]
    return printable(" ".join(each.text for each in eligible if each in foremost))


def left_out_of(verdict: str, sentences: Iterable[Sentence]) -> list[Sentence]:
    """Those that a verdict does not have, the weightiest first."""
    rest = [each._replace(text=each.apart or each.text) for each in sentences if printable(each.text) not in verdict]
    return sorted(rest, key=lambda each: each.rank)
