"""The optimism of a tuned cutoff: what it should do on new rows, and which cutoffs these cannot tell from it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.assurance import allowed_by_each
from cutline.core.assured_cutoff import best_cutoff
from cutline.core.bootstrap import CUBE_ROOT_LAW, Flagged, resample
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, critical, finite
from cutline.core.measuring import apparent_profit, measure_policy, over_baseline
from cutline.core.metric import PROFIT, Counts, Metric
from cutline.core.policy import Policy
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.tally import Tally
from cutline.core.valuation import ONE, Terms, minus

_REACH = 4.5  # in standard errors: a cutoff further than this behind the best wins no resample
_DRAWS, _DRAWS_AT_OTHER_LOSSES = 200, 50
NOT_WORKED_OUT = Estimate(None, reason="it was not worked out for this result")


@dataclass(frozen=True)
class Best(Policy):
    """The best `Policy`. Its `profit` is apparent, having been tuned on these rows; `honest_profit` is not.

    Attributes
    ----------
    honest_profit : Estimate
        What the cutoff should earn on as many new rows: `profit` less the optimism of having chosen it here.
        Undefined without a payoff.
    honest_value : Estimate
        The metric that the cutoff was chosen by, corrected in the same way.
    cutoff_range : tuple of float or None
        From the lowest to the highest cutoff that the data cannot tell from the best. None is an open end.
    attainable : Estimate
        What the metric to maximize can reach at the limits in the population, such as sensitivity at 90% specificity.
        Its interval allows for having to find the threshold. Undefined, with a reason, for other goals or few rows.

    Examples
    --------
    >>> import cutline as cl
    >>> result = cl.evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> result["score"].best.honest_profit.value <= result["score"].best.profit.value
    True
    """

    honest_profit: Estimate
    honest_value: Estimate
    cutoff_range: tuple[float | None, float | None]
    attainable: Estimate = NOT_WORKED_OUT

    @property
    def expected_profit(self) -> Estimate:
        return self.honest_profit


class LimitNoise(NamedTuple):
    """How luck in meeting the limits moves the best value of the objective that they allow."""

    per_cell: tuple[Terms, ...] = ((),) * 4
    """What a unit of weight in each cell adds through the limits, at their shadow prices."""
    variance: float = 0.0
    """What those leave unexplained, as when a whole grade falls on either side of a limit."""
    optimism: float = 0.0
    """What the room is worth that tuning many cutoffs wins by chance: on new rows they overstep the limits by it."""


@dataclass(frozen=True)
class Choice:
    """What a rule does on the rows, and how far having been chosen on them overstates each figure."""

    table: ConfusionMatrix
    optimism: Mapping[str, float] = field(default_factory=dict)
    limit_noise: LimitNoise = field(default_factory=LimitNoise)
    threshold: float = math.nan
    """Where it cuts its model's tally, if the rule is one cutoff."""
    cutoffs: int = 1
    """How many were tuned. The optimism of many, being a sum, is better known than that of one."""

    @classmethod
    def fixed(cls, tally: Tally, threshold: float) -> "Choice":
        return cls(tally.at(threshold), threshold=float(threshold))

    def optimism_in(self, metric: Metric) -> float:
        return self.optimism.get(metric.name, 0.0)

    def honest(self, metric: Metric) -> float:
        return float(metric(self.table.counts)) - self.optimism_in(metric)

    def profit(self, confidence: float) -> Estimate:
        """The honest profit."""
        return corrected(apparent_profit(self.table, confidence), self.optimism_in(PROFIT), PROFIT, confidence)


