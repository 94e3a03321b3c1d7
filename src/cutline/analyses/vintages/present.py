"""Which vintages the figures describe, and their curves."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.vintages import charts
from cutline.analyses.vintages.compute import VintageCurve, Vintages, young_against_old
from cutline.core import formatting
from cutline.core.maturity import Maturity
from cutline.render.columns import COUNT, PERCENT, TEXT
from cutline.render.section import ASSUMED, Grid, Presentation, Remark, Rows, Section, table
from cutline.render.view import PAGE_ROWS, View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table("maturity", by=TEXT, group=TEXT, age=COUNT)
def vintages(result: Evaluation) -> Rows:
    """The events so far at each age, in the horizon's months or days, by period and by band of the first score."""
    found = result.vintages
    for by, curves in (("period", found.by_period), ("score", found.by_score)) if found else ():
        for curve in curves:
            for age, events, rate in zip(curve.ages, curve.events, curve.event_rates, strict=True):
                yield {
                    "by": by,
                    "group": curve.group,
                    "age": age,
                    "rows": curve.rows,
                    "events": events,
                    "event_rate": rate,
                }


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


def _triangle(view: View, curves: Sequence[VintageCurve], maturity: Maturity, heading: str, title: str) -> list[Grid]:
    """A line for each curve, and a column for each of a few ages."""
    steps = sorted({-(-maturity.steps * quarters // 4) for quarters in (1, 2, 3, 4, 6, 8)})
    ages = {str(age): PERCENT.headed(f"{age}{maturity.horizon[-1]}") for age in map(maturity.age_at, steps)}
    shown = curves if view.roomy else curves[-PAGE_ROWS:]
    rows = [
        {"group": curve.group, "rows": curve.rows, **dict(zip(map(str, curve.ages), curve.event_rates, strict=True))}
        for curve in shown
    ]
    wide = replace(vintages, columns={"group": TEXT.headed(heading), **ages})
    note = f"The last {len(shown)} of {len(curves):,}." * (len(shown) < len(curves))
    return view.grid(wide, ["group", "rows", *ages], rows=rows, title=title, note=note)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if (found := result.vintages) and (maturity := result.settings.maturity):
        title, model = f"Share of {view.words.events} by age", view.labels[result.settings.score[0]]
        grids = [
            *_triangle(view, found.by_period, maturity, "vintage", f"{title} and vintage"),
            *_triangle(view, found.by_score, maturity, model, f"{title} and score, among cases old enough"),
        ]
        note = "A curve ends at the age that all its cases have reached."
        yield Section("Vintages", _lead(result, found), view.draw(*_CHARTS), grids, note)


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    yield Remark(ASSUMED, the_vintages(result))


_CHARTS = (charts.vintages, charts.vintages_by_score)
PRESENTATION = Presentation(sections=(_section,), tables=(vintages,), charts=_CHARTS, remarks=_remarks)
