"""The paired comparison of yes-or-no predictions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.comparison.present import comparisons
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.predictions.wording import on_the_pair
from cutline.analyses.verdict.advice import closest_comparison
from cutline.render.section import Presentation, Section
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    rival = closest_comparison(result)
    if rival is None or not only_predictions(result.settings, result.models):
        return
    gains = ("recall_gain", "specificity_gain")
    headed = comparisons.typed(recall_gain=comparisons.columns["recall_gain"].headed(f"{view.heading('recall')} gain"))
    keys = ["challenger", "verdict", *gains]
    brief = view.grid(headed, keys) if len(result.models) > 2 else []
    grids = view.grid(headed, [*keys, "adjusted_p"], intervals=gains)
    lead, *rest = on_the_pair(result, rival)
    yield Section("Challengers", lead, grids=grids, note=" ".join(rest), summary=brief)


PRESENTATION = Presentation(sections=(_section,))
