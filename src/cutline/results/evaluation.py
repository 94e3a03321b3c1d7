"""The records of an evaluation. Their fields are the keys of its JSON."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cutline.analyses.calibration.compute import Calibration, RiskLevels
from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.decision.cutoff_table import CutoffTable, Decile, Strategy
from cutline.analyses.decision_curve.compute import DecisionCurve
from cutline.analyses.error_bounds.compute import ErrorBounds
from cutline.analyses.expected_value.compute import AtFaceValue, PerCase
from cutline.analyses.follow_up.compute import Triage
from cutline.analyses.grades.compute import Grade
from cutline.analyses.ranking.compute import Ranking
from cutline.analyses.sensitivity.compute import Sensitivity
from cutline.analyses.stability.compute import Distribution, Stability
from cutline.core.estimate import Estimate
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.core.source import EngineRun
from cutline.core.tally import Tally
from cutline.core.version import FORMAT, __version__


@dataclass(frozen=True)
class Finding:
    code: str
    severity: str
    """`critical`, `warning` or `info`."""
    message: str
    advice: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Measured:
    """One model on one set of rows."""

    ranking: Ranking
    calibration: Calibration | None = None
    at_cutoffs: tuple[Policy, ...] = ()
    best: Policy | None = None
    nearest: Policy | None = None
    """The policy closest to the limits, where none meets them."""
    error_bounds: ErrorBounds | None = field(default=None, metadata={"omit_none": True})
    """How far an engine's buckets can have moved each figure. None where they moved none."""

    @property
    def policy(self) -> Policy | None:
        """The policy that the model is judged at: the user's, if one cutoff was given, or else the best."""
        given = self.at_cutoffs[0] if self.at_cutoffs else None
        return given if len(self.at_cutoffs) == 1 else self.best or self.nearest or given

    def __repr__(self) -> str:
        return f"{type(self).__name__}(roc_auc={self.ranking.roc_auc!r}, policy={self.policy!r})"


@dataclass(frozen=True, kw_only=True, repr=False)
class ModelResult(Measured):
    best: Best | None = None
    nearest: Best | None = None
    flipped: Policy | None = None
    """The table of `policy` from the other side, with the non-event as the positive class."""
    risk_levels: RiskLevels | None = None
    face_value: AtFaceValue | None = None
    per_case: PerCase | None = None
    triage: Triage | None = None
    grades: tuple[Grade, ...] = ()
    strategy: tuple[Strategy, ...] = ()
    deciles: tuple[Decile, ...] = ()
    decision_curve: DecisionCurve | None = None
    distribution: Distribution | None = None
    score_range: tuple[float, float] | None = None
    mean_score: float | None = None
    cutoff_digits: int = 6
    """How many significant digits the cutoffs of its policies need, to split these rows as they do."""
    stops: CutoffTable
    tally: Tally | None = field(default=None, compare=False, metadata={"saved": False})


@dataclass(frozen=True, kw_only=True, repr=False)
class GroupModel(Measured):
    """One model in one group. Its policies are the whole table's cutoffs, applied to the group."""

    approval_ratio: Estimate | None = None
    """The approval rate over that of the reference group."""
    approval_change: Estimate | None = None
    """The approval rate less that of the reference group."""
    profit_gain: Estimate | None = None
    """The group's part of this challenger's apparent gain over the champion."""
    stability: Stability | None = None
    """For a period, its scores against those of the reference period."""


@dataclass(frozen=True)
class Segment:
    group: str
    rows: int
    events: int
    weight: float
    small: bool
    """Whether it has too few events or non-events to raise a finding."""
    reference: bool
    models: Mapping[str, GroupModel]


@dataclass(frozen=True, kw_only=True, repr=False)
class Saved:
    """What every saved file starts with."""

    format: int = FORMAT
    kind: str
    version: str = __version__


@dataclass(frozen=True, kw_only=True, repr=False)
class Result(Saved):
    kind: str = "evaluation"
    """`evaluation`, or `matrix` if it came from confusion matrices and not from scores."""
    verdict: str = ""
    recommended: str | None = None
    rows: float
    events: float
    weight: float
    """The total weight, which is `rows` unless a weight column was given."""
    effective_rows: tuple[float, float]
    """How many equal events, and non-events, would tell as much, given uneven weights and stakes."""
    event_rate: Estimate
    origin: Origin
    engine: EngineRun | None = field(default=None, metadata={"omit_none": True})
    """None if the rows were in memory."""
    fingerprint: str
    settings: Settings
    models: Mapping[str, ModelResult]
    baselines: Mapping[str, Policy]
    """`pass_everyone` and `flag_everyone`."""
    break_even: float | None = None
    comparisons: tuple[Comparison, ...] = ()
    sensitivity: Sensitivity | None = None
    segments: Mapping[str, tuple[Segment, ...]] = field(default_factory=dict)
    """The groups of each `by` column, and the periods of the date column."""
    findings: tuple[Finding, ...] = ()
    methods: Mapping[str, str] = field(default_factory=dict)
    """How each kind of figure and interval was made."""

    @property
    def periods(self) -> tuple[Segment, ...]:
        return self.segments.get(self.settings.date or "", ())

    @property
    def policies(self) -> dict[str, Policy]:
        """The policy that each model is judged at, where it has one."""
        return {name: model.policy for name, model in self.models.items() if model.policy}

    @property
    def feasible(self) -> bool:
        """Whether some model can meet the limits."""
        tried = [policy for model in self.models.values() for policy in (model.best, *model.at_cutoffs) if policy]
        return not self.settings.limits or any(policy.feasible for policy in tried)
