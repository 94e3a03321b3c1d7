"""Single figures from arrays, in the manner of scikit-learn. An undefined figure is NaN.

Every function takes `pos_label`, the event's label where the outcomes are not 0/1, -1/1 or boolean, and
`sample_weight`. Each cutoff metric is here too, by any of its names, on decisions in place of scores:

>>> from cutline import metrics
>>> metrics.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), metrics.sensitivity([0, 1, 1], [0, 1, 0])
(0.75, 0.5)
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cutline.analyses.calibration import scoring_rules
from cutline.analyses.decision import curves
from cutline.analyses.decision_curve import compute as decision_curve
from cutline.analyses.ranking import formulas
from cutline.analyses.ranking.compute import ONE_CLASS
from cutline.confusion import Confusion
from cutline.core import delong, losses
from cutline.core.arrays import Floats, parallel
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.logistic import fit_logistic, inputs_of
from cutline.core.metric import catalogue, find_metric
from cutline.core.parsing import quoted
from cutline.core.payoff import Payoff
from cutline.core.roc import RocCurve
from cutline.core.setting_readers import within
from cutline.core.settings import Settings
from cutline.data import labels
from cutline.data.tallies import DecisionMetric, probabilities_of, steps_of, table_of, tally_of
from cutline.sources import in_memory

Weights = ArrayLike | None


def roc_auc(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How often does an event score above a non-event? Ties count half; 0.5 is chance and 1 is perfect."""
    return _ranked(formulas.roc_auc, y_true, y_score, pos_label, sample_weight)


