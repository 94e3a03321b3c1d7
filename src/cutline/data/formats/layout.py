"""The shape of delimited text: its separator, its header, and rows that all match the header."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from cutline.core.errors import InputError
from cutline.data.formats import headers, records, totals
from cutline.data.formats.records import Records
from cutline.data.names import locate

SEPARATORS = ",;\t|"
_HEAD = 1 << 22
_SAMPLE = 100
_QUOTED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')  # as R writes them: only then does a space part cells


@dataclass(frozen=True)
class Layout:
    data: bytes
    """UTF-8 with regular quotes and line ends."""
    separator: str
    header: list[str]
    header_end: int
    records: Records
    """The rows below the header that are not blank."""
    skipped: int = 0
    """In a block of a file, the lines left out between the header and these rows."""
    row_names: bool = False
    """Whether the first cell of the header is not in the file."""

    def line(self, row: int) -> str:
        return _line(self.data, int(self.records.after[row]) + 1, self.skipped)

    def cells(self, row: int) -> list[str]:
        return _cells([self.records.text(self.data, row).decode()], self.separator)[0]

    def sample(self) -> list[list[str]]:
        return [self.cells(row) for row in range(len(self.records.ends[:_SAMPLE]))]

    @property
    def header_place(self) -> str:
        return _line(self.data, self.header_end)


def lay_out(utf8: bytes, names: tuple[str, ...], skipped: int = 0, stop: int | None = None) -> Layout:
    """Takes as header the first line that holds most of `names`, which also settles the separator.

    In a block of a file that goes on, only the rows that end before `stop` are taken.
    """
    data = records.with_line_feeds(utf8)
    separator, header, end = _find_header(data, names)
    if len(header) == 1 and data.find(b",", end) >= 0:
        separator = ";"  # a lone column's commas are in its numbers
    data, found = records.split(data, end + 1, separator)
    found = records.without_blanks(data, found, separator)
    if stop is not None:  # the last row always waits for the next block, since it may be the last of the file
        found = Records(*(part[:-1][: found.ends.searchsorted(stop)] for part in found))
    layout = Layout(data, separator, header, end, found, skipped)
    if len(found.ends) and _has_row_names(layout):
        layout = replace(layout, header=["", *header], row_names=True)
    used = locate(names, header, f"The header at {layout.header_place}", identical=lambda positions: True)
    headers.check_header(layout.header, names, layout.sample(), layout.header_place)
    if used and len(found.ends):
        _check_widths(layout)
        _check_swallowed_lines(layout)
        totals.check_text(
            data, found.after, found.ends, separator, totals.Grid(len(found.ends), layout.cells, layout.line)
        )
        if stop is None:
            headers.check_total(layout.cells(-1), lambda: layout.line(-1))
    return layout


def _line(data: bytes, position: int, skipped: int = 0) -> str:
    return f"line {records.lines_before(data, position) + skipped + 1}"


def _cells(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the record that starts these lines, and how many lines it takes."""
    for strict in (True, False):  # a quote that is never closed must not take the lines below with it
        reader = csv.reader(
            lines if strict else lines[:1], delimiter=separator, skipinitialspace=separator != " ", strict=strict
        )
        with suppress(csv.Error):
            return next(reader), reader.line_num
    return [], 1


def _find_header(data: bytes, names: tuple[str, ...]) -> tuple[str, list[str], int]:
    """The header's separator, its cells, and the position of the line feed that ends it."""
    head = re.compile(rb".*\n").finditer(data, 0, data.rfind(b"\n", 0, _HEAD) + 1)
    spans = [match.span() for match in islice(head, headers.MAX_TITLE_ROWS + 1)]
    lines = [data[start:end].decode() for start, end in spans]
    best: tuple[tuple[int, int], int, str, list[str], int] | None = None
    for at in range(len(lines)):
        separators = " " if _QUOTED_NAMES.fullmatch(lines[at]) else SEPARATORS
        splits = [(separator, *_cells(lines[at:], separator)) for separator in separators]
        separator, cells, taken = max(splits, key=lambda s: (headers.fit(s[1], names), len(s[1])))
        fit = headers.fit(cells, names)
        if any(cell.strip() for cell in cells) and (best is None or fit > best[0]):
            best = fit, at, separator, cells, taken
            if fit[0] == len(names):
                break
    if best is None:
        raise InputError("The file has no header and no rows. Check that it was saved in full.")
    (names_held, _), at, separator, cells, taken = best
    if names_held:
        headers.check_titles([_cells([line], separator)[0] for line in lines[:at]], cells, f"line {at + 1}")
    return separator, cells, spans[at + taken - 1][1] - 1


def _has_row_names(layout: Layout) -> bool:
    """Whether each row starts with a quoted name that the quoted header has no cell for, as R writes a table."""
    (after, ends, widths), raw = layout.records, np.frombuffer(layout.data, np.uint8)
    if widths[0] != len(layout.header) + 1 or not layout.data[: layout.header_end].rstrip().endswith(b'"'):
        return False
    closed = raw[records.before_line_end(layout.data, ends) - 1] == ord(layout.separator)
    return bool((raw[after + 1] == ord('"')).all() and not closed.all())


def _check_widths(layout: Layout) -> None:
    """Every row has the header's cells, but for a separator that ends the header alone or every row alike."""
    widths = layout.records.widths
    width, expected = int(widths[0]), len(layout.header)
    if (widths == width).all():
        if width <= expected and not any(cell.strip() for cell in layout.header[width:]):
            return
        if width == expected + 1:
            last = records.before_line_end(layout.data, layout.records.ends) - 1
            if (np.frombuffer(layout.data, np.uint8)[last] == ord(layout.separator)).all():
                return
    ragged = np.flatnonzero(widths != expected)
    row = int(ragged[0])
    headers.check_total(layout.cells(row), lambda: layout.line(row))
    cure = "Complete the row, or remove it if it is a note or was cut off."
    if widths[row] > expected:
        cure = f"Put quotes round any cell that contains {layout.separator!r}, or remove the extra cells."
    others = f" (the first of {len(ragged):,} rows that differ)" if len(ragged) > 1 else ""
    raise InputError(f"The header has {expected} cells, but {layout.line(row)} has {widths[row]}{others}. {cure}")


def _check_swallowed_lines(layout: Layout) -> None:
    """Refuse a quoted cell that runs over lines which are each a whole row: two stray quotes have paired."""
    after, ends, widths = layout.records
    if b'"' not in layout.data:
        return
    above, to_the_end = (records.lines_before(layout.data, int(at)) for at in (after[0], ends[-1]))
    if to_the_end - above == len(ends):
        return
    feeds = np.flatnonzero(np.frombuffer(layout.data, np.uint8) == ord("\n"))
    for row in np.flatnonzero(feeds[np.searchsorted(feeds, after) + 1] < ends).tolist():
        lines = layout.records.text(layout.data, row).split(b"\n")
        if all(line.count(layout.separator.encode()) >= widths[0] - 1 for line in lines if line.strip()):
            raise InputError(
                f"A quote mark at {layout.line(row)} makes one row of {len(lines):,} lines that each look "
                "like a row. Close the quote, or remove it."
            )
