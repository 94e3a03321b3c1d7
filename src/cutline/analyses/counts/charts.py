"""The confusion matrix as a chart."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.counts.compute import counted_policy
from cutline.core import formatting
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def confusion_matrix(canvas: Canvas, result: Evaluation) -> str:
    """One model's four counts, each shaded by its share of the events or of the non-events."""
    view, words = canvas.view, canvas.view.words
    counts = needs(counted_policy(result, view.lead), "a cutoff, or yes-or-no predictions").real_counts
    canvas.rows([words.events, words.others])
    canvas.tile_columns([words.flagging.done, words.passing.done])
    for row, cells in enumerate(((counts.tp, counts.fn), (counts.fp, counts.tn))):
        for column, count in enumerate(cells):
            share = count / sum(cells) if count else 0.0
            label = formatting.count(count), formatting.percent(share) if sum(cells) else ""
            canvas.tile(row, column, share, view.pens[view.lead], *label)
    return f"Confusion matrix of {view.labels[view.lead]}, with each count's share of its row"
