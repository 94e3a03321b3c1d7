"""The one form that every column takes, wherever it came from."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Ints
from cutline.core.rows import LeftOut
from cutline.data.names import plain_ids

if TYPE_CHECKING:
    import polars as pl

Array = TypeVar("Array", bound=NDArray[Any])


@dataclass(frozen=True)
class Coded:
    """A column as a list of values and, for each row, a position in it. Values may repeat or go unused."""

    values: list[Any]
    codes: Ints
    categorical: bool = False
    """Whether the user declared the values to be labels, numbers included."""
    ordered: bool = False
    """Whether the list is in an order that the user declared."""

    def __len__(self) -> int:
        return len(self.codes)

    def take(self, keep: Bools | None) -> "Coded":
        return self if keep is None else replace(self, codes=self.codes[keep])

    def counts(self) -> Ints:
        return np.bincount(self.codes, minlength=len(self.values))

    def first(self, positions: list[int]) -> int:
        """The first row that holds one of these values."""
        return int(np.isin(self.codes, positions).argmax())


Cells: TypeAlias = "NDArray[Any] | Coded | pl.Series"
"""A Polars Series here is always text. Missing numbers are NaN."""


def kept(values: Array, keep: Bools | None) -> Array:
    """None keeps every row."""
    return values if keep is None else values[keep]  # type: ignore[return-value]


def row_number(row: int) -> str:
    return f"row {row + 1}"


@dataclass(frozen=True)
class Column:
    cells: Cells
    name: str = ""
    title: str = ""
    """What a message calls the column, at the start of a sentence."""
    place: Callable[[int], str] = row_number
    """Where the user finds a row, given its position."""
    untyped: bool = False
    """Whether it comes from a file in which text may stand for numbers."""
    mixed: bool = False
    """Whether some of its text may be true numbers written out, which have a point in any convention."""
    repeats: Ints | None = None
    """In an engine's summary, how many of the table's rows each cell stands for."""

    def rows(self, which: Bools) -> int:
        """How many of the table's rows these cells stand for."""
        return int(np.count_nonzero(which) if self.repeats is None else self.repeats[which].sum())

    def faulty(self, rows: Bools) -> tuple[str, int, str]:
        """What a message needs about these rows: the column's title, their number and the place of the first."""
        return self.title, self.rows(rows), self.place(int(rows.argmax()))

    def take(self, keep: Bools) -> "Column":
        """Some of the rows, with no trace of the others' values, each still at its place."""
        cells, place = self.cells, self.place
        if isinstance(cells, Coded):
            used = (cells := cells.take(keep)).counts() > 0
            cells = replace(cells, values=list(compress(cells.values, used)), codes=(used.cumsum() - 1)[cells.codes])
        else:
            cells = cells[keep] if isinstance(cells, np.ndarray) else cells.filter(keep)
        return replace(self, cells=cells, place=lambda row: place(int(np.flatnonzero(keep)[row])))


@dataclass(frozen=True)
class Request:
    """What to read from a table."""

    names: tuple[str, ...]
    numbers: frozenset[str] = frozenset()
    """The names that are wanted as numbers and nothing else."""
    sheet: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    groups: frozenset[str] = frozenset()
    """The names that sort the rows into groups or periods."""
    dates: frozenset[str] = frozenset()
    amounts: frozenset[str] = frozenset()
    """The names of money, which often has its own number format. Empty if the user has named the decimal mark."""
    coded: frozenset[str] = frozenset()
    """The names that are wanted as their codes, in a file that also has labels for those."""
    compared: frozenset[str] = frozenset()
    """The names that a condition compares with a number."""
    ids: tuple[str, ...] = ()
    """The names that hold ids, or may."""
    not_ids: tuple[str, ...] | None = None
    """If any column that is plainly named as an id is wanted too: those that serve another purpose."""

    def with_ids(self, header: Sequence[str]) -> "Request":
        """The request for a table with this header."""
        if self.not_ids is None:
            return self
        found = plain_ids(header, self.not_ids)
        names = tuple(dict.fromkeys((*self.names, *found)))
        return replace(self, names=names, ids=tuple(found), not_ids=None)


@dataclass(frozen=True)
class Table:
    """The answer to a request."""

    header: list[str]
    columns: Mapping[str, Column]
    """Those that were found, under the names that were asked for."""
    decimal: str | None = None
    """The decimal mark of its text, if that is already settled."""
    point_is_usual: bool = True
    """Whether 1.051 is a little over one when nothing else settles the decimal mark."""
    counted: NDArray[Any] | None = None
    """In an engine's summary, the summed count of the rows that each row stands for."""
    whole: bool = True
    """False for a piece of a file that goes on."""
    encoding: str | None = None
    """The code page that was assumed, if the labels could read otherwise in another."""
    blank: Column | None = None
    """In a format that leaves out what is missing, what a column holds that is absent altogether."""
    left_out: LeftOut | None = None
    """Set once `where` has picked the rows."""
