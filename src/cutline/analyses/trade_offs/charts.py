"""The cutoffs that are shown side by side, on the curve that they are points of."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.core.metric import find_metric
from cutline.core.words import the_score
from cutline.render.palette import INK
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation

_LETTER = 0.021
"""Of the horizontal axis. A cutoff is named if its name keeps clear of the last one."""


def trade_offs(canvas: Canvas, result: Evaluation) -> str:
    """The two rates that the job trades against each other, with one model's round cutoffs marked."""
    view = canvas.view
    lines = needs(result.models[view.lead].trade_offs, "a score with no cutoff, payoff or metric to maximize")
    across, up = [find_metric(key) for key in view.words.rates if key != "flagged"][:2]
    canvas.x(view.heading(across.name), span=(0, 1))
    for name in view.models:
        counts = result.models[name].stops.counts
        canvas.model(name, across(counts), up(counts))
    canvas.y(view.heading(up.name), span=(0, None))
    named, letters = np.inf, 0
    for line in lines:
        point = float(line.policy.metrics[across.name]), float(line.policy.metrics[up.name])
        if np.isfinite(point).all():
            canvas.dots(*point, view.pens[view.lead], 6)
            cutoff = the_score(view.settings, view.lead, line.policy.cutoff)
            if abs(point[0] - named) >= _LETTER * (1 + (letters + len(cutoff)) / 2):
                canvas.note(cutoff, point, (0, 6), colour=INK)
                named, letters = point[0], len(cutoff)
    return f"What each cutoff of {view.labels[view.lead]} trades"
