"""The calibration that prices rest on: the log-odds of default, as a rising broken line in the score.

One straight line does not mend a probability that is too high by half, nor fit a score in percent or in ranks. An
isotonic fit would, but its steps give neighbours different prices for no reason, and the safest cases no risk at all.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.analyses.pricing.bands import unseen_ranges
from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.estimate import finite
from cutline.core.privacy import APART
from cutline.core.row_values import RISK
from cutline.core.tally import Tally
from cutline.core.valuation import Term

_SURE = 1e-6  # a probability nearer than this to 0 or 1 is taken to be this near
_BINS = 500
_MOST_PIECES = 7
_EVENTS_PER_PIECE = 40
_PRICE_OF_A_BEND = 2.0  # in log-likelihood


@dataclass(frozen=True)
class RiskCurve:
    points: tuple[tuple[float, float], ...]
    """Ascending pairs of a position and the log-odds there. Straight lines join them, and go on past both ends."""
    probability: bool
    """Whether a position is the log-odds of the score's own probability of the event, and not the risk itself."""
    unseen: tuple[tuple[float | None, float | None], ...] = ()
    """The ranges of risk in which too few outcomes were seen to set a price. None is an open end."""

    def __post_init__(self) -> None:
        if len(self.points) < 2 or any(first[0] >= second[0] for first, second in pairwise(self.points)):
            raise InputError("the risk curve's points do not ascend.")

    def log_odds(self, position: Any) -> Any:
        """For arrays, or an engine's expression."""
        slopes = [(high - low) / (end - start) for (start, low), (end, high) in pairwise(self.points)]
        found = self.points[0][1] + slopes[0] * (position - self.points[0][0])
        for (bend, _), (before, after) in zip(self.points[1:], pairwise(slopes), strict=False):
            found = found + (after - before) * (position - bend).clip(0.0, None)
        return found


def position_of(risk: Any, offset: float, *, probability: bool) -> Any:
    if not probability:
        return risk
    event = (risk + offset).clip(_SURE, 1 - _SURE)
    odds = event / (1 - event)
    return odds.log() if hasattr(odds, "log") else np.log(odds)


def fit_risk_curve(tally: Tally) -> RiskCurve | None:
    """By maximum likelihood on narrow bins, with as many bends as the rows bear out. None with too few of them."""
    edges, unseen = tally.spread(_BINS), unseen_ranges(tally)
    bins = tally.at(edges).passed.between()
    used = bins.rows > 0
    for low, high in unseen:
        used &= (edges[:-1] < low) | (edges[:-1] >= high)
    bins = bins.map(lambda sums: sums[used])
    whole = bins.map(lambda sums: sums.sum(axis=0))
    if min(whole.events.cases, whole.others.cases) < APART:
        return None
    rate, probability = float(whole.rate), tally.is_probability
    rows = float(whole.effective_rows(rate))
    positions = position_of(bins.total(Term(1.0, RISK)) / bins.weight, tally.direction.offset, probability=probability)
    events, others = (sums.weight * rows / whole.weight for sums in (bins.events, bins.others))

    level = float(np.log(rate / (1 - rate)))
    points: tuple[tuple[float, float], ...] = ((0.0, level), (1.0, level))  # if risk does not rise with the score
    best = -np.inf
    rarer = min(events, others, key=np.sum)
    for pieces in range(1, int(np.clip(rarer.sum() // _EVENTS_PER_PIECE, 1, _MOST_PIECES)) + 1):
        shares = np.sin(np.arange(1, pieces) / pieces * np.pi / 2) ** 2  # closer at the ends, where scores bend most
        inner = np.interp(shares * rarer.sum(), rarer.cumsum(), positions)
        knots = np.unique([float(f"{knot:.9g}") for knot in (positions[0], *inner, positions[-1])])
        if knots.size > 1 and (fit := _fit(positions, events, others, knots, level)):
            heights, likelihood = fit
            if (np.diff(heights) >= 0).all() and (worth := likelihood - _PRICE_OF_A_BEND * knots.size) > best:
                best, points = worth, tuple(zip(knots.tolist(), heights.round(6).tolist(), strict=True))
    return RiskCurve(points, probability, tuple((finite(low), finite(high)) for low, high in unseen))


def _fit(positions: Floats, events: Floats, others: Floats, knots: Floats, level: float) -> tuple[Floats, float] | None:
    """The log-odds at each knot and their log-likelihood, by Newton's method. None where there is no finite fit."""
    design = np.array([np.interp(positions, knots, unit) for unit in np.eye(knots.size)]).T
    heights = np.full(knots.size, level)
    for _ in range(100):
        line = design @ heights
        log_event, log_other = -np.logaddexp(0, -line), -np.logaddexp(0, line)
        slope = design.T @ (events * np.exp(log_other) - others * np.exp(log_event))
        curvature = design.T @ (design * ((events + others) * np.exp(log_event + log_other))[:, None])
        if np.linalg.cond(curvature) > 1e12:
            return None
        step = np.linalg.solve(curvature, slope)
        if np.abs(step).max() < 1e-8:
            return heights, float(events @ log_event + others @ log_other)
        heights += step / max(1.0, np.abs(step).max() / 2)
    return None
