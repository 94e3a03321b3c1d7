"""Parquet and Arrow files. Their columns are typed, and only those asked for are read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext, suppress
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import polars as pl

from cutline.data import frames, runtime, times
from cutline.data.addition import Added, Addition
from cutline.data.column import Request, Table, row_number
from cutline.data.names import locate
from cutline.data.scratch import Scratch

COPIED_ROWS = 1 << 19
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
        return Table(
            header,
            frames.columns_of({name: frame[header[at]] for name, at in found.items()}, request.names, request.ids),
        )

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
    def extend(self, file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
        """PyArrow, which is optional, keeps every type exactly. Polars has fewer, and takes the nearest."""
        if not find_spec("pyarrow"):
            self._extend_with_polars(self.scan(file), addition, copy)
            return
        import pyarrow
        from pyarrow import ipc, parquet

        self.scan(file).collect_schema()  # refuses a file that is cut off
        new = {"parquet": parquet.ParquetWriter, "ipc": ipc.new_file, "ipc_stream": ipc.new_stream}[self.kind]
        try:
            with ExitStack() as stack:
                writer = None
                for batch, added in _with_added(self._batches(file), addition):
                    extended = frames.append(batch, added)
                    writer = writer or stack.enter_context(new(copy, extended.schema))
                    writer.write_table(extended)
        except pyarrow.ArrowException as error:
            raise pl.exceptions.ComputeError(str(error)) from None

    def _batches(self, file: BinaryIO) -> Iterator[Any]:
        """The rows as Arrow tables, of which there is at least one."""
        from pyarrow import Table, ipc, parquet

        file.seek(0)
        if self.kind == "parquet":
            reader = parquet.ParquetFile(file, pre_buffer=False)
            notes = {k: v for k, v in (reader.schema_arrow.metadata or {}).items() if not k.startswith(_OWN_SCHEMAS)}
            schema, groups = reader.schema_arrow.with_metadata(notes), range(reader.num_row_groups)
            batches = (batch for group in groups for batch in reader.iter_batches(COPIED_ROWS, [group]))
        elif self.kind == "ipc":
            reader = ipc.open_file(file)
            schema, batches = reader.schema, (reader.get_batch(at) for at in range(reader.num_record_batches))
        else:
            batches = ipc.open_stream(file)
            schema = batches.schema
        first = list(islice(batches, 1))
        yield Table.from_batches(first, schema)
        yield from (Table.from_batches([batch], schema) for batch in batches)

    def _extend_with_polars(self, scan: pl.LazyFrame, addition: Addition, copy: BinaryIO) -> None:
        """The new columns are all computed first, since an error inside Polars' own loop would lose its kind."""
        rows = scan.select(pl.len()).collect().item()
        batches = (scan.slice(start, COPIED_ROWS).collect() for start in range(0, rows or 1, COPIED_ROWS))
        with closing(Scratch()) as scratch:
            for _, added in _with_added(batches, addition):
                scratch.add(pl.DataFrame({name: frames.as_series(values) for name, values in added.items()}))
            extended = pl.concat([scan, scratch.scan(addition.names)], how="horizontal")
            if self.kind == "ipc_stream":
                extended.collect().write_ipc_stream(copy)
            else:
                getattr(extended, f"sink_{self.kind}")(copy)


def _with_added(batches: Iterable[Any], addition: Addition) -> Iterator[tuple[Any, dict[str, Added]]]:
    start = 0
    for batch in batches:
        table, place = frames.table_of(batch, addition.request), partial(_row_from, start)
        columns = {name: replace(column, place=place) for name, column in table.columns.items()}
        yield batch, addition.values(replace(table, columns=columns))
        start += len(batch)


def _row_from(start: int, row: int) -> str:
    return row_number(start + row)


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
