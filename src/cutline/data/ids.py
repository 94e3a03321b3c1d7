"""The column that says which rows belong to one borrower, card or patient: named by the user, or known by its name."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.arrays import Bools, Ints
from cutline.core.clusters import Ids, count_distinct, is_telling
from cutline.core.errors import InputError
from cutline.data import runtime
from cutline.data.column import Coded, Column, kept
from cutline.data.distinct import MISSING, distinct, text_of
from cutline.data.names import plain_ids
from cutline.data.roles import Roles

if TYPE_CHECKING:
    import polars as pl

WHOLE = r"^(0|-?[1-9][0-9]{0,19})$"
FRACTION = r"^-?[0-9]*[.,]0*[1-9][0-9]*$"
BLANK = f"(?i)^({'|'.join(map(re.escape, (*MISSING, 'none')))})$"
"""Patterns for text: an id that is a number, an amount, and no id at all."""


def read_ids(columns: Mapping[str, Column], roles: Roles, keep: Bools | None) -> Ids | None:
    """The kept rows' ids: from the column that was named, or else from the coarsest plain one that repeats."""
    found = every_id(columns, roles, keep, unique_too=False)
    if roles.not_ids is None:
        return next(iter(found), None)
    telling = [ids for ids in found if is_telling(ids.distinct, ids.keys.size - ids.blanks)]
    coarsest = min(telling, key=lambda ids: (ids.total, ids.column), default=None)
    return coarsest and replace(coarsest, unasked=True)


def _may_repeat(column: Column) -> bool:
    """A quick look that clears a column of unique text, before it is tidied."""
    cells = column.cells
    if isinstance(cells, np.ndarray | Coded):
        return True
    return is_telling(count_distinct(cells.hash(0).to_numpy()), len(cells))


def every_id(columns: Mapping[str, Column], roles: Roles, keep: Bools | None, *, unique_too: bool = True) -> list[Ids]:
    """Those of the column that was named, or else of each plain one."""
    if roles.not_ids is None:
        return [ids_of(columns[name], keep) for name in roles["id"]]
    found = []
    for name in plain_ids(list(columns), roles.not_ids):
        with suppress(InputError):  # nobody asked for it
            if (unique_too or _may_repeat(columns[name])) and not is_amount(columns[name]):
                found.append(ids_of(columns[name], keep))
    return found


def is_amount(column: Column) -> bool:
    """Whether it holds fractions, as a column called `account` may."""
    cells = column.cells
    if isinstance(cells, np.ndarray):
        return cells.dtype.kind == "f" and bool((np.floor(cells) < cells).any())
    return not isinstance(cells, Coded) and bool(cells.str.contains(FRACTION).any())


def ids_of(column: Column, keep: Bools | None = None) -> Ids:
    keys, blank = _keys(column)
    keys, blank = kept(keys, keep), None if blank is None else kept(blank, keep)
    if blank is None or not blank.any():
        return Ids(keys, count_distinct(keys), column=column.name)
    return Ids(keys, count_distinct(keys[~blank]), blank, column.name)


def _keys(column: Column) -> tuple[Ints, Bools | None]:
    """A 64-bit number for each row's id, and which rows have none. A whole number is its own, in any type."""
    cells = column.cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iub":
        return (cells if cells.dtype == np.uint64 else cells.astype(np.int64, copy=False)).view(np.uint64), None
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        numbers = cells.astype(np.float64) + 0.0
        whole = (np.floor(numbers) == numbers) & (np.abs(numbers) < 2.0**63)
        keys = np.where(whole, np.where(whole, numbers, 0).astype(np.int64), numbers.view(np.int64))
        return keys.view(np.uint64), np.isnan(numbers)
    import polars as pl

    runtime.need_threads()
    if isinstance(cells, pl.Series):
        return _of_text(cells)
    coded = distinct(column)
    keys, blank = _of_text(pl.Series(map(_spelt, coded.values), dtype=pl.String))
    return keys[coded.codes], blank[coded.codes]


def _spelt(value: object) -> str | None:
    return value.decode("latin-1") if isinstance(value, bytes) else text_of(value)


def _of_text(text: "pl.Series") -> tuple[Any, Any]:
    import polars as pl

    name = pl.col("id")
    signed, unsigned = (name.cast(kind, strict=False) for kind in (pl.Int64, pl.UInt64))
    number = pl.when(name.str.contains(WHOLE)).then(signed.reinterpret(signed=False).fill_null(unsigned))
    short = name.str.len_bytes() <= max(map(len, MISSING))
    found = (
        pl.LazyFrame({"id": text})
        .select(name.str.strip_chars())
        .select(
            key=number.fill_null(name.hash(0)),
            blank=name.is_null() | (short & name.str.contains(BLANK)),
        )
        .collect(engine="streaming")
    )
    return found["key"].to_numpy(), found["blank"].to_numpy()
