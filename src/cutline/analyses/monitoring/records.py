"""The records of a check of new rows against a baseline."""

from dataclasses import dataclass

from cutline.analyses.stability.compute import Distribution, Stability
from cutline.core.estimate import Estimate


@dataclass(frozen=True)
class Check:
    """One figure then and now. Totals in `baseline` are restated for as many rows as there are now."""

    model: str | None
    check: str
    """`event_rate`, `distribution`, `approval_rate`, `bad_rate`, `profit`, `ranking`, `calibration`, `slope`, or
    a limit."""
    baseline: Estimate
    current: Estimate
    p_value: float | None
    alarm: bool
    message: str


@dataclass(frozen=True)
class Drift:
    """One model's scores then and now."""

    cutoff: float | None
    baseline: Distribution
    stability: Stability
