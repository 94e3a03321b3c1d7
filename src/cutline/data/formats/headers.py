"""The rows round the data in a sheet or a text file: titles above the header, and totals below."""

import re
from collections.abc import Collection, Sequence

from cutline.core.errors import InputError
from cutline.core.parsing import fold, looks_numeric, quoted

MAX_TITLE_ROWS = 100
_TOTAL = re.compile(r"(?:grand |sub-?)?(?:total[se]?|sum|summe|gesamt|gesamtergebnis|totaal|total général):?")
_AVERAGE = re.compile(r"(?:average|mean|overall|all):?")  # also names of groups, whose rows are complete


def fit(cells: Sequence[str], names: Collection[str]) -> tuple[int, int]:
    """How well a row would serve as the header: by the names it holds, or failing any, by its words."""
    held = {fold(cell) for cell in cells}
    found = sum(fold(name) in held for name in names)
    return found, 0 if found else sum(any(c.isalpha() for c in cell) for cell in held)


def check_titles(above: Sequence[Sequence[str]], header: Sequence[str], place: str) -> None:
    """Refuse to skip rows as titles when they look like data."""

    def is_data(row: Sequence[str]) -> bool:
        return len(row) == len(header) and sum(map(_is_number, row)) >= 2

    if sum(map(is_data, above)) >= 2:
        raise InputError(
            f"The header is at {place}, but there are rows of data above it. "
            "Move the header to the top, or remove those rows."
        )


def check_header(header: Sequence[str], names: Collection[str], below: Sequence[Sequence[str]], place: str) -> None:
    """Refuse a row of data as the header: it has numbers where the next row does, and its other names recur below."""
    cells = [fold(cell) for cell in header]
    numeric = [_is_number(cell) for cell in cells]
    numbered = [cell for cell in cells if cell] == [str(n) for n in range(sum(numeric))]  # as pandas names columns
    if not below or not any(numeric) or numbered:
        return
    if any(
        cell and not is_number and _is_number(under)
        for cell, is_number, under in zip(cells, numeric, below[0], strict=False)
    ):
        return
    values = {fold(cell) for row in below for cell in row}
    if all(_is_number(name) or name in values for name in map(fold, names) if name in cells):
        raise InputError(f"The table has no header: {place} looks like data. Put a row of column names above the data.")


def _is_number(cell: str) -> bool:
    return looks_numeric(cell.replace(",", "."))


def check_total(row: Sequence[str], place: str) -> None:
    """Refuse a row that calls itself a total."""
    first = next((cell for cell in row if cell.strip()), "")
    if _TOTAL.fullmatch(fold(first)) or (_AVERAGE.fullmatch(fold(first)) and "" in row):
        raise InputError(f"There is a totals row at {place} ({quoted(first.strip())}). Remove it.")
