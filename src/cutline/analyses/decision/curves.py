"""Curves and the table of every cutoff, as columns."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from cutline.analyses.decision.cutoff_table import CutoffTable
from cutline.core.arrays import in_blocks
from cutline.core.metric import BY_AMOUNT, PROFIT, Counts, catalogue, find_metric
from cutline.core.payoff import CELLS
from cutline.core.tally import Tally

_BACKWARDS = slice(None, None, -1)
_LINES = 1 << 14  # so many, with the working of every formula, stay in a core's cache
CURVES = {
    "roc": ("false_positive_rate", "recall"),
    "precision_recall": ("recall", "precision"),
    "gains": ("flag_rate", "recall"),
    "lift": ("flag_rate", "lift"),
}


def every_cutoff(tally: Tally, *, profit: bool = False, amounts: bool = False) -> tuple[Any, Counts]:
    """Each distinct cutoff with its counts, from flagging nobody to flagging everyone."""
    thresholds, table = tally.every()
    cutoffs = tally.cutoff(thresholds) if tally.direction.safer else tally.direction.score(thresholds)
    counts = table.counts if profit else table.with_unlabelled(Counts(*(cell.weight for cell in table.cells)))
    return cutoffs[::-1], (counts._replace(**table.amounts) if amounts else counts).pick(_BACKWARDS)


def curve(
    source: Tally | CutoffTable, name: str | None, beta: float, *, profit: bool = False, amounts: bool = False
) -> dict[str, Any]:
    """The named curve or, for None, the counts and every metric: at each cutoff of a tally, or at saved stops."""
    if isinstance(source, Tally):
        cutoffs, counts = every_cutoff(source, profit=profit, amounts=amounts and name is None)
    else:
        cutoffs, counts = np.array(source.cutoff[::-1], float), source.counts.pick(_BACKWARDS)
    formulas: dict[str, Callable[[Counts], Any]]
    if name is None:
        metrics = [*([PROFIT] if profit else []), *catalogue(beta), *(BY_AMOUNT if amounts else ())]
        formulas = {cell: attrgetter(cell) for cell in CELLS} | {metric.name: metric for metric in metrics}
    else:
        formulas, counts = {metric: find_metric(metric) for metric in CURVES[name]}, counts.labelled
    columns = {key: np.empty(cutoffs.size) for key in formulas}

    def work_out(lines: slice) -> None:
        some = Counts(*(np.ascontiguousarray(cell) if np.ndim(cell) else cell for cell in counts.pick(lines)))
        for key, formula in formulas.items():
            columns[key][lines] = formula(some)

    in_blocks(work_out, cutoffs.size, _LINES)
    return {"cutoff": cutoffs, **columns}
