"""The inputs, ranked by how much of the shift in the score each accounts for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.input_drift import charts, wording
from cutline.analyses.input_drift.records import InputDrift
from cutline.core import formatting
from cutline.core.sentences import left_out_of
from cutline.render.columns import DECIMAL, NUMBER, PERCENT, TEXT, Column
from cutline.render.section import Concern, Grid, Presentation, Remark, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Monitoring

_NEEDS = "a baseline with inputs"
_ON_SCREEN, _MOST_BINNED = 5, 5


@table(
    _NEEDS,
    input=TEXT,
    psi=DECIMAL.headed("PSI"),
    score_shift=NUMBER,
    change=TEXT,
    critical_value=DECIMAL,
    total_shift=NUMBER,
    unexplained=NUMBER,
    r_squared=DECIMAL.headed("R²"),
)
def inputs(result: Monitoring) -> Rows:
    """Each input's stability index and its part of the change in the mean score, the largest part first.

    Every row repeats the model's `total_shift`, the `unexplained` rest of it, and the `r_squared` of the fit.
    """
    if (drift := result.inputs) is None:
        return
    for model in result.settings.score:
        shift = drift.shifts.get(model)
        if shift and shift.off_scale:
            shift = None
        parts = shift.parts if shift else {}
        for name in (*(parts or sorted(drift.changes, key=lambda name: -drift.changes[name].psi)), *drift.absent):
            change = drift.changes.get(name)
            yield {
                "model": model,
                "input": name,
                "psi": change and change.psi,
                "score_shift": parts.get(name),
                "change": (wording.kind_of(change) or None) if change else "absent",
                "critical_value": change and change.critical_value,
                "total_shift": shift and shift.total,
                "unexplained": shift and shift.unexplained,
                "r_squared": shift and shift.r_squared,
            }


@table(_NEEDS, input=TEXT, bin=TEXT, baseline_share=PERCENT, current_share=PERCENT)
def input_bins(result: Monitoring) -> Rows:
    """The share of rows in each bin of each input, then and now."""
    for name, change in result.inputs.changes.items() if result.inputs else ():
        for label, before, after in zip(change.bins, change.baseline_shares, change.shares, strict=True):
            if before or after:
                yield {"input": name, "bin": label, "baseline_share": before, "current_share": after}


def _ranking(view: View, drift: InputDrift, model: str, rows: list[Row], *, brief: bool = False) -> list[Grid]:
    shift, note = drift.shifts[model], ""
    style = wording.style_of(shift)
    if shift.parts:
        note = (
            f"Shifts are in the {wording.the_mean(shift)} of {view.labels[model]}, which moved by {style(shift.total)}"
            f", with {style(shift.unexplained)} unexplained. The inputs explain "
            f"{formatting.percent(shift.r_squared)} of its variance in the baseline."
        )
    return view.grid(
        inputs.typed(score_shift=Column(style, "moved the mean by")),
        ["input", "psi", "score_shift", "change"],
        rows=rows,
        intervals=() if brief else ["score_shift"],
        title=f"Which input moved {view.labels[model]}",
        note=note,
        folded=model != view.lead,
    )


def _lead(result: Monitoring, drift: InputDrift, model: str, changed: list[str]) -> str:
    shift = drift.shifts[model]
    if shift.likely or shift.unfollowed or shift.mean_moved or shift.off_scale or wording.explains_alarm(result, model):
        cause = "".join(f"{sentence.text} " for sentence in wording.causes(result, model))
    else:
        cause = ""
    compared = formatting.plural(len(drift.changes), "input")
    if not changed:
        return f"{cause}No notable shift shows in the {compared} compared."
    return f"{cause}Of the {compared} compared, {formatting.series(changed)} changed notably."


def _concern(drift: InputDrift, name: str) -> Concern | None:
    """A fault in the feed. All count alike, so the input that moved the score most leads."""
    change = drift.changes.get(name)
    return Concern(f"{wording.the_fault(name, change)}.") if change and change.faulty else None


def _section(view: View, result: Monitoring) -> Iterator[Section]:
    drift = result.inputs
    if drift is None or not drift.changes:
        return
    every: list[Row] = [row | {"concern": _concern(drift, row["input"])} for row in inputs.rows(result)]
    rows = {model: [row for row in every if row["model"] == model] for model in view.foremost}
    movers, own = drift.shifts[view.lead].movers, rows[view.lead]
    changed = [str(row["input"]) for row in own if row["change"] and row["input"] in drift.changes]
    grids = [grid for model, each in rows.items() for grid in _ranking(view, drift, model, each)]
    binned = list(input_bins.rows(result))
    for name in list(dict.fromkeys([*movers, *changed]))[: view.room(_MOST_BINNED)]:
        shares = [row for row in binned if row["input"] == name]
        grids += view.grid(input_bins, list(input_bins.columns)[1:], rows=shares, title=f"Bins of {name}", folded=True)
    notable = [row for row in own if row["input"] in (*movers, *changed)]
    lead = _lead(result, drift, view.lead, changed)
    brief = _ranking(view, drift, view.lead, notable, brief=True)
    summary: list[str | Grid] = [grid.cut(_ON_SCREEN) for grid in brief]
    yield Section("Inputs", lead, view.draw(charts.inputs), grids, summary=summary or [lead])


def _remarks(view: View, result: Monitoring) -> Iterator[Remark]:
    """What the verdict had no room for."""
    for sentence in left_out_of(result.verdict, wording.causes_of_the_alarm(result)):
        yield Remark("Inputs", sentence.text)


PRESENTATION = Presentation(
    sections=(_section,), tables=(inputs, input_bins), charts=(charts.inputs,), remarks=_remarks
)
