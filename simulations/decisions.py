"""Honest profit, the cutoff range and the comparison of two models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

import cutline as cl
from simulations.population import Population

NOISE = {"old": 0.6, "twin": 0.6, "better": 0.3}
GRADE = 0.5  # the width of a grade, in standard deviations of the latent risk


@dataclass(frozen=True)
class Decisions:
    """Loans that earn 1 if repaid, at a loss that puts break-even at one and a half times the event rate."""

    rows: int
    event_rate: float
    graded: bool = False
    skewed: bool = False
    limit: str | None = None
    """The metric, whose bound is set so that it binds. Amounts average 1, whatever the risk."""
    weighted: bool = False

    @property
    def label(self) -> dict[str, str]:
        return {
            "Rows": f"{self.rows:,}",
            "Events": f"{self.rows * self.event_rate:.0f}",
            "Score": "graded" if self.graded else "continuous",
            "Amounts": ("skewed" if self.skewed else "fixed") + ", weights" * self.weighted,
            "Limit": (self.limit or "").replace("_", " "),
        }

    @cached_property
    def population(self) -> Population:
        return Population(self.event_rate)

    @property
    def loss(self) -> float:
        return 1 / (1.5 * self.event_rate) - 1

    def true_profit(self, cutoff: float | None, model: str) -> float:
        events, others = self.population.passed(np.array([np.inf if cutoff is None else cutoff]), NOISE[model])
        return float(others[0] - self.loss * events[0])

    @cached_property
    def truth(self) -> tuple[list[str], float, float]:
        """The limits, and the first model's best cutoff under them with its profit per row."""
        cutoffs = np.arange(-4, 4, GRADE if self.graded else 0.002)
        events, others = self.population.passed(cutoffs, NOISE["old"])
        profit, approved = others - self.loss * events, others + events
        free, limits, allowed = profit.argmax(), [], np.ones(cutoffs.size, bool)
        if self.limit in ("approval_rate", "volume"):
            floor = round((1 + approved[free]) / 2, 3)
            limits, allowed = (
                [f"{self.limit}>={floor * (self.rows if self.limit == 'volume' else 1)}"],
                approved >= floor,
            )
        if self.limit in ("bad_rate", "bad_rate_by_amount"):
            cap = round(0.75 * events[free] / approved[free], 4)
            limits, allowed = [f"{self.limit}<={cap}"], events / approved <= cap
        best = np.where(allowed, profit, -np.inf).argmax()
        return limits, float(cutoffs[best]), float(profit[best])

    def run(self, rng: np.random.Generator, rival: str) -> dict[str, float]:
        """One sample, and how the result for it stands against the truth."""
        outcome, latent = self.population.draw(rng, self.rows)
        scores = {name: latent + NOISE[name] * rng.standard_normal(self.rows) for name in ("old", rival)}
        if self.graded:
            scores = {name: np.floor(score / GRADE) * GRADE for name, score in scores.items()}
        amount = rng.lognormal(-0.5, 1, self.rows) if self.skewed else np.ones(self.rows)
        limits, best_cutoff, best_profit = self.truth
        result = cl.evaluate(
            {"outcome": outcome, "amount": amount, **scores},
            outcome="outcome",
            score=list(scores),
            payoff=cl.Payoff(tn="amount", fn=f"-{self.loss}*amount") if self.skewed else cl.Payoff(tn=1, fn=-self.loss),
            limits=limits,
            weight=rng.uniform(0.2, 1.8, self.rows) if self.weighted else None,
        )
        old, new, comparison = result["old"].best, result[rival].best, result.comparisons[0]
        if old is None or new is None:
            return {}
        earned = result.weight * self.true_profit(old.cutoff, "old")
        gained = result.weight * self.true_profit(new.cutoff, rival) - earned
        low, high = (np.inf if end is None else end for end in old.cutoff_range)
        found = {
            "Apparent bias": (old.profit.value - earned) / (result.weight * best_profit),
            "Honest bias": (old.honest_profit.value - earned) / (result.weight * best_profit),
            "Profit covered": old.honest_profit.low <= earned <= old.honest_profit.high,
            "Gain covered": comparison.profit_gain.low <= gained <= comparison.profit_gain.high,
            "Best cutoff in range": low <= best_cutoff <= high,
            "Few-events finding": any(finding.code == "too_few_events" for finding in result.findings),
        }
        return found | ({"Twins called different": comparison.verdict != "cannot tell"} if rival == "twin" else {})

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        return self.run(rng, "better" if number % 3 == 2 else "twin")


_KINDS = (
    {},
    {"skewed": True},
    {"graded": True},
    {"limit": "approval_rate"},
    {"limit": "bad_rate"},
    {"graded": True, "skewed": True, "limit": "bad_rate"},
)
BY_AMOUNT = [
    Decisions(2000, rate, skewed=True, limit=limit)
    for rate in (0.075, 0.25)
    for limit in ("bad_rate_by_amount", "volume")
]
CASES = [
    *(Decisions(rows, rate, **kind) for rows, rate in ((7500, 0.02), (2000, 0.075), (2000, 0.25)) for kind in _KINDS),
    Decisions(2000, 0.25, weighted=True),
    *(Decisions(2000, 0.02, **kind) for kind in _KINDS),
    *(Decisions(500, 0.02, **kind) for kind in _KINDS[:2]),
]
