"""A score's direction: between a user's scores and cutoffs, and the risks and thresholds of the arithmetic.

Inside the package a higher *risk* always means the event, and a row is flagged when `risk >= threshold`.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from cutline.core.arrays import Floats

ROUNDING = 1e-6
"""How far arithmetic in float32 precision can carry a probability past 0 or 1."""


@dataclass(frozen=True)
class ScoreDirection:
    safer: bool = False
    """Whether a higher score means a safer case."""
    float32: bool = False
    """Whether the scores are float32, in which 0.7 is not the 0.7 that a user types."""
    levels: tuple[str, ...] = field(default=(), compare=False, metadata={"saved": False})
    """If the scores are the positions of these, and so no probabilities even if every one is 1."""

    def risk(self, score: Floats) -> Floats:
        return np.negative(score, dtype=np.float64) if self.safer else score.astype(np.float64, copy=False)

    def score(self, risk: Any) -> Any:
        """Scores as the user would write them."""
        score = 0.0 - risk if self.safer else risk + 0.0
        return np.asarray(score, np.float32).astype(str).astype(np.float64) if self.float32 else score

    def threshold(self, cutoff: Any) -> Any:
        """The threshold that splits at `score >= cutoff`. A cutoff of None leaves that side empty."""
        with np.errstate(over="ignore"):
            exact = np.asarray(np.inf if cutoff is None else cutoff, np.float32 if self.float32 else np.float64)
        wide = exact.astype(np.float64)
        return np.nextafter(-wide, np.inf) if self.safer else wide

    @property
    def offset(self) -> float:
        """What to add to a risk to get the probability of the event, if the score is a probability."""
        return float(self.safer)

    def from_probability(self, probability: Any) -> Any:
        """The threshold that flags from this probability of the event."""
        if self.safer:  # 1 - 0.7 is not the 0.3 that a file holds
            return -ScoreDirection(float32=self.float32).threshold(np.round(1 - np.asarray(probability), 15))
        return self.threshold(probability)
