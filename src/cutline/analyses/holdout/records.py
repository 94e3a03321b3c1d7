"""The record of a holdout."""

from dataclasses import dataclass, field
from typing import Literal

from cutline.core.estimate import Estimate
from cutline.core.overlap import SharedIds
from cutline.core.rows import Origin

Confirmed = Literal["yes", "no", "cannot tell"]
Standing = Literal["held", "unproven", "failed"]
Role = Literal["value", "gain", "skill", "limit", "context"]
Obstacle = Literal["repeated_rows", "shared_ids", "one_class", "too_small", "unlike_selection"]


@dataclass(frozen=True, kw_only=True)
class Promise:
    """One figure of the decision: as promised on the rows that it was chosen on, and as delivered on the holdout."""

    figure: str
    """A metric's name, `gain` or `roc_auc`."""
    role: Role
    """`value` is what the decision was chosen by, and `skill` its Youden's J, which is 0 for flags drawn by lot.

    The skill of a rule by expected value is the AUC of its score.
    """
    over: str | None = None
    """For a gain, the option that it is over."""
    limit: str | None = None
    promised: Estimate
    """A total is restated for a table of the holdout's size, as is the bound of a limit on one."""
    delivered: Estimate
    short: bool = False
    """Whether it is worse than promised, beyond the noise of both sets of rows."""
    standing: Standing | None = None
    """None where `confirmed` does not rest on it."""


@dataclass(frozen=True, kw_only=True)
class Holdout:
    """The rows on which the decision was confirmed, and what it did there.

    Attributes
    ----------
    rows, unlabelled, events, origin, fingerprint
        As in `Evaluation`.
    growth : float
        By what a total over the other rows, such as profit, is multiplied to compare with one over these.
    promises : tuple of Promise
        Promised against delivered.
    obstacle : str or None
        Why these rows cannot confirm any decision.
    shared_ids : SharedIds or None
        How many ids lie on both sides.
    repeated : float
        The share of these rows that repeat one of the others, if that is beyond chance.
    in_other_groups : float
        The rows in groups to which the decision gives no cutoff of their own.
    """

    rows: float
    unlabelled: float = 0
    events: float
    origin: Origin
    fingerprint: str
    growth: float
    promises: tuple[Promise, ...] = field(default=(), repr=False)
    obstacle: Obstacle | None = None
    shared_ids: SharedIds | None = None
    repeated: float = 0.0
    in_other_groups: float = 0
