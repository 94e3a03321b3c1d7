"""Charts of the decision: what each cutoff earns, which model wins, and how that hangs on the payoff."""

import numpy as np

from cutline.core import figures
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.policy import Policy
from cutline.findings.words import words_for
from cutline.results.evaluation import Result
from cutline.views.charts.canvas import Canvas, Style, number, share
from cutline.views.charts.cast import INK, MUTED, Cast, Pen, shortened
from cutline.views.charts.registry import chart, needs

_ZOOMS = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5)


def reach(cast: Cast, result: Result) -> float:
    """How much of the axis to show. Where only a sliver of the rows is flagged, all that matters is near it."""
    flagged = [float(policy.flag_rate) for policy in result.policies.values()]
    if cast.lending or not any(flagged):
        return 1.0
    return next((zoom for zoom in _ZOOMS if zoom >= 5 * max(flagged)), 1.0)


def _ticks(metric: Metric) -> Style:
    return share if metric.percent else number


def _along_cutoffs(canvas: Canvas, result: Result, metric: Metric) -> str:
    """A metric at every cutoff, with each model's policy and the stretch that the limits forbid."""
    cast, end = canvas.cast, reach(canvas.cast, result)
    canvas.x(cast.heading(cast.axis.name), span=(0, end))
    seen = []
    for name in cast.models:
        counts = result.models[name].stops.counts
        x, y = cast.axis(counts), metric(counts)
        canvas.model(name, x, y)
        seen.append(y[np.isfinite(y) & (x <= end)])
    values = np.concatenate(seen)
    needs(values.size, f"rows on which {metric.label} is defined")
    low, high = min(0, values.min()), max(0, values.max())
    if metric is PROFIT and high > 0:  # deep losses at hopeless cutoffs would flatten the peak
        low = max(low, min(-high / 2, 1.2 * min(float(policy.profit) for policy in result.policies.values())))
    pad = (high - low) or 1
    canvas.y(cast.heading(metric.name), _ticks(metric), (low - 0.03 * pad * (low < 0), high + 0.14 * pad))
    lead = result.models[cast.lead]
    differ = result.feasible and len(cast.models) > 1 and any(b.metric.needs_outcomes for b in result.settings.bounds)
    whose = f" for {shortened(cast.labels[cast.lead], 30)}" * differ
    canvas.shade(cast.axis(lead.stops.counts), ~np.array(lead.stops.allowed), f"outside the limits{whose}")

    def place(policy: Policy) -> tuple[float, float]:
        return float(policy.metrics[cast.axis.name]), float(policy.metrics[metric.name])

    for name in cast.models:
        if policy := result.models[name].policy:
            canvas.dots(*place(policy), cast.pens[name], 8 if name == cast.lead else 5.5)
    if lead.best and lead.policy and place(lead.best) != place(lead.policy) and place(lead.best)[0] <= end:
        canvas.dots(*place(lead.best), cast.pens[cast.lead], 6, hollow=True)
        canvas.key(f"best cutoff, {figures.score(lead.best.cutoff, lead.cutoff_digits)}", cast.pens[cast.lead], "ring")
    if lead.policy:
        at = place(lead.policy)[0]
        role = "nearest cutoff" if lead.policy is lead.nearest else "cutoff" if lead.policy is lead.best else "given"
        told = f"{role} {figures.score(lead.policy.cutoff, lead.cutoff_digits)}: " if 0 < at < 1 else ""
        words = words_for(result.settings)
        canvas.upright(at, f"{told}{figures.percent(at)} {(words.passing if cast.lending else words.flagging).done}")
    label = cast.heading(metric.name)
    return f"{label[0].upper()}{label[1:]} at every cutoff, on these rows"


@chart("evaluation")
def profit(canvas: Canvas, result: Result) -> str:
    """Profit at every cutoff, with the chosen one and the region that the limits forbid."""
    needs(result.settings.payoff, "a payoff")
    return _along_cutoffs(canvas, result, PROFIT)


