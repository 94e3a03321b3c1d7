"""The chart of profit at other payoffs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.core import formatting
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def sensitivity(canvas: Canvas, result: Evaluation) -> str:
    """Each model's profit at other ratios of loss to gain, less the champion's if there are several."""
    view, found = canvas.view, needs(result.sensitivity, "a payoff with both a loss and a gain")
    scenarios = needs(found.scenarios, "a payoff with both a loss and a gain")
    names = needs([name for name in view.models if name in scenarios[0].models], "a model that meets the limits")
    ratios = [scenario.ratio for scenario in scenarios]
    earned = {
        name: np.array([s.models[name].profit if name in s.models else np.nan for s in scenarios]) for name in names
    }
    several = len(names) > 1
    for name in names:
        canvas.model(name, np.log(ratios), earned[name] - several * earned[names[0]])
    canvas.x("loss-to-gain ratio")
    powers = 10.0 ** np.arange(np.floor(np.log10(ratios[0])), np.log10(ratios[-1]))
    ticks = [tick for tick in np.outer(powers, (1, 2, 5)).ravel() if ratios[0] <= tick <= ratios[-1]]
    canvas.x_names(np.log(ticks).tolist(), [formatting.tick(tick) for tick in ticks])
    canvas.y("difference in profit" if several else "profit", formatting.tick)
    canvas.upright(np.log(found.ratio or 1), f"assumed: {formatting.significant(found.ratio)}")
    return f"Profit against {view.labels[names[0]]} at other payoffs" if several else "Profit at other payoffs"
