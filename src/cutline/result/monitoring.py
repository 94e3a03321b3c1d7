"""The result of `monitor`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import ClassVar

from cutline.analyses import tracking
from cutline.analyses.base import Analysis
from cutline.analyses.input_drift.compute import INPUT_DRIFT
from cutline.analyses.input_drift.records import InputDrift
from cutline.analyses.migration.compute import MIGRATION, Migration
from cutline.analyses.monitoring.compute import MONITORING
from cutline.analyses.monitoring.records import Bridge, Check, Drift, Forecast, NextStep
from cutline.core.finding import Finding
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.core.source import EngineRun
from cutline.result.evaluation import Evaluation
from cutline.result_base import Reported


@dataclass(frozen=True, kw_only=True, repr=False)
class Monitoring(Reported):
    """What `monitor` found.

    Attributes
    ----------
    verdict : str
        The conclusion in words.
    alarm : bool
        Whether any check calls for action.
    next_steps : tuple of NextStep
        What the alarms call for, the first thing first.
    forecast : Forecast or None
        Before outcomes arrive, the bad rate and the profit to expect if the baseline's calibration holds.
    bridge : Bridge or None
        Once they have, the change in profit by its causes.
    in_use : str or None
        The model of the rule in use. Groups, grades and periods are checked under it.
    open_share : float or None
        The share of cases that seem to be still open, beyond the baseline's.
    absent_columns : tuple of str
        The baseline's columns of groups, grades or dates that the new rows lack.
    rows, events : float
        The new rows with an outcome and the events among them. While there are no outcomes, all rows and None.
    unlabelled : float
        The other new rows with a score.
    origin, engine, fingerprint, settings, findings, methods
        As in `Evaluation`, for the new rows.
    baseline_rows, baseline_fingerprint, baseline_prevalence
        What they were checked against.
    checks : tuple of Check
        Each figure that was compared.
    drift : mapping of str to Drift
        Each model's frozen rule, and its scores in the baseline's bins.
    inputs : InputDrift or None
        If the baseline has inputs: which of them changed, and each one's part in the shift of each score.
    migration : Migration or None
        As in `Evaluation`, between the periods of the new rows. It needs no outcomes.
    current : Evaluation or None
        The full evaluation of the new rows at the frozen cutoffs, once they have outcomes.
    """

    analyses: ClassVar[tuple[Analysis, ...]] = (MONITORING, INPUT_DRIFT, MIGRATION)

    kind: str = "monitoring"
    verdict: str = ""
    alarm: bool
    next_steps: tuple[NextStep, ...] = ()
    forecast: Forecast | None = None
    bridge: Bridge | None = None
    in_use: str | None = None
    open_share: float | None = None
    absent_columns: tuple[str, ...] = ()
    rows: float
    unlabelled: float = 0
    events: float | None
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
    inputs: InputDrift | None = field(default=None, metadata={"omit_none": True})
    findings: tuple[Finding, ...] = ()
    methods: Mapping[str, str] = field(default_factory=dict)
    migration: Migration | None = field(default=None, metadata={"omit_none": True})
    current: Evaluation | None

    def metrics(self) -> dict[str, float]:
        """The checks on all the rows as one flat dict, for an experiment tracker such as MLflow.

        Returns
        -------
        dict of str to float
            `alarm` as 0 or 1, and `MODEL.CHECK` with `MODEL.CHECK_baseline` and `MODEL.CHECK_alarm`. Keys are spelt
            as in `Evaluation.metrics`.
        """
        return tracking.of_monitoring(self)

    @property
    def lead(self) -> str:
        """The model that the summary and the charts put first."""
        alarmed, in_use = [c.model for c in self.checks if c.alarm and c.model], self.in_use or self.settings.score[0]
        return in_use if in_use in alarmed or not alarmed else alarmed[0]
