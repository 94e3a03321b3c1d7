"""What the back-test says of one grade."""

from dataclasses import dataclass

from cutline.core.estimate import Estimate

UNDERSTATES, CAUTIOUS = "understates risk", "too cautious"
FEW_EVENTS = 20
"""A grade with fewer gets upper bounds."""
ENOUGH_PERIODS = 5
"""From so many, their scatter stands in for a correlation that was not given."""


@dataclass(frozen=True)
class Grade:
    """A plain p-value is small when the predicted rate is too low; its `_high` twin when it is too high."""

    grade: str
    rows: float
    events: float
    observed: Estimate
    break_even_margin: Estimate
    """The margin on repaid loans that would just cover the observed losses."""
    inversion_p: float | None
    """If the observed rate is below that of the next safer grade: the two-sided p-value of the gap."""
    predicted: float | None = None
    binomial_p: float | None = None
    binomial_p_high: float | None = None
    jeffreys_p: float | None = None
    jeffreys_p_high: float | None = None
    correlated_p: float | None = None
    correlated_p_high: float | None = None
    light: str = "grey"
    """`green`, `yellow` or `red`, whichever way the rate is off; `grey` with too little data, or nothing to test."""
    direction: str | None = None
    """With a yellow or red light: `understates risk` or `too cautious`."""
    light_p: float | None = None
    """The two-sided p-value behind the light."""
    periods: int | None = None
    """How many draws of the economy the tests allow for."""
    periods_p: float | None = None
    """From the scatter between those periods."""
    normal_z: float | None = None
    upper_bound: float | None = None
    """With few events: the Pluto-Tasche bound on the rate, from this grade and all riskier ones."""
    own_upper_bound: float | None = None
    """The same from this grade alone."""

    def __post_init__(self) -> None:
        if self.light in ("yellow", "red") and self.predicted is not None:
            vars(self)["direction"] = UNDERSTATES if float(self.observed) > self.predicted else CAUTIOUS
