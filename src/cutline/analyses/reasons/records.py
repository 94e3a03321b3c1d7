"""What is saved so that a rule can give reasons, and how often it gave each."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from cutline.core.frozen import FrozenMappings

MOST_REASONS = 4


@dataclass(frozen=True)
class Additivity:
    """How the contributions add up to the score."""

    scale: Literal["score", "log_odds"]
    constant: float
    """What their sum lacks."""
    slack: float
    """How far rounding may move their sum."""
    score_slack: float
    """How far it may move the score."""
    spread: float
    """The standard deviation of their sum."""

    @property
    def noise(self) -> float:
        """A difference that arithmetic in float32 could make."""
        return 1e-5 * self.spread


@dataclass(frozen=True)
class ReasonCount:
    """How often one reason is given. Counts are weighted, and restated for any prevalence."""

    reason: str
    columns: tuple[str, ...]
    first: float
    """The flagged cases that it leads for."""
    given: float
    """Those that have it among their reasons."""


@dataclass(frozen=True, kw_only=True)
class Reasons(FrozenMappings):
    """What a case is set against to find its reasons, and how often each reason was given on these rows.

    Attributes
    ----------
    model : str
        The score that the contributions add up to. Only its rules give reasons.
    additivity : Additivity
        On which `scale` they do, and with what `constant`.
    reference : mapping of str to float
        The mean of each contribution over all the rows.
    safest : mapping of str to float
        Its mean over the safest tenth, for a flagged case that is nowhere worse than `reference`. Empty for few rows.
    constants : tuple of str
        The contributions that were the same on every row, as a base value is.
    amounts : mapping of str to float
        The mean of each column of the payoff that a rule reads.
    floors : mapping of str to float
        Under a capacity, for each kind of rule, the priority that a case must beat in the median period.
    wording : mapping of str to str
        The reason that each column stands for.
    option : str or None
        The option whose reasons were counted: the decision, or else the model's own rule.
    flagged : float
        The cases that it flags.
    counts : tuple of ReasonCount
        The reason that leads most often comes first.
    """

    model: str
    additivity: Additivity
    reference: Mapping[str, float]
    safest: Mapping[str, float] = field(default_factory=dict)
    constants: tuple[str, ...] = ()
    amounts: Mapping[str, float] = field(default_factory=dict)
    floors: Mapping[str, float] = field(default_factory=dict)
    wording: Mapping[str, str]
    option: str | None = None
    flagged: float = 0
    counts: tuple[ReasonCount, ...] = ()

    @property
    def unexplained(self) -> float:
        """The flagged cases that got no reason."""
        lacking = self.flagged - sum(count.first for count in self.counts)
        return lacking if lacking > 1e-9 * self.flagged else 0.0
