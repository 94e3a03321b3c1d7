"""Seeded synthetic loans."""

from dataclasses import dataclass

import numpy as np

CUTOFF = 0.1
THRESHOLDS = np.arange(1, 100) / 100  # of the decision curve


@dataclass(frozen=True)
class Sample:
    outcome: np.ndarray
    score: np.ndarray
    challenger: np.ndarray
    amount: np.ndarray
    weight: np.ndarray | None


def sample(rows: int, event_rate: float = 0.05, places: int | None = None, weighted: bool = False) -> Sample:
    """Rows in random order, with two correlated, calibrated scores whose AUCs are near 0.8.

    The challenger is only just better, so that the p-value of the gain is large enough to compare.
    """
    rng = np.random.default_rng(0)
    outcome = rng.random(rows) < event_rate
    shared = rng.standard_normal(rows)

    def score(separation: float) -> np.ndarray:
        noise = 0.9 * shared + np.sqrt(1 - 0.9**2) * rng.standard_normal(rows)
        log_odds = np.log(event_rate / (1 - event_rate)) + separation * (noise + separation * (outcome - 0.5))
        probability = 1 / (1 + np.exp(-log_odds))
        return probability if places is None else probability.round(places)

    return Sample(
        outcome,
        score=score(1.2),
        challenger=score(1.205),
        amount=rng.lognormal(8, 1, rows).round(2),
        weight=rng.uniform(0.5, 2, rows) if weighted else None,
    )
