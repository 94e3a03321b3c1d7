"""CSV and its relatives: cells parted by commas, semicolons, tabs or bars."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import BinaryIO

import numpy as np
import polars as pl

from cutline.core.arrays import Ints
from cutline.core.errors import InputError
from cutline.data import numerals
from cutline.data.column import Column, Request, Table
from cutline.data.formats.encoding import Encoding, encoding_of, utf8_blocks
from cutline.data.formats.labels import with_sound_labels
from cutline.data.formats.layout import Layout, lay_out
from cutline.data.formats.records import LITERAL_QUOTE
from cutline.data.frames import column_of
from cutline.data.names import locate

_NUMBERED_ID = re.compile("0|[1-9][0-9]{0,13}")  # exact even as a float, which a blank would make it
BLOCK = 8 << 20


def read(file: BinaryIO, request: Request) -> Table:
    """Only the columns that are wanted outlast their block."""
    encoding = encoding_of(file, request.encoding)
    table = _table(lambda: lay_out(utf8_blocks(file, encoding, BLOCK), request.names), request)
    return with_sound_labels(table, request, encoding)


def blocks(file: BinaryIO, request: Request) -> Iterator[Table]:
    """The file's rows, some at a time."""
    encoding = encoding_of(file, request.encoding)
    with lay_out(utf8_blocks(file, encoding, BLOCK), request.names) as layouts:
        for layout in layouts:
            yield block_table(layout, request, encoding)


def block_table(layout: Layout, request: Request, encoding: Encoding) -> Table:
    """A block, read as if it were the whole file."""
    table = _table(lambda: nullcontext(iter([layout])), request)
    return replace(with_sound_labels(table, request, encoding), whole=layout.last)


def _table(laid_out: Callable[[], AbstractContextManager[Iterator[Layout]]], request: Request) -> Table:
    """It is quickest to convert numbers while splitting. That fails loudly if the first rows mislead."""
    with suppress(pl.exceptions.ComputeError), laid_out() as layouts:
        return _joined(layouts, request, convert=True)
    with laid_out() as layouts:
        return _joined(layouts, request, convert=False)


def _joined(layouts: Iterator[Layout], request: Request, *, convert: bool) -> Table:
    first = next(layouts)
    header, request = first.header, request.with_ids(first.header.cells)
    found = _positions(first, request)
    if not found or not len(first.lines):
        return Table(header.cells, {name: Column(np.empty(0), name) for name in found}, request.decimal)
    rows = first.sample()
    sample = {name: [row[at] for row in rows if at < len(row)] for name, at in found.items()}
    numeric = [cell for name in found if name in request.numbers for cell in sample[name]]
    mark = request.decimal or numerals.shown_mark(numeric)
    amounts = [name for name in found if name in request.amounts]
    doubtful = [name for name in amounts if numerals.may_be_thousands(pl.Series(sample[name], dtype=pl.String))]

    types: dict[int, pl.DataType] = dict.fromkeys(found.values(), pl.String())
    commas = mark == "," != header.separator
    if convert and len(types) == len(found):
        types = {at: _plain_type(name, sample[name], request, mark == "." or commas) for name, at in found.items()}
        types |= {found[name]: pl.Int64() for name in doubtful if types[found[name]].is_float()}  # a mark makes it text
    frames, lines = [], []
    for layout in chain([first], layouts):
        _positions(layout, request)
        frames.append(_split_with_decimal_commas(layout, types) if commas else _split(layout, types))
        lines.append(layout.lines)
    frame, place = pl.concat(frames), partial(_place, lines)
    columns = {name: replace(column_of(frame[str(at)], name), place=place, untyped=True) for name, at in found.items()}

    point_is_usual = header.separator in ", "
    if mark or point_is_usual:  # otherwise a later number must settle the mark
        for name in doubtful:
            if isinstance(text := columns[name].cells, pl.Series):
                numerals.check_thousands(columns[name], text, mark or ".")
    return Table(header.cells, columns, mark, point_is_usual=point_is_usual)


def _place(blocks_of_lines: Sequence[range | Ints], row: int) -> str:
    for lines in blocks_of_lines:
        if row < len(lines):
            break
        row -= len(lines)
    return f"line {lines[row]}"


def _positions(layout: Layout, request: Request) -> dict[str, int]:
    """Refuses two columns of one name that differ in this block."""

    def identical(positions: list[int]) -> bool:
        if not len(layout.lines):
            return True
        if max(positions) >= layout.records.widths[0]:
            return False
        first, *others = _split(layout, dict.fromkeys(positions, pl.String())).iter_columns()
        return all(map(first.equals, others))

    return locate(request.names, layout.header.cells, f"The header at {layout.header.place}", identical)


def _plain_type(name: str, sample: list[str], request: Request, plain_mark: bool) -> pl.DataType:
    """The type in which Polars can read cells like these without loss."""
    if name in request.numbers:
        return pl.Float64() if plain_mark and re.fullmatch(r"[-+.,0-9eE]*", "".join(sample)) else pl.String()
    if name in request.ids and name not in request.groups and all(map(_NUMBERED_ID.fullmatch, sample)):
        return pl.Int64()
    return pl.Int8() if set(sample) <= {"0", "1"} else pl.String()


def _split_with_decimal_commas(layout: Layout, types: Mapping[int, pl.DataType]) -> pl.DataFrame:
    """Polars would still take 1.051 for a little over one, so it is shown no point where it reads numbers."""
    texts = {at: dtype for at, dtype in types.items() if dtype == pl.String}
    numbers = {at: dtype for at, dtype in types.items() if at not in texts}
    if not numbers or b"." not in layout.data:
        return _split(layout, types, decimal_comma=True)
    frame = _split(replace(layout, data=layout.data.replace(b".", b"?")), numbers, decimal_comma=True)
    return frame.hstack(_split(layout, texts)).select(map(str, types)) if texts else frame


def _split(layout: Layout, types: Mapping[int, pl.DataType], *, decimal_comma: bool = False) -> pl.DataFrame:
    """The columns at these positions, under their positions as names."""
    starts, stops = layout.records.starts, layout.records.ends + 1
    gaps = np.flatnonzero(starts[1:] != stops[:-1])  # blank lines, which would become rows
    runs = zip(starts[np.r_[0, gaps + 1]].tolist(), stops[np.r_[gaps, -1]].tolist(), strict=True)
    parts = [layout.data[start:stop] for start, stop in runs]
    guard = [b"\n"] if parts[0].startswith(b"x") else []  # Polars takes a start such as x^ for the signature of zlib
    data = b"".join(guard + parts)
    schema = {str(at): types.get(at, pl.String()) for at in range(layout.records.widths[0])}
    scan = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=len(guard),
        separator=layout.header.separator,
        schema=schema,
        decimal_comma=decimal_comma,
    )
    frame = scan.select(map(str, types)).collect()
    if frame.height != len(starts):
        raise InputError("The file's rows cannot be told apart. Check its quote marks, or save it again.")
    if LITERAL_QUOTE.encode() in data:
        return frame.with_columns(pl.col(pl.String).str.replace_all(LITERAL_QUOTE, '"', literal=True))
    return frame
