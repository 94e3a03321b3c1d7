"""Keeping what is written apart from what is read."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress

from cutline.core.errors import InputError
from cutline.core.formatting import series
from cutline.core.output import PathLike, check_targets
from cutline.core.parsing import printable, quoted
from cutline.data.listing import files_in, would_list


def paths_among(*sources: object) -> tuple[str, ...]:
    """Those of these inputs that are paths or lists of paths, named so that they hold from any working folder."""
    return tuple("-" if path == "-" else os.path.realpath(os.path.expanduser(path)) for path in _paths(sources))


def name_of_data(data: object) -> str | None:
    """What a report calls the files that were read.

    >>> name_of_data("books/loans.csv"), name_of_data(["jan.csv", "feb.csv", "mar.csv"]), name_of_data("-")
    ('loans.csv', 'jan.csv and 2 more', None)
    """
    names = [printable(os.path.basename(os.path.abspath(path))) for path in _paths([data]) if path != "-"]
    return series(names, most=2) or None


def _paths(sources: Iterable[object]) -> list[PathLike]:
    given = (each for source in sources for each in (source if isinstance(source, list | tuple) else [source]))
    return [path for path in given if isinstance(path, str | os.PathLike)]


def check_outputs(targets: Sequence[PathLike], sources: Iterable[PathLike]) -> None:
    """Refuse a target that is one of the files read, or that the next run on the same folder would read."""
    if not targets:
        return
    listed: dict[PathLike, list[PathLike]] = {}
    for source in sources:
        with suppress(InputError):  # a folder that cannot be read is for the reader to refuse
            listed[source] = files_in(source)
    check_targets(targets, (file for files in listed.values() for file in files))
    for source, files in listed.items():
        if source != "-" and os.path.isdir(os.path.expanduser(source)):
            for target in targets:
                if target != "-" and would_list(source, files, target):
                    raise InputError(
                        f"Cannot write {quoted(target, 200)}: the next run on the folder {quoted(source, 200)} would "
                        "read it as data. Write it elsewhere, or start its name with _."
                    )
