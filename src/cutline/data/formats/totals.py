"""Totals and subtotals among the rows of a sheet or a text file.

Words alone cannot tell a total from a customer called Total Energies, so a row that has the words is judged by
the rows round it.
"""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from cutline.core.arrays import Ints, in_blocks
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted
from cutline.data import numerals

_SURE = r"(?:sub|sous|grand)[- ]?tota(?:l[se]?|al)|zwischensumme|gesamtergebnis|total général"
_WORD = rf"{_SURE}|tota(?:l[se]?|al)|sum|summe|gesamt|ergebnis"
_STEMS = "(?i-u)tota|sum|gesamt|ergebnis"  # one is in every word, and they are the quickest to search for
_ANYWHERE = rf"(?i)(?-u:\b)(?:{_WORD})(?-u:\b)"
_LABEL = rf'(?i)(?:^|") *((?:{_WORD})(?:[ :][^"]{{0,60}})?|[^"]{{0,60}} (?:{_WORD}):?)\s*(?:$|")'
_SAMPLE = 20
_LARGEST_GROUP = 10_000
_BLOCK = 2 << 20


class Grid(NamedTuple):
    """The rows below a header."""

    size: int
    cells: Callable[[int], Sequence[str]]
    place: Callable[[int], str]


def check_frame(frame: pl.DataFrame, place: Callable[[int], str]) -> None:
    """Refuse a total among these rows, whose columns stand in their own order."""
    found = [_labels(column, "") for column in frame.iter_columns() if column.dtype == pl.String]
    _check(found, Grid(frame.height, lambda row: ["" if c is None else str(c) for c in frame.row(row)], place))


def check_text(data: bytes, after: Ints, ends: Ints, separator: str, grid: Grid) -> None:
    """Refuse a total among the rows of delimited text, each of which lies between these two line feeds."""

    def search(rows: slice) -> list[pl.DataFrame]:
        start, end = int(after[rows][0]) + 1, int(ends[rows][-1])
        if all(data.find(letter, start, end) < 0 for letter in b"stST"):  # every word has one, and numbers have none
            return []
        block = pl.Series([str(memoryview(data)[start:end], "utf-8")])
        if not all(block.str.contains(pattern)[0] for pattern in (_STEMS, _ANYWHERE)):
            return []
        lines = block.str.split("\n")[0]
        found, feeds = _labels(lines, separator), start + (lines.str.len_bytes() + 1).cum_sum().to_numpy() - 1
        return [found.with_columns(row=ends[rows].searchsorted(feeds[found["row"].to_numpy()]) + rows.start)]

    rows_in_block = max(1, _BLOCK * len(ends) // len(data))
    _check([found for block in in_blocks(search, len(ends), rows_in_block) for found in block], grid)


def _labels(texts: pl.Series, separator: str) -> pl.DataFrame:
    """The first rows of each label that starts or ends with a word for a total, in cells or in whole lines."""
    rows = texts.str.contains(_ANYWHERE).arg_true()
    # Only the cells that hold such a word meet the slower pattern, and each spelling only once.
    found = pl.DataFrame({"row": rows.cast(pl.Int64), "label": texts.gather(rows)})
    if separator.strip(" "):  # among spaces, every label is in quotes
        found = found.with_columns(pl.col("label").str.split(separator)).explode("label")
    found = _first_rows(found.filter(pl.col("label").str.contains(_ANYWHERE)))
    return found.with_columns(pl.col("label").str.extract(_LABEL).str.strip_chars()).drop_nulls()


def _first_rows(found: pl.DataFrame) -> pl.DataFrame:
    return found.group_by("label").head(_SAMPLE).select("row", "label")


def _check(found: list[pl.DataFrame], grid: Grid) -> None:
    if not found or (labelled := _first_rows(pl.concat(found).sort("row")).sort("row")).is_empty():
        return
    rows_of = labelled.group_by("label", maintain_order=True).agg("row").rows()
    totals = [(rows[0], label) for label, rows in rows_of if _is_total(label, rows, grid)]
    groups = [(above + 1, row) for above, row in pairwise([-1, *labelled["row"]]) if 2 < row - above <= _LARGEST_GROUP]
    totals += [(row, dict(labelled.rows())[row]) for first, row in groups[:3] if _adds_up(first, row, grid)]
    if totals:
        row, label = min(totals)
        raise InputError(
            f"There is a totals row at {grid.place(row)} ({quoted(label)}). Remove it, and any others like it."
        )


def _is_total(label: str, rows: list[int], grid: Grid) -> bool:
    """Whether each row with this label names a total, and is laid out as one."""
    sure = re.search(_SURE, fold(label))
    subject = re.sub(rf"^(?:{_WORD})\b(?: for | of )?|\b(?:{_WORD}):?$", "", fold(label)).strip(" :-()")

    def fits(row: int) -> bool:
        cells = [fold(cell) for cell in grid.cells(row)]
        beside = [[fold(cell) for cell in grid.cells(at)] for at in (row - 1, row + 1) if 0 <= at < grid.size]
        leads = next(filter(None, cells), "") == fold(label)
        alone = sum(any(map(str.isalpha, cell)) for cell in cells) == 1
        has_gap = any(other and not cell for each in beside[:1] for cell, other in zip(cells, each, strict=False))
        if sure:
            return leads or has_gap
        if subject and not any(subject in each for each in beside):
            return False
        return (has_gap and (leads or alone)) or (leads and len(rows) == 1)

    return all(map(fits, rows))


def _adds_up(first: int, row: int, grid: Grid) -> bool:
    """Whether a number in this row is the sum of those from the `first` on, and too large to be so by chance."""
    for *terms, total in zip(*map(grid.cells, range(first, row + 1)), strict=False):
        if not any(map(str.isdigit, total)):
            continue
        for mark in ".,":
            numbers = numerals.try_parse(pl.Series([*terms, total]), mark).to_numpy()
            parts, whole = np.nan_to_num(numbers[:-1], posinf=0, neginf=0), numbers[-1]
            if 100 <= abs(whole) < 1e50 and np.count_nonzero(parts) > 1 and abs(parts.sum() / whole - 1) < 1e-5:
                return True
    return False
