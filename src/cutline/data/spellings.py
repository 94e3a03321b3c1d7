"""The ways in which a table may spell the groups that a rule names."""

import unicodedata
from collections.abc import Collection, Iterator
from itertools import product

from cutline.core.parsing import fold, looks_numeric
from cutline.core.rows import MISSING_GROUP
from cutline.data.distinct import MISSING, label
from cutline.data.groups import names_of

_MOST_VARIED = 4
"""Letters beyond ASCII in one label, for which every mix of cases is listed."""


class Spellings(dict[str, str]):
    """From a cell, as SQL's TRIM and LOWER leave its text, to its group."""

    def __init__(self, groups: Collection[str]) -> None:
        named = [group for group in groups if group != MISSING_GROUP]
        self.numeric = bool(named) and all(map(_is_number, named))
        self._na_is_label = bool(named) and names_of([*named, "NA"])[-1] is not None
        super().__init__({fold(group): group for group in groups})
        for group in named:
            for spelling in sorted({*_cases(group), *_numerals(group)}):
                self.setdefault(spelling, group)
        if {*map(fold, named)} <= {"true", "false"}:  # SQLite holds truth values as numbers
            self.update({digit: self[word] for digit, word in (("1", "true"), ("0", "false")) if word in self})
        if MISSING_GROUP in groups:
            for word in MISSING:
                if not (word == "na" and self._na_is_label):
                    self.setdefault(word, MISSING_GROUP)

    def name_of(self, cell: object) -> str:
        """The group that a cell belongs to or, if the rule has none for it, the cell's own label."""
        is_region = self._na_is_label and isinstance(cell, str) and fold(cell) == "na"
        name = "NA" if is_region else label(cell) or MISSING_GROUP
        return self.get(fold(name), name)


def _cases(group: str) -> Iterator[str]:
    """SQLite's LOWER changes only ASCII, DuckDB's one letter at a time, and Spark's whole words."""
    if group.isascii():
        return
    forms = [group, group.lower(), group.upper(), group.title(), group.capitalize()]
    letters = [{letter} if letter.isascii() else {letter.lower(), letter.upper()} for letter in group]
    if sum(len(cases) > 1 for cases in letters) <= _MOST_VARIED:
        forms += map("".join, product(*letters))
    for form in (unicodedata.normalize(kind, form) for form in forms for kind in ("NFC", "NFD")):
        yield from (form.encode().lower().decode(), "".join(letter.lower()[0] for letter in form), form.lower())


def _numerals(group: str) -> Iterator[str]:
    """How databases write a float or a decimal."""
    if not _is_number(group):
        return
    value = float(group)
    yield from (text for places in range(1, 7) if float(text := f"{value:.{places}f}") == value)
    if value and not 1e-3 <= abs(value) < 1e7:  # Spark has 1.0E7
        digits, power = next(t for places in range(1, 17) if float(t := f"{value:.{places}e}") == value).split("e")
        yield f"{digits}e{int(power)}"


def _is_number(group: str) -> bool:
    """Unlike a code such as 007."""
    return looks_numeric(group) and "%" not in group and label(float(group)) == group
