"""What the rows without an outcome would earn at a multiple of the odds of their like. No label is inferred."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.sums import Sums
from cutline.core.tally import Tally

MULTIPLES = (1, 2, 4)
"""Of the odds of the event."""
_BANDS = 60


@dataclass(frozen=True)
class Stakes:
    """What some rows earn in all, if they are all events and if none is."""

    as_events: Any
    as_others: Any

    def at(self, rate: Any) -> Any:
        return rate * self.as_events + (1 - rate) * self.as_others


def stakes(blank: Sums, tally: Tally, *, flagged: bool, priced: bool) -> Stakes:
    """At the rows' own amounts if they are `priced`, and otherwise at the mean of each class of the other rows."""

    def earned(like: Sums) -> Any:
        term = like.valuation.flagged(like.event) if flagged else like.valuation.passed(like.event)
        if term.column is None or priced:
            return blank.total(term)
        return blank.weight * ratio(like.total(term), like.weight)

    return Stakes(earned(tally.whole.events), earned(tally.whole.others))


def passing_stakes(blank: Sums, tally: Tally, *, priced: bool) -> Stakes:
    """What passing the rows earns over flagging them."""
    passed, flagged = (stakes(blank, tally, flagged=flag, priced=priced) for flag in (False, True))
    return Stakes(passed.as_events - flagged.as_events, passed.as_others - flagged.as_others)


def tipping_rate(passing: Stakes, ahead: float = 0.0) -> float:
    """The bad rate, by stake, at which passing the rows uses up a lead."""
    good, bad = float(np.sum(passing.as_others)), float(np.sum(passing.as_events))
    return float(ratio(ahead + good, good - bad)) if good > bad else np.nan


@dataclass(frozen=True)
class Bands:
    """A tally in narrow ranges of risk, one of which starts at `threshold`."""

    tally: Tally
    threshold: float

    @cached_property
    def _edges(self) -> Floats:
        return np.union1d(self.tally.spread(_BANDS), self.tally.lowest_from([self.threshold]))

    @cached_property
    def _table(self) -> ConfusionMatrix:
        return self.tally.at(self._edges)

    @cached_property
    def blank(self) -> Sums:
        return self._table.unlabelled[1].between()

    @property
    def passed(self) -> Any:
        return self._edges[:-1] < self.threshold

    @cached_property
    def _like(self) -> Floats:
        """The isotonic event rate of the rows with an outcome, carried across the bands that have none."""
        from scipy.optimize import isotonic_regression

        known = self._table.passed.between()
        held = np.flatnonzero(known.rows > 0)
        fitted = isotonic_regression(known.rate[held], weights=known.weight[held]).x
        return np.interp(np.arange(known.rows.size), held, fitted)

    def rates(self, multiple: float) -> Floats:
        return multiple * self._like / (1 + (multiple - 1) * self._like)
