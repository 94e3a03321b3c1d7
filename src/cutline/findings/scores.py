"""Findings on a score as a ranking."""

from cutline.analyses.ranking.compute import DEGENERATE
from cutline.core import figures
from cutline.findings.registry import Messages, finding
from cutline.results.evaluation import Result

TOO_GOOD = 0.99


@finding(
    "critical",
    "If low scores mean the event, declare the score higher_is_safer (--higher-is-safer). Check the event too.",
)
def score_runs_wrong_way(result: Result) -> Messages:
    """The AUC is below 0.5."""
    for name, model in result.models.items():
        if float(auc := model.ranking.roc_auc) < 0.5:
            side = "higher" if name in result.settings.higher_is_safer else "lower"
            claim = "runs the wrong way" if auc.interval[1] < 0.5 else "may run the wrong way"
            yield (
                f"{name} {claim}: its AUC of {figures.decimal(auc.value)} is below 0.5, so events tend to score {side}."
            )


@finding("warning", "Check for an input that leaks the outcome, and for scores made on the training rows.")
def too_good_to_be_true(result: Result) -> Messages:
    """The AUC is 0.99 or more."""
    for name, model in result.models.items():
        if float(model.ranking.roc_auc) >= TOO_GOOD:
            yield f"{name} may be too good to be true: its AUC is {figures.decimal(model.ranking.roc_auc.value)}."


@finding("warning", "Pass the model's probabilities or raw scores, such as predict_proba(X)[:, 1].")
def score_has_few_values(result: Result) -> Messages:
    """A score is constant, or has two values."""
    for name, model in result.models.items():
        if len(model.stops.cutoff) == 2:
            yield f"{name} is the same on every row, so it separates nobody."
        elif len(model.stops.cutoff) == 3:
            yield f"{name} has only two values and looks like decisions, so its AUC is just balanced accuracy."


@finding("info", "Do not read it as certainty.")
def degenerate_interval(result: Result) -> Messages:
    """The rows show no variation in the AUC, so it has no interval."""
    for name, model in result.models.items():
        if model.ranking.roc_auc.reason == DEGENERATE and len(model.stops.cutoff) > 2:
            yield f"The AUC interval of {name} is degenerate, because the classes do not overlap at all."
