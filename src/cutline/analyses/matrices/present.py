"""The first screen of confusion matrices."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.counts.charts import confusion_matrix
from cutline.analyses.decision import charts
from cutline.analyses.decision.earnings import sizes_differ
from cutline.analyses.decision.present import KEY_RATES, models
from cutline.analyses.matrices.verdict import sentences
from cutline.analyses.verdict.present import grounds, the_size
from cutline.core.payoff import CELLS
from cutline.core.words import JOBS
from cutline.render.section import Opening, Presentation, Remark
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _opening(view: View, result: Evaluation) -> Opening:
    money = ["profit", "profit_per_case"] if sizes_differ(result) else ["profit"]
    keys = [
        *(() if view.roomy and result.comparisons else CELLS),  # a terminal still shows them as they were typed
        *KEY_RATES,
        *(["npv"] if view.words is JOBS["screening"] else []),
        *(money if result.settings.payoff else []),
        "allowed",
    ]
    return Opening(
        verdict=result.verdict,
        subject="Confusion matrices" if result.comparisons else "Confusion matrix",
        about=the_size(result),
        alarming=not result.feasible,
        charts=view.draw(charts.earnings, charts.rates if result.comparisons else confusion_matrix, charts.rates),
        grids=view.sideways(models, view.by_model(models), keys, folded=False),
        grids_title="Tables",
    )


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    return grounds(result, sentences(result))


PRESENTATION = Presentation(opening=_opening, remarks=_remarks)
