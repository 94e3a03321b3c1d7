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
    write: Callable[[pl.DataFrame, BinaryIO], object]

    def read(self, file: BinaryIO, request: Request) -> Table:
        scan = self.scan(file)
        header = scan.collect_schema().names()
        found = locate(request.names, header, "The file")
        frame = scan.select(pl.nth(sorted(set(found.values())))).collect()
        return Table(header, {name: frames.column_of(frame[header[at]], name) for name, at in found.items()})

    def extend(self, file: BinaryIO, addition: Addition) -> bytes:
        frame, copy = self.scan(file).collect(), io.BytesIO()
        values = addition.values(frames.table_of(frame, addition.request))
        self.write(frames.append(frame, addition.name, values), copy)
        return copy.getvalue()


_WIDELY_READ = pl.CompatLevel.oldest()
PARQUET = Columnar(pl.scan_parquet, pl.DataFrame.write_parquet)
ARROW = Columnar(pl.scan_ipc, lambda frame, file: frame.write_ipc(file, compat_level=_WIDELY_READ))
ARROW_STREAM = Columnar(
    lambda file: pl.read_ipc_stream(file).lazy(),
    lambda frame, file: frame.write_ipc_stream(file, compat_level=_WIDELY_READ),
)
