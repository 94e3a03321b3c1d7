"""A table or a file with one column added, computed from its score."""

import os
from collections.abc import Callable
from typing import TypeVar

from cutline.core.arrays import Floats
from cutline.data import frames, runtime
from cutline.data.addition import Addition

Frame = TypeVar("Frame")


def add_column(
    source_path: str | os.PathLike[str],
    score: str,
    name: str,
    compute: Callable[[Floats], Floats],
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> bytes:
    """The bytes of a copy of the file with `compute(score)` as its last column, and all else as it was."""
    from cutline.data import files  # loads Polars, which `import cutline` must not

    runtime.need_threads()
    return files.extend(source_path, Addition(score, name, compute, sheet, decimal, encoding))


def with_column(frame: Frame, score: str, name: str, compute: Callable[[Floats], Floats]) -> Frame:
    """A table of the same kind with `compute(score)` as its last column."""
    addition = Addition(score, name, compute)
    return frames.append(frame, name, addition.values(frames.table_of(frame, addition.request)))
