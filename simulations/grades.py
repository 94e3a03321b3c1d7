"""False alarms and power of a grade's light over several years that each have their own economy."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from cutline.analyses.grades.compute import back_test
from cutline.core.settings import Settings

ROWS, PREDICTED, CORRELATION = 1000, 0.02, 0.12


@dataclass(frozen=True)
class Years:
    years: int
    stated: bool
    """Whether the true correlation is given."""
    factor: float = 1
    """The true rate over the predicted one."""

    @property
    def label(self) -> dict[str, str]:
        return {
            "Years": str(self.years),
            "Correlation": "given" if self.stated else "not given",
            "True rate": "as predicted" if self.factor == 1 else f"x {self.factor:g}",
        }

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]:
        shift = np.sqrt(CORRELATION) * rng.normal(size=self.years)
        bads = rng.binomial(ROWS, ndtr((ndtri(PREDICTED * self.factor) - shift) / np.sqrt(1 - CORRELATION)))
        draws = np.array([np.full(self.years, ROWS), bads, np.full(self.years, ROWS * PREDICTED)])[:, :, None]
        found = back_test(ROWS * self.years, draws, Settings(correlation=CORRELATION if self.stated else None))
        off, more = found["light"] in ("yellow", "red"), bads.mean() > ROWS * PREDICTED
        return {"Understates risk": off and more, "Too cautious": off and not more}


CASES = [
    *(Years(years, stated=False) for years in (3, 5, 10, 20)),
    Years(5, stated=True),
    *(Years(5, stated, 2) for stated in (False, True)),
]
