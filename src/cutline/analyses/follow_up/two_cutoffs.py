"""The search for two thresholds, between which cases get a follow-up test."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, ratio
from cutline.core.bootstrap import CUBE_ROOT_LAW, Flagged, resample
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.metric import Counts
from cutline.core.search import Goal, best_threshold, swing
from cutline.core.setting_readers import FollowUp
from cutline.core.tally import Tally
from cutline.core.valuation import Term

_DRAWS = 100
_PAIRED = 600  # thresholds, when limits call for trying every pair


@dataclass(frozen=True)
class Zones:
    """What any two places among some thresholds would do: test from the lower, and flag from the upper."""

    flagged: Flagged
    passing_everyone: float
    test: FollowUp
    table: ConfusionMatrix
    """For its rows without an outcome, which take up capacity and count towards limits."""

    @classmethod
    def of(cls, table: ConfusionMatrix, test: FollowUp) -> "Zones":
        return cls(Flagged.of(table), table.counts.profit[-1], test, table)

    @cached_property
    def weight(self) -> Floats:
        return self.flagged.events + self.flagged.others

    @cached_property
    def gains(self) -> tuple[Floats, Floats]:
        """From each threshold up, the gain of testing over passing, and of flagging over testing."""
        events, others, test = self.flagged.saved_on_events, self.flagged.saved_on_others, self.test
        tested = test.sensitivity * events + (1 - test.specificity) * others - test.cost * self.weight
        return tested, events + others - tested

    def counts(self, lower: Any, upper: Any) -> Counts:
        """The final decisions, as expected over the test."""
        events, others, test = self.flagged.events, self.flagged.others, self.test
        tp = test.sensitivity * events[lower] + (1 - test.sensitivity) * events[upper]
        fp = (1 - test.specificity) * others[lower] + test.specificity * others[upper]
        profit = self.passing_everyone + self.gains[0][lower] + self.gains[1][upper]
        counts = Counts(tp, fp, events[0] - tp, others[0] - fp, profit)
        if amounts := self.flagged.amounts:
            shares = test.sensitivity, test.sensitivity, 1 - test.specificity
            missed, loss, cleared = (
                own[0] - share * own[lower] - (1 - share) * own[upper]
                for own, share in zip(amounts, shares, strict=True)
            )
            counts = counts._replace(caught=amounts[0][0] - missed, missed=missed, cleared=cleared, loss=loss)
        if not self.table.unlabelled:
            return counts
        # A tested row without an outcome is taken to be positive as often as the tested rows with one.
        blank, known = self.table.unlabelled[0].weight, np.broadcast_to(self.table.known, events.shape)
        positive = np.nan_to_num(
            ratio(tp + fp - self.weight[upper], self.weight[lower] - self.weight[upper]), posinf=0, neginf=0
        )
        flagged = blank[upper] + positive * (blank[lower] - blank[upper])
        if amounts:
            volume = self.table.counts.unlabelled_volume
            counts = counts._replace(unlabelled_volume=positive * volume[lower] + (1 - positive) * volume[upper])
        return counts._replace(
            unlabelled_flagged=flagged, unlabelled_passed=blank[0] - flagged, known=known[lower] & known[upper]
        )

    def choose(self, goal: Goal | None = None) -> tuple[int, int]:
        """The best two places within the capacity. Among equals, the pair that flags fewest, then tests fewest."""
        places, first = np.arange(self.weight.size), self._first
        if goal is not None:
            uppers, lowers = ((places <= places[:, None]) & (places >= first[:, None])).nonzero()
            pick = goal.choose(self.counts(lowers, uppers), self._tolerance)
            return int(lowers[pick]), int(uppers[pick])
        tested, flagged = (np.where(self.table.known, gain, -np.inf) for gain in self.gains)
        best = _best_since(tested, first)
        upper = np.flatnonzero(best + flagged >= (best + flagged).max() - self._tolerance)[-1]
        lower = first[upper] + np.flatnonzero(tested[first[upper] : upper + 1] >= best[upper] - self._tolerance)[-1]
        return int(lower), int(upper)

    @cached_property
    def _first(self) -> Ints:
        """For each upper place, the lowest one from which the capacity is enough."""
        capacity = np.inf if self.test.capacity is None else self.test.capacity * (1 + 1e-12)
        weight = self.weight + self.table.counts.unlabelled_flagged
        return (-weight).searchsorted(-(weight + capacity))

    @cached_property
    def _tolerance(self) -> float:
        return 1e-12 * sum(np.abs(gain).max() for gain in self.gains)

    def contested(self) -> Bools:
        """Which stretches between neighbouring thresholds could hide either end of a pair as good as the best."""
        lower, upper = self.choose()
        to_reach = self.gains[0][lower] + self.gains[1][upper] - 2 * self._tolerance
        known = np.broadcast_to(self.table.known, self.weight.shape)
        tested, flagged = (np.where(known[:-1] | known[1:], most, -np.inf) for most in self._most_gains())
        # A stretch can pair with those from its `first` up to itself, and with those from itself up to its `last`.
        stretches, first = np.arange(tested.size), np.maximum(self._first[:-1] - 1, 0)
        last = first.searchsorted(stretches, "right") - 1
        as_upper = flagged + _best_since(tested, first)
        as_lower = tested + _best_since(flagged[::-1], stretches[-1] - last[::-1])[::-1]
        return np.maximum(as_upper, as_lower) >= to_reach

    def _most_gains(self) -> tuple[Floats, Floats]:
        """For each stretch, the most that either of the `gains` can be inside it."""
        tested, flagged = (gain[1:] for gain in self.gains)
        for rows, positive in ((self.table.fn, self.test.sensitivity), (self.table.tn, 1 - self.test.specificity)):
            saved, cost = self.table.valuation.saved(rows.event), self.test.cost
            tested = tested + swing(rows, (*(term.times(positive) for term in saved), Term(-cost)))[0]
            flagged = flagged + swing(rows, (*(term.times(1 - positive) for term in saved), Term(cost)))[0]
        return tested, flagged


def _best_since(values: Floats, first: Ints) -> Floats:
    """The maximum of the values from each `first` place to its own, by windows that double in width."""
    if not first.any():
        return np.maximum.accumulate(values)
    lengths, best = np.arange(values.size) - first + 1, values.copy()
    window, width = values, 1
    while (fits := lengths >= 2 * width).any():
        window, width = np.maximum(window[:-width], window[width:]), 2 * width
        done = np.flatnonzero(fits & (lengths < 2 * width))
        best[done] = np.maximum(window[first[done]], window[done - width + 1])
    return best


def best_pair(tally: Tally, test: FollowUp, goal: Goal, seed: int) -> tuple[Floats, float]:
    """The two best thresholds, and the optimism in their profit.

    The search, by branch and bound, is exact unless a limit binds. Then it tries all pairs on a grid, and on finer
    ones round the best.
    """
    thresholds, table = tally.search(lambda table: Zones.of(table, test).contested())
    zones = Zones.of(table, test)
    pair = zones.choose()
    if not goal.shortfall(zones.counts(*pair)):
        chosen = thresholds[list(pair)]
        return chosen, _optimism(tally, np.union1d(tally.spread(4000), chosen), chosen, test, None, seed)
    thresholds = np.union1d(tally.spread(_PAIRED), [best_threshold(tally, goal)])
    for _ in range(3):
        places = np.array(Zones.of(tally.at(thresholds), test).choose(goal))
        chosen, ends = thresholds[places], thresholds.take(places[:, None] + [-3, 3], mode="clip")
        thresholds = np.unique(
            [*thresholds[[0, -1]], *chosen, *(t for e in ends for t in tally.spread(_PAIRED // 2, *e))]
        )
    return chosen, _optimism(tally, np.union1d(tally.spread(_PAIRED // 4), chosen), chosen, test, goal, seed)


def _optimism(tally: Tally, thresholds: Floats, chosen: Floats, test: FollowUp, goal: Goal | None, seed: int) -> float:
    table, ours = tally.at(thresholds), thresholds.searchsorted(chosen)
    seen, gaps = Zones.of(table, test), []
    resampled = resample(table, _DRAWS, seed)
    for draw in range(_DRAWS):
        drawn = Zones(resampled[draw], seen.passing_everyone, test, table)
        at_its_best, at_ours = (drawn.counts(*p).profit - seen.counts(*p).profit for p in (drawn.choose(goal), ours))
        gaps.append(at_its_best - at_ours)
    return max(0.0, CUBE_ROOT_LAW * float(np.mean(gaps)))
