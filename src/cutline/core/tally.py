"""The tally: one model's rows in order of risk, from which every figure of that model is computed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, reduce
from operator import itemgetter
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.coverage import RISKY, SAFE, Coverage, find_coverage
from cutline.core.direction import ScoreDirection
from cutline.core.estimate import StudentLevel
from cutline.core.row_values import COUNT, RISK, Key, RowValues
from cutline.core.sorted_scores import SortedScores
from cutline.core.sorting import counted, distinct, firsts, heavily_tied, locate, ordered_classes, sorted_classes
from cutline.core.sums import ClassSums, Sums, remembered
from cutline.core.valuation import Term, Valuation

_PLAIN, _NOTHING, _RISING = Valuation(), RowValues(), ScoreDirection()
_EVERYWHERE = Coverage()
_GRID = 1024
_ALL_BUT_LAST = slice(-1)


class Tally:
    """The events and the other rows, each sorted, with the means to sum either on each side of any threshold.

    Rows without an outcome are a third class. Thresholds and shares of the rows take them in; `whole`, `bins` and the
    four cells of a table do not. What describes the outcomes alone, such as calibration, starts from `labelled`.
    """

    def __init__(
        self,
        events: SortedScores,
        others: SortedScores,
        valuation: Valuation = _PLAIN,
        direction: ScoreDirection = _RISING,
        unlabelled: SortedScores | None = None,
        seen: Coverage = _EVERYWHERE,
    ) -> None:
        self.events, self.others, self.valuation, self.direction = events, others, valuation, direction
        self.unlabelled = unlabelled if unlabelled is not None and unlabelled.risk.size else None
        self.seen = seen
        """Outside its edges, tables give no figure that needs outcomes."""

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the cached tables, which hold closures."""
        return Tally, (self.events, self.others, self.valuation, self.direction, self.unlabelled, self.seen)

    @classmethod
    def of(
        cls,
        event: Bools,
        risk: Floats,
        row_values: RowValues = _NOTHING,
        valuation: Valuation = _PLAIN,
        direction: ScoreDirection = _RISING,
        *,
        keep_order: bool = False,
    ) -> "Tally":
        """Tally some rows. Those that carry nothing but a risk need not be followed through the sort."""
        if not event.size:
            return cls(SortedScores(risk, row_values), SortedScores(risk, row_values), valuation, direction)
        if row_values.bare and not keep_order:
            if not heavily_tied(risk):
                events, others = sorted_classes(event, risk)
                return cls(SortedScores(events), SortedScores(others), valuation, direction)
            event, risk, counts = counted(event, risk)
            row_values = RowValues({COUNT: counts})
        ordered, order = ordered_classes(event, risk)
        split = np.count_nonzero(event)
        first, second = (
            SortedScores(ordered[part], row_values.take(order[part]), order[part] if keep_order else None)
            for part in (slice(split), slice(split, None))
        )
        return cls(first, second, valuation, direction)

    @property
    def classes(self) -> tuple[tuple[SortedScores, bool], tuple[SortedScores, bool]]:
        return (self.events, True), (self.others, False)

    @property
    def _sorted(self) -> tuple[SortedScores, ...]:
        return (self.events, self.others) if self.unlabelled is None else (self.events, self.others, self.unlabelled)

    def joined(self, unlabelled: SortedScores) -> "Tally":
        return Tally(self.events, self.others, self.valuation, self.direction, unlabelled)

    @property
    def labelled(self) -> "Tally":
        """The tally of the rows with an outcome."""
        return self if self.unlabelled is None else Tally(self.events, self.others, self.valuation, self.direction)

    @cached_property
    def coverage(self) -> Coverage:
        """Where these rows have outcomes."""
        return find_coverage(self)

    def within(self, seen: Coverage) -> "Tally":
        """The same rows, of which nothing is claimed outside these edges."""
        if self.unlabelled is None:
            return self
        return Tally(self.events, self.others, self.valuation, self.direction, self.unlabelled, seen)

    @cached_property
    def _passable(self) -> tuple[tuple[float, float], ...] | None:
        blank, seen = self.unlabelled, self.seen
        if not self.events.risk.size + self.others.risk.size:
            return ()
        if blank is None or not seen.selected:
            return None
        *ends, every = blank.before((), blank.risk.searchsorted([seen.low, *seen.gap, seen.high, np.inf])).tolist()
        # Even with no unseen range, the rows that were declined cannot all be passed, nor the unreviewed all flagged.
        fewest, most = max(ends[0], SAFE in seen.selected), min(ends[-1], every - (RISKY in seen.selected))
        passed = blank.before((), blank.risk.searchsorted(self.spread(_GRID)))
        if ((fewest <= passed) & (passed <= most)).any():
            ends[0], ends[-1] = fewest, most
        return tuple(zip(ends[::2], ends[1::2], strict=True))

    def before(self, event: bool, places: Ints | Floats) -> Sums:
        """Sums over the entries of one class before each of the places."""
        ranked = self.events if event else self.others
        return Sums(remembered(lambda key: ranked.before(key, places)), event, self.valuation)

    def weights(self, event: bool, entries: slice = slice(None), power: int = 1) -> Floats | None:
        """The weight, or its power, summed within each entry and before any class weight. None for all ones."""
        ranked = self.events if event else self.others
        return ranked.row_values.terms(self.valuation.weight_key(power), entries)

    def replicate_totals(self, event: bool, values: Floats) -> Floats:
        """The weighted sum, within each replicate group, of a value for each entry of one class."""
        ranked = self.events if event else self.others
        return self.valuation.class_weight(event) * ranked.replicates.totals(values, self.valuation.weight_key())

    def confidence(self, level: float) -> float:
        """The level of an interval on these rows: with its degrees of freedom, if they share ids."""
        if not self.valuation.clustered:
            return level
        return StudentLevel(level, self.whole.degrees)

    def at(self, thresholds: Any) -> ConfusionMatrix:
        """The confusion matrix at each of the thresholds or, given just a number, at that one."""
        ends, which = np.concatenate([thresholds, [np.inf]], axis=None), _ALL_BUT_LAST if np.ndim(thresholds) else 0
        events, others, *rest = (ranked.risk.searchsorted(ends) for ranked in self._sorted)
        table, ranked = self.split(events, others, which), self.unlabelled
        if ranked is None:
            return table
        running = Sums(remembered(lambda key: ranked.before(key, rest[0])), False, self.valuation.unrestated)
        return replace(table, unlabelled=_sides(running, which), passable=self._passable)

    def split(
        self, events: Ints | Floats, others: Ints | Floats, which: slice | int = _ALL_BUT_LAST
    ) -> ConfusionMatrix:
        """The tables that pass so many entries of each class. The last places must be their ends."""
        (tp, fn), (fp, tn) = _sides(self.before(True, events), which), _sides(self.before(False, others), which)
        return ConfusionMatrix(tp, fp, fn, tn)

    def bins(self, edges: Any) -> ClassSums:
        """The rows below the first edge, from each edge to the next, and from the last one up."""
        return self.at(np.concatenate([[-np.inf], edges, [np.inf]])).passed.between()

    @cached_property
    def whole(self) -> ClassSums:
        def all_of(ranked: SortedScores, event: bool) -> Sums:
            end = np.array([ranked.risk.size])
            return Sums(remembered(lambda key: ranked.before(key, end)[0]), event, self.valuation)

        return ClassSums(all_of(self.events, True), all_of(self.others, False))

    def total(self, measure: str) -> float:
        """The `rows`, `weight` or `squared_weight` of all the rows, with an outcome or without."""
        return float(sum(getattr(sums, measure) for sums in self._each_class))

    @property
    def headcount(self) -> Floats:
        """That of all the rows, with an outcome or without."""
        return reduce(np.add, (sums.headcount for sums in self._each_class))

    @property
    def _each_class(self) -> tuple[Sums, ...]:
        blank = self.at(np.inf).unlabelled[1:] if self.unlabelled else ()
        return self.whole.events, self.whole.others, *blank

    @cached_property
    def span(self) -> tuple[float, float]:
        """The lowest risk and the highest."""
        held = [ranked for ranked in self._sorted if ranked.risk.size]
        return float(min(ranked.risk[0] for ranked in held)), float(max(ranked.highest[-1] for ranked in held))

    @property
    def is_probability(self) -> bool:
        offset = self.direction.offset
        return self.span[0] + offset >= 0 and self.span[1] + offset <= 1 and not self.direction.levels

    @property
    def is_yes_or_no(self) -> bool:
        """Whether every score is 0 or 1."""
        no, yes = -self.direction.offset, 1 - self.direction.offset
        return set(self.span) <= {no, yes} and bool(self.highest_below(yes) <= no)

    @property
    def probability(self) -> tuple[Term, Term]:
        """The terms that add up to a row's predicted probability of the event."""
        return Term(1.0, RISK), Term(self.direction.offset)

    def lowest_from(self, thresholds: Any) -> Any:
        """The lowest risk that each threshold flags, or infinity."""
        return np.min([_pick(p.risk, p.risk.searchsorted(thresholds), np.inf) for p in self._sorted], axis=0)

    def highest_below(self, thresholds: Any) -> Any:
        """The highest risk that each threshold passes, or minus infinity."""
        return np.max([_pick(p.highest, p.risk.searchsorted(thresholds) - 1, -np.inf) for p in self._sorted], axis=0)

    def cutoff(self, thresholds: Any) -> Any:
        """The user's cutoff for each threshold: the lowest score on the upper side, or infinity."""
        return self.direction.score((self.highest_below if self.direction.safer else self.lowest_from)(thresholds))

    def inside(self, lows: Floats, highs: Floats, most: int) -> Floats:
        """Up to `most` risks of each class, evenly spread, from strictly inside each of the ranges."""
        return distinct(np.concatenate([ranked.inside(lows, highs, most) for ranked in self._sorted]))

    def spread(self, most: int, low: float = -np.inf, high: float = np.inf) -> Floats:
        """Up to `most` thresholds from `low` to `high`, both among them: all there are, if they are so few."""
        low = max(low, self.span[0])
        between = [each.risk[each.risk.searchsorted(low) : each.risk.searchsorted(high)] for each in self._sorted]
        if low <= high and sum(map(len, between)) + 2 <= most:
            return distinct(np.concatenate([*between, [low, high]]))
        thresholds = np.unique([low, high])
        if self.seen.edges:
            thresholds = np.union1d(thresholds, self.lowest_from(self.seen.edges).clip(thresholds[0], high))
        finer = self.inside(
            thresholds[:-1],
            thresholds[1:],
            (most - thresholds.size) // len(self._sorted) // max(1, thresholds.size - 1),
        )
        while finer.size and thresholds.size + finer.size <= most:
            thresholds = np.union1d(thresholds, finer)
            finer = self.inside(thresholds[:-1], thresholds[1:], 1)
        return thresholds

    @cached_property
    def grid(self) -> tuple[Floats, ConfusionMatrix]:
        """Thresholds spread over all the rows, with their tables: where every search starts."""
        thresholds = self.spread(_GRID)
        return thresholds, self.at(thresholds)

    def search(self, worth_opening: Callable[[ConfusionMatrix], Bools]) -> tuple[Floats, ConfusionMatrix]:
        """Refine the grid until no stretch between neighbours that is worth opening hides another threshold."""
        thresholds, table = self.grid
        while not self._all_on_grid:
            opened = worth_opening(table).nonzero()[0]
            finer = self.inside(thresholds[opened], thresholds[opened + 1], max(4, _GRID // max(1, opened.size)))
            if not finer.size:
                break
            thresholds, order = np.unique(np.concatenate([thresholds, finer]), return_index=True)
            table = table.followed_by(self.at(finer))[order]
        return thresholds, table

    @property
    def _all_on_grid(self) -> bool:
        return sum(ranked.risk.size for ranked in self._sorted) + 2 <= _GRID

    def around(self, weights: Floats) -> tuple[Floats, Floats]:
        """For each weight, the two neighbouring thresholds that pass less than it and at least it."""

        def reached(table: ConfusionMatrix) -> Ints:
            passed = table.passed_weight
            return 1 + passed[1:-1].searchsorted(weights * (1 - 1e-12))

        thresholds, table = self.search(lambda t: np.isin(np.arange(1, t.fn.rows.size), reached(t)))
        upper = reached(table)
        return thresholds[upper - 1], thresholds[upper]

    def quantile_edges(self, percents: Any) -> Floats:
        """Edges that split the rows at these percentiles as nearly as ties allow, leaving no bin empty."""
        rows = self.total("rows")
        lower, upper = self.around(((rows - 1) * np.asarray(percents) // 100 + 1) * self.total("weight") / rows)
        edges = distinct(np.where(np.isfinite(upper), upper, lower))
        return edges[edges > self.span[0]]

    def every(self) -> tuple[Floats, ConfusionMatrix]:
        """Every threshold that makes a different split, ascending and ending in infinity, with its table."""
        if self.unlabelled is not None:
            thresholds = np.unique(np.concatenate([*(ranked.risk for ranked in self._sorted), [np.inf]]))
            return thresholds, self.at(thresholds)
        few, many = sorted((self.events.risk, self.others.risk), key=len)
        places = np.arange(few.size) + locate(many, few)[0]
        from_many = np.ones(few.size + many.size + 1, bool)
        from_many[places] = False
        thresholds = np.empty(from_many.size)
        thresholds[places], thresholds[:-1][from_many[:-1]], thresholds[-1] = few, many, np.inf
        of_few = np.repeat(np.arange(few.size + 1.0), np.diff(places, prepend=-1, append=from_many.size))
        of_many = np.arange(float(of_few.size))
        of_many -= of_few
        of_many[-1] = many.size
        if (new := firsts(thresholds)) is not None:
            thresholds, of_few, of_many = thresholds[new[:-1]], of_few[new], of_many[new]
        return thresholds, self.split(*((of_few, of_many) if few is self.events.risk else (of_many, of_few)))


def bins_of(tallies: Sequence[Tally], edges: Floats) -> ClassSums:
    """As `Tally.bins`, for several tallies along a second axis. Each has a column of edges, padded with infinity."""
    ends = np.pad(edges, ((1, 1), (0, 0)), constant_values=(-np.inf, np.inf)).T

    def of_class(classes: Sequence[SortedScores], event: bool) -> Sums:
        places = [ranked.risk.searchsorted(own) for ranked, own in zip(classes, ends, strict=True)]

        def running(key: Key) -> Any:
            by_tally = np.array([ranked.before(key, own) for ranked, own in zip(classes, places, strict=True)])
            return by_tally.swapaxes(0, 1)

        return Sums(running, event, tallies[0].valuation).between()

    return ClassSums(
        of_class([each.events for each in tallies], True), of_class([each.others for each in tallies], False)
    )


def wholes_of(tallies: Sequence[Tally]) -> ClassSums:
    """As `bins_of`, with one bin for each tally."""
    return ClassSums.stacked([tally.whole for tally in tallies]).map(lambda sums: sums[None])


def side_by_side(edges: Sequence[Floats]) -> Floats:
    """Each tally's edges as a column for `bins_of`."""
    columns = np.full((max(map(len, edges)), len(edges)), np.inf)
    for place, own in enumerate(edges):
        columns[: own.size, place] = own
    return columns


def _sides(running: Sums, which: slice | int) -> tuple[Sums, Sums]:
    """The flagged rows and the passed, from running sums that end in the total."""
    return running.map(lambda sums: sums[-1] - sums[which]), running.map(itemgetter(which))


def _pick(values: Floats, places: Any, outside: float) -> Any:
    if not values.size:
        return np.full(np.shape(places), outside)
    return np.where((places >= 0) & (places < values.size), values.take(places, mode="clip"), outside)
