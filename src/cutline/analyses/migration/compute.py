"""The migration matrix: how ids move between grades from each period to the next. It needs no outcomes."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis
from cutline.analyses.grades.scale import cells_of, scale_of, thresholds
from cutline.core import formatting
from cutline.core.arrays import Ints, ratio
from cutline.core.estimate import finite
from cutline.core.finding import Findings, Messages
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring

MOST_GRADES = 100


@dataclass(frozen=True)
class Moves:
    """How many ids did what, between two periods."""

    start: str
    end: str
    stayed: int
    upgraded: int
    downgraded: int
    entered: int
    left: int
    upper_bandwidth: float | None
    """How far the downgrades went, from 0 to 1. None if there are none."""
    lower_bandwidth: float | None
    """The same for upgrades."""

    @property
    def followed(self) -> int:
        return self.stayed + self.upgraded + self.downgraded


@dataclass(frozen=True)
class CellTest:
    """A cell against its neighbour one step nearer the diagonal. A small p-value says that the cell is fuller."""

    start: str
    end: str
    share: float
    nearer_share: float
    z: float | None
    p_value: float | None


@dataclass(frozen=True)
class Migration:
    """Counts of ids, summed over all the pairs of neighbouring periods."""

    grades: tuple[str, ...]
    """The safest first."""
    matrix: tuple[tuple[int, ...], ...]
    """From each grade to each."""
    entered: tuple[int, ...]
    left: tuple[int, ...]
    total: Moves
    steps: tuple[Moves, ...]
    """One for each pair of periods."""
    tests: tuple[CellTest, ...]


def measure_migration(source: Source, settings: Settings) -> Migration | None:
    """None unless some id has a grade in two neighbouring periods."""
    ids, model = source.origin.clusters, settings.score[0]
    if not ((settings.grade or settings.grade_edges) and settings.date and ids and ids.column and ids.repeat):
        return None
    scale, labels = scale_of(source, model, settings)
    grades, periods = scale.safest_first, cells_of(source, model, settings).periods
    if not 1 < len(grades) <= MOST_GRADES or len(periods) < 2:
        return None
    ranks = np.array([grades.index(label) if label in grades else -1 for label in labels])
    moves = source.moves(thresholds(source.tally(model).direction, settings), ranks, len(grades))
    matrices, left = moves[:-1, :, :-1], moves[:-1, :, -1]
    if not matrices.any():
        return None
    entered, matrix = moves[1:].sum(2) - matrices.sum(1), matrices.sum(0)
    steps = zip(periods, periods[1:], matrices, entered, left, strict=False)
    return Migration(
        grades=grades,
        matrix=tuple(map(tuple, matrix.tolist())),
        entered=tuple(entered.sum(0).tolist()),
        left=tuple(left.sum(0).tolist()),
        total=_moves(periods[0], periods[len(matrices)], matrix, entered, left),
        steps=tuple(_moves(*step) for step in steps),
        tests=tuple(_cell_tests(matrix, grades)),
    )


def _moves(start: str, end: str, matrix: Ints, entered: Ints, left: Ints) -> Moves:
    before, after = np.indices(matrix.shape)
    farthest = np.maximum(before, len(matrix) - 1 - before)
    down, up = np.triu(matrix, 1), np.tril(matrix, -1)
    bandwidths = (finite(ratio((side * abs(after - before)).sum(), (side * farthest).sum())) for side in (down, up))
    return Moves(start, end, *(int(each.sum()) for each in (matrix.diagonal(), up, down, entered, left)), *bandwidths)


def _cell_tests(matrix: Ints, grades: tuple[str, ...]) -> Iterator[CellTest]:
    from scipy.special import ndtr

    for start, end in np.ndindex(matrix.shape):
        if start != end and (size := int(matrix[start].sum())):
            far, near = (int(matrix[start, at]) / size for at in (end, end + (1 if end < start else -1)))
            spread = (far * (1 - far) + near * (1 - near) + 2 * far * near) / size
            z = (near - far) / math.sqrt(spread) if spread else None
            yield CellTest(grades[start], grades[end], far, near, z, None if z is None else float(ndtr(z)))


def overfull(migration: Migration, confidence: float) -> list[CellTest]:
    """The cells that are surely fuller than their neighbours, by an exact test that allows for the number of cells."""
    from scipy.special import bdtrc

    sizes = dict(zip(migration.grades, map(sum, migration.matrix), strict=True))
    alpha = (1 - confidence) / max(1, len(migration.tests))

    def p_value(test: CellTest) -> float:
        far, near = (round(share * sizes[test.start]) for share in (test.share, test.nearer_share))
        return float(bdtrc(far - 1, far + near, 0.5))

    return [test for test in migration.tests if test.share > test.nearer_share and p_value(test) < alpha]


finding = Findings()


@finding("info", "Look for a trigger, an override or a narrow grade that makes cases jump.")
def grades_are_skipped(result: Evaluation | Monitoring) -> Messages:
    """From some grade, surely more ids move to a farther grade than to the one before it."""
    if result.migration and (cells := overfull(result.migration, result.settings.confidence)):
        listed = formatting.series((f"{test.start} to {test.end}" for test in cells), 4)
        yield f"More ids move from {listed} than end one grade nearer to where they were."


def _methods(result: Evaluation | Monitoring) -> dict[str, str]:
    if not result.migration:
        return {}
    return {
        "migration": "Migration counts ids, unweighted, between each period and the next one in the table. An id with "
        "several grades in a period has the riskiest, and one with none is absent. Shares and cell tests are among "
        "the ids graded in both periods, and take their moves as independent. A bandwidth is how far the movers "
        "went, over the widest move open to their grade."
    }


MIGRATION = Analysis(
    "migration",
    for_table=lambda run: {"migration": measure_migration(run.source, run.settings)},
    findings=finding,
    methods=_methods,
)
