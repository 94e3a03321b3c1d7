"""CSV and its relatives: cells parted by commas, semicolons, tabs or bars."""

import operator
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial, reduce
from itertools import chain, repeat
from typing import BinaryIO

import numpy as np
import polars as pl

from cutline.core.arrays import Ints, in_blocks
from cutline.core.errors import InputError
from cutline.core.parsing import FORMULA_START
from cutline.data import numerals
from cutline.data.addition import Added, Addition
from cutline.data.column import Coded, Column, Request, Table
from cutline.data.formats import records
from cutline.data.formats.encoding import Text, decode, decode_blocks
from cutline.data.formats.labels import with_sound_labels
from cutline.data.formats.layout import Layout, lay_out
from cutline.data.formats.records import LITERAL_QUOTE
from cutline.data.formats.rewriting import Rewriting
from cutline.data.frames import as_series, column_of
from cutline.data.names import locate

BLOCK = 32 << 20
COPIED_BLOCK = 24 << 20
LONGEST_CELL = 1 << 20
"""A block's rows stop this far short of its end, which may lie inside a quoted cell."""


def read(file: BinaryIO, request: Request) -> Table:
    text = decode(file.read(), request.encoding)
    return with_sound_labels(_table(lay_out(text.utf8, request.names), request), request, text)


def blocks(file: BinaryIO, request: Request) -> Iterator[Table]:
    """The file's rows, some at a time. Each block is read as a file of its own, under the one header."""
    for text, layout, last in _layouts(decode_blocks(file, BLOCK, request.encoding), request.names):
        yield replace(with_sound_labels(_table(layout, request), request, text), whole=last)


def _layouts(texts: Iterator[Text], names: tuple[str, ...]) -> Iterator[tuple[Text, Layout, bool]]:
    """Each block under the file's header, where its rows lie, and whether it is the last."""
    text, skipped = next(texts, None) or decode(b""), 0
    held = text.utf8
    for following in texts:
        stop = len(held) - LONGEST_CELL
        if stop > 0 and len((layout := lay_out(held, names, skipped, stop)).records.ends):
            yield text._replace(utf8=held), layout, False
            head, rest = layout.header_end + 1, int(layout.records.ends[-1]) + 1
            skipped += records.lines_before(layout.data, rest) - records.lines_before(layout.data, head)
            held = held[:head] + held[rest:]
        held += following.utf8
        text = following if following.assumed else text
    yield text._replace(utf8=held), lay_out(held, names, skipped), True


def extend(file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
    """The file's own bytes, with cells put in before the end of the header and of each row."""
    rewriting, mark = Rewriting(file, copy, COPIED_BLOCK, addition.request.encoding), None
    for text, layout, last in _layouts(rewriting.blocks(), addition.request.names):
        table = with_sound_labels(_table(layout, addition.request), addition.request, text)
        added, start = addition.values(table), layout.header_end + 1
        if mark is None:
            mark, start = addition.request.decimal or _mark_elsewhere(layout), 0
        names = [_cell(name, layout, quote=layout.row_names) for name in added]
        gap = layout.separator * (len(layout.header) + 1 - int(layout.records.widths.max(initial=0)))
        places = records.before_line_end(layout.data, np.r_[layout.header_end, layout.records.ends])
        if not start:
            rewriting.write(text.utf8[: places[0]] + layout.separator.join(["", *names]).encode())
        places[0] = start or places[0]
        leads = chain([gap], repeat(layout.separator))  # a row may end in a separator already, or lack the header's
        columns = [_cells(values, layout, mark, lead) for values, lead in zip(added.values(), leads, strict=False)]
        for part in _inserted(text.utf8, places, reduce(operator.add, columns)):
            rewriting.write(part)
        rewriting.write(text.utf8[places[-1] : None if last else layout.records.ends[-1] + 1])


def _cell(text: str | None, layout: Layout, *, quote: bool = False) -> str:
    spaced = layout.separator == " "
    if text is None:
        return "NA" if spaced else ""
    text = re.sub(FORMULA_START, r"'\1", text)
    plain = not (quote or spaced or set(text) & set(f'"\r\n{layout.separator}'))
    return text if plain else '"' + text.replace('"', '""') + '"'


def _cells(values: Added, layout: Layout, mark: str, lead: str) -> pl.Series:
    """A new column as the file would write it, each cell after the `lead`."""
    if isinstance(values, Coded):
        return as_series(replace(values, values=[lead + _cell(value, layout) for value in values.values]))
    cells = pl.first().cast(pl.String)
    if mark == ",":
        cells = cells.str.replace(".", ",", literal=True)
        cells = '"' + cells + '"' if layout.separator == "," else cells
    query = as_series(values).to_frame().lazy().select(lead + cells.fill_null(_cell(None, layout)))
    return query.collect(engine="streaming").to_series()


def _inserted(data: bytes, places: Ints, pieces: pl.Series) -> list[bytes]:
    """The data from the first place to the last, with a piece put in at each place but the first."""
    raw, kept, sizes = np.frombuffer(data, np.uint8), np.diff(places), pieces.str.len_bytes().to_numpy()

    def block(rows: slice) -> bytes:
        runs = np.column_stack([kept[rows], sizes[rows]]).ravel()
        is_new = np.tile([False, True], runs.size // 2).repeat(runs)
        merged = np.empty(is_new.size, np.uint8)
        merged[is_new] = np.frombuffer(pieces[rows].str.join().cast(pl.Binary)[0], np.uint8)
        merged[~is_new] = raw[places[rows.start] : places[rows.stop]]
        return merged.tobytes()

    return in_blocks(block, len(pieces), 1 << 15)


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
    amounts = [name for name in found if name in request.amounts]
    doubtful = [name for name in amounts if numerals.may_be_thousands(pl.Series(sample[name], dtype=pl.String))]
    types |= {found[name]: pl.Int64() for name in doubtful if types[found[name]].is_float()}  # a mark makes it text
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
    point_is_usual = layout.separator in ", "
    for name in doubtful if mark or point_is_usual else ():  # otherwise a later number must settle the mark
        if isinstance(text := cells[name], pl.Series):
            numerals.check_thousands(columns[name], text, mark or ".")
    return Table(layout.header, columns, mark, point_is_usual=point_is_usual)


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
