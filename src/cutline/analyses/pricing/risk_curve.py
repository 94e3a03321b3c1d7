"""The calibration that prices rest on: the log-odds of default, as a rising broken line in the score.

One straight line does not mend a probability that is too high by half, nor fit a score in percent or in ranks. An
isotonic fit would, but its steps give neighbours different prices for no reason, and the safest cases no risk at all.
The term may shift the line, since at one score a longer loan has longer in which to default.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, product
from typing import Any, NamedTuple

import numpy as np

from cutline.analyses.base import Model
from cutline.analyses.pricing.bands import unseen_ranges
from cutline.core.arrays import Floats, ratio
from cutline.core.errors import InputError
from cutline.core.estimate import finite
from cutline.core.loan import Loan
from cutline.core.privacy import APART
from cutline.core.row_values import RISK
from cutline.core.valuation import Term

_SURE = 1e-6  # a probability nearer than this to 0 or 1 is taken to be this near
_BINS = 500
_MOST_PIECES = 7
_EVENTS_PER_PIECE = 40
_TERM_STEPS = 8  # bins for each factor of e
_PRICE_OF_A_PARAMETER = 2.0  # in log-likelihood


@dataclass(frozen=True)
class RiskCurve:
    points: tuple[tuple[float, float], ...]
    """Ascending pairs of a position and the log-odds there. Straight lines join them, and go on past both ends."""
    probability: bool
    """Whether a position is the log-odds of the score's own probability of the event, and not the risk itself."""
    unseen: tuple[tuple[float | None, float | None], ...] = ()
    """The ranges of risk in which too few outcomes were seen to set a price. None is an open end."""
    terms: tuple[float, float] | None = None
    """If the term counts: the shortest that was seen, which the points are for, and the longest."""
    term_slope: float = 0.0
    """What the log-odds gain for each unit of the term's logarithm, between those two."""

    def __post_init__(self) -> None:
        if len(self.points) < 2 or any(first[0] >= second[0] for first, second in pairwise(self.points)):
            raise InputError("the risk curve's points do not ascend.")
        if self.terms and not 0 < self.terms[0] <= self.terms[1]:
            raise InputError("the risk curve's terms do not ascend.")

    def log_odds(self, position: Any, term: Any) -> Any:
        """For arrays, or an engine's expression."""
        slopes = [(high - low) / (end - start) for (start, low), (end, high) in pairwise(self.points)]
        found = self.points[0][1] + slopes[0] * (position - self.points[0][0])
        for (bend, _), (before, after) in zip(self.points[1:], pairwise(slopes), strict=False):
            found = found + (after - before) * (position - bend).clip(0.0, None)
        return found + self.term_slope * _length(term, self.terms) if self.terms else found


def _length(term: Any, seen: tuple[float, float]) -> Any:
    return _log(term.clip(*seen) / seen[0])


def position_of(risk: Any, offset: float, *, probability: bool) -> Any:
    if not probability:
        return risk
    event = (risk + offset).clip(_SURE, 1 - _SURE)
    return _log(event / (1 - event))


def _log(value: Any) -> Any:
    return value.log() if hasattr(value, "log") else np.log(value)


class _Bins(NamedTuple):
    """Narrow sets of loans in order of risk, with as many events and other rows as would tell as much."""

    positions: Floats
    events: Floats
    others: Floats
    terms: Floats | None = None


