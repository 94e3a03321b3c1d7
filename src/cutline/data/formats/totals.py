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

from cutline.core.arrays import in_blocks
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted
from cutline.data import numerals
from cutline.data.formats.records import Records

_SURE = r"(?:sub|sous|grand)[- ]?tota(?:l[se]?|al)|zwischensumme|gesamtergebnis|total général"
_WORD = rf"{_SURE}|tota(?:l[se]?|al)|sum|summe|gesamt|ergebnis"
_STEMS = r"(?i-u)tota|\bsum\b|summe|gesamt|ergebnis"  # one is in every word, and they are the quickest to search for
_ANYWHERE = rf"(?i)(?-u:\b)(?:{_WORD})(?-u:\b)"
_LABEL = rf'(?i)(?:^|") *((?:{_WORD})(?:[ :][^"]{{0,60}})?|[^"]{{0,60}} (?:{_WORD}):?)\s*(?:$|")'
_SAMPLE = 20
_GROUPS_SUMMED = 3
_LARGEST_GROUP = 10_000
_BLOCK = 4 << 20


class Grid(NamedTuple):
    """The rows below a header."""

    size: int
    cells: Callable[[int], Sequence[str]]
    place: Callable[[int], str]


class _Suspect(NamedTuple):
    row: int
    label: str
    place: str


class Totals:
    """The search for totals in a table that may come in blocks, where a later row can clear a label."""

    def __init__(self) -> None:
        self._rows = self._groups_summed = 0
        self._labels: set[str] = set()
        self._by_layout: dict[str, _Suspect] = {}
        self._by_sum: list[_Suspect] = []

    def search_text(self, data: bytes, records: Records, separator: str, grid: Grid) -> None:
        def search(rows: slice) -> list[pl.DataFrame]:
            ends = records.ends[rows]
            start, end = int(records.starts[rows.start]), int(ends[-1])
            if all(data.find(letter, start, end) < 0 for letter in b"stST"):  # every word has one, and no number
                return []
            block = pl.Series([data[start:end]]).cast(pl.String)
            if not all(block.str.contains(pattern)[0] for pattern in (_STEMS, _ANYWHERE)):
                return []
            lines = block.str.split("\n")[0]
            found, feeds = _labels(lines, separator), start + (lines.str.len_bytes() + 1).cum_sum().to_numpy() - 1
            return [found.with_columns(row=ends.searchsorted(feeds[found["row"].to_numpy()]) + rows.start)]

        rows_in_block = _BLOCK * grid.size // len(data) + 1
        self.judge([found for block in in_blocks(search, grid.size, rows_in_block) for found in block], grid)

    def judge(self, found: list[pl.DataFrame], grid: Grid) -> None:
        """Take in the next rows, given the `row` and `label` of those that have a word for a total."""
        above, self._rows = self._rows, self._rows + grid.size
        if not found or (labelled := _first_rows(pl.concat(found).sort("row")).sort("row")).is_empty():
            return
        for label, rows in labelled.group_by("label", maintain_order=True).agg("row").rows():
            is_new = label not in self._labels
            self._labels.add(label)
            if not all(_is_total(label, row, grid, unique=is_new and len(rows) == 1) for row in rows):
                self._by_layout.pop(label, None)
            elif is_new:
                self._by_layout[label] = _Suspect(above + rows[0], label, grid.place(rows[0]))
        label_of = dict(labelled.rows())
        for before, row in pairwise([-1, *labelled["row"]]):
            if 2 < row - before <= _LARGEST_GROUP and self._groups_summed < _GROUPS_SUMMED:
                self._groups_summed += 1
                if _adds_up(before + 1, row, grid):
                    self._by_sum.append(_Suspect(above + row, label_of[row], grid.place(row)))

    def check(self) -> None:
        """Refuse the first total, once all the rows have been seen."""
        if first := min([*self._by_layout.values(), *self._by_sum], default=None):
            raise InputError(
                f"There is a totals row at {first.place} ({quoted(first.label)}). Remove it, and any others like it."
            )


def check_frame(frame: pl.DataFrame, place: Callable[[int], str]) -> None:
    """Refuse a total among these rows, whose columns stand in their own order."""
    found = [_labels(column, "") for column in frame.iter_columns() if column.dtype == pl.String]
    totals = Totals()
    totals.judge(found, Grid(frame.height, lambda row: ["" if c is None else str(c) for c in frame.row(row)], place))
    totals.check()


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


def _is_total(label: str, row: int, grid: Grid, *, unique: bool) -> bool:
    """Whether the row's label, which may be `unique` to it, names a total, and the row is laid out as one."""
    cells = [fold(cell) for cell in grid.cells(row)]
    beside = [[fold(cell) for cell in grid.cells(at)] for at in (row - 1, row + 1) if 0 <= at < grid.size]
    leads = next(filter(None, cells), "") == fold(label)
    alone = sum(any(map(str.isalpha, cell)) for cell in cells) == 1
    has_gap = any(other and not cell for each in beside[:1] for cell, other in zip(cells, each, strict=False))
    if re.search(_SURE, fold(label)):
        return leads or has_gap
    subject = re.sub(rf"^(?:{_WORD})\b(?: for | of )?|\b(?:{_WORD}):?$", "", fold(label)).strip(" :-()")
    if subject and not any(subject in each for each in beside):
        return False
    return (has_gap and (leads or alone)) or (leads and unique)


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
