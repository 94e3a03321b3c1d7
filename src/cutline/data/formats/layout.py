"""The shape of delimited text: its separator, its header, and rows that all match the header."""

import csv
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints, idle_cores
from cutline.core.errors import InputError
from cutline.data.formats import headers, records
from cutline.data.formats.records import Records
from cutline.data.formats.totals import Grid, Totals
from cutline.data.names import locate

SEPARATORS = ",;\t|"
_HEAD = 1 << 22
_SAMPLE = 100
_QUOTED_NAMES = re.compile(r'"[^"]*"(?: "[^"]*")+\s*')  # as R writes them: only then does a space part cells
_NOT_BLANK = re.compile(rf'[^\s"{SEPARATORS}]'.encode())


class Header(NamedTuple):
    cells: list[str]
    separator: str
    line: int
    """The number of its last line."""
    end: int
    """The position of the line feed that ends it."""
    row_names: bool = False
    """Whether its first cell is not in the file."""

    @property
    def place(self) -> str:
        return f"line {self.line}"


@dataclass(frozen=True)
class Layout:
    """A block of a file."""

    header: Header
    text: bytes
    """As the file has it, but in UTF-8."""
    data: bytes
    """The same with regular quotes and line ends."""
    records: Records
    """The rows below the header that are not blank."""
    lines: range | Ints
    """The number of the line in the file on which each row starts."""
    end: int
    """Where the next block starts, which is short of the text's end if that lies in a quoted cell."""
    next_line: int
    last: bool

    def place(self, row: int) -> str:
        return f"line {self.lines[row]}"

    def cells(self, row: int) -> list[str]:
        return _cells([self.records.text(self.data, row).decode()], self.header.separator)[0]

    def sample(self) -> list[list[str]]:
        return [self.cells(row) for row in range(min(_SAMPLE, len(self.lines)))]


@contextmanager
def lay_out(texts: Iterable[bytes], names: tuple[str, ...]) -> Iterator[Iterator[Layout]]:
    """A file's blocks of lines as checked blocks of rows. A block is empty only if the file has no rows.

    The header is the first line that holds most of `names`. While one block is in use, a thread prepares the next.
    """
    layouts = _checked(_blocks(texts, names), names)

    def one_ahead() -> Iterator[Layout]:
        layout = next(layouts)
        while not layout.last:
            following = thread.submit(next, layouts)
            yield layout
            layout = following.result()
        yield layout

    with ThreadPoolExecutor(1) as thread:
        yield one_ahead() if idle_cores() > 1 else layouts


def _checked(layouts: Iterator[Layout], names: tuple[str, ...]) -> Iterator[Layout]:
    totals = Totals()
    for number, layout in enumerate(layouts):
        header, size = layout.header, len(layout.lines)
        used = locate(names, header.cells, f"The header at {header.place}", identical=lambda positions: True)
        if number == 0:
            headers.check_header(header.cells, names, layout.sample(), header.place)
        if used and size:
            _check_widths(layout)
            _check_swallowed_lines(layout)
            totals.search_text(layout.data, layout.records, header.separator, Grid(size, layout.cells, layout.place))
            if layout.last:
                totals.check()
                headers.check_total(layout.cells(-1), layout.place(-1))
        yield layout


def _blocks(texts: Iterable[bytes], names: tuple[str, ...]) -> Iterator[Layout]:
    """A short end of the file stays with the block before, since a row is judged beside its neighbours."""
    held, above = b"", None
    for following in texts:
        if min(len(held), len(following)) > records.LONGEST_CELL and _NOT_BLANK.search(following):
            layout = _block(held, names, above, last=False)
            if len(layout.lines):
                yield layout
                held, above = held[layout.end :], layout
        held += following
    yield _block(held, names, above, last=True)


def _block(text: bytes, names: tuple[str, ...], above: Layout | None, *, last: bool) -> Layout:
    data = records.with_line_feeds(text)
    header = above.header if above else _find_header(data, names)
    start, line = (0, above.next_line) if above else (header.end + 1, header.line + 1)
    data, found = records.split(data, start, header.separator, last=last)
    end = int(found.ends[-1]) + 1 if len(found.ends) else start
    next_line = line + int(found.heights.sum())
    lines: range | Ints = range(line, next_line)
    blank = records.blank_rows(data, found, header.separator)
    if blank or len(lines) > len(found.ends):
        lines = np.delete(line + found.heights.cumsum() - found.heights, blank)
        found = Records(*(np.delete(part, blank) for part in found))
    layout = Layout(header, text, data, found, lines, end, next_line, last)
    if not above and len(lines) and _has_row_names(layout):
        return replace(layout, header=header._replace(cells=["", *header.cells], row_names=True))
    return layout


