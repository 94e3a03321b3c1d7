"""False alarms and power of the calibration conclusion, of monitoring, and of findings on groups."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

import cutline as cl
from simulations.population import Population

GROUP_FINDINGS = {"segment_loses_money", "segment_ranks_worse", "segment_miscalibrated", "approval_disparity"}
_LEVELS = 2000  # beyond 20,000 rows, samples are drawn as counts at so many scores


@dataclass(frozen=True)
class Case:
    rows: int
    event_rate: float
    odds: float = 1
    """The true odds over those that the model gives."""

    @property
    def label(self) -> dict[str, str]:
        rate = self.population.rate(self.odds)
        truth = "as predicted" if self.odds == 1 else f"odds x {self.odds:.2g}, so {rate:.1%}"
        return {"Rows": f"{self.rows:,}", "Predicted rate": f"{self.event_rate:.1%}", "Truth": truth}

    @cached_property
    def population(self) -> Population:
        return Population(self.event_rate)

    @property
    def payoff(self) -> cl.Payoff:
        return cl.Payoff(tn=1, fn=1 - 1 / (1.5 * self.event_rate))

    def sample(self, rng: np.random.Generator, odds: float) -> dict[str, np.ndarray]:
        if self.rows <= 20_000:
            outcome, latent = self.population.draw(rng, self.rows, odds)
            return {"outcome": outcome, "pd": self.population.probability(latent), "rows": np.ones(self.rows)}
        latent = np.linspace(-5, 5, _LEVELS)
        rows = rng.multinomial(self.rows, np.exp(-(latent**2) / 2) / np.exp(-(latent**2) / 2).sum())
        events = rng.binomial(rows, self.population.probability(latent, odds))
        return {
            "outcome": np.repeat([True, False], _LEVELS),
            "pd": np.tile(self.population.probability(latent), 2),
            "rows": np.concatenate([events, rows - events]),
        }


class Calibration(Case):
    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = cl.evaluate(self.sample(rng, self.odds), outcome="outcome", score="pd", count="rows")
        return {"Events": result.events, "Called miscalibrated": result["pd"].risk_levels.conclusion.miscalibrated}


class Monitoring(Case):
    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        limits = ["approval_rate>=50%", f"bad_rate<={self.event_rate / 2}"]
        baseline = cl.evaluate(
            self.sample(rng, 1), outcome="outcome", score="pd", count="rows", payoff=self.payoff, limits=limits
        )
        result = cl.monitor(self.sample(rng, self.odds), baseline=baseline)
        return {"Events": result.events, "Any alarm": result.alarm}


@dataclass(frozen=True)
class Groups(Case):
    groups: int = field(default=50, repr=False)

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        outcome, latent = self.population.draw(rng, self.rows)
        result = cl.evaluate(
            outcome=outcome,
            score=self.population.probability(latent),
            payoff=cl.Payoff.lending(rng.lognormal(size=self.rows), 0.1, min(1, -0.1 * self.payoff.fn)),
            by=np.array([f"g{n}" for n in range(self.groups)])[rng.integers(self.groups, size=self.rows)],
        )
        return {"Events": result.events, "Any finding": any(f.code in GROUP_FINDINGS for f in result.findings)}


_UNCHANGED = [(500, 0.02), (500, 0.2), (5000, 0.02), (5000, 0.2), (100_000, 0.005), (1_000_000, 0.05)]
# These hold about 100 events.
_DOUBLED, _HALVED = [(2750, 0.02, 2), (340, 0.2, 2)], [(9500, 0.02, 0.5), (780, 0.2, 0.5)]
CALIBRATION = [Calibration(*case) for case in (*_UNCHANGED, *_DOUBLED, *_HALVED)]
_TWICE_THE_RISK = [(round(50 / rate), rate, Population(rate).odds_for(2 * rate)) for rate in (0.02, 0.1, 0.2)]
MONITORING = [Monitoring(*case) for case in (*_UNCHANGED, *_TWICE_THE_RISK, *_DOUBLED)]
GROUPS = [Groups(500, 0.2), Groups(10_000, 0.15), Groups(50_000, 0.04), Groups(100_000, 0.2)]
