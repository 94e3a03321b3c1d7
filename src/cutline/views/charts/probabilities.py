"""Charts that take the scores at their word, as probabilities."""

import numpy as np

from cutline.core import figures
from cutline.findings.words import words_for
from cutline.results.evaluation import Result
from cutline.views.charts.canvas import Canvas, number
from cutline.views.charts.cast import GREY, MUTED, Pen
from cutline.views.charts.ranking import both_classes
from cutline.views.charts.registry import chart, needs

MOST_ROWS = 16
_PROBABILITIES = "a score that is a probability"


def _square(canvas: Canvas, top: float) -> None:
    top = min(1.0, 1.06 * top) or 1.0
    canvas.guide([0, top], [0, top])
    canvas.x("predicted", span=(0, top))
    canvas.y("observed", span=(0, top))


@chart("evaluation")
def calibration(canvas: Canvas, result: Result) -> str:
    """Observed against predicted rates in quantile bins, for every model."""
    cast, top = canvas.cast, 0.0
    found = {name: levels.bins for name in cast.models if (levels := result.models[name].risk_levels)}
    for name, bins in needs(found, _PROBABILITIES).items():
        x, y = [each.predicted for each in bins], [float(each.observed) for each in bins]
        canvas.model(name, x, y)
        canvas.dots(x, y, cast.pens[name], 4)
        top = max(top, *x, *y)
    _square(canvas, top)
    canvas.note("risk overstated", (canvas.ax.get_xlim()[1], 0), (-2, 4))
    canvas.note("risk understated", (0, canvas.ax.get_ylim()[1]), (2, -4))
    return "Observed against predicted risk"


@chart("evaluation")
def reliability(canvas: Canvas, result: Result) -> str:
    """One model's isotonic reliability curve, and the band in which a right model's would lie."""
    cast = canvas.cast
    found = needs(result.models[cast.lead].risk_levels, _PROBABILITIES).curve
    needs(len(found.predicted) > 1, "a score that varies")
    canvas.band(found.predicted, found.low, found.high, Pen(MUTED))
    canvas.line(found.predicted, found.observed, cast.pens[cast.lead])
    canvas.key("observed, smoothed", cast.pens[cast.lead])
    canvas.key("where a right model would lie", Pen(GREY), "area")
    _square(canvas, max(*found.predicted, *found.observed, *found.high))
    return f"Reliability of {cast.labels[cast.lead]}"


@chart("evaluation")
def grades(canvas: Canvas, result: Result) -> str:
    """The observed rate in each of one model's rating grades, against the predicted rate."""
    cast = canvas.cast
    every = needs(result.models[cast.lead].grades, "a grade column or grade edges")
    step = -(-len(every) // (2 * MOST_ROWS))
    found = every[::step]
    canvas.rows([grade.grade for grade in found])
    canvas.intervals({row: grade.observed for row, grade in enumerate(found)}, Pen(MUTED))
    canvas.key("observed, with its interval", Pen(MUTED), "dot")
    if any(grade.predicted is not None for grade in found):
        canvas.ticks([grade.predicted for grade in found], "predicted", cast.pens[cast.lead])
    canvas.x(f"share of {words_for(result.settings).events}")
    return f"Grades of {cast.labels[cast.lead]}" + f", one in every {step}" * (step > 1)


@chart("evaluation")
def decision_curve(canvas: Canvas, result: Result) -> str:
    """Net benefit at each threshold probability, against flagging everyone and flagging nobody."""
    cast, words = canvas.cast, words_for(result.settings)
    curves = {name: found for name in cast.models if (found := result.models[name].decision_curve)}
    any_one = next(iter(needs(curves, _PROBABILITIES).values()))
    needs(both_classes(result), "both events and non-events")
    for name, found in curves.items():
        canvas.model(name, found.threshold, found.net_benefit)
    if lead := curves.get(cast.lead):
        canvas.band(lead.threshold, lead.low, lead.high, cast.pens[cast.lead])
    at, top = np.array(any_one.threshold), float(result.event_rate)
    canvas.line(at, any_one.flag_everyone, Pen(MUTED, True), strong=False)
    canvas.line(at, 0 * at, Pen(MUTED), strong=False)
    canvas.key(f"{words.flagging.do} everyone", Pen(MUTED, True))
    canvas.key(f"{words.passing.do} everyone", Pen(MUTED))
    canvas.x(f"risk from which to {words.flagging.do}", span=(0, at[-1] + at[0]))
    canvas.y(f"net {words.events} found per 100", lambda value: number(100 * value), (-0.2 * top, 1.1 * top))
    if result.break_even and result.break_even < at[-1]:
        canvas.upright(result.break_even, f"break-even: {figures.percent(result.break_even)}")
    return "Net benefit"
