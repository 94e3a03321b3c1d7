"""Compressed files, and the limit on what they may unpack to."""

import gzip
import io
import re
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import IO, BinaryIO, NamedTuple, cast

from cutline.core.errors import InputError
from cutline.core.formatting import series
from cutline.core.parsing import quoted

MAX_UNPACKED = 4 << 30
MAX_RATIO = 200
ALWAYS_ALLOWED = 256 << 20
_MOST_IN_MEMORY = 8 << 20
_OF_A_WORKBOOK = re.compile(r"\[Content_Types\]\.xml|mimetype|xl/.*")
_HIDDEN = re.compile(r"(?:^|/)(?:\.[^/.]|__MACOSX/)|/$")


class Packing(NamedTuple):
    member: str | None = None
    """The name of the table in a zip archive. None for gzip."""

    @contextmanager
    def unpacked(self, file: BinaryIO) -> Iterator[BinaryIO]:
        """The content, which goes to a temporary file without a name if it is large."""
        packed = file.seek(0, io.SEEK_END)
        file.seek(0)
        with ExitStack() as stack:
            content: BinaryIO = io.BytesIO()
            if packed > _MOST_IN_MEMORY:
                content = stack.enter_context(tempfile.TemporaryFile(prefix="cutline-"))
            with gzip.GzipFile(fileobj=file) if self.member is None else _open_member(file, self.member) as stream:
                while content.write(stream.read(1 << 22)):
                    check_size(packed, content.tell())
            content.seek(0)
            yield content

    @contextmanager
    def packing_into(self, file: BinaryIO) -> Iterator[BinaryIO]:
        """Where to write the content."""
        if self.member is None:
            with gzip.GzipFile("", "wb", compresslevel=6, fileobj=file, mtime=0) as stream:
                yield cast(BinaryIO, stream)
            return
        member = zipfile.ZipInfo(self.member)
        member.compress_type = zipfile.ZIP_DEFLATED
        with zipfile.ZipFile(file, "w") as archive, archive.open(member, "w", force_zip64=True) as content:
            yield cast(BinaryIO, content)


def packing_of(file: BinaryIO) -> Packing | None:
    """None for a file that is not packed, and for a workbook, whose reader unpacks it."""
    start = file.read(4)
    try:
        if start != b"PK\x03\x04":
            return Packing() if start.startswith(b"\x1f\x8b") else None
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if not _HIDDEN.search(name)]
    except zipfile.BadZipFile:  # most likely a workbook, whose reader says that it is cut off
        return None
    finally:
        file.seek(0)
    if any(map(_OF_A_WORKBOOK.fullmatch, names)):
        return None
    if len(names) != 1:
        listed = f" ({series(map(quoted, names), most=4)})" if names else ""
        raise InputError(f"The zip archive holds {len(names):,} files{listed}. Unpack it, and name those to read.")
    return Packing(names[0])


def check_size(packed: int, unpacked: int) -> None:
    most = min(MAX_UNPACKED, max(ALWAYS_ALLOWED, MAX_RATIO * packed))
    if unpacked > most:
        raise InputError(
            f"The file unpacks to more than {most >> 20:,} MB, the limit for one of its size. "
            "Unpack it yourself, or save the table as Parquet."
        )


def _open_member(file: BinaryIO, name: str) -> IO[bytes]:
    archive = zipfile.ZipFile(file)
    member = archive.getinfo(name)
    # Python unpacks the other methods with no bound on the memory that one step takes.
    if member.flag_bits & 1 or member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError("The zip archive has a password, or an unusual kind of compression. Unpack it yourself.")
    return archive.open(member)
