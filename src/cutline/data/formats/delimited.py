"""CSV and its relatives: cells parted by commas, semicolons, tabs or bars."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import numpy as np
import polars as pl

from cutline.core.arrays import Ints, in_blocks
from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data import numerals
from cutline.data.addition import Addition
from cutline.data.column import Column, Request, Table
from cutline.data.formats import records
from cutline.data.formats.encoding import check_exact, decode, decode_blocks, with_sound_labels
from cutline.data.formats.layout import Layout, lay_out
from cutline.data.formats.records import LITERAL_QUOTE
from cutline.data.frames import column_of
from cutline.data.names import locate

BLOCK = 32 << 20
LONGEST_CELL = 1 << 20
"""A block's rows stop this far short of its end, which may lie inside a quoted cell."""


def read(file: BinaryIO, request: Request) -> Table:
    text = decode(file.read(), request.encoding)
    return with_sound_labels(_table(lay_out(text.utf8, request.names), request), request, text)


def blocks(file: BinaryIO, request: Request) -> Iterator[Table]:
    """The file's rows, some at a time. Each block is read as a file of its own, under the one header."""
    texts, skipped = decode_blocks(file, BLOCK, request.encoding), 0
    text = next(texts, decode(b""))
    held = text.utf8
    for following in texts:
        layout = lay_out(held, request.names, skipped, stop=len(held) - LONGEST_CELL)
        if len(layout.records.ends):
            yield replace(with_sound_labels(_table(layout, request), request, text), whole=False)
            head, rest = layout.header_end + 1, int(layout.records.ends[-1]) + 1
            skipped += layout.data.count(b"\n", head, rest)
            held = held[:head] + held[rest:]
        held += following.utf8
        text = following if following.assumed else text
    yield with_sound_labels(_table(lay_out(held, request.names, skipped), request), request, text)


def extend(file: BinaryIO, addition: Addition) -> bytes:
    """The file's own bytes, with a cell put in before the end of the header and of each row."""
    text = decode(data := file.read(), addition.encoding)
    check_exact(text, data)
    layout = lay_out(text.utf8, addition.request.names)
    table, separator = with_sound_labels(_table(layout, addition.request), addition.request, text), layout.separator
    cells = pl.Series(addition.values(table), nan_to_null=True).cast(pl.String)
    if (table.decimal or _mark_elsewhere(layout)) == ",":
        cells = cells.str.replace(".", ",", literal=True)
        cells = '"' + cells + '"' if separator == "," else cells
    name = addition.name
    if set(name) & set(f'"\r\n{separator}') or separator == " " or layout.row_names:
        name = '"' + name.replace('"', '""') + '"'
    gap = separator * (len(layout.header) + 1 - int(layout.records.widths.max(initial=0)))
    added = pl.concat([pl.Series([separator + name]), gap + cells.fill_null("NA" if separator == " " else "")]).cast(
        pl.Binary
    )
    cuts = records.before_line_end(layout.data, np.r_[layout.header_end, layout.records.ends])
    try:
        return text.encode(_inserted(text.utf8, cuts, added))
    except UnicodeEncodeError:
        raise InputError(f"The file's encoding cannot hold the name {quoted(name)}. Choose another.") from None


