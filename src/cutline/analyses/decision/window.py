"""The stretch of cutoffs that is shown. Where only a sliver of the rows is flagged, all that matters is near it."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.decision.cutoff_table import SLIVER, round_counts
from cutline.core.metric import Metric, find_metric
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_WIDEST = 0.4
_NEAR = 10
"""A limit that allows up to so many times what the rules flag is kept in view."""
_EVENTS = 3
"""With no rule to go by, the window suits one that flags so many rows for each event."""


@dataclass(frozen=True)
class Window:
    axis: Metric
    """Along which cutoffs are laid out: the approval rate, the share that is flagged or, for a sliver, its count."""
    reach: float
    """The largest share of flagged rows in view."""
    rows: float

    @property
    def zoomed(self) -> bool:
        return self.reach < 1

    @property
    def span(self) -> tuple[float, float]:
        """Its ends on the axis."""
        if self.axis.name == "approval_rate":
            return 1 - self.reach, 1.0
        return 0.0, self.reach * self.rows if self.axis.total else self.reach


def window_of(view: View, result: Evaluation) -> Window:
    stops = result.models[view.lead].stops
    counts, lending = stops.counts, view.words.counts_passed
    rows, events = float(counts.scored[0]), float(counts.tp[0] + counts.fn[0])
    policies = [policy for name in view.models for policy in result.models[name]._all_policies]
    policies += [result.chosen.policy] if result.chosen else []
    flagged = max((float(policy.flagged) for policy in policies), default=0.0)
    if lending:  # a lender wants to see the whole book, unless bad loans are rare too
        flagged = max(flagged, _EVENTS * events)
    cap = np.max(counts.flagged, where=stops.allowed, initial=0.0)
    if cap < SLIVER * rows and (cap <= _NEAR * flagged or not flagged):
        flagged = max(flagged, cap)
    flagged = flagged or _EVENTS * events
    whole = Window(view.axis, 1.0, rows)
    if not (result.scored and 0 < flagged < SLIVER * rows):
        return whole
    reach = float(round_counts(flagged, rows / (result.rows + result.unlabelled))[-1]) / rows
    if reach > _WIDEST:
        return whole
    return Window(view.axis if lending else find_metric("flagged"), reach, rows)
