"""The diagnosis of each model's probabilities, and the figures behind it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.calibration import charts
from cutline.analyses.counts.real_counts import with_real_counts
from cutline.render.columns import DECIMAL, FINE_DECIMAL, NUMBER, PERCENT, TEXT
from cutline.render.section import Concern, Presentation, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a score that is a probability",
    probabilities=TEXT,
    observed_over_expected=NUMBER.headed("observed / expected"),
    brier=FINE_DECIMAL.headed("Brier score"),
    brier_skill=DECIMAL.headed("Brier skill"),
    log_loss=FINE_DECIMAL,
    log_loss_skill=DECIMAL,
    intercept=DECIMAL,
    slope=DECIMAL,
    miscalibration=FINE_DECIMAL,
    discrimination=FINE_DECIMAL,
    uncertainty=FINE_DECIMAL,
    ece=FINE_DECIMAL.headed("ECE"),
    hosmer_lemeshow=NUMBER.headed("Hosmer-Lemeshow"),
)
def calibration(result: Evaluation) -> Rows:
    """The conclusion on each model's probabilities, and the figures behind it."""
    for name, model in result.models.items():
        if model.calibration and model.risk_levels:
            yield {"model": name, "probabilities": model.risk_levels.conclusion.brief, **vars(model.calibration)}


@table("a score that is a probability", from_probability=PERCENT, to_probability=PERCENT)
def reliability(result: Evaluation) -> Rows:
    """Predicted against observed rates, in quantile bins."""
    for name, model in result.models.items():
        for found in model.risk_levels.bins if model.risk_levels else ():
            row = with_real_counts(result, dict(vars(found)))
            yield {"model": name, "from_probability": row.pop("low"), "to_probability": row.pop("high"), **row}


def _fault(view: View, result: Evaluation, row: Row) -> Concern | None:
    """For a miscalibrated model, as grave as its mean error. The section's lead tells of the leading model."""
    name, levels = row["model"], result.models[row["model"]].risk_levels
    if not (levels and levels.conclusion.miscalibrated):
        return None
    said = f"The probabilities of {view.labels[name]} are {levels.conclusion.brief}."
    return Concern(levels.conclusion.message if name == view.lead else said, float(row["ece"]))


def _concern(result: Evaluation, row: Row) -> Concern | None:
    """For the bins in which the error is clearest."""
    levels = result.models[row["model"]].risk_levels
    if levels and (where := levels.conclusion.where) and where[0] <= row["from_probability"] <= where[1]:
        return Concern(levels.conclusion.message)
    return None


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    levels = {name: found for name in (view.lead, *view.models) if (found := result.models[name].risk_levels)}
    if not levels:
        return
    name, found = next(iter(levels.items()))
    sure = ("observed", "intercept", "slope")
    models = [row | {"concern": _fault(view, result, row)} for row in view.rows(calibration)]
    grids = view.grid(calibration, ["model", "probabilities", "predicted", *sure], rows=models, intervals=sure)
    rest = [key for key in calibration.columns if key not in ("probabilities", *sure)]
    grids += view.sideways(calibration, view.by_model(calibration), rest, "Scoring rules and tests")
    bins = [*reliability.columns, "rows", "events", "predicted", "observed"]
    rows = [row | {"concern": _concern(result, row)} for row in view.rows(reliability)]
    grids += view.grid_each(reliability, bins, "Reliability of", rows=rows, intervals=sure, folded=True)
    each = "; ".join(f"{row['model']} {row['probabilities']}" for row in view.rows(calibration))
    yield Section(
        "Risk levels",
        f"{view.labels[name]}: {found.conclusion.message}",
        view.draw(charts.calibration, charts.reliability),
        grids,
        summary=[f"Probabilities: {each}."] if result.policies else [],
    )


PRESENTATION = Presentation(
    sections=(_section,), tables=(calibration, reliability), charts=(charts.calibration, charts.reliability)
)
