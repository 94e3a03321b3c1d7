"""The bands that are priced: the grades, or else tenths of the scores. None lets one loan be read off the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.analyses.base import Model
from cutline.analyses.decision.cutoff_table import CutoffTable, strategy_thresholds
from cutline.analyses.grades.scale import cells_of, scale_of, thresholds
from cutline.analyses.pricing.wording import range_name
from cutline.core.arrays import Bools, Floats, Ints, ratio
from cutline.core.coverage import LEAST_SHARE, MATERIAL
from cutline.core.privacy import APART, cases_in, too_few
from cutline.core.rows import MISSING_GROUP
from cutline.core.rule import CutoffRule, EveryoneRule, Rule
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally

_SLIVER = 0.025  # of the rows: a tenth that ends nearer than this to the cutoff ends at the cutoff


@dataclass(frozen=True)
class Cells:
    """The grades, or the ranges between some edges, in the order of the source's sums."""

    model: Model
    edges: Floats
    """Empty for a column of grades."""
    labels: Sequence[str] | None
    """None for ranges of a score in numbers."""
    safest_first: Sequence[int]
    sums: ClassSums
    unlabelled: Floats
    """The rows without an outcome."""

    @classmethod
    def of(cls, model: Model, rule: Rule | None) -> "Cells":
        source, settings, tally = model.source, model.settings, model.tally
        if settings.grade:
            scale, labels = scale_of(source, model.name, settings)
            order = [labels.index(label) for label in (*scale.safest_first, MISSING_GROUP) if label in labels]
            blank = cells_of(source, model.name, settings).rows[2].sum(0) if tally.unlabelled else np.zeros(len(labels))
            return cls(model, np.empty(0), labels, order, source.graded(model.name)[1], blank)
        levels = None if settings.grade_edges else settings.levels.get(model.name)
        if levels:
            edges = np.arange(2.0, len(levels) + 1)
        else:
            edges = thresholds(tally.direction, settings) if settings.grade_edges else _tenths(tally, rule)
        table = tally.at(np.r_[-np.inf, edges, np.inf])
        blank = np.diff(table.unlabelled[1].rows) if table.unlabelled else np.zeros(edges.size + 1)
        return cls(model, edges, levels, range(edges.size + 1), table.passed.between(), blank)

    @cached_property
    def cutoffs(self) -> list[float]:
        return self.model.tally.cutoff(self.edges).tolist()

    @property
    def cuts(self) -> Floats:
        """The edges as a source takes them, which is never none."""
        return self.edges if self.edges.size else np.array([np.nextafter(self.model.tally.span[1], np.inf)])

    @property
    def declined_before(self) -> Floats:
        """The rows that lack an outcome because they were declined, and not for their age."""
        tally, young = self.model.tally, self.model.source.origin.too_young or 0
        if not tally.seen.selected:
            return np.zeros(self.unlabelled.size)
        return np.maximum(self.unlabelled - self.sums.rows * young / tally.whole.rows, 0)

    @cached_property
    def unseen(self) -> Bools:
        """The cells with too few outcomes to claim anything."""
        share = np.nan_to_num(ratio(self.sums.rows, self.sums.rows + self.declined_before))
        unseen = share <= LEAST_SHARE * share.max()
        if self.edges.size:
            bounds = np.r_[-np.inf, self.edges, np.inf]
            for low, high in unseen_ranges(self.model.tally):
                unseen |= (bounds[:-1] >= low) & (bounds[1:] <= high)
        return unseen

    def flagged(self, rule: Rule) -> Floats:
        """The weight that the rule flags."""
        if isinstance(rule, EveryoneRule):
            return self.sums.weight * rule.flag
        if isinstance(rule, CutoffRule) and not rule.capacity and not self.model.settings.grade:
            return self.model.tally.bins(np.r_[rule.threshold, np.maximum(self.edges, rule.threshold)]).weight[1:]
        return self.model.source.flagged_by_grade(self.model.name, self.cuts, rule)[: self.unlabelled.size]


def unseen_ranges(tally: Tally) -> list[tuple[float, float]]:
    """From which risk, and up to which, each runs."""
    ends = tally.lowest_from([tally.seen.low, *tally.seen.gap, tally.seen.high]).tolist()
    bounds = [-np.inf, *ends, np.inf]
    return [(low, high) for low, high in zip(bounds[::2], bounds[1::2], strict=True) if high > max(low, tally.span[0])]


