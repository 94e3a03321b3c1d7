"""The names of a table's columns, ahead of reading its rows."""

import os
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

from cutline.data import frames
from cutline.data.column import Request, Table
from cutline.data.partitions import File, files_of


def paths_of(data: object) -> list[str]:
    """Those that `data` consists of, if it is no table."""
    given: Sequence[Any] = data if isinstance(data, list | tuple) else [data]
    return list(map(os.fspath, given)) if all(isinstance(path, str | os.PathLike) for path in given) else []


def with_header(data: object, request: Request, widened: Callable[[list[str]], Request]) -> tuple[object, list[str]]:
    """The data and its header, which is the first file's.

    What can be read only once comes back as a `Table`, with the columns that `widened` asks for, given the header.
    """
    if isinstance(data, Table):
        return data, data.header
    if engine := frames.engine_of(data):
        return data, list(data.collect_schema() if engine == "Polars" else data.columns)  # type: ignore[attr-defined]
    if not (paths := paths_of(data)):
        return data, frames.pick({} if data is None else data, Request(()))[0]
    from cutline.data import files

    for file in (listed := files_of(paths)):
        if len(listed) == 1 and not os.path.isfile(os.path.expanduser(file.path)):
            table: Table = files.read_by_header(file.path, request, widened)
            return table, table.header
        if header := header_of(file, request):
            return data, header
    return data, []


def header_of(file: File, request: Request) -> list[str]:
    """With the columns that its folders add. Nothing for a part that Spark left empty."""
    from cutline.data import files

    if footer := files.parquet_footer(file.path, request):
        return [*footer[0].names(), *file.partition]
    with closing(files.pieces(file.path, request)) as pieces:  # type: ignore[type-var]
        return next(([*piece.header, *file.partition] for piece in pieces), [])
