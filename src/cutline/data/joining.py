"""Outcomes in one file and scores in another, as one table with a row for each id."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from cutline.core.arrays import Ints
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted
from cutline.core.rows import Files
from cutline.core.settings import Settings
from cutline.data import files
from cutline.data.column import Cells, Column, Request, Table
from cutline.data.distinct import cell, distinct, label
from cutline.data.groups import numbers_in
from cutline.data.header import header_of
from cutline.data.ids import ids_of
from cutline.data.numbers import read_numbers
from cutline.data.partitions import File
from cutline.data.presence import require
from cutline.data.roles import Roles

_ABSENT = -1
_EXACT = 2**53
"""Beyond this, floats would merge whole numbers, so those are taken as labels."""


@dataclass(frozen=True)
class Side:
    """The files that hold the same ones of the outcome and the scores, and so are stacked."""

    files: list[File]
    header: list[str]

    @property
    def name(self) -> str:
        more = len(self.files) - 1
        first = os.path.basename(self.files[0].path)
        return f"{first} and {more:,} more" if more else first

    def holds(self, column: str) -> bool:
        return fold(column) in map(fold, self.header)


def sides_of(listed: Sequence[File], settings: Settings, request: Request) -> list[Side]:
    """The sides of a join, the first score's first. Nothing unless the outcome and the scores lie in several files."""
    wanted = {fold(name) for name in (settings.outcome, *settings.score)}
    sides: dict[frozenset[str], Side] = {}
    for file in listed:
        header = header_of(file, request)
        held = frozenset(wanted.intersection(map(fold, header)))
        if held == wanted:
            return []
        if header:
            sides.setdefault(held, Side([], header)).files.append(file)
    if set().union(*sides) != wanted:
        return []
    return sorted(sides.values(), key=lambda side: not side.holds(settings.score[0]))


def refuse_without_id(listed: Sequence[File], settings: Settings, request: Request) -> None:
    """Ask for an id if files that cannot be stacked are the sides of a join."""
    try:
        sides = sides_of(listed, settings, request)
    except InputError:  # the refusal to stack them stands
        return
    if not sides:
        return

    def holder(column: str) -> str:
        return files.shown(next(side for side in sides if side.holds(column)).files[0].path)

    outcomes = next(side for side in sides if side.holds(settings.outcome))
    score = next(name for name in settings.score if not outcomes.holds(name))
    raise InputError(
        f"{quoted(settings.outcome)} is in {holder(settings.outcome)} and {quoted(score)} in {holder(score)}. To join "
        "them, name the column that tells the rows in both with id (--id)."
    ) from None


def joined(
    sides: Sequence[Side], roles: Roles, request: Request, read: Callable[[Sequence[File], Request], Table]
) -> tuple[Table, Files]:
    """Every id of every side. One that a side lacks has missing values there, and messages say why."""
    (id_name,) = roles["id"]
    tables = [_read_side(side, roles, request, read) for side in sides]
    keys = [_keys(table.columns[id_name]) for table in tables]
    every = np.sort(np.concatenate(keys))
    every = every[np.r_[True, every[1:] != every[:-1]]]  # several times as quick as `np.unique`
    rows = [_rows_of(own, every) for own in keys]
    by_first = np.argsort(np.where(rows[0] == _ABSENT, len(every), rows[0]), kind="stable")  # so as to name first rows
    rows = [own[by_first] for own in rows]
    matched = int(np.count_nonzero(np.min(rows, axis=0) != _ABSENT))
    lacking = {side.name: len(every) - len(own) for side, own in zip(sides, keys, strict=True) if len(own) < len(every)}
    if not matched:
        examples = (
            f"{quoted(label(cell(t.columns[id_name], 0)))} in {s.name}" for s, t in zip(sides, tables, strict=True)
        )
        raise InputError(
            f"No {quoted(id_name)} is in all the files: there is {' but '.join(examples)}. Spell them alike."
        )

    def place_on(side: int) -> Callable[[int], str]:
        def place(row: int) -> str:
            if rows[side][row] != _ABSENT:
                return tables[side].columns[id_name].place(int(rows[side][row]))
            other = next(at for at, own in enumerate(rows) if own[row] != _ABSENT)
            return f"{place_on(other)(row)}, whose {id_name} is not in {quoted(sides[side].name)}"

        return place

    columns: dict[str, tuple[int, Column]] = {}
    for at, table in enumerate(tables):
        for name, column in table.columns.items():
            column = replace(column, cells=_taken(column, rows[at]), place=place_on(at))
            first, kept = columns.setdefault(name, (at, column))
            if first != at and name != id_name:
                _check_agreement(kept, column, (rows[first] != _ABSENT) & (rows[at] != _ABSENT))
    if roles.settings.maturity:
        at, dates = columns[roles.settings.outcome]
        if (rows[at] == _ABSENT).any():
            raise InputError(
                f"Nothing tells whether the case at {dates.place(int(rows[at].argmin()))}, had an event. Give every "
                f"case a row there, with {quoted(dates.name)} blank if it had none."
            )
    header = list(dict.fromkeys(name for side in sides for name in side.header))
    encoding = next(filter(None, (table.encoding for table in tables)), None)
    table = Table(header, {name: column for name, (_, column) in columns.items()}, encoding=encoding)
    return table, Files(sum(len(side.files) for side in sides), id_name, matched, lacking)


