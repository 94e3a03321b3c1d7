"""The files that a path stands for. Nothing here needs Polars."""

import os
from collections.abc import Iterable
from pathlib import Path

from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.parsing import quoted

_HIDDEN = (".", "_", "~$")  # also markers such as _SUCCESS, and Excel's lock files
_DESKTOP_FILES = {"desktop.ini", "thumbs.db", "ehthumbs.db", "ehthumbs_vista.db", "icon\r", "$recycle.bin", "@eadir"}


def files_in(path: PathLike) -> list[PathLike]:
    """The file, or those in the folder at any depth, each once however many links lead to it. `~` is expanded."""
    if path == "-":
        return [path]
    path = os.path.expanduser(path)
    if not os.path.isdir(path):
        return [path]
    found: list[str] = []
    # A link to a folder that holds this one is a loop, and would bring in the files beside it.
    starts, seen = [path], set(map(_identity, Path(path).resolve().parents))
    for start in starts:  # links come last, so that a file goes by its own name
        for folder, inner, names in os.walk(start, onerror=_unreadable):
            if _identity(folder) in seen:
                inner.clear()
                continue
            seen.add(_identity(folder))
            if "_delta_log" in inner or ".hoodie" in inner:
                raise InputError(
                    f"{quoted(folder, most=300)} is a Delta or Hudi table, whose files also hold rows that were "
                    "deleted. Open it with Polars, DuckDB or Spark, and pass that table."
                )
            inner[:] = _visible(inner)
            starts += filter(os.path.islink, (os.path.join(folder, name) for name in inner))
            found += (os.path.join(folder, name) for name in _visible(names))
    if not found:
        raise InputError(
            f"The folder {quoted(path, most=300)} holds no files. Give the path of a file or of their folder."
        )
    return sorted(each_once(sorted(found, key=os.path.islink)), key=lambda file: Path(file).parts)


def would_list(folder: PathLike, files: Iterable[PathLike], new: PathLike) -> bool:
    """Whether a file written at `new` would join the `files` that were found in this folder."""
    walked = set(map(_identity, {os.path.expanduser(folder), *map(os.path.dirname, files)}))
    path = Path(os.path.realpath(os.path.expanduser(new)))
    for step in (path, *path.parents):
        if not _visible([step.name]):
            break
        if _identity(step.parent) in walked:
            return True
    return False


def each_once(paths: Iterable[PathLike]) -> list[PathLike]:
    """The first path to each file."""
    first: dict[object, PathLike] = {}
    for path in paths:
        first.setdefault(_identity(path), path)
    return list(first.values())


def _identity(path: PathLike) -> object:
    try:
        status = os.stat(path)
    except (OSError, ValueError):  # whoever opens it will say why
        return path
    return (status.st_dev, status.st_ino) if status.st_ino else os.path.realpath(path)  # some drives number no files


def _visible(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(_HIDDEN) and name.lower() not in _DESKTOP_FILES)


def _unreadable(error: OSError) -> None:
    raise InputError(f"Cannot open {quoted(error.filename, most=300)}: {error.strerror}.")
