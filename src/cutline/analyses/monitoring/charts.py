"""The chart of the scores then and now."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.stability.compute import Distribution
from cutline.render.palette import GREY, Pen
from cutline.render.section import Rows

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Monitoring


def stability(canvas: Canvas, result: Monitoring) -> str:
    """The share of rows in each of the baseline's score bins, then and now."""
    view = canvas.view
    found = [row for row in bin_shares(result) if row["model"] == view.lead]
    bins = result.drift[view.lead].baseline
    rounded = (tuple(float(f"{edge:.{digits}g}") for edge in bins.edges) for digits in range(3, 18))
    brief = replace(bins, edges=next(edges for edges in rounded if len(set(edges)) == len(set(bins.edges))))
    names = dict(zip(bins.labels, brief.labels, strict=True))
    canvas.rows([names[row["scores"]].replace(" to under ", " to ") for row in found])
    sides = ("baseline_share", "baseline", Pen(GREY), -0.19), ("current_share", "now", view.pens[view.lead], 0.19)
    for key, label, pen, shift in sides:
        canvas.bars(np.arange(len(found)) + shift, [row[key] for row in found], pen, label)
    canvas.x("share of rows")
    return f"Scores of {view.labels[view.lead]}, then and now"


def bin_shares(result: Monitoring) -> Rows:
    for name, drift in result.drift.items():
        yield from shares(name, drift.baseline, drift.stability.distribution)


def shares(name: str, before: Distribution, after: Distribution) -> Rows:
    for label, old, new in zip(before.labels, before.counts, after.counts, strict=True):
        if old or new:
            yield {
                "model": name,
                "scores": label,
                "baseline_share": old / sum(before.counts),
                "current_share": new / sum(after.counts),
            }
