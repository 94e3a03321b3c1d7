"""The charts of the vintage curves."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.words import words_for
from cutline.render.palette import GREY, PENS, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from collections.abc import Sequence

    from cutline.analyses.vintages.compute import VintageCurve
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation

_NAMED = 6


def vintages(canvas: Canvas, result: Evaluation) -> str:
    """How events build up with age in each period's cases."""
    _draw(canvas, result, needs(result.vintages, "maturity").by_period)
    return "Vintage curves"


def vintages_by_score(canvas: Canvas, result: Evaluation) -> str:
    """How events build up with age in each band of the first score."""
    _draw(canvas, result, needs(result.vintages, "maturity").by_score)
    return f"Curves by band of {canvas.view.labels[result.settings.score[0]]}"


def _draw(canvas: Canvas, result: Evaluation, curves: Sequence[VintageCurve]) -> None:
    maturity = needs(result.settings.maturity, "maturity")
    earlier, named = needs(curves, "more rows")[:-_NAMED], curves[-_NAMED:]
    for curve in earlier:
        canvas.line((0, *curve.ages), (0, *curve.event_rates), Pen(GREY), strong=False)
    if earlier:
        canvas.key("earlier", Pen(GREY))
    for curve, pen in zip(named, PENS, strict=False):
        canvas.line((0, *curve.ages), (0, *curve.event_rates), pen)
        canvas.dots(curve.ages[-1:], curve.event_rates[-1:], pen)
        canvas.key(curve.group, pen)
    canvas.x(f"age in {maturity.unit}s", formatting.significant)
    canvas.y(f"share of {words_for(result.settings).events} so far", span=(0, None))
    canvas.upright(maturity.length, "horizon")
