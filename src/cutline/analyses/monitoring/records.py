"""The records of a check of new rows against a baseline."""

from dataclasses import dataclass

from cutline.analyses.stability.compute import Distribution, Stability
from cutline.core.estimate import Estimate


@dataclass(frozen=True)
class Check:
    """One figure in the baseline and in the new rows.

    Attributes
    ----------
    model : str or None
        None for a figure of the rows themselves.
    check : str
        `event_rate`, `distribution`, `approval_rate`, `bad_rate`, `profit`, `ranking`, `calibration`, `slope`, or a
        limit.
    baseline, current : Estimate
        The two figures. A total in `baseline` is restated for as many rows as `current` has.
    p_value : float or None
        Of the change. None where it cannot be tested.
    alarm : bool
        Whether the change is both sure and large enough to act on.
    message : str
        The change in words.
    """

    model: str | None
    check: str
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