def _tenths(tally: Tally, rule: Rule | None) -> Floats:
    """Lines of the strategy table, among them the rule's cutoff and the ends of the unseen ranges."""
    total = tally.total("weight")
    fixed = tally.lowest_from([*tally.seen.edges, *([rule.threshold] if isinstance(rule, CutoffRule) else [])])
    tenths = tally.around(np.arange(1, 10) / 10 * total)[1]
    distances = np.abs(tally.at(tenths).passed_weight[:, None] - tally.at(np.r_[fixed, np.inf]).passed_weight)
    edges = np.union1d(tenths[distances.min(axis=1) > _SLIVER * total], fixed)
    return edges[(edges > tally.span[0]) & np.isfinite(edges)]


@dataclass(frozen=True)
class Bands:
    """The cells that have rows, the safest first. One with few loans has joined its neighbour."""

    cells: Cells
    members: Sequence[Sequence[int]]

    @classmethod
    def of(cls, cells: Cells) -> "Bands":
        headcounts, members = cells.sums.headcount, list[list[int]]()

        def joins(band: Sequence[int], place: int) -> bool:
            small = min(cases_in(headcounts[band].sum(axis=0)), cases_in(headcounts[place])) < APART - 1e-6
            return bool(small and not cells.unseen[[*band, place]].any())

        for place in cells.safest_first:
            if not cells.sums.rows[place] + cells.unlabelled[place]:
                continue
            if members and joins(members[-1], place):
                members[-1].append(place)
            else:
                members.append([place])
        return cls(cells, members)

    def total(self, by_cell: Any) -> Any:
        return np.array([by_cell[list(band)].sum(axis=0) for band in self.members])

    @cached_property
    def sums(self) -> ClassSums:
        return self.cells.sums.map(self.total)

    @property
    def places(self) -> Ints:
        """The band of each cell."""
        places = np.zeros(self.cells.unlabelled.size, np.intp)
        for place, band in enumerate(self.members):
            places[list(band)] = place
        return places

    @property
    def unseen(self) -> Bools:
        return self.total(self.cells.unseen) > 0

    @property
    def partial(self) -> Bools:
        return self.total(self.cells.declined_before) > MATERIAL * self.sums.events.rows

    def label(self, place: int) -> str:
        if labels := self.cells.labels:
            return " + ".join(labels[cell] for cell in self.members[place])
        every = [self.scores(each) for each in range(len(self.members))]
        return range_name(*every[place], every, self.cells.model.settings, self.cells.model.name)

    def scores(self, place: int) -> tuple[float | None, float | None]:
        """Where a range of scores starts, and where the next one does."""
        settings, band = self.cells.model.settings, self.members[place]
        if self.cells.labels:
            return None, None
        step = -1 if self.cells.model.tally.direction.safer else 1
        cutoffs = [None, *(settings.grade_edges[::step] or self.cells.cutoffs), None]
        low, high = (cutoffs[band[0]], cutoffs[band[-1] + 1])[::step]
        return low, high

    def telling(self, stops: CutoffTable) -> Bools:
        """The bands with an end so few loans from another line of exact money that the difference would show them."""
        running = self.sums.map(lambda own: np.cumsum(np.insert(own, 0, 0, axis=0), axis=0))
        ends = _headcounts(running)
        lines = np.concatenate([ends, self._exact_lines(stops)])
        near = np.array([too_few(cases_in(lines - end)) for end in ends])
        near[[0, -1]] = False
        lone = np.array([too_few(cases_in(own)) for own in _headcounts(self.sums)])
        return near[:-1] | near[1:] | lone

    def _exact_lines(self, stops: CutoffTable) -> Floats:
        """The headcounts at the finest table of cutoffs whose money is not rounded."""
        model, tally = self.cells.model, self.cells.model.tally
        every = tally.direction.threshold([np.inf if at is None else at for at in stops.cutoff])
        for lines in (every, strategy_thresholds(tally, model.thresholds)):
            found = _headcounts(tally.at(np.sort(lines)).passed)
            if not too_few(cases_in(np.diff(found, axis=0))):
                return found
        return _headcounts(tally.at(model.thresholds).passed)


def _headcounts(sums: ClassSums) -> Floats:
    """By set of rows, and then by class."""
    return np.stack([sums.events.headcount, sums.others.headcount], axis=1)
