"""Charts of observed against predicted risk."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.render.palette import GREY, MUTED, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


_PROBABILITIES = "a score that is a probability"


def _square(canvas: Canvas, top: float) -> None:
    top = min(1.0, 1.06 * top) or 1.0
    canvas.guide([0, top], [0, top])
    canvas.x("predicted", span=(0, top))
    canvas.y("observed", span=(0, top))


def calibration(canvas: Canvas, result: Evaluation) -> str:
    """Observed against predicted rates in quantile bins, for every model."""
    view, top = canvas.view, 0.0
    found = {name: levels.bins for name in view.models if (levels := result.models[name].risk_levels)}
    for name, bins in needs(found, _PROBABILITIES).items():
        x, y = [each.predicted for each in bins], [float(each.observed) for each in bins]
        canvas.model(name, x, y)
        canvas.dots(x, y, view.pens[name], 4)
        top = max(top, *x, *y)
    _square(canvas, top)
    canvas.note("risk overstated", (canvas.ax.get_xlim()[1], 0), (-2, 4))
    canvas.note("risk understated", (0, canvas.ax.get_ylim()[1]), (2, -4))
    return "Observed against predicted risk"


def reliability(canvas: Canvas, result: Evaluation) -> str:
    """One model's isotonic reliability curve, and the band in which a right model's would lie."""
    view = canvas.view
    found = needs(result.models[view.lead].risk_levels, _PROBABILITIES).curve
    needs(len(found.predicted) > 1, "a score that varies")
    canvas.band(found.predicted, found.low, found.high, Pen(MUTED))
    canvas.line(found.predicted, found.observed, view.pens[view.lead])
    canvas.key("observed, smoothed", view.pens[view.lead])
    canvas.key("where a right model would lie", Pen(GREY), "area")
    _square(canvas, max(*found.predicted, *found.observed, *found.high))
    return f"Reliability of {view.labels[view.lead]}"
