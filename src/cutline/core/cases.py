"""All the models' risks on the same rows: the source of tallies, and of whatever pairs two models."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, reduce
from operator import itemgetter
from typing import Any

import numpy as np

from cutline.core import input_rows, row_work
from cutline.core.arrays import Bools, Floats, Ints, in_blocks
from cutline.core.binning import edges_reached
from cutline.core.capacity import floors_of
from cutline.core.clusters import Ids, copied, deal, mixed
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.delong import RankedPair, placement_squares
from cutline.core.direction import ScoreDirection
from cutline.core.grading import GradeCells, Panel
from cutline.core.input_sums import BinSums, Edges
from cutline.core.inputs import InputColumn, taken
from cutline.core.loan import Loan
from cutline.core.loan_pools import LoanPools
from cutline.core.maturity import AgedRows, Cohorts
from cutline.core.privacy import pooled_by_outcomes
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT, REPLICATE, RISK, WEIGHT, Key, RowValues, gather
from cutline.core.rows import Grouping, Origin, Rows
from cutline.core.rule import GroupLookup, GroupRule, NamedColumns, Queue, Rule, by_label, queues_of
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import FEW, DerivedScore, DiscordantRows, Need, RuleChange
from cutline.core.sums import ClassSums, Sums
from cutline.core.table_valuation import restated, valuation_for
from cutline.core.tally import Tally
from cutline.core.valuation import Valuation
from cutline.core.workspace import Named, Placing, Summarising


def _sliced(columns: NamedColumns, rows: slice) -> NamedColumns:
    return {key: column[rows] for key, column in columns.items()}


class Queues:
    """The floors of a capacity. They are those of the whole table, whichever of its rows are asked about."""

    def __init__(self, risks: NamedColumns, money: NamedColumns, periods: Grouping) -> None:
        self._risks, self._money, self._periods = risks, money, periods
        self._floors: dict[Queue, Floats] = {}
        self._lock = threading.Lock()

    def floors(self, queue: Queue) -> Floats:
        assert queue.capacity is not None

        @np.errstate(all="ignore")
        def of_block(rows: slice) -> Floats:
            return queue.priority(_sliced(self._risks, rows), _sliced(self._money, rows))

        with self._lock:
            if queue not in self._floors:
                codes, size = self._periods.codes, len(self._periods.labels)
                priority = np.concatenate(in_blocks(of_block, codes.size))
                self._floors[queue] = floors_of(priority, codes, size, queue.capacity.most)
        return self._floors[queue]


@dataclass(frozen=True)
class Cases:
    """The `Source` of rows in memory."""

    event: Bools
    risks: Mapping[str, Floats]
    directions: Mapping[str, ScoreDirection]
    row_values: RowValues
    valuation: Valuation
    paired: bool = False
    """Whether tallies must remember the row of each entry, so that two models can be compared row by row."""
    origin: Origin = field(default_factory=Origin)
    groupings: Mapping[str, Grouping] = field(default_factory=dict)
    """The `by` columns and the date column."""
    grade: Grouping | None = None
    cutoff_by: Grouping | None = None
    """Unlike the other groupings it stays with any rows that are taken, since rules read it."""
    queues: Queues | None = None
    period: Ints | None = None
    """Under a capacity, each row's place among its periods."""
    unlabelled: "Cases | None" = None
    """The rows without an outcome, held as non-events. Only `tally`, `split` and `discordant` take them in."""
    aged: AgedRows | None = None
    date: str | None = None
    """Which of the `groupings` holds the periods."""
    panel: Panel | None = None
    loan: Mapping[str, Floats] = field(default_factory=dict)
    """As in `Rows`. Like the grades, it does not follow `take`."""
    inputs: Mapping[str, InputColumn] = field(default_factory=dict)
    """The model's inputs. `take` leaves them behind."""
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    """As in `Rows`. `take` leaves them behind too."""
    share: float = 1.0
    """In a sample of an engine's table, each row's chance of being here."""
    census: Callable[[str, Sequence[str], Floats], tuple["Cases", Ints]] | None = None
    """In such a sample: given a model, conditions and edges on its risk, all the table's rows that have an outcome.

    They are merged by class, by range of risk and by the first condition that they meet, whose place comes with them.
    """
    _grade_cells: dict[str, GradeCells] = field(default_factory=dict, init=False, repr=False)
    _tallies: dict[str, Tally] = field(default_factory=dict, init=False, repr=False)
    _flags: dict[Rule, Any] = field(default_factory=dict, init=False, repr=False)
    _moved: dict[RuleChange, DiscordantRows] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, rows: Rows, settings: Settings) -> "Cases":
        directions = {
            m: ScoreDirection(m in settings.higher_is_safer, s.dtype == np.float32, settings.levels.get(m, ()))
            for m, s in rows.scores.items()
        }
        extra = {COUNT: rows.count, WEIGHT: rows.weight}
        cases = cls(
            rows.event,
            {model: directions[model].risk(score) for model, score in rows.scores.items()},
            directions,
            RowValues({**rows.money, **{name: column for name, column in extra.items() if column is not None}}),
            valuation_for(settings, rows.origin, rows.money, weighted=rows.weight is not None),
            paired=len(directions) > 1,
            origin=rows.origin,
            groupings={**rows.by, **({settings.date: rows.period} if settings.date and rows.period else {})},
            grade=rows.grade,
            loan=rows.loan,
            date=settings.date,
            cutoff_by=rows.cutoff_by,
            inputs=rows.inputs,
            numbers=rows.numbers,
        )
        if rows.queued:
            cases = replace(cases, queues=Queues(cases.risks, rows.money, rows.queued), period=rows.queued.codes)
        ids = rows.ids
        if ids is None and settings.id is None and rows.count is None:
            ids = copied(cases.risks[settings.score[0]], cases.hashes)
        cases = cases.with_ids(ids) if ids else cases
        if rows.ids and rows.period and (rows.grade or settings.grade_edges):
            cases = replace(cases, panel=Panel(rows.ids, rows.period, rows.grade, cases.risks[settings.score[0]]))
        if rows.ages and rows.period:
            sizes: Any = rows.count, rows.weight, cases.row_values.columns.get(REPLICATE)
            aged = AgedRows(rows.period.labels, rows.period.codes, *rows.ages, cases.risks, *sizes)
            cases = replace(cases, aged=aged)
        if rows.unlabelled is not None:
            cases = cases.with_unlabelled(rows.unlabelled)
        if settings.prevalence is None:
            return cases
        return replace(cases, valuation=restated(cases.whole(), settings))

    def with_ids(self, ids: Ids) -> "Cases":
        """The same rows, each in the replicate group of its id."""

        def hashes() -> Ints:
            labels = [each.codes for each in (*self.groupings.values(), self.grade, self.cutoff_by) if each]
            return reduce(lambda own, codes: mixed(own) + codes.astype(np.uint64), labels, self.hashes())

        count = self.row_values.columns.get(COUNT)
        groups, clusters = deal(ids, self.event, count, hashes)
        known = replace(self, origin=replace(self.origin, clusters=clusters))
        if groups is None:
            return known
        columns: Any = {**self.row_values.columns, REPLICATE: groups}
        each = float(self.size if count is None else count.sum()) / clusters.ids
        return replace(
            known, row_values=RowValues(columns), valuation=replace(self.valuation, rows_per_id=each), paired=False
        )

    def with_unlabelled(self, blank: Bools) -> "Cases":
        """The same rows, with those that have no outcome set apart."""
        unlabelled = self._only(np.flatnonzero(blank))
        return replace(self._only(np.flatnonzero(~blank)), paired=self.paired, unlabelled=unlabelled)

    def _only(self, rows: Ints) -> "Cases":
        """As `take`, with the groups, grades and inputs of those rows too."""

        def of_rows(grouping: Grouping) -> Grouping:
            return replace(grouping, codes=grouping.codes[rows])

        groupings = {column: of_rows(grouping) for column, grouping in self.groupings.items()}
        inputs = {name: taken(column, rows) for name, column in self.inputs.items()}
        numbers = {name: column[rows] for name, column in self.numbers.items()}
        loan = {name: values[rows] for name, values in self.loan.items()}
        return replace(
            self.take(rows),
            loan=loan,
            groupings=groupings,
            grade=self.grade and of_rows(self.grade),
            inputs=inputs,
            numbers=numbers,
        )

    @property
    def size(self) -> int:
        return self.event.size

    @property
    def engine(self) -> None:
        return None

    def prepare(self, needs: Iterable[Need]) -> None:
        """In memory each question is answered when it is asked."""

    def sample(self, most: int) -> "Cases":
        return self

    def input_sums(self, edges: Mapping[str, Edges]) -> dict[str, BinSums]:
        return input_rows.input_sums(self, edges)

    def mean_scores(self, log_odds: Mapping[str, bool]) -> dict[str, float]:
        return {model: input_rows.mean_score(self, model, log_odds=own) for model, own in log_odds.items()}

    def placement_squares(self, pair: RankedPair) -> tuple[float, float]:
        return placement_squares(pair)

    def tally(self, model: str) -> Tally:
        if model not in self._tallies:
            tally = Tally.of(
                self.event,
                self.risks[model],
                self.row_values,
                self.valuation,
                self.directions[model],
                keep_order=self.paired,
            )
            self._tallies[model] = tally.joined(self.unlabelled.tally(model).others) if self.unlabelled else tally
        return self._tallies[model]

    def take(self, rows: Ints) -> "Cases":
        return replace(
            self,
            event=self.event[rows],
            risks={model: gather(risk, rows) for model, risk in self.risks.items()},
            row_values=self.row_values.take(rows),
            cutoff_by=self.cutoff_by and replace(self.cutoff_by, codes=self.cutoff_by.codes[rows]),
            period=None if self.period is None else self.period[rows],
            paired=False,
            unlabelled=None,
            inputs={},
            numbers={},
        )

    def floors(self, queue: Queue) -> Floats:
        assert self.queues is not None
        return self.queues.floors(queue)

    def summarised(self, work: Summarising, task: str) -> tuple[Named, Named]:
        return row_work.summarised(self, work)

    def placed(self, work: Placing, size: int, rule: Rule, task: str) -> Floats:
        return row_work.placed(self, work, size)

    def derived(self, score: DerivedScore, goal: Goal | None = None) -> Tally:
        rank = np.empty(self.size)

        def work_out(rows: slice) -> None:
            with np.errstate(all="ignore"):
                rank[rows] = score.rank(*self._inputs(rows, score)[:2], np.where) + 0.0

        in_blocks(work_out, self.size)
        if goal is None:
            return Tally.of(
                self.event, rank, RowValues({k: v for k, v in self.row_values.columns.items() if k == COUNT})
            )
        tally = Tally.of(self.event, rank, self.row_values, self.valuation)
        return tally.joined(self.unlabelled.derived(score, goal).others) if self.unlabelled else tally

    def can_decide(self, rule: Rule) -> bool:
        """Whether the rows hold all that the rule reads. An engine's sample has no groups or queues."""
        lacks_groups = isinstance(rule, GroupRule) and self.cutoff_by is None
        return not (lacks_groups or (queues_of(rule) and self.queues is None))

    def flags(self, rule: Rule) -> Bools:
        """They are kept, at a bit for each row, since one rule is set against many others."""

        @np.errstate(all="ignore")
        def of_block(rows: slice) -> Bools:
            return np.broadcast_to(rule.flags(*self._inputs(rows, rule)), rows.stop - rows.start)

        if rule not in self._flags:
            self._flags[rule] = np.packbits(np.concatenate(in_blocks(of_block, self.size)))
        return np.unpackbits(self._flags[rule], count=self.size).view(np.bool_)

    def _inputs(self, rows: slice, rule: object) -> tuple[NamedColumns, NamedColumns, GroupLookup]:
        """What a rule reads, for some of the rows."""

        def look_up(numbers: Mapping[str, float], otherwise: float) -> Floats:
            assert self.cutoff_by is not None
            return np.take(by_label(self.cutoff_by.labels, numbers, otherwise), self.cutoff_by.codes[rows])

        risks, money = _sliced(self.risks, rows), _sliced(self.row_values.columns, rows)
        floors = {queue: self.floors(queue)[self.period[rows]] for queue in queues_of(rule) if self.period is not None}
        return risks, {**money, **floors}, look_up

    def cutoff_groups(self, thresholds: object = None) -> dict[str, "Cases"]:
        assert self.cutoff_by is not None
        labels = self.cutoff_by.labels
        return self._parted(lambda cases: cases.cutoff_by, labels, np.arange(len(labels)))

    def split(self, column: str, thresholds: object = None, changes: object = None) -> dict[str, "Cases"]:
        labelled = self._headcounts(column)
        every = labelled + self.unlabelled._headcounts(column) if self.unlabelled else labelled
        labels, places = pooled_by_outcomes(self.groupings[column].labels, every, labelled)
        return self._parted(lambda cases: cases.groupings[column], labels, places)

    def _parted(self, grouping: Callable[["Cases"], Any], labels: Sequence[str], places: Ints) -> dict[str, "Cases"]:
        groups = self._members(grouping(self), places, len(labels))
        if self.unlabelled:
            blank = self.unlabelled._members(grouping(self.unlabelled), places, len(labels))
            groups = [
                replace(own, unlabelled=more) if more.size else own for own, more in zip(groups, blank, strict=True)
            ]
        return {label: group for label, group in zip(labels, groups, strict=True) if group.size or group.unlabelled}

    def _headcounts(self, column: str) -> Floats:
        grouping = self.groupings[column]
        return self.sums(grouping.codes, len(grouping.labels)).headcount

    def _members(self, grouping: Grouping, places: Ints, groups: int) -> Sequence["Cases"]:
        """The rows of each group, given the group of each label."""
        codes = places.astype(np.int16)[grouping.codes]  # small integers sort by radix
        ends = np.bincount(codes, minlength=groups).cumsum()
        return [self.take(rows) for rows in np.split(codes.argsort(kind="stable"), ends[:-1])]

    def whole(self) -> ClassSums:
        return self.sums(np.zeros(self.event.size, bool), 1).map(itemgetter(0))

    def table(self, flagged: Bools) -> ConfusionMatrix:
        """The confusion matrix of any decisions."""
        sums = self.sums(flagged, 2)
        passed, held = (sums.map(itemgetter(side)) for side in (0, 1))
        return ConfusionMatrix(held.events, held.others, passed.events, passed.others)

    def cohorts(self, model: str, edges: Floats) -> Cohorts:
        assert self.aged is not None
        return self.aged.cohorts(model, edges)

    def graded(self, model: str) -> tuple[Sequence[str], ClassSums]:
        assert self.grade is not None
        return self.grade.labels, self.sums(self.grade.codes, len(self.grade.labels), model)

    def grade_cells(self, model: str, edges: Floats) -> GradeCells:
        if model not in self._grade_cells:
            periods = self.groupings[self.date].labels if self.date else ("",)
            grades = self.grade.labels if self.grade else tuple(map(str, range(edges.size + 1)))
            sums = np.zeros((4, 3, len(periods), len(grades)))
            sums[:, :2] = self._by_grade(model, edges, len(periods), len(grades))
            if self.unlabelled:
                sums[:, 2] = self.unlabelled._by_grade(model, edges, len(periods), len(grades))[:, 0]
            self._grade_cells[model] = GradeCells(periods, grades, self.grade.declared if self.grade else (), *sums)
        return self._grade_cells[model]

    def _by_grade(self, model: str, edges: Floats, periods: int, grades: int) -> Floats:
        """The sums of `GradeCells`, for the two classes."""
        cells = self.event * np.intp(periods) + (self.groupings[self.date].codes if self.date else 0)
        cells *= grades
        cells += self._grade_codes(model, edges)
        values, weight = self.row_values.with_risk(self.risks[model]), self.valuation.weight_key()
        keys = (), weight, weight * 2, (RISK, *weight)
        sums = {key: np.bincount(cells, values.terms(key), 2 * periods * grades) for key in set(keys)}
        return np.reshape([sums[key] for key in keys], (4, 2, periods, grades))

    def _grade_codes(self, model: str, edges: Floats) -> Ints:
        return self.grade.codes if self.grade else edges_reached(self.risks[model], edges)

    def flagged_by_grade(self, model: str, edges: Floats, rule: Rule) -> Floats:
        grades = len(self.grade.labels) if self.grade else edges.size + 1
        return self.sums(np.where(self.flags(rule), self._grade_codes(model, edges), grades), grades + 1).weight[:-1]

    def loan_pools(self, model: str, edges: Floats | None, loan: Loan) -> LoanPools:
        bands = self._grade_codes(model, np.empty(0)) if edges is None else edges_reached(self.risks[model], edges)
        return LoanPools.of(loan, self.loan, bands, self.event, self.row_values)

    def moves(self, edges: Floats, ranks: Ints, size: int) -> Ints:
        assert self.panel is not None
        return self.panel.moves(edges, ranks, size)

    def sums(self, codes: Ints | Bools, size: int, model: str | None = None) -> ClassSums:
        """Sums over each of `size` sets of rows, among them sums of one model's risk."""
        row_values = self.row_values if model is None else self.row_values.with_risk(self.risks[model])
        cells = codes + size * self.event.astype(np.intp)

        @cache
        def both(key: Key) -> Any:
            if key[:1] == (REPLICATE,):
                apart = cells * GROUPS + row_values.columns[REPLICATE].astype(np.intp)
                sums = np.bincount(apart, row_values.terms(key[1:]), 2 * size * GROUPS)
                return sums.astype(np.float64).reshape(2, size, GROUPS)
            return np.bincount(cells, row_values.terms(key), 2 * size).astype(np.float64).reshape(2, size)

        return ClassSums(
            Sums(lambda k: both(k)[1], True, self.valuation), Sums(lambda k: both(k)[0], False, self.valuation)
        )

    def discordant(self, change: RuleChange) -> DiscordantRows:
        if back := self._moved.get(change.reversed()):
            return back.reversed()
        if change not in self._moved:
            self._moved[change] = self._discordant(change)
        return self._moved[change]

    def _discordant(self, change: RuleChange) -> DiscordantRows:
        flagged = self.flags(change.before)
        rows = np.flatnonzero(flagged != self.flags(change.after))
        let_in = flagged[rows]
        moved = Cases(self.event[rows], {}, {}, self.row_values.take(rows), self.valuation)
        columns = moved.row_values.columns
        saved = np.where(moved.event, *(self.valuation.saving(event, columns) for event in (True, False)))
        gains = saved * np.where(let_in, -1, 1)
        if COUNT in columns:
            gains = gains.repeat(np.minimum(columns[COUNT], FEW).astype(np.intp))
        gains.sort()
        sums = moved.sums(let_in, 2)
        found = DiscordantRows(sums.map(itemgetter(0)), sums.map(itemgetter(1)), gains[:FEW], gains[-FEW:])
        if self.unlabelled is None:
            return found
        blank = self.unlabelled.discordant(change)
        return replace(found, unlabelled=(blank.out.others, blank.into.others))

    def hashes(self, rows: slice = slice(None)) -> Ints:
        """A number for each row that depends on its values alone."""
        mixed = self.event[rows].astype(np.uint64)
        values = (column for name, column in self.row_values.columns.items() if name != REPLICATE)
        for column in (*self.risks.values(), *values):
            mixed ^= (column[rows] + 0.0).view(np.uint64)
            mixed *= np.uint64(0x9E3779B97F4A7C15)
            mixed ^= mixed >> np.uint64(32)
        return mixed

    def fingerprint(self) -> str:
        total = sum(in_blocks(lambda rows: int(self.hashes(rows).sum()), self.event.size)) % 2**64
        blank = f" {self.unlabelled.fingerprint()}" if self.unlabelled else ""
        return hashlib.sha256(f"{self.event.size} {total}{blank}".encode()).hexdigest()[:16]
