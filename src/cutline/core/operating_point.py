"""One share at a fixed value of another, read off the curve that runs straight across ties.

The threshold at which the fixed share has its value is itself estimated, and the intervals here allow for that.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, critical, wilson
from cutline.core.paired_gain import ways_between
from cutline.core.search import Goal
from cutline.core.shares import Share, on_its_share, share_of
from cutline.core.source import DiscordantRows
from cutline.core.sums import variance
from cutline.core.tally import Tally
from cutline.core.valuation import Term


class Mixture(NamedTuple):
    """Two neighbouring thresholds, and in what parts they must be mixed to give a share its exact value."""

    thresholds: Floats
    table: ConfusionMatrix
    parts: Floats

    def value(self, share: Share) -> float:
        return float(self.parts @ share(self.table))

    @property
    def main(self) -> ConfusionMatrix:
        return self.table[int(self.parts.argmax())]


def crossing(table: ConfusionMatrix, fixed: Share, value: float, more_flags: bool) -> Bools:
    """Which stretch between ascending tables takes the share to the value: the first if `more_flags`, or the last."""
    rising, target = (-fixed(table), -value) if fixed.of_flagged else (fixed(table), value)
    place = rising.searchsorted(target - 1e-12) if more_flags else rising.searchsorted(target + 1e-12, "right")
    return np.arange(1, rising.size) == np.clip(place, 1, rising.size - 1)


def mixture_at(tally: Tally, fixed: Share, value: float, more_flags: bool) -> Mixture:
    thresholds, table = tally.search(lambda tables: crossing(tables, fixed, value, more_flags))
    places = crossing(table, fixed, value, more_flags).argmax() + np.arange(2)
    first, second = fixed(table)[places]
    part = float(not more_flags) if first == second else float(np.clip((value - first) / (second - first), 0, 1))
    return Mixture(thresholds[places], tally.at(thresholds[places]), np.array([1 - part, part]).round(12))


@dataclass(frozen=True)
class OperatingPoint:
    """The `sought` share where the `fixed` one equals `bound`. Both must be monotone in the cutoff."""

    tally: Tally
    sought: Share
    fixed: Share
    bound: float
    more_flags: bool
    """Whether flagging more is better for the sought share, which settles a step in the curve."""
    confidence: float

    @cached_property
    def mixture(self) -> Mixture:
        return mixture_at(self.tally, self.fixed, self.bound, self.more_flags)

    @property
    def value(self) -> float:
        return self.mixture.value(self.sought)

    @property
    def from_ties(self) -> float:
        """How much of the value comes from splitting tied rows, which no cutoff can."""
        within_limit = int((self.mixture.parts[1] > 0) if self.more_flags else (self.mixture.parts[0] == 0))
        return self.value - float(self.sought(self.mixture.table)[within_limit])

    def effective_rows(self, share: Share) -> float:
        table = self.mixture.main
        return float(share.base(table) / share.dispersion(table, self.mixture.value(share)))

    @property
    def deciding_rows(self) -> float:
        """How many rows place the threshold: those on the thinner side of it, among the fixed share's."""
        return round(self.effective_rows(self.fixed) * min(self.bound, 1 - self.bound), 9)

    @property
    def doubtful_bounds(self) -> Floats:
        """The range of the fixed share on these rows within which the population's threshold may lie."""
        return np.array(wilson(self.bound, self.effective_rows(self.fixed), self.confidence))

    def stretches(self, table: ConfusionMatrix) -> Bools:
        """Those between ascending tables that the value and its interval are read from."""
        values = (self.bound, *self.doubtful_bounds)
        return np.logical_or.reduce([crossing(table, self.fixed, value, self.more_flags) for value in values])

    @cached_property
    def _at_doubtful_bounds(self) -> Floats:
        found = (mixture_at(self.tally, self.fixed, end, self.more_flags) for end in self.doubtful_bounds)
        return np.array([mixture.value(self.sought) for mixture in found])

    @property
    def slope(self) -> float:
        return float(np.diff(self._at_doubtful_bounds)[0] / np.diff(self.doubtful_bounds)[0])

    def _correlation(self) -> float:
        """Of the noise in the two shares, which have rows or ids in common."""
        table = self.mixture.main
        first, second = (np.array(share.residuals(share(table))) for share in (self.sought, self.fixed))
        own, other, both = (table.variance(list(map(Term, each))) for each in (first, second, first + second))
        return float(np.clip(np.nan_to_num(ratio(both - own - other, 2 * math.sqrt(own * other))), -1, 1))

    def estimate(self) -> Estimate:
        """The Wilson interval at a known threshold, joined to the doubt about the threshold (MOVER)."""
        value = self.value
        own = np.abs(np.array(wilson(value, self.effective_rows(self.sought), self.confidence)) - value)
        moved = np.abs(np.sort(self._at_doubtful_bounds) - value)
        cancelling = 2 * np.sign(self.slope) * self._correlation() * own * moved
        below, above = np.sqrt(np.maximum(own**2 + moved**2 - cancelling, 0)).tolist()
        se = (below + above) / 2 / critical(self.confidence)
        return Estimate(value, max(0.0, value - below), min(1.0, value + above), se)

    @cached_property
    def influence(self) -> Floats:
        """What a unit of weight in each cell adds to the value: to the sought share, and by moving the threshold."""
        table = self.mixture.main
        own = np.array(self.sought.residuals(self.value)) / self.sought.base(table)
        return own - self.slope * np.array(self.fixed.residuals(self.bound)) / self.fixed.base(table)

    def sides(self) -> Iterator[tuple[float, ConfusionMatrix, float]]:
        """Each threshold of the mixture that has a part in it, with its table and that part."""
        thresholds, table, parts = self.mixture
        return ((float(thresholds[side]), table[side], float(parts[side])) for side in (0, 1) if parts[side])

    def spread_within(self) -> float:
        """By how much the mixture varies less than its two sides do on average."""
        table, parts = self.mixture.table, self.mixture.parts
        moved = DiscordantRows.between(table[0], table[1])
        return float(parts.prod() * _variance_of_change(table[0], moved, self, self))


