"""The `Source` of rows that stay on an engine."""

import hashlib
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import narwhals as nw
import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.buckets import UNLABELLED, Buckets, ByClass, ReplicateSums, class_sums_of
from cutline.core.cases import Cases
from cutline.core.delong import RankedPair
from cutline.core.direction import ScoreDirection
from cutline.core.edges import usable
from cutline.core.grading import GradeCells
from cutline.core.input_sums import BinSums, Edges
from cutline.core.loan import Loan
from cutline.core.loan_pools import LoanPools
from cutline.core.maturity import Cohorts
from cutline.core.optimism import CutoffSearch
from cutline.core.parsing import quoted
from cutline.core.privacy import pooled_by_outcomes
from cutline.core.replicates import GROUPS
from cutline.core.rule import CutoffRule, GroupRule, Queue, Rule, queues_of
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import DerivedScore, DiscordantRows, EngineRun, Need, RuleChange
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally
from cutline.core.valuation import Valuation
from cutline.core.workspace import Named, Placing, Summarising
from cutline.engines import grading, groupings, row_work, tallying
from cutline.engines.capacity import floors_on
from cutline.engines.cohorts import cohorts_of
from cutline.engines.discordant import discordant
from cutline.engines.engine import Frame
from cutline.engines.groupings import Coding
from cutline.engines.input_sums import input_sums, mean_scores
from cutline.engines.loan_pools import pooled_loans
from cutline.engines.pairing import placement_squares, placements_of
from cutline.engines.sampling import sampled
from cutline.engines.scan import Scan
from cutline.engines.sharpening import sharpen

Thresholds = Mapping[str, Sequence[float]]
GroupTallies = dict[int, dict[str, Tally]]
"""By a group's code, and by model."""

_MOST_EDGES = 2**14
_GROUP_BUCKETS = 2**20  # for all the groups of a column and all the models together
_REPLICATE_CELLS = 2**13  # likewise


