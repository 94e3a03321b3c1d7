"""The records of a check of new rows against a baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cutline.analyses.stability.compute import Distribution, Stability
from cutline.core.estimate import Estimate
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.core.source import EngineRun
from cutline.results.evaluation import Finding, Result, Saved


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


@dataclass(frozen=True, kw_only=True, repr=False)
class MonitorResult(Saved):
    kind: str = "monitoring"
    verdict: str
    alarm: bool
    rows: float
    events: float | None
    """None while there are no outcomes."""
    origin: Origin
    engine: EngineRun | None = field(default=None, metadata={"omit_none": True})
    """None if the rows were in memory."""
    fingerprint: str
    baseline_rows: float
    baseline_fingerprint: str
    baseline_prevalence: float | None
    settings: Settings
    checks: tuple[Check, ...]
    drift: Mapping[str, Drift]
    findings: tuple[Finding, ...]
    methods: Mapping[str, str]
    current: Result | None
    """The full evaluation of the new rows at the frozen cutoffs, once they have outcomes."""
