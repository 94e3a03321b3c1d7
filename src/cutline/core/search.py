"""The exact best cutoff under limits, by branch and bound over all distinct scores."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.assurance import exact_limits, plain_limits
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, VOLUME, Counts, Metric
from cutline.core.sums import Sums
from cutline.core.tally import Tally
from cutline.core.valuation import Term, Terms, Valuation


@dataclass(frozen=True)
class Goal:
    """What to be best at, within which limits, at which prices."""

    objective: Metric
    limits: tuple[Limit, ...]
    valuation: Valuation
    rationed: bool = False
    """Whether some rows find no room under a capacity, so that no cutoff flags everyone."""

    @property
    def assured(self) -> bool:
        return any(limit.assurance for limit in self.limits)

    def at_assurance(self, chance: float | None) -> "Goal":
        return replace(self, limits=tuple(replace(limit, assurance=chance) for limit in self.limits))

    def on(self, tally: Tally) -> "Goal":
        """The goal for one tally, in plain limits. Until then, the methods below take no account of assurance."""
        return replace(self, limits=exact_limits(self.limits, tally))

    def smoothed_on(self, tally: Tally) -> "Goal":
        """The same for resamples of that tally."""
        return replace(self, limits=tuple(plain_limits(limit, tally).smooth for limit in self.limits))

    def merit(self, counts: Counts) -> Any:
        """The objective, turned so that more is better. Where it is undefined nothing is worse."""
        return np.fmax(self.sign * self.objective(counts), -np.inf)

    @property
    def sign(self) -> int:
        return self.objective.sign

    def shortfall(self, counts: Counts) -> Any:
        """By how much the limits are missed in all, each relative to its bound; 0 where they are met."""
        return sum((_missed(limit, limit.metric(counts)) for limit in self.limits), np.zeros(np.shape(counts.tp)))

    def reachable(self, counts: Counts) -> Any:
        """Which of the tables may be chosen at all."""
        return counts.known & (counts.passed > 0) if self.rationed else counts.known

    def choose(self, counts: Counts, tolerance: float = 0.0, limited: Counts | None = None) -> Any:
        """The place of the best table along the last axis: of the nearest, if none meets the limits.

        Tables ascend in threshold, so the last of equally good ones flags fewest. The limits are read
        from `limited`, if given. A table that reaches into an unseen range of scores is never chosen.
        """
        shortfall = self.shortfall(limited or counts)
        if (reachable := self.reachable(counts)) is not True:
            shortfall = np.where(reachable, shortfall, np.inf)
        eligible = shortfall <= shortfall.min(axis=-1, keepdims=True)
        merit = np.where(eligible, self.merit(counts), -np.inf)
        best = eligible & (merit >= merit.max(axis=-1, keepdims=True) - tolerance)
        return best.shape[-1] - 1 - best[..., ::-1].argmax(axis=-1)

    def tolerance(self, table: ConfusionMatrix) -> float:
        """How close two merits must be to count as equal."""
        if self.objective is VOLUME:
            return 1e-12 * float(np.abs(VOLUME(table.by_amount.counts)).max())
        if self.objective is not PROFIT:
            return 1e-12
        return 1e-12 * float(sum(np.abs(money).max() for money in table.money))

    def contested(self, table: ConfusionMatrix) -> Bools:
        """Which stretches between neighbouring tables could hide a better cutoff than any of the tables."""
        table = table.valued(self.valuation)
        counts, tolerance = table.counts, self.tolerance(table)
        place = self.choose(counts, tolerance)
        extremes = _extremes(table)
        # Nothing bounds a stretch with an undefined corner, so its NaN must leave every test below open.
        values = [(limit, limit.metric(extremes)) for limit in self.limits]
        least = sum(np.where(np.isnan(value), 0, _missed(limit, value)).min(axis=0) for limit, value in values)
        most = (self.sign * self.objective(extremes)).max(axis=0)
        missed, merit = self.shortfall(counts)[place], self.merit(counts)[place]
        beaten = np.where(np.arange(most.size) < place, most <= merit + tolerance, most < merit - tolerance)
        known = np.broadcast_to(counts.known, counts.tp.shape)
        return ((least < missed) | ((least <= missed) & ~beaten)) & (known[:-1] | known[1:])


def _missed(limit: Limit, value: Any) -> Any:
    with np.errstate(invalid="ignore"):
        gap = np.fmin(np.maximum(-limit.slack(value), 1e-15) / (abs(limit.bound) or 1), 1e30)
        return np.where(limit.allows(value), 0.0, gap)


def _extremes(table: ConfusionMatrix) -> Counts:
    """Four tables for each stretch between neighbours, among which every metric takes its extremes there."""
    counts = table.counts

    def corners(cell: Floats, order: tuple[int, ...]) -> Floats:
        return np.stack([cell[1:] if upper else cell[:-1] for upper in order])

    events, others = (0, 0, 1, 1), (0, 1, 0, 1)
    gained, lost = np.sum([swing(rows, table.valuation.saved(rows.event)) for rows in (table.fn, table.tn)], axis=0)
    profit = np.stack([counts.profit[1:] + gained, counts.profit[1:] - lost] * 2)
    tp, fp, fn, tn = map(corners, counts[:4], (events, others, events, others))
    unlabelled = (corners(sums.weight, events) for sums in table.unlabelled)
    found = Counts(tp, fp, fn, tn, profit, *unlabelled)
    return _with_extreme_amounts(found, table) if table.valuation.by_amount else found


def _with_extreme_amounts(corners: Counts, table: ConfusionMatrix) -> Counts:
    """Twice those tables. A ratio of two sums takes its extremes at the corners of the box that holds its amounts."""
    amount, loss, counts = table.valuation.amount, table.valuation.loss, table.counts
    assert amount is not None

    def ends(passed: Sums, term: Term, order: tuple[int, ...]) -> Floats:
        start, (rise, fall) = passed.total(term)[:-1], swing(passed, (term,))
        return np.stack([start + rise if upper else start - fall for upper in order])

    events, others = (0, 0, 1, 1) * 2, (0, 1) * 4
    missed = ends(table.fn, amount, events)
    return Counts(*(np.concatenate([cell, cell]) if np.ndim(cell) else cell for cell in corners))._replace(
        caught=(counts.caught + counts.missed)[:-1] - missed,
        missed=missed,
        cleared=ends(table.tn, amount, others),
        loss=ends(table.fn, loss, (0,) * 4 + (1,) * 4) if loss else np.nan,
        unlabelled_volume=ends(table.unlabelled[1], amount, events) if table.unlabelled else 0.0,
    )


def swing(passed: Sums, saved: Terms) -> tuple[Floats, Floats]:
    """The most that some of a stretch's rows can add to a sum, and take from it, by the Cauchy-Schwarz inequality."""
    stretch = passed.between()
    net, squares = stretch.total(*saved), stretch.product(saved, saved)
    if any(term.column for term in saved) or passed.valuation.weighted:
        rounding = 1e-13 * sum(passed.product([term], [term])[-1] for term in saved)
        gross = np.sqrt(stretch.rows * (np.maximum(squares, 0) + rounding))
    else:
        gross = np.abs(net)
    return (gross + net) / 2, (gross - net) / 2


def best_threshold(tally: Tally, goal: Goal) -> float:
    """The threshold that serves the goal best, or that comes nearest to limits which none meets."""
    goal = goal.on(tally)
    thresholds, table = tally.search(goal.contested)
    table = table.valued(goal.valuation)
    return float(thresholds[goal.choose(table.counts, goal.tolerance(table))])
