"""With no payoff: the paired comparison of yes-or-no predictions, and the intervals at the round cutoffs."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from scipy.stats import norm

import cutline as cl

SHARED = 0.5  # the correlation of two tests' noise
LASTING = 0.8  # the share of that noise's variance that stays with an id from row to row


@dataclass(frozen=True)
class Pair:
    """Two tests with a sensitivity of 75% and a specificity of 85%, but for the second's `gain` in sensitivity."""

    ids: int
    gain: float = 0.0
    rows_each: int = 1
    weighted: bool = False
    event_rate: float = 0.25

    @property
    def label(self) -> dict[str, str]:
        design = f"{self.rows_each} rows an id" if self.rows_each > 1 else "independent"
        return {
            "Cases with the event": f"{self.ids * self.event_rate:.0f}",
            "Rows": f"{design}, weights" if self.weighted else design,
            "True gain": f"{100 * self.gain:.0f} points",
        }

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        who = np.arange(self.ids).repeat(self.rows_each)
        outcome = (rng.random(self.ids) < self.event_rate)[who]

        def noise() -> np.ndarray:
            return LASTING**0.5 * rng.normal(size=self.ids)[who] + (1 - LASTING) ** 0.5 * rng.normal(size=who.size)

        common, tests = noise(), {}
        for name, sensitivity in (("old", 0.75), ("new", 0.75 + self.gain)):
            flagged = norm.ppf(np.where(outcome, sensitivity, 0.15))
            tests[name] = SHARED**0.5 * common + (1 - SHARED) ** 0.5 * noise() < flagged
        weight = rng.lognormal(0, 0.7, self.ids)[who] if self.weighted else None
        (found,) = cl.evaluate(outcome, tests, weight=weight, id=who if self.rows_each > 1 else "none").comparisons
        return {
            "Sensitivity gain covered": found.recall_gain.low <= self.gain <= found.recall_gain.high,
            "Specificity gain covered": found.specificity_gain.low <= 0 <= found.specificity_gain.high,
            "Called different": found.verdict != "cannot tell",
            "Called better": found.verdict == "better",
        }


@dataclass(frozen=True)
class SideBySide:
    """A score that is the true probability, whose log-odds are normal."""

    rows: int
    mean_log_odds: float

    @property
    def label(self) -> dict[str, str]:
        return {"Rows": f"{self.rows:,}", "Events": f"{self.rows * self.flagged(0.0)[0]:.0f}"}

    def flagged(self, cutoff: float) -> tuple[float, float]:
        """The population's share of flagged events, and of all flagged rows."""
        grid = np.linspace(-7, 7, 28_001)
        chances, risk = norm.pdf(grid) * (grid[1] - grid[0]), expit(self.mean_log_odds + 1.5 * grid)
        return float((chances * risk)[risk >= cutoff].sum()), float(chances[risk >= cutoff].sum())

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        risk = expit(rng.normal(self.mean_log_odds, 1.5, self.rows))
        lines = cl.evaluate(rng.random(self.rows) < risk, risk)["score"].trade_offs
        recalls, precisions = [], []
        for policy in (line.policy for line in lines if line.policy.flagged.value):
            caught, flagged = self.flagged(policy.cutoff)
            recalls.append(policy.recall.low <= caught / self.flagged(0.0)[0] <= policy.recall.high)
            precisions.append(policy.precision.low <= caught / flagged <= policy.precision.high)
        return {"Recall covered": float(np.mean(recalls)), "Precision covered": float(np.mean(precisions))}


PAIRS = [
    *(Pair(ids) for ids in (80, 400, 4000)),
    Pair(400, weighted=True),
    Pair(144, rows_each=4),
    Pair(1600, rows_each=4),
    Pair(400, rows_each=4, weighted=True),
    Pair(80, 0.12),
    Pair(1600, 0.12),
    Pair(1600, 0.12, weighted=True),
    Pair(1600, 0.12, rows_each=4),
]
SIDE_BY_SIDE = [SideBySide(300, -2.5), SideBySide(2000, -2.5), SideBySide(20_000, -6), SideBySide(2000, 0)]
