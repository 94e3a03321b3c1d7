"""Charts of what each cutoff earns and does."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.decision.earnings import per_case, sizes_differ
from cutline.analyses.decision.window import window_of
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.policy import Policy
from cutline.core.words import the_score
from cutline.render.palette import INK, MUTED, Pen
from cutline.render.section import needs

if TYPE_CHECKING:
    from cutline.render.canvas import Canvas
    from cutline.result import Evaluation


def ticks_of(metric: Metric) -> formatting.Style:
    return formatting.percent_tick if metric.percent else formatting.tick


def _along_cutoffs(canvas: Canvas, result: Evaluation, metric: Metric) -> str:
    """A metric at every cutoff, with each model's policy and the stretch that the limits forbid."""
    needs(result.scored, "scores")
    view, window = canvas.view, window_of(canvas.view, result)
    axis, (start, end) = window.axis, window.span
    canvas.x(view.heading(axis.name), ticks_of(axis), window.span)
    seen = []
    for name in view.models:
        counts = result.models[name].stops.counts
        x, y = axis(counts), metric(counts)
        canvas.model(name, x, y)
        seen.append(y[np.isfinite(y) & (start <= x) & (x <= end)])
    chosen = result.chosen
    richer = chosen.policy if chosen and chosen.model == view.lead and not chosen.one_cutoff else None
    if richer and (height := richer.metrics[metric.name].value) is not None:
        seen.append(np.array([height]))
    values = np.concatenate(seen)
    needs(values.size, f"rows on which {metric.label} is defined")
    low, high = min(0, values.min()), max(0, values.max())
    if metric is PROFIT and high > 0:  # deep losses at hopeless cutoffs would flatten the peak
        low = max(
            low,
            min(-high / 2, 1.2 * min(((policy.profit.value or 0) for policy in result.policies.values()), default=0)),
        )
    pad = (high - low) or 1
    bottom = low - 0.03 * pad if low < 0 else low
    canvas.y(view.heading(metric.name), ticks_of(metric), (bottom, high + 0.14 * pad))
    lead = result.models[view.lead]
    differ = result.feasible and len(view.models) > 1 and any(b.metric.needs_outcomes for b in result.settings.bounds)
    whose = f" for {view.labels[view.lead]}" if differ else ""
    whose = " without the capacity" if result.settings.capacity else whose
    along, known = axis(lead.stops.counts), np.array(lead.stops.known or True)
    barred = ~np.array(lead.stops.allowed) & known
    outside = f"{'one cutoff ' if richer else ''}outside the limits{whose}"
    why = [outside] if barred.any() else []
    why += [] if known.all() else ["too few outcomes"]
    canvas.shade(along, barred | ~known, ", or ".join(why))

    def place(policy: Policy) -> tuple[float, float]:
        return float(policy.metrics[axis.name]), float(policy.metrics[metric.name])

    for name in view.models:
        if policy := result.models[name].policy:
            canvas.dots(*place(policy), view.pens[name], 8 if name == view.lead else 5.5)
    if lead.best and lead.policy and place(lead.best) != place(lead.policy):
        canvas.dots(*place(lead.best), view.pens[view.lead], 6, hollow=True)
        canvas.key(
            f"best cutoff, {the_score(view.settings, view.lead, lead.best.cutoff, lead.cutoff_digits)}",
            view.pens[view.lead],
            "ring",
        )
    if chosen and richer:
        canvas.dots(*place(richer), Pen(INK), 8)
        canvas.key(chosen.name.replace(view.lead, view.labels[view.lead], 1), Pen(INK), "dot")
    if advised := advised_policy(result, view.lead):
        at = place(advised)[0]
        role = "nearest cutoff" if advised is lead.nearest else "cutoff" if advised is lead.best else "given"
        role = f"one {role}" if richer and advised is lead.best else role
        cutoff = the_score(view.settings, view.lead, advised.cutoff, lead.cutoff_digits)
        told = f"{role} {cutoff}: " if 0 < float(advised.flag_rate) < 1 else ""
        counted = view.words.passing if view.words.counts_passed else view.words.flagging
        canvas.upright(at, f"{told}{view.cell(axis.name, at).text} {counted.done}")
    label = view.heading(metric.name)
    alone = "; the lines leave out the capacity" if result.settings.capacity else ""
    which = "the cutoffs that matter" if window.zoomed else "every cutoff"
    return f"{formatting.capital(label)} at {which}, on these rows{alone}"


def profit(canvas: Canvas, result: Evaluation) -> str:
    """Profit at every cutoff, with the chosen one and the region that the limits forbid."""
    needs(result.settings.payoff, "a payoff")
    return _along_cutoffs(canvas, result, PROFIT)


def metric(canvas: Canvas, result: Evaluation, name: str | None = None) -> str:
    """Any cutoff metric at every cutoff: by default the one to maximize, or else the bad rate or recall."""
    settings = result.settings
    usual = settings.objective or find_metric("bad_rate" if canvas.view.words.counts_passed else "recall")
    wanted = find_metric(name, settings.beta) if name else usual
    needs(wanted is not PROFIT or settings.payoff, "a payoff")
    needs(not wanted.by_amount or result.models[canvas.view.lead].stops.amounts, "a column named as the exposure")
    return _along_cutoffs(canvas, result, wanted)


def earnings(canvas: Canvas, result: Evaluation) -> str:
    """What each model should earn, beside giving everyone the same decision."""
    needs(result.settings.payoff, "a payoff")
    view, words = canvas.view, canvas.view.words
    policies = [(view.labels[name], result.policies[name], view.pens[name]) for name in view.models]
    policies += [(f"{words.baseline(name).do} all", policy, Pen(MUTED)) for name, policy in result.baselines.items()]
    uneven = sizes_differ(result)
    rows = [(label, per_case(policy) if uneven else policy.expected_profit, pen) for label, policy, pen in policies]
    measure = "profit per case" if uneven else "profit"
    rows = needs([row for row in rows if row[1].value is not None], "a policy whose profit can be known")
    canvas.rows([label for label, _, _ in rows])
    canvas.x(measure, formatting.tick)
    for row, (_, found, pen) in enumerate(rows):
        canvas.intervals({row: found}, pen)
    for row, (_, found, _) in enumerate(rows):
        canvas.note(formatting.money(found.value), (float(found), row), (0, 4), colour=INK)
    return f"{measure.capitalize()}, with its {result.settings.level} interval"


def rates(canvas: Canvas, result: Evaluation) -> str:
    """Accuracy, recall, precision and specificity at each model's cutoff."""
    view, keys = canvas.view, ("accuracy", "recall", "precision", "specificity")
    names = needs([name for name in view.models if name in result.policies], "a cutoff")
    canvas.rows(keys)
    canvas.x("", span=(0, 1))
    for place, name in enumerate(names):
        shift = 0.6 * ((place + 0.5) / len(names) - 0.5)
        found = result.policies[name].metrics
        canvas.intervals({row + shift: found[key] for row, key in enumerate(keys)}, view.pens[name])
        canvas.key(view.labels[name], view.pens[name], "dot")
    return f"Rates, with {result.settings.level} intervals"
