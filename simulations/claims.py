"""How often a sentence states noise as fact, and how often it tells of what is so."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit, logit, ndtr, ndtri

import cutline as cl
from simulations.population import Population

PREDICTED = np.array([0.001, 0.004, 0.015, 0.05, 0.2])
OBLIGORS = np.array([700, 500, 400, 350, 50])
CORRELATION = 0.12


def _codes(result: cl.Evaluation) -> set[str]:
    return {finding.code for finding in result.findings}


@dataclass(frozen=True)
class Winners:
    rows: int
    event_rate: float
    models: int = 2
    noise: float = 0.5
    """Of each score, in standard deviations of the latent risk. The more, the less alike are the models."""
    skewed: bool = False
    limit: str = ""
    crossing: bool = False
    """Whether the first model is sharp only among the risky rows, and the second only among the safe ones."""

    @property
    def label(self) -> dict[str, str]:
        alike = "alike" if self.noise < 1 else "unlike"
        return {
            "Rows": f"{self.rows:,}",
            "Event rate": f"{self.event_rate:.0%}",
            "Models": "2 whose ROC curves cross" if self.crossing else f"{self.models} equally good, {alike}",
            "Amounts": "skewed" if self.skewed else "fixed",
            "Limit": self.limit,
        }

    @cached_property
    def population(self) -> Population:
        return Population(self.event_rate)

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        outcome, latent = self.population.draw(rng, self.rows)
        if self.crossing:
            blur = rng.random((2, self.rows))
            scores = [np.where(latent > 0.5, latent, blur[0] - 1), np.where(latent < 0.5, latent, blur[1] + 1)]
        else:
            scores = latent + self.noise * rng.standard_normal((self.models, self.rows))
        amount = rng.lognormal(size=self.rows) if self.skewed else np.ones(self.rows)
        return {"outcome": outcome, "amount": amount, **{f"m{n}": score for n, score in enumerate(scores)}}

    def evaluate(self, table: dict[str, np.ndarray]) -> cl.Evaluation:
        loss = 1 / (1.5 * self.event_rate) - 1
        payoff = f"fn=-{loss}*amount,tn=amount" if self.skewed else cl.Payoff(fn=-loss, tn=1)
        names = [f"m{n}" for n in range(self.models)]
        return cl.evaluate(table, outcome="outcome", score=names, payoff=payoff, limits=self.limit or ())

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = self.evaluate(self.sample(rng))
        return {
            "The lead changes in the sample": bool(result.sensitivity.switches),
            "No finding": "winner_depends_on_payoff" not in _codes(result),
        }


@dataclass(frozen=True)
class Economy:
    years: int
    stated: bool
    """Whether the true correlation is given."""
    odds: float = 1
    slope: float = 1
    """The true log-odds are these of the predicted ones, turning about a risk of 3%."""

    @property
    def label(self) -> dict[str, str]:
        truth = f"odds x {self.odds:g}" if self.odds != 1 else f"slope {self.slope:g}"
        return {
            "Years": str(self.years),
            "Correlation": "given" if self.stated else "not given",
            "Truth": "as predicted" if self.odds == self.slope == 1 else truth,
        }

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        true = expit(logit(0.03) + self.slope * (logit(PREDICTED) - logit(0.03)) + np.log(self.odds))
        shift = np.sqrt(CORRELATION) * rng.normal(size=(self.years, 1))
        defaults = rng.binomial(OBLIGORS, ndtr((ndtri(true) - shift) / np.sqrt(1 - CORRELATION)))
        return {
            "year": np.repeat(2000 + np.arange(self.years), PREDICTED.size),
            "pd": np.tile(PREDICTED, self.years),
            "obligors": np.tile(OBLIGORS, self.years),
            "defaults": defaults.ravel(),
        }

    def evaluate(self, table: dict[str, np.ndarray]) -> cl.Evaluation:
        correlation = CORRELATION if self.stated else None
        return cl.evaluate(
            table, score="pd", count="obligors", event_count="defaults", date="year", correlation=correlation
        )

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = self.evaluate(self.sample(rng))
        conclusion = result["pd"].risk_levels.conclusion
        return {
            "Looks miscalibrated": conclusion.miscalibrated or conclusion.cause == "economy",
            "Called miscalibrated": conclusion.miscalibrated,
            "A year called misjudged": "segment_miscalibrated" in _codes(result),
        }


@dataclass(frozen=True)
class Recalibrated:
    """A score that is right already."""

    rows: int
    method: str = "logistic"

    @property
    def label(self) -> dict[str, str]:
        return {"Rows": f"{self.rows:,}", "Map": self.method}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        risk = expit(rng.normal(-1.7, 1.2, self.rows))
        result = cl.recalibrate(outcome=rng.random(self.rows) < risk, score=risk, method=self.method)
        said = result.summary()
        return {
            "Interval under 0": result.changes[0].improvement.interval[1] < 0,
            "Called worse": said.startswith("This map makes"),
            "Called better": said.startswith("Recalibration improves"),
        }


@dataclass(frozen=True)
class Periods:
    """Twelve months from one population."""

    rows: int

    @property
    def label(self) -> dict[str, str]:
        return {"Rows in a month": f"{self.rows:,}"}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        risk = expit(rng.normal(-1.7, 1.2, 12 * self.rows))
        month = np.repeat([f"2024-{n:02}" for n in range(1, 13)], self.rows)
        result = cl.evaluate(outcome=rng.random(risk.size) < risk, score=risk, date=month)
        found = [period.models["score"].stability for period in result.periods]
        return {
            "Past the critical value": any(each.psi > max(0.1, each.critical_value) for each in found),
            "Called shifted": any(each.shifted for each in found),
        }


WINNERS = [
    Winners(2000, 0.03, noise=1.5),
    Winners(2000, 0.03, noise=1.5, skewed=True),
    Winners(2000, 0.2, models=3),
    Winners(2000, 0.2, noise=1.5),
    Winners(2000, 0.2, limit="bad_rate<=10%"),
    Winners(2000, 0.2, crossing=True),
]
ECONOMY = [
    *(Economy(years, stated=False) for years in (5, 20)),
    Economy(3, stated=True),
    Economy(20, stated=False, odds=2),
    Economy(10, stated=False, slope=0.7),
]
RECALIBRATED = [Recalibrated(300), Recalibrated(5000), Recalibrated(300, "isotonic"), Recalibrated(5000, "isotonic")]
PERIODS = [Periods(40), Periods(100), Periods(200)]
