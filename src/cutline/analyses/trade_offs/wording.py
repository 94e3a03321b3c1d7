"""What the verdict says of the probabilities, where it has no cutoff to advise."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.calibration.diagnosis import RIGHT
from cutline.analyses.predictions.compute import may_be_confidence

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_probabilities(result: Evaluation, name: str) -> str:
    """Nothing for a score that is no probability, runs the wrong way, or whose grades are back-tested."""
    model = result.models[name]
    if model.risk_levels is None or model.grades or not model.trade_offs or may_be_confidence(result, name):
        return ""
    if model.ranking.roc_auc.interval[1] < 0.5:
        return ""
    found = model.risk_levels.conclusion
    if found.miscalibrated:
        return f"The probabilities of {name} are {found.brief}."
    if found.verdict == RIGHT:
        return f"The probabilities of {name} hold."
    return f"These rows cannot tell whether the probabilities of {name} hold."