def _inserted(data: bytes, places: Ints, pieces: pl.Series) -> bytes:
    """The data with each piece put in at its place."""
    raw, starts, sizes = np.frombuffer(data, np.uint8), np.r_[0, places], pieces.bin.size().to_numpy()

    def block(rows: slice) -> bytes:
        runs = np.column_stack([places[rows] - starts[rows], sizes[rows]]).ravel()
        is_new = np.tile([False, True], runs.size // 2).repeat(runs)
        merged = np.empty(is_new.size, np.uint8)
        merged[is_new] = np.frombuffer(b"".join(pieces[rows].to_list()), np.uint8)
        merged[~is_new] = raw[starts[rows.start] : starts[rows.stop]]
        return merged.tobytes()

    return b"".join([*in_blocks(block, places.size, 8192), data[places[-1] :]])


def _mark_elsewhere(layout: Layout) -> str:
    """The decimal mark for a file whose scores are whole numbers."""
    cells = (cell for row in layout.sample() for cell in row)
    commas = [cell for cell in cells if re.fullmatch(r"\W*[0-9][0-9. ]*,[0-9]+\W*", cell)]
    return "," if commas and (layout.separator != "," or numerals.shown_mark(commas) == ",") else "."


def _table(layout: Layout, request: Request) -> Table:
    request = request.with_ids(layout.header)
    found = locate(request.names, layout.header, f"The header at {layout.header_place}", partial(_identical, layout))
    if not found or not len(layout.records.ends):
        return Table(layout.header, {name: Column(np.empty(0), name) for name in found}, request.decimal)
    rows = layout.sample()
    sample = {name: [row[at] for row in rows if at < len(row)] for name, at in found.items()}
    numeric = [cell for name in found if name in request.numbers for cell in sample[name]]
    mark = request.decimal or numerals.shown_mark(numeric)

    # It is quickest to convert while splitting. That fails loudly if the sample misleads.
    as_text = {at: pl.String() for at in found.values()}
    # Under a decimal comma Polars also takes 1.051 for a little over one, so it may see no point at all.
    commas = mark == "," != layout.separator and layout.data.find(b".", layout.header_end) < 0
    plain = mark == "." or commas
    types = {at: _plain_type(sample[name], name in request.numbers, plain) for name, at in found.items()}
    for name in set(request.ids) & found.keys() - request.numbers - request.groups:
        if all(re.fullmatch("0|[1-9][0-9]{0,13}", cell) for cell in sample[name]):  # exact even as floats, for blanks
            types[found[name]] = pl.Int64()
    try:
        frame = _split(layout, types if len(types) == len(found) else as_text, decimal_comma=commas)
    except pl.exceptions.ComputeError:
        frame = _split(layout, as_text)
    if frame.height != len(layout.records.ends):
        raise InputError("The file's rows cannot be told apart. Check its quote marks, or save it again.")
    if LITERAL_QUOTE.encode() in layout.data:
        frame = frame.with_columns(pl.col(pl.String).str.replace_all(LITERAL_QUOTE, '"', literal=True))
    cells = {name: column_of(frame[str(at)], name).cells for name, at in found.items()}
    columns = {name: Column(cells[name], name, place=layout.line, untyped=True) for name in found}
    return Table(layout.header, columns, mark, point_is_usual=layout.separator in ", ")


def _identical(layout: Layout, positions: list[int]) -> bool:
    if not len(layout.records.ends):
        return True
    if max(positions) >= layout.records.widths[0]:
        return False
    first, *others = _split(layout, dict.fromkeys(positions, pl.String())).iter_columns()
    return all(map(first.equals, others))


def _plain_type(sample: list[str], numeric: bool, plain_mark: bool) -> pl.DataType:
    if not numeric:
        return pl.Int8() if set(sample) <= {"0", "1"} else pl.String()
    return pl.Float64() if plain_mark and re.fullmatch(r"[-+.,0-9eE]*", "".join(sample)) else pl.String()


def _split(layout: Layout, types: Mapping[int, pl.DataType], *, decimal_comma: bool = False) -> pl.DataFrame:
    """The columns at these positions, under their positions as names."""
    after, ends, widths = layout.records
    data, skipped = layout.data, records.lines_before(layout.data, int(after[0]) + 1)
    breaks = np.flatnonzero(after[1:] != ends[:-1])
    if len(breaks) or ends[-1] + 1 < len(data):  # blank lines would become rows
        runs = zip(after[np.r_[0, breaks + 1]].tolist(), ends[np.r_[breaks, -1]].tolist(), strict=True)
        data, skipped = b"".join(memoryview(data)[start + 1 : end + 1] for start, end in runs), 0
    schema = {str(at): types.get(at, pl.String()) for at in range(widths[0])}
    scan = pl.scan_csv(
        data,
        has_header=False,
        skip_lines=skipped,
        separator=layout.separator,
        schema=schema,
        decimal_comma=decimal_comma,
    )
    return scan.select(str(at) for at in types).collect()
