"""The back-test of each rating grade."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.grades import charts
from cutline.analyses.verdict.advice import contenders
from cutline.core import formatting
from cutline.core.parsing import quoted
from cutline.render.columns import P_VALUE, PERCENT, TEXT
from cutline.render.section import Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_TESTS = {
    f"{test}_p{suffix}": P_VALUE.headed(f"{name}p, too {side}")
    for test, name in (("binomial", ""), ("jeffreys", "Jeffreys "), ("correlated", "correlated "))
    for suffix, side in (("", "low"), ("_high", "high"))
}


@table(
    "grade or grade_edges",
    grade=TEXT,
    break_even_margin=PERCENT.headed("break-even margin"),
    inversion_p=P_VALUE,
    light=TEXT,
    order=TEXT,
    **_TESTS,
)
def grades(result: Evaluation) -> Rows:
    """The back-test of each rating grade."""
    for name, model in result.models.items():
        for grade in model.grades:
            yield {"model": name, **vars(grade), "order": "inverted" if grade.inversion_p is not None else None}


def _lead(view: View, result: Evaluation) -> str:
    grades, name = result.models[view.lead].grades, view.labels[view.lead]
    judged = [grade for grade in grades if grade.light != "grey"]
    off = [quoted(grade.grade) for grade in judged if grade.light != "green"]
    inverted = [quoted(grade.grade) for grade in grades if grade.inversion_p is not None]
    order = (
        f"Risk is out of order at {formatting.series(inverted, 4)}."
        if inverted
        else "Risk rises from each grade to the next."
    )
    if not judged:
        return f"No grade can be tested against a prediction of {name}. {order}"
    told = f"is as {name} predicted in {len(judged) - len(off)} of the {len(judged)} grades that can be tested"
    return f"The observed rate {told}{f', and off in {formatting.series(off, 4)}' * bool(off)}. {order}"


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    keys = ("grade", "rows", "events", "predicted", "observed", "light", "break_even_margin", "order")
    if grids := view.grid_each(grades, keys, "Grades of", intervals=("observed",), most=3):
        short = [key for key in keys if key != "events"]
        brief = view.grid_each(grades, short, "Grades of", intervals=("observed",))[:1]
        tests = view.grid_each(grades, ["grade", *_TESTS], "Tests of the grades of", folded=True, most=3)
        names = [name for name in contenders(view.lead, result) if name == view.lead or result.models[name].calibration]
        drawings = [drawing for name in names for drawing in view.about(name).draw(charts.grades)]
        yield Section("Grades", _lead(view, result), drawings, grids + tests, summary=brief)


PRESENTATION = Presentation(sections=(_section,), tables=(grades,), charts=(charts.grades,))
