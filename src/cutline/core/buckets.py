"""One model's rows merged into ranges of risk: what an engine hands back in place of the rows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import combinations_with_replacement

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.direction import ScoreDirection
from cutline.core.losses import LOSSES
from cutline.core.replicates import GROUPS, CellReplicates
from cutline.core.row_values import REPLICATE, RISK, WEIGHT, Key, RowValues
from cutline.core.sorted_scores import SortedScores
from cutline.core.sums import ClassSums, Sums
from cutline.core.tally import Tally
from cutline.core.valuation import Valuation

ByClass = Mapping[Key, Floats]
"""Sums with the other rows first along the leading axis, the events second, and any without an outcome third."""
UNLABELLED = 2


def summed_keys(money: list[str], *, weighted: bool, risk: bool = False, losses: bool = False) -> list[Key]:
    """Every sum that a figure can ask for."""
    singles = [(), *((name,) for name in money)]
    once: list[Key] = [*singles, *((RISK, *single) for single in singles if risk)]
    twice: list[Key] = [*singles, *combinations_with_replacement(money, 2)]
    for name in LOSSES.values() if losses else ():
        once.append((name,))
        twice += [(name,), (name, name)]
    weight = (WEIGHT,) if weighted else ()
    weighed = [*(key + weight for key in once), *(key + weight + weight for key in twice)]
    return list(dict.fromkeys([(), *(tuple(sorted(key)) for key in weighed)]))


def replicated_keys(money: list[str], *, weighted: bool, scored: bool = False) -> list[Key]:
    """The sums that are needed for each replicate group, which holds no squares."""
    names = [*money, *([RISK, *LOSSES.values()] if scored else [])]
    weight = (WEIGHT,) if weighted else ()
    return list(dict.fromkeys([(), weight, *(tuple(sorted((name, *weight))) for name in names)]))


@dataclass(frozen=True)
class ReplicateSums:
    """One model's sums by class, range of risk and replicate group, with a line for each that has rows."""

    edges: Floats
    """They part the ranges, and none lies inside a bucket."""
    side: Ints
    slot: Ints
    """How many of the edges lie at or below the range."""
    group: Ints
    sums: Mapping[Key, Floats]

    def of_class(self, side: int, risk: Floats, entries: RowValues) -> CellReplicates:
        """For the buckets that start at each `risk`."""
        slots, starts = np.unique(self.edges.searchsorted(risk, "right"), return_index=True)
        own = self.side == side
        cells = (slots.searchsorted(self.slot[own], "right") - 1).clip(0) * GROUPS + self.group[own]
        return CellReplicates(entries, starts, cells, {key: sums[own] for key, sums in self.sums.items()})

    def whole(self) -> ByClass:
        """Over all the ranges."""
        places = self.side * GROUPS + self.group
        totals = {key: np.bincount(places, sums, 3 * GROUPS).astype(np.float64) for key, sums in self.sums.items()}
        return {(REPLICATE, *key): sums.reshape(3, GROUPS) for key, sums in totals.items()}


def class_sums_of(sums: ByClass, valuation: Valuation) -> ClassSums:
    return ClassSums(Sums(lambda key: sums[key][1], True, valuation), Sums(lambda key: sums[key][0], False, valuation))


@dataclass(frozen=True)
class Buckets:
    """Ranges of risk that hold rows, ascending and apart."""

    low: Floats
    """The lowest risk in each. A threshold that is not inside a bucket splits the rows exactly."""
    high: Floats
    sums: ByClass
    mixed: Bools
    """Whether its rows differ in risk."""

    def __getitem__(self, which: Ints | Bools) -> "Buckets":
        sums = {key: values[:, which] for key, values in self.sums.items()}
        return Buckets(self.low[which], self.high[which], sums, self.mixed[which])

    def with_finer(self, finer: "Buckets") -> "Buckets":
        """These buckets, with some of them replaced by their own parts."""
        coarse = np.ones(self.low.size, bool)
        coarse[self.low.searchsorted(finer.low, "right") - 1] = False
        kept = self[coarse]
        low, high, mixed = (np.hstack([getattr(b, name) for b in (kept, finer)]) for name in ("low", "high", "mixed"))
        sums = {key: np.hstack([kept.sums[key], finer.sums[key]]) for key in self.sums}
        return Buckets(low, high, sums, mixed)[low.argsort()]

    @property
    def rows(self) -> Floats:
        return self.sums[()].sum(axis=0)

    def widened(self, edges: Floats, whole: "Buckets") -> "Buckets":
        """A group's buckets between these edges, with the ends that they have in the whole table.

        A threshold read off one group's tally is then exact in every other group's.
        """
        slot = edges.searchsorted(self.low, "right")
        start, stop = np.r_[-np.inf, edges][slot], np.r_[edges, np.inf][slot]
        low, high = whole.low[whole.high.searchsorted(start)], whole.high[whole.low.searchsorted(stop) - 1]
        # An edge may cut one of the whole table's buckets in two.
        return replace(self, low=np.maximum(low, start), high=np.minimum(high, np.nextafter(stop, -np.inf)))

    def weights(self, valuation: Valuation) -> Floats:
        return self.sums[valuation.weight_key()]

    def thinned(self, most: int, valuation: Valuation) -> Ints:
        """The first buckets of about `most` runs that share the two classes out evenly. A heavy one stays alone."""
        size, weights = self.low.size, self.weights(valuation)
        if size <= most:
            return np.arange(size)
        shares = sum(own / own.sum() for own in weights if own.any()) + 0.2 / size  # sparse tails get some too
        steps = shares * (most / np.sum(shares))
        return np.flatnonzero((np.diff(np.floor(steps.cumsum() - steps), prepend=-1) > 0) | (steps >= 1))

    def tally(self, valuation: Valuation, direction: ScoreDirection, replicates: ReplicateSums | None = None) -> Tally:
        events, others = (SortedBuckets(self[self.sums[()][side] > 0], side, valuation) for side in (1, 0))
        blank = None
        if len(self.sums[()]) > UNLABELLED:
            blank = SortedBuckets(self[self.sums[()][UNLABELLED] > 0], UNLABELLED, valuation)
        if replicates:
            for side, ranked in enumerate(filter(None, (others, events, blank))):
                ranked.replicates = replicates.of_class(side, ranked.risk, ranked.row_values)
        return Tally(events, others, valuation, direction, blank)


@dataclass(frozen=True)
class BucketValues(RowValues):
    """Entries that are buckets, each with its sums ready."""

    sums: Mapping[Key, Floats] | None = None

    def terms(self, key: Key, entries: slice | Ints = slice(None)) -> Floats:
        assert self.sums is not None
        return self.sums[key][entries]

    @property
    def counted(self) -> bool:
        return True

    def with_risk(self, risk: Floats) -> RowValues:
        return self


class SortedBuckets(SortedScores):
    """One class's part of some buckets. Both classes of a bucket tie at its lowest risk."""

    row_values: BucketValues

    def __init__(self, buckets: Buckets, side: int, valuation: Valuation) -> None:
        super().__init__(buckets.low, BucketValues(sums={key: sums[side] for key, sums in buckets.sums.items()}))
        self.highest, self.mixed = buckets.high, buckets.mixed
        self._weight = valuation.weight_key()

    @property
    def typical(self) -> Floats:
        mean = self.row_values.terms((RISK, *self._weight)) / self.row_values.terms(self._weight)
        return mean.clip(self.risk, self.highest)
