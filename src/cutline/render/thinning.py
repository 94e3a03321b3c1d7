"""Fewer rows for a chart that has no room for all."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from cutline.render.palette import CHART_ROWS

Row = TypeVar("Row")


def thinned(every: Sequence[Row], at_fault: Callable[[Row], bool]) -> tuple[list[Row], str]:
    """One row from each run of neighbours, and what a title says of that. A row at fault stands for its run.

    >>> rows, said = thinned(range(64), lambda row: row == 5)
    >>> rows[:4], said
    ([0, 2, 5, 6], ', one in every 2')
    """
    step = -(-len(every) // (2 * CHART_ROWS))
    runs = (every[start : start + step] for start in range(0, len(every), step))
    return [next(filter(at_fault, run), run[0]) for run in runs], f", one in every {step}" if step > 1 else ""
