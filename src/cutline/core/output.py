"""Writing files whole or not at all."""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, cast

from cutline.core.errors import InputError
from cutline.core.parsing import quoted

PathLike = str | os.PathLike[str]

_ENDINGS = {
    "CSV": ".csv",
    "JSON": ".json",
    "HTML": ".html .htm",
    "tab-separated text": ".tsv .tab",
    "JSON Lines": ".jsonl .ndjson",
    "a workbook": ".xlsx",
    "another kind of workbook": ".xlsm .xlsb .xls .ods",
    "Parquet": ".parquet .pq",
    "Arrow": ".arrow .arrows .feather .ipc",
    "an archive": ".gz .zip .bz2 .xz .zst .7z .tar .tgz",
    "a document": ".pdf .docx .doc .pptx .ppt .odt .rtf .md",
    "a picture": ".png .jpg .jpeg .gif .svg",
    "another format": ".xml .toml .yaml .yml .pkl .pickle .joblib .rds .sav .dta .sas7bdat .orc .avro .db .sqlite",
}


def check_ending(target: PathLike, kind: str) -> None:
    """Refuse a name that would make another program take the file for something else."""
    ending = Path(target).suffix.lower()
    for other, endings in _ENDINGS.items():
        if other != kind and ending in endings.split():
            raise InputError(
                f"Cannot write {quoted(target, 200)}: it would hold {kind}, but {ending} promises {other}. "
                f"End the name in {_ENDINGS[kind].split()[0]}."
            )


def check_targets(targets: Iterable[PathLike], inputs: Iterable[PathLike] = ()) -> None:
    """Refuse files that could not be written or would replace something needed. `-` is a standard stream."""
    taken = {_identity(path, stream=0): "an input" for path in inputs}
    for target in targets:
        name = "standard output" if target == "-" else quoted(target, 200)
        if target != "-":
            path = Path(os.path.expanduser(target))
            if os.path.isdir(path):
                raise InputError(f"Cannot write {name}: it is a folder. Give a file name.")
            if not os.path.isdir(path.parent):
                raise InputError(f"Cannot write {name}: its folder does not exist. Create it first.")
            if not os.access(path if os.path.exists(path) else path.parent, os.W_OK):
                raise InputError(f"Cannot write {name}: permission denied.")
        if (file := _identity(target, stream=1)) and file in taken:
            raise InputError(f"Cannot write {name}: it is also {taken[file]}. Choose another name.")
        taken[file] = "another output"


def _identity(path: PathLike, stream: int) -> object:
    """What all names of one file share, or None for a terminal or a pipe, where nothing can be replaced."""
    try:
        status = os.stat(stream if path == "-" else os.path.expanduser(path))
        if not stat.S_ISREG(status.st_mode):
            return None
        if status.st_ino:  # some drives number no files
            return status.st_dev, status.st_ino
    except OSError:
        pass
    except ValueError:  # no path at all: whoever opens it will say so
        return None
    return None if path == "-" else os.path.normcase(os.path.realpath(os.path.expanduser(path)))


def write_whole(target: PathLike, content: str | bytes) -> None:
    with written_whole(target) as file:
        file.write(content.encode() if isinstance(content, str) else content)


@contextmanager
def written_whole(target: PathLike) -> Iterator[BinaryIO]:
    """A file beside the target, which is swapped in at the end, so that a failure leaves what was there."""
    import shutil
    import tempfile

    check_targets([target])
    target = os.path.expanduser(target)
    path = Path(os.path.realpath(target))
    draft = path.with_name(f".cutline-{os.urandom(6).hex()}.part")
    try:
        if os.path.exists(target) and not os.path.isfile(target):  # a device or a pipe cannot be swapped
            with tempfile.SpooledTemporaryFile(1 << 26) as held:
                yield cast(BinaryIO, held)
                held.seek(0)
                with open(target, "wb") as device:
                    shutil.copyfileobj(held, device)
            return
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {quoted(target, 200)}: {error.strerror}.") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
