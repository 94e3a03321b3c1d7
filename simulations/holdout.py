"""How often a holdout says yes and no: on an unchanged population, and after the gain or a limit is lost."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

import cutline as cl
from simulations.population import Population

POPULATION = Population(0.15)
PAYOFF = "fn=-4,tn=1"
DECISIONS: dict[str, dict[str, Any]] = {
    "best cutoff": {"score": "new", "payoff": PAYOFF},
    "switch": {"score": ["old", "new"], "payoff": PAYOFF},
    "binding limit": {"score": "new", "payoff": PAYOFF, "limits": "bad_rate<=5%"},
    "skewed amounts": {"score": "new", "payoff": "fraud(amount,1,0.9)", "limits": "flag_rate<=10%"},
    "no payoff": {"score": "new", "maximize": "recall", "limits": "specificity>=90%"},
}


@dataclass(frozen=True)
class Holdout:
    """A decision is chosen on 2,000 rows. `old` sees the risk through much noise, and `new` sees it whole."""

    decision: str
    rows: int
    change: Literal["none", "new as noisy as old", "new is random", "odds doubled"] = "none"

    @property
    def label(self) -> dict[str, str]:
        return {"Decision": self.decision, "Holdout rows": f"{self.rows:,}", "Change": self.change}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        result = cl.evaluate(
            _sample(rng, 2000, "none"),
            holdout=_sample(rng, self.rows, self.change),
            outcome="y",
            **DECISIONS[self.decision],
        )
        if self.decision == "switch" and result.recommended != "new":
            return {}
        return {word.capitalize(): result.confirmed == word for word in ("yes", "cannot tell", "no")}


def _sample(rng: np.random.Generator, rows: int, change: str) -> dict[str, np.ndarray]:
    event, latent = POPULATION.draw(rng, rows, 2 if change == "odds doubled" else 1)
    old, twin = (latent + 1.5 * rng.standard_normal((2, rows))) / np.hypot(1, 1.5)
    if change == "new as noisy as old":
        latent = twin
    elif change == "new is random":
        latent = rng.standard_normal(rows)
    amount = rng.lognormal(1, 1.2, rows)
    return {"y": event, "old": POPULATION.probability(old), "new": POPULATION.probability(latent), "amount": amount}


UNCHANGED = [Holdout(decision, rows) for decision in DECISIONS for rows in (500, 10_000)]
LOST = [
    Holdout("best cutoff", 100),
    *(Holdout("switch", rows, "new as noisy as old") for rows in (500, 5000)),
    *(Holdout(decision, 500, "new is random") for decision in ("best cutoff", "skewed amounts", "no payoff")),
    *(Holdout("binding limit", rows, "odds doubled") for rows in (500, 5000)),
]
