"""Two kinds of time that Polars can hold but not read: pandas' periods, and times at a fixed offset from UTC."""

import json
import re

import polars as pl

from cutline.core.errors import InputError
from cutline.core.parsing import quoted

PERIOD = "pandas.period"
_WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"]


def readable(name: str, values: pl.Expr, dtype: pl.DataType) -> pl.Expr | None:
    """Periods as pandas labels them, and times by their own clock. None for a column of any other type."""
    if isinstance(dtype, pl.Extension) and dtype.ext_name() == PERIOD:
        return _periods(name, values.ext.storage(), json.loads(dtype.ext_metadata() or "{}").get("freq", ""))
    if isinstance(dtype, pl.Datetime) and (offset := offset_of(dtype.time_zone)) is not None:
        return values.cast(pl.Int64).cast(pl.Datetime(dtype.time_unit)) + pl.duration(minutes=offset)
    return None


def offset_of(zone: str | None) -> int | None:
    """The minutes by which a zone is ahead of UTC, if it is written that way.

    >>> offset_of("+05:30"), offset_of("-03:30"), offset_of("Asia/Kolkata")
    (330, -210, None)
    """
    match = re.fullmatch(r"([-+])([0-9]{2}):?([0-9]{2})", zone or "")
    return int(f"{match[1]}1") * (60 * int(match[2]) + int(match[3])) if match else None


def _periods(name: str, number: pl.Expr, frequency: str) -> pl.Expr:
    """pandas numbers its periods from the start of 1970."""
    unit, _, end = frequency.lstrip("0123456789").partition("-")
    if unit in ("Y", "A"):
        return (1970 + number).cast(pl.String)
    if unit == "Q":
        return pl.format("{}Q{}", 1970 + number // 4, number % 4 + 1)
    if unit == "M":
        return pl.format("{}-{}", 1970 + number // 12, (number % 12 + 1).cast(pl.String).str.zfill(2))
    if unit == "W" and end in _WEEKDAYS:
        last = 7 * number - 4 + _WEEKDAYS.index(end)
        return pl.format("{}/{}", (last - 6).cast(pl.Date), last.cast(pl.Date))
    if unit == "D":
        return number.cast(pl.Date)
    raise InputError(
        f"The column {quoted(name)} holds pandas periods of the frequency {quoted(frequency)}. Save it as days, "
        "weeks, months, quarters or years, or as dates with .dt.to_timestamp()."
    )
