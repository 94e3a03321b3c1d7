"""The strategy table and its section: the cutoffs near the advice, and what moving to another would do."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.decision.cutoff_table import CutoffTable, Strategy
from cutline.analyses.decision.window import Window, window_of
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.core.words import amount, the_score
from cutline.render.columns import MONEY
from cutline.render.section import Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_FORBIDDEN_LINES = 4
"""On either side of those that the limits allow."""
_SAME_LINE = 0.001
"""Of the window: any closer, and a line would look like the policy's own twice."""


@table("scores", loss=MONEY)
def strategy(result: Evaluation) -> Rows:
    """The passed book at every 5% of approval, more finely where few are flagged, and at the best and given cutoffs."""
    for name, model in result.models.items():
        for row in model.strategy:
            found = {"model": name, **vars(row), "allowed": row.allowed if result.settings.limits else None}
            own = (
                model.policy
                and not model.policy.capacity
                and abs(row.approval_rate - float(model.policy.approval_rate)) < 1e-9
            )
            if model.policy and own:
                found |= {
                    "cutoff": model.policy.cutoff,
                    "allowed": model.policy.feasible if model.policy.limits else None,
                }
            yield found


def _the_trade(view: View, result: Evaluation) -> str:
    """What passing about ten points more would do or, where few are flagged, flagging twice as many."""
    model, window = result.models[view.lead], window_of(view, result)
    if not model.strategy:
        return ""
    start = 1 - window.reach / 3 if window.zoomed else 0.7
    if policy := advised_policy(result, view.lead):
        start = float(policy.approval_rate)
    here = min(model.strategy, key=lambda row: abs(row.approval_rate - start))
    aim = here.approval_rate + (0.1 if here.approval_rate < 0.9 else here.approval_rate - 1)
    others = [row for row in model.strategy if row is not here and row.approval_rate]
    if not others:
        return ""
    there = min(others, key=lambda row: abs(row.approval_rate - aim))
    said = f"With {view.labels[view.lead]}, {_the_move(view, here, there)}"
    if here.profit is not None and there.profit is not None:
        change = there.profit - here.profit
        said += f" and earns {amount(view.settings, abs(change))} {'more' if change > 0 else 'less'}"
    if result.unlabelled:
        said += " on the rows with an outcome"
    return f"{said}." if there.allowed else f"{said}, outside the limits."


def _the_move(view: View, here: Strategy, there: Strategy) -> str:
    """A lender speaks of those who pass, and anyone else of those who are flagged."""
    words = view.words
    if words.counts_passed:
        verb, effect, rates = words.passing, words.bad_rate, (here.bad_rate, there.bad_rate)
        before, after = (formatting.percent(row.approval_rate) for row in (here, there))
    else:
        verb, effect, rates = words.flagging, f"share of {words.events} caught", (here.recall, there.recall)
        before, after = (formatting.count(row.flagged) for row in (here, there))
    known = [formatting.percent(rate) for rate in rates if rate is not None]
    if len(known) > 1 and known[0] == known[1]:
        return f"{verb.doing} {after} in place of {before} leaves the {effect} at {known[0]}"
    change = f"from {known[0]} to {known[1]}" if len(known) > 1 else f"to {''.join(known)}"
    return f"{verb.doing} {after} in place of {before} takes the {effect} {change}"


def _the_choice(result: Evaluation) -> str:
    """How firm the recommended cutoff is, and how far its apparent profit overstates."""
    model = result.models.get(result.recommended or "")
    if model is None or model.best is None:
        return ""
    best, (low, high) = model.best, model.best.cutoff_range
    start, top = (the_score(result.settings, result.recommended, cutoff, model.cutoff_digits) for cutoff in (low, high))
    top = "any higher one" if high is None else top
    breaks_limit = not best.capacity and _range_breaks_limit(model.stops, low, high)
    beyond = ", though some miss a limit on these rows" if breaks_limit else ""
    text = f"Cutoffs from {start} to {top} cannot be told from the best{beyond}." if low != high else ""
    apparent, honest = formatting.money(best.profit.value), formatting.money(best.honest_profit.value)
    if apparent != honest:
        earns = amount(result.settings, best.profit.value)
        text += f" On these very rows the best earns {earns}; the honest {honest} allows for having tuned it on them."
    return text.strip()


def _range_breaks_limit(stops: CutoffTable, low: float | None, high: float | None) -> bool:
    ends = [math.inf if cutoff is None else cutoff for cutoff in (low, high, *stops.cutoff)]
    return any(ends[0] <= at <= ends[1] and not fine for at, fine in zip(ends[2:], stops.allowed, strict=True))


def _lines(view: View, result: Evaluation, window: Window, every: list[Row]) -> list[Row]:
    """One model's lines in the window, without those far outside the limits, and with that of the advice marked."""
    policy = None if result.settings.capacity else advised_policy(result, every[0]["model"])
    rows = []
    for row in every:
        gap = abs(row["approval_rate"] - float(policy.approval_rate)) if policy else 1.0
        if gap < 1e-9:
            rows.append(row | {"tone": "chosen"})
        elif gap > _SAME_LINE * window.reach and 1 - row["approval_rate"] <= window.reach + 1e-9:
            rows.append(row | {"tone": "aside" if row["allowed"] is False else ""})
    if open_to := [place for place, row in enumerate(rows) if row["tone"] != "aside" and row["flagged"]]:
        first, last = open_to[0] - _FORBIDDEN_LINES, open_to[-1] + _FORBIDDEN_LINES
        richest = max(rows, key=lambda row: row["profit"] or 0) if result.settings.payoff else None
        rows = [row for place, row in enumerate(rows) if first <= place <= last or row is richest]
    return rows if view.words.counts_passed else rows[::-1]


def strategy_section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (result.has_scales and result.both_classes and (lead := _the_trade(view, result))):
        return
    window, every, rows = window_of(view, result), view.rows(strategy), list[Row]()
    for name in view.models:
        if own := [row for row in every if row["model"] == name]:
            rows += _lines(view, result, window, own)
    amounts = ("bad_rate_by_amount", "exposure") if view.words.counts_passed else ("value_recall",)
    asked = (metric.name for metric in result.settings.amount_metrics)
    along = "approval_rate" if view.words.counts_passed else "flagged"
    loss = "loss" if view.words.counts_passed else f"cost of missed {view.words.events}"
    keys = ("cutoff", along, view.axis.name, *view.words.rates, *amounts, *asked, "loss", "profit", "allowed")
    notes = ["These are apparent figures, for these rows."]
    if result.settings.capacity:
        notes.append("Each is for a cutoff alone, with no capacity to hold it back.")
    if window.zoomed or any(row["allowed"] is False for row in every):
        notes.append('The table "strategy" also has the cutoffs far from these.')
    grids = view.grid_each(strategy.typed(loss=MONEY.headed(loss)), keys, "Cutoffs of", rows=rows, note=" ".join(notes))
    choice = _the_choice(result)
    advised = result.chosen is None or result.chosen.one_cutoff
    yield Section("Strategy", lead, grids=grids, note=choice, summary=[choice] if advised else [])
