"""Charts of how well the scores part the events from the rest."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.decision.curves import CURVES, curve
from cutline.analyses.decision.window import window_of
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.metric import Counts, find_metric
from cutline.core.privacy import APART
from cutline.core.words import the_score
from cutline.render.palette import GREY, INK, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


_BINS = 40
_TAIL = 0.01
_CORNER = 0.1
_SPREAD = f"a score that varies over {2 * APART} rows or more"


def _can_rank(canvas: Canvas, result: Evaluation) -> None:
    needs(result.scored, "scores")
    needs(result.both_classes, "both events and non-events")
    needs(any(len(result.models[name].stops.cutoff) > 2 for name in canvas.view.models), _SPREAD)


def _curves(canvas: Canvas, result: Evaluation, name: str, labels: tuple[str, str], end: float = 1.0) -> None:
    """Each model's curve, as far along as `end`."""
    _can_rank(canvas, result)
    view, (across, up), top = canvas.view, CURVES[name], 0.0
    for each in view.models:
        model = result.models[each]
        points = curve(model.stops, name, result.settings.beta)
        canvas.model(each, points[across], points[up])
        top = max(top, np.nanmax(points[up][: np.searchsorted(points[across], end, "right") + 1], initial=0))
        if policy := model.policy:
            x, y = (float(find_metric(key)(Counts(*np.array(policy.cells, float)))) for key in (across, up))
            if x <= end:
                canvas.dots(x, y, view.pens[each], 7 if each == view.lead else 5.5)
    if result.policies:
        canvas.key("at the cutoff", Pen(INK), "dot")
    canvas.x(labels[0], span=(0, end))
    canvas.y(labels[1], span=(0, min(1.02, 1.08 * top or 1)))


def _against_chance(canvas: Canvas, result: Evaluation, name: str, labels: tuple[str, str]) -> float:
    """The whole curve or, where the rules flag so few that it would hide them, its start. Gives how far it runs."""
    reach = window_of(canvas.view, result).reach
    end = reach if reach <= _CORNER and not result.unlabelled else 1.0
    _curves(canvas, result, name, labels, end)
    canvas.guide([0, 1], [0, 1])
    if end < 1:
        canvas.note("chance", (end, end), (-2, 3))
    else:
        canvas.note("chance", (0.6, 0.6), (4, -2))
    return end


def roc(canvas: Canvas, result: Evaluation) -> str:
    """The ROC curve: recall against the false positive rate."""
    cells = canvas.view.words.cells
    end = _against_chance(canvas, result, "roc", (f"{cells['fp']} (false positive rate)", f"{cells['tp']} (recall)"))
    return "ROC curve" if end == 1 else f"ROC curve, up to a false positive rate of {formatting.percent(end)}"


def precision_recall(canvas: Canvas, result: Evaluation) -> str:
    """Precision against recall."""
    _curves(canvas, result, "precision_recall", (f"{canvas.view.words.cells['tp']} (recall)", "precision"))
    rate = float(result.event_rate)
    canvas.guide([0, 1], [rate, rate])
    canvas.note("chance", (1, rate), (-2, -3 if rate > 0.1 * canvas.ax.get_ylim()[1] else 5))
    return "Precision and recall"


def gains(canvas: Canvas, result: Evaluation) -> str:
    """The cumulative gains curve: the share of events caught against the share of rows flagged."""
    words = canvas.view.words
    labels = f"share {words.flagging.done}, riskiest first", f"{words.events} caught"
    end = _against_chance(canvas, result, "gains", labels)
    if end == 1:
        return "Cumulative gains"
    rows = window_of(canvas.view, result).rows
    canvas.x_counts(f"{words.flagging.done}, riskiest first", rows)
    return f"Cumulative gains, over the riskiest {formatting.count(end * rows)} of {formatting.count(rows)}"


