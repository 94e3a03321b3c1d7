"""A figure together with how sure it is."""

import math
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from cutline.core.arrays import ratio

_IF_ANY = {"omit_none": True}


@dataclass(frozen=True)
class Estimate:
    """A value with its confidence interval. An undefined or infinite value is None, and `reason` says why."""

    value: float | None
    low: float | None = None
    high: float | None = None
    se: float | None = field(default=None, metadata=_IF_ANY)
    p_value: float | None = field(default=None, metadata=_IF_ANY)
    reason: str | None = field(default=None, metadata=_IF_ANY)

    @classmethod
    def of(cls, value: float, low: float = math.nan, high: float = math.nan, *, undefined: str) -> "Estimate":
        """An estimate from plain numbers, with `undefined` as the reason if the value is not finite."""
        return cls(float(value), finite(low), finite(high)) if math.isfinite(value) else cls(None, reason=undefined)

    @classmethod
    def normal(
        cls,
        value: float,
        variance: float,
        confidence: float,
        *,
        bounds: tuple[float, float] = (-math.inf, math.inf),
        against: float | None = None,
        undefined: str = "there are too few rows",
    ) -> "Estimate":
        """The normal interval, cut to `bounds`, and the two-sided p-value of a test `against` some value."""
        if not math.isfinite(value):
            return cls(None, reason=undefined)
        if not math.isfinite(variance):
            return cls(float(value), reason="there are too few rows for an interval")
        value, se = float(value), math.sqrt(max(variance, 0.0))
        margin = critical(confidence) * se
        p_value = None if against is None or se == 0 else two_sided((value - against) / se)
        return cls(value, max(bounds[0], value - margin), min(bounds[1], value + margin), se, p_value)

    def __float__(self) -> float:
        return math.nan if self.value is None else self.value

    def __format__(self, spec: str) -> str:
        """With a format, as in `f"{estimate:.2f}"`, the value alone."""
        return format(float(self), spec) if spec else repr(self)

    @property
    def variance(self) -> float:
        return math.nan if self.se is None else self.se**2

    @property
    def interval(self) -> tuple[float, float]:
        """The ends, open where there are none."""
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    def __repr__(self) -> str:
        if self.value is None:
            return f"Estimate(undefined: {self.reason})"
        ends = "" if self.low is None else ", {:.6g} to {:.6g}".format(*self.interval)
        return f"Estimate({self.value:.6g}{ends}{'' if self.p_value is None else f', p={self.p_value:.3g}'})"


def finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def tidy(count: Any) -> float:
    """A count as an int, unless weights made it fractional."""
    return int(count) if float(count).is_integer() else float(count)


@lru_cache(maxsize=64)
def critical(confidence: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)


def two_sided(z: float) -> float:
    return math.erfc(abs(z) / math.sqrt(2))


def wilson(share: Any, rows: Any, confidence: float) -> tuple[Any, Any]:
    """Wilson's interval for a share of so many rows, which may be an effective, fractional number."""
    pad = ratio(critical(confidence) ** 2, rows)
    with np.errstate(invalid="ignore"):
        margin = np.sqrt(pad * share * (1 - share) + pad**2 / 4)
        low, high = (share + pad / 2 - margin) / (1 + pad), (share + pad / 2 + margin) / (1 + pad)
    return np.clip(low, 0, share), np.clip(high, share, 1)


def proportion(share: float, rows: float, confidence: float, undefined: str = "there are no rows") -> Estimate:
    return Estimate.of(share, *wilson(share, rows, confidence), undefined=undefined)
