"""The calibration that loans are priced and decided by: the log-odds of default, as a rising broken line in the score.

One straight line does not mend a probability that is too high by half, nor fit a score in percent or in ranks. An
isotonic fit would, but its steps give neighbours different prices for no reason, and the safest cases no risk at all.
The term may shift the line, since at one score a longer loan has longer in which to default.
"""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from cutline.core.arrays import log
from cutline.core.errors import InputError

_SURE = 1e-6  # a probability nearer than this to 0 or 1 is taken to be this near


@dataclass(frozen=True)
class RiskCurve:
    points: tuple[tuple[float, float], ...]
    """Ascending pairs of a position and the log-odds there. Straight lines join them, and go on past both ends."""
    probability: bool
    """Whether a position is the log-odds of the score's own probability of the event, and not the risk itself."""
    unseen: tuple[tuple[float | None, float | None], ...] = ()
    """The ranges of risk in which too few outcomes were seen to set a price. None is an open end."""
    terms: tuple[float, float] | None = None
    """If the term counts: the shortest that was seen, which the points are for, and the longest."""
    term_slope: float = 0.0
    """What the log-odds gain for each unit of the term's logarithm, between those two."""

    def __post_init__(self) -> None:
        if len(self.points) < 2 or any(first[0] >= second[0] for first, second in pairwise(self.points)):
            raise InputError("the risk curve's points do not ascend.")
        if self.terms and not 0 < self.terms[0] <= self.terms[1]:
            raise InputError("the risk curve's terms do not ascend.")

    @property
    def rises(self) -> bool:
        return self.points[-1][1] > self.points[0][1]

    def log_odds(self, position: Any, term: Any) -> Any:
        """For arrays, an engine's expressions or SQL. The term is read only if it counts."""
        slopes = [(high - low) / (end - start) for (start, low), (end, high) in pairwise(self.points)]
        found = self.points[0][1] + slopes[0] * (position - self.points[0][0])
        for (bend, _), (before, after) in zip(self.points[1:], pairwise(slopes), strict=False):
            found = found + (after - before) * (position - bend).clip(0.0, None)
        return found + self.term_slope * length_of(term, self.terms) if self.terms else found


def length_of(term: Any, seen: tuple[float, float]) -> Any:
    return log(term.clip(*seen) / seen[0])


def position_of(risk: Any, offset: float, *, probability: bool) -> Any:
    if not probability:
        return risk
    event = (risk + offset).clip(_SURE, 1 - _SURE)
    return log(event / (1 - event))
