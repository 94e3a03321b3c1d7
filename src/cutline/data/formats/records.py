"""Where the records of delimited text lie, and how many cells each has.

Polars pads short rows, cuts long ones and stumbles on stray quotes, so the shape is established here first.
Every repair keeps the length of the text, so a position holds in the original too.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Ints, in_blocks

LITERAL_QUOTE = "\x1a"  # stands in for a quote mark that is part of a cell, as in 55" screen
_QUOTE, _LF, _CR = b'"\n\r'
_BLOCK = 1 << 19


class Records(NamedTuple):
    """Each record lies after one line feed and ends with another. These are their positions."""

    after: Ints
    ends: Ints
    widths: Ints

    def text(self, data: bytes, row: int) -> bytes:
        return data[self.after[row] + 1 : self.ends[row]]


def with_line_feeds(data: bytes) -> bytes:
    """The text with a line feed at the end of every line, the last included."""
    raw = np.frombuffer(data, np.uint8)

    def has_lone_return(at: slice) -> bool:
        return bool(((raw[:-1][at] == _CR) & (raw[1:][at] != _LF)).any())

    if b"\r" in data and (data.endswith(b"\r") or any(in_blocks(has_lone_return, len(raw) - 1, _BLOCK))):
        data = re.sub(rb"\r(?!\n)", b"\n", data)
    return data if data.endswith(b"\n") else data + b"\n"


def split(data: bytes, start: int, separator: str) -> tuple[bytes, Records]:
    """The records from `start` on, and the text with its quotes made regular."""
    records = _scan(data, start, separator)
    if records is None and data.find(b'\\"', start) >= 0:  # as Spark and R write a quote mark inside a cell
        doubled = data[:start] + re.sub(rb'\\[\\"]', lambda pair: pair[0][1:] * 2, data[start:])
        if (records := _scan(doubled, start, separator)) is not None:
            return doubled, records
    if records is None:
        data = data[:start] + _regular_quotes(data[start - 1 :], separator)[1:]
        records = _scan(data, start, separator)
    assert records is not None
    return data, records


def without_blanks(data: bytes, records: Records, separator: str) -> Records:
    """The records that hold more than separators, spaces and empty quotes."""
    filler = f' \t\r\n"{separator}'.encode()
    raw, is_filler = np.frombuffer(data, np.uint8), _table(filler)

    def blank_among(rows: slice) -> list[int]:
        after, ends = records.after[rows], records.ends[rows]
        found = np.flatnonzero(is_filler.take(raw.take(after + 1)))
        for step in range(2, 8):  # a few bytes rule out nearly all, at the speed of NumPy
            found = found[is_filler[raw[np.minimum(after[found] + step, ends[found])]]]
        return [row for row in (found + rows.start).tolist() if not records.text(data, row).strip(filler)]

    blank = [row for rows in in_blocks(blank_among, len(records.ends)) for row in rows]
    return Records(*(np.delete(part, blank) for part in records)) if blank else records


def lines_before(data: bytes, position: int) -> int:
    raw = np.frombuffer(data, np.uint8)
    return int(sum(in_blocks(lambda at: np.count_nonzero(raw[at] == _LF), position, _BLOCK)))


def before_line_end(data: bytes, feeds: Ints) -> Ints:
    """Where the lines that end in these line feeds stop, short of any carriage return."""
    return feeds - (np.frombuffer(data, np.uint8)[feeds - 1] == _CR)


def _table(members: bytes) -> Bools:
    table = np.zeros(256, np.bool_)
    table[list(members)] = True
    return table


def _scan(data: bytes, start: int, separator: str) -> Records | None:
    """None if a quote mark does anything but enclose a whole cell or stand doubled inside one."""
    raw = np.frombuffer(data, np.uint8)
    body, beside_quote = raw[start:], _table(f'\r\n"{separator}'.encode())
    quotes_before = None
    if data.find(b'"', start) >= 0:
        counts = in_blocks(lambda at: np.count_nonzero(body[at] == _QUOTE), len(body), _BLOCK)
        quotes_before = np.cumsum([0, *counts])
        if quotes_before[-1] % 2:
            return None

    def scan(at: slice) -> tuple[NDArray[np.intp], NDArray[np.int32]] | None:
        """A block's line feeds, and the cells that end up to each of them and after the last."""
        block, offset = body[at], start + at.start
        marks = (block == _LF) | (block == ord(separator))
        if quotes_before is None:
            found = np.flatnonzero(marks)
        else:
            found = np.flatnonzero(marks | (block == _QUOTE))
            is_quote = block.take(found) == _QUOTE
            inside = np.logical_xor.accumulate(is_quote) ^ bool(quotes_before[at.start // _BLOCK] % 2)
            outer_side = found[is_quote] + np.where(inside[is_quote], offset - 1, offset + 1)
            if not beside_quote.take(raw.take(outer_side)).all():
                return None
            found = found[~(inside | is_quote)]
        last = np.flatnonzero(block.take(found) == _LF)
        return found.take(last) + offset, np.diff(last, prepend=-1, append=len(found) - 1).astype(np.int32)

    ends, widths, carried = [np.array([start - 1])], [], 0
    for scanned in in_blocks(scan, len(body), _BLOCK):
        if scanned is None:
            return None
        feeds, cells = scanned
        cells[0] += carried
        ends.append(feeds)
        widths.append(cells[:-1])
        carried = cells[-1]
    bounds = np.concatenate(ends)
    return Records(bounds[:-1], bounds[1:], np.concatenate(widths))


def _regular_quotes(data: bytes, separator: str) -> bytes:
    """Spaces round a quoted cell move inside it, and a quote mark that encloses no cell becomes literal."""

    def mend(match: re.Match[bytes]) -> bytes:
        return LITERAL_QUOTE.encode() if match[0] == b'"' else b'"%b%b%b"' % match.groups()

    edge = rf"[{separator}\r\n]"
    return re.sub(rf'(?<={edge})( *+)"((?:[^"]++|"")*+)"( *+)(?={edge})|"'.encode(), mend, data)
