"""A score in words, such as Low, Medium and High. Inside the package each level is its position: 1 is the safest."""

import math
from dataclasses import dataclass

from cutline.core.errors import InputError
from cutline.core.formatting import series
from cutline.core.parsing import fold, quoted


@dataclass(frozen=True)
class Rating:
    levels: tuple[str, ...]
    """The safest first."""
    unrated: tuple[str, ...] = ()
    """The labels that stand for a missing score, such as NR."""

    @property
    def positions(self) -> dict[str, float]:
        return {level: float(position) for position, level in enumerate(self.levels, 1)}

    @property
    def listed(self) -> str:
        return series(map(quoted, self.levels), most=8)

    def cutoff_at(self, level: object, score: str) -> float:
        """The cutoff that flags this level of the column `score`, and the riskier ones."""
        for known, position in self.positions.items():
            if fold(known) == fold(str(level)):
                return position
        raise InputError(
            f"A cutoff of {quoted(score)} is the safest level to flag, one of {self.listed}, and not {quoted(level)}. "
            "To give each model its own, write SCORE=CUTOFF or pass a dict."
        )

    def level_at(self, cutoff: float | None) -> str:
        """The safest level that a cutoff flags.

        >>> [Rating(("Low", "High")).level_at(cutoff) for cutoff in (1, 1.5, 2, 2.5, None)]
        ['Low', 'High', 'High', 'none', 'none']
        """
        if cutoff is None or cutoff > len(self.levels):
            return "none"
        return self.levels[math.ceil(max(cutoff, 1)) - 1]