def gini(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """The AUC on a scale where chance is 0: `2 * AUC - 1`, also called the accuracy ratio."""
    return _ranked(formulas.gini, y_true, y_score, pos_label, sample_weight)


def ks(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How far apart are the two classes' score distributions at most? It is blind to direction."""
    return _ranked(formulas.ks, y_true, y_score, pos_label, sample_weight)


def average_precision(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """What is the precision at each event's own score, on average? Chance is the event rate."""
    return _ranked(formulas.average_precision, y_true, y_score, pos_label, sample_weight)


def partial_auc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    max_fpr: float = 0.1,
    min_recall: float | None = None,
    standardize: bool = True,
) -> float:
    """How good is the ranking up to a false positive rate or, if given, from a recall? Standardized, chance is 0.5."""
    options = {"max_fpr": max_fpr, "min_recall": min_recall, "standardize": standardize}
    return _ranked(formulas.partial_auc, y_true, y_score, pos_label, sample_weight, options)


def h_measure(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    severity_ratio: float | None = None,
) -> float:
    """What share of the cost of mistakes does the score avoid, over a spread of costs (Hand, 2009)?

    `severity_ratio` is the likeliest cost of a false alarm over that of a miss; by default, the odds of the event.
    """
    return _ranked(formulas.h_measure, y_true, y_score, pos_label, sample_weight, {"severity_ratio": severity_ratio})


def emp(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    no_loss: float = 0.55,
    total_loss: float = 0.1,
    roi: float = 0.2644,
) -> float:
    """What does the score gain per unit lent over approving everyone, at best (Verbraken and others, 2014)?

    A default loses nothing with chance `no_loss`, all with chance `total_loss`, and otherwise a uniform share.
    """
    options = {"no_loss": no_loss, "total_loss": total_loss, "roi": roi}
    return _ranked(formulas.emp, y_true, y_score, pos_label, sample_weight, options)


def _ranked(
    formula: Callable[..., Any],
    y_true: ArrayLike,
    y_score: ArrayLike,
    event: object,
    weight: Weights,
    options: dict[str, Any] | None = None,
) -> float:
    steps = steps_of(y_true, y_score, event, weight)
    return (
        math.nan
        if steps is None
        else float(formula(steps, **formulas.read_options(options)) if options else formula(steps))
    )


def roc_auc_gain(
    y_true: ArrayLike,
    champion: ArrayLike,
    challenger: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    confidence: float = 0.95,
) -> Estimate:
    """By how much does the challenger's AUC exceed the champion's on the same rows? DeLong's paired test."""

    def roc(score: ArrayLike) -> RocCurve:
        return RocCurve(tally_of(y_true, score, pos_label, sample_weight, keep_order=True))

    old, new = parallel(roc, (champion, challenger), size=np.size(champion))
    if not (old.steps.total and old.steps.others):
        return Estimate(None, reason=ONE_CLASS)
    pair = delong.RankedPair(("champion", "challenger"), (old, new))
    return delong.auc_gain(pair, delong.placement_squares(pair), within(0, 1)(confidence, "confidence"))


class CutoffCounts(NamedTuple):
    cutoff: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


def counts_at_cutoffs(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> CutoffCounts:
    """The confusion matrix at every distinct score, descending, after an infinite cutoff that flags nobody."""
    cutoffs, counts = curves.every_cutoff(tally_of(y_true, y_score, pos_label, sample_weight))
    return CutoffCounts(cutoffs, *counts[:4])


def brier(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """What is the mean squared gap between probability and outcome? Lower is better."""
    return scoring_rules.mean_loss(probabilities_of(y_true, y_score, pos_label, sample_weight), losses.squared_error)


def log_loss(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How surprising are the outcomes on average, in nats? Infinite if one was given probability 0."""
    return scoring_rules.mean_loss(probabilities_of(y_true, y_score, pos_label, sample_weight), losses.log_loss)


class BrierParts(NamedTuple):
    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float


def brier_decomposition(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> BrierParts:
    """The isotonic (CORP) split: Brier score = miscalibration - discrimination + uncertainty."""
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    score = scoring_rules.mean_loss(tally, losses.squared_error)
    return BrierParts(score, *scoring_rules.brier_parts(score, RocCurve(tally).steps.pooled))


def calibration_intercept(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """What must be added to the log-odds to get the event rate right? Above 0, the probabilities are too low."""
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    fit = fit_logistic(tally, inputs_of(tally, log_odds=True), free_slope=False)
    return fit.intercept if fit else math.nan


def calibration_slope(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """By what must the log-odds be multiplied? Below 1, the probabilities are too extreme."""
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    fit = fit_logistic(tally, inputs_of(tally, log_odds=True), free_slope=True)
    return fit.slope if fit else math.nan


def net_benefit(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    thresholds: ArrayLike,
    harm: float = 0.0,
) -> Any:
    """How many events per row does flagging from each threshold probability find, net of false alarms and harm?"""
    at = np.array([within(0, 1, "[]")(threshold, "A threshold") for threshold in np.ravel(thresholds)])
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    table = tally.at(tally.direction.threshold(at))
    return (decision_curve.net_benefit(table, at) - harm).reshape(np.shape(thresholds))[()]


def confusion(
    y_true: ArrayLike, y_pred: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> Confusion:
    """The confusion matrix of some decisions, which are coded like the outcomes."""
    tp, fp, fn, tn, _ = table_of(y_true, y_pred, pos_label, sample_weight).counts
    return Confusion(tp=tp, fp=fp, fn=fn, tn=tn)


def profit(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    payoff: Payoff | str,
    **columns: ArrayLike,
) -> float:
    """What do the decisions earn in all? Give each column that the payoff names as a keyword."""
    event, flagged, _ = labels(y_true, y_pred, event=pos_label)
    own: dict[str, Any] = {"outcome": event, "score": flagged.astype(float), "weight": sample_weight}
    names = {key: f"({key})" for key, values in own.items() if values is not None}  # no keyword is called that
    settings, arrays = Settings.read({**names, "payoff": payoff, "no_score": "none"})
    used = settings.payoff.columns if settings.payoff else ()
    if unused := sorted(columns.keys() - set(used)):
        raise InputError(f"The payoff uses no column called {quoted(unused[0])}. Check the keyword's spelling.")
    if absent := [name for name in used if name not in arrays and name not in columns]:
        raise InputError(
            f"The payoff needs the column {quoted(absent[0])} as a keyword. For a scorer, turn on scikit-learn's "
            "enable_metadata_routing and pass it to fit."
        )
    cases = in_memory(None, settings, arrays | columns | {name: own[key] for key, name in names.items()})
    return float(cases.table(cases.risks["(score)"] > 0).counts.profit)


def __getattr__(name: str) -> DecisionMetric:
    try:
        return DecisionMetric(find_metric(name).name)
    except InputError as error:
        raise AttributeError(str(error)) from None


def __dir__() -> list[str]:
    own = [name for name, value in globals().items() if getattr(value, "__module__", "") == __name__ and name[0] != "_"]
    return own + [metric.name for metric in catalogue()]
