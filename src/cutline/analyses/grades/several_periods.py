"""Tests of the events of several periods, each of which has its own draw of the economy."""

import math
from collections.abc import Sequence

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.binomial import CHANCES, rates_by_state
from cutline.core.settings import Settings

_EXACT = 500
"""Up to so many events, every count is worked out."""
_LATTICE = 2048
_NOISE = np.linspace(-6, 6, 49)
_NOISE_CHANCES = np.exp(-(_NOISE**2) / 2) / np.exp(-(_NOISE**2) / 2).sum()


def draws_of(sums: Floats, periods: Sequence[str], settings: Settings) -> Floats:
    """Sums whose second axis is by period, by draw of the economy.

    A draw is a calendar year unless `period` is set, since the outcomes of neighbouring months share their economy.
    """
    draws = np.array([period if settings.period else period[:4] for period in periods])
    return np.stack([sums[:, draws == draw].sum(1) for draw in np.unique(draws)], 1)


def convolved_tails(rows: Floats, rates: Floats, events: float, correlation: float) -> tuple[float, float]:
    """The chance of at least so many events in all, and of at most so many, given rows and rates by period and grade.

    The grades of a period share its draw. Given the draw, its count is taken as binomial at their mean rate.

    >>> round(convolved_tails(np.full((2, 1), 2), np.full((2, 1), 0.5), 3, 0.5)[0], 6)
    0.333333
    """
    total, exact = np.ones(1), events <= _EXACT
    for own, rate in zip(rows, rates, strict=True):
        given = np.average(rates_by_state(rate, correlation), axis=0, weights=own)
        size = float(own.sum())
        chances = _counts(math.ceil(size - 1e-6), given, round(events)) if exact else _binned(size, given, events)
        total = np.convolve(total, chances)[: chances.size]
    at_most = min(1.0, float(total.sum()))
    return min(1.0, 1 - at_most + float(total[-1])), at_most


def _counts(rows: int, given: Floats, most: int) -> Floats:
    """The chance of each count from 0 to `most`."""
    from scipy.special import betaln

    count, given = np.arange(min(rows, most) + 1)[:, None], given.clip(1e-300, 1 - 1e-16)
    ways = -math.log(rows + 1) - betaln(count + 1, rows - count + 1)
    chances = np.einsum("ij,j", np.exp(ways + count * np.log(given) + (rows - count) * np.log1p(-given)), CHANCES)
    return np.pad(chances, (0, most + 1 - chances.size))


def _binned(rows: float, given: Floats, most: float) -> Floats:
    """The same on a lattice that ends at `most`, for counts so large that they are normal given the draw."""
    counts = rows * given + _NOISE[:, None] * np.sqrt(rows * given * (1 - given))
    at = (counts.ravel() * _LATTICE / most).clip(0, _LATTICE + 1)
    below, chances = at.astype(np.intp), np.outer(_NOISE_CHANCES, CHANCES).ravel()
    upper = chances * (at - below)
    size = _LATTICE + 3
    binned = np.bincount(below, chances - upper, size) + np.bincount(below + 1, upper, size)
    return binned[: _LATTICE + 1].astype(np.float64)


def ratio_test(events: Floats, expected: Floats) -> float:
    """The p-value of more events than expected, against the scatter between periods. It needs no correlation.

    >>> round(ratio_test(np.array([10, 20, 60]), np.full(3, 10)), 5)
    0.08182
    """
    from scipy.special import stdtr

    total, periods = float(events.sum()), events.size
    if not (total and expected.sum()):
        return float(not total)
    ratio = total / expected.sum()
    scatter = math.sqrt(periods / (periods - 1) * ((events - ratio * expected) ** 2).sum()) / total
    return float(stdtr(periods - 1, -math.log(ratio) / max(scatter, 1 / math.sqrt(total))))


def contrast_test(first: Floats, second: Floats) -> float:
    """The p-value of more events for each one expected in the first range than in the second, period after period.

    Each holds the events and the expected events by period.

    >>> contrast_test(np.array([[20, 40, 60], [10, 10, 10]]), np.array([[20, 40, 60], [10, 10, 10]]))
    0.5
    """
    from scipy.special import stdtr

    periods, gap, influence, chance = first.shape[1], 0.0, np.zeros(first.shape[1]), 0.0
    for (events, expected), sign in ((first, 1), (second, -1)):
        if not expected.sum():
            return 1.0
        total = max(float(events.sum()), 0.5)
        gap += sign * math.log(total / expected.sum())
        influence += sign * (events - events.sum() / expected.sum() * expected) / total
        chance += 1 / total
    scatter = periods / (periods - 1) * float((influence**2).sum())
    return float(stdtr(periods - 1, -gap / math.sqrt(max(scatter, chance))))


def implied_correlation(rows: Floats, observed: Floats, predicted: Floats, p_value: float) -> float:
    """The asset correlation that the scatter of these periods' rates implies, beyond their binomial noise.

    It is raised for being an estimate, so that a test at this `p_value` is Student's.
    """
    from scipy.special import ndtri, stdtrit

    half = 0.5 / rows
    seen, due = (ndtri(np.clip(rates, half, 1 - half)) for rates in (observed, predicted))
    noise = predicted * (1 - predicted) / rows * 2 * math.pi * np.exp(due**2)
    excess = max(0.0, float(np.var(seen - due, ddof=1) - noise.mean()))
    excess *= (1 + 1 / rows.size) * float(stdtrit(rows.size - 1, p_value / 2) / ndtri(p_value / 2)) ** 2
    return excess / (1 + excess)


def normal_test(errors: Floats) -> float | None:
    """The Z of Basel Working Paper 14, from each period's observed rate less its predicted one.

    >>> round(normal_test(np.array([0.04, 0.045, 0.038, 0.05, 0.042]) - 0.02), 3)
    10.965
    """
    spread = errors.std(ddof=1)
    return float(errors.sum() / math.sqrt(errors.size) / spread) if spread > 1e-12 else None
