"""Dates as people write them, sorted into months, quarters or years."""

import datetime
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Ints
from cutline.core.capacity import MOST_PERIODS, Capacity
from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.core.rows import Grouping
from cutline.core.settings import Settings
from cutline.data import faults
from cutline.data.column import Coded, Column
from cutline.data.distinct import distinct, label
from cutline.data.groups import regroup

MAX_PERIODS = 36  # when the period is left to us
MONTHS_IN = {"month": 1, "quarter": 3, "year": 12}

TIME = r"(?i)(?:T|,? +|:)[0-9]{1,2}:[0-9]{2}[0-9:.,]* *(?:[ap]m)? *(?:Z|UTC|GMT)? *(?:[-+][0-9:]{2,5})? *$"
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:n]: i for i, name in enumerate(_MONTH_NAMES.split(), 1) for n in (3, 4, 9)}
_YEAR, _SHORT_YEAR = r"(?P<y>(?:19|20)\d\d)", r"(?P<y>(?:19|20)?\d\d)"
_DAY, _NAME = r"(?P<d>\d\d?)(?:st|nd|rd|th)?", r"(?P<name>[a-z]{3,9})"
_FORMS = [
    form.replace("_", "[-/., ]+").replace("~", "[-/., ]*")
    for form in (
        rf"{_YEAR}(?![.,]\d$)(?:_(?P<m>\d\d?)(?:_{_DAY})?)?",
        rf"{_YEAR}m?(?P<m>\d\d)(?P<d>\d\d)?",
        rf"(?P<a>\d\d?)_(?P<b>\d\d?)_{_SHORT_YEAR}",
        rf"(?P<m>\d\d?)_{_YEAR}",
        rf"{_YEAR}~q(?P<q>[1-4])",
        rf"q(?P<q>[1-4])~{_SHORT_YEAR}",
        rf"{_YEAR}~{_NAME}(?:~{_DAY})?",
        rf"(?:{_DAY}~)?{_NAME}~{_SHORT_YEAR}",
        rf"{_NAME}~{_DAY}_{_SHORT_YEAR}",
    )
]


class Month(NamedTuple):
    number: int
    """Months since the start of year 0."""
    span: int = 1
    """How many months the text could mean: 3 for a quarter, 12 for a year."""
    day: int = 0
    """0 if the text names none."""

    @property
    def first_day(self) -> int:
        """As in 20240715."""
        return self.number // 12 * 10_000 + (self.number % 12 + 1) * 100 + (self.day or 1)


@lru_cache(maxsize=1 << 14)
def month_of(text: str, order: str) -> Month | None:
    """The month of a date, or None if it is no date. `order` applies to three numbers without a full year first.

    >>> month_of("01/02/2024", "dmy") == month_of("1 Feb 2024", "dmy") == month_of("2/1/24", "mdy")
    True
    """
    if re.fullmatch(r"[345][0-9]{4}(?:[.,][0-9]+)?", text):  # Excel's count of days, from 1982 to 2064
        text = str(datetime.date(1899, 12, 30) + datetime.timedelta(int(text[:5])))
    text = re.sub(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "", text.lower())
    match = next(filter(None, (re.fullmatch(form, text, re.ASCII) for form in _FORMS)), None)
    if match is None:
        return None
    parts = {name: value for name, value in match.groupdict().items() if value}
    if "a" in parts:
        if order[0] == "y" and len(parts["a"]) != len(parts["y"]):
            return None
        parts |= zip(order, (parts["a"], parts["b"], parts["y"]), strict=True)
    year = int(parts["y"])
    year += 0 if year >= 100 else 2000 if year < 69 else 1900
    if "q" in parts:
        return Month(12 * year + 3 * (int(parts["q"]) - 1), 3)
    month = _MONTHS.get(parts["name"], 0) if "name" in parts else int(parts.get("m", 1))
    try:
        datetime.date(year, month, int(parts.get("d", 1)))
    except ValueError:
        return None
    return Month(12 * year + month - 1, 12 if len(parts) == 1 else 1, int(parts.get("d", 0)))


