"""The scale of the scores that a rule was chosen on, and whether new scores are plainly off it."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from cutline.core.direction import ROUNDING
from cutline.core.errors import InputError
from cutline.core.formatting import plural, series
from cutline.core.loan import LoanScale
from cutline.core.parsing import quoted
from cutline.core.rating import Rating

MOST_STRAYS = 1_000
"""How many distinct stray scores are worth counting."""
_MOST_CODES = 10
_AMPLE_ROWS = 20
_USUAL_CODES = {0, -1, *(sign * (10**digits - less) for sign in (1, -1) for digits in range(1, 10) for less in (1, 2))}


@dataclass
class Seen:
    """What the checks need to know of the new scores, without those that are missing or declared as codes."""

    rows: int = 0
    low: float = math.inf
    high: float = -math.inf
    stray_rows: int = 0
    strays: Counter[float] = field(default_factory=Counter)
    """The most frequent of the stray scores."""


@dataclass(frozen=True)
class Scale:
    score: str
    low: float
    high: float
    unit_share: float = 1.0
    """At most this share of the scores lay from 0 to 1."""
    no_score: tuple[float, ...] | None = None
    """The codes for a missing score. Empty if the user said that there are none, and None if nothing was said."""
    rating: Rating | None = None
    """If the score is in words. Its labels are then checked as they are read."""
    loans: LoanScale | None = None
    """Under an instalment payoff."""

    @property
    def is_probability(self) -> bool:
        return self.low >= 0 and self.high <= 1 and not self.rating

    def is_stray(self, scores: Any) -> Any:
        margin = (self.high - self.low) / 10
        low, high = (-ROUNDING, 1 + ROUNDING) if self.is_probability else (self.low - margin, self.high + margin)
        return (scores < (max(low, -ROUNDING) if self.low >= 0 else low)) | (scores > high)

    def check(self, seen: Seen) -> None:
        """Refuse scores on another scale, and codes that were not declared. A longer tail is neither."""
        if self.rating:
            return
        span = self.high - self.low
        codes = self._codes(seen)
        usual = sum(seen.strays[code] for code in codes if code in _USUAL_CODES)
        far = seen.low > self.high + span / 2 or seen.high < self.low - span / 2
        if seen.stray_rows - usual > (seen.rows - usual) / 2 and (far or seen.rows >= _AMPLE_ROWS):
            raise self._another_scale(seen)
        if codes:
            raise self._undeclared(codes, sum(seen.strays[code] for code in codes))
        as_probabilities = 0 <= seen.low < seen.high <= 1 and self.unit_share**seen.rows < 1e-9
        if as_probabilities or (self.is_probability and seen.stray_rows):
            raise self._another_scale(seen)

    def _codes(self, seen: Seen) -> list[float]:
        if self.no_score == ():
            return []
        reach = 0 if self.is_probability else self.high - self.low
        repeated = [
            value
            for value, rows in seen.strays.items()
            if rows > 1 and round(value, 2) == value and not self.low - reach <= value <= self.high + reach
        ]
        few = len(seen.strays) <= _MOST_CODES  # among many, a repeated value is part of a tail
        usual = (code for code in _USUAL_CODES & seen.strays.keys() if self._stands_out(code, seen))
        return sorted({*(repeated if few else ()), *usual})

    def _stands_out(self, code: float, seen: Seen) -> bool:
        """Whether it is far more frequent than the stray scores beside it, if there are any."""
        margin = (self.high - self.low) / 10
        beside = (rows for at, rows in seen.strays.items() if at not in _USUAL_CODES and abs(at - code) <= margin)
        return seen.strays[code] > 10 * max(beside, default=0)

    def _another_scale(self, seen: Seen) -> InputError:
        return InputError(
            f"The score column {quoted(self.score)} runs from {seen.low:.7g} to {seen.high:.7g}, but the rule was "
            f"chosen on scores from {self.low:.7g} to {self.high:.7g}. Put the scores on that scale, or choose the "
            "rule again on these. If they are on it, set any_scale=True (--any-scale)."
        )

    def _undeclared(self, codes: list[float], rows: int) -> InputError:
        typed = ",".join(typed_codes(codes))
        scale = f"that the rule was chosen on, which runs from {self.low:.7g} to {self.high:.7g}"
        to_declare = f"set no_score='{typed}' (--no-score {typed})"
        return codes_found(self.score, codes, rows, scale, to_declare, "set any_scale=True (--any-scale)")


def typed_codes(codes: Sequence[float]) -> list[str]:
    return [str(float(code)).removesuffix(".0") for code in codes]


def codes_found(score: str, codes: Sequence[float], rows: int, scale: str, to_declare: str, to_keep: str) -> InputError:
    """The refusal of values that look like codes for a missing score, with what to do if they are and if not."""
    what, real = ("that is a code", "it is a real score") if len(codes) == 1 else ("those are codes", "they are real")
    return InputError(
        f"The score column {quoted(score)} has {series(typed_codes(codes))} in {plural(rows, 'row')}, off the scale "
        f"{scale}. If {what} for a missing score, {to_declare}. If {real}, {to_keep}."
    )
