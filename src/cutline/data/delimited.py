"""CSV and its relatives: cells parted by commas, semicolons, tabs or bars."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.data import headers, numerals, records
from cutline.data.column import Column, Request, Table
from cutline.data.encoding import Text, decode
from cutline.data.frames import column_of
from cutline.data.names import locate
from cutline.data.records import LITERAL_QUOTE, Records

SEPARATORS = "\t;|,"  # with one column the first is taken, so that a decimal comma splits nothing
_HEAD = 1 << 22
_SAMPLE = 200


@dataclass(frozen=True)
class Layout:
    """A file whose header is found and whose records all have the same number of cells."""

    data: bytes
    separator: str
    header: list[str]
    header_end: int
    records: Records

    def line(self, row: int) -> str:
        return _line(self.data, int(self.records.starts[row]))

    def cells(self, row: int) -> list[str]:
        record = self.data[self.records.starts[row] : self.records.ends[row]]
        return _cells([record.decode(errors="replace")], self.separator)[0]


def read(file: BinaryIO, request: Request) -> Table:
    return table_of(lay_out(decode(file.read()), request), request)


def lay_out(text: Text, request: Request) -> Layout:
    data = records.with_line_feeds(text.utf8)
    separator, header, end = _find_header(data, request)
    data, found = records.split(data, end + 1, separator)
    if len(empty := records.blank(data, found, separator)):
        keep = np.ones(len(found.ends), np.bool_)
        keep[empty] = False
        found = found.take(keep)
    layout = Layout(data, separator, header, end, found)
    if len(found.ends) and locate(request.names, header, f"The header at {_line(data, end)}"):
        _check_widths(layout)
        _check_swallowed_lines(layout)
        headers.check_total(layout.cells(-1), layout.line(-1))
    return layout


def table_of(layout: Layout, request: Request) -> Table:
    found = locate(request.names, layout.header)
    if not found or not len(layout.records.ends):
        return Table(layout.header, {name: Column(np.empty(0), name) for name in found})
    starts, ends, _ = layout.records
    sample = _parse(layout, layout.data[starts[0] : ends[:_SAMPLE][-1] + 1], dict.fromkeys(found.values()))
    numbers = [sample[str(found[name])] for name in request.names if name in request.numbers & found.keys()]
    mark = request.decimal or next(filter(None, map(numerals.shown_mark, numbers)), None)

    # Polars converts as it splits, which is quickest, if the sample holds for the whole file.
    types = {at: _plain_type(sample[str(at)], name in request.numbers, mark) for name, at in found.items()}
    body = _body(layout)
    try:
        frame = _parse(layout, body, types, mark)
    except pl.exceptions.ComputeError:
        frame = _parse(layout, body, dict.fromkeys(types))
    if frame.height != len(ends):
        raise InputError("The file's rows cannot be told apart. Check its quote marks, or save it again.")
    columns = {}
    for name, at in found.items():
        series = frame[str(at)]
        if series.dtype == pl.String and name not in request.numbers and LITERAL_QUOTE.encode() in body:
            series = series.str.replace_all(LITERAL_QUOTE, '"', literal=True)
        columns[name] = Column(column_of(series, name).cells, name, place=layout.line, untyped=True)
    return Table(layout.header, columns, mark, point_is_usual=layout.separator == ",")


def _plain_type(sample: pl.Series, numeric: bool, mark: str | None) -> pl.DataType | None:
    if not numeric:
        return pl.Categorical() if False else None
    is_plain = (
        mark
        and sample.to_frame().select(numerals.plain(pl.first(), mark)).null_count().item()
        == sample.null_count()
    )
    return pl.Float64() if is_plain and mark == "." else None


def _parse(
    layout: Layout, body: bytes, types: dict[int, pl.DataType | None], mark: str | None = None
) -> pl.DataFrame:
    """The columns at these positions, each as its type or else as text."""
    schema = {str(at): types.get(at) or pl.String() for at in range(layout.records.widths[0])}
    scan = pl.scan_csv(
        body, has_header=False, separator=layout.separator, schema=schema, truncate_ragged_lines=True
    )
    return scan.select(str(at) for at in types).collect()


def _body(layout: Layout) -> bytes:
    """The records alone, without the header and the blank lines."""
    starts, ends, _ = layout.records
    breaks = np.flatnonzero(starts[1:] - ends[:-1] > 1)
    runs = zip(starts[np.r_[0, breaks + 1]].tolist(), ends[np.r_[breaks, -1]].tolist(), strict=True)
    return b"".join(memoryview(layout.data)[start : end + 1] for start, end in runs)


def _line(data: bytes, position: int) -> str:
    return "line " + str(data.count(b"\n", 0, position) + 1)


def _cells(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the record that starts these lines, and how many lines it takes."""
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    with suppress(csv.Error):
        return next(reader), reader.line_num
    return [], 1


