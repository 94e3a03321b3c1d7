"""The chart of the grades."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.render.palette import MUTED, Pen
from cutline.render.section import needs
from cutline.render.thinning import thinned

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def grades(canvas: Canvas, result: Evaluation) -> str:
    """The observed rate in each of one model's rating grades, against the predicted rate."""
    view = canvas.view
    every = needs(result.models[view.lead].grades, "a grade column or grade edges")
    found, of_how_many = thinned(every, lambda grade: grade.light in ("yellow", "red"))
    canvas.rows([grade.grade for grade in found])
    canvas.intervals({row: grade.observed for row, grade in enumerate(found)}, Pen(MUTED))
    canvas.key("observed, with its interval", Pen(MUTED), "dot")
    if any(grade.predicted is not None for grade in found):
        canvas.ticks([grade.predicted for grade in found], "predicted", view.pens[view.lead])
    canvas.x(f"share of {view.words.events}")
    return f"Grades of {view.labels[view.lead]}{of_how_many}"
