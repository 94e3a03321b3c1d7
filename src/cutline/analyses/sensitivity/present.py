"""The cutoffs, the profit and the leader at other payoffs."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.sensitivity import charts
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.render.columns import NUMBER, TEXT
from cutline.render.section import Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table("a payoff under which both kinds of mistake cost", ratio=NUMBER.headed("loss-to-gain ratio"), winner=TEXT)
def sensitivity(result: Evaluation) -> Rows:
    """Each model's cutoff and profit, and the winner, at other ratios of loss to gain."""
    for scenario in result.sensitivity.scenarios if result.sensitivity else ():
        for name, outcome in scenario.models.items():
            yield {"ratio": scenario.ratio, "model": name, **vars(outcome), "winner": scenario.winner == name}


def _lead(view: View, result: Evaluation) -> str:
    found = result.sensitivity
    if found is None or found.ratio is None:
        return ""
    ratio, (first, *_, last) = found.ratio, found.scenarios
    assumed = f"The payoff puts the loss on a miss at {formatting.significant(ratio)} times that on a false alarm."
    between = f"from {formatting.significant(first.ratio, 2)} to {formatting.significant(last.ratio, 2)}"
    if near := found.nearest_switch:
        below, above = view.labels[near.below], view.labels[near.above]
        return f"{assumed} The lead passes from {below} to {above} at a ratio of {formatting.significant(near.ratio)}."
    if len(first.models) > 1:
        winner = next((scenario.winner for scenario in found.scenarios if scenario.winner), None)
        holds = f"No model overtakes {view.labels[winner]}" if winner else "The models tie"
        return f"{assumed} {holds} at ratios {between}."
    profits = [formatting.money(outcome.profit) for scenario in (first, last) for outcome in scenario.models.values()]
    whose = f"the profit of {view.labels[next(iter(first.models))]}" if len(result.models) > 1 else "profit"
    return f"{assumed} As that goes {between}, {whose} goes from {' to '.join(profits)}."


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    found, settings = result.sensitivity, result.settings
    if not (found and found.scenarios and result.both_classes):
        return
    several = len(found.scenarios[0].models) > 1
    leaders = [row for row in sensitivity.rows(result) if row["winner"]]
    rows = [row | {"tone": "chosen" if row["ratio"] == found.ratio else ""} for row in leaders]
    chosen = result.chosen
    richer = bool(chosen and chosen.model and not chosen.one_cutoff)
    keys = [
        "ratio",
        *["model"] * several,
        *["cutoff"] * (bool(result.scored) and not richer),
        "approval_rate",
        "profit",
    ]
    fixed = richer or (settings.cutoff and not (chosen and chosen.kind == "cutoff")) or settings.objective is not PROFIT
    title = (
        f"The leader at each ratio, with {'rules' if richer else 'cutoffs'} as they stand"
        if fixed
        else "The best policy at each ratio"
    )
    note = "A lead here is not tested: it may be smaller than the noise." if several else ""
    grids = view.grid(sensitivity, keys, rows=rows, title=title)
    yield Section("Other payoffs", _lead(view, result), view.draw(charts.sensitivity), grids, note)


PRESENTATION = Presentation(sections=(_section,), tables=(sensitivity,), charts=(charts.sensitivity,))
