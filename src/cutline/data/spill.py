"""Files of any format, read piece by piece with the usual strictness into temporary Parquet."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.progress import doing
from cutline.data import faults, files, groups, numerals
from cutline.data.column import Column, Request, Table
from cutline.data.numbers import as_text, read_numbers, texts_among
from cutline.data.roles import Roles


def spill(
    paths: Sequence[PathLike], request: Request, roles: Roles, folder: Path
) -> tuple[pl.LazyFrame, Callable[[int], str]]:
    """A scan of the requested columns, with numbers parsed and labels as text, and where to find each row."""

    def pieces(mark: str | None) -> Iterator[tuple[PathLike, Table]]:
        for path in paths:
            try:
                for piece in files.pieces(path, replace(request, decimal=mark)):
                    columns = {name: replace(c, title=roles.titles[name]) for name, c in piece.columns.items()}
                    yield path, replace(piece, columns=columns)
            except InputError as error:
                raise _in_file(path, error) if len(paths) > 1 else error from None

    def numeric(piece: Table) -> dict[str, Column]:
        return {name: piece.columns[name] for name in roles.numbers if name in piece.columns}

    shown = (piece.decimal or numerals.found_mark(texts_among(numeric(piece))) for _, piece in pieces(None))
    mark = request.decimal or next(filter(None, shown), None)
    grouped = {*roles["by"], *roles["grade"]} - {*roles.numbers, *roles["outcome"], *roles["date"]}
    currencies: dict[str, str] = {}
    parts: list[Path] = []
    sizes: list[int] = []
    first = None
    for path, piece in pieces(mark):
        doing(f"Reading {files.shown(path)} ({sum(sizes):,} rows so far)")
        placed = {name: replace(c, place=_named(c.place, path, paths)) for name, c in numeric(piece).items()}
        try:
            numbers, _ = read_numbers(placed, mark, piece.point_is_usual, currencies)
        except InputError as error:
            raise error if piece.whole and path == paths[-1] else InputError(f"{error} {_STOPPED}") from None
        columns = {
            name: pl.Series(numbers[name]) if name in numbers else as_text(c) for name, c in piece.columns.items()
        }
        first = first or (path, piece.header, {name: values.dtype for name, values in columns.items()})
        types = {name: values.dtype for name, values in columns.items()}
        faults.check_same_columns((files.shown(first[0]), first[2]), (files.shown(path), types))
        if not columns:
            break
        stored = {f"as read {request.names.index(name)}": values for name, values in columns.items()}
        for name in sorted(grouped & columns.keys()):  # whether a column holds numbers shows only at its end
            if (found := groups.numbers_in(piece.columns[name], mark)) is None:
                grouped.remove(name)
            else:
                stored[f"as numbers {request.names.index(name)}"] = pl.Series(found).cast(pl.Float64)
        parts.append(folder / f"{len(parts)}.parquet")
        sizes.append(_write(pl.DataFrame(stored), parts[-1]))
    assert first is not None
    _, header, types = first
    unused = [cell for cell in dict.fromkeys(header) if cell not in types]
    if not parts:
        return pl.LazyFrame(schema=unused), str

    def place(row: int) -> str:
        at = int(np.cumsum(sizes).searchsorted(row, "right"))
        path, piece = next(found for n, found in enumerate(pieces(mark)) if n == at)
        return _named(next(iter(piece.columns.values())).place, path, paths)(row - sum(sizes[:at]))

    kept = {
        name: pl.col(f"as {'numbers' if name in grouped else 'read'} {request.names.index(name)}") for name in types
    }
    scan = pl.scan_parquet(parts, glob=False, extra_columns="ignore", missing_columns="insert")
    return scan.select(**kept, **dict.fromkeys(unused, pl.lit(None))), place


_STOPPED = "Reading stopped near that place, so there may be more."


def _in_file(path: PathLike, error: InputError) -> InputError:
    return error if files.shown(path) in str(error) else InputError(f"In {files.shown(path)}: {error}")


def _named(place: Callable[[int], str], path: PathLike, among: Sequence[PathLike]) -> Callable[[int], str]:
    return place if len(among) == 1 else lambda row: f"{place(row)} of {files.shown(path)}"


def _write(frame: pl.DataFrame, path: Path) -> int:
    try:
        frame.write_parquet(path, compression="lz4", statistics=False)
    except (OSError, pl.exceptions.PolarsError):
        raise InputError(
            f"Cannot write temporary files in {files.shown(path.parent.parent)}. Make room there, set TMPDIR to "
            "another folder, or save the table as Parquet."
        ) from None
    return frame.height
