"""A copy of a table or a file with columns added, and all else as it was."""

from pathlib import Path
from typing import TypeVar

from cutline.core.errors import InputError
from cutline.core.output import PathLike, written_whole
from cutline.core.parsing import quoted
from cutline.data import frames, runtime
from cutline.data.addition import Addition
from cutline.data.targets import check_outputs

Frame = TypeVar("Frame")


def extend_file(source: PathLike, target: PathLike, addition: Addition) -> None:
    """The file is read and written in pieces, and the copy appears only once all of it has passed the checks."""
    from cutline.data import files  # loads Polars, which `import cutline` must not

    check_outputs([target], [source])
    endings = [Path(path).suffix.lower() for path in (source, target)]
    if all(endings) and endings[0] != endings[1]:
        raise InputError(f"The copy keeps the file's format, so give it a name that ends in {quoted(endings[0])} too.")
    runtime.need_threads()
    with written_whole(target) as copy:
        files.extend(source, addition, copy)
        addition.finish()


def extend_frame(frame: Frame, addition: Addition) -> Frame:
    added = addition.values(frames.table_of(frame, addition.request))
    addition.finish()
    return frames.append(frame, added)
