"""The baseline and the new rows in the same bands of the score, and by what the rule does with them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from cutline.analyses.monitoring.in_use import Frozen
from cutline.core.arrays import Bools, Floats
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.judging import Judged, positive_share
from cutline.core.payoff import CELLS
from cutline.core.rule import CutoffRule, EveryoneRule
from cutline.core.source import RuleChange, Source
from cutline.core.sums import Sums
from cutline.core.valuation import Term

EVENTS, OTHERS, BLANK = range(3)


@dataclass(frozen=True)
class SavedBands:
    """The baseline's rows. Each array has a value for each band, the safest first."""

    frozen: Frozen

    def _between(self, passed: object) -> Floats:
        return np.diff(np.asarray(passed, float)[self.frozen.band_stops])

    @cached_property
    def weights(self) -> tuple[Floats, Floats, Floats]:
        """Of the events, the other rows with an outcome, and those without."""
        stops = self.frozen.model.stops
        blank = stops.unlabelled_passed or np.zeros(len(stops.fn))
        return self._between(stops.fn), self._between(stops.tn), self._between(blank)

    @property
    def labelled(self) -> Floats:
        return self.weights[EVENTS] + self.weights[OTHERS]

    @cached_property
    def money(self) -> dict[str, Floats]:
        """What the band's rows would earn in each cell."""
        cells = zip(CELLS, self.frozen.model.stops.money, (-1, -1, 1, 1), strict=False)
        return {cell: sign * self._between(running) for cell, running, sign in cells}

    @cached_property
    def exposure(self) -> Floats | None:
        """Of the rows with an outcome."""
        stops, lines = self.frozen.model.stops, self.frozen.model.strategy
        if not lines or any(line.exposure is None for line in lines):
            return None
        flagged = stops.counts.flagged
        known = [(-flagged[0], 0.0), *sorted((-line.flagged, line.exposure) for line in lines)]
        return self._between(np.interp(-flagged, *np.array(known, float).T))


@dataclass(frozen=True)
class Zone:
    """The new rows that a rule treats alike, as sums for each band."""

    rows: tuple[Sums, ...]
    """The events, the other rows with an outcome and, if there are any, those without."""
    earns: tuple[list[Term], list[Term]]
    """What an event earns there, and another row."""
    cells: tuple[list[Term], list[Term]]
    """The same, in terms that name the cells of the payoff."""
    passes: tuple[float, float]
    """The share of each that ends up passed."""

    @property
    def pays(self) -> bool:
        return any(term.scale for terms in self.earns for term in terms)


def zones_of(source: Source, name: str, frozen: Frozen, judged: Judged) -> list[Zone]:
    """The passed rows, then any that are tested, and last the flagged."""
    tally = source.tally(name)
    thresholds = frozen.band_thresholds(tally.direction)
    table = tally.at(thresholds)
    everyone = _passed(table)
    nobody = [sums - sums for sums in everyone]

    def passed_below(step: Judged) -> list[Sums]:
        """The rows that a plain rule passes, under each threshold."""
        rule = step.rule
        if isinstance(rule, EveryoneRule):
            return nobody if rule.flag else everyone
        if isinstance(rule, CutoffRule) and rule.capacity is None:
            return _passed(tally.at(np.minimum(thresholds, rule.threshold)))
        cutoffs = frozen.band_cutoffs
        changes = [RuleChange(rule, CutoffRule(name, tally.direction, cutoff)) for cutoff in cutoffs]
        source.prepare(changes)
        moved = [source.discordant(change) for change in changes]
        beyond = [(each.out.events, each.out.others, *each.unlabelled[:1]) for each in moved]
        return [
            _stacked([whole - whole, *(whole - own[part] for own in beyond), whole])
            for part, whole in enumerate(_passed(step.table))
        ]

    levels, payoffs = [nobody, *map(passed_below, judged.steps), everyone], [(term,) for term in table.payoffs]
    found = []
    for zone, (fewer, more) in enumerate(pairwise(levels)):
        events, others = (judged.worth(zone, event, payoffs, cost=True) for event in (True, False))
        passes = (1.0, 1.0) if zone == 0 else (0.0, 0.0)
        if judged.test and zone == 1:
            passes = 1 - positive_share(judged.test, event=True), 1 - positive_share(judged.test, event=False)
        rows = tuple((wide - narrow).between() for narrow, wide in zip(fewer, more, strict=True))
        cells = [
            judged.worth(zone, event, [(Term(1.0, cell),) for cell in CELLS], cost=True) for event in (True, False)
        ]
        found.append(Zone(rows, (events, others), (cells[0], cells[1]), passes))
    return found


def _passed(table: ConfusionMatrix) -> list[Sums]:
    return [table.fn, table.tn, *table.unlabelled[1:]]


def _stacked(sets: list[Sums]) -> Sums:
    return Sums(lambda key: np.stack([each.raw(key) for each in sets]), sets[0].event, sets[0].valuation)


def filled(values: Floats, known: Bools) -> Floats:
    """With each band that is not known given the value of its neighbours, or 0."""
    places = np.arange(values.size)
    return np.interp(places, places[known], values[known]) if known.any() else np.zeros(values.size)
