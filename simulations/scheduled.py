"""Monitoring as it is left running: with groups, grades, ids and declined rows, and before outcomes arrive."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

import cutline as cl
from simulations.population import Population

_GRADES = ndtri(np.arange(1, 8) / 8)
_GROUPS = np.array([f"g{n}" for n in range(20)])
_APPROVED = 0.8
_REUSED = 3  # new samples for each baseline
_BASELINES: dict[object, cl.Evaluation] = {}


def _baseline(rows: dict[str, np.ndarray], population: Population, **settings: object) -> cl.Evaluation:
    cutoff = float(population.probability(ndtri(_APPROVED)))
    return cl.evaluate(rows, outcome="bad", score="pd", cutoff=cutoff, missing="drop", **settings)


@dataclass(frozen=True)
class Book:
    """Each borrower keeps one group and one outcome over `repeats` rows. `odds` multiplies those of the first group."""

    borrowers: int
    event_rate: float
    repeats: int = 1
    declined: str = "none"
    odds: float = 1

    @property
    def label(self) -> dict[str, str]:
        return {
            "Borrowers": f"{self.borrowers:,}",
            "Rows each": str(self.repeats),
            "Event rate": f"{self.event_rate:.0%}",
            "Declined rows": self.declined,
            "Truth": "unchanged" if self.odds == 1 else f"odds x {self.odds:g} in one group",
        }

    def sample(self, rng: np.random.Generator, odds: float, *, declined: bool) -> dict[str, np.ndarray]:
        population, latent = Population(self.event_rate), rng.standard_normal(self.borrowers)
        group = rng.integers(_GROUPS.size, size=self.borrowers)
        bad = rng.random(self.borrowers) < population.probability(latent, np.where(group == 0, odds, 1))
        who = np.arange(self.borrowers).repeat(self.repeats)
        seen = latent[who] + rng.normal(0, 0.2 * (self.repeats > 1), who.size)
        return {
            "bad": np.where(declined & (seen >= ndtri(_APPROVED)), np.nan, bad[who]),
            "pd": population.probability(seen),
            "channel": _GROUPS[group[who]],
            "grade": np.digitize(seen, _GRADES),
            "who": who,
        }

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        if number % _REUSED == 0:
            old = self.sample(rng, 1, declined=self.declined == "both")
            _BASELINES[self] = _baseline(old, Population(self.event_rate), by="channel", grade="grade", id="who")
        result = cl.monitor(self.sample(rng, self.odds, declined=self.declined != "none"), baseline=_BASELINES[self])
        return {
            "Any alarm": result.alarm,
            "Names the first group": any(c.alarm and c.group == "channel = g0" for c in result.checks),
        }


@dataclass(frozen=True)
class Applicants:
    """Only the mix of applicants moves, by `shift` standard deviations of risk. The score is not calibrated."""

    baseline_rows: int
    rows: int
    event_rate: float
    shift: float

    @property
    def label(self) -> dict[str, str]:
        sizes = {"Baseline rows": f"{self.baseline_rows:,}", "New rows": f"{self.rows:,}"}
        return sizes | {"Event rate": f"{self.event_rate:.0%}", "Shift": f"{self.shift:+g}"}

    def sample(self, rng: np.random.Generator, rows: int, shift: float) -> dict[str, np.ndarray]:
        population, latent = Population(self.event_rate), rng.normal(shift, 1, rows)
        return {
            "bad": rng.random(rows) < population.probability(latent),
            "pd": population.probability(0.7 * latent + 0.3 * ndtri(_APPROVED)),
            "amount": rng.lognormal(7 - 0.2 * latent, 0.6),
        }

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        payoff = cl.Payoff.lending("amount", self.event_rate, 0.6)
        baseline = _baseline(self.sample(rng, self.baseline_rows, 0), Population(self.event_rate), payoff=payoff)
        new = self.sample(rng, self.rows, self.shift)
        bad, rule = new.pop("bad"), baseline.option("pd as given").rule
        found, passed = cl.monitor(new, baseline=baseline, option="pd as given").forecast, new["pd"] < rule.cutoff
        profit = new["amount"][passed] @ np.where(bad[passed], -0.6, self.event_rate)
        return {
            "Bad rate covered": found.bad_rate.low <= bad[passed].mean() <= found.bad_rate.high,
            "Profit covered": found.profit.low <= profit <= found.profit.high,
        }


UNCHANGED = [Book(10_000, 0.2, 2, "both"), Book(10_000, 0.1, 2, "new only")]
ONE_GROUP = [Book(round(2000 / rate), rate, odds=2) for rate in (0.1, 0.2)]
FORECASTS = [
    Applicants(10_000, 10_000, 0.1, 0.5),
    Applicants(20_000, 2000, 0.2, -0.5),
    Applicants(5000, 20_000, 0.05, 0.5),
]
