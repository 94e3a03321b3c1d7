"""The reason that each column stands for."""

from cutline.core.errors import InputError
from cutline.core.parsing import fold, matching, quoted, split, unknown
from cutline.core.settings import Settings

SPARE_CAPACITY = "spare capacity"


def wording_of(settings: Settings) -> dict[str, str]:
    """For the contributions, and then for whatever else a rule may read. By default a column's name is its reason."""
    others = [name for name in (*settings.money_columns, settings.cutoff_by) if name and name not in settings.score]
    found = {name: name for name in (*settings.contributions, *others)}
    if settings.capacity:
        found[settings.capacity.date] = SPARE_CAPACITY
    worded: dict[str, str] = {}
    for words, items in settings.reasons.items():
        for name in (name for item in items for name in _named(item, list(found))):
            if worded.setdefault(name, words) != words:
                raise InputError(
                    f"In reasons, {quoted(name)} comes under both {quoted(worded[name])} and {quoted(words)}. Keep it "
                    "under one."
                )
    return found | worded


def _named(item: str, columns: list[str]) -> list[str]:
    """The columns that a name, a list with commas or a pattern stands for."""
    if exact := [name for name in columns if fold(name) == fold(item)]:
        return exact
    found = []
    for part in split(item) or [item]:
        if not (matched := matching(part, columns)):
            raise InputError(
                f"In reasons: {unknown('contribution', part, columns)} Give each wording with its columns, as in "
                "{'Late payments': ['late', 'arrears']} or --reasons \"Late payments=late,arrears\"."
            )
        found += matched
    return found
