"""Parquet and Arrow files. Their columns are typed, and only those asked for are read."""

import io
from collections.abc import Callable
from typing import BinaryIO, NamedTuple

import polars as pl

from cutline.data import frames
from cutline.data.column import Request, Table
from cutline.data.copies import Addition
from cutline.data.names import locate


class Columnar(NamedTuple):
    scan: Callable[[BinaryIO], pl.LazyFrame]
    write: Callable[[pl.DataFrame, BinaryIO, BinaryIO], object]
    """Writes a frame to the second file, in the manner of the first."""

    def read(self, file: BinaryIO, request: Request) -> Table:
        scan = self.scan(file)
        header = scan.collect_schema().names()
        found = locate(request.names, header, "The file")
        frame = scan.select(pl.nth(sorted(set(found.values())))).collect()
        return Table(header, {name: frames.column_of(frame[header[at]], name) for name, at in found.items()})

    def extend(self, file: BinaryIO, addition: Addition) -> bytes:
        frame, copy = self.scan(file).collect(), io.BytesIO()
        values = addition.values(frames.table_of(frame, addition.request))
        self.write(frames.append(frame, addition.name, values), file, copy)
        return copy.getvalue()


def _write_parquet(frame: pl.DataFrame, source: BinaryIO, copy: BinaryIO) -> None:
    source.seek(0)
    notes = pl.read_parquet_metadata(source)  # such as which column is a pandas index
    frame.write_parquet(copy, metadata={key: note for key, note in notes.items() if not _is_schema(key)})


def _is_schema(key: str) -> bool:
    """Whether a note lists the columns in a way that would hide the new one."""
    return key.startswith(("ARROW:", "org.apache.spark.sql.parquet", "parquet.avro"))


def _scan_stream(file: BinaryIO) -> pl.LazyFrame:
    data = file.read()
    if not data.endswith(b"\xff\xff\xff\xff\0\0\0\0"):
        raise OSError("its end marker is missing")
    return pl.read_ipc_stream(data).lazy()


_OLDEST = pl.CompatLevel.oldest()
PARQUET = Columnar(pl.scan_parquet, _write_parquet)
ARROW = Columnar(pl.scan_ipc, lambda frame, _, copy: frame.write_ipc(copy, compat_level=_OLDEST))
ARROW_STREAM = Columnar(
    _scan_stream, lambda frame, _, copy: frame.write_ipc_stream(copy, compat_level=_OLDEST)
)