def ks(canvas: Canvas, result: Evaluation) -> str:
    """One model's shares of events and of non-events flagged, and the widest gap between them."""
    _can_rank(canvas, result)
    view, words = canvas.view, canvas.view.words
    model, pen = result.models[view.lead], view.pens[view.lead]
    x, events, others = (find_metric(key)(model.stops.counts.labelled) for key in ("flag_rate", "recall", "fpr"))
    for shares, label, own in ((events, words.events, pen), (others, words.others, Pen(GREY))):
        canvas.line(x, shares, own)
        canvas.key(label, own)
    canvas.x(f"share {words.flagging.done}, riskiest first", span=(0, 1))
    canvas.y(f"share of each {words.flagging.done}", span=(0, 1.02))
    at = np.abs(events - others).argmax()
    canvas.line([x[at], x[at]], [others[at], events[at]], Pen(INK), strong=False)
    told = f"KS {formatting.decimal(model.ranking.ks.value)}"
    if x[at] > 0.2:
        canvas.note(told, (x[at], max(events[at], others[at])), (-2, 3), colour=INK)
    else:
        canvas.note(told, (x[at], (events[at] + others[at]) / 2), (4, 0), colour=INK)
    return f"Kolmogorov-Smirnov gap of {view.labels[view.lead]}"


def _binned(starts: Floats, shares: Floats, edges: Floats) -> Floats:
    """The shares between the edges. With many stops, a stretch that straddles an edge is split pro rata."""
    if starts.size < 2 * edges.size:
        return np.histogram(starts, edges, weights=shares)[0]
    return np.diff(np.interp(edges, starts, np.cumsum(shares) - shares))


def scores(canvas: Canvas, result: Evaluation) -> str:
    """The distribution of one model's scores among the events and among the non-events."""
    view, words = canvas.view, canvas.view.words
    model, safer = result.models[view.lead], view.lead in result.settings.higher_is_safer
    stops, order = model.stops, slice(None, None, -1 if safer else 1)
    needs(result.scored, "scores")
    needs(len(stops.cutoff) > 2, _SPREAD)
    # From each stop to the next lie the rows by which the upper side of the split shrinks.
    starts = np.array(stops.cutoff, float)[order][:-1]
    others, events = (-np.diff(side[order]) for side in ((stops.tn, stops.fn) if safer else (stops.fp, stops.tp)))
    below = np.cumsum(others / (others.sum() or 1) + events / (events.sum() or 1))
    low, high = starts[below.searchsorted(below[-1] * np.array([_TAIL, 1 - _TAIL]))]
    low, high = (low, high) if low < high else starts[[0, -1]]
    bins = int(np.clip(min(np.sqrt(result.rows) / 2, 2 * starts.size), 10, _BINS))
    # The scores of a rare event crowd near 0.
    crowded = (
        view.lead not in view.settings.levels and low > 0 and starts[below.searchsorted(below[-1] / 2)] < high / 15
    )
    edges = (np.geomspace if crowded else np.linspace)(low, high, bins + 1)
    if not crowded and (starts == starts.round()).all():  # bins of uneven numbers of whole points would zigzag
        width = np.ceil((high - low) / bins)
        edges = low - 0.5 + width * np.arange((high - low) // width + 2)
    canvas.ax.set_xscale("log" if crowded else "linear")
    for held, label, pen in ((others, words.others, Pen(GREY)), (events, words.events, view.pens[view.lead])):
        if held.any():
            canvas.steps(edges, _binned(starts, held / held.sum(), edges), pen, label)
    canvas.x(
        f"score (higher is {'safer' if safer else 'riskier'}{', log scale' if crowded else ''})",
        formatting.tick,
        (edges[0], edges[-1]),
    )
    if levels := view.settings.levels.get(view.lead):
        canvas.x_names(range(1, len(levels) + 1), levels)
    canvas.y("share of each")
    policy = model.policy if view.settings.monitored else advised_policy(result, view.lead)
    if policy and policy.cutoff is not None and low <= policy.cutoff <= high:
        canvas.upright(policy.cutoff, f"cutoff {the_score(view.settings, view.lead, policy.cutoff)}")
    return f"Scores of {view.labels[view.lead]}"