def read_periods(column: Column, keep: Bools | None, settings: Settings) -> Grouping:
    whole = distinct_days(column)
    coded = whole.take(keep)
    used = np.flatnonzero(coded.counts()).tolist()
    texts, months = read_dates(column, whole, used, settings.date_order)
    finest = max((month.span for month in months.values()), default=1)
    if settings.period is None:
        spans = (span for span in MONTHS_IN.values() if span >= finest)
        span = next((s for s in spans if len({m.number // s for m in months.values()}) <= MAX_PERIODS), 12)
    elif (span := MONTHS_IN[settings.period]) < finest:
        example = min(texts[i] for i, month in months.items() if month.span == finest)
        raise InputError(
            f"{column.title} has dates such as {quoted(example)}, which name no {settings.period}. "
            "Choose a longer period."
        )
    periods = {number: i for i, number in enumerate(sorted({m.number // span for m in months.values()}))}
    places = {i: periods[month.number // span] for i, month in months.items()}
    return regroup(column, coded, [_title(n * span, span) for n in periods], places, len(texts) < len(used))


def read_queues(column: Column, keep: Bools | None, capacity: Capacity) -> Grouping:
    """The days or weeks of a capacity, each labelled by its first day."""
    whole = distinct_days(column)
    coded = whole.take(keep)
    used = np.flatnonzero(coded.counts()).tolist()
    texts, months = read_dates(column, whole, used, capacity.date_order)
    if len(texts) < len(used):
        raise InputError(
            f"{column.title} is blank on some rows, and the limit {capacity} needs every case's date. "
            "Fill them in, or leave them out with where."
        )
    starts = _period_starts(column.title, texts, months, capacity)
    places = {start: place for place, start in enumerate(sorted(set(starts.values())))}
    table = np.zeros(len(coded.values), np.int32)
    table[list(starts)] = [places[start] for start in starts.values()]
    return Grouping(tuple(map(str, places)), table.take(coded.codes))


def day_texts(column: Column) -> tuple[list[str], Ints]:
    """The distinct dates as text, which is empty where one is missing, and each row's place among them."""
    coded = distinct_days(column)
    texts = _texts(coded.values, range(len(coded.values)))
    return [texts.get(place, "") for place in range(len(coded.values))], coded.codes


def period_places(title: str, dates: Sequence[str], capacity: Capacity) -> Ints:
    """For each of these dates, a number that it shares with the others of its period."""
    texts = dict(enumerate(dates))

    def refuse(unread: list[int]) -> None:
        raise InputError(f"{title} has values such as {quoted(texts[unread[0]])}, which are not dates.")

    months = _months(title, texts, capacity.date_order, lambda among: (None, min(texts[i] for i in among)), refuse)
    starts = _period_starts(title, texts, months, capacity)
    return np.unique([starts[place].toordinal() for place in texts], return_inverse=True)[1]


def _period_starts(
    title: str, texts: Mapping[int, str], months: Mapping[int, Month], capacity: Capacity
) -> dict[int, datetime.date]:
    """The first day of each date's period."""
    if vague := [texts[i] for i, month in months.items() if not month.day]:
        raise InputError(
            f"{title} has dates such as {quoted(min(vague))}, which name no day. The limit {capacity} needs one."
        )
    starts = {i: datetime.date(m.number // 12, m.number % 12 + 1, m.day) for i, m in months.items()}
    if capacity.period == "week":
        starts = {i: day - datetime.timedelta(day.weekday()) for i, day in starts.items()}
    if (periods := len(set(starts.values()))) > MOST_PERIODS:
        raise InputError(
            f"{title} has {periods:,} different {capacity.period}s, and a capacity takes at most {MOST_PERIODS:,}. "
            "Use a shorter stretch of time."
        )
    return starts


def distinct_days(column: Column) -> Coded:
    """The distinct dates. Times are cut off first where that can be done for all rows at once."""
    cells = column.cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "M":
        cells = cells if cells.dtype == "M8[Y]" or cells.dtype == "M8[M]" else cells.astype("M8[D]")
    elif not isinstance(cells, np.ndarray | Coded) and cells[:100].str.contains(":", literal=True).any():
        cells = cells.str.replace(TIME, "")
    return distinct(replace(column, cells=cells))


def read_dates(
    column: Column, coded: Coded, used: Iterable[int], order: str | None
) -> tuple[dict[int, str], dict[int, Month]]:
    """The text and the date of each of the `used` values that is not missing. Refuses any that is no date."""
    texts = _texts(coded.values, used)

    def first(positions: list[int]) -> tuple[str, str]:
        row = coded.first(positions)
        return column.place(row), texts[int(coded.codes[row])]

    def refuse(unread: list[int]) -> None:
        raise faults.not_dates(column.title, column.rows(np.isin(coded.codes, unread)), *first(unread))

    return texts, _months(column.title, texts, order, first, refuse)


def day_numbers(title: str, values: Sequence[str | None], order: str | None) -> dict[str | None, float]:
    """For those of the values that are dates, the first day that each could mean."""
    texts = _texts(values, range(len(values)))
    months = _months(title, texts, order, lambda among: (None, min(texts[i] for i in among)), lambda _: None)
    return {values[i]: month.first_day for i, month in months.items()}


def _texts(values: Sequence[object], used: Iterable[int]) -> dict[int, str]:
    return {i: re.sub(TIME, "", text) for i in used if (text := label(values[i]))}


def _months(
    title: str,
    texts: dict[int, str],
    order: str | None,
    first: Callable[[list[int]], tuple[str | None, str]],
    if_unread: Callable[[list[int]], None],
) -> dict[int, Month]:
    """The month of each value, in the one order of day and month that reads the most."""
    readings = []
    for each in [order] if order else ["dmy", "mdy"]:
        readings.append({i: month for i, text in texts.items() if (month := month_of(text, each))})
    best = max(readings, key=len)
    if unread := [i for i in texts if i not in best]:
        if_unread(unread)
    for other in readings:
        if len(other) == len(best) and other != best:
            raise faults.unsettled_order(title, *first([i for i in best if best[i] != other.get(i)]))
    # Most dates such as 15/07/24 could also be year first. That is a real doubt only if it brings them closer together.
    flipped = {} if order else {i: month for i, text in texts.items() if (month := month_of(text, "ymd"))}
    if len(flipped) == len(best) and _reach(flipped) < _reach(best):
        raise faults.unsettled_order(title, *first([i for i in best if best[i] != flipped.get(i)]), "year")
    return best


def _reach(months: dict[int, Month]) -> int:
    return int(np.ptp([month.number for month in months.values()] or [0]))


def _title(number: int, span: int) -> str:
    year, month = divmod(number, 12)
    return {1: f"{year}-{month + 1:02}", 3: f"{year}-Q{month // 3 + 1}", 12: str(year)}[span]
