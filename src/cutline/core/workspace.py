"""A table's columns for work that is done row by row, written once for arrays and engines."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Protocol, TypeAlias

import numpy as np

from cutline.core.arrays import Floats, row_by_row
from cutline.core.deciding import Columns
from cutline.core.instalments import where_on_arrays
from cutline.core.rule import Queue


class Workspace(Columns, Protocol):
    """Its columns also have the methods `clip` and `round`."""

    def log(self, value: Any) -> Any: ...

    def row_by_row(self, work: Callable[..., Any], **values: Any) -> Any:
        """`work(**values)`, for long arithmetic in which no row looks at another. Any value may be one number."""

    def leading(self, values: Iterable[Any], count: int, above: float, among: Any) -> list[Any]:
        """For each row `among` some, the positions of its `count` largest values, the earlier of equal ones first.

        A position is missing on the other rows, and once no value is left that is `above` so much.
        """


class EvaluatedRows(Workspace, Protocol):
    """The rows of an evaluation, with an outcome or without: their scores, contributions and the payoff's columns."""

    def floor(self, queue: Queue) -> Any:
        """Under a capacity, that of each row's period."""


Named: TypeAlias = Mapping[Any, Any]
Summarising: TypeAlias = Callable[[EvaluatedRows], tuple[Named, Named]]
"""Gives values whose weighted sums are wanted, and values whose maxima are."""
Placing: TypeAlias = Callable[[EvaluatedRows], Sequence[Any]]
"""Gives columns of positions, which may be missing."""


class ArrayWorkspace:
    """All of a `Workspace` but its groups, on columns in memory."""

    def __init__(self, numbers: Mapping[str, Floats]) -> None:
        self._given = numbers
        self._numbers = {name: values.astype(np.float64, copy=False) for name, values in numbers.items()}

    def number(self, name: str) -> Floats:
        return self._numbers[name]

    def has_number(self, name: str) -> Any:
        return np.isfinite(self._numbers[name])

    def is_float32(self, name: str) -> bool:
        return bool(self._given[name].dtype == np.float32)

    def where(self, condition: Any, value: Any, otherwise: Any) -> Any:
        return where_on_arrays(condition, value, otherwise)

    def kept(self, value: Any) -> Any:
        return value

    def log(self, value: Any) -> Any:
        return np.log(value)

    def row_by_row(self, work: Callable[..., Any], **values: Any) -> Any:
        return row_by_row(work, values)

    def leading(self, values: Iterable[Any], count: int, above: float, among: Any) -> list[Any]:
        rows, found = np.flatnonzero(among), np.full((count, len(among)), np.nan)
        if rows.size:
            left, each = np.column_stack([value[rows] for value in values]), np.arange(rows.size)
            for positions in found:
                largest = left.argmax(axis=1)
                positions[rows] = np.where(left[each, largest] > above, largest, np.nan)
                left[each, largest] = -np.inf
        return list(found)
