"""A column's distinct values. Labels, groups and dates are then read once for each value, not each row."""

import re
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import in_blocks
from cutline.core.errors import InputError
from cutline.data.column import Coded, Column

if TYPE_CHECKING:
    import polars as pl

MISSING = ("", "na", "n/a", "#n/a", "#na", "nan", "null", ".", "<na>", "nat", "\\n")
_SAMPLE = 2_000
_WHOLE = re.compile(r"([-+]?[0-9]+)[.,]0{1,2}|([-+]?[01])[.,]0+")


def label(value: object) -> str | None:
    """A value as text, without the differences that only its type makes. None if it is missing.

    >>> label(1.0), label(" 1.0"), label("TRUE"), label(" small  firms "), label("N/A")
    ('1', '1', 'True', 'small firms', None)
    """
    text = value.decode(errors="replace") if isinstance(value, bytes) else str(value)
    text = " ".join(text.replace("\0", " ").split())
    if value is None or text.lower() in MISSING:
        return None
    if whole := _WHOLE.fullmatch(text):
        return "0" if text == "-0.0" else whole[1] or whole[2]
    return text.capitalize() if text.lower() in ("true", "false") else text


def text_of(value: object) -> str | None:
    """Text as it is, and any other value as its label."""
    return value if isinstance(value, str) else label(value)


def distinct(column: Column) -> Coded:
    cells = column.cells
    if isinstance(cells, Coded):
        return cells
    if not isinstance(cells, np.ndarray):
        return _of_text(cells)
    if cells.dtype.kind not in "OT":
        return _of_array(cells)
    items = cells.tolist()
    try:
        position = {value: i for i, value in enumerate(dict.fromkeys(items))}
    except TypeError:
        raise InputError(f"{column.title} must have one plain value for each row.") from None
    return Coded(list(position), np.fromiter(map(position.__getitem__, items), np.intp, len(items)))


def cell(column: Column, row: int) -> object:
    cells = column.cells
    return cells.values[cells.codes[row]] if isinstance(cells, Coded) else cells[row]


def _of_text(text: "pl.Series") -> Coded:
    import polars as pl

    def code(values: pl.Series) -> pl.Series:
        as_code = pl.first().cast(pl.Enum(values), strict=False).to_physical().cast(pl.UInt32)
        return text.to_frame().lazy().select(as_code).collect(engine="streaming").to_series()

    values = text.gather_every(len(text) // _SAMPLE + 1).drop_nulls().unique()
    codes = code(values)
    if codes.null_count() > text.null_count():  # the sample missed some
        values = pl.concat([values, text.filter(codes.is_null()).drop_nulls().unique()])
        codes = code(values)
    return Coded([*values.to_list(), None], codes.fill_null(len(values)).to_numpy())


def _of_array(array: NDArray[Any]) -> Coded:
    """Look each row up, by a hash of its bytes, among the values of a sample; sort only those not found."""
    word = np.dtype(np.uint32 if array.itemsize % 4 == 0 else np.uint8)
    width = array.itemsize // word.itemsize
    odd = (np.arange(1, width + 1, dtype=np.uint32) * np.uint32(0x9E3779B1)) ** 3 | np.uint32(1)

    def slots(values: NDArray[Any]) -> NDArray[np.uint32]:
        words = np.ascontiguousarray(values).view(word).reshape(len(values), width)
        return np.einsum("ij,j->i", words, odd) >> 16

    def look_up(rows: slice) -> NDArray[np.intp]:
        codes[rows] = table.take(slots(array[rows]))
        return np.flatnonzero(known.take(codes[rows]) != array[rows]) + rows.start

    known = np.unique(array[:: len(array) // _SAMPLE + 1])
    table, codes = np.zeros(1 << 16, np.intp), np.empty(len(array), np.intp)
    table[slots(known)] = np.arange(len(known))
    strays = np.concatenate(in_blocks(look_up, len(array)))
    more, positions = np.unique(array[strays], return_inverse=True)
    codes[strays] = len(known) + positions
    values = np.concatenate([known, more])
    return Coded(list(values) if values.dtype.kind in "fmM" else values.tolist(), codes)
