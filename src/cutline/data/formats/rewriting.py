"""Copying a text file in the encoding that it has."""

import codecs
from collections.abc import Iterator
from typing import BinaryIO

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.data.formats.encoding import NAME_IT, encoding_of, utf8_blocks


class Rewriting:
    """A text file that is read as UTF-8, in blocks of whole lines, and written again as it came."""

    def __init__(self, file: BinaryIO, copy: BinaryIO, size: int, named: str | None) -> None:
        self._file, self._copy, self._size = file, copy, size
        self.encoding = encoding_of(file, named)
        self._encoder = codecs.getincrementalencoder(self.encoding.codec)()
        copy.write(self.encoding.mark)

    def blocks(self) -> Iterator[bytes]:
        try:
            yield from utf8_blocks(self._file, self.encoding, self._size, errors="strict")
        except UnicodeError:
            raise InputError(
                f"The file has bytes that are not {self.encoding.codec}, which a copy would lose. {NAME_IT}"
            ) from None

    def write(self, utf8: bytes) -> None:
        try:
            self._copy.write(utf8 if self.encoding.is_sound_utf8 else self._encoder.encode(utf8.decode()))
        except UnicodeEncodeError as error:
            lacking = quoted(error.object[error.start : error.end])
            raise InputError(
                f"The file's encoding cannot hold {lacking}, which is to be added. Choose another name, or save the "
                "file in UTF-8."
            ) from None
