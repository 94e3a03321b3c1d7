"""Files and folders as one table: in memory if it is small, and otherwise on Polars' streaming engine."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.settings import Settings
from cutline.core.spelling import printable, quoted
from cutline.data import faults, files, frames
from cutline.data.column import Request, Table, row_number
from cutline.data.names import locate
from cutline.data.roles import Roles
from cutline.data.spill import Parts, spill

if TYPE_CHECKING:
    from cutline.data.engines.engine import Engine

# Fixed sizes, so that the same files give the same result on every machine.
MOST_CELLS = 64_000_000
"""Rows times the columns used."""
MOST_TEXT = 512 << 20


@contextmanager
def as_one_table(
    given: Sequence[PathLike], settings: Settings, arrays: frozenset[str], optional: bool, streaming: bool
) -> Iterator[tuple[object, "Engine | None"]]:
    """Something for `load` to read, or else an engine."""
    roles, paths = Roles(settings), [path for each in given for path in _listed(each)]
    request, single = roles.request(arrays), len(paths) == 1 and not _is_folder(given[0])
    most_rows = MOST_CELLS // len(roles.titles)
    if single and not (streaming and files.is_large(paths[0], most_rows, MOST_TEXT)):
        yield paths[0], None
        return
    if "-" in paths:
        raise InputError("Standard input cannot be read together with files. Save it as a file too.")
    with ExitStack() as stack:
        if (whole := _parquet(paths, request, roles, hive=any(map(_is_folder, given)))) is None:
            folder = Path(stack.enter_context(TemporaryDirectory(prefix="cutline-")))
            whole = spill(
                paths, request, roles, [name for name in roles.needed(optional) if name not in arrays], folder
            )
        scan, place = whole.scan, whole.place
        try:
            header = scan.collect_schema().names()
            used = locate(request.names, header)
            if streaming and sum(whole.sizes) > most_rows:
                from cutline.data.engines.backends import Polars
                from cutline.data.engines.engine import Engine

                yield None, Engine(Polars(), scan, place, whole.encoding)
            else:
                frame = scan.select(pl.nth(sorted(set(used.values())))).collect()
                columns = {n: replace(frames.column_of(frame[header[at]], n), place=place) for n, at in used.items()}
                yield Table(header, columns, encoding=whole.encoding), None
        except Exception as error:
            if type(error).__module__.partition(".")[0] not in ("polars", "narwhals"):
                raise
            cause = printable(str(error).partition("\n")[0][:300])
            raise InputError(f"Cannot read the files as one table ({cause}). Copy or export them again.") from None


def _is_folder(path: PathLike) -> bool:
    return path != "-" and os.path.isdir(os.path.expanduser(path))


def _listed(path: PathLike) -> list[PathLike]:
    """The file, or those in the folder at any depth, but for hidden ones, markers such as _SUCCESS, and lock files."""
    if not _is_folder(path):
        return [path]
    found: list[PathLike] = []
    for folder, inner, names in os.walk(os.path.expanduser(path), onerror=_unreadable, followlinks=True):
        if "_delta_log" in inner or ".hoodie" in inner:
            raise InputError(
                f"{files.shown(folder)} is a Delta or Hudi table, whose files also hold rows that were deleted. "
                "Open it with Polars, DuckDB or Spark, and pass that table."
            )
        inner[:] = sorted(name for name in inner if name[0] not in "._")
        found += [os.path.join(folder, name) for name in sorted(names) if not name.startswith((".", "_", "~$"))]
    if not found:
        raise InputError(f"The folder {files.shown(path)} holds no files. Give the path of a file or of their folder.")
    return found


def _unreadable(error: OSError) -> None:
    raise InputError(f"Cannot open {quoted(error.filename, most=300)}: {error.strerror}.")


def _parquet(paths: Sequence[PathLike], request: Request, roles: Roles, hive: bool) -> Parts | None:
    """One scan of all the files, if they are all Parquet and their numbers need no parsing."""
    schemas: dict[PathLike, Mapping[str, Any]] = {}
    sizes = {}
    for path in dict.fromkeys(paths):
        if (footer := files.parquet_footer(path, request)) is None:
            return None
        schema, sizes[path] = footer
        header = schema.names()
        found = locate(request.names, header, f"The file {files.shown(path)}")
        if any(name in roles.numbers and not schema[header[at]].is_numeric() for name, at in found.items()):
            return None
        schemas[path] = {header[at]: schema[header[at]] for at in found.values()}
        faults.check_same_columns(*((files.shown(each), schemas[each]) for each in (paths[0], path)))
    whole = [Path(path).expanduser().absolute() for path in paths]

    def place(part: int, row: int) -> str:
        return row_number(row) + f" of {files.shown(paths[part])}" * (len(paths) > 1)

    options: Any = {"extra_columns": "ignore", "missing_columns": "insert"}  # the columns used are known to agree
    scan = pl.scan_parquet(whole, glob=False, hive_partitioning=hive, **options)
    return Parts(scan, [sizes[path] for path in paths], place)
