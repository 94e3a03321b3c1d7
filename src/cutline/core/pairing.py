"""Two tallies of the same rows in memory, compared row by row."""

import math

import numpy as np

from cutline.core.arrays import Floats, Ints, dot, in_blocks
from cutline.core.source import Placements
from cutline.core.tally import SortedScores, Tally


def row_gaps(first: Tally, second: Tally, marks: tuple[Placements, Placements], mean: float) -> tuple[float, float]:
    """`Source.gaps`, for tallies that kept the order of their rows."""
    theirs = np.empty(first.events.risk.size + first.others.risk.size)

    def note(order: Ints, marked: Floats) -> None:
        in_blocks(lambda rows: theirs.__setitem__(order[rows], marked[rows]), order.size)

    def squares(event: bool, order: Ints, marked: Floats) -> float:
        def block(rows: slice) -> float:
            gap = theirs.take(order[rows], mode="wrap") - marked[rows] - mean
            return dot(gap * gap, first.weights(event, rows, power=2))

        return math.fsum(in_blocks(block, order.size))

    for ranked, _ in second.classes:
        note(_order(ranked), next(marks[1]))
    of_events, of_others = (squares(event, _order(ranked), next(marks[0])) for ranked, event in first.classes)
    return of_events, of_others


def _order(ranked: SortedScores) -> Ints:
    assert ranked.order is not None
    return ranked.order
