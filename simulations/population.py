"""A population with a known truth: a normal latent risk, a logistic outcome, and scores that see it through noise."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit, ndtr

STRENGTH = 1.5  # log-odds per standard deviation of the latent risk, for an AUC near 0.8
_LATENT = np.linspace(-7, 7, 561)
_MASS = np.exp(-(_LATENT**2) / 2) / np.exp(-(_LATENT**2) / 2).sum()


@dataclass(frozen=True)
class Population:
    event_rate: float

    @cached_property
    def _intercept(self) -> float:
        return brentq(lambda a: _MASS @ expit(a + STRENGTH * _LATENT) - self.event_rate, -20, 20)

    def probability(self, latent: np.ndarray, odds: float = 1) -> np.ndarray:
        return expit(self._intercept + STRENGTH * latent + np.log(odds))

    def rate(self, odds: float) -> float:
        return float(_MASS @ self.probability(_LATENT, odds))

    def odds_for(self, event_rate: float) -> float:
        """By what the odds must be multiplied to give this event rate."""
        return float(np.exp(Population(event_rate)._intercept - self._intercept))

    def draw(self, rng: np.random.Generator, rows: int, odds: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """Outcomes and latent risks, with the true odds multiplied by `odds`."""
        latent = rng.standard_normal(rows)
        return rng.random(rows) < self.probability(latent, odds), latent

    def passed(self, cutoffs: np.ndarray, noise: float) -> tuple[np.ndarray, np.ndarray]:
        """The population's shares of events, and of others, with `latent + noise * normal` below each cutoff."""
        below, risk = ndtr((cutoffs[:, None] - _LATENT) / noise) * _MASS, self.probability(_LATENT)
        return below @ risk, below @ (1 - risk)