class CutoffSearch:
    """The best threshold for a goal, among finely spread thresholds that could have won by chance."""

    def __init__(self, tally: Tally, goal: Goal, blocks: int = 1000) -> None:
        self.tally, self.goal, self._smooth = tally, goal.on(tally), goal.smoothed_on(tally)
        self._asked = goal
        self.threshold, self.cutoff = best_cutoff(tally, goal)
        grid, table = tally.grid
        near = self._close_to_best(table.valued(goal.valuation), _REACH).nonzero()[0]
        ends = grid[np.clip([near[0] - 1, near[-1] + 1], 0, grid.size - 1)]
        if tally.valuation.clustered:  # each block then costs a sum for every replicate group
            blocks //= 2
        self.thresholds = np.union1d(tally.spread(blocks, *ends), [grid[0], self.threshold, np.inf])
        self.table = tally.at(self.thresholds).valued(goal.valuation)
        self.place = int(self.thresholds.searchsorted(self.threshold))

    @property
    def feasible(self) -> bool:
        return bool(self.goal.shortfall(self.table.counts)[self.place] == 0)

    def choice(self, seed: int) -> Choice:
        """The best threshold with its optimism."""
        places = contenders(self.table, self._smooth, self.place)
        tables, place = self.table[places], int(places.searchsorted(self.place))
        return _tuned(tables, resample(tables, _DRAWS, seed), self._smooth, place, self.threshold)

    def at_other_losses(self, factors: Sequence[float], seed: int) -> list[Choice]:
        """The choices if all that rides on an event were multiplied by each factor. They share a few resamples."""
        tally, valuations = self.tally, [self.goal.valuation.with_losses(factor) for factor in factors]
        best = [best_cutoff(tally, replace(self._asked, valuation=valuation))[0] for valuation in valuations]
        # Luck at a limit plays out between thresholds that are closer than the grid's.
        thresholds = np.unique(np.concatenate([tally.grid[0], best, self.thresholds if self.goal.limits else []]))
        table = tally.at(thresholds).valued(self.goal.valuation)
        places = contenders(table, self._smooth, thresholds.searchsorted(best))
        tables, thresholds = table[places], thresholds[places]
        drawn = resample(tables, _DRAWS_AT_OTHER_LOSSES, seed)
        return [
            _tuned(
                tables.valued(valuation),
                replace(drawn, saved_on_events=factor * drawn.saved_on_events),
                self._smooth,
                int(thresholds.searchsorted(threshold)),
                threshold,
            )
            for factor, valuation, threshold in zip(factors, valuations, best, strict=True)
        ]

    def cutoff_range(self, confidence: float) -> Floats:
        close = self._close_to_best(self.table, critical(confidence))
        close[self.place] = True
        return np.sort(self.tally.cutoff(self.thresholds[close][[0, -1]]))

    def _close_to_best(self, table: ConfusionMatrix, z: float) -> Bools:
        """Which tables may meet the limits and are not clearly behind the best one that surely does."""
        goal, counts = self._smooth, table.counts
        possible, sure = np.ones((2, counts.tp.size), bool) & goal.reachable(counts)
        for limit in goal.limits:
            value = limit.metric(counts)
            with np.errstate(invalid="ignore"):
                noise = z * limit.direction * np.sqrt(table.variance_of(limit.metric))
                possible &= limit.allows(value + noise) | limit.allows(value)
                sure &= limit.allows(value - noise)
        possible[goal.choose(counts)] = True
        if not sure.any():
            return possible
        merit = goal.merit(counts)
        leader = np.flatnonzero(sure)[merit[sure].argmax()]
        with np.errstate(invalid="ignore", over="ignore"):
            noise = np.sqrt(_squares_from(table, leader, goal.objective))
            behind = merit[leader] - merit > z * noise + goal.tolerance(table)
        return possible & ~behind


def contenders(table: ConfusionMatrix, goal: Goal, chosen: int | Ints) -> Ints:
    """The places of the tables that could win a resample, with both ends and the chosen ones.

    One that flags no more events than the next, and does no better on the objective or at any limit, cannot.
    """
    counts = table.counts
    slacks = (limit.slack(limit.metric(counts)) for limit in goal.limits)
    merits = np.array(np.broadcast_arrays(table.tp.rows, goal.merit(counts), goal.reachable(counts), *slacks))
    rounding = 1e-12 * np.abs(merits).max(axis=1, keepdims=True, initial=0, where=np.isfinite(merits))
    kept = np.ones(counts.tp.size, bool)
    kept[1:-1] = ~(merits[:, 1:-1] <= merits[:, 2:] + rounding).all(axis=0)
    kept[chosen] = True
    return kept.nonzero()[0]


