"""Charts of groups and of periods."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING

from cutline.analyses.segments.concerns import concerns_of, largest_first, worst_and_preferred
from cutline.analyses.segments.records import Segment
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.parsing import unknown
from cutline.render.names import shortened
from cutline.render.palette import CHART_ROWS, INK, MUTED, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


_MOST_DATES = 4


def _groups(canvas: Canvas, result: Evaluation, by: str | None) -> tuple[list[Segment], str]:
    columns = needs(result.settings.by, "a by column")
    column = columns[0] if by is None else by
    if column not in columns:
        raise unknown("by column", column, columns)
    every, concerns = result.segments[column], concerns_of(canvas.view, canvas.view.lead, column)
    kept = {group.group for group in worst_and_preferred(canvas.view, column, largest_first(every), CHART_ROWS)}
    found, title = [group for group in every if group.group in kept], f"by {shortened(column)}"
    canvas.rows([f"{group.group} !" if group.group in concerns else group.group for group in found])
    if len(found) == len(every):
        return found, title
    size = f"{len(found)} of {len(every):,}"
    return found, f"{title}, {size}: {'those at fault and the largest' if concerns else 'the largest'}"


def segments(canvas: Canvas, result: Evaluation, by: str | None = None) -> str:
    """The observed rate in each group of a `by` column, against what one model predicted."""
    view, (groups, title) = canvas.view, _groups(canvas, result, by)
    found = [group.models[view.lead].calibration for group in groups]
    needs(any(found), "a score that is a probability")
    canvas.intervals({row: each.observed for row, each in enumerate(found) if each}, Pen(MUTED))
    canvas.key("observed, with its interval", Pen(MUTED), "dot")
    canvas.ticks(
        [float(each.predicted) if each else math.nan for each in found],
        f"predicted by {view.labels[view.lead]}",
        view.pens[view.lead],
    )
    canvas.x(f"share of {view.words.events}")
    return f"Risk {title}"


def segment_auc(canvas: Canvas, result: Evaluation, by: str | None = None) -> str:
    """One model's AUC in each group of a `by` column, against its AUC on all rows."""
    view, (groups, title) = canvas.view, _groups(canvas, result, by)
    found = [group.models[view.lead].ranking.roc_auc for group in groups]
    needs(any(auc.value is not None for auc in found), "a group with both events and non-events")
    canvas.intervals(dict(enumerate(found)), view.pens[view.lead])
    canvas.key(f"{view.labels[view.lead]}, with its interval", view.pens[view.lead], "dot")
    canvas.x("AUC", formatting.tick)
    canvas.upright(float(result.models[view.lead].ranking.roc_auc), "all rows")
    return f"Ranking {title}"


def _dates(canvas: Canvas, result: Evaluation) -> tuple[Segment, ...]:
    found = result.periods
    needs(len(found) > 1, "a date column that spans two periods or more")
    at = range(len(found))[:: -(-len(found) // _MOST_DATES)]
    canvas.x("", span=(-0.5, len(found) - 0.5))
    canvas.x_names(at, [found[place].group for place in at])
    return found


def periods(canvas: Canvas, result: Evaluation) -> str:
    """The observed rate in each period, against what each model predicted."""
    view, found = canvas.view, _dates(canvas, result)
    observed: dict[float, Estimate] = {}
    for name in needs([name for name in view.models if result.models[name].calibration], "a probability"):
        each = [period.models[name].calibration for period in found]
        canvas.model(name, range(len(found)), [float(figures.predicted) if figures else math.nan for figures in each])
        observed = {place: figures.observed for place, figures in enumerate(each) if figures}
    canvas.intervals(observed, Pen(MUTED), upright=True)
    canvas.key("observed", Pen(MUTED), "dot")
    canvas.y(f"share of {view.words.events}", span=(0, None))
    return "Predicted and observed risk by period"


def period_stability(canvas: Canvas, result: Evaluation) -> str:
    """The population stability index of each period's scores against those of the reference period."""
    view, found = canvas.view, _dates(canvas, result)
    for name in view.models:
        each = [needs(period.models[name].stability, "a reference period") for period in found]
        canvas.model(name, range(len(found)), [stability.psi for stability in each])
        shifted = [place for place, stability in enumerate(each) if stability.shifted]
        canvas.dots(shifted, [each[place].psi for place in shifted], view.pens[name])
    if any(model.stability and model.stability.shifted for period in found for model in period.models.values()):
        canvas.key("beyond noise", Pen(INK), "dot")
    canvas.y("stability index (PSI)", formatting.tick, (0, max(0.1, canvas.ax.get_ylim()[1])))
    since = "the baseline" if result.settings.monitored else next(period.group for period in found if period.reference)
    return f"Shift in the scores since {since}"