def operating_points(tally: Tally, goal: Goal, confidence: float) -> list[OperatingPoint]:
    """The objective at each limit that holds it back. There are none unless all are monotone shares."""
    sought, points = share_of(goal.objective), []
    if not (sought and sought.monotone and 0 < tally.whole.rate < 1) or tally.unlabelled:
        return []
    more_flags = sought.of_flagged == (goal.sign > 0)
    for limit in goal.limits:
        fixed = share_of(limit.metric)
        if fixed is None or not fixed.monotone:
            return []
        if (fixed.of_flagged == (limit.direction > 0)) != more_flags:
            bound = on_its_share(limit, tally.whole.weight).bound
            points.append(OperatingPoint(tally, sought, fixed, bound, more_flags, confidence))
    return [] if any(point.fixed.among == sought.among for point in points) else points


def paired_difference(
    old: OperatingPoint, new: OperatingPoint, discordant: Callable[[float, float], DiscordantRows]
) -> Estimate:
    """The second value less the first, given the rows that any threshold of each decides differently."""
    spread = sum(
        part * other_part * _variance_of_change(table, discordant(before, after), old, new)
        for (before, table, part), (after, _, other_part) in product(old.sides(), new.sides())
    )
    spread = max(0.0, spread - old.spread_within() - new.spread_within())
    # One more row of disagreement in each share keeps a lucky sample from looking sure.
    spread += 1 / (old.effective_rows(old.sought) * new.effective_rows(new.sought))
    spread += abs(old.slope * new.slope) / (old.effective_rows(old.fixed) * new.effective_rows(new.fixed))
    return Estimate.normal(new.value - old.value, spread, old.confidence, bounds=(-1, 1), against=0)


def _variance_of_change(table: ConfusionMatrix, moved: DiscordantRows, old: OperatingPoint, new: OperatingPoint) -> Any:
    ways = ways_between(table, moved)
    return variance((rows, [Term(new.influence[now] - old.influence[was])]) for rows, was, now in ways)