def _read_side(side: Side, roles: Roles, request: Request, read: Callable[[Sequence[File], Request], Table]) -> Table:
    """With its numbers parsed, since each side may have its own decimal mark."""
    first = files.shown(side.files[0].path)
    try:
        require(side.header, list(filter(side.holds, roles["id"])), roles["id"])
    except InputError as error:
        raise InputError(f"In {first}: {error} A join needs it in every file.") from None
    table = read(side.files, replace(request, names=tuple(filter(side.holds, request.names))))
    where = f" of {first}" if len(side.files) == 1 else ""

    def titled(name: str, column: Column) -> Column:
        return replace(column, name=name, title=roles.titles[name], place=lambda row: column.place(row) + where)

    columns = {name: titled(name, column) for name, column in table.columns.items()}
    if not len(columns[roles["id"][0]].cells):
        raise InputError(f"There are no rows in {first}. Check the file or the filter behind it.")
    numeric = {name: columns[name] for name in roles.numbers if name in columns}
    numbers, _ = read_numbers(numeric, request.decimal or table.decimal, table.point_is_usual)
    return replace(table, columns=columns | {name: replace(columns[name], cells=numbers[name]) for name in numbers})


def _keys(column: Column) -> Ints:
    """Those of a side's ids, which must each be there just once."""
    if isinstance(column.cells, pl.Series):  # pandas writes 7.0 for an id that has been through a column of floats
        column = replace(column, cells=column.cells.str.replace(r"^\s*([0-9]+)\.0\s*$", "${1}"))
    ids = ids_of(column)
    if ids.blank is not None:
        place = column.place(int(ids.blank.argmax()))
        raise InputError(f"{column.title} is blank at {place}, so that row cannot be joined. Fill it in or remove it.")
    if repeats := len(ids.keys) - ids.distinct:
        _, firsts = np.unique(ids.keys, return_index=True)
        again = int(np.setdiff1d(np.arange(len(ids.keys)), firsts)[0])
        first = int((ids.keys == ids.keys[again]).argmax())
        more = f", and {repeats - 1:,} more rows repeat an id" if repeats > 1 else ""
        raise InputError(
            f"{column.title} has {quoted(label(cell(column, again)))} at both {column.place(first)} and "
            f"{column.place(again)}{more}. A join needs one row for each id: remove the repeats, or join on a column "
            "that tells the rows apart."
        )
    return ids.keys


def _rows_of(keys: Ints, every: Ints) -> Ints:
    """A side's row for each of all the keys, which are in order."""
    rows, order = np.full(len(every), _ABSENT), keys.argsort()
    rows[every.searchsorted(keys[order])] = order
    return rows


def _taken(column: Column, rows: Ints) -> Cells:
    cells, absent = column.cells, rows == _ABSENT
    if isinstance(cells, pl.Series):
        return cells.gather(pl.Series(rows).set(pl.Series(absent), None))
    if isinstance(cells, np.ndarray) and not absent.any():
        return cells[rows]
    too_long = False
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        too_long = cells.dtype.kind != "f" and max(int(cells.max()), -int(cells.min())) > _EXACT
        if not too_long:
            return np.where(absent, np.nan, cells[rows])
    coded = distinct(column)
    codes = np.where(absent, len(coded.values), coded.codes[rows])
    return replace(coded, values=[*coded.values, None], codes=codes, categorical=coded.categorical or too_long)


def _check_agreement(kept: Column, other: Column, both: np.ndarray) -> None:
    """Refuse a column that two sides have, unless it is the same on the rows that are in `both`."""

    def labels(column: Column) -> np.ndarray:
        coded = distinct(column)
        return np.array([fold(label(value) or "") for value in coded.values], object)[coded.codes]

    first, second = numbers_in(kept, None), numbers_in(other, None)
    if first is None or second is None:
        differing = labels(kept) != labels(other)
    else:
        differing = (first != second) & ~(np.isnan(first) & np.isnan(second))
    if (differing := differing & both).any():
        row = int(differing.argmax())
        raise InputError(
            f"{kept.title} differs between {kept.place(row)} and {other.place(row)}, which have the same id. "
            "Rename or remove it in one of the files."
        )
