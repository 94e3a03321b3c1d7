"""JSON Lines: one object on each line. Values are read as text, so that no type is guessed from a sample."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial, reduce
from itertools import islice
from typing import Any, BinaryIO

import polars as pl

from cutline.core.errors import InputError
from cutline.data.addition import Added, Addition
from cutline.data.column import Coded, Column, Request, Table
from cutline.data.formats.encoding import encoding_of, utf8_blocks
from cutline.data.formats.labels import with_sound_labels
from cutline.data.formats.rewriting import Rewriting
from cutline.data.frames import as_series, column_of
from cutline.data.names import locate

BLOCK = 8 << 20
_RECORD = re.compile(rb"\S[^\n]*")
_SAMPLE = 200


def read(file: BinaryIO, request: Request) -> Table:
    encoding = encoding_of(file, request.encoding)
    data = b"".join(utf8_blocks(file, encoding, BLOCK))
    return with_sound_labels(_table(data, request), request, encoding)


def extend(file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
    rewriting, skipped = Rewriting(file, copy, BLOCK, addition.request.encoding), 0
    dumps = partial(json.dumps, ensure_ascii=rewriting.encoding.codec not in ("utf_8", "utf-8"))
    for data in rewriting.blocks():
        every_key = any(dumps(name).encode() in data for name in addition.names)
        table = _table(data, addition.request, every_key, skipped)
        added = addition.values(with_sound_labels(table, addition.request, rewriting.encoding))
        members = (f"{dumps(name)}:" + _written(values, dumps) for name, values in added.items())
        rewriting.write(_extended(data, reduce(lambda first, second: first + "," + second, members)))
        skipped += data.count(b"\n")


def _written(values: Added, dumps: Callable[[object], str]) -> pl.Series:
    if isinstance(values, Coded):
        values = replace(values, values=list(map(dumps, values.values)))
    return as_series(values).cast(pl.String).fill_null("null")


def _extended(data: bytes, members: pl.Series) -> bytes:
    new = iter(members.cast(pl.Binary).to_list())

    def extended(record: re.Match[bytes]) -> bytes:
        own, _, after = record[0].rpartition(b"}")
        comma = b"" if own.strip() == b"{" else b","
        return own + comma + next(new) + b"}" + after

    return _RECORD.sub(extended, data)


def _table(data: bytes, request: Request, every_key: bool = False, skipped: int = 0) -> Table:
    """In a block of a file, `skipped` is the number of lines before it."""

    def place(row: int) -> str:
        return _line(data, next(islice(_RECORD.finditer(data), row, None)), skipped)

    for rows in (None if every_key else _SAMPLE, None):  # a key may first appear late
        header = list(dict.fromkeys(key for record in islice(_objects(data, skipped), rows) for key in record))
        if len(found := locate(request.names, header, "The file")) == len(request.names):
            break
    found = found and locate(request.with_ids(header).names, header, "The file")

    def blank(size: int) -> Column:
        return Column(pl.repeat(None, size, dtype=pl.String, eager=True), place=place, untyped=True, mixed=True)

    if not found:
        return Table(header, {}, blank=blank(sum(1 for _ in _RECORD.finditer(data))))
    schema = {header[at]: pl.String() for at in found.values()}
    try:
        frame = pl.read_ndjson(data, schema=schema)
    except pl.exceptions.ComputeError:  # Python names the line at fault, and reads the NaN that it writes
        rows_of_text = ([_text(record.get(key)) for key in schema] for record in _objects(data, skipped))
        frame = pl.DataFrame(rows_of_text, schema=schema, orient="row")
    cells = {name: column_of(frame[header[at]], name).cells for name, at in found.items()}
    absent = blank(frame.height)
    return Table(header, {name: replace(absent, cells=cells[name], name=name) for name in found}, blank=absent)


def _objects(data: bytes, skipped: int) -> Iterator[dict[str, Any]]:
    for record in _RECORD.finditer(data):
        value = None
        with suppress(ValueError, RecursionError):
            value = json.loads(record[0])
        if not isinstance(value, dict):
            raise InputError(
                f"The JSON at {_line(data, record, skipped)} is not one whole object. Write each row as an object "
                'on a line of its own, as in {"default": 1, "pd": 0.2}, and check that the file is not cut off.'
            )
        yield value


def _text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else json.dumps(value)


def _line(data: bytes, record: re.Match[bytes], skipped: int) -> str:
    return "line " + str(data.count(b"\n", 0, record.start()) + skipped + 1)
