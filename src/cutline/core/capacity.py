"""A capacity for each day or week, filled in order of priority.

A row has room if no more rows of its period than the capacity holds are at least as urgent, so ties are never split.
That does not depend on any cutoff: it gives each period a *floor*, the highest priority that finds no room.
"""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.errors import InputError
from cutline.core.limit import Limit
from cutline.core.parsing import quoted

MOST_PERIODS = 3_700
"""Ten years of days."""
NO_FLOOR = -1e300
"""Of a period with room for all its rows."""
_THINNING = 23
_PER = re.compile(r"(?is)(.*[0-9%])\s*(?:/|\sper\s|\sa\s)\s*([a-z]+)")


@dataclass(frozen=True)
class Capacity:
    """At most so many rows are flagged in each period. A week starts on Monday."""

    most: int
    period: Literal["day", "week"]
    date: str = ""
    """The column of dates."""
    date_order: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Capacity | None":
        """None if the limit is not one for each period.

        >>> str(Capacity.parse("reviews < 1,001 per Week"))
        'flagged<=1000/week'
        """
        if not (match := _PER.fullmatch(text[:1000].strip())):
            return None
        limit, period = Limit.parse(match[1]), match[2].lower()
        if period not in ("day", "week"):
            raise InputError(f"In {quoted(text)}: a capacity is for each day or week, as in flagged<=50/day.")
        if limit.metric.name != "flagged" or limit.direction > 0:
            raise InputError(
                f"In {quoted(text)}: only a cap on the number flagged can be filled in order of priority, as in "
                f"flagged<=50/{period}. Give any other limit for the whole table."
            )
        most = limit.bound - (limit.sign == "<")
        if not (1 <= most <= 1e15 and most.is_integer()):
            raise InputError(f"In {quoted(text)}: a capacity is a whole number of cases, from 1 up.")
        return cls(int(most), "day" if period == "day" else "week")

    def __str__(self) -> str:
        return f"flagged<={self.most}/{self.period}"


@dataclass(frozen=True)
class CapacityUse:
    """How a policy stands to a capacity for each period."""

    limit: str
    """Such as `"flagged<=50/day"`."""
    periods: int
    """Those that have any rows."""
    binding: int
    """Those in which more rows pass the cutoff than there is room for."""
    met: bool = True
    """False only for flagging everyone, which has no order of priority."""


def floors_of(priority: Floats, periods: Ints, size: int, most: int) -> Floats:
    """The floor of each of `size` periods, given each row's place among them."""
    if priority.size > 4 * _THINNING * most * size:  # no floor lies below that of some of its period's rows
        lower = floors_of(priority[::_THINNING], periods[::_THINNING], size, most)
        kept = np.flatnonzero(~(priority < lower[periods]))
        priority, periods = priority[kept], periods[kept]
    ends = np.bincount(periods, minlength=size).cumsum()
    queues = np.split(priority[periods.astype(np.int16).argsort(kind="stable")], ends[:-1])  # sorted by radix
    return np.array([np.partition(own, -most - 1)[-most - 1] if own.size > most else NO_FLOOR for own in queues])
