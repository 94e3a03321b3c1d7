"""Rows kept on disk for one run, in a file that has no name, so that none is left however the process ends."""

import io
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

import polars as pl
from polars.io.plugins import register_io_source

from cutline.core.errors import InputError
from cutline.core.parsing import quoted

_BATCH = 100_000
"""Rows handed over at once. The engine holds several such batches, with all that it works out from them."""


class Scratch:
    """Parts of a table, each as Parquet, end to end. Polars scans files by their names, so it is handed the parts."""

    def __init__(self) -> None:
        with _room():
            self._file = tempfile.TemporaryFile(prefix="cutline-")  # noqa: SIM115
        self._parts: list[tuple[int, int]] = []
        self._types: dict[str, pl.DataType] = {}
        self._lock = threading.Lock()

    def add(self, part: pl.DataFrame) -> None:
        part.write_parquet(packed := io.BytesIO(), compression="lz4", statistics=False)
        with _room():
            self._parts.append((self._file.tell(), self._file.write(packed.getbuffer())))
            self._file.flush()
        self._types.update(part.schema)

    def scan(self, names: Iterable[str]) -> pl.LazyFrame:
        """These columns, which every part must have."""
        schema = {name: self._types[name] for name in names}

        def parts(
            columns: list[str] | None, condition: pl.Expr | None, most_rows: int | None, _: int | None
        ) -> Iterator[pl.DataFrame]:
            for start, size in self._parts:
                with self._lock:
                    self._file.seek(start)
                    packed = self._file.read(size)
                part = pl.read_parquet(packed, columns=columns or list(schema), n_rows=most_rows)
                yield from (part if condition is None else part.filter(condition)).iter_slices(_BATCH)
                if most_rows is not None and not (most_rows := most_rows - part.height):
                    return

        return register_io_source(parts, schema=schema)

    def close(self) -> None:
        with self._lock, suppress(OSError):  # a full disk has been reported already
            self._file.close()


@contextmanager
def _room() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise InputError(
            f"Cannot write temporary files in {quoted(tempfile.tempdir or 'any folder', most=300)}. Make room there, "
            "or set TMPDIR to another folder."
        ) from None
