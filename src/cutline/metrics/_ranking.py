"""The functions that judge how scores rank."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cutline.analyses.decision import curves
from cutline.analyses.ranking import formulas
from cutline.analyses.ranking.compute import ONE_CLASS
from cutline.core import delong
from cutline.core.arrays import Floats, parallel
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.operating_point import mixture_at
from cutline.core.roc import RocCurve
from cutline.core.setting_readers import within
from cutline.core.shares import SHARES
from cutline.data.tallies import Weights, steps_of, tally_of


def roc_auc(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How often does an event score above a non-event? Ties count half; 0.5 is chance and 1 is perfect.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        From 0 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.roc_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.75
    """
    return _ranked(formulas.roc_auc, y_true, y_score, pos_label, sample_weight)


def gini(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """The AUC on a scale where chance is 0: `2 * AUC - 1`, also called the accuracy ratio.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        From -1 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.gini([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return _ranked(formulas.gini, y_true, y_score, pos_label, sample_weight)


def ks(y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None) -> float:
    """How far apart are the two classes' score distributions at most? It is blind to direction.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        The Kolmogorov-Smirnov distance, from 0 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.ks([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    0.5
    """
    return _ranked(formulas.ks, y_true, y_score, pos_label, sample_weight)


def average_precision(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> float:
    """What is the precision at each event's own score, on average? Chance is the event rate.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    float
        From 0 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.average_precision([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.833
    """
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
    """How good is the ranking up to a false positive rate or, if given, from a recall? Standardized, chance is 0.5.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.
    max_fpr : float, default 0.1
        The false positive rate at which the area ends, above 0 and up to 1.
    min_recall : float, optional
        The recall at which the area starts, from 0 to under 1. If given, `max_fpr` is not used.
    standardize : bool, default True
        Whether to use McClish's scale, on which chance is 0.5 and perfect is 1, in place of the plain area.

    Returns
    -------
    float
        At most 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.partial_auc([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], max_fpr=0.5, standardize=False)
    0.25
    """
    options = {"max_fpr": max_fpr, "min_recall": min_recall, "standardize": standardize}
    return _ranked(formulas.partial_auc, y_true, y_score, pos_label, sample_weight, options)


def recall_at(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    specificity: float | str | None = None,
    false_positive_rate: float | str | None = None,
    flag_rate: float | str | None = None,
) -> float:
    """What share of the events is caught at a fixed specificity, false positive rate or flag rate?

    The curve runs straight across tied scores. For an interval, give `evaluate` the limit and `maximize="recall"`,
    and read `best.attainable`.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.
    specificity, false_positive_rate, flag_rate : rate
        The one that is fixed, from 0 to 1. Give exactly one.

    Returns
    -------
    float
        The recall, or sensitivity, from 0 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> recall_at([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], specificity=0.9)
    0.5
    """
    rates = {"specificity": specificity, "false_positive_rate": false_positive_rate, "flag_rate": flag_rate}
    given = {name: within(0, 1, "[]")(rate, name) for name, rate in rates.items() if rate is not None}
    if len(given) != 1:
        raise InputError("Fix exactly one of specificity, false_positive_rate and flag_rate, as in specificity=0.9.")
    ((name, rate),) = given.items()
    tally = tally_of(y_true, y_score, pos_label, sample_weight)
    if not 0 < tally.whole.rate < 1:
        return math.nan
    return mixture_at(tally, SHARES[name], rate, more_flags=True).value(SHARES["recall"])


def h_measure(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    severity_ratio: float | None = None,
) -> float:
    """What share of the cost of mistakes does the score avoid, over a spread of costs (Hand, 2009)?

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.
    severity_ratio : float, optional
        The likeliest cost of a false alarm over that of a miss, above 0. By default, the odds of the event.

    Returns
    -------
    float
        From 0 to 1; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.h_measure([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.5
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

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.
    no_loss : float, default 0.55
        The chance that a default loses nothing.
    total_loss : float, default 0.1
        The chance that it loses everything. Otherwise it loses a uniform share.
    roi : float, default 0.2644
        What a repaid loan earns, as a share of the amount.

    Returns
    -------
    float
        The expected maximum profit, as a share of the amount lent; higher is better. NaN if there is only one class.

    Examples
    --------
    >>> import cutline as cl
    >>> round(cl.metrics.emp([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]), 3)
    0.111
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
    if steps is None:
        return math.nan
    return float(formula(steps, **formulas.read_options(options)) if options else formula(steps))


def roc_auc_gain(
    y_true: ArrayLike,
    champion: ArrayLike,
    challenger: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    confidence: float = 0.95,
) -> Estimate:
    """By how much does the challenger's AUC exceed the champion's on the same rows? DeLong's paired test.

    Parameters
    ----------
    y_true, pos_label, sample_weight
        See `cutline.metrics`.
    champion, challenger : array-like
        The two models' scores for the same rows. Higher means that the event is more likely.
    confidence : float, default 0.95
        The level of the interval.

    Returns
    -------
    Estimate
        The gain with its interval and two-sided p-value; above 0 favours the challenger. Undefined if there is only
        one class.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.roc_auc_gain([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8], [0.1, 0.2, 0.3, 0.4]).value
    0.25
    """

    def roc(score: ArrayLike) -> RocCurve:
        return RocCurve(tally_of(y_true, score, pos_label, sample_weight, keep_order=True))

    old, new = parallel(roc, (champion, challenger), size=np.size(champion))
    if not (old.steps.total and old.steps.others):
        return Estimate(None, reason=ONE_CLASS)
    pair = delong.RankedPair(("champion", "challenger"), (old, new))
    return delong.auc_gain(pair, delong.placement_squares, within(0, 1)(confidence, "confidence"))


class CutoffCounts(NamedTuple):
    """The confusion matrix at many cutoffs.

    Attributes
    ----------
    cutoff : ndarray
        The cutoffs, descending.
    tp, fp, fn, tn : ndarray
        The weighted counts at each.
    """

    cutoff: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats


def counts_at_cutoffs(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: Weights = None
) -> CutoffCounts:
    """The confusion matrix at every distinct score, descending, after an infinite cutoff that flags nobody.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`.

    Returns
    -------
    CutoffCounts
        Arrays with one value for each cutoff. A row is flagged if its score is the cutoff or more.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.counts_at_cutoffs([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).tp.tolist()
    [0.0, 1.0, 1.0, 2.0, 2.0]
    """
    cutoffs, counts = curves.every_cutoff(tally_of(y_true, y_score, pos_label, sample_weight))
    return CutoffCounts(cutoff=cutoffs, tp=counts.tp, fp=counts.fp, fn=counts.fn, tn=counts.tn)
