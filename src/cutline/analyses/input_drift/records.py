"""The records of the inputs, then and now."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from cutline.core.estimate import Estimate
from cutline.core.frozen import FrozenMappings


@dataclass(frozen=True)
class NewUnit:
    """An input's values are a multiple of the baseline's.

    Attributes
    ----------
    factor : float
        That multiple.
    psi : float
        The stability index once they are divided by it.
    """

    factor: float
    psi: float


@dataclass(frozen=True)
class InputChange(FrozenMappings):
    """One input in the baseline's bins.

    Attributes
    ----------
    psi, critical_value : float
        Its stability index, and what noise alone would reach, allowing for the number of inputs.
    sure : bool
        Whether the index is above that, and a likelihood-ratio test agrees.
    shifted : bool
        Whether it is also above 0.1.
    bins : tuple of str
        Their names. The last two are `(other)` and `(missing)`.
    baseline_shares, shares : tuple of float
        Of the rows in each, then and now.
    missing_rose : bool
        Whether the share of missing values has surely risen, by enough to matter.
    new_labels : mapping of str to float
        The share of each label that the baseline had far fewer of, or none.
    new_unit : NewUnit or None
        Set if one factor explains a large shift.
    """

    psi: float
    critical_value: float
    sure: bool
    shifted: bool
    bins: tuple[str, ...]
    baseline_shares: tuple[float, ...]
    shares: tuple[float, ...]
    missing_rose: bool = False
    new_labels: Mapping[str, float] = field(default_factory=dict)
    new_unit: NewUnit | None = None

    @property
    def faulty(self) -> bool:
        """Whether it changed in one of the ways that a broken feed does."""
        return bool(self.missing_rose or self.new_labels or self.new_unit)


@dataclass(frozen=True)
class ScoreShift(FrozenMappings):
    """The change in one model's mean score, shared out among the inputs.

    Attributes
    ----------
    log_odds : bool
        Whether the figures are in the score's log-odds, and not on its own scale.
    total, unexplained : float
        The change, and what `parts` leave of it.
    r_squared : float or None
        How much of the score's variance the inputs explained in the baseline. None if it has no fit.
    parts : mapping of str to Estimate
        What each input accounts for, the largest first.
    movers : tuple of str
        The inputs that surely moved the scores, in their mean or their spread, the most first.
    likely : tuple of str
        The few of those to look at first.
    suspects : tuple of str
        If much is unexplained, the changed inputs whose part the baseline's bins cannot measure.
    unfollowed : tuple of str
        The inputs whose change should have moved the mean, which did not follow.
    mean_moved : bool
        Whether `total` is a tenth of the score's standard deviation or more.
    off_scale : bool
        Whether a probability has values outside 0 to 1. Then `total` means nothing, and is not shared out.
    """

    log_odds: bool
    total: float
    unexplained: float
    r_squared: float | None
    parts: Mapping[str, Estimate]
    movers: tuple[str, ...] = ()
    likely: tuple[str, ...] = ()
    suspects: tuple[str, ...] = ()
    unfollowed: tuple[str, ...] = ()
    mean_moved: bool = False
    off_scale: bool = False


@dataclass(frozen=True)
class InputDrift(FrozenMappings):
    """Which input moved, and which moved the scores.

    Attributes
    ----------
    changes : mapping of str to InputChange
        For each input that the new rows have.
    shifts : mapping of str to ScoreShift
        For each model.
    absent : tuple of str
        The baseline's inputs that the new rows lack.
    too_few : bool
        Whether there are so few new cases that their bins would single them out, and nothing was compared.
    """

    changes: Mapping[str, InputChange]
    shifts: Mapping[str, ScoreShift]
    absent: tuple[str, ...] = ()
    too_few: bool = False
