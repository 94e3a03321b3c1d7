"""Columns as floating-point numbers, with NaN for what is missing."""

from collections.abc import Mapping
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
    found = {name: _numbers_or_text(column) for name, column in columns.items()}
    numbers = {name: values for name, values in found.items() if isinstance(values, np.ndarray)}
    if texts := {n: (columns[n], v) for n, v in found.items() if not isinstance(v, np.ndarray)}:
        from cutline.data import numerals

        mark = mark or numerals.settle_mark(list(texts.values()), point_is_usual)
        numbers |= {name: numerals.parse(column, text, mark) for name, (column, text) in texts.items()}
    return numbers, mark


def _numbers_or_text(column: Column) -> "Floats | pl.Series":
    cells = column.cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "biuf":
        return np.ascontiguousarray(cells, np.float32 if cells.dtype == np.float32 else np.float64)
    if not isinstance(cells, np.ndarray | Coded):
        return cells
    coded = distinct(column)
    if all(hasattr(v, "as_integer_ratio") or label(v) is None for v in coded.values):
        return np.array([np.nan if label(v) is None else v for v in coded.values], np.float64)[coded.codes]
    import polars as pl

    return pl.Series([v if isinstance(v, str) else label(v) for v in coded.values], dtype=pl.String).gather(
        coded.codes
    )


def all_finite(values: Floats) -> bool:
    if len(values) <= BLOCK:
        return bool(np.count_nonzero(np.isfinite(values)) == len(values))
    return all(in_blocks(lambda rows: np.isfinite(values[rows]).all(), len(values)))


def tally(column: Column, faulty: Bools) -> tuple[str, int, str]:
    """What a message needs about the faulty rows: the column's title, their number and the first's place."""
    return column.title, int(np.count_nonzero(faulty)), column.place(int(faulty.argmax()))


def gaps(column: Column, values: Floats, live: Bools | None = None) -> Bools | None:
    """Where numbers are missing, if anywhere. Refuses infinite ones in the `live` rows."""
    if all_finite(values):
        return None
    infinite = np.isinf(values) if live is None else np.isinf(values) & live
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
