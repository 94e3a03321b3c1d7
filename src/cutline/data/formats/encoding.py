"""Bytes as text."""

import codecs
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import filterfalse
from typing import BinaryIO, NamedTuple

from cutline.core.errors import InputError

_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",  # before that of UTF-16, which it starts with
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_WITHOUT_MARK = {"utf-16": "utf-16-le", "utf-32": "utf-32-le"}
"""Python decodes these in blocks only after a byte-order mark. Without one, they take the order of Windows."""
_ASSUMED = {"cp1252": "Windows-1252", "latin_1": "Latin-1"}
_CODECS = ["utf_8", *_ASSUMED]
"""For a file that declares none, from the strictest to the one that takes any byte."""
_JUDGED_AT_ONCE = 1 << 19
NAME_IT = 'Name the file\'s own encoding, as in encoding="windows-1250" (--encoding windows-1250), or save it in UTF-8.'
_NOT_TEXT = (
    "The file is neither text, nor a workbook, Parquet, Arrow, SAS, Stata or SPSS file. Unpack it if it is an archive, "
    "name its encoding (--encoding utf-16-le), or save it as CSV in UTF-8."
)


class Encoding(NamedTuple):
    codec: str
    mark: bytes
    """The byte-order mark that the file starts with, if any."""
    assumed: str | None = None
    """The code page, if it was neither named nor a form of Unicode."""
    is_sound_utf8: bool = False
    """Whether all of the file has been seen to be UTF-8."""


def encoding_of(file: BinaryIO, named: str | None) -> Encoding:
    """The one encoding of the whole file. A byte-order mark outranks the name."""
    start = file.read(1024)
    mark = next(filter(start.startswith, _MARKS), b"")
    if named:
        named = _WITHOUT_MARK.get(codecs.lookup(named).name, named)
    declared = _MARKS.get(mark, named)
    codec = declared or _detected(file)
    text = start.removeprefix(mark).decode(codec, "replace")
    if "\0" in text[:16] or (codec in _ASSUMED and re.match(r"[^\r\n]{0,200}?[\0-\x08]", text)):
        raise InputError(_NOT_TEXT)
    return Encoding(codec, mark) if declared else Encoding(codec, mark, _ASSUMED.get(codec), codec == "utf_8")


def utf8_blocks(file: BinaryIO, encoding: Encoding, size: int, errors: str = "replace") -> Iterator[bytes]:
    """The text after any byte-order mark, in blocks of whole lines. Bytes that the encoding lacks become U+FFFD."""
    file.seek(len(encoding.mark))
    chunks: Iterator[bytes] = iter(partial(file.read, size), b"")
    if not encoding.is_sound_utf8:
        chunks = map(str.encode, codecs.iterdecode(chunks, encoding.codec, errors))
    return _whole_lines(chunks)


def _whole_lines(chunks: Iterable[bytes]) -> Iterator[bytes]:
    rest = b""
    for chunk in chunks:
        if end := chunk.rfind(b"\n") + 1 or chunk.rfind(b"\r", 0, -1) + 1:
            yield b"".join([rest, memoryview(chunk)[:end]])
            rest = b""
        rest += chunk[end:]
    if rest:
        yield rest


def _detected(file: BinaryIO) -> str:
    file.seek(0)
    beyond_ascii = filterfalse(bytes.isascii, iter(partial(file.read, _JUDGED_AT_ONCE), b""))
    return max(map(_fitting, _whole_lines(beyond_ascii)), key=_CODECS.index, default="utf_8")


def _fitting(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is not prose, so the library is given no sample to judge, and says only what decodes.
    return from_bytes(data, steps=1, chunk_size=0, cp_isolation=_CODECS, preemptive_behaviour=False)[0].encoding
