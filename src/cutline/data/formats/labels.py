"""Labels that the wrong code page has garbled."""

import re
import unicodedata
from dataclasses import replace

import polars as pl

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data.column import Request, Table
from cutline.data.formats.encoding import NAME_IT, Encoding

_MOST_JUDGED = 2_000


def with_sound_labels(table: Table, request: Request, encoding: Encoding) -> Table:
    """Refuse labels that were not decoded into words, and note an assumed code page if it shaped any."""
    if encoding.is_sound_utf8:
        return table
    read_as, shaped = encoding.assumed or encoding.codec, False
    absent = [name for name in request.names if name not in table.columns and not name.isascii()]
    if encoding.assumed and absent and (odd := [c for c in table.header if not c.isascii() and c not in request.names]):
        raise InputError(f"Read as {read_as}, the header has {quoted(odd[0])} but no {quoted(absent[0])}. {NAME_IT}")
    ids = (table.columns.keys() - request.names) | set(request.ids)  # they need only be told apart
    for name, column in table.columns.items():
        if name in request.numbers or name in ids or not isinstance(cells := column.cells, pl.Series):
            continue
        foreign = cells.str.contains(r"[^\x00-\x7f]" if encoding.assumed else "\ufffd")
        for label in cells.filter(foreign).unique(maintain_order=True)[:_MOST_JUDGED]:
            shaped = True
            if not encoding.assumed or _is_gibberish(label):
                place = column.place((cells == label).arg_true()[0])
                raise InputError(
                    f"Read as {read_as}, the column {quoted(name)} has {quoted(label)} at {place}. {NAME_IT}"
                )
    return replace(table, encoding=encoding.assumed) if shaped else table


def _is_gibberish(label: str) -> bool:
    """The library judges prose. It would fault a band such as <£10k and a word such as Créé, so it sees neither."""
    from charset_normalizer import from_bytes

    foreign = [c for c in label if not c.isascii()]
    only_signs = not any(c.isalpha() or unicodedata.category(c) == "Cc" for c in foreign)
    plain_words = all(map(str.isalpha, foreign)) and re.search("[A-Za-z]", label)
    return not (only_signs or plain_words or from_bytes(label.encode(), cp_isolation=["utf_8"], enable_fallback=False))
