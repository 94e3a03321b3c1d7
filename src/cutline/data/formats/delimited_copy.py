"""A copy of delimited text with columns added, and every other byte as it was."""

import operator
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from itertools import chain, repeat
from typing import BinaryIO

import numpy as np
import polars as pl

from cutline.core.arrays import Ints, in_blocks
from cutline.core.parsing import FORMULA_START
from cutline.data import numerals
from cutline.data.addition import Added, Addition
from cutline.data.column import Coded
from cutline.data.formats import delimited, records
from cutline.data.formats.layout import Layout, lay_out
from cutline.data.formats.rewriting import Rewriting
from cutline.data.frames import as_series


def extend(file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
    rewriting, mark = Rewriting(file, copy, delimited.BLOCK, addition.request.encoding), ""
    with lay_out(rewriting.blocks(), addition.request.names) as layouts:
        for number, layout in enumerate(layouts):
            added, start = addition.values(delimited.block_table(layout, addition.request, rewriting.encoding)), 0
            if number == 0:
                mark = addition.request.decimal or _mark_elsewhere(layout)
                start = _write_header(layout, added, rewriting)
            _write_rows(layout, start, added.values(), mark, rewriting)


def _write_header(layout: Layout, names: Iterable[str], rewriting: Rewriting) -> int:
    """Gives the position in the text up to which it has been copied."""
    header = layout.header
    (end,) = records.before_line_end(layout.data, np.array([header.end]))
    cells = [header.separator + _cell(name, header.separator, quote=header.row_names) for name in names]
    rewriting.write(layout.text[:end] + "".join(cells).encode())
    return int(end)


def _write_rows(layout: Layout, start: int, added: Iterable[Added], mark: str, rewriting: Rewriting) -> None:
    separator = layout.header.separator
    # A row may end in a separator already, or lack the one that ends the header.
    gap = separator * (len(layout.header.cells) + 1 - int(layout.records.widths.max(initial=0)))
    leads = chain([gap], repeat(separator))
    columns = [_cells(values, separator, mark, lead) for values, lead in zip(added, leads, strict=False)]
    places = np.r_[start, records.before_line_end(layout.data, layout.records.ends)]
    for part in _inserted(layout.text, places, reduce(operator.add, columns)):
        rewriting.write(part)
    rewriting.write(layout.text[places[-1] : layout.end])


def _cell(text: str | None, separator: str, *, quote: bool = False) -> str:
    spaced = separator == " "
    if text is None:
        return "NA" if spaced else ""
    text = re.sub(FORMULA_START, r"'\1", text)
    plain = not (quote or spaced or set(text) & set(f'"\r\n{separator}'))
    return text if plain else '"' + text.replace('"', '""') + '"'


def _cells(values: Added, separator: str, mark: str, lead: str) -> pl.Series:
    """A new column as the file would write it, each cell after the `lead`."""
    if isinstance(values, Coded):
        return as_series(replace(values, values=[lead + _cell(value, separator) for value in values.values]))
    cells = pl.first().cast(pl.String)
    if mark == ",":
        cells = cells.str.replace(".", ",", literal=True)
        cells = '"' + cells + '"' if separator == "," else cells
    query = as_series(values).to_frame().lazy().select(lead + cells.fill_null(_cell(None, separator)))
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
    return "," if commas and (layout.header.separator != "," or numerals.shown_mark(commas) == ",") else "."
