"""The chart of which input moved the score."""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from cutline.analyses.input_drift.wording import the_mean
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.render.names import shortened
from cutline.render.palette import GREY, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Monitoring

_MOST_ROWS = 10


def inputs(canvas: Canvas, result: Monitoring) -> str:
    """How much of the change in the mean score each input accounts for, beside its stability index."""
    view, drift = canvas.view, needs(result.inputs, "a baseline with inputs")
    shift = needs(drift.shifts.get(view.lead), "new rows with the baseline's inputs")
    parts = dict(islice(needs(shift.parts, "a baseline with enough rows to fit its inputs").items(), _MOST_ROWS))
    names = [f"{shortened(name, 15)} (PSI {drift.changes[name].psi:.2f})" for name in parts]
    rest = [Estimate(shift.unexplained)]
    if others := len(shift.parts) - len(parts):
        names.append(formatting.plural(others, "other input"))
        rest.insert(0, Estimate(shift.total - shift.unexplained - sum(map(float, parts.values()))))
    canvas.rows([*names, "unexplained"])
    canvas.intervals(dict(enumerate(parts.values())), view.pens[view.lead])
    canvas.intervals(dict(enumerate(rest, len(parts))), Pen(GREY))
    canvas.x(f"change in the {the_mean(shift)}", formatting.tick)
    canvas.upright(0)
    return f"Which input moved {view.labels[view.lead]}"
