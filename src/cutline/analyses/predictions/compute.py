"""Yes-or-no predictions: where they are judged, and the findings on scores that are not what they seem."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Model
from cutline.core import formatting
from cutline.core.finding import Findings, Messages
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult

_AMPLE_ROWS = 20
_NEAR_HALF = 0.7  # some of a classifier's confidences are lower than this
_RANKS_WELL = 0.6


def _is_yes_or_no(name: str, source: Source, settings: Settings) -> bool:
    rating = settings.ratings.get(name)
    return len(rating.levels) == 2 if rating else source.tally(name).is_yes_or_no


def _yes(name: str, settings: Settings) -> float:
    """The higher of a prediction's two values. Levels are numbered from 1."""
    return 2.0 if name in settings.ratings else 1.0


def with_implied_cutoffs(source: Source, settings: Settings) -> Settings:
    """Yes-or-no predictions are judged as they stand, where every model then has a cutoff or they compete on profit.

    At its best cutoff a prediction may flag everyone, and a gain over that is no gain over the prediction.
    """
    compete_on_profit = settings.payoff and len(settings.score) > 1
    if settings.monitored or (settings.objective and not compete_on_profit):
        return settings
    uncut = [name for name in settings.score if name not in settings.cutoff and name not in settings.group_cutoffs]
    predictions = [name for name in uncut if _is_yes_or_no(name, source, settings)]
    if predictions != uncut and not compete_on_profit:
        return settings
    cutoffs = {name: (_yes(name, settings),) for name in predictions} | dict(settings.cutoff)
    return replace(settings, cutoff={name: cutoffs[name] for name in settings.score if name in cutoffs})


def only_predictions(settings: Settings, models: Mapping[str, ModelResult]) -> bool:
    """Whether every model is a yes-or-no prediction as it stands, with nothing but its mistakes to judge it by."""
    if settings.objective or settings.limits:
        return False
    return all(_stands_as_predicted(model, _yes(name, settings)) for name, model in models.items())


def _stands_as_predicted(model: ModelResult, yes: float) -> bool:
    if not (model.yes_or_no and len(model.at_cutoffs) == 1):
        return False
    policy, selected = model.at_cutoffs[0], model.missing_outcomes and model.missing_outcomes.selected
    both_classes = policy.recall.value is not None and policy.specificity.value is not None
    return both_classes and not selected and yes - 1 < (policy.cutoff or 0) <= yes


def _for_model(model: Model) -> Fields:
    return {"yes_or_no": _is_yes_or_no(model.name, model.source, model.settings)}


def may_be_confidence(result: Evaluation, name: str) -> bool:
    """Whether a score starts near 0.5, and fits neither as the event's probability nor as that of the other label."""
    model, rate = result.models[name], result.event_rate
    if not (model.calibration and model.score_range) or name in result.settings.higher_is_safer:
        return False
    if result.rows < _AMPLE_ROWS or not (model.varies and 0.5 <= model.score_range[0] < _NEAR_HALF):
        return False
    # Confidence is highest on the commoner label, so it cannot rank the rarer one well.
    if float(rate) < 0.5 and model.ranking.roc_auc.interval[0] > _RANKS_WELL:
        return False
    mean = float(model.calibration.predicted)
    return 1 - mean < rate.interval[0] and rate.interval[1] < mean


finding = Findings()


@finding(
    "critical",
    "Pass the event's probability: the confidence where the event was predicted, and 1 minus it elsewhere. "
    "In PyCaret, predict_model(raw_score=True) gives it.",
)
def score_may_be_confidence(result: Evaluation) -> Messages:
    """No score is under 0.5, and the event rate fits neither the scores nor their complements."""
    for name in result.scored:
        if may_be_confidence(result, name):
            yield (
                f"{name} is never under 0.5, though the event rate is "
                f"{formatting.percent(result.event_rate.value)}, so it may be the confidence in the predicted label "
                "and not the probability of the event."
            )


@finding("info", "To weigh other cutoffs, pass the model's scores, such as those of predict_proba.")
def judged_as_decisions(result: Evaluation) -> Messages:
    """Every score is 0 or 1, or one of two levels."""
    varied = [name for name, model in result.scored.items() if model.varies]
    if varied and not result.has_scales:
        has = "has" if len(varied) == 1 else "have"
        yield f"{formatting.series(varied, 3)} {has} only two values, which are judged as decisions."


def _methods(result: Evaluation) -> dict[str, str]:
    if not (result.comparisons and only_predictions(result.settings, result.models)):
        return {}
    return {
        "comparison": "Yes-or-no predictions are compared on the rows that they decide differently, among the events "
        "and among the others, by McNemar's test with Tango's interval. Each interval stands alone; verdicts allow for "
        "both tests and for the number of challengers by Holm's method."
    }


PREDICTIONS = Analysis("predictions", for_model=_for_model, findings=finding, methods=_methods)