def fit_risk_curve(model: Model, loan: Loan) -> RiskCurve | None:
    """By maximum likelihood, with as many bends as the rows bear out. None with too few of them."""
    if (bins := _binned(model, loan)) is None:
        return None
    unseen = tuple((finite(low), finite(high)) for low, high in unseen_ranges(model.tally))
    level = float(np.log(bins.events.sum() / bins.others.sum()))
    curve = RiskCurve(((0.0, level), (1.0, level)), model.tally.is_probability, unseen)  # should no rising one fit
    best = -np.inf
    spans = (
        [None] if bins.terms is None else [None, (round(bins.terms.min().item(), 1), round(bins.terms.max().item(), 1))]
    )
    for knots, span in product(_knots(bins), spans):
        design = [np.interp(bins.positions, knots, unit) for unit in np.eye(knots.size)]
        design += [_length(bins.terms, span)] if span else []
        if fit := _fit(np.transpose(design), bins, np.where(np.arange(len(design)) < knots.size, level, 0.0)):
            heights, worth = fit[0][: knots.size].round(6), fit[1] - _PRICE_OF_A_PARAMETER * len(design)
            if (np.diff(heights) >= 0).all() and worth > best:
                points, slope = tuple(zip(knots.tolist(), heights.tolist(), strict=True)), round(fit[0][-1].item(), 6)
                best, curve = worth, replace(curve, points=points, terms=span, term_slope=slope if span else 0.0)
    return curve


def _binned(model: Model, loan: Loan) -> _Bins | None:
    tally = model.tally
    edges = tally.spread(_BINS)
    sums = tally.at(edges).passed.between()
    used = sums.rows > 0
    for low, high in unseen_ranges(tally):
        used &= (edges[:-1] < low) | (edges[:-1] >= high)
    whole = sums.map(lambda own: own[used].sum(axis=0))
    if min(whole.events.cases, whole.others.cases) < APART:
        return None
    scale = float(whole.effective_rows(whole.rate) / whole.weight)
    risks = ratio(sums.total(Term(1.0, RISK)), sums.weight)
    positions = position_of(risks, tally.direction.offset, probability=tally.is_probability)
    if "term" in loan.fixed:
        return _Bins(positions[used], scale * sums.events.weight[used], scale * sums.others.weight[used])

    pools = model.source.loan_pools(model.name, edges[:-1], loan)
    place, loans, months = pools.band - 1, pools.sums["loans"], pools.sums["months"]
    lengths = np.round(np.log(months / loans) * _TERM_STEPS).astype(np.intp)
    kinds, kind = np.unique(place * (lengths.max() + 1) + lengths, return_inverse=True)
    place, terms = kinds // (lengths.max() + 1), np.bincount(kind, months) / np.bincount(kind, loans)
    events, others = (
        scale * tally.valuation.class_weight(event) * np.bincount(kind, loans * (pools.event == event))
        for event in (True, False)
    )
    kept = used[place]
    varied = np.ptp(terms[kept]) >= 1
    return _Bins(positions[place][kept], events[kept], others[kept], terms[kept] if varied else None)


def _knots(bins: _Bins) -> Iterator[Floats]:
    """The ends and the bends of lines of ever more pieces."""
    positions, rarer = bins.positions, min(bins.events, bins.others, key=np.sum)
    for pieces in range(1, int(np.clip(rarer.sum() // _EVENTS_PER_PIECE, 1, _MOST_PIECES)) + 1):
        shares = np.sin(np.arange(1, pieces) / pieces * np.pi / 2) ** 2  # closer at the ends, where scores bend most
        inner = np.interp(shares * rarer.sum(), rarer.cumsum(), positions)
        knots = np.unique([float(f"{knot:.9g}") for knot in (positions[0], *inner, positions[-1])])
        if knots.size > 1:
            yield knots


def _fit(design: Floats, bins: _Bins, start: Floats) -> tuple[Floats, float] | None:
    """A logistic regression and its log-likelihood, by Newton's method. None where there is no finite fit."""
    found, events, others = start, bins.events, bins.others
    for _ in range(100):
        line = design @ found
        log_event, log_other = -np.logaddexp(0, -line), -np.logaddexp(0, line)
        slope = design.T @ (events * np.exp(log_other) - others * np.exp(log_event))
        curvature = design.T @ (design * ((events + others) * np.exp(log_event + log_other))[:, None])
        if np.linalg.cond(curvature) > 1e12:
            return None
        step = np.linalg.solve(curvature, slope)
        if np.abs(step).max() < 1e-8:
            return found, float(events @ log_event + others @ log_other)
        found = found + step / max(1.0, np.abs(step).max() / 2)
    return None
