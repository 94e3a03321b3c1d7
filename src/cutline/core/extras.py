"""Columns that a rule adds to a table beside its decision, each written once for arrays and engines.

An analysis gives them in `Analysis.extras`, from what the result saves, so a loaded result's rules carry them too.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from cutline.core.formatting import plural

if TYPE_CHECKING:
    from cutline.core.deciding import Conditions
    from cutline.core.workspace import Workspace

DECISION = "decision"


class Worded(NamedTuple):
    """A column of text, as a number for each row: its position among the words, or missing."""

    words: Sequence[str]
    positions: Any


class Problem(NamedTuple):
    """What is amiss on some rows."""

    rows: Any
    text: str
    """It follows "In 3 rows, "."""
    refused: bool = False
    """Whether the table is refused for it, unless the checks are off. Otherwise the rows of a file are counted."""

    def sentence(self, rows: int) -> str:
        return f"In {plural(rows, 'row')}, {self.text}"


class Extra(ABC):
    """One or more columns. Derive a frozen dataclass from it, so that equal ones compare equal."""

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """Those of the new columns."""

    @property
    @abstractmethod
    def numbers(self) -> tuple[str, ...]:
        """The columns that they are worked out from. The rule's own are there in any case."""

    @property
    def amounts(self) -> tuple[str, ...]:
        """Those of the `numbers` that may be money, which often has its own number format."""
        return self.numbers

    @abstractmethod
    def values(self, columns: Workspace, decision: Conditions) -> Sequence[Any]:
        """For each name a `Worded`, or a number for each row, in the arithmetic of a rule.

        A row that is not decided is left blank, and so is a number that is not finite.
        """

    def problems(self, columns: Workspace, decision: Conditions) -> Sequence[Problem]:
        return ()


def added_names(column: str, extras: Sequence[Extra]) -> tuple[str, ...]:
    """Another name for the decision goes before the others too, so that one table can hold several rules' columns."""
    prefix = "" if column == DECISION else f"{column}_"
    return column, *(prefix + name for extra in extras for name in extra.names)


def cures(extras: Sequence[Extra], own: Sequence[str]) -> dict[str, str]:
    """For each column that only the extras read, what to do if a table lacks it."""
    return {
        name: f"The column {extra.names[0]} needs it. Add it, or set decision_only=True (--decision-only)."
        for extra in extras
        for name in extra.numbers
        if name not in own
    }