@chart("evaluation")
def metric(canvas: Canvas, result: Result, name: str | None = None) -> str:
    """Any cutoff metric at every cutoff: by default the one to maximize, or else the bad rate or recall."""
    settings = result.settings
    usual = settings.objective or find_metric("bad_rate" if canvas.cast.lending else "recall")
    wanted = find_metric(name, settings.beta) if name else usual
    needs(wanted is not PROFIT or settings.payoff, "a payoff")
    return _along_cutoffs(canvas, result, wanted)


@chart("evaluation", "matrix")
def earnings(canvas: Canvas, result: Result) -> str:
    """What each model should earn, beside giving everyone the same decision."""
    needs(result.settings.payoff, "a payoff")
    cast, words = canvas.cast, words_for(result.settings)
    rows = [(cast.labels[name], result.policies[name].expected_profit, cast.pens[name]) for name in cast.models]
    rows += [(f"{words.baseline(name).do} all", policy.profit, Pen(MUTED)) for name, policy in result.baselines.items()]
    canvas.rows([label for label, _, _ in rows])
    canvas.x("profit", number)
    for row, (_, found, pen) in enumerate(rows):
        canvas.intervals({row: found}, pen)
    for row, (_, found, _) in enumerate(rows):
        canvas.note(figures.money(found.value), (float(found), row), (0, 4), colour=INK)
    return f"Profit, with its {share(result.settings.confidence)} interval"


@chart("evaluation", "matrix")
def rates(canvas: Canvas, result: Result) -> str:
    """Accuracy, recall, precision and specificity at each model's cutoff."""
    cast, keys = canvas.cast, ("accuracy", "recall", "precision", "specificity")
    names = needs([name for name in cast.models if name in result.policies], "a cutoff")
    canvas.rows(keys)
    canvas.x("", span=(0, 1))
    for place, name in enumerate(names):
        shift = 0.6 * ((place + 0.5) / len(names) - 0.5)
        found = result.policies[name].metrics
        canvas.intervals({row + shift: found[key] for row, key in enumerate(keys)}, cast.pens[name])
        canvas.key(cast.labels[name], cast.pens[name], "dot")
    return f"Rates, with {share(result.settings.confidence)} intervals"


@chart("evaluation", "matrix")
def challengers(canvas: Canvas, result: Result) -> str:
    """Each challenger's gain over the champion, in the measure that the verdict rests on."""
    cast = canvas.cast
    found = [c for c in result.comparisons if c.challenger in cast.models and c.gain.value is not None]
    measure = needs(found, "a challenger whose gain is defined")[0].measure
    canvas.rows([cast.labels[c.challenger] for c in found])
    canvas.x(f"gain in {cast.heading(measure)}", number if measure == "roc_auc" else _ticks(find_metric(measure)))
    for row, comparison in enumerate(found):
        canvas.intervals({row: comparison.gain}, cast.pens[comparison.challenger])
    canvas.ax.update_datalim([(0, 0)])
    canvas.upright(0, "no gain")
    return f"Gain over {cast.labels[found[0].champion]}, with its {share(result.settings.confidence)} interval"


@chart("evaluation", "matrix")
def sensitivity(canvas: Canvas, result: Result) -> str:
    """Each model's profit at other ratios of loss to gain, less the champion's if there are several."""
    cast, found = canvas.cast, needs(result.sensitivity, "a payoff with both a loss and a gain")
    scenarios = needs(found.scenarios, "a payoff with both a loss and a gain")
    names = needs([name for name in cast.models if name in scenarios[0].models], "a model that meets the limits")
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
    canvas.x_names(np.log(ticks).tolist(), [number(tick) for tick in ticks])
    canvas.y("difference in profit" if several else "profit", number)
    canvas.upright(np.log(found.ratio or 1), f"assumed: {figures.significant(found.ratio)}")
    return f"Profit against {cast.labels[names[0]]} at other payoffs" if several else "Profit at other payoffs"
