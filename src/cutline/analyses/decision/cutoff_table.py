"""Counts and money along the cutoffs, and the tables that are read off them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.assurance import allowed_by_each
from cutline.core.direction import ScoreDirection
from cutline.core.estimate import finite
from cutline.core.frozen import FrozenMappings
from cutline.core.limit import Limit
from cutline.core.metric import BY_AMOUNT, LOSS_RATE, PROFIT, Counts, find_metric
from cutline.core.privacy import APART, grain_for
from cutline.core.settings import Settings
from cutline.core.tally import Tally

MOST_STOPS = 1000
SLIVER = 0.1
"""A rule that flags under this share of the rows gets finer lines and stops round it."""
_CLOSE_STOPS = 200
_RATES = ("approval_rate", "bad_rate", "flagged", "recall", "specificity", "precision")
_FINER = (0.03, 0.02, 0.01, 0.005, 0.002, 0.001, 0.0005, 0.0002, 0.0001)
Values = tuple[float, ...]


@dataclass(frozen=True, repr=False)
class CutoffTable(FrozenMappings):
    """Up to 1,000 cutoffs, from flagging everyone to flagging nobody. Each field has one value for each."""

    cutoff: tuple[float | None, ...]
    tp: Values
    fp: Values
    fn: Values
    tn: Values
    money: tuple[Values, ...]
    """What the rows in tp, fp, fn and tn earn, in that order; empty without a payoff."""
    allowed: tuple[bool, ...]
    """Whether the cutoff meets every limit."""
    unlabelled_passed: Values | None = field(default=None, metadata={"omit_none": True})
    """The rows without an outcome that it passes, if there are any."""
    known: tuple[bool, ...] | None = field(default=None, metadata={"omit_none": True})
    """Whether it keeps out of the unseen ranges of scores, if there are any."""
    otherwise_allowed: tuple[bool, ...] | None = field(default=None, metadata={"omit_none": True})
    """Whether it meets the limits that another payoff would not change, if there are any that it would."""
    amounts: Mapping[str, Values] = field(default_factory=dict)
    """The passed amounts of `Counts` by name, if an exposure was named or a metric by amount was asked for."""

    @property
    def counts(self) -> Counts:
        tp, fp, fn, tn = (np.array(cell, float) for cell in (self.tp, self.fp, self.fn, self.tn))
        profit = np.sum(self.money, axis=0) if self.money else np.full(len(self.tp), np.nan)
        counts = Counts(tp, fp, fn, tn, profit, **{name: np.array(own, float) for name, own in self.amounts.items()})
        counts = counts._replace(caught=counts.missed[-1] - counts.missed) if self.amounts else counts
        if self.unlabelled_passed is None:
            return counts
        passed = np.array(self.unlabelled_passed, float)
        known = self.known is None or np.array(self.known)
        return counts._replace(unlabelled_flagged=passed[-1] - passed, unlabelled_passed=passed, known=known)

    def thresholds(self, direction: ScoreDirection) -> Floats:
        """Those of the cutoffs, which ascend."""
        return direction.threshold([np.inf if cutoff is None else cutoff for cutoff in self.cutoff])

    def __repr__(self) -> str:
        return f"CutoffTable({len(self.cutoff)} cutoffs)"


@dataclass(frozen=True)
class Strategy:
    """The passed book at one cutoff."""

    cutoff: float | None
    approval_rate: float
    bad_rate: float | None
    flagged: float
    recall: float | None
    specificity: float | None
    precision: float | None
    bad_rate_by_amount: float | None
    exposure: float | None
    loss: float | None
    """What the passed events cost, against having flagged them."""
    profit: float | None
    allowed: bool
    value_recall: float | None = None
    loss_rate: float | None = None
    volume: float | None = None
    """The `exposure`, and that of any passed rows without an outcome."""


def allowed(tally: Tally, counts: Counts, limits: Iterable[Limit]) -> np.ndarray:
    """Which of a tally's tables meet every limit."""
    checks = allowed_by_each(limits, tally, counts)
    return np.logical_and.reduce([np.ones(np.shape(counts.tp), bool), *checks])


def follows_payoff(limit: Limit, settings: Settings) -> bool:
    """Whether other payoffs would move the figure that a limit is on."""
    if limit.metric is LOSS_RATE:
        valuation = settings.valuation()
        return not settings.lgd and valuation.loss == valuation.fn.times(-1)
    return limit.metric is PROFIT


def round_counts(flagged: float, row_weight: float) -> Floats:
    """Round numbers of flagged rows, in even steps up to some three times as many as a rule flags."""
    step = grain_for(max(3 * flagged / 20, APART * row_weight))
    return step * np.arange(1, max(5, np.ceil(3 * flagged / step - 1e-9)) + 1)


