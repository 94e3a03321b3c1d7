"""The first screen of confusion matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.counts.charts import confusion_matrix
from cutline.analyses.decision import charts
from cutline.analyses.decision.present import KEY_RATES, models
from cutline.analyses.verdict.present import the_size
from cutline.core.payoff import CELLS
from cutline.core.words import JOBS
from cutline.render.section import Opening, Presentation
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _opening(view: View, result: Evaluation) -> Opening:
    keys = [
        *CELLS,
        *KEY_RATES,
        *(["npv"] if view.words is JOBS["screening"] else []),
        *(["profit"] if result.settings.payoff else []),
        "allowed",
    ]
    return Opening(
        verdict=result.verdict,
        subject="Confusion matrices" if result.comparisons else "Confusion matrix",
        about=the_size(result),
        alarming=not result.feasible,
        charts=view.draw(charts.earnings, charts.rates if result.comparisons else confusion_matrix, charts.rates),
        grids=view.sideways(models, view.by_model(models), keys, folded=False),
    )


PRESENTATION = Presentation(opening=_opening)
