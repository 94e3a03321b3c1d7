"""Columns to be added to a table, computed piece by piece from some of its own."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted
from cutline.core.rating import Rating
from cutline.data.column import Coded, Column, Request, Table
from cutline.data.numbers import gaps, read_numbers, texts_among
from cutline.data.presence import require
from cutline.data.ratings import read_rating

Added = Floats | Coded
"""A new column: numbers with NaN for what is missing, or text with None."""


@dataclass
class Addition:
    """New columns, and how to compute them. It serves one table, and remembers what its earlier pieces showed."""

    request: Request
    titles: Mapping[str, str]
    """What a message calls each requested column."""
    names: tuple[str, ...]
    compute: Callable[[Mapping[str, Floats], Mapping[str, Column]], Sequence[Added]]
    """The new columns for one piece, from those of its columns that are numbers, and from the others."""
    check: Callable[[], None] = lambda: None
    """Called after the last piece, while the copy can still be refused."""
    cures: Mapping[str, str] = field(default_factory=dict)
    """What else to do about a requested column that the table lacks."""
    ratings: Mapping[str, Rating] = field(default_factory=dict)
    """The requested columns that are scores in words, which `compute` gets as numbers."""
    _currencies: dict[str, str] = field(default_factory=dict)
    _header: dict[str, None] = field(default_factory=dict)
    _found: set[str] = field(default_factory=set)

    def values(self, piece: Table) -> dict[str, Added]:
        """The new columns for the next piece of the table."""
        self._header |= dict.fromkeys(piece.header)
        self._found |= piece.columns.keys()
        if piece.blank is None:  # or else a later piece may hold what this one leaves out
            self._require()
        check_unused(self.names, piece.header)
        given = {name: column for name in self.request.names if (column := piece.columns.get(name, piece.blank))}
        columns = {name: replace(column, name=name, title=self.titles[name]) for name, column in given.items()}
        numeric = {name: column for name, column in columns.items() if name in self.request.numbers}
        known = self.request.decimal or piece.decimal
        numbers, mark = read_numbers(numeric, known, piece.point_is_usual, self._currencies)
        if known or any(text.str.contains("[.,][0-9]").any() for _, text in texts_among(numeric)):
            self.request = replace(self.request, decimal=mark)
        for name, values in numbers.items():
            gaps(columns[name], values)  # refuses an infinite number
        numbers |= {name: read_rating(columns[name], rating) for name, rating in self.ratings.items()}
        return dict(zip(self.names, self.compute(numbers, columns), strict=True))

    def finish(self) -> None:
        self._require()
        self.check()

    def _require(self) -> None:
        require(self._header, self._found, self.request.names, self.cures)


def check_unused(names: Sequence[str], header: Sequence[str]) -> None:
    taken = set(map(fold, header))
    for name in names:
        if fold(name) in taken:
            raise InputError(
                f"There is already a column {quoted(name)}. Give the new one another name with column (--column)."
            )


def from_score(
    score: str,
    name: str,
    compute: Callable[[Floats], Floats],
    rating: Rating | None = None,
    *,
    sheet: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Addition:
    """One column of numbers, computed from the scores. A missing one is NaN, and must stay so."""
    request = Request((score,), frozenset(() if rating else [score]), sheet, decimal, encoding)
    titles = {score: f"The score column {quoted(score)}"}
    ratings = {score: rating} if rating else {}
    return Addition(request, titles, (name,), lambda numbers, _: [compute(numbers[score])], ratings=ratings)
