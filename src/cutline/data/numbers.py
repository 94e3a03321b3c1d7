"""Columns as floating-point numbers, with NaN for what is missing."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from numbers import Number
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.arrays import BLOCK, Bools, Floats, in_blocks
from cutline.data import faults, runtime
from cutline.data.column import Coded, Column
from cutline.data.distinct import distinct, label, text_of

if TYPE_CHECKING:
    import polars as pl

SMALLEST, LARGEST = 1e-50, 1e50
"""The sizes of money, weights and counts whose squares and products can still be summed."""
Text = tuple[Column, "pl.Series"]


def read_numbers(
    columns: Mapping[str, Column],
    mark: str | None = None,
    point_is_usual: bool = True,
    currencies: dict[str, str] | None = None,
) -> tuple[dict[str, Floats], str | None]:
    """The columns as contiguous floats, and the one decimal mark of those that came as text.

    `currencies` remembers each column's currency from one piece of a table to the next.
    """
    read = {name: _read(column) for name, column in columns.items()}
    if texts := [found for found in read.values() if isinstance(found, tuple)]:
        from cutline.data import numerals

        mark = mark or numerals.settle_mark(texts, point_is_usual)
        seen = {} if currencies is None else currencies
        read = {
            name: numerals.parse(*each, mark, seen) if isinstance(each, tuple) else each for name, each in read.items()
        }
    return {name: found for name, found in read.items() if not isinstance(found, tuple)}, mark


def lenient_numbers(column: Column, mark: str) -> tuple[Floats, Bools | None]:
    """The numbers among the cells, with NaN elsewhere. If the column holds text, also the rows without a number."""
    found = _read(column)
    if not isinstance(found, tuple):
        return found, None
    from cutline.data import numerals

    column, text = found
    numbers = numerals.try_parse(text, mark)
    if column.mixed:
        numbers = numbers.fill_null(numerals.try_parse(text, "."))
    values = numbers.to_numpy()
    return values, np.isnan(values) if np.isnan(values).any() else None


def texts_among(columns: Mapping[str, Column]) -> list[Text]:
    """Those of the columns whose numbers have to be parsed."""
    return [found for found in map(_read, columns.values()) if isinstance(found, tuple)]


def _read(column: Column) -> "Floats | Text":
    cells = column.cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return np.ascontiguousarray(cells, np.float32 if cells.dtype == "f4" else np.float64)
    if not isinstance(cells, np.ndarray | Coded):
        return column, cells
    coded = distinct(column)
    if overlarge := [i for i, value in enumerate(coded.values) if _is_overlarge(value)]:
        raise faults.outsized(*column.faulty(np.isin(coded.codes, overlarge)))
    if (found := as_numbers(coded)) is not None:
        return found
    return replace(column, mixed=any(map(_is_number, coded.values))), as_text(replace(column, cells=coded))


def as_numbers(coded: Coded) -> Floats | None:
    """The values as floats, if each is a number or missing."""
    if not all(not _is_overlarge(v) if _is_number(v) else label(v) is None for v in coded.values):
        return None
    return np.array([v if _is_number(v) else np.nan for v in coded.values], np.float64)[coded.codes]


def _is_number(value: object) -> bool:
    if isinstance(value, np.timedelta64):  # which NumPy counts among its integers
        return False
    return isinstance(value, Number) and not isinstance(value, complex) and value == value


def _is_overlarge(value: object) -> bool:
    return isinstance(value, int) and abs(value) > sys.float_info.max


def as_text(column: Column) -> "pl.Series":
    import polars as pl

    runtime.need_threads()
    if isinstance(column.cells, pl.Series):
        return column.cells
    coded = distinct(column)
    return pl.Series(map(text_of, coded.values), dtype=pl.String).gather(coded.codes)


def all_finite(values: Floats) -> bool:
    if len(values) <= BLOCK:
        return bool(np.count_nonzero(np.isfinite(values)) == len(values))
    return all(in_blocks(lambda rows: np.isfinite(values[rows]).all(), len(values)))


def among(rows: Bools, live: Bools | None) -> Bools:
    return rows if live is None else rows & live


def gaps(column: Column, values: Floats, live: Bools | None = None) -> Bools | None:
    """Where numbers are missing, if anywhere. Refuses infinite ones in the `live` rows."""
    if all_finite(values):
        return None
    infinite = among(np.isinf(values), live)
    if infinite.any():
        raise faults.infinite(*column.faulty(infinite))
    return np.isnan(values)


def all_modest(values: Floats) -> bool:
    """Whether each value is 0 or has a size from `SMALLEST` to `LARGEST`."""

    def modest(rows: slice) -> bool:
        size = np.abs(values[rows], dtype=np.float64)
        return bool(size.max() <= LARGEST and (size.min() >= SMALLEST or not size[size < SMALLEST].any()))

    return all(in_blocks(modest, len(values)))


def outsized(values: Floats) -> Bools:
    size = np.abs(values, dtype=np.float64)
    return np.isfinite(size) & ((size > LARGEST) | ((size < SMALLEST) & (size > 0)))


def nonzero(column: Column, values: Floats, *, whole: bool) -> Bools | None:
    """Where a count or a weight is not 0, or None if it never is. Refuses negative and outsized ones."""
    least = np.fmin.reduce(values)
    if least < 0:
        raise faults.negative(*column.faulty(values < 0), values[values < 0][0])
    if whole and any(in_blocks(lambda rows: (np.floor(values[rows]) < values[rows]).any(), len(values))):
        broken = np.floor(values) < values
        raise faults.fractional(*column.faulty(broken), values[broken][0])
    if not all_modest(values) and (odd := outsized(values)).any():
        raise faults.outsized(*column.faulty(odd))
    return values != 0 if least == 0 else None
