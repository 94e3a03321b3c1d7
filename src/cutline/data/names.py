"""Finding columns by name."""

from collections.abc import Callable, Iterable, Sequence

from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted

MAX_COLUMNS = 20_000


def locate(
    names: Iterable[str],
    header: Sequence[str],
    where: str = "The table",
    identical: Callable[[list[int]], bool] = lambda positions: False,
) -> dict[str, int]:
    """The position of each name that the header holds: exactly, or else ignoring case and stray spaces.

    Several columns of one name are refused, unless they are `identical`.
    """
    if len(header) > MAX_COLUMNS:
        raise InputError(f"{where} has {len(header):,} columns, and the limit is {MAX_COLUMNS:,}. Keep those you need.")
    folded = [fold(cell) for cell in header]
    found = {}
    for name in names:
        key = fold(name)
        alike = [i for i, cell in enumerate(folded) if cell == key]
        matches = [i for i in alike if header[i].strip() == name.strip()] or alike
        if len(matches) > 1 and not identical(matches):
            raise InputError(
                f"{where} has {len(matches)} columns named {quoted(name)} (columns {matches[0] + 1} and "
                f"{matches[1] + 1}). Rename or remove all but one."
            )
        if matches:
            found[name] = matches[0]
    return found
