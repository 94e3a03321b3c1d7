"""A few cutoffs side by side, and the way from them to a payoff."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.trade_offs import charts
from cutline.analyses.trade_offs.compute import TradeOff
from cutline.analyses.trade_offs.round_cutoffs import USUAL_CUTOFF
from cutline.core import formatting
from cutline.core.privacy import APART
from cutline.core.round_numbers import roundest
from cutline.render.columns import COUNT, TEXT, Column
from cutline.render.section import Drawing, Grid, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_RATES = ("recall", "precision", "specificity", "npv", "accuracy", "flag_rate", "approval_rate", "bad_rate")
_COST = Column(formatting.rough_count)
_COUNTS = {"tp": "caught", "fn": "missed", "fp": "false alarms"}
_WIDE = 0.01
"""Intervals at least this wide say all that they can in whole percents. If all are narrower, a note will do."""


@table(
    "a score with no cutoff, payoff or metric to maximize",
    best_from=_COST.headed("best from a cost of"),
    best_to=_COST.headed("best up to a cost of"),
)
def trade_offs(result: Evaluation) -> Rows:
    """A few round cutoffs, each with the costs of a miss, in false alarms, at which it is the best of them."""
    for name, model in result.models.items():
        for line in model.trade_offs:
            policy = line.policy
            rates = {key: policy.metrics[key] for key in _RATES}
            costs = {"best_from": line.best_from, "best_to": line.best_to}
            yield {"model": name, "cutoff": policy.cutoff, **cell_columns(policy), **rates, **costs}


def _leads(view: View, result: Evaluation) -> bool:
    """Whether the first screen is theirs, as it is not where grades are judged or the score is in doubt."""
    model = result.models[view.lead]
    critical = any(finding.severity == "critical" and finding.bears_on_decision for finding in result.findings)
    return bool(model.trade_offs) and not (model.grades or critical)


def first_grids(view: View, result: Evaluation) -> list[Grid]:
    if not _leads(view, result):
        return []
    (grid,) = _side_by_side(view, result, view.lead)
    cutoff = f"cutoff of {view.labels[view.lead]}" if result.comparisons else "cutoff"
    restated = "Rates and costs are for the population." if result.settings.prevalence else ""
    note = " ".join(filter(None, [_to_a_payoff(view, result), restated, grid.note]))
    return [replace(grid, title="", headings=[cutoff, *grid.headings[1:]], note=note)]


def first_charts(view: View, result: Evaluation) -> list[Drawing]:
    return view.draw(charts.trade_offs) if _leads(view, result) else []


def _side_by_side(view: View, result: Evaluation, name: str, *, folded: bool = False) -> list[Grid]:
    """It keeps within 80 characters: where the rates need more room, the misses give way, then an interval."""
    rows: list[Row] = [row | {"best_if": _the_costs(row)} for row in view.rows(trade_offs) if row["model"] == name]
    rates = [key for key in view.words.rates if key in _RATES]
    shown = [row[key] for row in rows for key in rates[:2] if row[key].value is not None]
    widths = [rate.interval[1] - rate.interval[0] for rate in shown]
    is_sharp = max(widths) < _WIDE
    is_rough = all(width >= _WIDE for rate, width in zip(shown, widths, strict=True) if _is_middling(rate.value))
    counts = [key for key in _COUNTS if key != "fn" or is_sharp or (is_rough and len(rates) < 3)]
    columns = {key: COUNT.headed(heading) for key, heading in _COUNTS.items()}
    columns["best_if"] = TEXT.headed("best if a miss costs")
    if is_rough and not is_sharp:
        columns |= {key: replace(view.common[key], style=_whole_percent) for key in rates[:2]}
    names = " or ".join(map(view.heading, rates[:2]))
    with_intervals = rates[:2] if is_rough or len(rates) < 3 else rates[:1]
    return view.grid(
        trade_offs.typed(**columns),
        ["cutoff", *counts, *rates, "best_if"],
        rows=rows,
        intervals=() if is_sharp else with_intervals,
        note=f"No interval of {names} is wider than {formatting.points(max(widths))}." if is_sharp else "",
        title=f"Cutoffs of {view.labels[name]}, side by side",
        folded=folded,
    )


def _is_middling(share: float) -> bool:
    return 0.01 <= share <= 0.99


def _whole_percent(share: float | None) -> str:
    """Or finer, where that would show a share as none or all."""
    return f"{100 * share:.0f}%" if share is not None and _is_middling(share) else formatting.percent(share)


def _the_costs(row: Row) -> str:
    least, most = row["best_from"].value, row["best_to"].value
    if least is None:
        return "never"
    if most is None:
        return f"over {_COST.style(least)}"
    return f"{_COST.style(least)} to {_COST.style(most)}" if least else f"under {_COST.style(most)}"


def _to_a_payoff(view: View, result: Evaluation) -> str:
    cost = _an_example_cost(result.models[view.lead].trade_offs)
    return (
        f'Costs are in false alarms. If a miss costs {cost:g} of them, give payoff="fn=-{cost:g},fp=-1" to get the '
        "best cutoff of all."
    )


def _an_example_cost(lines: tuple[TradeOff, ...]) -> float:
    """A round one at which a cutoff in the middle is the best."""
    ranges = [(line.best_from.value, line.best_to.value) for line in lines]
    costs = [roundest(least, most) for least, most in ranges if least is not None and most is not None]
    return costs[len(costs) // 2] if costs else 5


def _at_the_usual_cutoff(view: View, result: Evaluation) -> str:
    """What accuracy hides there, where that is most of the events."""
    model = result.models[view.lead]
    policy = next((line.policy for line in model.trade_offs if line.policy.cutoff == USUAL_CUTOFF), None)
    if not (policy and model.calibration and float(policy.recall) < 0.5 and float(result.event_rate) < 0.5):
        return ""
    counts, constant = policy.real_counts, result.baselines["pass_everyone"].accuracy
    opening = f"For {view.labels[view.lead]}, the" if len(result.models) > 1 else "The"
    return (
        f"{opening} usual cutoff, 0.5, is {formatting.percent(policy.accuracy.value)} accurate but misses "
        f"{formatting.count(counts.fn)} of {formatting.count(counts.tp + counts.fn)} {view.words.events}. "
        f"{view.words.passing.doing.capitalize()} everyone is {formatting.percent(constant.value)} accurate."
    )


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    names = [name for name in view.foremost if result.models[name].trade_offs]
    if not names:
        if result.rows < 2 * APART and result.both_classes and result.has_scales and not result.policies:
            lead = "On so few rows a table of cutoffs would single out cases. For the counts at one, give cutoff."
            yield Section("Trade-offs", lead, summary=[lead])
        return
    grids = [grid for name in names for grid in _side_by_side(view, result, name, folded=name != names[0])]
    costs = ("best_from", "best_to")
    keys = ("cutoff", "recall", "precision", "specificity", "npv", "accuracy", *costs)
    grids += view.grid_each(trade_offs, keys, "More on the cutoffs of", intervals=keys, folded=True)
    view = view.about(names[0])
    usual = _at_the_usual_cutoff(view, result)
    lead = usual or "Which cutoff is best depends on what a miss costs against a false alarm."
    summary = [usual] if _leads(view, result) else []
    yield Section("Trade-offs", lead, grids=grids, note=_to_a_payoff(view, result), summary=summary)


PRESENTATION = Presentation(sections=(_section,), tables=(trade_offs,), charts=(charts.trade_offs,))
