"""What analyses ask of the rows, whether those lie in memory or on an engine."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.delong import RankedPair
from cutline.core.grading import GradeCells
from cutline.core.input_sums import BinSums, Edges
from cutline.core.loan import Loan
from cutline.core.loan_pools import LoanPools
from cutline.core.maturity import Cohorts
from cutline.core.rows import Origin
from cutline.core.rule import NamedColumns, Queue, Rule, Where
from cutline.core.search import Goal
from cutline.core.sums import ClassSums, Sums
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.core.cases import Cases
    from cutline.core.workspace import Named, Placing, Summarising

FEW = 5


@dataclass(frozen=True)
class RuleChange:
    """The question of which rows two rules decide differently."""

    before: Rule
    after: Rule

    def reversed(self) -> "RuleChange":
        return RuleChange(self.after, self.before)


Need = RuleChange | RankedPair
"""A question that no one model's tally can answer, because it pairs two things row by row."""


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
    unlabelled: tuple[Sums, ...] = ()
    """If any rows have no outcome: those of them that go out, and those that come in."""

    @classmethod
    def between(cls, before: ConfusionMatrix, after: ConfusionMatrix) -> "DiscordantRows":
        """From one cutoff of a tally to another. Its sums tell nothing of single rows."""

        def passed(table: ConfusionMatrix) -> tuple[Sums, ...]:
            return table.fn, table.tn, *table.unlabelled[1:]

        by_both = min(passed(before), passed(after), key=lambda parts: sum(part.rows for part in parts))
        out, into = ([own - both for own, both in zip(passed(each), by_both, strict=True)] for each in (before, after))
        return cls(ClassSums(*out[:2]), ClassSums(*into[:2]), np.empty(0), np.empty(0), (*out[2:], *into[2:]))

    @classmethod
    def stacked(cls, changes: Sequence["DiscordantRows"]) -> "DiscordantRows":
        """The sums of those with an outcome in each of several changes, along one axis."""
        out, into = (
            ClassSums.stacked([each.out for each in changes]),
            ClassSums.stacked([each.into for each in changes]),
        )
        return cls(out, into, np.empty(0), np.empty(0))

    def reversed(self) -> "DiscordantRows":
        return DiscordantRows(self.into, self.out, -self.best[::-1], -self.worst[::-1], self.unlabelled[::-1])

    def applied_to(self, table: ConfusionMatrix) -> ConfusionMatrix:
        """The table under the second rule, from that under the first."""
        events, others = self.out.events - self.into.events, self.out.others - self.into.others
        parts = [table.tp + events, table.fp + others, table.fn - events, table.tn - others]
        if table.unlabelled:
            (flagged, passed), (out, into) = table.unlabelled, self.unlabelled
            parts += [flagged + out - into, passed + into - out]
        return table.with_parts(parts)


@dataclass(frozen=True)
class EngineRun:
    """How rows that stayed on an engine were read."""

    name: str
    """`Polars`, `DuckDB` or `Spark`."""
    passes: int
    """How often it read the table."""
    unproven: tuple[str, ...] = ()
    """Models whose objective is so flat that a better cutoff inside some bucket could not be ruled out."""


class DerivedScore(Protocol):
    """A number worked out from each row, in the arithmetic of a rule. Equal ones hash alike."""

    def rank(self, risks: NamedColumns, money: NamedColumns, where: Where) -> Any: ...


class Group(Protocol):
    """Some rows, or all of them."""

    def tally(self, model: str) -> Tally: ...

    def discordant(self, change: RuleChange) -> DiscordantRows: ...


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

    def prepare(self, needs: Iterable[Need]) -> None:
        """Get ready for these questions. An engine answers all of one kind in a pass; any other costs its own."""

    def sample(self, most: int) -> "Cases":
        """Rows in memory, with their `inputs`: all those that are there already, or about `most` of an engine's."""

    def input_sums(self, edges: Mapping[str, Edges]) -> Mapping[str, BinSums]:
        """Every scored row, by the bins of each of these inputs. One that holds labels comes by label."""

    def mean_scores(self, log_odds: Mapping[str, bool]) -> Mapping[str, float]:
        """Each of these models' weighted mean score, or that of its log-odds, over every scored row."""

    def placement_squares(self, pair: RankedPair) -> tuple[float, float]:
        """For the events and the other rows, the sum of (weight times a row's gain in placement less the AUC gain)²."""

    def cohorts(self, model: str, edges: Floats) -> Cohorts:
        """Under `maturity`, all the rows counted by period, replicate group, band of risk, age and age at event."""

    def derived(self, score: DerivedScore, goal: Goal | None = None) -> Tally:
        """The tally of a derived score, exact where it decides the goal. With none, it need only count rows."""

    def summarised(self, work: "Summarising", task: str) -> tuple["Named", "Named"]:
        """The weighted sums, and the maxima, of values that are worked out from each row."""

    def placed(self, work: "Placing", size: int, rule: Rule, task: str) -> Floats:
        """For each column that the work gives, the weight at each of `size` positions. It may decide by the rule."""

    def floors(self, queue: Queue) -> Floats:
        """Under a capacity, for each period the highest priority that finds no room."""

    def cutoff_groups(self, thresholds: Mapping[str, Sequence[float]]) -> Mapping[str, Group]:
        """The groups of `cutoff_by`, however small, exact at these thresholds of each model."""

    def graded(self, model: str) -> tuple[Sequence[str], ClassSums]:
        """The labels in the grade column, and the sums for each."""

    def grade_cells(self, model: str, edges: Floats) -> GradeCells:
        """All the rows by period and grade: that of the grade column or, with none, between edges on the risk."""

    def flagged_by_grade(self, model: str, edges: Floats, rule: Rule) -> Floats:
        """The weight of the rows with an outcome that a rule of this model flags, in each grade of `grade_cells`."""

    def loan_pools(self, model: str, edges: Floats | None, loan: Loan) -> LoanPools:
        """The loans of an instalment payoff, in bands between edges on the risk or, given None, by the grade column."""

    def moves(self, edges: Floats, ranks: Ints, size: int) -> Ints:
        """How many ids there are in each period, by their highest rank in it and in the next, where `size` is none.

        `ranks` has one under `size` for each grade of the first model's `grade_cells`, or -1 to leave it out.
        """

    def split(
        self, column: str, thresholds: Mapping[str, Sequence[float]], changes: Sequence[RuleChange]
    ) -> Mapping[str, Group]:
        """Each group that has any rows, exact at these thresholds of each model and ready for these changes."""
