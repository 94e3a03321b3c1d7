"""Where the records of delimited text lie, and how many cells each has.

Polars pads short rows, cuts long ones and stumbles on stray quotes, so the shape is established here first.
Every repair keeps the length of the text, so a position holds in the original too.
"""

import re
from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Ints, in_blocks
from cutline.data.formats import bits

LITERAL_QUOTE = "\x1a"  # stands in for a quote mark that is part of a cell, as in 55" screen
LONGEST_CELL = 1 << 20
"""How far above the end of a block a quoted cell may begin and still be taken to go on in the next."""
_QUOTE, _LF, _CR = b'"\n\r'
_BLOCK = 1 << 19


class Records(NamedTuple):
    starts: Ints
    ends: Ints
    """The position of the line feed that ends each record."""
    widths: Ints
    """The number of cells."""
    heights: Ints
    """The number of lines, which is 1 unless a quoted cell holds a line feed."""

    def text(self, data: bytes, row: int) -> bytes:
        return data[self.starts[row] : self.ends[row]]


def with_line_feeds(data: bytes) -> bytes:
    """The text with a line feed at the end of every line, the last included."""
    raw = np.frombuffer(data, np.uint8)

    def has_lone_return(at: slice) -> bool:
        return bool(((raw[:-1][at] == _CR) & (raw[1:][at] != _LF)).any())

    if b"\r" in data and (data.endswith(b"\r") or any(in_blocks(has_lone_return, len(raw) - 1, _BLOCK))):
        data = re.sub(rb"\r(?!\n)", b"\n", data)
    return data if data.endswith(b"\n") else data + b"\n"


def split(data: bytes, start: int, separator: str, *, last: bool) -> tuple[bytes, Records]:
    """The text with its quotes made regular, and the whole records from `start` on.

    Unless this is the `last` block of its file, some text may be left over for the next.
    """
    must_reach = len(data) if last else len(data) - LONGEST_CELL

    def regular(text: bytes) -> Records | None:
        found, has_strays = _scan(text, start, separator)
        reached = found.ends[-1] + 1 if len(found.ends) else start
        return None if has_strays or reached < must_reach else found

    if (found := regular(data)) is not None:
        return data, found
    if data.find(b'\\"', start) >= 0:  # as Spark and R write a quote mark inside a cell
        doubled = data[:start] + re.sub(rb'\\[\\"]', lambda pair: pair[0][1:] * 2, data[start:])
        if (found := regular(doubled)) is not None:
            return doubled, found
    data = data[:start] + _regular_quotes(data[start:], separator)
    found, _ = _scan(data, start, separator)
    sure = found.ends.searchsorted(must_reach)  # further on, a quote that seems stray may be closed in the next block
    return data, Records(*(part[:sure] for part in found))


def blank_rows(data: bytes, records: Records, separator: str) -> list[int]:
    """The records that hold only separators, spaces and empty quotes."""
    filler = f' \t\r\n"{separator}'.encode()
    raw, is_filler = np.frombuffer(data, np.uint8), np.isin(np.arange(256), list(filler))
    found = np.flatnonzero(is_filler.take(raw.take(records.starts)))
    for step in range(1, 7):  # a few bytes rule out nearly all, at the speed of NumPy
        found = found[is_filler[raw[np.minimum(records.starts[found] + step, records.ends[found])]]]
    return [row for row in found.tolist() if not records.text(data, row).strip(filler)]


def before_line_end(data: bytes, feeds: Ints) -> Ints:
    """Where the lines that end in these line feeds stop, short of any carriage return."""
    return feeds - (np.frombuffer(data, np.uint8)[feeds - 1] == _CR)


def _scan(data: bytes, start: int, separator: str) -> tuple[Records, bool]:
    """The records, and whether any quote mark does other than enclose a whole cell or stand doubled inside one."""
    body = np.frombuffer(data, np.uint8)[start:]
    has_quotes = data.find(b'"', start) >= 0
    wanted = f'{separator}"\r\n'.encode() if has_quotes else separator.encode()

    def scan(at: slice) -> tuple[Ints, ...]:
        return np.flatnonzero(body[at] == _LF) + at.start, *(bits.packed(body[at] == byte) for byte in wanted)

    feeds, *marks = zip(*in_blocks(scan, len(body), _BLOCK), strict=True)
    ends, separators = np.concatenate(feeds), bits.joined(marks[0])
    heights, has_strays = np.ones(len(ends), np.int32), False
    if has_quotes:
        quotes, returns, line_feeds = map(bits.joined, marks[1:])
        inside = bits.running_parity(quotes)
        bare = ~(inside | quotes | separators | returns | line_feeds)
        has_strays = bits.any_follows(bare, quotes) or bits.any_follows(quotes, bare)
        separators &= ~inside
        last_lines = np.flatnonzero(~bits.at(inside, ends))
        ends, heights = ends[last_lines], np.diff(last_lines, prepend=-1)
    widths = np.diff(bits.running_count(separators, ends), prepend=0) + 1
    bounds = np.concatenate([[-1], ends]) + start
    return Records(bounds[:-1] + 1, bounds[1:], widths, heights), has_strays


def _regular_quotes(data: bytes, separator: str) -> bytes:
    """Spaces round a quoted cell move inside it, and a quote mark that encloses no cell becomes literal."""

    def mend(match: re.Match[bytes]) -> bytes:
        return LITERAL_QUOTE.encode() if match[0] == b'"' else b'"%b%b%b"' % match.groups()

    within_cell = rf"[^{separator}\r\n]"
    return re.sub(rf'(?<!{within_cell})( *+)"((?:[^"]++|"")*+)"( *+)(?!{within_cell})|"'.encode(), mend, data)
