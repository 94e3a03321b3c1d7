"""The records of a group or a period."""

from collections.abc import Mapping
from dataclasses import dataclass

from cutline.analyses.measured import Measured
from cutline.analyses.stability.compute import Stability
from cutline.core.estimate import Estimate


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
