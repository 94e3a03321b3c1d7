"""The records of the rows without an outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class UnseenRange:
    """Scores among which too few rows have outcomes for any claim."""

    side: str
    """`risky` or `safe` for an end of the scale, or else `middle`."""
    cutoff: float | None
    """The cutoff that parts it from the other scores; in the middle, from the lower ones."""
    rows: float
    """With an outcome or without."""
    labelled: float
    upper_cutoff: float | None = None
    """In the middle, the cutoff that parts it from the higher scores."""


@dataclass(frozen=True)
class Stress:
    """A policy, if the rows without an outcome have so many times the odds of the rows with one that score alike."""

    multiple: float
    unlabelled_bad_rate: float
    """Of the passed rows without an outcome."""
    bad_rate: float
    """Of all the passed rows."""
    gain: float | None
    """What passing the rows without an outcome earns over flagging them."""
    profit: float | None
    """Of the whole book. None if that takes in the payoff of an unseen range."""


@dataclass(frozen=True)
class PassedUnlabelled:
    """The rows without an outcome that one policy passes."""

    policy: str
    """`given`, `best` or `nearest`."""
    cutoff: float | None
    rows: float
    tipping_bad_rate: float | None
    """Their bad rate, weighted by stake, at which passing them would stop paying."""
    stresses: tuple[Stress, ...]
    """Empty if the policy passes an unseen range, whose rows have no like."""


@dataclass(frozen=True)
class MissingOutcomes:
    selected: tuple[str, ...]
    """The sides, `risky` or `safe`, on which some score shows that outcomes are missing by selection."""
    unseen: tuple[UnseenRange, ...]
    passed: tuple[PassedUnlabelled, ...]
    limits_unknowable: bool = False
    """Whether no cutoff that can be judged meets the limits, while one in an unseen range might."""

    def at(self, cutoff: float | None) -> PassedUnlabelled | None:
        return next((each for each in self.passed if each.cutoff == cutoff), None)
