"""Files of any format, read piece by piece with the usual strictness into temporary Parquet."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.parsing import fold
from cutline.core.progress import doing
from cutline.core.rows import LeftOut
from cutline.data import faults, files, groups, numerals
from cutline.data.column import Coded, Column, Request, Table
from cutline.data.formats.columnar import common_order
from cutline.data.names import locate
from cutline.data.numbers import as_text, read_numbers, texts_among
from cutline.data.partitions import File
from cutline.data.picking import Meanings, Picker, Use
from cutline.data.presence import require, require_tested
from cutline.data.roles import Roles
from cutline.data.scratch import Scratch

_STOPPED = "Reading stopped near that place, so there may be more."


class Parts(NamedTuple):
    """Files, or pieces of them, that make one table."""

    scan: pl.LazyFrame
    sizes: list[int]
    place_in: Callable[[int, int], str]
    """Where the user finds a row, given its part and its position there."""
    encoding: str | None = None
    """The code page that was assumed for any of them."""
    left_out: LeftOut | None = None
    """Set if `where` has picked the rows already."""

    def place(self, row: int) -> str:
        part = int(np.cumsum(self.sizes).searchsorted(row, "right"))
        return self.place_in(part, row - sum(self.sizes[:part]))


def spill(
    listed: Sequence[File], request: Request, roles: Roles, needed: Sequence[str], scratch: Scratch, *, pick: bool
) -> Parts:
    """The requested columns, with numbers parsed under one decimal mark and labels as text.

    With `pick`, the rows that `where` leaves out go before their numbers are parsed.
    """
    picker = roles.picker if pick else None
    meanings = _meanings(picker, _pieces(listed, request, roles, needed), roles) if picker else None
    used = {name for role, names in roles.items() if role != "where" for name in names}

    def pieces(mark: str | None) -> Generator[tuple[PathLike, Table], None, None]:
        for path, piece in _pieces(listed, replace(request, decimal=mark), roles, needed):
            if picker:
                piece = picker.picked(replace(piece, decimal=piece.decimal or mark), meanings)
                kept = used.union(request.with_ids(list(piece.columns)).ids)
                piece = replace(piece, columns={name: c for name, c in piece.columns.items() if name in kept})
            yield path, piece

    def numeric(piece: Table) -> dict[str, Column]:
        return {name: piece.columns[name] for name in roles.numbers if name in piece.columns}

    with closing(pieces(None)) as unmarked:
        shown = (piece.decimal or numerals.found_mark(texts_among(numeric(piece))) for _, piece in unmarked)
        mark = request.decimal or next(filter(None, shown), None)
    # Whether a column of groups holds numbers shows only at its end, so until then it is kept both ways.
    grouped = {*roles["by"], *roles["grade"], *roles["cutoff_by"], *roles["input"]}
    grouped -= {*roles.numbers, *roles["outcome"], *roles["date"]}
    number = {name: n for n, name in enumerate(request.names)}
    currencies: dict[str, str] = {}
    orders: dict[str, list[list[str] | None]] = {name: [] for name in request.names}
    sizes: list[int] = []
    left_out = LeftOut()
    spare: list[str] = []
    first, encoding, held = None, None, dict[str, None]()
    for path, piece in pieces(mark):
        encoding = encoding or piece.encoding
        held |= dict.fromkeys(piece.header)
        if piece.left_out:
            left_out += piece.left_out
        millions = sum(sizes) // 10_000_000 * 10
        doing(f"Reading {files.shown(path)}" + (f", past {millions:,} million rows" if millions else ""))
        try:
            numbers, _ = read_numbers(numeric(piece), mark, piece.point_is_usual, currencies)
        except InputError as error:
            raise error if piece.whole and path == listed[-1].path else InputError(f"{error} {_STOPPED}") from None
        if not sizes:  # the columns that may hold ids are the first piece's; a later one that lacks them has blanks
            spare = [name for name in piece.columns if name not in number]
            number |= {name: len(number) + n for n, name in enumerate(spare)}
        piece = _with_spare(piece, request.names, spare)
        read = {name: pl.Series(numbers[name]) if name in numbers else as_text(c) for name, c in piece.columns.items()}
        types = files.shown(path), {name: values.dtype for name, values in read.items()}
        faults.check_same_columns(first := first or types, types)
        stored = {f"read{number[name]}": values for name, values in read.items()}
        for name in grouped & read.keys():
            if (found := groups.numbers_in(piece.columns[name], mark)) is None:
                grouped.remove(name)
            else:
                stored[f"numbers{number[name]}"] = pl.Series(found).cast(pl.Float64)
        for name, column in piece.columns.items():
            orders.setdefault(name, []).append(_order(column))
        scratch.add(part := pl.DataFrame(stored))
        sizes.append(part.height)

    if picker:
        picker.check(left_out, some=any(sizes))
    if not sizes:
        raise faults.no_rows()
    present = locate(read, list(held), identical=lambda positions: True)
    require(list(held), present, needed)

    def place(part: int, row: int) -> str:
        _, piece = next(islice(pieces(mark), part, None))
        return next(iter(piece.columns.values())).place(row)

    kept = {name: f"{'numbers' if name in grouped else 'read'}{number[name]}" for name in present}
    labels = {name: common_order(orders[name]) for name in present if name not in roles.numbers}
    ordered: Any = {kept[name]: pl.Enum(order) for name, order in labels.items() if order}
    return Parts(
        scratch.scan(kept.values()).cast(ordered).select(**kept), sizes, place, encoding, left_out if picker else None
    )


def _meanings(picker: Picker, pieces: Iterator[tuple[PathLike, Table]], roles: Roles) -> dict[Use, Meanings]:
    """What the texts in the tested columns mean, which only all the pieces together can show."""
    vocabularies: dict[Use, set[str | None]] = {use: set() for use in picker.uses}
    held: dict[str, None] = {}
    for path, piece in pieces:
        doing(f"Listing the values in {files.shown(path)}")
        held |= dict.fromkeys(piece.header)
        require_tested(piece.header, piece.columns, roles)
        for use, cells in picker.cells(piece, vocabularies).items():
            vocabularies[use] |= cells.vocabulary
    if not held:
        raise faults.no_rows()
    require_tested(list(held), locate(roles["where"], list(held), identical=lambda positions: True), roles)
    return picker.meanings(vocabularies)


def _with_spare(piece: Table, names: Sequence[str], spare: Sequence[str]) -> Table:
    """The piece with the columns that were asked for by name, and just these others."""
    columns = {name: column for name, column in piece.columns.items() if name in names}
    found = {fold(name): column for name, column in piece.columns.items()}
    if spare and piece.columns:
        own = next(iter(piece.columns.values()))
        blank = replace(own, cells=pl.repeat(None, len(own.cells), dtype=pl.String, eager=True))
        columns |= {name: found.get(fold(name), blank) for name in spare}
    return replace(piece, columns=columns)


def _order(column: Column) -> list[str] | None:
    """The labels of an ordered categorical."""
    if not (isinstance(column.cells, Coded) and column.cells.ordered):
        return None
    each = replace(column.cells, codes=np.arange(len(column.cells.values)))
    return as_text(Column(each)).drop_nulls().unique(maintain_order=True).to_list()


def _pieces(
    listed: Sequence[File], request: Request, roles: Roles, needed: Sequence[str]
) -> Iterator[tuple[PathLike, Table]]:
    """Each piece of each file. Where there are several files, every message names its own."""

    def titled(name: str, column: Column, where: str) -> Column:
        return replace(column, title=roles.titles.get(name, name), place=lambda row: column.place(row) + where)

    for each in listed:
        path, file, several = each.path, files.shown(each.path), len(listed) > 1
        try:
            for piece in files.pieces(path, request):
                piece = _with_partition(piece, each, request)
                if piece.blank is not None:  # another file may hold what this one leaves out
                    absent = {name: replace(piece.blank, name=name) for name in request.names}
                    piece = replace(piece, columns={**absent, **piece.columns})
                require(piece.header, piece.columns, needed)
                columns = {name: titled(name, c, f" of {file}" if several else "") for name, c in piece.columns.items()}
                yield path, replace(piece, columns=columns)
        except InputError as error:
            raise InputError(f"In {file}: {error}") if several and file not in str(error) else error from None


def _with_partition(piece: Table, file: File, request: Request) -> Table:
    columns = dict(piece.columns)
    for own in islice(piece.columns.values(), 1):
        for name, value in file.added(request.names, piece.header).items():
            cells = pl.repeat(value, len(own.cells), dtype=pl.String, eager=True)
            columns[name] = Column(cells, name, place=own.place, untyped=True, mixed=True)
    return replace(piece, header=[*piece.header, *file.partition], columns=columns)
