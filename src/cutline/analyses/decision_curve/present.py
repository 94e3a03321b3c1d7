"""Net benefit against flagging everyone and flagging nobody."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby
from typing import TYPE_CHECKING

from cutline.analyses.decision_curve import charts
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.render.columns import FINE_DECIMAL, PERCENT
from cutline.render.section import Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a score that is a probability",
    threshold=PERCENT,
    net_benefit=FINE_DECIMAL,
    net_benefit_low=FINE_DECIMAL,
    net_benefit_high=FINE_DECIMAL,
    flag_everyone=FINE_DECIMAL,
)
def decision_curve(result: Evaluation) -> Rows:
    """Net benefit, with its interval, at each threshold probability."""
    for name, model in result.models.items():
        if curve := model.decision_curve:
            keys = ("threshold", "net_benefit", "net_benefit_low", "net_benefit_high", "flag_everyone")
            for row in zip(curve.threshold, curve.net_benefit, curve.low, curve.high, curve.flag_everyone, strict=True):
                yield {"model": name, **dict(zip(keys, row, strict=True))}


def _lead(view: View, result: Evaluation) -> str:
    curves = {name: curve for name in (view.lead, *view.models) if (curve := result.models[name].decision_curve)}
    (name, curve), words = next(iter(curves.items())), view.words
    points = zip(curve.threshold, curve.net_benefit, curve.flag_everyone, strict=True)
    runs = [list(run) for ahead, run in groupby(points, lambda p: p[1] > max(0, p[2]) + 1e-12) if ahead]
    both = f"both {words.flagging.doing} and {words.passing.doing} everyone"
    if not runs:
        return f"On these rows, taken at its word, {view.labels[name]} beats {both} at no threshold."
    longest = max(runs, key=len)
    ends = dict.fromkeys(f"{100 * point[0]:.4g}%" for point in (longest[0], longest[-1]))
    said = (
        f"On these rows, taken at its word, {view.labels[name]} beats {both} at a risk threshold of {' to '.join(ends)}"
    )
    said += ", where the chart ends." if longest[-1][0] == curve.threshold[-1] < 0.99 else "."
    if result.break_even is None:
        return said
    within = longest[0][0] <= result.break_even <= longest[-1][0]
    return (
        f"{said} Break-even, at {formatting.percent(result.break_even)}, lies "
        f"{'inside' if within else 'outside'} that range."
    )


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if "net_benefit" in view.words.unused:
        return
    if not (result.both_classes and any(result.models[name].decision_curve for name in view.models)):
        return
    cells = view.words.cells
    note = (
        f"Net benefit counts the {cells['tp']}, less the {cells['fp']} at the price that the threshold implies. "
        "The higher is the better policy."
    )
    rows = view.rows(decision_curve)
    kept = [row for name in view.models for row in [each for each in rows if each["model"] == name][9::10]]
    for row in kept:
        row["net_benefit"] = Estimate(row["net_benefit"], row["net_benefit_low"], row["net_benefit_high"])
    keys = ["threshold", "net_benefit", "flag_everyone"]
    grids = view.grid_each(decision_curve, keys, "Net benefit of", rows=kept, intervals=keys, folded=True)
    yield Section("Decision curve", _lead(view, result), view.draw(charts.decision_curve), grids, note)


PRESENTATION = Presentation(sections=(_section,), tables=(decision_curve,), charts=(charts.decision_curve,))
