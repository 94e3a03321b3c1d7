"""Files of any format, read piece by piece with the usual strictness into temporary Parquet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.progress import doing
from cutline.data import faults, files, groups, numerals
from cutline.data.column import Column, Request, Table
from cutline.data.loading import require
from cutline.data.names import locate
from cutline.data.numbers import as_text, read_numbers, texts_among
from cutline.data.roles import Roles

_STOPPED = "Reading stopped near that place, so there may be more."


class Parts(NamedTuple):
    """Parquet files that make one table."""

    scan: pl.LazyFrame
    sizes: list[int]
    place_in: Callable[[int, int], str]
    """Where the user finds a row, given its part and its position there."""
    encoding: str | None = None
    """The code page that was assumed for any of them."""

    def place(self, row: int) -> str:
        part = int(np.cumsum(self.sizes).searchsorted(row, "right"))
        return self.place_in(part, row - sum(self.sizes[:part]))


def spill(paths: Sequence[PathLike], request: Request, roles: Roles, needed: Sequence[str], folder: Path) -> Parts:
    """The requested columns, with numbers parsed under one decimal mark and labels as text."""

    def pieces(mark: str | None) -> Iterator[tuple[PathLike, Table]]:
        return _pieces(paths, replace(request, decimal=mark), roles, needed)

    def numeric(piece: Table) -> dict[str, Column]:
        return {name: piece.columns[name] for name in roles.numbers if name in piece.columns}

    shown = (piece.decimal or numerals.found_mark(texts_among(numeric(piece))) for _, piece in pieces(None))
    mark = request.decimal or next(filter(None, shown), None)
    # Whether a column of groups holds numbers shows only at its end, so until then it is kept both ways.
    grouped = {*roles["by"], *roles["grade"]} - {*roles.numbers, *roles["outcome"], *roles["date"]}
    number = {name: n for n, name in enumerate(request.names)}
    currencies: dict[str, str] = {}
    sizes: dict[Path, int] = {}
    first, encoding, held = None, None, dict[str, None]()
    for path, piece in pieces(mark):
        encoding = encoding or piece.encoding
        held |= dict.fromkeys(piece.header)
        millions = sum(sizes.values()) // 10_000_000 * 10
        doing(f"Reading {files.shown(path)}" + f", past {millions:,} million rows" * bool(millions))
        try:
            numbers, _ = read_numbers(numeric(piece), mark, piece.point_is_usual, currencies)
        except InputError as error:
            raise error if piece.whole and path == paths[-1] else InputError(f"{error} {_STOPPED}") from None
        read = {name: pl.Series(numbers[name]) if name in numbers else as_text(c) for name, c in piece.columns.items()}
        types = files.shown(path), {name: values.dtype for name, values in read.items()}
        faults.check_same_columns(first := first or types, types)
        stored = {f"read{number[name]}": values for name, values in read.items()}
        for name in grouped & read.keys():
            if (found := groups.numbers_in(piece.columns[name], mark)) is None:
                grouped.remove(name)
            else:
                stored[f"numbers{number[name]}"] = pl.Series(found).cast(pl.Float64)
        part = folder / f"{len(sizes)}.parquet"
        sizes[part] = _write(pl.DataFrame(stored), part)

    if not sizes:
        raise faults.no_rows()
    present = locate(read, list(held), identical=lambda positions: True)
    require(list(held), present, needed)

    def place(part: int, row: int) -> str:
        _, piece = next(islice(pieces(mark), part, None))
        return next(iter(piece.columns.values())).place(row)

    kept = {name: f"{'numbers' if name in grouped else 'read'}{number[name]}" for name in present}
    scan = pl.scan_parquet(list(sizes), glob=False, extra_columns="ignore", missing_columns="insert")
    return Parts(scan.select(**kept), list(sizes.values()), place, encoding)


def _pieces(
    paths: Sequence[PathLike], request: Request, roles: Roles, needed: Sequence[str]
) -> Iterator[tuple[PathLike, Table]]:
    """Each piece of each file. Where there are several files, every message names its own."""

    def titled(name: str, column: Column, where: str) -> Column:
        return replace(column, title=roles.titles[name], place=lambda row: column.place(row) + where)

    for path in paths:
        file, several = files.shown(path), len(paths) > 1
        try:
            for piece in files.pieces(path, request):
                if piece.blank is not None:  # another file may hold what this one leaves out
                    absent = {name: replace(piece.blank, name=name) for name in request.names}
                    piece = replace(piece, columns={**absent, **piece.columns})
                require(piece.header, piece.columns, needed)
                columns = {name: titled(name, c, f" of {file}" * several) for name, c in piece.columns.items()}
                yield path, replace(piece, columns=columns)
        except InputError as error:
            raise InputError(f"In {file}: {error}") if several and file not in str(error) else error from None


def _write(frame: pl.DataFrame, path: Path) -> int:
    try:
        frame.write_parquet(path, compression="lz4", statistics=False)
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(
            f"Cannot write temporary files in {files.shown(path.parent.parent)}. Make room there, set TMPDIR to "
            "another folder, or save the table as Parquet."
        ) from None
    return frame.height
