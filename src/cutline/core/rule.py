"""Rules: saved values that turn a row into a decision.

Whatever takes a rule takes any of them. `flags` is plain arithmetic, so it serves arrays and an engine's expressions.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from cutline.core.direction import ScoreDirection
from cutline.core.payoff import Payoff
from cutline.core.valuation import Valuation, value


@dataclass(frozen=True)
class CutoffRule:
    """Split the rows at `score >= cutoff`, and flag the riskier side."""

    score: str
    direction: ScoreDirection
    cutoff: float | None
    """None leaves the upper side empty."""
    kind: Literal["cutoff"] = "cutoff"

    def flags(self, risks: Mapping[str, Any], money: Mapping[str, Any]) -> Any:
        """Which rows to flag, given each model's risks and the payoff's columns."""
        return risks[self.score] >= float(self.direction.threshold(self.cutoff))


@dataclass(frozen=True)
class ExpectedValueRule:
    """Flag each row on which that is expected to gain, at its probability of the event and its own stakes."""

    score: str
    direction: ScoreDirection
    payoff: Payoff
    intercept: float = 0.0
    slope: float = 1.0
    """The logistic recalibration of the probability's log-odds. The defaults take it as it stands."""
    kind: Literal["expected_value"] = "expected_value"

    def flags(self, risks: Mapping[str, Any], money: Mapping[str, Any]) -> Any:
        risk, offset = risks[self.score], self.direction.offset
        as_it_stands = (self.intercept, self.slope) == (0, 1)
        if as_it_stands and self.payoff.break_even is not None:  # a comparison, which no rounding can upset
            return risk >= float(self.direction.from_probability(self.payoff.break_even))
        event, other = risk + offset, (1 - offset) - risk
        if not as_it_stands:
            event, other = math.exp(self.intercept) * event**self.slope, other**self.slope
        stakes = Valuation.of(self.payoff)
        return event * value(stakes.saved(True), money) + other * value(stakes.saved(False), money) >= 0


Rule = CutoffRule | ExpectedValueRule
