"""The back-test of each rating grade."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import with_real_counts
from cutline.analyses.grades import charts
from cutline.analyses.grades.records import CAUTIOUS
from cutline.analyses.grades.wording import (
    INDEPENDENT,
    back_test_sentences,
    inverted,
    tested_models,
    the_allowance,
    the_order,
)
from cutline.analyses.verdict.advice import contenders
from cutline.render.columns import COUNT, DECIMAL, P_VALUE, PERCENT, TEXT
from cutline.render.section import ASSUMED, Concern, Grid, Presentation, Remark, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_TESTS = {
    **{
        f"{test}_p{suffix}": P_VALUE.headed(f"{name}p, too {side}")
        for test, name in (("binomial", ""), ("jeffreys", "Jeffreys "), ("correlated", "correlated "))
        for suffix, side in (("", "low"), ("_high", "high"))
    },
    "periods_p": P_VALUE.headed("p across periods, too low"),
    "normal_z": DECIMAL.headed("normal test, Z"),
    "light_p": P_VALUE.headed("p of the light"),
}
_BOUNDS = {"own_upper_bound": PERCENT.headed("bound, alone"), "upper_bound": PERCENT.headed("bound, Pluto-Tasche")}
_COLUMNS = {
    "grade": TEXT,
    "break_even_margin": PERCENT.headed("break-even margin"),
    "inversion_p": P_VALUE,
    "light": TEXT,
    "direction": TEXT,
    "periods": COUNT,
    "order": TEXT,
    **_TESTS,
    **_BOUNDS,
}


@table("grade or grade_edges", **_COLUMNS)
def grades(result: Evaluation) -> Rows:
    """The back-test of each rating grade."""
    for name, model in result.models.items():
        broken = inverted(result, name)
        for grade in model.grades:
            row = {"model": name, **vars(grade), "order": "inverted" if grade.grade in broken else None}
            yield with_real_counts(result, row)


@table("grade or grade_edges, and probabilities", **_COLUMNS)
def portfolio(result: Evaluation) -> Rows:
    """The back-test of all the grades together."""
    for name, model in result.models.items():
        if model.portfolio:
            yield with_real_counts(result, {"model": name, **vars(model.portfolio)})


def _shown(row: Row) -> Row:
    """The colours of alarm are kept for understated risk."""
    return row | {"light": "cautious"} if row["direction"] == CAUTIOUS else row


def _with_concern(row: Row, lead: str) -> Row:
    """The section's lead names these grades already."""
    gravity = {"red": 3, "yellow": 1}.get(row["light"], 0) + (2 if row.get("order") else 0)
    return row | {"concern": Concern(lead, gravity)} if gravity else row


def _bounds(view: View, rows: list[Row]) -> list[Grid]:
    few = [row for row in rows if row["upper_bound"] is not None]
    note = (
        f"The rate is under each bound with {view.settings.level} confidence. These are ceilings, not estimates. "
        "Pluto-Tasche pools a grade with all riskier ones, so it is loose if those have many "
        f"{view.words.events}."
    )
    if view.settings.correlation and any((row["periods"] or 1) > 1 for row in few):
        note += " Both take all the periods for one draw of the economy, which is cautious."
    own = [row["upper_bound"] for row in few if row["model"] == view.lead]
    scale = view.result.grade_scale
    if own != sorted(own, reverse=bool(scale and scale.riskiest_first)):
        note += " Its bounds do not rise along this scale, so do not use them as the grades' probabilities."
    keys = ["grade", "rows", "events", "predicted", *_BOUNDS]
    return view.grid_each(grades, keys, f"Grades with few {view.words.events}, of", rows=few, note=note)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (tested := tested_models(result)):
        return
    view = view if view.lead in tested else view.about(tested[0])
    name, whole = view.lead, result.models[view.lead].portfolio
    said = [sentence.text for sentence in back_test_sentences(result, name, view.labels[name])]
    lead = " ".join([*said, the_order(result, name)]).strip()
    every = (row for each in (grades, portfolio) for row in each.rows(result) if row["model"] in tested)
    rows = [_with_concern(_shown(row), lead) for row in every]
    keys = ("grade", "rows", "events", "predicted", "observed", "light", "break_even_margin", "order")
    grids = view.grid_each(grades, keys, "Grades of", rows=rows, intervals=("observed",))
    short = [key for key in keys if key != "events"]
    allowance = the_allowance(result, whole) if whole else INDEPENDENT
    basis = "" if allowance == INDEPENDENT else f"The lights are set {allowance}."
    brief = view.grid_each(grades, short, "Grades of", rows=rows, intervals=("observed",), note=basis)[:1]
    tests = view.grid_each(grades, ["grade", *_TESTS], "Tests of the grades of", rows=rows, folded=True)
    bounds = _bounds(view, rows)
    grey = any(grade.light == "grey" and grade.predicted is not None for grade in result.models[name].grades)
    names = [each for each in contenders(name, result) if each == name or result.models[each].portfolio]
    names = names if result.chosen or not result.settings.grade else []  # the first screen has it
    drawings = [drawing for each in names for drawing in view.about(each).draw(charts.grades)]
    notes = [f"The lights are set {allowance}."] if whole else []
    if any(row["direction"] for row in rows):
        notes.append("Yellow and red mark a predicted rate that is too low, and cautious one that is too high.")
    if len(tested) < len(result.models):
        notes.append(
            f"The grades are taken to be those of {view.labels[name]}, and no other model is tested within them. "
            "To grade each model by its own score, give grade_edges."
        )
    untested = all(grade.light == "grey" for grade in result.models[name].grades)
    summary = brief
    if bounds and (untested or grey):
        summary = bounds[:1] if untested else [*brief, bounds[0]]
    validating = result.chosen is None
    yield Section("Grades", lead, drawings, grids + bounds + tests, " ".join(notes), summary, is_the_subject=validating)


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    whole = next((model.portfolio for model in result.models.values() if model.portfolio), None)
    if whole and (allowance := the_allowance(result, whole)) != INDEPENDENT:
        yield Remark(ASSUMED, f"Unlike the ranges, the grades' lights are set {allowance}.", essential=False)


PRESENTATION = Presentation(sections=(_section,), remarks=_remarks, tables=(grades, portfolio), charts=(charts.grades,))
