"""Charts of groups, of periods, and of new rows against a baseline."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.core.estimate import Estimate
from cutline.core.spelling import unknown
from cutline.findings.words import words_for
from cutline.results.evaluation import Result, Segment
from cutline.results.monitoring import MonitorResult
from cutline.views import tables
from cutline.views.charts.canvas import Canvas, number
from cutline.views.charts.cast import GREY, INK, MUTED, Pen, shortened
from cutline.views.charts.probabilities import MOST_ROWS
from cutline.views.charts.registry import chart, needs

_MOST_DATES = 4


def largest(groups: Sequence[Segment], most: int) -> list[Segment]:
    """So many of the largest groups, in their own order."""
    kept = {group.group for group in sorted(groups, key=lambda group: -group.weight)[:most]}
    return [group for group in groups if group.group in kept]


def _groups(canvas: Canvas, result: Result, by: str | None) -> tuple[list[Segment], str]:
    columns = needs(result.settings.by, "a by column")
    column = columns[0] if by is None else by
    if column not in columns:
        raise unknown("by column", column, columns)
    every = result.segments[column]
    found = largest(every, MOST_ROWS)
    canvas.rows([group.group for group in found])
    return found, f"by {shortened(column)}" + f", the {len(found)} largest of {len(every):,}" * (
        len(every) > len(found)
    )


@chart("evaluation")
def segments(canvas: Canvas, result: Result, by: str | None = None) -> str:
    """The observed rate in each group of a `by` column, against what one model predicted."""
    cast, (groups, title) = canvas.cast, _groups(canvas, result, by)
    found = [needs(group.models[cast.lead].calibration, "a score that is a probability") for group in groups]
    canvas.intervals({row: each.observed for row, each in enumerate(found)}, Pen(MUTED))
    canvas.key("observed, with its interval", Pen(MUTED), "dot")
    canvas.ticks(
        [each.predicted.value for each in found], f"predicted by {cast.labels[cast.lead]}", cast.pens[cast.lead]
    )
    canvas.x(f"share of {words_for(result.settings).events}")
    return f"Risk {title}"


@chart("evaluation")
def segment_auc(canvas: Canvas, result: Result, by: str | None = None) -> str:
    """One model's AUC in each group of a `by` column, against its AUC on all rows."""
    cast, (groups, title) = canvas.cast, _groups(canvas, result, by)
    found = [group.models[cast.lead].ranking.roc_auc for group in groups]
    needs(any(auc.value is not None for auc in found), "a group with both events and non-events")
    canvas.intervals(dict(enumerate(found)), cast.pens[cast.lead])
    canvas.key(f"{cast.labels[cast.lead]}, with its interval", cast.pens[cast.lead], "dot")
    canvas.x("AUC", number)
    canvas.upright(float(result.models[cast.lead].ranking.roc_auc), "all rows")
    return f"Ranking {title}"


def _dates(canvas: Canvas, result: Result) -> tuple[Segment, ...]:
    found = result.periods
    needs(len(found) > 1, "a date column that spans two periods or more")
    at = range(len(found))[:: -(-len(found) // _MOST_DATES)]
    canvas.x("", span=(-0.5, len(found) - 0.5))
    canvas.x_names(at, [found[place].group for place in at])
    return found


@chart("evaluation")
def periods(canvas: Canvas, result: Result) -> str:
    """The observed rate in each period, against what each model predicted."""
    cast, found = canvas.cast, _dates(canvas, result)
    observed: dict[float, Estimate] = {}
    for name in needs([name for name in cast.models if result.models[name].calibration], "a probability"):
        each = [needs(period.models[name].calibration, "a probability") for period in found]
        canvas.model(name, range(len(found)), [float(figures.predicted) for figures in each])
        observed = {place: figures.observed for place, figures in enumerate(each)}
    canvas.intervals(observed, Pen(MUTED), upright=True)
    canvas.key("observed", Pen(MUTED), "dot")
    canvas.y(f"share of {words_for(result.settings).events}", span=(0, None))
    return "Predicted and observed risk by period"


@chart("evaluation")
def period_stability(canvas: Canvas, result: Result) -> str:
    """The population stability index of each period's scores against those of the reference period."""
    cast, found = canvas.cast, _dates(canvas, result)
    for name in cast.models:
        each = [needs(period.models[name].stability, "a reference period") for period in found]
        canvas.model(name, range(len(found)), [stability.psi for stability in each])
        shifted = [place for place, stability in enumerate(each) if stability.shifted]
        canvas.dots(shifted, [each[place].psi for place in shifted], cast.pens[name])
    if any(model.stability and model.stability.shifted for period in found for model in period.models.values()):
        canvas.key("beyond noise", Pen(INK), "dot")
    canvas.y("stability index (PSI)", number, (0, max(0.1, canvas.ax.get_ylim()[1])))
    return f"Shift in the scores since {next(period.group for period in found if period.reference)}"


@chart("monitoring")
def stability(canvas: Canvas, result: MonitorResult) -> str:
    """The share of rows in each of the baseline's score bins, then and now."""
    cast = canvas.cast
    found = [row for row in tables.stability(result) if row["model"] == cast.lead]
    bins = result.drift[cast.lead].baseline
    rounded = (tuple(float(f"{edge:.{digits}g}") for edge in bins.edges) for digits in range(3, 18))
    brief = replace(bins, edges=next(edges for edges in rounded if len(set(edges)) == len(set(bins.edges))))
    names = dict(zip(bins.labels, brief.labels, strict=True))
    canvas.rows([names[row["scores"]].replace(" to under ", " to ") for row in found])
    sides = ("baseline_share", "baseline", Pen(GREY), -0.19), ("current_share", "now", cast.pens[cast.lead], 0.19)
    for key, label, pen, shift in sides:
        canvas.bars(np.arange(len(found)) + shift, [row[key] for row in found], pen, label)
    canvas.x("share of rows")
    return f"Scores of {cast.labels[cast.lead]}, then and now"
