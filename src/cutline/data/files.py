"""Opening a file: unpack it, and tell its format by its first bytes, whatever its name."""

import errno
import gzip
import io
import os
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, NamedTuple

import polars as pl

from cutline.core.errors import InputError
from cutline.core.parsing import printable, quoted
from cutline.data import runtime
from cutline.data.addition import Addition
from cutline.data.column import Request, Table
from cutline.data.formats import columnar, delimited, delimited_copy, json_lines, packing, statistical, workbook

_USUAL_PACKING = 4
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class Format(NamedTuple):
    name: str
    signature: bytes
    """A pattern for the file's first bytes."""
    read: Callable[[BinaryIO, Request], Table]
    extend: Callable[[BinaryIO, Addition, BinaryIO], None]
    """Writes a copy, with the addition, to the second file."""


FORMATS = (
    Format("Parquet", rb"PAR1", columnar.PARQUET.read, columnar.PARQUET.extend),
    Format("Arrow", rb"ARROW1", columnar.ARROW.read, columnar.ARROW.extend),
    Format("Arrow", rb"\xff{4}", columnar.ARROW_STREAM.read, columnar.ARROW_STREAM.extend),
    Format("Excel", rb"PK\x03\x04|\xd0\xcf\x11\xe0", workbook.read, workbook.extend),
    Format("SAS", rb"\0{12}\xc2\xea\x81\x60", statistical.SAS.read, statistical.SAS.extend),
    Format("SAS", rb"HEADER RECORD\*{7}LIB", statistical.SAS_TRANSPORT.read, statistical.SAS_TRANSPORT.extend),
    Format("Stata", rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", statistical.STATA.read, statistical.STATA.extend),
    Format("SPSS", rb"\$FL[23]@", statistical.SPSS.read, statistical.SPSS.extend),
    Format("JSON Lines", rb'(?:\xef\xbb\xbf)?\s*(?:\[\s*)?\{\s*"', json_lines.read, json_lines.extend),
    Format("delimited text", rb"", delimited.read, delimited_copy.extend),
)


def read(path: str | os.PathLike[str], request: Request) -> Table:
    with _opened(path, request) as (file, kind, _):
        return kind.read(file, request)


def read_by_header(path: str | os.PathLike[str], request: Request, widened: Callable[[list[str]], Request]) -> Table:
    """As `read`, where the columns that are wanted depend on the header. The file is opened once."""
    with _opened(path, request) as (file, kind, _):
        table = kind.read(file, request)
        if (wider := widened(table.header)) == request:
            return table
        file.seek(0)
        return kind.read(file, wider)


def pieces(path: str | os.PathLike[str], request: Request) -> Iterator[Table]:
    """Delimited text in blocks of rows, and any other file whole. Nothing for a part that Spark left empty."""
    with _opened(path, request) as (file, kind, _):
        if Path(path).name.startswith("part-") and not _start(file):
            return
        yield from delimited.blocks(file, request) if kind.read is delimited.read else [kind.read(file, request)]


def is_large(path: str | os.PathLike[str], most_rows: int, most_text: int) -> bool:
    """Whether this is a Parquet file with too many rows, or much delimited text that may have too many."""
    if path == "-" or not os.path.isfile(os.path.expanduser(path)):
        return False
    with _opened(path, Request(()), unpack=False) as (file, kind, packed):
        if kind.name == "Parquet":
            return pl.scan_parquet(file).select(pl.len()).collect().item() > most_rows
        if kind.read is not delimited.read:
            return False
        start, size = file.read(1 << 20), file.seek(0, io.SEEK_END)
        if packed:
            return size * _USUAL_PACKING > most_text
        lines_at_start = max(start.count(b"\n"), start.count(b"\r"))
        return size > most_text and size / len(start) * lines_at_start > most_rows


def parquet_footer(path: str | os.PathLike[str], request: Request) -> tuple[pl.Schema, int] | None:
    """The columns and the number of rows. None for a file of another format."""
    if not os.path.isfile(os.path.expanduser(path)) and os.path.exists(os.path.expanduser(path)):
        raise InputError(f"{shown(path)} is a pipe, which cannot be read together with files. Save it as a file.")
    with _opened(path, Request(()), unpack=False) as (file, kind, _):
        if kind.name != "Parquet" or request.sheet is not None:
            return None
        scan = pl.scan_parquet(file)
        return scan.collect_schema(), scan.select(pl.len()).collect().item()


def columnar_types(path: str | os.PathLike[str], names: Sequence[str]) -> Mapping[str, pl.DataType]:
    """The type of each column of a Parquet or Arrow file. Nothing for a file of another format."""
    with runtime.any_time_zone(), _opened(path, Request(()), unpack=False) as (file, kind, _):
        for each in (columnar.PARQUET, columnar.ARROW):
            if kind.read == each.read:
                return each.typed(each.scan(file), names, [file]).collect_schema()
    return {}


def shown(path: str | os.PathLike[str]) -> str:
    return "standard input" if path == "-" else quoted(os.fspath(path), most=300)


def extend(path: str | os.PathLike[str], addition: Addition, copy: BinaryIO) -> None:
    with (
        _opened(path, addition.request) as (file, kind, packed),
        packed.packing_into(copy) if packed else nullcontext(copy) as content,
    ):
        kind.extend(file, addition, content)


@contextmanager
def _opened(
    path: str | os.PathLike[str], request: Request, *, unpack: bool = True
) -> Iterator[tuple[BinaryIO, Format, packing.Packing | None]]:
    """The file's content, its format, and how it was packed. No library is shown the path."""
    with ExitStack() as stack:
        try:
            file: BinaryIO = sys.stdin.buffer if path == "-" else stack.enter_context(_open(path))
            if path == "-" or not file.seekable():
                file = io.BytesIO(file.read())
            if (packed := packing.packing_of(file)) and unpack:
                file = stack.enter_context(packed.unpacked(file))
        except (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error):
            raise InputError(f"The archive {shown(path)} is cut off or damaged. Copy or export it again.") from None
        except OSError as error:
            raise InputError(f"Cannot open {shown(path)}: {error.strerror}. Give the path of a file.") from None
        start = b"" if packed and not unpack else _start(file)
        kind = next(each for each in FORMATS if re.match(each.signature, start))
        if request.sheet is not None and kind.read is not workbook.read:
            raise InputError(f"A sheet is named, but {shown(path)} is {kind.name} and has none. Leave sheet out.")
        try:
            yield file, kind, packed
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            if getattr(error, "errno", None) in _NO_ROOM:  # the fault lies with what is being written
                raise
            cause = printable(str(error).partition("\n")[0][:200])
            raise InputError(
                f"Cannot read {shown(path)} as {kind.name} ({cause}). It may be cut off: copy or export it again."
            ) from None


def _open(path: str | os.PathLike[str]) -> BinaryIO:
    if "\0" in os.fspath(path):
        raise OSError(0, "that is no path")
    return Path(os.path.expanduser(path)).open("rb", buffering=0)


def _start(file: BinaryIO) -> bytes:
    start = file.read(64)
    file.seek(0)
    return start
