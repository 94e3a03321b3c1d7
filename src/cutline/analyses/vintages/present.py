"""Which vintages the figures describe, and their curves."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.vintages import charts
from cutline.analyses.vintages.compute import VintageCurve, Vintages, young_against_old
from cutline.core import formatting
from cutline.core.maturity import Maturity
from cutline.render.columns import COUNT, PERCENT, TEXT
from cutline.render.section import ASSUMED, Grid, Presentation, Remark, Row, Rows, Section, table
from cutline.render.view import PAGE_ROWS, View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_MARKS = {f"at_{percent}": percent for percent in (25, 50, 75, 100, 150, 200)}


def _curves(result: Evaluation) -> Iterator[tuple[Row, VintageCurve]]:
    found = result.vintages
    for by, curves in (("period", found.by_period), ("score", found.by_score)) if found else ():
        for curve in curves:
            yield {"by": by, "group": curve.group, "rows": curve.rows}, curve


def _marked_ages(maturity: Maturity) -> dict[str, int]:
    return {key: maturity.age_at(math.ceil(maturity.steps * percent / 100)) for key, percent in _MARKS.items()}


@table("maturity", by=TEXT, group=TEXT, age=COUNT)
def vintages(result: Evaluation) -> Rows:
    """The events so far at each age, in the horizon's months or days, by period and by band of the first score."""
    for named, curve in _curves(result):
        for age, events, rate in zip(curve.ages, curve.events, curve.event_rates, strict=True):
            yield named | {"age": age, "events": events, "event_rate": rate}


@table("maturity", by=TEXT, group=TEXT, **dict.fromkeys(_MARKS, PERCENT))
def vintage_triangle(result: Evaluation) -> Rows:
    """A line for each of those curves, with its event rate at about 25% to 200% of the horizon."""
    marked = _marked_ages(result.settings.maturity) if result.settings.maturity else {}
    for named, curve in _curves(result):
        rates = dict(zip(curve.ages, curve.event_rates, strict=True))
        yield named | {key: rates[age] for key, age in marked.items() if age in rates}


def the_vintages(result: Evaluation) -> str:
    found, maturity = result.vintages, result.settings.maturity
    if not (found and maturity):
        return ""
    span = f"vintage {found.first}" if found.first == found.last else f"vintages {found.first} to {found.last}"
    young = result.origin.too_young
    others = f"Too young to have one: {formatting.plural(young, 'row')}." if young else "No row is too young."
    return f"Outcomes are those of the {span}, at least {maturity.in_words} old on {maturity.as_of}. {others}"


def _lead(result: Evaluation, found: Vintages) -> str:
    if found.young is None:
        reason = "There is not enough evidence" if result.origin.too_young else "There are no young cases"
        return f"{reason} to set young vintages against old ones."
    run = "run" if found.young.worse else "are not shown to run"
    return f"Young vintages {run} worse than old ones at the same age: {young_against_old(result, found.young)}."


def _triangle(view: View, maturity: Maturity, by: str, heading: str, title: str) -> list[Grid]:
    keys = {age: key for key, age in _marked_ages(maturity).items()}
    columns = {key: PERCENT.headed(f"{age}{maturity.horizon[-1]}") for age, key in keys.items()}
    every = [row for row in view.rows(vintage_triangle) if row["by"] == by]
    shown = every if view.roomy else every[-PAGE_ROWS:]
    headed = replace(vintage_triangle, columns={"group": TEXT.headed(heading), **columns})
    note = f"The last {len(shown)} of {len(every):,}." if len(shown) < len(every) else ""
    return view.grid(headed, ["group", "rows", *columns], rows=shown, title=title, note=note)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if (found := result.vintages) and (maturity := result.settings.maturity):
        title, model = f"Share of {view.words.events} by age", view.labels[result.settings.score[0]]
        grids = [
            *_triangle(view, maturity, "period", "vintage", f"{title} and vintage"),
            *_triangle(view, maturity, "score", "score", f"{title} and {model}, among cases old enough"),
        ]
        note = "A curve ends at the age that all its cases have reached."
        yield Section("Vintages", _lead(result, found), view.draw(*_CHARTS), grids, note)


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    yield Remark(ASSUMED, the_vintages(result))


_CHARTS = (charts.vintages, charts.vintages_by_score)
PRESENTATION = Presentation(sections=(_section,), tables=(vintages, vintage_triangle), charts=_CHARTS, remarks=_remarks)
