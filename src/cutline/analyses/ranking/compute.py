"""The ranking measures of each model, with DeLong's interval for the AUC."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.predictions.compute import may_be_confidence
from cutline.analyses.ranking.deciles import measure_deciles
from cutline.analyses.ranking.formulas import average_precision, emp, h_measure, ks, partial_auc
from cutline.analyses.ranking.intervals import on_log_odds, with_intervals
from cutline.core import formatting
from cutline.core.arrays import in_batches
from cutline.core.delong import auc_variances
from cutline.core.estimate import Estimate
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.privacy import APART
from cutline.core.roc import RocCurve, RocSteps, roc_auc
from cutline.core.settings import Settings

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


ONE_CLASS = "there is only one class"
_NEEDS_SCORES = Estimate(None, reason="it needs scores")
DEGENERATE = "the interval is degenerate: no resample of these rows would give another value"
TOO_GOOD = 0.99


@dataclass(frozen=True)
class Ranking:
    """How well a score puts events above non-events. Higher is better, and all are undefined with only one class.

    Attributes
    ----------
    roc_auc, gini, ks, average_precision, partial_auc, h_measure, emp : Estimate
        As the functions of these names in `cutline.metrics` define them.
    """

    roc_auc: Estimate
    gini: Estimate
    ks: Estimate
    average_precision: Estimate
    partial_auc: Estimate
    h_measure: Estimate
    emp: Estimate


def measure_ranking(roc: RocCurve, settings: Settings, *, scored: bool = True) -> Ranking:
    """Every measure or, for decisions that were not `scored`, those that need no choice of cutoffs."""
    return rankings_of([roc], [settings.confidence], settings.max_fpr, scored=scored)[0]


def rankings_of(
    rocs: Sequence[RocCurve], levels: Sequence[float], max_fpr: float, *, scored: bool = True
) -> list[Ranking]:
    """For several sets of rows that one model scored, each at its own confidence."""

    def size(curve: tuple[RocCurve, float]) -> int:
        """Curves of about one length are worked on together. 0 is for those that lack a class."""
        steps = curve[0].steps
        return 1 + (steps.events.size >> 6).bit_length() if steps.total and steps.others else 0

    def measured(curves: list[tuple[RocCurve, float]]) -> Iterator[Ranking]:
        own, confidences = zip(*curves, strict=True)
        return _rankings(own, confidences, max_fpr, scored) if size(curves[0]) else map(_undefined, own)

    return in_batches(measured, list(zip(rocs, levels, strict=True)), size)


def _undefined(roc: RocCurve) -> Ranking:
    why = ONE_CLASS if roc.steps.total or roc.steps.others else "no row has an outcome"
    return Ranking(**{measure.name: Estimate(None, reason=why) for measure in fields(Ranking)})


def _rankings(rocs: Sequence[RocCurve], levels: Sequence[float], max_fpr: float, scored: bool) -> Iterator[Ranking]:
    steps = RocSteps.stacked([roc.steps for roc in rocs])
    areas = roc_auc(steps)
    figures = [
        areas,
        auc_variances(rocs, steps, areas),
        ks(steps),
        average_precision(steps),
        partial_auc(steps, max_fpr),
    ]
    for roc, confidence, own in zip(rocs, levels, np.column_stack(figures).tolist(), strict=True):
        area, variance, gap, precision, partial_area = own
        auc = Estimate.normal(area, variance, confidence, bounds=(0, 1))
        if auc.se is not None and auc.se < 1e-12:
            auc = Estimate(area, se=0.0, reason=DEGENERATE)
        elif roc.tally.valuation.clustered:
            auc = on_log_odds(auc, confidence)
        value, low, high = (None if end is None else 2 * end - 1 for end in (auc.value, auc.low, auc.high))
        yield Ranking(
            roc_auc=auc,
            gini=Estimate(value, low, high, auc.se and 2 * auc.se, reason=auc.reason),
            ks=Estimate(gap),
            average_precision=Estimate(precision),
            partial_auc=Estimate(partial_area),
            h_measure=Estimate(float(h_measure(roc.steps))) if scored else _NEEDS_SCORES,
            emp=Estimate(float(emp(roc.steps))) if scored else _NEEDS_SCORES,
        )


def _for_model(model: Model) -> Fields:
    tally = model.tally
    low, high = np.sort(tally.direction.score(np.array(tally.span))).tolist()
    mean_risk = tally.whole.total(tally.probability[0]) / tally.whole.weight
    ranking, settings = measure_ranking(model.roc, model.settings), model.settings
    if ranking.roc_auc.low is not None:
        values = {name: float(getattr(ranking, name)) for name in ("ks", "average_precision", "partial_auc")}
        ranking = replace(ranking, **with_intervals(model.roc.tally, values, settings.max_fpr, settings.confidence))
    return {
        "ranking": ranking,
        "deciles": measure_deciles(model.roc.tally),
        "score_range": (low, high),
        "mean_score": float(tally.direction.score(mean_risk)),
    }


finding = Findings()


@finding(
    "critical",
    "If low scores mean the event, declare the score higher_is_safer (--higher-is-safer), or reverse its levels. "
    "Check the event too.",
)
def score_runs_wrong_way(result: Evaluation) -> Messages:
    """The AUC is below 0.5."""
    for name, model in result.scored.items():
        if float(auc := model.ranking.roc_auc) < 0.5 and not may_be_confidence(result, name):
            side = "higher" if name in result.settings.higher_is_safer else "lower"
            if auc.interval[1] < 0.5 or auc.low is None:
                below = f"its AUC of {formatting.decimal(auc.value)} is below 0.5, so events tend to score {side}"
                yield f"{name} runs the wrong way: {below}."
            else:
                found = formatting.with_span(auc, formatting.decimal)
                yield f"{name} may run the wrong way, or not rank at all: its AUC is {found}."


@finding("warning", "Check for an input that leaks the outcome, and for scores made on the training rows.")
def too_good_to_be_true(result: Evaluation) -> Messages:
    """The AUC is 0.99 or more."""
    for name, model in result.scored.items():
        if float(model.ranking.roc_auc) >= TOO_GOOD:
            yield f"{name} may be too good to be true: its AUC is {formatting.decimal(model.ranking.roc_auc.value)}."


@finding("warning", "Pass the model's probabilities or raw scores, such as predict_proba(X)[:, 1].")
def score_has_few_values(result: Evaluation) -> Messages:
    """A score is constant, or has two values where other models have more or the values are not 0 and 1."""
    for name, model in result.scored.items():
        if not model.varies:
            yield Claim(f"{name} is the same on every row, so it separates nobody.", name)
        elif (
            result.has_scales and model.tally and model.tally.labelled.spread(8).size == 3
        ):  # two scores, and the threshold above both
            yield f"{name} has only two values and looks like decisions, so its AUC is just balanced accuracy."


@finding("info", "Do not read it as certainty.")
def degenerate_interval(result: Evaluation) -> Messages:
    """The rows show no variation in the AUC, so it has no interval."""
    for name, model in result.scored.items():
        if model.ranking.roc_auc.reason == DEGENERATE and model.varies:
            yield f"The AUC interval of {name} is degenerate, because the classes do not overlap at all."


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.scored:
        return {}
    method = (
        "AUC has DeLong's interval; KS, average precision and partial AUC have Wilson's, from their "
        "linearised variance. Partial AUC runs to a false positive rate of "
        f"{formatting.percent(result.settings.max_fpr)}, scaled so that chance is 0.5."
    )
    if (clusters := result.origin.clusters) and clusters.repeat:
        method += " Since ids repeat, the AUC's interval is taken in the log odds, and average precision has none."
    return {"ranking": method}


def _anonymised(result: Evaluation) -> Evaluation:
    def counts_alone(model: ModelResult) -> ModelResult:
        return replace(model, deciles=tuple(replace(line, from_score=None, to_score=None) for line in model.deciles))

    return (
        result._with_models(counts_alone) if min(result.rows, result.clusters or result.rows) < 10 * APART else result
    )


RANKING = Analysis("ranking", for_model=_for_model, anonymised=_anonymised, findings=finding, methods=_methods)
