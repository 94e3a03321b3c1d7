"""Conditions on rows: parsed once, then applied alike to arrays and to an engine's expressions.

As in SQL, a comparison with a missing value is neither true nor false, and `not` leaves it so.
"""

import calendar
import datetime
import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from cutline.core import expression
from cutline.core.expression import Expression

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
DATE = r"(?:19|20)[0-9]{2}-(?:[0-9]{1,2}-[0-9]{1,2}|[0-9]{2}|[qQ][1-4])"


@dataclass(frozen=True)
class Comparison:
    symbol: str
    left: Expression
    right: Expression


@dataclass(frozen=True)
class DateComparison:
    symbol: str
    column: str
    day: int
    """As in 20240715."""


@dataclass(frozen=True)
class AmongLabels:
    column: str
    labels: tuple[str, ...]


@dataclass(frozen=True)
class AmongNumbers:
    column: str
    numbers: tuple[float, ...]


@dataclass(frozen=True)
class Missing:
    column: str


@dataclass(frozen=True)
class Not:
    part: "Condition"


@dataclass(frozen=True)
class All:
    parts: tuple["Condition", ...]


Test = Comparison | DateComparison | AmongLabels | AmongNumbers | Missing
Condition = Test | Not | All


class Proven(str):
    """A condition that has picked rows before, so that a label which other rows lack is no slip of the pen."""

    __slots__ = ()
    cure = 'The baseline\'s condition tests it. Give another with where (--where), or where="none".'
    """For other rows that lack one of its columns."""


class ProvenForHoldout(Proven):
    __slots__ = ()
    cure = "where (--where) picks the holdout's rows too, and tests it. Add it, or pick the rows beforehand."


class Truth(NamedTuple):
    """The rows on which a condition is true, and those on which it is false. On the rest it is undecided."""

    true: Any
    false: Any


def apply(condition: Condition, judge: Callable[[Test], Truth]) -> Truth:
    """The truth of the whole from that of each test, given as anything that has `&` and `|`."""
    if isinstance(condition, Not):
        true, false = apply(condition.part, judge)
        return Truth(false, true)
    if isinstance(condition, All):
        trues, falses = zip(*(apply(part, judge) for part in condition.parts), strict=True)
        return Truth(reduce(operator.and_, trues), reduce(operator.or_, falses))
    return judge(condition)


def tests_in(condition: Condition) -> Iterator[Test]:
    if isinstance(condition, Not | All):
        for part in condition.parts if isinstance(condition, All) else (condition.part,):
            yield from tests_in(part)
    else:
        yield condition


def columns_in(condition: Condition) -> tuple[str, ...]:
    def named(test: Test) -> tuple[str, ...]:
        if isinstance(test, Comparison):
            return expression.columns_in(test.left) + expression.columns_in(test.right)
        return (test.column,)

    return tuple(dict.fromkeys(name for test in tests_in(condition) for name in named(test)))


def days_in(text: str) -> tuple[int, int] | None:
    """The first and the last day of a day, a month or a quarter.

    >>> days_in("2024-02"), days_in("2024-Q3"), days_in("2019-20")
    ((20240201, 20240229), (20240701, 20240930), None)
    """
    if not re.fullmatch(DATE, text := text.strip().lower()):
        return None
    year, number, *day = map(int, text.replace("q", "").split("-"))
    first, last = (3 * number - 2, 3 * number) if "q" in text else (number, number)
    try:
        start = datetime.date(year, first, *day or [1])
    except ValueError:
        return None
    end = start if day else datetime.date(year, last, calendar.monthrange(year, last)[1])
    return int(f"{start:%Y%m%d}"), int(f"{end:%Y%m%d}")
