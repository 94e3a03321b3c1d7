"""The assured cutoffs and what they cost."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.assurance.compute import what_it_takes
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.render.columns import COUNT, NUMBER, PERCENT, SCORE, TEXT, Column
from cutline.render.section import Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

TITLE = "Assurance"


@table(
    "assurance, or a limit that is met only within noise",
    chance=PERCENT,
    possible=TEXT.headed("can be assured"),
    unassured_cutoff=SCORE,
    cost=NUMBER,
    rows_needed=COUNT,
    events_needed=COUNT,
)
def assurance(result: Evaluation) -> Rows:
    """The best cutoff that keeps the limits on the population and what it costs, or else the rows it would take."""
    for name, model in result.scored.items():
        if model.assurance:
            yield {"model": name, **vars(model.assurance)}


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (result.settings.assurance and (rows := view.rows(assurance))):
        return
    objective = result.settings.objective or PROFIT
    typed = assurance.typed(
        cutoff=SCORE.headed("assured cutoff"),
        cost=Column(formatting.difference(formatting.style_of(objective)), f"cost in {view.words.label(objective)}"),
        events_needed=COUNT.headed(f"{view.words.events} needed"),
    )
    rows = [row if row["possible"] else {k: v for k, v in row.items() if k not in ("cutoff", "cost")} for row in rows]
    keys = ["model", "possible", "cutoff", "unassured_cutoff", "cost", "events_needed", "rows_needed"]
    yield Section(
        TITLE,
        what_it_takes(result, view.lead) or f"{view.opener(view.lead)} misses the limits even without assurance.",
        grids=view.grid(typed, keys, rows=rows, intervals=["cost"]),
        note="Assurance is for the population that these rows came from. It does not cover a change in that "
        "population, and any one batch of new cases still varies round it.",
    )


def _remarks(view: View, result: Evaluation) -> list[Remark]:
    stated = bool(result.chosen and (result.chosen.model, result.chosen.kind) == (view.lead, "cutoff"))
    return [Remark(TITLE, what_it_takes(result, view.lead, stated=stated))] if result.settings.assurance else []


PRESENTATION = Presentation(sections=(_section,), tables=(assurance,), remarks=_remarks)
