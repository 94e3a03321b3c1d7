"""What is found about one model on any set of rows: the whole table, or one group."""

from dataclasses import dataclass, field

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.error_bounds.compute import ErrorBounds
from cutline.analyses.ranking.compute import Ranking
from cutline.core.policy import Policy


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

    @property
    def _roles(self) -> list[tuple[str, Policy]]:
        """The policies at the given cutoffs, and the best or the nearest, each after that word."""
        every = [*(("given", policy) for policy in self.at_cutoffs), ("best", self.best), ("nearest", self.nearest)]
        return [(role, policy) for role, policy in every if policy]

    @property
    def _all_policies(self) -> list[Policy]:
        return [policy for _, policy in self._roles]

    def __repr__(self) -> str:
        return f"{type(self).__name__}(roc_auc={self.ranking.roc_auc!r}, policy={self.policy!r})"
