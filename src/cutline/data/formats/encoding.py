"""Bytes as text, and back."""

import codecs
import io
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from cutline.core.errors import InputError

_NOT_TEXT = (
    "The file is neither text in UTF-8, UTF-16 or Windows-1252, nor a workbook, Parquet or Arrow "
    "file. Unpack it if it is an archive, or save it as CSV in UTF-8."
)


class Text(NamedTuple):
    utf8: bytes
    """The text without its byte-order mark."""
    codec: str
    mark: bytes

    def encode(self, utf8: bytes) -> bytes:
        """Other text in the encoding that this came in."""
        return self.mark + (utf8 if self.codec == "utf_8" else utf8.decode().encode(self.codec))


def decode_blocks(file: BinaryIO, size: int) -> Iterator[bytes]:
    """The file as UTF-8, in blocks of whole lines."""
    wide = file.read(2) in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    file.seek(0)
    with io.TextIOWrapper(file, "utf_16" if wide else "latin_1", newline="") as text:  # Latin-1 keeps every byte
        try:
            while block := text.read(size) + text.readline():
                yield block.encode() if wide else decode(block.encode("latin_1")).utf8
        except UnicodeError:
            raise InputError(_NOT_TEXT) from None


def decode(data: bytes) -> Text:
    from charset_normalizer import from_bytes

    # A table is not prose, so the library is asked only what decodes, not what reads well.
    encodings = ["utf_8", "utf_16", "cp1252"]
    match = from_bytes(data, steps=1, chunk_size=4, cp_isolation=encodings, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match)[:16]:
        raise InputError(_NOT_TEXT)
    if match.encoding == "utf_8":
        return Text(data.removeprefix(codecs.BOM_UTF8), "utf_8", codecs.BOM_UTF8 * match.bom)
    if match.encoding == "utf_16":
        codec = "utf_16_be" if data.startswith(codecs.BOM_UTF16_BE) else "utf_16_le"
        return Text(str(match).encode(), codec, data[:2])
    return Text(str(match).encode(), match.encoding, b"")
