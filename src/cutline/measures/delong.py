"""DeLong's variance of one AUC and of the gap between two, linearised so that it takes weights.

A row's *placement* is the share of the other class that it is ranked correctly against, ties counting half.
"""

import math
from collections.abc import Iterator

import numpy as np

from cutline.core.arrays import Floats, Ints, dot, in_blocks
from cutline.core.estimate import Estimate
from cutline.core.tally import Tally
from cutline.measures.steps import Ladder, Steps, runs_of


def auc_variance(ladder: Ladder, auc: float) -> float:
    squares = ladder.squares
    of_events, of_others = _placements(ladder.steps)
    return _scaled(ladder.tally, dot((of_events - auc) ** 2, squares.events), dot((of_others - auc) ** 2, squares.runs))


def auc_gain(champion: Ladder, challenger: Ladder, gain: float, confidence: float) -> Estimate:
    """The paired interval and test for a `gain` in AUC, from two tallies that kept the order of their rows."""
    tally = champion.tally
    theirs = np.empty(tally.events.risk.size + tally.others.risk.size)

    def note(order: Ints, placed: Floats) -> None:
        in_blocks(lambda rows: theirs.__setitem__(order[rows], placed[rows]), order.size)

    def spread(event: bool, order: Ints, placed: Floats) -> float:
        def block(rows: slice) -> float:
            gap = theirs.take(order[rows], mode="wrap") - placed[rows] - gain
            return dot(gap * gap, tally.weights(event, rows, power=2))

        return math.fsum(in_blocks(block, order.size)) * tally.pricing.class_weight(event) ** 2

    for _, order, placed in _row_placements(challenger):
        note(order, placed)
    variance = _scaled(tally, *(spread(*of_class) for of_class in _row_placements(champion)))
    if variance < 1e-24:
        alike = abs(gain) < 1e-12
        reason = "the two scores rank the rows alike" if alike else "the interval is degenerate"
        return Estimate(0.0 if alike else gain, se=0.0, reason=reason)
    return Estimate.normal(gain, variance, confidence, bounds=(-1, 1), against=0)


def _placements(steps: Steps) -> tuple[Floats, Floats]:
    """Placements of the events at each step, and of the other rows in each run below, at and above a step."""
    ahead = np.concatenate([[1.0], 1 - steps.missed / steps.total])
    if steps.through is not steps.below:
        ahead = np.repeat(ahead, 2)[:-1]
        ahead[1::2] -= steps.events / (2 * steps.total)
    return (steps.below + steps.through) / (2 * steps.others), ahead


def _row_placements(ladder: Ladder) -> Iterator[tuple[bool, Ints, Floats]]:
    """For each class, its rows and their placements."""
    events, others = ladder.tally.events, ladder.tally.others
    assert events.order is not None
    assert others.order is not None
    of_events, of_others = _placements(ladder.steps)
    yield True, events.order, of_events if ladder.starts is None else of_events.repeat(np.diff(ladder.starts))
    yield False, others.order, of_others.repeat(runs_of(ladder.below, ladder.through, others.risk.size))


def _scaled(tally: Tally, of_events: float, of_others: float) -> float:
    classes = (tally.whole.events, of_events), (tally.whole.others, of_others)
    if min(sums.rows for sums, _ in classes) < 2:
        return math.nan
    return float(sum(spread / sums.weight**2 * sums.rows / (sums.rows - 1) for sums, spread in classes))
