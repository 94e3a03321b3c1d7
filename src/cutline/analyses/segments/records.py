"""The records of a group or a period."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cutline.analyses.measured import Measured
from cutline.analyses.stability.compute import ENOUGH_SCORES, Stability
from cutline.core.estimate import Estimate
from cutline.core.frozen import FrozenMappings
from cutline.core.policy import Policy

AMPLE = 25


@dataclass(frozen=True, kw_only=True, repr=False)
class GroupModel(Measured):
    """One model in one group. Its policies are the whole table's cutoffs, applied to the group."""

    advised: Policy | None = field(default=None, metadata={"omit_none": True})
    """Under the decision or, for another model, its rule of that kind. None where that is one of the others."""
    event_rate: Estimate | None = field(default=None, metadata={"omit_none": True})
    """Where there is no `calibration` to hold it."""
    approval_ratio: Estimate | None = None
    """The approval rate over that of the reference group."""
    approval_change: Estimate | None = None
    """The approval rate less that of the reference group."""
    profit_gain: Estimate | None = None
    """The group's part of this challenger's apparent gain over the champion."""
    moved_rows: float = field(default=1, compare=False, metadata={"saved": False})
    """How many cases that gain rests on. Once that is forgotten, it may be a single one."""
    misjudged: bool = False
    """Whether a group with few events has surely more or fewer than predicted, and not as the whole table has."""
    stability: Stability | None = None
    """For a period, its scores against those of the reference period."""

    @property
    def policy(self) -> Policy | None:
        """The policy that the group is judged at."""
        return self.advised or super().policy


@dataclass(frozen=True)
class Segment(FrozenMappings):
    """One group of a `by` column, or one period.

    Attributes
    ----------
    group : str
        Its label.
    rows, events, weight : float
        Its rows, the events among them, and their total weight.
    small : bool
        Whether it has too few events or non-events to judge, observed or expected.
    reference : bool
        Whether the others are compared with it.
    models : mapping of str to GroupModel
        Each model's `ranking` and `calibration` here, and the whole table's cutoffs applied to these rows.
    """

    group: str
    rows: int
    """Those with an outcome."""
    unlabelled: int = field(default=0, kw_only=True)
    events: int
    weight: float
    small: bool
    reference: bool
    models: Mapping[str, GroupModel]

    @property
    def ample(self) -> bool:
        """Whether it has enough events and non-events for the tests that take figures as normal."""
        return min(self.events, self.rows - self.events) >= AMPLE

    @property
    def enough_for_stability(self) -> bool:
        """Whether it has enough scores to fill the bins of the stability index."""
        return self.rows + self.unlabelled >= ENOUGH_SCORES

    @property
    def ample_scores(self) -> bool:
        """Whether it has enough rows for the tests that need no outcomes."""
        return self.ample or self.unlabelled >= 2 * AMPLE
