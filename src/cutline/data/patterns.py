"""Settings that name many columns at once, as in `inputs="x_*"`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from typing import Any

from cutline.core.errors import InputError
from cutline.core.parsing import fold, matching, quoted, split
from cutline.core.setting_conflicts import check_contributions, check_inputs
from cutline.core.settings import DECLARATIONS, Settings
from cutline.data.header import paths_of, with_header
from cutline.data.names import plain_ids
from cutline.data.partitions import files_of
from cutline.data.roles import Roles

_KEYS = sorted(key for key, declared in DECLARATIONS.items() if declared.patterns)  # contributions before inputs
_NEVER_MATCHED = ("outcome", "event_count", "score", "count", "weight", "id", "date")


def with_patterns_filled(data: Any, settings: Settings, arrays: Collection[str]) -> tuple[Any, Settings]:
    """The data, which comes back as a `Table` if it can be read only once, and settings that name each column."""
    names = (name for key in _KEYS for name in getattr(settings, key) if name not in arrays)
    if any(re.search("[*,]", name) for name in names):
        data, settings, _ = filled_from_header(data, settings, arrays)
    return data, settings


def filled_from_header(data: Any, settings: Settings, arrays: Collection[str]) -> tuple[Any, Settings, list[str]]:
    """As `with_patterns_filled`, and the header too."""

    def filled(header: Sequence[str]) -> Settings:
        return fill_patterns(settings, [*header, *arrays])

    given = frozenset(arrays)
    if settings.id_column and len(listed := files_of(paths_of(data))) > 1:
        from cutline.data.joining import sides_of

        if sides := sides_of(listed, settings, Roles(settings).request(given)):
            header = [name for side in sides for name in side.header]
            return data, filled(header), header
    data, header = with_header(data, Roles(settings).request(given), lambda own: Roles(filled(own)).request(given))
    return data, filled(header), header


def fill_patterns(settings: Settings, header: Sequence[str]) -> Settings:
    """A `*` stands for any text, and commas part a list, unless a column has that very name.

    A pattern passes over the outcome, the scores, counts, weights, ids and the date, and one for inputs passes over
    the contributions.
    """
    roles = Roles(settings)
    columns = {fold(cell): cell.strip() for cell in header if cell.strip()}
    passed_over = {fold(name) for role in _NEVER_MATCHED for name in roles[role]} | set(map(fold, plain_ids(header)))

    def matches(key: str, pattern: str) -> list[str]:
        if "*" not in pattern or fold(pattern) in columns:
            return [pattern]
        found = [name for name in matching(pattern, columns.values()) if fold(name) not in passed_over]
        if not found:
            raise InputError(
                f"{quoted(pattern)} in {key} matches no column. A * stands for any text, and passes over the "
                "outcome, the scores, counts, weights, ids and the date."
            )
        return found

    for key in _KEYS:
        items = [part for name in getattr(settings, key) for part in ([name] if fold(name) in columns else split(name))]
        named: dict[str, str] = {}
        for name in (name for item in items for name in matches(key, item)):
            named.setdefault(fold(name), name)
        filled: Any = {key: tuple(named.values())}
        settings = replace(settings, **filled)
        passed_over |= named.keys()
    check_inputs(settings)
    check_contributions(settings)
    return settings
