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
    """A figure with its confidence interval. `float()` and formats such as `:.2f` give the value, or NaN.

    Attributes
    ----------
    value : float or None
        None if the figure is undefined or infinite.
    low, high : float or None
        The ends of the interval, at the result's `confidence`. None is an open end, or no interval.
    se : float or None
        The standard error, in the figure's unit.
    p_value : float or None
        Where the figure is tested against a value, as a gain is against 0.
    reason : str or None
        Why there is no value or no interval.

    Examples
    --------
    >>> import cutline as cl
    >>> recall = cl.Estimate(0.5, low=0.24, high=0.76)
    >>> f"{recall:.0%}", recall.interval
    ('50%', (0.24, 0.76))
    """

    value: float | None
    low: float | None = None
    high: float | None = None
    se: float | None = field(default=None, metadata=_IF_ANY)
    p_value: float | None = field(default=None, metadata=_IF_ANY)
    reason: str | None = field(default=None, metadata=_IF_ANY)

    @classmethod
    def of(cls, value: float, low: float = math.nan, high: float = math.nan, *, undefined: str) -> "Estimate":
        """An estimate from plain numbers.

        Parameters
        ----------
        value, low, high : float
            An end that is not finite is open, as both are by default.
        undefined : str
            The reason to give if the value is not finite.

        Returns
        -------
        Estimate
        """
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
        """An estimate with the normal interval.

        Parameters
        ----------
        value, variance : float
            The figure and its sampling variance.
        confidence : float
            The level of the interval.
        bounds : tuple of float, optional
            The least and the most that the figure can be, to which the interval is cut.
        against : float, optional
            A value to test against, for a two-sided p-value.
        undefined : str, optional
            The reason to give if the value is not finite.

        Returns
        -------
        Estimate

        Examples
        --------
        >>> import cutline as cl
        >>> cl.Estimate.normal(10, 4, 0.95)
        Estimate(10, 6.08007 to 13.9199)
        """
        if not math.isfinite(value):
            return cls(None, reason=undefined)
        if not math.isfinite(variance):
            return cls(float(value), reason="there are too few rows for an interval")
        value, se = float(value), math.sqrt(max(variance, 0.0))
        margin = critical(confidence) * se
        p_value = None if against is None or se == 0 else two_sided((value - against) / se, confidence)
        return cls(
            value, low=max(bounds[0], value - margin), high=min(bounds[1], value + margin), se=se, p_value=p_value
        )

    def __float__(self) -> float:
        return math.nan if self.value is None else self.value

    def __format__(self, spec: str) -> str:
        """With a format, as in `f"{estimate:.2f}"`, the value alone."""
        return format(float(self), spec) if spec else repr(self)

    @property
    def variance(self) -> float:
        """The square of `se`, or NaN if there is none."""
        return math.nan if self.se is None else self.se**2

    @property
    def interval(self) -> tuple[float, float]:
        """`low` and `high`, with an infinity for an open end."""
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high

    def __repr__(self) -> str:
        if self.value is None:
            return f"Estimate(undefined: {self.reason})"
        ends = "" if self.low is None else ", {:.6g} to {:.6g}".format(*self.interval)
        return f"Estimate({self.value:.6g}{ends}{'' if self.p_value is None else f', p={self.p_value:.3g}'})"


def scaled(estimate: Estimate, factor: float) -> Estimate:
    """The figure times a constant, with its interval."""
    ends = (estimate.low, estimate.high) if factor >= 0 else (estimate.high, estimate.low)
    value, low, high = (None if each is None else each * factor for each in (estimate.value, *ends))
    return Estimate(value, low, high, estimate.se and estimate.se * abs(factor), reason=estimate.reason)


def finite(value: Any) -> float | None:
    return float(value) if math.isfinite(value) else None


def tidy(count: Any) -> float:
    """A count as an int, unless weights made it fractional."""
    return int(count) if float(count).is_integer() else float(count)


class StudentLevel(float):
    """A confidence level for variances from few enough totals that Student's t stands in for the normal curve."""

    degrees: int

    def __new__(cls, level: float, degrees: int = 1) -> "StudentLevel":
        self = super().__new__(cls, level)
        self.degrees = degrees
        return self


def critical(confidence: float) -> float:
    """How many standard errors a two-sided interval reaches."""
    return _critical(float(confidence), confidence.degrees if isinstance(confidence, StudentLevel) else None)


@lru_cache(maxsize=64)
def _critical(confidence: float, degrees: int | None) -> float:
    if degrees:
        from scipy.special import stdtrit

        return -float(stdtrit(degrees, (1 - confidence) / 2))
    from statistics import NormalDist

    return -NormalDist().inv_cdf((1 - confidence) / 2)


def two_sided(z: float, confidence: float | None = None) -> float:
    """The p-value of so many standard errors, on the curve that `confidence` is read from."""
    if isinstance(confidence, StudentLevel):
        from scipy.special import stdtr

        return 2 * float(stdtr(confidence.degrees, -abs(z)))
    return math.erfc(abs(z) / math.sqrt(2))


def wilson(share: Any, rows: Any, confidence: float) -> tuple[Any, Any]:
    """Wilson's interval for a share of so many rows, which may be an effective, fractional number."""
    pad = ratio(critical(confidence) ** 2, rows)
    with np.errstate(invalid="ignore"):
        margin = np.sqrt(pad * share * (1 - share) + pad**2 / 4)
        low, high = (share + pad / 2 - margin) / (1 + pad), (share + pad / 2 + margin) / (1 + pad)
    return np.minimum(np.maximum(low, 0), share), np.minimum(np.maximum(high, share), 1)


def proportion(share: float, rows: float, confidence: float, undefined: str = "there are no rows") -> Estimate:
    return Estimate.of(share, *wilson(share, rows, confidence), undefined=undefined)


def estimates(columns: Any, undefined: str) -> list[Estimate]:
    """From the values, the low ends, the high ends and the errors. `undefined` says why a value is not finite."""
    figures = np.reshape(columns, (4, -1)).T
    rows = np.where(np.isfinite(figures), figures, np.array(None)).tolist()
    missing = Estimate(None, reason=undefined)
    return [missing if own[0] is None else Estimate(*own) for own in rows]