def _round_a_sliver(tally: Tally, marked: Floats) -> Floats:
    """The weights to pass for those counts, if the `marked` thresholds flag only a sliver of the rows."""
    weight = tally.total("weight")
    flagged = weight - tally.at(marked).passed_weight.min(initial=weight)
    if not 1e-12 * weight < flagged < SLIVER * weight:
        return np.empty(0)
    passed = weight - round_counts(flagged, weight / tally.total("rows"))
    return passed[passed > 0]


def close_thresholds(tally: Tally, marked: Floats) -> Floats:
    """Further stops among the riskiest rows, where an even spread would leave too few."""
    passed = _round_a_sliver(tally, marked)
    return tally.spread(_CLOSE_STOPS, tally.around(passed[-1:])[0][0]) if passed.size else np.empty(0)


def measure_stops(tally: Tally, marked: Floats, settings: Settings) -> CutoffTable:
    """The stops of a tally, with the `marked` thresholds among them."""
    marked = tally.lowest_from(marked)
    thresholds = np.union1d(tally.spread(MOST_STOPS - marked.size), marked)
    return stops_of(tally, thresholds, tally.cutoff(thresholds), settings)


def telling_digits(tally: Tally, cutoffs: Iterable[float | None]) -> int:
    """How many digits, from six up, a cutoff needs in print so that it lets in no row from below it."""
    known = [cutoff for cutoff in cutoffs if cutoff is not None]
    beneath = tally.lowest_from if tally.direction.safer else tally.highest_below
    pairs = list(zip(known, tally.direction.score(beneath(tally.direction.threshold(known))), strict=True))
    return next((n for n in range(6, 17) if all(float(formatting.score(at, n)) > below for at, below in pairs)), 17)


def stops_of(tally: Tally, thresholds: Floats, cutoffs: Floats, settings: Settings) -> CutoffTable:
    table = tally.at(thresholds)
    tp, fp, fn, tn = map(_column, table.counts[:4])
    money = tuple(map(_column, table.money)) if settings.payoff else ()
    feasible = tuple(allowed(tally, table.counts, settings.bounds).tolist())
    fixed = [limit for limit in settings.bounds if not follows_payoff(limit, settings)]
    otherwise = tuple(allowed(tally, table.counts, fixed).tolist()) if len(fixed) < len(settings.bounds) else None
    blank = _column(table.counts.unlabelled_passed) if table.unlabelled else None
    known = None if table.known is True else tuple(table.known.tolist())
    wanted = (settings.exposure or settings.amount_metrics) and table.valuation.unlabelled_priced
    amounts = {name: _column(own) for name, own in table.amounts.items() if name != "caught"} if wanted else {}
    scores = tuple(map(finite, cutoffs.tolist()))
    return CutoffTable(scores, tp, fp, fn, tn, money, feasible, blank, known, otherwise, amounts)


def _column(values: Floats) -> Values:
    whole = np.abs(values).max() < 2**53 and (values == values.round()).all()
    return tuple((values.astype(np.int64) if whole else values + 0.0).tolist())


def strategy_thresholds(tally: Tally, marked: Floats) -> Floats:
    """Every 5% of approval, finer steps for a rare event or a sliver of flagged rows, and the `marked` thresholds."""
    rate = round(float(tally.whole.rate), 12)  # a rate of just 5% is not rare, however its weights were added up
    flagged = [*np.arange(20) / 20, *(share for share in _FINER if rate < 0.05 and share >= rate / 5)]
    passed = np.append((1 - np.array(flagged)) * tally.total("weight"), _round_a_sliver(tally, marked))
    return np.union1d(tally.around(passed)[1], tally.lowest_from(np.append(marked, tally.seen.edges)))


def measure_strategy(tally: Tally, thresholds: Floats, settings: Settings) -> tuple[Strategy, ...]:
    """The book at those of the thresholds that keep out of the unseen ranges of scores."""
    thresholds = thresholds[np.broadcast_to(tally.at(thresholds).known, thresholds.shape)]
    table = tally.at(thresholds).by_amount
    counts, amount, unknown = table.counts, tally.valuation.amount, np.full(thresholds.size, np.nan)
    columns = {
        "cutoff": tally.cutoff(thresholds),
        **{name: find_metric(name)(counts) for name in _RATES},
        **{metric.name: metric(counts) if amount else unknown for metric in BY_AMOUNT},
        "exposure": table.passed.total(amount) if amount else unknown,
        "loss": table.fn.total(*tally.valuation.saved(True)) if settings.payoff else unknown,
        "profit": counts.profit if settings.payoff else unknown,
    }

    def line(place: int, is_allowed: bool) -> Strategy:
        figures: dict[str, Any] = {name: finite(column[place]) for name, column in columns.items()}
        return Strategy(**figures, allowed=is_allowed)

    return tuple(line(*each) for each in enumerate(allowed(tally, counts, settings.bounds).tolist()))
