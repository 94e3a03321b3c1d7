"""The chart of the rates."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.render.palette import MUTED, Pen
from cutline.render.section import needs
from cutline.render.thinning import thinned

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def pricing(canvas: Canvas, result: Evaluation) -> str:
    """The break-even rate of each grade or band of scores, against the rate charged."""
    found = needs(result.pricing, "a lending or instalment payoff")
    every = needs([band for band in found.bands if band.lent], "a band with enough loans")
    bands, of_how_many = thinned(every, lambda band: band.below_cost)
    payoff = result.settings.payoff
    canvas.rows([band.band for band in bands])
    canvas.intervals({row: band.break_even_apr for row, band in enumerate(bands)}, Pen(MUTED))
    canvas.key("break-even, with its interval", Pen(MUTED), "dot")
    canvas.ticks([band.charged_apr for band in bands], "charged", canvas.view.pens[found.model])
    canvas.x("yearly rate" if payoff and payoff.loan else "margin on the amount")
    return f"Rates by {result.settings.grade or canvas.view.labels[found.model]}{of_how_many}"
