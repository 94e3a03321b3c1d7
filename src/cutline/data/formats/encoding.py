"""Bytes as text."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from cutline.core.errors import InputError

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ASSUMED = {"cp1252": "Windows-1252", "latin_1": "Latin-1"}
CODECS = ["utf_8", *_ASSUMED]
"""For a file that declares none, from the strictest to the one that takes any byte."""
NAME_IT = 'Name the file\'s own encoding, as in encoding="windows-1250" (--encoding windows-1250), or save it in UTF-8.'
_NOT_TEXT = (
    "The file is neither text, nor a workbook, Parquet, Arrow, SAS, Stata or SPSS file. Unpack it if it is an archive, "
    "name its encoding (--encoding utf-16-le), or save it as CSV in UTF-8."
)


class Text(NamedTuple):
    utf8: bytes
    """The text without its byte-order mark."""
    codec: str
    mark: bytes
    assumed: str | None = None
    """The code page, if it was neither named nor a form of Unicode."""


def decode(data: bytes, named: str | None = None) -> Text:
    """A byte-order mark outranks the name. Bytes that the encoding lacks become U+FFFD."""
    mark = _mark(data)
    known = _MARKS.get(mark, named)
    codec = known or _detected(data)
    utf8 = data if not known and codec == "utf_8" else data[len(mark) :].decode(codec, "replace").encode()
    if b"\0" in utf8[:16] or (codec in _ASSUMED and re.match(rb"[^\r\n]{0,200}?[\0-\x08]", utf8)):
        raise InputError(_NOT_TEXT)
    return Text(utf8, codec, mark, None if known else _ASSUMED.get(codec))


def decode_blocks(file: BinaryIO, size: int, named: str | None) -> Iterator[Text]:
    """The file in blocks of whole lines."""
    mark = _mark(file.read(3))
    known = _MARKS.get(mark, named)
    file.seek(len(mark))
    with io.TextIOWrapper(file, known or "latin_1", "replace", newline="") as text:  # Latin-1 keeps every byte
        while block := text.read(size) + text.readline():
            yield Text(block.encode(), known, mark) if known else decode(block.encode("latin_1"))


def _mark(data: bytes) -> bytes:
    return next(filter(data.startswith, _MARKS), b"")


def _detected(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is not prose, so the library is given no sample to judge, and says only what decodes.
    return from_bytes(data, steps=1, chunk_size=0, cp_isolation=CODECS, preemptive_behaviour=False)[0].encoding
