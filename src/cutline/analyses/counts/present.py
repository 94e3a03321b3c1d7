"""The confusion matrix in real counts, and the rates that follow from it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from cutline.analyses.counts import charts
from cutline.analyses.counts.compute import counted_policy
from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.counts.wording import at_the_prevalence, the_counts
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.verdict.advice import contenders
from cutline.core import formatting
from cutline.core.payoff import CELLS
from cutline.core.words import JOBS
from cutline.render.columns import COUNT, PERCENT, TEXT
from cutline.render.section import Drawing, Grid, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_BY_PREVALENCE = ("precision", "npv", "accuracy")


@table("a cutoff, or yes-or-no predictions")
def confusion_matrix(result: Evaluation) -> Rows:
    """The four counts of each model's advised rule, and its main rates."""
    for name in result.models:
        if policy := counted_policy(result, name):
            rates = {key: policy.metrics[key] for key in ("recall", "specificity", *_BY_PREVALENCE)}
            yield {"model": name, "cutoff": policy.cutoff, **cell_columns(policy), **rates}


def leads_with_counts(view: View, result: Evaluation) -> bool:
    """Whether the readers are those of a study, or the models give nothing but counts."""
    wanted = view.words is JOBS["screening"] or only_predictions(result.settings, result.models)
    return wanted and result.both_classes and bool(result.scored) and counted_policy(result, view.lead) is not None


def first_grids(view: View, result: Evaluation) -> list[Grid]:
    """For the first screen: the leading model and, unless they compete on an objective, its closest rival."""
    names = [view.lead] if result.settings.objective else contenders(view.lead, result)
    rows = [row for row in view.rows(confusion_matrix) if row["model"] in names]
    return _square(view, rows, f"{_other_rates(view, result, rows)} {_the_basis(result)}".strip())


def first_charts(view: View, result: Evaluation) -> list[Drawing]:
    """Where no cutoff was chosen, the curve along the cutoffs matters less than the counts."""
    wanted = leads_with_counts(view, result) and not result.settings.objective
    return view.draw(charts.confusion_matrix) if wanted else []


def _square(view: View, rows: Sequence[Row], note: str) -> list[Grid]:
    """Two lines for each model, each with the share of it that is decided rightly."""
    words, lines = view.words, list[Row]()
    for row in rows:
        tp, fp, fn, tn = (row.get(f"counted_{cell}", row[cell]) for cell in CELLS)
        events = {"model": row["model"], "truth": words.events, "flagged": tp, "passed": fn}
        others = {"truth": words.others, "flagged": fp, "passed": tn}
        for line, rate in ((events, "recall"), (others, "specificity")):
            lines.append(line | {"rate": view.heading(rate), "right": row[rate]})
    columns = {"truth": TEXT.headed("outcome"), "flagged": COUNT.headed(words.flagging.done)}
    square = confusion_matrix.typed(**columns, rate=TEXT, right=PERCENT.headed("value"))
    keys = ["model", "truth", "flagged", "passed", "rate", "right"]
    return view.grid(square, keys, rows=lines, intervals=["right"], note=note)


def _other_rates(view: View, result: Evaluation, rows: Sequence[Row]) -> str:
    """Those that depend on the prevalence, which a study always states."""
    is_study = view.words is JOBS["screening"]
    said = []
    for row in rows:
        keys = [key for key in ("precision", "npv" if is_study else "accuracy") if row[key].value is not None]
        rates = (f"{view.heading(key)} {formatting.with_span(row[key], formatting.percent)}" for key in keys)
        said.append(f"{view.labels[row['model']]} has {formatting.series(rates)}")
    opening = f"{at_the_prevalence(result)}, " if is_study or result.settings.prevalence else ""
    return f"{opening}{'; '.join(said)}."


def _the_basis(result: Evaluation) -> str:
    said = []
    if result.settings.weight:
        said.append(f"Counts are weighted by {result.settings.weight}.")
    if result.unlabelled:
        said.append("Only rows with an outcome are counted.")
    return " ".join(said)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    policy = counted_policy(result, view.lead)
    # A lender's or a fraud team's counts are under Scores, as are those of a cutoff that was tuned.
    as_given = view.words is JOBS[None] and not result.settings.objective
    wanted = leads_with_counts(view, result) or as_given or not result.has_scales
    if policy is None or not (wanted and result.scored and result.both_classes):
        return
    note = ""
    if view.words is JOBS["screening"] and not result.settings.prevalence:
        note = "For PPV and NPV in another population, give its prevalence."
    drawn = contenders(view.lead, result)
    drawings = [each for name in drawn for each in view.about(name).draw(charts.confusion_matrix)]
    lead = f"{view.opener(view.lead)} {the_counts(result, policy)}."
    grids = _square(view, view.rows(confusion_matrix), _the_basis(result))
    grids += view.grid(
        confusion_matrix, ["model", *_BY_PREVALENCE], intervals=_BY_PREVALENCE, title=at_the_prevalence(result)
    )
    yield Section("Confusion matrix", lead, drawings, grids, note, summary=[note])


PRESENTATION = Presentation(sections=(_section,), tables=(confusion_matrix,), charts=(charts.confusion_matrix,))
