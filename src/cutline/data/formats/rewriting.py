"""Copying a text file in the encoding that it has."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data.formats.encoding import CODECS, NAME_IT, Text, decode


class Rewriting:
    """A text file that is read as UTF-8, in blocks of whole lines, and written again as it came."""

    def __init__(self, file: BinaryIO, copy: BinaryIO, size: int, named: str | None) -> None:
        self._file, self._copy, self._size = file, copy, size
        self.text = decode(file.read(1 << 12), named)._replace(utf8=b"")
        if not (self.text.mark or named):  # the copy has one encoding, so it must be one that fits every block
            file.seek(0)
            blocks = iter(lambda: file.read(size) + file.readline(size), b"")
            fitting = (decode(block)._replace(utf8=b"") for block in blocks if not block.isascii())
            self.text = max(fitting, key=lambda text: CODECS.index(text.codec), default=decode(b""))
        self._encoder = codecs.getincrementalencoder(self.text.codec)()
        copy.write(self.text.mark)

    def blocks(self) -> Iterator[Text]:
        codec, rest = self.text.codec, b""
        self._file.seek(len(self.text.mark))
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
            raise InputError(f"The file has bytes that are not {codec}, which a copy would lose. {NAME_IT}") from None

    def write(self, utf8: bytes) -> None:
        try:
            self._copy.write(utf8 if self.text.codec == "utf_8" else self._encoder.encode(utf8.decode()))
        except UnicodeEncodeError as error:
            lacking = quoted(error.object[error.start : error.end])
            raise InputError(
                f"The file's encoding cannot hold {lacking}, which is to be added. Choose another name, or save the "
                "file in UTF-8."
            ) from None