def _find_header(data: bytes, request: Request) -> tuple[str, list[str], int]:
    """The separator, cells and end of the first line that holds most of the requested names."""
    matches = zip(
        range(headers.MAX_TITLE_ROWS + 1), re.compile(rb".*\n").finditer(data, 0, _HEAD), strict=False
    )
    spans = [match.span() for _, match in matches] if b"\n" in data[:_HEAD] else []
    lines = [data[start:end].decode(errors="replace") for start, end in spans]
    best: tuple[tuple[int, int], int, str, list[str], int] | None = None
    for at in range(len(lines)):
        splits = [(separator, *_cells(lines[at:], separator)) for separator in SEPARATORS]
        separator, cells, taken = max(splits, key=lambda s: (headers.fit(s[1], request.names), len(s[1])))
        fit = headers.fit(cells, request.names)
        if any(cell.strip() for cell in cells) and (best is None or fit > best[0]):
            best = fit, at, separator, cells, taken
            if fit[0] == len(request.names):
                break
    if best is None:
        raise InputError("The file has no header and no rows. Check that it was saved in full.")
    (names_held, _), at, separator, cells, taken = best
    if names_held:
        headers.check_titles([_cells([line], separator)[0] for line in lines[:at]], cells, f"line {at + 1}")
    return separator, cells, spans[at + taken - 1][1] - 1


def _check_widths(layout: Layout) -> None:
    """Every row has the header's cells, but for a separator that ends the header alone or every row alike."""
    _, ends, widths = layout.records
    width, expected = int(widths[0]), len(layout.header)
    if (widths == width).all():
        if width <= expected and not any(cell.strip() for cell in layout.header[width:]):
            return
        raw = np.frombuffer(layout.data, np.uint8)
        if width == expected + 1 and (raw[ends - 1 - (raw[ends - 1] == 13)] == ord(layout.separator)).all():
            return
    ragged = np.flatnonzero(widths != expected)
    row = int(ragged[0])
    headers.check_total(layout.cells(row), layout.line(row))
    cure = "Complete the row, or remove it if it is a note or was cut off."
    if widths[row] > expected:
        cure = f"Put quotes round any cell that contains {layout.separator!r}, or remove the extra cells."
    others = f" So do {len(ragged) - 1:,} later rows differ." * (len(ragged) > 1)
    raise InputError(
        f"The header has {expected} cells, but {layout.line(row)} has {widths[row]}.{others} {cure}"
    )


def _check_swallowed_lines(layout: Layout) -> None:
    """Refuse a quoted cell that runs over lines which are each a whole row: two stray quotes have paired."""
    starts, ends, widths = layout.records
    if b'"' not in layout.data:
        return
    feeds = np.flatnonzero(np.frombuffer(layout.data, np.uint8)[starts[0] : ends[-1] + 1] == 10) + starts[0]
    if len(feeds) == len(ends):
        return
    for row in np.flatnonzero(feeds[np.searchsorted(feeds, starts)] < ends).tolist():
        lines = layout.data[starts[row] : ends[row]].split(b"\n")
        if all(line.count(layout.separator.encode()) >= widths[0] - 1 for line in lines if line.strip()):
            raise InputError(
                f"A quote mark opens at {layout.line(row)} and takes the next {len(lines) - 1:,} lines into "
                "one cell, though they look like rows. Close the quote, or remove it."
            )
