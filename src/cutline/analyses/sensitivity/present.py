"""The cutoffs, the profit and the leader at other payoffs."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.decision.earnings import sizes_differ
from cutline.analyses.options.records import RICHER
from cutline.analyses.sensitivity import charts
from cutline.analyses.sensitivity.compute import Sensitivity, the_rival, the_switch
from cutline.analyses.verdict.leaks import who_is_set_aside
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.words import amount
from cutline.render.columns import MONEY_GAIN, NUMBER, TEXT
from cutline.render.section import Concern, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a payoff under which both kinds of mistake cost",
    ratio=NUMBER.headed("loss-to-gain ratio"),
    winner=TEXT,
    rival=TEXT.headed("surely better"),
    rival_gain=MONEY_GAIN.headed("by"),
)
def sensitivity(result: Evaluation) -> Rows:
    """Each model's cutoff and profit at other ratios of loss to gain, who leads on these rows, and any sure rival."""
    for scenario in result.sensitivity.scenarios if result.sensitivity else ():
        for name, outcome in scenario.models.items():
            row: Row = {"ratio": scenario.ratio, "model": name, **vars(outcome), "winner": scenario.winner == name}
            row["flag_rate"] = 1 - outcome.approval_rate
            beaten = scenario.rival and name == result.lead
            yield row | ({"rival": scenario.rival, "rival_gain": scenario.rival_gain} if beaten else {})


def _lead(view: View, result: Evaluation) -> str:
    found = result.sensitivity
    if found is None or found.ratio is None:
        return ""
    ratio, (first, *_, last) = found.ratio, found.scenarios
    assumed = f"The payoff puts the loss on a miss at {formatting.significant(ratio)} times that on a false alarm."
    between = f"from {formatting.significant(first.ratio, 2)} to {formatting.significant(last.ratio, 2)}"
    if not result.scored and len(first.models) > 1:
        winner = next((scenario.winner for scenario in found.scenarios if scenario.winner), None)
        holds = f"On these counts no table overtakes {view.labels[winner]}" if winner else "The tables tie"
        return f"{assumed} {the_switch(result) or f'{holds} at ratios {between}.'}"
    name = _followed(view, found)
    profits = " to ".join(amount(result.settings, scenario.models[name].profit) for scenario in (first, last))
    whose = f"the profit of {view.labels[name]}" if len(result.models) > 1 else "profit"
    said = f"{assumed} As that goes {between}, {whose} goes from {profits}."
    chosen = result.chosen
    tested = len(first.models) > 1 and chosen and chosen.model and chosen.kind not in RICHER
    if tested and not found.nearest_rival:
        return f"{said} At none of those ratios is another model shown to earn more."
    return said


def _followed(view: View, found: Sensitivity) -> str:
    """The recommended model, unless its profit could not be worked out."""
    names = list(found.scenarios[0].models)
    return view.lead if view.lead in names else names[0]


def _rows(view: View, result: Evaluation, found: Sensitivity) -> list[Row]:
    """One model's line at each ratio or, among confusion matrices, the leader's."""
    name, rows = _followed(view, found), []
    scenarios = {scenario.ratio: scenario for scenario in found.scenarios}
    for row in sensitivity.rows(result):
        if row["model"] == name if result.scored else row["winner"]:
            factor = row["ratio"] / (found.ratio or 1)
            if said := the_rival(result, scenarios[row["ratio"]]):
                row["concern"] = Concern(said, gravity=-abs(math.log(factor)))
            rows.append(row | {"tone": "chosen" if factor == 1 else ""})
    return rows


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    found, settings = result.sensitivity, result.settings
    if not (found and found.scenarios and result.both_classes):
        return
    several = len(found.scenarios[0].models) > 1
    chosen = result.chosen
    richer = bool(chosen and chosen.model and not chosen.one_cutoff)
    shown = {"ratio": True, "model": several, "cutoff": result.scored and not richer}
    keys = [*(key for key, wanted in shown.items() if wanted), view.axis.name, "profit", "rival", "rival_gain"]
    fixed = richer or (settings.cutoff and not (chosen and chosen.kind == "cutoff")) or settings.objective is not PROFIT
    title = (
        f"At each ratio, with {'rules' if richer else 'cutoffs'} as they stand"
        if fixed
        else "The best policy at each ratio"
    )
    note = "The gaps in the chart may be smaller than the noise." if several else ""
    note += (
        f" Profits are for {formatting.count(result.weight)} rows, as in the first table."
        if sizes_differ(result)
        else ""
    )
    grids = view.grid(sensitivity, keys, rows=_rows(view, result, found), intervals=["rival_gain"], title=title)
    lead = f"{_lead(view, result)} {who_is_set_aside(result)}".strip()
    yield Section("Other payoffs", lead, view.draw(charts.sensitivity), grids, note)


PRESENTATION = Presentation(sections=(_section,), tables=(sensitivity,), charts=(charts.sensitivity,))
