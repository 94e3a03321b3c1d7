"""Columns that are written as the names of folders, such as month=2024-07."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from cutline.core.output import PathLike
from cutline.core.parsing import fold
from cutline.data.listing import each_once, files_in
from cutline.data.names import locate

_MISSING = "__HIVE_DEFAULT_PARTITION__"


class File(NamedTuple):
    path: PathLike
    partition: Mapping[str, str | None]
    """What the folders say of its rows, from the one that was given down to the file."""

    def added(self, names: Iterable[str], header: Collection[str]) -> dict[str, str | None]:
        """The value of each name that only a folder gives. A column of the file's own is never replaced."""
        own, values = set(map(fold, header)), list(self.partition.values())
        absent = [name for name in names if fold(name) not in own]
        found = locate(absent, list(self.partition), "The folder")
        return {name: values[at] for name, at in found.items()}


def files_of(given: Sequence[PathLike]) -> list[File]:
    """Every file that the paths stand for, once."""
    found: dict[PathLike, File] = {}
    for top in given:
        for path in files_in(top):
            folders = Path(path).relative_to(os.path.expanduser(top)).parent.parts
            pairs = (map(unquote, folder.split("=", 1)) for folder in folders if "=" in folder)
            found.setdefault(path, File(path, {key: None if value == _MISSING else value for key, value in pairs}))
    return [found[path] for path in each_once(found)]
