"""The record of a recalibration."""

from dataclasses import dataclass

from cutline.analyses.recalibration.calibrators import Calibrator
from cutline.core.estimate import Estimate
from cutline.results.evaluation import Saved


@dataclass(frozen=True)
class Change:
    """A figure before and after, each row's `after` coming from a map that was fitted without it."""

    figure: str
    """`brier`, `log_loss`, or the `profit` of flagging from break-even."""
    before: Estimate
    after: Estimate
    improvement: Estimate


@dataclass(frozen=True, kw_only=True, repr=False)
class RecalibrationResult(Saved):
    kind: str = "recalibration"
    score: str
    method: str
    map: Calibrator
    rows: float = 0
    events: float = 0
    dropped: int = 0
    changes: tuple[Change, ...] = ()
    no_score: tuple[float, ...] = ()
    """The codes for a missing score, which get no probability."""
