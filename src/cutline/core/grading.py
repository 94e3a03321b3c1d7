"""What the analyses of grades ask of the rows: sums by period and grade, and each borrower's moves."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.clusters import Ids
from cutline.core.rows import MISSING_GROUP, Grouping


@dataclass(frozen=True)
class GradeCells:
    """Sums by class (non-event, event, no outcome), period and grade. Weights are the rows' own."""

    periods: tuple[str, ...]
    """One empty label if there is no date."""
    grades: tuple[str, ...]
    declared: tuple[str, ...]
    """As in `Grouping`."""
    rows: Floats
    weight: Floats
    squared_weight: Floats
    risk: Floats
    """Weighted."""


@dataclass(frozen=True)
class Panel:
    """Every row's id and period, and what grades it, whether or not it has an outcome."""

    ids: Ids
    period: Grouping
    grade: Grouping | None
    risk: Floats
    """The first model's."""

    def moves(self, edges: Floats, ranks: Ints, grades: int) -> Ints:
        """As `Source.moves`."""
        periods = len(self.period.labels) - (MISSING_GROUP in self.period.labels)
        rank = ranks[self.grade.codes if self.grade else edges.searchsorted(self.risk, "right")]
        kept = (rank >= 0) & (self.period.codes < periods)
        kept = kept if self.ids.blank is None else kept & ~self.ids.blank
        borrower = np.unique(self.ids.keys[kept], return_inverse=True)[1].astype(np.int64)
        # A spare period after the last keeps one borrower's last from running on into the next borrower's first.
        ordered = np.sort((borrower * (periods + 1) + self.period.codes[kept]) * grades + rank[kept])
        seen, rank = np.divmod(ordered, grades)
        worst = np.diff(seen, append=-1) != 0
        seen, rank = seen[worst], rank[worst]
        onward = np.where(np.diff(seen, append=-1) == 1, np.roll(rank, -1), grades)
        shape = periods, grades, grades + 1
        cells = np.ravel_multi_index((seen % (periods + 1), rank, onward), shape)
        return np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
