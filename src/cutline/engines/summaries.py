"""A table boiled down to one row for each kind of row, small enough for the checks that rows in memory get."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import narwhals as nw
import polars as pl

from cutline.core.errors import InputError
from cutline.data import codes, dates, faults, frames
from cutline.data.column import Column, row_number
from cutline.engines.engine import NAN, ONE, Engine, Figures, Frame, any_of

T = TypeVar("T")
MOST_VALUES = 20 * faults.MAX_GROUPS
_PEEK = 10 * MOST_VALUES


@dataclass(frozen=True)
class Label:
    """A column of labels or dates, as a key that every engine orders and compares alike."""

    column: str
    name: str
    title: str
    dtype: nw.dtypes.DType

    @property
    def key(self) -> nw.Expr:
        value, dtype = nw.col(self.column), self.dtype
        if dtype.is_temporal():
            year, month, day = (part.cast(nw.Int64) for part in (value.dt.year(), value.dt.month(), value.dt.day()))
            return year * 10_000 + month * 100 + day
        if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.UInt64, nw.Int128, nw.UInt128)):
            return value.cast(nw.Int64)
        return value.cast(nw.Float64).fill_nan(None) if dtype.is_numeric() else value.cast(nw.String)

    @property
    def day_key(self) -> nw.Expr:
        """The key, without the time of day that text may have."""
        return self.key.str.replace_all(dates.TIME, "") if self.dtype == nw.String else self.key

    @property
    def holds_numbers(self) -> bool:
        return self.dtype.is_numeric() or self.dtype in (nw.Boolean, nw.Unknown)

    def require_numbers(self) -> None:
        if not self.holds_numbers:
            raise faults.not_numeric_type(self.title, type(self.dtype).__name__)

    def as_float(self, no_score: tuple[float, ...] = ()) -> nw.Expr:
        """A column of numbers, with NaN for what is missing."""
        value = nw.col(self.column).cast(nw.Float64).fill_null(NAN)
        coded = [value == code for code in codes.as_stored(no_score, float32=self.dtype == nw.Float32)]
        return nw.when(any_of(coded)).then(NAN).otherwise(value) if coded else value

    def read(self, keys: pl.Series, kinds: "Kinds") -> Column:
        """The values that these keys stand for."""
        if self.dtype.is_temporal():
            key = pl.lit(keys)
            keys = pl.select(pl.date(key // 10_000, key // 100 % 100, key % 100)).to_series()
        elif isinstance(self.dtype, nw.Enum):
            keys = keys.cast(pl.Enum(self.dtype.categories))
        elif self.dtype in (nw.Boolean, nw.Float32):
            keys = keys.cast(pl.Boolean if self.dtype == nw.Boolean else pl.Float32)
        return kinds.column(keys, self.name, self.title)

    def peek(self, engine: Engine, frame: Frame, key: nw.Expr, fault: Callable[[str, int, bool], InputError]) -> None:
        """Refuse an identifier by its first rows, before the engine has to list all its values."""
        if self.dtype not in (nw.Boolean, nw.Int8, nw.UInt8) and not self.dtype.is_temporal():
            first = frame.head(_PEEK).select(key=key).select(nw.col("key").n_unique(), nw.len())
            values, rows = engine.run(first, None).row(0)
            if rows == _PEEK and values > MOST_VALUES:
                raise fault(self.title, MOST_VALUES, True)


@dataclass(frozen=True)
class Kinds:
    """One row for each kind, with the number of such rows as `len`."""

    table: pl.DataFrame
    place: Callable[[int], str] = row_number

    def column(self, values: pl.Series, name: str, title: str) -> Column:
        repeats = self.table["len"].to_numpy()
        return replace(frames.column_of(values, name), title=title, place=self.place, repeats=repeats)


def summarised(
    engine: Engine,
    frame: Frame,
    task: str,
    shape: Callable[[Frame], Frame],
    keys: Sequence[str],
    totals: Figures,
    read: Callable[[Kinds], T],
    *,
    shown: Sequence[str] = (),
    lines: str | None = None,
    few: bool = False,
) -> T:
    """What `read` makes of the kinds of row in `shape(frame)`. Each kind comes with a value of the `shown` columns.

    If `shape` splits the table's rows, the column `lines` counts each of them once.
    A table has an order only at a price, so the first row of each kind is looked for only if `read` refuses.
    """

    def kinds(rows: Frame, least: Sequence[str]) -> pl.DataFrame:
        figures: Figures = {
            "len": ("sum", nw.col(lines) if lines else ONE),
            **{name: ("min", nw.col(name)) for name in least},
            **totals,
        }
        return engine.totals(shape(rows), keys, figures, task, few=few).cast({"len": pl.Int64})

    try:
        return read(Kinds(kinds(frame, shown).sort(keys)))
    except InputError:
        task = "Looking for the first faulty row"
    numbered, number = engine.numbered(frame, "number"), nw.col("number")
    table = kinds(numbered, ["number"]).sort("number")
    if shown:
        firsts = shape(numbered.filter(number.is_in(table["number"].to_list()))).select("number", *shown)
        table = table.join(engine.run(firsts, task).unique("number"), on="number", maintain_order="left")

    def place(kind: int) -> str:
        earlier = numbered.select((number < table["number"][kind]).cast(nw.Int64).sum())
        return engine.place(int(engine.run(earlier, task).item()))

    return read(Kinds(table, place))
