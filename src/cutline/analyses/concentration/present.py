"""Concentration across grades."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.parsing import quoted
from cutline.render.columns import DECIMAL, P_VALUE, PERCENT, TEXT
from cutline.render.section import Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "grade or grade_edges, with two grades or more",
    period=TEXT,
    largest_grade=TEXT,
    largest_share=PERCENT.headed("its share"),
    variation=DECIMAL,
    herfindahl=DECIMAL.headed("Herfindahl"),
    reference=TEXT,
    variation_p=P_VALUE.headed("p, more concentrated"),
    homogeneity_p=P_VALUE.headed("p, other shares"),
)
def concentration(result: Evaluation) -> Rows:
    """How the rows are spread over the grades: all of them, and then each period's."""
    return (dict(vars(each)) for each in result.concentration)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not result.concentration:
        return
    whole, *periods = result.concentration
    lead = (
        f"The largest grade, {quoted(whole.largest_grade)}, holds {formatting.percent(whole.largest_share)} of the "
        f"rows. The Herfindahl index is {formatting.decimal(whole.herfindahl)}, where 0 is an even spread and 1 is a "
        "single grade."
    )
    note = ""
    if first := next((period for period in periods if period.reference), None):
        last = next(period for period in periods[::-1] if not period.reference)
        # The test of the variation ignores the number of rows, so it cannot tell a rise from noise alone.
        rose = all(p is not None and p < 1 - result.settings.confidence for p in (last.variation_p, last.homogeneity_p))
        lead += (
            f" It is {formatting.decimal(first.herfindahl)} in {first.period} and "
            f"{formatting.decimal(last.herfindahl)} in {last.period}"
            f"{', which is surely more concentrated' if rose else ''}."
        )
        note = f"The tests are against {first.period}."
    rows = [row | {"period": row["period"] or "(all)"} for row in concentration.rows(result)]
    keys = ["period", "rows", *(key for key in concentration.columns if key != "reference")]
    grids = view.grid(concentration, keys, rows=rows, note=note, title="By period", folded=len(rows) > 12)
    validating = result.settings.grade and not result.settings.objective
    yield Section("Concentration", lead, grids=grids if periods else (), summary=[lead] if validating else [])


PRESENTATION = Presentation(sections=(_section,), tables=(concentration,))
