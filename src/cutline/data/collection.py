"""Files and folders as one table: in memory if it is small, and otherwise on Polars' streaming engine."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import polars as pl

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.parsing import printable
from cutline.core.rows import Files
from cutline.core.settings import Settings
from cutline.data import faults, files, frames, groups, joining, runtime
from cutline.data.column import Column, Request, Table, row_number
from cutline.data.formats import columnar
from cutline.data.names import locate
from cutline.data.partitions import File, files_of
from cutline.data.roles import Roles
from cutline.data.scratch import Scratch
from cutline.data.spill import Parts, spill

# Fixed sizes, so that the same files give the same result on every machine.
MOST_CELLS = 64_000_000
"""Rows times the columns used."""
MOST_TEXT = 512 << 20


@contextmanager
def as_one_table(
    given: Sequence[PathLike], settings: Settings, arrays: frozenset[str], optional: bool, streaming: bool
) -> Iterator[tuple[object, Files | None]]:
    """Something for `load` to read, or else the `Parts` of a table that is to be streamed; and how files made it."""
    runtime.need_threads()
    roles, listed = Roles(settings), files_of(given)
    request, most_rows = roles.request(arrays), MOST_CELLS // len(roles.titles)
    with runtime.any_time_zone(), ExitStack() as stack:
        if _is_one_file(listed) and not (streaming and files.is_large(listed[0].path, most_rows, MOST_TEXT)):
            yield listed[0].path, None
            return
        if any(file.path == "-" for file in listed):
            raise InputError("Standard input cannot be read together with files. Save it as a file too.")
        stack.enter_context(_blaming_the_files())

        def stacked(some: Sequence[File], request: Request, needed: Sequence[str], *, pick: bool) -> Parts:
            if (whole := _parquet(some, request, roles)) is not None:
                return whole
            return spill(some, request, roles, needed, stack.enter_context(closing(Scratch())), pick=pick)

        def one_side(some: Sequence[File], request: Request) -> Table:
            if _is_one_file(some):
                return files.read(some[0].path, request)
            return _in_memory(stacked(some, request, request.names, pick=False), request)

        may_join = len(listed) > 1 and not arrays
        if may_join and settings.id_column and (sides := joining.sides_of(listed, settings, request)):
            yield joining.joined(sides, roles, request, one_side)
            return
        needed = [name for name in roles.needed(optional) if name not in arrays]
        try:
            whole = stacked(listed, request, needed, pick=not arrays)
        except InputError:
            if may_join:
                joining.refuse_without_id(listed, settings, request)
            raise
        table = whole if streaming and sum(whole.sizes) > most_rows else _in_memory(whole, request)
        yield table, Files(len(listed)) if len(listed) > 1 else None


def _is_one_file(listed: Sequence[File]) -> bool:
    """Whether there is just one, to which no folder adds a column."""
    return len(listed) == 1 and not listed[0].partition


@contextmanager
def _blaming_the_files() -> Iterator[None]:
    """A lazy scan meets a damaged file only in the middle of a query."""
    try:
        yield
    except Exception as error:
        if type(error).__module__.partition(".")[0] not in ("polars", "narwhals"):
            raise
        cause = printable(str(error).partition("\n")[0][:300])
        raise InputError(f"Cannot read the files as one table ({cause}). Copy or export them again.") from None


def _in_memory(whole: Parts, request: Request) -> Table:
    header = whole.scan.collect_schema().names()
    used = locate(request.with_ids(header).names, header)
    frame = whole.scan.select(pl.nth(sorted(set(used.values())))).collect()
    read = frames.columns_of({name: frame[header[at]] for name, at in used.items()}, request.names, request.ids)
    columns = {name: replace(column, place=whole.place) for name, column in read.items()}
    return Table(header, columns, encoding=whole.encoding, left_out=whole.left_out)


def _parquet(listed: Sequence[File], request: Request, roles: Roles) -> Parts | None:
    """One scan of all the files, if they are all Parquet and their numbers need no parsing."""
    sizes, added, first, id_types = [], [], None, dict[str, object]()
    for file in listed:
        if (footer := files.parquet_footer(file.path, request)) is None:
            return None
        (schema, size), shown = footer, files.shown(file.path)
        header = schema.names()
        found = locate(request.names, header, f"The file {shown}")
        sizes.append(size)
        added.append(file.added(request.names, header))
        as_text = {*added[-1], *(name for name, at in found.items() if not schema[header[at]].is_numeric())}
        if as_text.intersection(roles.numbers) or added[-1].keys() != added[0].keys():
            return None
        ids = {name: schema[name] for name in request.with_ids(header).ids if name not in request.names}
        if any(id_types.setdefault(name, dtype) != dtype for name, dtype in ids.items()):
            return None
        types = shown, {header[at]: schema[header[at]] for at in found.values()}
        faults.check_same_columns(first := first or types, types)
    paths = [Path(file.path).absolute() for file in listed]

    def place(part: int, row: int) -> str:
        return f"{row_number(row)} of {files.shown(listed[part].path)}" if len(listed) > 1 else row_number(row)

    scan = columnar.PARQUET.typed(_scan(paths, added), request.names, paths)
    unused = listed[0].added(listed[0].partition, scan.collect_schema())  # to suggest for a misspelt name
    return Parts(scan.with_columns(pl.lit(None).alias(name) for name in unused), sizes, place)


def _scan(paths: Sequence[Path], added: Sequence[Mapping[str, str | None]]) -> pl.LazyFrame:
    """The files' rows in order, with the columns that their folders add."""
    options: Any = {"glob": False, "hive_partitioning": False, "extra_columns": "ignore", "missing_columns": "insert"}
    if not added[0]:
        return pl.scan_parquet(list(paths), **options)  # the columns used are known to agree
    values = [_partition_column(name, [each[name] for each in added]) for name in added[0]]
    options["schema"] = pl.scan_parquet(paths[0], **options).collect_schema()
    return pl.concat(
        pl.scan_parquet([paths[at] for at in run], **options).with_columns(
            pl.lit(value, column.dtype).alias(column.name) for value, column in zip(row, values, strict=True)
        )
        for row, run in groupby(range(len(paths)), lambda at: [column[at] for column in values])
    )


def _partition_column(name: str, texts: Sequence[str | None]) -> pl.Series:
    """Numbers where a text file's would be, so that 001 stays a code."""
    text = pl.Series(name, texts, pl.String)
    numbers = groups.numbers_in(Column(text, untyped=True), None)
    return text if numbers is None else pl.Series(name, numbers, nan_to_null=True)
