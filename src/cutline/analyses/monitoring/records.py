"""The records of a check of new rows against a baseline."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cutline.analyses.stability.compute import Distribution, Stability
from cutline.core.estimate import Estimate
from cutline.core.frozen import FrozenMappings
from cutline.core.rule import Rule

Action = Literal["mend_feed", "wait", "move_cutoff", "recalibrate", "rebuild"]
SHIFTS = ("distribution", "tail", "period_distribution", "period_tail")
"""The checks on how the scores are spread."""


@dataclass(frozen=True)
class Check:
    """One figure in the baseline and in the new rows.

    Attributes
    ----------
    model : str or None
        None for a figure of the rows themselves.
    check : str
        `event_rate`, `distribution`, `tail`, `approval_rate`, `bad_rate`, `profit`, `ranking`, `calibration`,
        `slope`, or a limit; for a part of the rows `group_risk`, `group_ranking`, `grade_risk`,
        `period_distribution` or `period_tail`.
    baseline, current : Estimate
        The two figures. A total in `baseline` is restated for as many rows as `current` has, and the event rate of a
        group or grade for the scores that it has now.
    p_value : float or None
        Of the change. None where it cannot be tested.
    alarm : bool
        Whether the change is both sure and large enough to act on.
    message : str
        The change in words.
    group : str or None
        The group, grade or period. None for all the rows.
    undecided : bool
        Whether it would be an alarm, but for cases still open that could explain it.
    action : str or None
        For an alarm, the `action` of its next step.
    """

    model: str | None
    check: str
    baseline: Estimate
    current: Estimate
    p_value: float | None
    alarm: bool
    message: str
    group: str | None = None
    undecided: bool = False
    action: str | None = None


@dataclass(frozen=True)
class NextStep:
    """What the pattern of one model's alarms calls for.

    Attributes
    ----------
    model : str
        The model that it is about.
    action : {"mend_feed", "wait", "move_cutoff", "recalibrate", "rebuild"}
        A stable name, for programs to test.
    message : str
        The step and the reason for it.
    command : str or None
        The command that starts it. `FILE` stands for new rows that were no file.
    gain : Estimate or None
        What choosing the rule again would earn over the frozen one, on as many rows: honest and paired.
    """

    model: str
    action: Action
    message: str
    command: str | None = None
    gain: Estimate | None = None


@dataclass(frozen=True)
class Forecast:
    """What the rule in use should bring on new rows without an outcome, if each score keeps its baseline risk.

    Attributes
    ----------
    passed : float
        How many of those rows it passes.
    bad_rate, profit : Estimate
        The share of events among them, and what the decisions on all those rows earn. The intervals are for what
        will be observed.
    own_amounts : bool
        Whether the profit uses the new rows' own amounts, and not the baseline's at the same score.
    """

    passed: float
    bad_rate: Estimate
    profit: Estimate
    own_amounts: bool


@dataclass(frozen=True)
class Bridge:
    """From what the rule in use earned on the baseline's rows to what it earns on the new ones.

    Attributes
    ----------
    start, end : float
        The two profits.
    volume, size, mix, risk : float
        What is due to the number of rows, to their amounts, to the mix of scores, and to the risk at the same score.
        They add up to `end - start`.
    """

    start: float
    end: float
    volume: float
    size: float
    mix: float
    risk: float

    @property
    def parts(self) -> dict[str, float]:
        """The four parts by name."""
        return {"volume": self.volume, "size": self.size, "mix": self.mix, "risk": self.risk}


@dataclass(frozen=True)
class Drift(FrozenMappings):
    """One model's frozen rule, and its scores then and now."""

    cutoff: float | None
    baseline: Distribution
    stability: Stability
    option: str | None = None
    """The baseline's name for the rule."""
    rule: Rule | None = None
    instruction: str | None = None
    """The rule in words."""
    baseline_tail: Distribution | None = None
    tail: Stability | None = None
    """Within the riskiest of the baseline's bins. None if that has too few rows to be parted."""
    periods: Mapping[str, Stability] = field(default_factory=dict)
    period_tails: Mapping[str, Stability] = field(default_factory=dict)
    """Each period against the baseline."""
