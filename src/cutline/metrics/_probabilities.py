"""The functions that judge scores as probabilities."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cutline.analyses.calibration import scoring_rules
from cutline.analyses.decision_curve import compute as decision_curve
from cutline.core import losses
from cutline.core.logistic import fit_logistic, inputs_of
from cutline.core.roc import RocCurve
from cutline.core.setting_readers import within
from cutline.data.tallies import Weights, probabilities_of


def brier(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """What is the mean squared gap between probability and outcome? Lower is better.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        From 0 to 1.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.brier([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.158
    """
    return scoring_rules.mean_loss(probabilities_of(y_true, y_score, pos_label, sample_weight), losses.squared_error)


def log_loss(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How surprising are the outcomes on average, in nats? Infinite if one was given probability 0.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        From 0 up; lower is better.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.log_loss([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.472
    """
    return scoring_rules.mean_loss(probabilities_of(y_true, y_score, pos_label, sample_weight), losses.log_loss)


class BrierParts(NamedTuple):
    """The Brier score and its parts.

    Attributes
    ----------
    brier : float
        The score.
    miscalibration : float
        What recalibrating would take off it; lower is better.
    discrimination : float
        By how much the recalibrated score beats the event rate alone; higher is better.
    uncertainty : float
        The score of the event rate alone.
    """

    brier: float
    miscalibration: float
    discrimination: float
    uncertainty: float


def brier_decomposition(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> BrierParts:
    """The isotonic (CORP) split: Brier score = miscalibration - discrimination + uncertainty.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    BrierParts
        The score and its three parts, each from 0 up.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.brier_decomposition([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).uncertainty
    0.25
    """
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    score = scoring_rules.mean_loss(tally, losses.squared_error)
    return BrierParts(score, *scoring_rules.brier_parts(score, RocCurve(tally).steps.isotonic))


def calibration_intercept(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """What must be added to the log-odds to get the event rate right? Above 0, the probabilities are too low.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        In log-odds, with the slope held at 1; 0 is right. NaN if no fit exists, as with only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.calibration_intercept([0, 1], [0.2, 0.2]), 3)
    1.386
    """
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    fit = fit_logistic(tally, inputs_of(tally, log_odds=True), free_slope=False)
    return fit.intercept if fit else math.nan


def calibration_slope(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """By what must the log-odds be multiplied? Below 1, the probabilities are too extreme.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        1 is right. NaN if no fit exists, as when the scores are constant or separate the classes.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.calibration_slope([0, 0, 1, 0, 1, 1], [0.2, 0.2, 0.2, 0.8, 0.8, 0.8]), 3)
    0.5
    """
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
    """How many events per row does flagging from each threshold probability find, net of false alarms and harm?

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.
    thresholds : float or array-like
        The probabilities, from 0 to 1, from which a row is flagged.
    harm : float, default 0
        The harm of scoring one row, in events found.

    Returns
    -------
    float or ndarray
        In events found per row, shaped like `thresholds`; higher is better, and flagging nobody gives 0.

    Examples
    --------
    >>> import cutline as cl
    >>> float(cl.metrics.net_benefit([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], thresholds=0.5))
    0.25
    """
    at = np.array([within(0, 1, "[]")(threshold, "A threshold") for threshold in np.ravel(thresholds)])
    tally = probabilities_of(y_true, y_score, pos_label, sample_weight)
    table = tally.at(tally.direction.threshold(at))
    return (decision_curve.net_benefit(table, at) - harm).reshape(np.shape(thresholds))[()]