class Streamed:
    size = 0

    def __init__(
        self,
        scan: Scan,
        settings: Settings,
        valuation: Valuation,
        buckets: Mapping[str, Buckets],
        unproven: tuple[str, ...],
        decisive: Mapping[str, Floats],
    ) -> None:
        """Sums by replicate group are exact at each model's `decisive` thresholds."""
        self.scan, self.settings, self.valuation = scan, settings, valuation
        self.buckets, self.unproven, self.origin = buckets, unproven, scan.origin
        by_id = self._replicates(decisive)
        self._tallies = {
            model: held.tally(valuation, scan.directions[model], by_id.get((model, 0)))
            for model, held in buckets.items()
        }
        self._discordant: dict[RuleChange, DiscordantRows] = {}
        self._splits: dict[str, tuple[Thresholds, tuple[Coding, GroupTallies]]] = {}
        self._samples: dict[int, Cases] = {}
        self._floors: dict[Queue, Floats] = {}
        self._grade_cells: dict[str, GradeCells] = {}
        self._placement_squares: dict[RankedPair, tuple[float, float]] = {}

    def _replicates(
        self, exact: Mapping[str, Any], coding: Coding | None = None, among: Mapping[str, Floats] | None = None
    ) -> Mapping[tuple[str, int], ReplicateSums]:
        """Sums by replicate group, in cells that end at the `exact` thresholds, and otherwise `among` some edges."""
        if not self.valuation.clustered:
            return {}
        most = np.clip(_REPLICATE_CELLS // len(self.buckets) // (len(coding.labels) if coding else 1), 32, 512)
        edges = {}
        for model, held in self.buckets.items():
            even = held.low[held.thinned(most, self.valuation)]
            even = among[model].take(among[model].searchsorted(even), mode="clip") if among else even
            edges[model] = usable(even, np.asarray(exact[model], np.float64))
        return tallying.replicates(self.scan, edges, coding)

    @property
    def engine(self) -> EngineRun:
        return EngineRun(self.scan.engine.backend.name, self.scan.engine.passes, self.unproven)

    def tally(self, model: str) -> Tally:
        return self._tallies[model]

    def sample(self, most: int) -> Cases:
        if most not in self._samples:
            rows = float(self.buckets[self.settings.score[0]].rows.sum())
            self._samples[most] = sampled(self.scan, self.settings, self.valuation, rows, most)
        return self._samples[most]

    def input_sums(self, edges: Mapping[str, Edges]) -> dict[str, BinSums]:
        return input_sums(self.scan, self.settings, self.valuation, edges)

    def mean_scores(self, log_odds: Mapping[str, bool]) -> dict[str, float]:
        return mean_scores(self.scan, self.valuation, log_odds)

    def fingerprint(self) -> str:
        """Made of counts and ends alone, which unlike sums are the same to the last bit on any engine."""
        parts = (part.tobytes() for held in self.buckets.values() for part in (held.low, held.high, held.sums[()]))
        return hashlib.sha256(b"".join(parts)).hexdigest()[:16]

    def prepare(self, needs: Iterable[Need]) -> None:
        known = self._discordant | self._placement_squares
        new = [need for need in dict.fromkeys(needs) if need not in known]
        asked = (need for need in new if isinstance(need, RuleChange))
        if changes := list({frozenset((each.before, each.after)): each for each in asked}.values()):
            found = self._moved(changes)[0]
            self._discordant |= {change.reversed(): moved.reversed() for change, moved in found.items()} | found
        # Replicate groups pair two models by themselves.
        if pairs := [need for need in new if isinstance(need, RankedPair) and not self.valuation.clustered]:
            curves = {model: roc for pair in pairs for model, roc in zip(pair.models, pair.curves, strict=True)}
            placements = {
                model: placements_of(self.buckets[model], roc, self.valuation, _MOST_EDGES)
                for model, roc in curves.items()
            }
            self._placement_squares |= placement_squares(self.scan, pairs, placements)

    def discordant(self, change: RuleChange) -> DiscordantRows:
        self.prepare([change])
        return self._discordant[change]

    def placement_squares(self, pair: RankedPair) -> tuple[float, float]:
        self.prepare([pair])
        return self._placement_squares[pair]

    def cohorts(self, model: str, edges: Floats) -> Cohorts:
        return cohorts_of(self.scan, model, edges, self._coding(self.settings.date or ""))

    def _moved(
        self, changes: Sequence[RuleChange], coding: Coding | None = None
    ) -> list[dict[RuleChange, DiscordantRows]]:
        scan = self._with_floors(*(rule for change in changes for rule in (change.before, change.after)))
        return discordant(scan, changes, self.valuation, coding, self._cutoff_by)

    @cached_property
    def _periods(self) -> Coding:
        assert self.settings.capacity is not None
        return groupings.by_queue(self.scan, self.settings.capacity)

    def floors(self, queue: Queue) -> Floats:
        assert queue.capacity is not None
        if queue not in self._floors:
            engine, periods = self.scan.engine, self._periods
            rows = periods.added(engine, self.scan.rows.with_columns(priority=queue.priority(*self.scan.rule_columns)))
            self._floors[queue] = floors_on(engine, rows, len(periods.labels), queue.capacity.most)
        return self._floors[queue]

    def _with_floors(self, *rules: object) -> Scan:
        """The scan, with a column for each floor that the rules read."""
        names = {queue: f"floor{n}" for n, queue in enumerate(queues_of(*rules))}
        if not names:
            return self.scan
        scan, floors = self.scan, {name: self.floors(queue) for queue, name in names.items()}

        def shape(frame: Frame) -> Frame:
            return self._periods.looked_up(scan.engine, scan.shape(frame), floors)

        return replace(scan, shape=shape, floors=names)

    def summarised(self, work: Summarising, task: str) -> tuple[Named, Named]:
        return row_work.summarised(self.scan, self.valuation, work, task)

    def placed(self, work: Placing, size: int, rule: Rule, task: str) -> Floats:
        groups = self._cutoff_by if isinstance(rule, GroupRule) else None
        return row_work.placed(self._with_floors(rule), self.valuation, groups, work, size, task)

    def derived(self, score: DerivedScore, goal: Goal | None = None) -> Tally:
        base, direction, name = self._with_floors(score), ScoreDirection(), "derived"
        rank = score.rank(
            *base.rule_columns, lambda test, then, otherwise: nw.when(test).then(then).otherwise(otherwise)
        )
        scan = replace(
            base,
            shape=lambda frame: base.shape(frame).with_columns(derived=rank),
            risks={name: name},
            directions={name: direction},
            checksums={name: ()},
        )
        sizes = np.geomspace(1e-9, 1e12, _MOST_EDGES // (2 if goal else 8) - 2)
        edges = usable(-sizes, np.array([0, np.nextafter(0, 1)]), sizes)
        buckets = {name: tallying.tally(scan, {name: edges}, "Ranking by the stakes")[name, 0]}
        if goal is None:
            return buckets[name].tally(self.valuation, direction)
        plain = replace(self.valuation, rows_per_id=None)

        def contested(name: str) -> Bools:
            tally, mixed = buckets[name].tally(plain, direction), buckets[name].mixed
            return replace(goal, valuation=plain).contested(tally.every()[1]) & mixed

        sharpen(scan, buckets, contested)
        near = CutoffSearch(buckets[name].tally(plain, direction), replace(goal, valuation=plain), 200).thresholds
        return Streamed(scan, self.settings, self.valuation, buckets, (), {name: near}).tally(name)

    @cached_property
    def _cutoff_by(self) -> Coding | None:
        column = self.settings.cutoff_by
        return groupings.by_group(self.scan, column, band=False) if column else None

    def cutoff_groups(self, thresholds: Thresholds) -> dict[str, "StreamedGroup"]:
        assert self._cutoff_by is not None
        return self._groups(*self._parted(str(self.settings.cutoff_by), self._cutoff_by, thresholds, pool=False), ())

    def graded(self, model: str) -> tuple[Sequence[str], ClassSums]:
        labels, found = self._grades
        grades = [found[model, code] for code in range(len(labels))]
        return labels, class_sums_of({key: np.stack([g[key] for g in grades], 1) for key in grades[0]}, self.valuation)

    def grade_cells(self, model: str, edges: Floats) -> GradeCells:
        if model not in self._grade_cells:
            self._grade_cells[model] = grading.grade_cells(
                self.scan, model, self._grading(model, edges), self._date_column
            )
        return self._grade_cells[model]

    def flagged_by_grade(self, model: str, edges: Floats, rule: Rule) -> Floats:
        direction = self.scan.directions[model]
        flags_nobody = CutoffRule(model, direction, -sys.float_info.max if direction.safer else None)
        change = RuleChange(flags_nobody, rule)
        return np.array([grade[change].out.weight for grade in self._moved([change], self._grading(model, edges))])

    def loan_pools(self, model: str, edges: Floats | None, loan: Loan) -> LoanPools:
        bands = self._grade_column if edges is None else grading.by_edges(self.scan, model, edges)
        return pooled_loans(self.scan, loan, bands)

    def moves(self, edges: Floats, ranks: Ints, size: int) -> Ints:
        assert self._date_column is not None
        return grading.moves(self.scan, self._grading(self.settings.score[0], edges), self._date_column, ranks, size)

    def _grading(self, model: str, edges: Floats) -> Coding:
        return self._grade_column if self.settings.grade else grading.by_edges(self.scan, model, edges)

    @cached_property
    def _grade_column(self) -> Coding:
        return groupings.by_group(self.scan, self.settings.grade or "", band=False)

    @cached_property
    def _date_column(self) -> Coding | None:
        """With none pooled."""
        column = self.settings.date
        return groupings.by_period(self.scan, column, self.settings, pool=False) if column else None

    @cached_property
    def _grades(self) -> tuple[Sequence[str], Mapping[tuple[str, int], ByClass]]:
        coding = self._grade_column
        edges = {model: held.low[:1] for model, held in self.buckets.items()}
        found = tallying.tally(self.scan, edges, "Summing the grades", coding=coding)
        sums = {at: {key: each.sum(axis=1) for key, each in held.sums.items()} for at, held in found.items()}
        for at, by_id in tallying.replicates(self.scan, edges, coding).items():
            sums[at] |= by_id.whole()
        return coding.labels, sums

    def split(self, column: str, thresholds: Thresholds, changes: Sequence[RuleChange]) -> dict[str, "StreamedGroup"]:
        asked, parted = self._splits.get(column, ({}, None))
        if parted is None or not all(set(own) <= set(asked[model]) for model, own in thresholds.items()):
            parted = self._parted(column, self._coding(column), thresholds, pool=True)
            self._splits[column] = thresholds, parted
        return self._groups(*parted, changes)

    def _groups(
        self, coding: Coding, tallies: GroupTallies, changes: Sequence[RuleChange]
    ) -> dict[str, "StreamedGroup"]:
        moved = self._moved(changes, coding)
        return {coding.labels[code]: StreamedGroup(tallies[code], moved[code]) for code in sorted(tallies)}

    def _parted(
        self, column: str, coding: Coding, thresholds: Thresholds, *, pool: bool
    ) -> tuple[Coding, GroupTallies]:
        most = min(2 * _MOST_EDGES, _GROUP_BUCKETS // len(coding.labels) // len(self.buckets))

        def edges_of(model: str, held: Buckets) -> Floats:
            zero, one = -self.scan.directions[model].offset, 1 - self.scan.directions[model].offset
            exact = np.array([*thresholds[model], np.nextafter(zero, 1), one])
            return usable(held.low[held.thinned(most, self.valuation)], exact)

        edges = {model: edges_of(model, held) for model, held in self.buckets.items()}

        def tallied(coding: Coding) -> GroupTallies:
            found = tallying.tally(self.scan, edges, f"Splitting by {quoted(column)}", coding=coding)
            by_id = self._replicates(thresholds, coding, edges)
            tallies: GroupTallies = {}
            for (model, code), own in found.items():
                held = own.widened(edges[model], self.buckets[model])
                tallies.setdefault(code, {})[model] = held.tally(
                    self.valuation, self.scan.directions[model], by_id.get((model, code))
                )
            return tallies

        tallies = tallied(coding)
        if pool and (self.scan.classes > UNLABELLED or self.valuation.clustered):  # the coding knows only of rows
            every, labelled = np.zeros((2, len(coding.labels), GROUPS if self.valuation.clustered else 1))
            for code, own in tallies.items():
                tally = own[self.settings.score[0]]
                every[code], labelled[code] = tally.headcount, tally.whole.headcount
            labels, places = pooled_by_outcomes(coding.labels, every, labelled)
            if labels != coding.labels:
                tallies = tallied(coding := coding.merged(labels, places))
        return coding, tallies

    def _coding(self, column: str) -> Coding:
        if column == self.settings.date and (periods := self._date_column) and periods.sizes is not None:
            return periods.pooled(periods.sizes)
        return groupings.by_group(self.scan, column, band=True, edges=(self.settings.bands or {}).get(column))


@dataclass(frozen=True)
class StreamedGroup:
    tallies: Mapping[str, Tally]
    moved: Mapping[RuleChange, DiscordantRows]

    def tally(self, model: str) -> Tally:
        return self.tallies[model]

    def discordant(self, change: RuleChange) -> DiscordantRows:
        return self.moved[change]