def _tuned(tables: ConfusionMatrix, resamples: Flagged, goal: Goal, place: int, threshold: float) -> Choice:
    """The table that was chosen, with its optimism: what chance adds at each resample's own best, beyond at ours."""
    counts, table = tables.counts, tables[place]
    drawn = tables.with_unlabelled(resamples.counts(counts.profit[-1]))
    picks = goal.choose(drawn, goal.tolerance(tables))
    optimism = {}
    for metric, sign in {PROFIT: 1, goal.objective: goal.sign}.items():
        with np.errstate(invalid="ignore"):
            luck = metric(drawn) - metric(counts)
            gaps = luck[np.arange(picks.size), picks] - luck[:, place]
        gaps = gaps[np.isfinite(gaps)]
        optimism[metric.name] = sign * max(0.0, sign * CUBE_ROOT_LAW * gaps.sum() / max(1, gaps.size))
    # Luck cannot be much more than the noise in the rows that the cutoff treats unlike a baseline does.
    noise = np.sqrt(min(over_baseline(table, flag)[1] for flag in (False, True)))
    optimism["profit"] = min(optimism["profit"], 3 * float(noise))
    return Choice(table, optimism, _limit_noise(tables, drawn, goal, place), threshold)


def _limit_noise(tables: ConfusionMatrix, drawn: Counts, goal: Goal, place: int) -> LimitNoise:
    """Regress what each resample's limits would allow on how its limited metrics fell at the chosen place."""
    metrics = sorted({limit.metric for limit in goal.limits} - {PROFIT}, key=lambda metric: metric.name)
    if not metrics:
        return LimitNoise()
    allowed = goal.objective(tables.counts)[goal.choose(tables.counts, limited=drawn)]
    ours = drawn.pick(place)
    seen = np.column_stack([allowed, *(metric(ours) for metric in metrics)])
    seen = seen[np.isfinite(seen).all(axis=1)]
    if len(seen) < 10:
        return LimitNoise()
    seen -= seen.mean(axis=0)
    prices = np.linalg.lstsq(seen[:, 1:], seen[:, 0], rcond=1e-9)[0]
    table = tables[place]
    priced = [(price, table.contributions(metric)) for price, metric in zip(prices, metrics, strict=True)]
    per_cell = tuple(
        tuple(term.times(price) for price, cells in priced for term in cells[cell] if np.isfinite(term.scale))
        for cell in range(4)
    )
    return LimitNoise(per_cell, float(np.var(seen[:, 0] - seen[:, 1:] @ prices)))


def _squares_from(table: ConfusionMatrix, leader: Any, metric: Metric) -> Any:
    """The squared noise in how far each table's metric is from the leader's, which the rows between them make."""
    tp, fp, fn, tn = table[leader].contributions(metric)[:4]
    if not table.valuation.clustered:
        of_event, of_other = minus(tp, fn), minus(fp, tn)
        squares = table.fn.product(of_event, of_event) + table.tn.product(of_other, of_other)
        return np.abs(squares - squares[leader])
    totals = table.fn.replicate_totals(*minus(tp, fn)) + table.tn.replicate_totals(*minus(fp, tn))
    whole = table[leader].whole
    shares = (whole.events.replicate_totals(ONE) + whole.others.replicate_totals(ONE)) / whole.weight
    gaps = totals - totals[leader]
    gaps -= gaps.sum(axis=1, keepdims=True) * shares
    return np.einsum("ij,ij->i", gaps, gaps)


def measure_best(search: CutoffSearch, choice: Choice, settings: Settings) -> Best:
    policy = measure_policy(choice.table, search.cutoff, settings, choice.optimism_in(PROFIT))
    if settings.assurance:  # it was searched for, so the test of a given cutoff does not apply
        met = allowed_by_each(settings.bounds, search.tally, choice.table.counts)
        checks = (replace(check, met=bool(each)) for check, each in zip(policy.limits, met, strict=True))
        policy = replace(policy, limits=tuple(checks))
    profit, value = (
        corrected(policy.metrics[metric.name], choice.optimism_in(metric), metric, settings.confidence)
        for metric in (PROFIT, search.goal.objective)
    )
    low, high = map(finite, search.cutoff_range(settings.confidence))
    return Best(**vars(policy), honest_profit=profit, honest_value=value, cutoff_range=(low, high))


def corrected(apparent: Estimate, optimism: float, metric: Metric, confidence: float) -> Estimate:
    """An estimate less its optimism, with the interval widened for the uncertainty of that correction."""
    if apparent.value is None or not optimism:
        return apparent
    extra = critical(confidence) * optimism
    below, above = (np.hypot(end - apparent.value, extra) for end in apparent.interval)
    value, low, high = np.clip(apparent.value - optimism + np.array([0, -below, above]), *metric.bounds)
    return Estimate(float(value), finite(low), finite(high), finite(np.sqrt(apparent.variance + optimism**2)))
