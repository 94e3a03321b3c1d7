"""What the stages ask of the rows, whether those lie in memory or on an engine."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from cutline.core.arrays import Floats
from cutline.core.rows import Origin
from cutline.core.sums import ClassSums, Table
from cutline.core.tally import Tally

FEW = 5
T = TypeVar("T")

Rule = Callable[[Mapping[str, Any], Mapping[str, Any]], Any]
"""Which rows to flag, given each model's risks and the money columns, as arrays or as an engine's expressions."""

Placements = Iterator[Floats]
"""A number for each entry of a tally: those of its events, and then those of its other rows."""


def from_threshold(model: str, threshold: float) -> Rule:
    return lambda risks, columns: risks[model] >= float(threshold)


@dataclass(frozen=True)
class DiscordantRows:
    """The rows whose decision changes from one rule to another."""

    out: ClassSums
    """Passed before, flagged now."""
    into: ClassSums
    """Flagged before, passed now."""
    worst: Floats
    """What the change earns on the `FEW` single rows where it does worst."""
    best: Floats

    def reversed(self) -> "DiscordantRows":
        return DiscordantRows(self.into, self.out, -self.best[::-1], -self.worst[::-1])

    def applied_to(self, table: Table) -> Table:
        """The table under the second rule, from that under the first."""
        events, others = self.out.events - self.into.events, self.out.others - self.into.others
        return Table(table.tp + events, table.fp + others, table.fn - events, table.tn - others)


@dataclass(frozen=True)
class EngineRun:
    """How rows that stayed on an engine were read."""

    name: str
    """`Polars`, `DuckDB` or `Spark`."""
    passes: int
    """How often it read the table."""
    unproven: tuple[str, ...] = ()
    """Models whose objective is so flat that a better cutoff inside some bucket could not be ruled out."""


class Group(Protocol):
    """Some rows, or all of them."""

    def tally(self, model: str) -> Tally: ...

    def moves(self, before: Rule, after: Rule) -> DiscordantRows:
        """The rows on which two rules decide differently."""


class Source(Group, Protocol):
    @property
    def origin(self) -> Origin: ...

    @property
    def size(self) -> int:
        """How many rows are in memory."""

    @property
    def engine(self) -> EngineRun | None: ...

    def fingerprint(self) -> str:
        """A digest of the numbers used, whatever the order of the rows."""

    def gaps(self, models: tuple[str, str], marks: tuple[Placements, Placements], mean: float) -> tuple[float, float]:
        """For each class, the sum of squares of weight times (a row's second mark - its first - `mean`)."""

    def graded(self, model: str) -> tuple[Sequence[str], ClassSums]:
        """The labels in the grade column, and the sums for each."""

    def split(self, column: str, thresholds: Mapping[str, Sequence[float]]) -> Mapping[str, Group]:
        """Each group that has any rows, with tallies that are exact at these thresholds of each model."""

    def batched(self, work: Callable[[], T]) -> T:
        """The result of `work`, in as few passes as its calls of `moves` and `gaps` allow. It may be run twice."""
