"""Tests of an event count against a predicted rate. Each gives two tails: rate too low, then rate too high.

Counts may be effective, fractional ones, so the binomial tails are written as beta functions.
"""

import math
from typing import Any

import numpy as np

TRIVIAL = math.log(1.05)
"""An error in log-odds too small to matter, however sure it is."""


def log_odds(probability: Any) -> Any:
    with np.errstate(divide="ignore"):
        return np.log(probability) - np.log1p(-probability)


def binomial_tails(rows: Any, events: Any, rate: Any) -> tuple[Any, Any]:
    """The chance of at least so many events, and of at most so many."""
    from scipy.special import betainc

    others = rows - events
    return (
        np.where(events > 0, betainc(np.where(events > 0, events, 1), others + 1, rate), 1.0),
        np.where(others > 0, betainc(np.where(others > 0, others, 1), events + 1, 1 - rate), 1.0),
    )


def tails_beyond_trivial(rows: Any, observed: Any, predicted: Any) -> tuple[Any, Any]:
    """The p-values of the predicted rate being too low, and too high, by more than a trivial amount."""
    from scipy.special import expit

    higher, lower = (expit(log_odds(predicted) + margin) for margin in (TRIVIAL, -TRIVIAL))
    return binomial_tails(rows, rows * observed, higher)[0], binomial_tails(rows, rows * observed, lower)[1]


def jeffreys_tails(rows: Any, events: Any, rate: Any) -> tuple[Any, Any]:
    from scipy.special import betainc

    return betainc(events + 0.5, rows - events + 0.5, rate), betainc(rows - events + 0.5, events + 0.5, 1 - rate)


def correlated_tails(rows: float, events: float, rate: float, correlation: float) -> tuple[float, float]:
    """The binomial tails when events share one normal factor with this asset correlation (Vasicek's model)."""
    from scipy.integrate import quad
    from scipy.special import betaincinv, ndtr, ndtri

    if not (correlation and 0 < rate < 1):
        return tuple(map(float, binomial_tails(rows, events, rate)))  # type: ignore[return-value]
    shared, own = math.sqrt(correlation), math.sqrt(1 - correlation)

    def density(factor: float, tail: int) -> float:
        given = ndtr((ndtri(rate) - shared * factor) / own)
        return binomial_tails(rows, events, given)[tail] * math.exp(-(factor**2) / 2) / math.sqrt(2 * math.pi)

    # With many rows the tail is nearly a step in the factor, so the integral is cut where the step lies.
    step = (ndtri(rate) - own * ndtri(betaincinv(events + 0.5, rows - events + 0.5, [1e-9, 0.5, 1 - 1e-9]))) / shared
    low, high = (quad(density, -10, 10, (tail,), points=step.clip(-9, 9), limit=200)[0] for tail in (0, 1))
    return min(low, 1.0), min(high, 1.0)


FACTOR = np.linspace(-8, 8, 2001)
"""The states of the economy over which a chance is averaged."""
CHANCES = np.exp(-(FACTOR**2) / 2) / np.exp(-(FACTOR**2) / 2).sum()


def rates_by_state(rate: Any, correlation: float) -> Any:
    """The event rate in each state of the economy, along one more axis at the end."""
    from scipy.special import ndtr, ndtri

    return ndtr((np.expand_dims(ndtri(rate), -1) - math.sqrt(correlation) * FACTOR) / math.sqrt(1 - correlation))


def upper_bound(rows: float, events: float, confidence: float, correlation: float = 0.0) -> float:
    """The rate at which so few events would have a chance of just 1 - `confidence`.

    >>> round(upper_bound(300, 0, 0.9), 5)
    0.00765
    """
    from scipy.optimize import brentq
    from scipy.special import betaincinv, ndtr

    if events >= rows:
        return 1.0
    if not correlation:
        return float(betaincinv(events + 1, rows - events, confidence))

    def excess(probit: float) -> float:
        chances = binomial_tails(rows, events, rates_by_state(ndtr(probit), correlation))[1]
        return float((chances * CHANCES).sum()) - (1 - confidence)

    return float(ndtr(brentq(excess, -40, 40, xtol=1e-8)))
