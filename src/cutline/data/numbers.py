"""Columns as floating-point numbers, with NaN for what is missing."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Number
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.arrays import BLOCK, Bools, Floats, in_blocks
from cutline.data import faults
from cutline.data.column import Coded, Column
from cutline.data.distinct import distinct, label

if TYPE_CHECKING:
    import polars as pl


def read_numbers(
    columns: Mapping[str, Column], mark: str | None = None, point_is_usual: bool = True
) -> tuple[dict[str, Floats], str | None]:
    """The columns as contiguous floats, and the one decimal mark of those that came as text."""
    numbers: dict[str, Floats] = {}
    texts: dict[str, tuple[Column, pl.Series]] = {}
    for name, column in columns.items():
        cells = column.cells
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
            numbers[name] = np.ascontiguousarray(cells, np.float32 if cells.dtype == "f4" else np.float64)
        elif not isinstance(cells, np.ndarray | Coded):
            texts[name] = column, cells
        elif (found := as_numbers(coded := distinct(column))) is not None:
            numbers[name] = found
        else:
            texts[name] = replace(column, mixed=any(map(_is_number, coded.values))), _as_text(coded)
    if texts:
        from cutline.data import numerals

        mark = mark or numerals.settle_mark(list(texts.values()), point_is_usual)
        numbers |= {name: numerals.parse(column, text, mark) for name, (column, text) in texts.items()}
    return numbers, mark


def as_numbers(coded: Coded) -> Floats | None:
    """The values as floats, if each is a number or missing."""
    if not all(_is_number(value) or label(value) is None for value in coded.values):
        return None
    return np.array([v if _is_number(v) else np.nan for v in coded.values], np.float64)[coded.codes]


def _is_number(value: object) -> bool:
    if isinstance(value, np.timedelta64):  # which NumPy counts among its integers
        return False
    return isinstance(value, Number) and not isinstance(value, complex) and value == value


def _as_text(coded: Coded) -> "pl.Series":
    import polars as pl

    texts = [value if isinstance(value, str) else label(value) for value in coded.values]
    return pl.Series(texts, dtype=pl.String).gather(coded.codes)


def all_finite(values: Floats) -> bool:
    if len(values) <= BLOCK:
        return bool(np.count_nonzero(np.isfinite(values)) == len(values))
    return all(in_blocks(lambda rows: np.isfinite(values[rows]).all(), len(values)))


def among(rows: Bools, live: Bools | None) -> Bools:
    return rows if live is None else rows & live


def tally(column: Column, faulty: Bools) -> tuple[str, int, str]:
    """What a message needs about the faulty rows: the column's title, their number and the first's place."""
    return column.title, int(np.count_nonzero(faulty)), column.place(int(faulty.argmax()))


def gaps(column: Column, values: Floats, live: Bools | None = None) -> Bools | None:
    """Where numbers are missing, if anywhere. Refuses infinite ones in the `live` rows."""
    if all_finite(values):
        return None
    infinite = among(np.isinf(values), live)
    if infinite.any():
        raise faults.infinite(*tally(column, infinite))
    return np.isnan(values)


def nonzero(column: Column, values: Floats, *, whole: bool) -> Bools | None:
    """Where a count or a weight is not 0, or None if it never is. Refuses negative ones."""
    least = np.fmin.reduce(values)
    if least < 0:
        raise faults.negative(*tally(column, values < 0), values[values < 0][0])
    if whole and any(in_blocks(lambda rows: (np.floor(values[rows]) < values[rows]).any(), len(values))):
        broken = np.floor(values) < values
        raise faults.fractional(*tally(column, broken), values[broken][0])
    return values != 0 if least == 0 else None
