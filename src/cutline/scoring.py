"""Scorers for scikit-learn's cross-validation, searches and threshold tuning."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from inspect import signature
from itertools import combinations
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike

from cutline import metrics
from cutline.core.errors import InputError
from cutline.core.formatting import series
from cutline.core.metric import PROFIT, catalogue, count_metric, find_metric
from cutline.core.parsing import keyword, quoted, unknown
from cutline.core.payoff import Payoff
from cutline.core.setting_readers import within
from cutline.data.tallies import DecisionMetric
from cutline.metrics._money import honest_profit, money_settings

_RANKING = ("roc_auc", "gini", "ks", "average_precision", "partial_auc", "h_measure", "emp")
_SCORES = ("decision_function", "predict_proba")
_KEYWORDS = {"estimator", "X", "y_true", "y_pred", "y_score", "pos_label", "sample_weight", "payoff", "limits"}
_LARGEST = 1e9


def scorer(
    metric: Payoff | str | Mapping[str, Any],
    *,
    cutoff: Literal["best"] | None = None,
    limits: str | Sequence[str] | None = None,
    event: object = None,
    **options: Any,
) -> Any:
    """A scikit-learn scorer for the profit under a payoff, or for a metric by name.

    Parameters
    ----------
    metric : Payoff, str or mapping
        A payoff, or the name of a cutoff metric, a ranking measure, `"brier"` or `"log_loss"`. The columns of a
        per-row payoff are requested through metadata routing.
    cutoff : "best", optional
        With a payoff, judge each model's scores at their own best cutoff, less the optimism of having tuned it on the
        fold. By default `predict` is judged, which is right only for a model that will ship as it is.
    limits : str or list of str, optional
        Bounds on rates that the best cutoff must meet, such as `"approval_rate>=70%"`. A model that cannot meet them
        on a fold scores there what deciding every row wrongly would earn.
    event : label, optional
        The event's label. Needed unless the outcomes are 0/1, -1/1 or boolean.
    **options
        Keywords of the metric, such as `max_fpr` or `beta`.

    Returns
    -------
    callable
        For `scoring=`. Higher is always better, so a loss is negated. A search cannot rank NaN or infinity, so a
        cutoff metric that is undefined scores its worst value, and log loss is clipped as scikit-learn's is.

    Raises
    ------
    InputError
        If an option cannot work. Inside a search, scikit-learn would turn that error into a score of NaN.

    Examples
    --------
    >>> import cutline as cl
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [0], [0]], [0, 0, 1]
    >>> cl.scorer("fn=-50,tn=5")(DummyClassifier().fit(X, y), X, y)
    -40.0
    """
    if callable(metric):
        raise InputError('Give a metric by its name, as in scorer("roc_auc"), and not as a function.')
    if "sample_weight" in options:
        raise InputError(
            "A scorer sees a few rows at a time, so it cannot hold their weights. Ask for them with "
            "set_score_request(sample_weight=True), and pass them to fit."
        )
    if event is not None and "pos_label" in options:
        raise InputError("event and pos_label both name the event's label. Give one.")
    event = options.pop("pos_label", event)
    label = {} if event is None else {"pos_label": event}
    if not isinstance(metric, str) or "=" in metric or "(" in metric:
        return _of_payoff(Payoff.parse(metric), cutoff, limits, label, options)
    found = _of_metric(metric, label, options)
    if cutoff is not None or limits is not None:
        raise InputError(
            f"cutoff and limits go with a payoff, and not with the metric {quoted(metric)}. Leave them out, or score "
            'by profit, as in scorer("fn=-50,tn=5", cutoff="best").'
        )
    return found


def _of_payoff(
    payoff: Payoff, cutoff: object, limits: Any, label: Mapping[str, Any], options: Mapping[str, Any]
) -> Any:
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    if payoff.arrays or options.keys() & set(payoff.columns):
        raise InputError(
            "A scorer sees a few rows at a time, so its payoff must name columns, not hold arrays. Pass the arrays to "
            "fit, with scikit-learn's enable_metadata_routing turned on."
        )
    _check_options(options, ["cutoff", "limits"])
    if taken := sorted(_KEYWORDS.intersection(payoff.columns)):
        raise InputError(f"A scorer has a keyword of its own called {quoted(taken[0])}. Give that column another name.")
    if cutoff is None and limits is None:
        found = make_scorer(metrics.profit, payoff=payoff, **label)
    elif cutoff is None:
        raise InputError('limits bound the choice of a cutoff, so they need cutoff="best".')
    elif isinstance(cutoff, str) and keyword(cutoff) == "best":
        own = {"payoff": payoff, "limits": _limits_for_folds(payoff, limits), **label}
        found = _Uncached(make_scorer(honest_profit, response_method=_SCORES, **own))
    else:
        raise InputError(
            f'The cutoff of a scorer is "best" or None, not {quoted(cutoff)}. To judge a fixed one, wrap the model in '
            "scikit-learn's FixedThresholdClassifier, and leave cutoff out."
        )
    with config_context(enable_metadata_routing=True):
        return found.set_score_request(**dict.fromkeys(payoff.columns, True)) if payoff.columns else found


def _limits_for_folds(payoff: Payoff, limits: Any) -> tuple[str, ...]:
    settings, _ = money_settings(payoff, limits)
    for limit in settings.bounds:
        if limit.metric.total:
            raise InputError(
                f"The limit {limit} is on a total, which would mean something else for each size of fold. Limit a "
                "share, as in flag_rate<=2%."
            )
    for first, second in combinations(settings.bounds, 2):
        if first.metric is second.metric and first.slack(second.bound) < 0 and second.slack(first.bound) < 0:
            raise InputError(f"No cutoff can meet both {first} and {second}. Change one of them.")
    return settings.limits


def _of_metric(metric: str, label: Mapping[str, Any], options: Mapping[str, Any]) -> Any:
    from sklearn.metrics import make_scorer

    name = keyword(metric)
    if name in _RANKING:
        function = getattr(metrics, name)
        _check_options(options, [key for key, p in signature(function).parameters.items() if p.kind is p.KEYWORD_ONLY])
        function([0, 1], [0.25, 0.75], **options)  # refuses a bad value here, and not on every fold
        return _Uncached(make_scorer(function, response_method=_SCORES, **label, **options))
    if name in _LOSSES:
        _check_options(options, [])
        return _Uncached(make_scorer(_LOSSES[name], response_method="predict_proba", greater_is_better=False, **label))
    if name in ("f_beta", "fbeta") and "beta" in options:
        _check_options(options, ["beta"])
        name, options = f"f{within(0, 1000)(options['beta'], 'beta'):g}", {}
    try:
        record = find_metric(name)
    except InputError:
        raise unknown("metric", metric, [*_RANKING, *_LOSSES, *(each.name for each in catalogue())]) from None
    if record is PROFIT:
        raise InputError("To score by profit, pass the payoff itself: scorer(Payoff(fn=-50, tn=5)).")
    _check_options(options, [])
    function = _NeverUndefined(count_metric(name).name)
    return make_scorer(function, greater_is_better=record.higher_is_better is not False, **label)


def _check_options(options: Mapping[str, Any], known: Sequence[str]) -> None:
    for name in options:
        if name not in known:
            raise InputError(f"This scorer has no option {quoted(name)}. It takes {series(['event', *known])}.")


@dataclass(frozen=True)
class _NeverUndefined(DecisionMetric):
    def __call__(
        self, y_true: ArrayLike, y_pred: ArrayLike, pos_label: object = None, sample_weight: ArrayLike | None = None
    ) -> float:
        value, record = super().__call__(y_true, y_pred, pos_label, sample_weight), find_metric(self.name)
        worst = record.bounds[record.higher_is_better is False]
        return float(np.clip(worst if math.isnan(value) else value, -_LARGEST, _LARGEST))


def _clipped_log_loss(
    y_true: ArrayLike, y_score: ArrayLike, pos_label: object = None, sample_weight: ArrayLike | None = None
) -> float:
    probabilities = np.asarray(y_score)
    least = float(np.finfo(np.result_type(probabilities, np.float32)).eps)
    return metrics.log_loss(y_true, probabilities.astype(float).clip(least, 1 - least), pos_label, sample_weight)


_LOSSES = {"brier": metrics.brier, "log_loss": _clipped_log_loss}


class _Uncached:
    """A scorer that asks the model for its own scores.

    Scorers of scikit-learn's class that are used together share the scores that the first one got, whichever label
    each takes for the event. Any other callable is left out of that.
    """

    def __init__(self, scorer: Any) -> None:
        self._scorer = scorer

    def __call__(self, estimator: Any, X: Any, y_true: ArrayLike, sample_weight: Any = None, **metadata: Any) -> float:
        return self._scorer(estimator, X, y_true, sample_weight=sample_weight, **metadata)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        self._scorer.set_score_request(**requests)
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(vars(self).get("_scorer"), name)  # there is none yet while it is being unpickled

    def __repr__(self) -> str:
        return repr(self._scorer)
