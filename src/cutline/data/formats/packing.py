"""The limit on what a compressed file may unpack to."""

import gzip
import io
from typing import BinaryIO

from cutline.core.errors import InputError

MAX_UNPACKED = 4 << 30
MAX_RATIO = 200
ALWAYS_ALLOWED = 256 << 20


def check_size(packed: int, unpacked: int) -> None:
    most = min(MAX_UNPACKED, max(ALWAYS_ALLOWED, MAX_RATIO * packed))
    if unpacked > most:
        raise InputError(
            f"The file unpacks to more than {most >> 20:,} MB, the limit for one of its size. "
            "Unpack it yourself, or save the table as Parquet."
        )


def gunzip(file: BinaryIO) -> BinaryIO:
    packed, content = file.seek(0, io.SEEK_END), io.BytesIO()
    file.seek(0)
    with gzip.GzipFile(fileobj=file) as archive:
        while content.write(archive.read(1 << 22)):
            check_size(packed, content.tell())
    content.seek(0)
    return content
