"""Where to cut ranges of numbers into finer ones, knowing nothing of them but their ends."""

import numpy as np

from cutline.core.arrays import Floats, Ints

_LARGEST = float(np.finfo(np.float64).max)
_TAIL = 4.0  # in log-odds: further out than this, edges thin out


def between(lows: Floats, highs: Floats, parts: Ints) -> Floats:
    """Edges that cut each range into about so many parts, and set each of its two ends apart.

    Half are evenly spaced. The others are evenly spaced among the doubles, which is by order of magnitude, so
    that however the numbers bunch, each round narrows them down by the same factor.
    """
    low, high, among = lows.repeat(parts), highs.repeat(parts), parts.repeat(parts)
    nth = np.arange(among.size) - (parts.cumsum() - parts).repeat(parts)
    share = (nth + 0.5) / among
    rank = _rank(low) * (1 - share) + _rank(high) * share
    by_magnitude = np.copysign(np.abs(rank).astype(np.int64).view(np.float64), rank)
    edges = np.where(nth % 2, by_magnitude, low * (1 - share) + high * share)
    return np.unique(np.concatenate([edges.clip(low, high), np.nextafter(lows, highs), highs]))


def _rank(values: Floats) -> Floats:
    return np.copysign(np.abs(values).view(np.int64), values)


def in_log_odds(low: float, high: float, parts: int) -> Floats:
    """Edges between two probabilities."""
    ends = np.clip([low, high], 1e-300, 1 - 1e-16)
    warped = np.arcsinh(np.log(ends / (1 - ends)) / _TAIL)
    return 1 / (1 + np.exp(-_TAIL * np.sinh(np.linspace(warped[0], warped[1], parts))))


def usable(*edges: Floats) -> Floats:
    """The edges in order, once each, and finite."""
    return np.unique(np.concatenate(edges).clip(-_LARGEST, _LARGEST))
