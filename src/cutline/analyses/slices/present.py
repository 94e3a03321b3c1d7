"""Weak slices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.slices.records import MOST_SLICES, SliceSearch
from cutline.analyses.slices.wording import bearing_slices, money_is, the_slice, whole
from cutline.core import formatting
from cutline.core.parsing import quoted
from cutline.render.columns import COUNT, MONEY_GAIN, PERCENT, TEXT, Column
from cutline.render.section import Cell, Concern, Grid, Line, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_EXCESS = Column(formatting.signed(whole))


@table(
    "inputs, and a weak slice among them",
    description=TEXT,
    overlaps=TEXT,
    condition=TEXT,
    expected=Column(whole),
    excess=_EXCESS,
    excess_low=_EXCESS,
    excess_high=_EXCESS,
    money=MONEY_GAIN.headed("at stake"),
    expected_rate=PERCENT,
    decisions_changed=COUNT,
)
def slices(result: Evaluation) -> Rows:
    """The rows whose risk each model gets wrong, beyond its overall error, with the `where` that picks them."""
    return (dict(vars(each)) for each in result.slices)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if (search := result.slice_search) is None:
        return
    lead = " ".join(filter(None, [_leaks(search), _conclusion(view, result, search)]))
    without_rule = result._advised_policy is None
    yield Section(
        "Weak slices",
        lead,
        grids=_grids(view, result),
        note=_note(view, result, search),
        summary=[_conclusion(view, result, search)] if without_rule else [],
    )


def _leaks(search: SliceSearch) -> str:
    if not search.leaks:
        return ""
    inputs = formatting.series(map(quoted, search.leaks))
    return f"{inputs} {'look like leaks, and were' if search.leaks[1:] else 'looks like a leak, and was'} not searched."


def _conclusion(view: View, result: Evaluation, search: SliceSearch) -> str:
    own = [each for each in (*bearing_slices(result), *result.slices) if each.model == view.lead]
    return the_slice(result, own[0]) if own else _nothing_found(view, result, search)


def _nothing_found(view: View, result: Evaluation, search: SliceSearch) -> str:
    model, rows = view.labels[view.lead], view.words.rows
    if not search.candidates:
        return f"There is not enough evidence to search for weak slices: no condition picks enough {rows} to test."
    none = f"No weak slice of {model} was found among {formatting.plural(search.candidates, 'candidate')}"
    if (least := search.detectable_rows.get(view.lead)) is None:
        return f"{none}, but there is not enough evidence: even twice the odds in half of the {rows} could be missed."
    return f"{none}. {_detectable(view, result, least)}"


def _detectable(view: View, result: Evaluation, rows: float) -> str:
    return (
        f"One with twice the expected odds would be found 9 times in 10 if it held {formatting.count(rows)} "
        f"{view.words.rows} ({formatting.percent(rows / result.rows)})."
    )


def _grids(view: View, result: Evaluation) -> list[Grid]:
    """The figures, and apart from them each slice's text, which is too long for a column and must not be cut."""
    concerns = {(each.model, each.condition): Concern(the_slice(result, each)) for each in bearing_slices(result)}
    rows: list[Row] = [
        row | {"slice": str(number), "concern": concerns.get((row["model"], row["condition"]))}
        for number, row in enumerate(view.rows(slices), 1)
    ]
    uneven = result.settings.weight or result.settings.prevalence
    naming = ["slice", "model"] if len(view.models) > 1 else ["slice"]
    keys = [*naming, "rows", "events", "expected", "excess"]
    keys += [*(["event_rate", "expected_rate"] if uneven else []), "money", "decisions_changed"]
    note = (
        f"Expected counts are those of all the {view.words.rows} with the same scores. The excess is shrunk for the "
        "luck of the search. A row that fits two of a model's slices counts in only one."
    )
    if any(row["money"] for row in rows):
        note += f" At stake is what the excess comes to {money_is(result.settings)}."
    note += " A ! marks one that bears on the recommended rule." if concerns else ""
    typed = slices.typed(slice=TEXT)
    figures = view.grid(typed, keys, rows=rows, note=note)
    if not figures:
        return []

    def texts(key: str, title: str = "") -> Grid:
        lines = [Line([*(view.cell(name, row[name], typed) for name in naming), Cell(row[key])]) for row in rows]
        return Grid(title, [*naming, key], [True] * (len(naming) + 1), lines, folded=bool(title))

    return [texts("description"), *figures, texts("condition", "Their rows, for where")]


def _note(view: View, result: Evaluation, search: SliceSearch) -> str:
    said = []
    found = [each.model for each in result.slices]
    if full := [view.labels[name] for name in view.models if found.count(name) == MOST_SLICES]:
        said.append(f"The search stops at {MOST_SLICES} slices, so {formatting.series(full)} may have more.")
    if clean := [view.labels[name] for name in view.models if name not in found and name != view.lead]:
        said.append(f"None was found for {formatting.series(clean)}.")
    if search.sampled_rows:
        said.append(
            f"The search ran on a sample of {formatting.count(search.sampled_rows)} rows, and any slice was then "
            f"measured on all {formatting.count(result.rows)}."
        )
        if view.lead in found and (least := search.detectable_rows.get(view.lead)):  # or else the lead says so
            said.append(_detectable(view, result, least))
    return " ".join(said)


PRESENTATION = Presentation(sections=(_section,), tables=(slices,))
