"""False alarms and power of the finding that young vintages run worse."""

from dataclasses import dataclass

import numpy as np

import cutline as cl
from simulations.population import Population

AS_OF = np.datetime64("2024-12-31")
MATURITY = f"event_date=event,as_of={AS_OF},horizon=12m"


@dataclass(frozen=True)
class Vintages:
    """Loans made evenly over 24 months, judged at 12 months. Events are likeliest at about 7 months."""

    rows: int
    event_rate: float
    odds: float = 1
    """Of the young loans, over those of old ones that score alike."""
    sampled: bool = False
    """Whether a fifth of the loans with no event so far are kept, each with a weight of 5."""

    @property
    def label(self) -> dict[str, str]:
        return {
            "Rows": f"{self.rows:,}" + ", sampled" * self.sampled,
            "Event rate": f"{self.event_rate:.0%}",
            "Young loans": "alike" if self.odds == 1 else f"odds x {self.odds:g}",
        }

    def sample(self, rng: np.random.Generator) -> dict[str, np.ndarray]:
        population, latent = Population(self.event_rate), rng.normal(size=self.rows)
        start = AS_OF - rng.integers(731, size=self.rows).astype("m8[D]")
        risk = population.probability(latent)
        bad = rng.random(self.rows) < np.where(
            start > AS_OF - np.timedelta64(366, "D"), population.probability(latent, self.odds), risk
        )
        event = start + (365 * rng.beta(2.5, 2, self.rows)).astype(int).astype("m8[D]")
        bad &= event <= AS_OF
        table = {"start": start, "event": np.where(bad, event, np.datetime64("NaT", "D")), "pd": risk}
        if not self.sampled:
            return table
        kept = bad | (rng.random(self.rows) < 0.2)
        return {name: values[kept] for name, values in (table | {"w": np.where(bad, 1.0, 5.0)}).items()}

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        more = {"weight": "w"} if self.sampled else {}
        result = cl.evaluate(self.sample(rng), score="pd", date="start", period="year", maturity=MATURITY, **more)
        return {"Events": result.events, "Called worse": any(f.code == "young_vintages_worse" for f in result.findings)}


CASES = [
    *(Vintages(rows, rate) for rows, rate in ((500, 0.03), (5000, 0.03), (5000, 0.15), (20_000, 0.05))),
    Vintages(5000, 0.15, sampled=True),
    *(Vintages(rows, rate, 1.5) for rows, rate in ((5000, 0.03), (5000, 0.1), (5000, 0.15), (20_000, 0.05))),
]
