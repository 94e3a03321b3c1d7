"""The decision curve."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.core import formatting
from cutline.render.palette import MUTED, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def decision_curve(canvas: Canvas, result: Evaluation) -> str:
    """Net benefit at each threshold probability, against flagging everyone and flagging nobody."""
    view, words = canvas.view, canvas.view.words
    curves = {name: found for name in view.models if (found := result.models[name].decision_curve)}
    any_one = next(iter(needs(curves, "a score that is a probability").values()))
    needs(result.both_classes, "both events and non-events")
    for name, found in curves.items():
        canvas.model(name, found.threshold, found.net_benefit)
    if lead := curves.get(view.lead):
        canvas.band(lead.threshold, lead.low, lead.high, view.pens[view.lead])
    at, top = np.array(any_one.threshold), float(result.event_rate)
    canvas.line(at, any_one.flag_everyone, Pen(MUTED, True), strong=False)
    canvas.line(at, 0 * at, Pen(MUTED), strong=False)
    canvas.key(f"{words.flagging.do} everyone", Pen(MUTED, True))
    canvas.key(f"{words.passing.do} everyone", Pen(MUTED))
    canvas.x(f"risk from which to {words.flagging.do}", span=(0, at[-1] + at[0]))
    canvas.y(f"net {words.events} found per 100", lambda value: formatting.tick(100 * value), (-0.2 * top, 1.1 * top))
    if result.break_even and result.break_even < at[-1]:
        canvas.upright(result.break_even, f"break-even: {formatting.percent(result.break_even)}")
    return "Net benefit"
