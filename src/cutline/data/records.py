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
_BLOCK = 1 << 18


class Records(NamedTuple):
    starts: Ints
    ends: Ints
    """The position of each record's line feed."""
    widths: Ints

    def take(self, keep: Bools) -> "Records":
        return Records(self.starts[keep], self.ends[keep], self.widths[keep])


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
    if (records := _scan(data, start, separator)) is None:
        data = data[:start] + _regular_quotes(data[start - 1 :], separator)[1:]
        records = _scan(data, start, separator)
    assert records is not None
    return data, records


def blank(data: bytes, records: Records, separator: str) -> Ints:
    """The positions of the records that hold nothing but separators, spaces and empty quotes."""
    filler = f' \t\r\n"{separator}'.encode()
    raw, is_filler = np.frombuffer(data, np.uint8), _table(filler)
    found = np.flatnonzero(is_filler.take(raw.take(records.starts)))
    for step in range(1, 8):  # a few bytes rule out nearly all, at the speed of NumPy
        found = found[is_filler[raw[np.minimum(records.starts[found] + step, records.ends[found])]]]
    spans = zip(records.starts[found].tolist(), records.ends[found].tolist(), strict=True)
    return found[np.array([not data[start:end].strip(filler) for start, end in spans], np.bool_)]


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

    def scan(at: slice) -> tuple[NDArray[np.intp], NDArray[np.intp], int] | None:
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
        return found.take(last) + offset, last, len(found)

    scanned = in_blocks(scan, len(body), _BLOCK)
    blocks = [block for block in scanned if block is not None]
    if len(blocks) < len(scanned):
        return None
    cells_before = np.cumsum([0] + [cells for _, _, cells in blocks[:-1]])
    ends = np.concatenate([[start - 1], *(ends for ends, _, _ in blocks)])
    last = np.concatenate([[-1], *(last + n for (_, last, _), n in zip(blocks, cells_before, strict=True))])
    return Records(ends[:-1] + 1, ends[1:], np.diff(last))


def _regular_quotes(data: bytes, separator: str) -> bytes:
    """Spaces round a quoted cell move inside it, and a quote mark that encloses no cell becomes literal."""

    def mend(match: re.Match[bytes]) -> bytes:
        return LITERAL_QUOTE.encode() if match[0] == b'"' else b'"%b%b%b"' % match.groups()

    edge = rf"[{separator}\r\n]"
    return re.sub(rf'(?<={edge})( *+)"((?:[^"]++|"")*+)"( *+)(?={edge})|"'.encode(), mend, data)
