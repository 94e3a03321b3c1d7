"""A column to be added to a table, computed from its score."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted, unknown
from cutline.data.column import Request, Table
from cutline.data.numbers import gaps, read_numbers


@dataclass(frozen=True)
class Addition:
    """A new column, and how to compute it from the scores. A missing one is NaN, and must stay so."""

    score: str
    name: str
    compute: Callable[[Floats], Floats]
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None

    @property
    def request(self) -> Request:
        return Request((self.score,), frozenset([self.score]), self.sheet, self.decimal, self.encoding)

    def values(self, table: Table) -> Floats:
        """The new column for this table, NaN where the score is missing."""
        if self.score not in table.columns:
            raise unknown("column", self.score, table.header)
        if fold(self.name) in map(fold, table.header):
            raise InputError(f"There is already a column {quoted(self.name)}. Give the new one another name.")
        column = replace(table.columns[self.score], title=f"The score column {quoted(self.score)}")
        numbers, _ = read_numbers({self.score: column}, self.decimal or table.decimal, table.point_is_usual)
        gaps(column, numbers[self.score])  # refuses an infinite score
        return self.compute(numbers[self.score])
