"""The `Source` of rows that stay on an engine."""

import hashlib
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.buckets import Buckets, bins_of
from cutline.core.edges import usable
from cutline.core.pricing import Pricing
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, EngineRun, Placements, Rule, T
from cutline.core.spelling import quoted
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally
from cutline.data.engines import groupings, passes
from cutline.data.engines.groupings import Coding
from cutline.data.engines.survey import Scan

GROUP_BUCKETS = 2**20  # for all the groups of a column and all the models together
_MOST_EDGES = 2**14

Pass = Callable[[list[Any]], list[Any]]
"""Answers many questions of one kind."""


class Streamed:
    size = 0

    def __init__(
        self,
        scan: Scan,
        settings: Settings,
        pricing: Pricing,
        buckets: Mapping[str, Buckets],
        unproven: tuple[str, ...],
    ) -> None:
        self.scan, self.settings, self.pricing, self.buckets, self.unproven = scan, settings, pricing, buckets, unproven
        self.origin = scan.origin
        self._tallies = {model: held.tally(pricing, scan.scales[model]) for model, held in buckets.items()}
        self._answers: dict[tuple[Pass, Hashable], Any] = {}
        self._put_off: dict[Pass, dict[Hashable, Any]] | None = None
        self._moves, self._gaps = partial(passes.moves, scan, pricing=pricing), partial(passes.gaps, scan)

    @property
    def engine(self) -> EngineRun:
        return EngineRun(self.scan.engine.backend.name, self.scan.engine.passes, self.unproven)

    def tally(self, model: str) -> Tally:
        return self._tallies[model]

    def fingerprint(self) -> str:
        """Made of counts and ends alone, which unlike sums are the same to the last bit on any engine."""
        parts = (part.tobytes() for held in self.buckets.values() for part in (held.low, held.high, held.sums[()]))
        return hashlib.sha256(b"".join(parts)).hexdigest()[:16]

    def batched(self, work: Callable[[], T]) -> T:
        """A rehearsal with blank answers gathers the questions; one pass for each kind then answers them."""
        asked: dict[Pass, dict[Hashable, Any]] = {}
        self._put_off = asked
        try:
            rehearsed = work()
        finally:
            self._put_off = None
        for run, questions in asked.items():
            self._answer(run, questions)
        return work() if asked else rehearsed

    def _ask(self, run: Pass, key: Hashable, question: Any, blank: T) -> T:
        if (run, key) not in self._answers:
            if self._put_off is not None:
                self._put_off.setdefault(run, {})[key] = question
                return blank
            self._answer(run, {key: question})
        return self._answers[run, key]

    def _answer(self, run: Pass, questions: Mapping[Hashable, Any]) -> None:
        self._answers |= zip(((run, key) for key in questions), run(list(questions.values())), strict=True)

    def moves(self, before: Rule, after: Rule) -> DiscordantRows:
        return self.moves_in(self._moves, 0, before, after)

    def moves_in(self, run: Pass, group: int, before: Rule, after: Rule) -> DiscordantRows:
        risks, columns = ({k: nw.col(v) for k, v in names.items()} for names in (self.scan.risks, self.scan.ledger))
        change = after(risks, columns).cast(nw.Int32) - before(risks, columns).cast(nw.Int32)
        found: Mapping[int, DiscordantRows] = self._ask(run, repr(change), change, {})
        return found.get(group) or passes.no_moves(self.scan, self.pricing)

    def gaps(self, models: tuple[str, str], marks: tuple[Placements, Placements], mean: float) -> tuple[float, float]:
        return self._ask(self._gaps, (models, mean), (*map(self._marked, models, marks), mean), (0.0, 0.0))

    def _marked(self, model: str, marks: Placements) -> passes.Marked:
        """The marks of the entries, averaged over few enough buckets to send along."""
        held = self.buckets[model]
        weights, starts = held.weights(self.pricing), held.thinned(_MOST_EDGES, self.pricing)
        spread = np.zeros(weights.shape)
        for side, marked in zip((1, 0), marks, strict=True):
            spread[side, held.sums[()][side] > 0] = marked
        totals, sizes = (np.add.reduceat(each, starts, axis=1) for each in (spread * weights, weights))
        return model, held.low[starts], (totals / np.where(sizes > 0, sizes, 1)).T

    def graded(self, model: str) -> tuple[Sequence[str], ClassSums]:
        labels, found = self._grades
        grades = [found[model, code].sums for code in range(len(labels))]
        return labels, bins_of({k: np.stack([g[k].sum(axis=1) for g in grades], 1) for k in grades[0]}, self.pricing)

    @cached_property
    def _grades(self) -> tuple[Sequence[str], Mapping[tuple[str, int], Buckets]]:
        assert self.settings.grade is not None
        coding = groupings.by_group(self.scan, self.settings.grade, band=False)
        edges = {model: held.low[:1] for model, held in self.buckets.items()}
        return coding.labels, passes.tally(self.scan, edges, "Summing the grades", coding=coding)

    def split(self, column: str, thresholds: Mapping[str, Sequence[float]]) -> dict[str, "StreamedGroup"]:
        coding = self._coding(column)
        most = min(2 * _MOST_EDGES, GROUP_BUCKETS // len(coding.labels) // len(self.buckets))

        def edges_of(model: str, held: Buckets) -> Floats:
            zero, one = -self.scan.scales[model].offset, 1 - self.scan.scales[model].offset
            exact = np.array([*thresholds[model], np.nextafter(zero, 1), one])
            return usable(held.low[held.thinned(most, self.pricing)], exact)

        edges = {model: edges_of(model, held) for model, held in self.buckets.items()}
        found = passes.tally(self.scan, edges, f"Splitting by {quoted(column)}", coding=coding)
        tallies: dict[int, dict[str, Tally]] = {}
        for (model, code), own in found.items():
            held = own.widened(edges[model], self.buckets[model])
            tallies.setdefault(code, {})[model] = held.tally(self.pricing, self.scan.scales[model])
        run = partial(self._moves, coding=coding)
        return {coding.labels[c]: StreamedGroup(tallies[c], partial(self.moves_in, run, c)) for c in sorted(tallies)}

    def _coding(self, column: str) -> Coding:
        if column == self.settings.date:
            return groupings.by_period(self.scan, column, self.settings)
        return groupings.by_group(self.scan, column, band=True)


@dataclass(frozen=True)
class StreamedGroup:
    tallies: Mapping[str, Tally]
    moved: Callable[[Rule, Rule], DiscordantRows]

    def tally(self, model: str) -> Tally:
        return self.tallies[model]

    def moves(self, before: Rule, after: Rule) -> DiscordantRows:
        return self.moved(before, after)
