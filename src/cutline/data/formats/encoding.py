"""Bytes as text, and back."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from typing import BinaryIO, NamedTuple

import polars as pl

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data.column import Request, Table

_MARKS = {codecs.BOM_UTF8: "utf-8", codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}
_ASSUMED = {"cp1252": "Windows-1252", "latin_1": "Latin-1"}  # the second takes any byte
_NOT_TEXT = (
    "The file is neither text, nor a workbook, Parquet or Arrow file. Unpack it if it is an archive, "
    "name its encoding (--encoding utf-16-le), or save it as CSV in UTF-8."
)
_CURE = 'Name the file\'s own encoding, as in encoding="windows-1250" (--encoding windows-1250), or save it in UTF-8.'
_MOST_JUDGED = 2_000


class Text(NamedTuple):
    utf8: bytes
    """The text without its byte-order mark."""
    codec: str
    mark: bytes
    assumed: str | None = None
    """The code page, if it was neither named nor a form of Unicode."""


class Rewriting:
    """A text file that is read as UTF-8, in blocks of whole lines, and written again in the encoding that it has."""

    def __init__(self, file: BinaryIO, copy: BinaryIO, size: int, named: str | None) -> None:
        first = decode(file.read(1 << 12), named)
        file.seek(len(first.mark))
        self._file, self._copy, self._size = file, copy, size
        self.text = first._replace(utf8=b"")
        if not (first.mark or named):  # the copy has one encoding, so it must be one that fits every block
            blocks = iter(lambda: file.read(size) + file.readline(size), b"")
            fitting = {_first_that_decodes(block) for block in blocks if not block.isascii()}
            codec = max(fitting, key=["utf_8", *_ASSUMED].index, default="utf_8")
            self.text = Text(b"", codec, b"", _ASSUMED.get(codec))
            file.seek(0)
        self._encoder = codecs.getincrementalencoder(self.text.codec)()
        copy.write(first.mark)

    def blocks(self) -> Iterator[Text]:
        codec, rest = self.text.codec, b""
        decoder = codecs.getincrementaldecoder(codec)()
        try:
            while block := self._file.read(self._size):
                utf8 = block if codec == "utf_8" and block.isascii() else decoder.decode(block).encode()
                if end := utf8.rfind(b"\n") + 1 or utf8.rfind(b"\r") + 1:
                    yield self.text._replace(utf8=b"".join([rest, memoryview(utf8)[:end]]))
                    rest = b""
                rest += utf8[end:]
            if rest := rest + decoder.decode(b"", final=True).encode():
                yield self.text._replace(utf8=rest)
        except UnicodeError:
            raise InputError(f"The file has bytes that are not {codec}, which a copy would lose. {_CURE}") from None

    def write(self, utf8: bytes) -> None:
        try:
            self._copy.write(utf8 if self.text.codec == "utf_8" else self._encoder.encode(utf8.decode()))
        except UnicodeEncodeError as error:
            lacking = quoted(error.object[error.start : error.end])
            raise InputError(
                f"The file's encoding cannot hold {lacking}, which is to be added. Choose another name, or save the "
                "file in UTF-8."
            ) from None


def decode_blocks(file: BinaryIO, size: int, named: str | None) -> Iterator[Text]:
    """The file in blocks of whole lines."""
    known = _MARKS.get(_mark(file.read(3)), named)
    file.seek(0)
    with io.TextIOWrapper(file, known or "latin_1", "replace", newline="") as text:  # Latin-1 keeps every byte
        while block := text.read(size) + text.readline():
            yield Text(block.removeprefix("\ufeff").encode(), known, b"") if known else decode(block.encode("latin_1"))


def decode(data: bytes, named: str | None = None) -> Text:
    """A byte-order mark outranks the name. Bytes that the encoding lacks become U+FFFD."""
    mark = _mark(data)
    known = _MARKS.get(mark, named)
    codec = known or _first_that_decodes(data)
    utf8 = data if not known and codec == "utf_8" else data[len(mark) :].decode(codec, "replace").encode()
    if b"\0" in utf8[:16] or (codec in _ASSUMED and re.match(rb"[^\r\n]{0,200}?[\0-\x08]", utf8)):
        raise InputError(_NOT_TEXT)
    return Text(utf8, codec, mark, None if known else _ASSUMED.get(codec))


def _mark(data: bytes) -> bytes:
    return next(filter(data.startswith, _MARKS), b"")


def _first_that_decodes(data: bytes) -> str:
    from charset_normalizer import from_bytes

    # A table is not prose, so the library is given no sample to judge, and says only what decodes.
    matches = from_bytes(data, steps=1, chunk_size=0, cp_isolation=["utf_8", *_ASSUMED], preemptive_behaviour=False)
    return matches[0].encoding


def with_sound_labels(table: Table, request: Request, text: Text) -> Table:
    """Refuse labels that were not decoded into words, and note an assumed code page if it shaped any."""
    if text.codec == "utf_8" and not request.encoding:  # it decoded without fault
        return table
    read_as, shaped = text.assumed or text.codec, False
    absent = [name for name in request.names if name not in table.columns and not name.isascii()]
    if text.assumed and absent and (odd := [c for c in table.header if not c.isascii() and c not in request.names]):
        raise InputError(f"Read as {read_as}, the header has {quoted(odd[0])} but no {quoted(absent[0])}. {_CURE}")
    ids = (table.columns.keys() - request.names) | set(request.ids)  # they need only be told apart
    for name, column in table.columns.items():
        if name in request.numbers or name in ids or not isinstance(cells := column.cells, pl.Series):
            continue
        foreign = cells.str.contains(r"[^\x00-\x7f]" if text.assumed else "\ufffd")
        for label in cells.filter(foreign).unique(maintain_order=True)[:_MOST_JUDGED]:
            shaped = True
            if not text.assumed or _is_gibberish(label):
                place = column.place((cells == label).arg_true()[0])
                raise InputError(
                    f"Read as {read_as}, the column {quoted(name)} has {quoted(label)} at {place}. {_CURE}"
                )
    return replace(table, encoding=text.assumed) if shaped else table


def _is_gibberish(label: str) -> bool:
    """The library judges prose. It would fault a band such as <£10k and a word such as Créé, so it sees neither."""
    from charset_normalizer import from_bytes

    only_signs = not any(c.isalpha() or unicodedata.category(c) == "Cc" for c in label if not c.isascii())
    plain_words = label.replace(" ", "").isalpha() and re.search("[A-Za-z]", label)
    return not (only_signs or plain_words or from_bytes(label.encode(), cp_isolation=["utf_8"], enable_fallback=False))
