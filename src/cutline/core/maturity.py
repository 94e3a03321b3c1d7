"""The outcome "event within the horizon", and the ages of cases, written once for arrays and engines.

A date is a count of ticks: `TICKS` for each month, or each day, of the horizon's unit, and one for each day of a
month. So 31 January and a month is the end of February, as in a calendar.
"""

import calendar
import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cutline.core import formatting
from cutline.core.arrays import Floats, Ints
from cutline.core.binning import Combinations, edges_reached
from cutline.core.condition import days_in
from cutline.core.errors import InputError
from cutline.core.parsing import assignments, choice, fold, quoted

TICKS = 64
MONTH_START, MONTH_END = 0, 32
"""The days of an event, and of a start, that name only a month. Their ages are then whole calendar months."""
UNDATED, NEVER = 1e11, 1e12
"""The ticks of a missing start, and of a missing event. Both lie ahead, so such a case has no age."""
NO_EVENT, EVENT, TOO_YOUNG, NO_START = range(4)
MOST_STEPS = 24
"""Of a curve, up to the horizon."""
EXAMPLE = "event_date=COLUMN,as_of=2024-03-31,horizon=12m"
_ENTRIES = ("event_date", "as_of", "horizon")
_UNITS = {"d": (1, "d"), "w": (7, "d"), "m": (1, "m"), "y": (12, "m")}


@dataclass(frozen=True)
class Maturity:
    event_date: str
    as_of: str | None
    """As in 2024-03-31. None in a monitoring that has not been given one."""
    horizon: str
    """Months or days, as in 12m or 90d."""

    @classmethod
    def read(cls, value: Any, key: str = "maturity") -> "Maturity":
        if isinstance(value, Maturity):
            return value
        given = entries(value)
        if absent := [name for name in _ENTRIES if name not in given]:
            raise InputError(f"maturity also needs its {' and '.join(absent)}, as in {EXAMPLE}.")
        if not isinstance(column := given["event_date"], str):
            raise InputError("The event_date of maturity is a column's name. Put the dates in the table.")
        return cls(re.sub(r"^`(.+)`$", r"\1", column), _as_of(given["as_of"]), _horizon(given["horizon"]))

    @property
    def length(self) -> int:
        return int(self.horizon[:-1])

    @property
    def unit(self) -> str:
        return "month" if self.horizon.endswith("m") else "day"

    @property
    def months(self) -> int:
        """The horizon in whole months, where 30 days make one and 365 make twelve."""
        return self.length if self.unit == "month" else int(self.length / 30.4375 + 0.2)

    @property
    def in_words(self) -> str:
        return formatting.plural(self.length, self.unit)

    @property
    def steps(self) -> int:
        """How many steps of age there are up to the horizon. Curves go on for as many again."""
        return -(-self.length // self._stride)

    @property
    def _stride(self) -> int:
        return -(-self.length // MOST_STEPS)

    def age_at(self, step: int) -> int:
        return self.length + (step - self.steps) * self._stride

    def ticks(self, year: int, month: int, day: int) -> int:
        if self.unit == "day":
            return datetime.date(year, month, day).toordinal() * TICKS + 1
        return (12 * year + month) * TICKS + day

    def ages(self, start: Any, event: Any, floor: Callable[[Any], Any] = np.floor) -> tuple[Any, Any]:
        """The last step that each case has lived through, and the step in which its event came."""
        today = datetime.date.fromisoformat(self.as_of or "")
        ends_month = self.unit == "month" and today.day == calendar.monthrange(today.year, today.month)[1]
        now = self.ticks(today.year, today.month, MONTH_END if ends_month else today.day)
        origin, stride = start + TICKS * self.age_at(0), TICKS * self._stride
        seen, happened = floor((now - origin) / stride), floor((event - origin + (stride - 1)) / stride)
        return seen.clip(-1, 2 * self.steps), happened.clip(1, 2 * self.steps + 1)

    def state(self, start: Any, seen: Any, happened: Any, choose: Callable[[Any, Any, Any], Any] = np.where) -> Any:
        """Which of `NO_EVENT`, `EVENT`, `TOO_YOUNG` and `NO_START` each case is."""
        outcome = choose(happened <= self.steps, EVENT, NO_EVENT)
        return choose(start == UNDATED, NO_START, choose(seen < self.steps, TOO_YOUNG, outcome))


def entries(value: Any) -> dict[str, Any]:
    """Those that are given, as text or as a mapping."""
    if not isinstance(value, Mapping):
        value = vars(value) if isinstance(value, Maturity) else assignments(str(value), "maturity", _ENTRIES)
    return {choice("maturity entry", name, _ENTRIES): each for name, each in value.items() if each is not None}


def _as_of(value: object) -> str:
    if not (days := days_in(re.sub(r"[T ][0-9]{2}:.*", "", str(value)))):
        raise InputError(f"as_of is the last day that the records cover, as in 2024-03-31, not {quoted(value)}.")
    return datetime.date.fromisoformat(str(days[1])).isoformat()


def _horizon(value: object) -> str:
    match = re.fullmatch(r"([1-9][0-9]{0,3}) ?(d|w|m|y|days?|weeks?|months?|years?)", fold(str(value)))
    if not match:
        raise InputError(f"horizon is a whole number with its unit, as in 90d, 6w, 12m or 2y, not {quoted(value)}.")
    size, unit = _UNITS[match[2][0]]
    return f"{int(match[1]) * size}{unit}"


class Cohorts(NamedTuple):
    """The cases counted by kind, with an entry for each kind that there is."""

    periods: tuple[str, ...]
    period: Ints
    replicate: Ints
    """0 throughout, if no rows share an id."""
    band: Ints
    """How many of the edges lie at or below the risk."""
    seen: Ints
    happened: Ints
    rows: Floats
    weight: Floats
    squared_weight: Floats


@dataclass(frozen=True)
class AgedRows:
    """Every row in memory, with an outcome or too young for one."""

    periods: tuple[str, ...]
    period: Ints
    seen: Ints
    happened: Ints
    risks: Mapping[str, Floats]
    count: Floats | None
    weight: Floats | None
    replicate: Ints | None

    def cohorts(self, model: str, edges: Floats) -> Cohorts:
        groups = np.zeros(1, np.intp) if self.replicate is None else self.replicate.astype(np.intp)
        bands = edges_reached(self.risks[model], edges)
        kinds = Combinations.of([self.period, groups, bands, self.seen + 1, self.happened])
        rows = weight = squares = kinds.total(self.count)
        if self.weight is not None:
            weights = self.weight if self.count is None else self.weight * self.count
            weight, squares = kinds.total(weights), kinds.total(weights * self.weight)
        period, replicate, band, seen, happened = kinds.keys
        return Cohorts(self.periods, period, replicate, band, seen - 1, happened, rows, weight, squares)
