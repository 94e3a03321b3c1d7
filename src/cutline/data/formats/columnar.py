"""Parquet and Arrow files. Their columns are typed, and only those asked for are read."""

import io
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from cutline.data import frames
from cutline.data.addition import Addition
from cutline.data.column import Request, Table
from cutline.data.names import locate

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_OWN_SCHEMAS = (b"org.apache.spark.sql.parquet", b"parquet.avro")  # notes that would hide a new column


class Columnar(NamedTuple):
    kind: str
    """As in the names of Polars' methods."""
    scan: Callable[[BinaryIO], pl.LazyFrame]

    def read(self, file: BinaryIO, request: Request) -> Table:
        scan = self.scan(file)
        header = scan.collect_schema().names()
        found = locate(request.names, header, "The file")
        frame = scan.select(pl.nth(sorted(set(found.values())))).collect()
        return Table(header, {name: frames.column_of(frame[header[at]], name) for name, at in found.items()})

    def extend(self, file: BinaryIO, addition: Addition) -> bytes:
        """PyArrow, which is optional, keeps every type exactly. Polars has fewer, and takes the nearest."""
        values, copy = addition.values(self.read(file, addition.request)), io.BytesIO()
        file.seek(0)
        if find_spec("pyarrow"):
            self._write_table(frames.append(self._read_table(file), addition.name, values), copy)
        else:
            frame = frames.append(self.scan(file).collect(), addition.name, values)
            getattr(frame, f"write_{self.kind}")(copy)
        return copy.getvalue()

    def _read_table(self, file: BinaryIO) -> Any:
        from pyarrow import ipc, parquet

        if self.kind != "parquet":
            return (ipc.open_file if self.kind == "ipc" else ipc.open_stream)(file.read()).read_all()
        table = parquet.ParquetFile(io.BytesIO(file.read())).read()
        notes = table.schema.metadata or {}
        return table.replace_schema_metadata({k: v for k, v in notes.items() if not k.startswith(_OWN_SCHEMAS)})

    def _write_table(self, table: Any, copy: BinaryIO) -> None:
        from pyarrow import ipc, parquet

        new = {"parquet": parquet.ParquetWriter, "ipc": ipc.new_file, "ipc_stream": ipc.new_stream}[self.kind]
        with new(copy, table.schema) as writer:
            writer.write_table(table)


def _scan_stream(file: BinaryIO) -> pl.LazyFrame:
    data = file.read()
    if not data.endswith(_END_OF_STREAM):
        raise OSError("its end marker is missing")
    return pl.read_ipc_stream(data).lazy()


PARQUET = Columnar("parquet", pl.scan_parquet)
ARROW = Columnar("ipc", pl.scan_ipc)
ARROW_STREAM = Columnar("ipc_stream", _scan_stream)
