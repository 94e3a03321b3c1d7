"""Parquet and Arrow files. Their columns are typed, and only those asked for are read."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from cutline.data import frames, runtime, times
from cutline.data.addition import Addition
from cutline.data.column import Request, Table
from cutline.data.names import locate

_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"
_OWN_SCHEMAS = (b"org.apache.spark.sql.parquet", b"parquet.avro")  # notes that would hide a new column

with suppress(pl.exceptions.PolarsError):  # it may be registered already
    pl.register_extension_type(times.PERIOD, pl.Extension)  # or Polars 1 would give the periods' bare numbers


class Columnar(NamedTuple):
    kind: str
    """As in the names of Polars' methods."""
    scan: Callable[[BinaryIO], pl.LazyFrame]

    @runtime.any_time_zone()
    def read(self, file: BinaryIO, request: Request) -> Table:
        scan = self.typed(self.scan(file), request.names, [file])
        header = scan.collect_schema().names()
        found = locate(request.with_ids(header).names, header, "The file")
        frame = scan.select(pl.nth(sorted(set(found.values())))).collect()
        return Table(header, frames.columns_of({name: frame[header[at]] for name, at in found.items()}, request.names))

    def typed(self, scan: pl.LazyFrame, names: Iterable[str], sources: Sequence[BinaryIO | Path]) -> pl.LazyFrame:
        """The scan of these sources, with what Polars drops from the named columns: periods, offsets and order."""
        columns = list(scan.collect_schema().items())
        for at in set(locate(names, [name for name, _ in columns], "The file").values()):
            name, dtype = columns[at]
            values = times.readable(name, pl.nth(at), dtype)
            if dtype == pl.Categorical and find_spec("pyarrow"):
                order = common_order(order for source in sources for order in self._orders(source, name))
                values = pl.nth(at).cast(pl.String).cast(pl.Enum(order)) if order else None
            if values is not None:
                scan = scan.with_columns(values.alias(name))
        return scan

    def _orders(self, source: BinaryIO | Path, name: str) -> Iterator[list[str] | None]:
        """The order of a categorical's labels in each part of a file, which only PyArrow can tell."""
        import pyarrow
        from pyarrow import ipc, parquet

        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            file.seek(0)
            try:
                if self.kind == "parquet":
                    reader = parquet.ParquetFile(file)
                    starts = (reader.iter_batches(1, [at], [name]) for at in range(reader.num_row_groups))
                    batches = (batch for start in starts for batch in islice(start, 1))
                elif self.kind == "ipc":
                    reader = ipc.open_file(file)
                    batches = (reader.get_batch(at) for at in range(reader.num_record_batches))
                else:
                    batches = ipc.open_stream(file)
                for column in (batch[name] for batch in batches):
                    yield column.dictionary.to_pylist() if getattr(column.type, "ordered", False) else None
            except pyarrow.ArrowException as error:
                raise pl.exceptions.ComputeError(str(error)) from None

    @runtime.any_time_zone()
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


def common_order(orders: Iterable[list[str] | None]) -> list[str] | None:
    """The longest of the orders, if every part has one and each agrees with it."""
    known: list[list[str]] = []
    for order in orders:
        if order is None:
            return None
        if order not in known:
            known.append(order)
    longest = max(known, key=len, default=[])
    return longest if all(list(filter(set(order).__contains__, longest)) == order for order in known) else None


def _scan_stream(file: BinaryIO) -> pl.LazyFrame:
    data = file.read()
    if not data.endswith(_END_OF_STREAM):
        raise OSError("its end marker is missing")
    return pl.read_ipc_stream(data).lazy()


PARQUET = Columnar("parquet", pl.scan_parquet)
ARROW = Columnar("ipc", pl.scan_ipc)
ARROW_STREAM = Columnar("ipc_stream", _scan_stream)