def _cells(lines: list[str], separator: str) -> tuple[list[str], int]:
    """The cells of the record that starts these lines, and how many lines it takes."""
    for strict in (True, False):  # a quote that is never closed must not take the lines below with it
        reader = csv.reader(
            lines if strict else lines[:1], delimiter=separator, skipinitialspace=separator != " ", strict=strict
        )
        with suppress(csv.Error):
            return next(reader), reader.line_num
    return [], 1


def _find_header(data: bytes, names: tuple[str, ...]) -> Header:
    head = re.compile(rb".*\n").finditer(data, 0, data.rfind(b"\n", 0, _HEAD) + 1)
    spans = [match.span() for match in islice(head, headers.MAX_TITLE_ROWS + 1)]
    lines = [data[start:end].decode() for start, end in spans]
    best, best_fit, titles = None, (-1, -1), 0
    for at in range(len(lines)):
        separators = " " if _QUOTED_NAMES.fullmatch(lines[at]) else SEPARATORS
        splits = [(separator, *_cells(lines[at:], separator)) for separator in separators]
        separator, cells, taken = max(splits, key=lambda s: (headers.fit(s[1], names), len(s[1])))
        fit = headers.fit(cells, names)
        if any(cell.strip() for cell in cells) and fit > best_fit:
            best, best_fit, titles = Header(cells, separator, at + taken, spans[at + taken - 1][1] - 1), fit, at
            if fit[0] == len(names):
                break
    if best is None:
        raise InputError("The file has no header and no rows. Check that it was saved in full.")
    if best_fit[0]:
        above = [_cells([line], best.separator)[0] for line in lines[:titles]]
        headers.check_titles(above, best.cells, f"line {titles + 1}")
    if len(best.cells) == 1 and data.find(b",", best.end) >= 0:
        return best._replace(separator=";")  # a lone column's commas are in its numbers
    return best


def _has_row_names(layout: Layout) -> bool:
    """Whether each row starts with a quoted name that the quoted header has no cell for, as R writes a table."""
    header, rows = layout.header, layout.records
    if rows.widths[0] != len(header.cells) + 1 or not layout.data[: header.end].rstrip().endswith(b'"'):
        return False
    first_bytes = np.frombuffer(layout.data, np.uint8)[rows.starts]
    return bool((first_bytes == ord('"')).all()) and not _all_end_in_separator(layout)


def _all_end_in_separator(layout: Layout) -> bool:
    last = records.before_line_end(layout.data, layout.records.ends) - 1
    return bool((np.frombuffer(layout.data, np.uint8)[last] == ord(layout.header.separator)).all())


def _check_widths(layout: Layout) -> None:
    """Every row has the header's cells, but for a separator that ends the header alone or every row alike."""
    header, widths = layout.header, layout.records.widths
    width, expected = int(widths[0]), len(header.cells)
    if (widths == width).all():
        if width <= expected and not any(cell.strip() for cell in header.cells[width:]):
            return
        if width == expected + 1 and _all_end_in_separator(layout):
            return
    ragged = np.flatnonzero(widths != expected)
    row = int(ragged[0])
    headers.check_total(layout.cells(row), layout.place(row))
    cure = "Complete the row, or remove it if it is a note or was cut off."
    if widths[row] > expected:
        cure = f"Put quotes round any cell that contains {header.separator!r}, or remove the extra cells."
    count = f"{len(ragged):,}" if layout.last else f"{len(ragged):,} or more"
    others = f" (the first of {count} rows that differ)" if len(ragged) > 1 else ""
    raise InputError(f"The header has {expected} cells, but {layout.place(row)} has {widths[row]}{others}. {cure}")


def _check_swallowed_lines(layout: Layout) -> None:
    """Refuse a quoted cell that runs over lines which are each a whole row: two stray quotes have paired."""
    rows, separator = layout.records, layout.header.separator.encode()
    for row in np.flatnonzero(rows.heights > 1).tolist():
        lines = rows.text(layout.data, row).split(b"\n")
        if all(line.count(separator) >= rows.widths[0] - 1 for line in lines if line.strip()):
            raise InputError(
                f"A quote mark at {layout.place(row)} makes one row of {len(lines):,} lines that each look "
                "like a row. Close the quote, or remove it."
            )
