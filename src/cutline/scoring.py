"""Scorers for scikit-learn's cross-validation, searches and threshold tuning."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from cutline import metrics
from cutline.core.errors import InputError
from cutline.core.metric import PROFIT, catalogue, count_metric, find_metric
from cutline.core.parsing import keyword, unknown
from cutline.core.payoff import Payoff
from cutline.data.tallies import DecisionMetric

_RANKING = ("roc_auc", "gini", "ks", "average_precision", "partial_auc", "h_measure", "emp")
_LARGEST = 1e9


def scorer(metric: Payoff | str | Mapping[str, Any], *, event: object = None, **options: Any) -> Any:
    """A scikit-learn scorer for the profit under a payoff, or for a metric by name.

    Parameters
    ----------
    metric : Payoff, str or mapping
        A payoff, or the name of a cutoff metric, a ranking measure, `"brier"` or `"log_loss"`. The columns of a
        per-row payoff are requested through metadata routing.
    event : label, optional
        The event's label. Needed unless the outcomes are 0/1, -1/1 or boolean.
    **options
        Keywords of the metric, such as `max_fpr` or `beta`.

    Returns
    -------
    callable
        For `scoring=`. Higher is always better, so a loss is negated. A search cannot rank NaN or infinity, so a
        cutoff metric that is undefined scores its worst value, and log loss is clipped as scikit-learn's is.

    Examples
    --------
    >>> import cutline as cl
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0], [0], [0]], [0, 0, 1]
    >>> cl.scorer("fn=-50,tn=5")(DummyClassifier().fit(X, y), X, y)
    -40.0
    """
    from sklearn import config_context
    from sklearn.metrics import make_scorer

    if event is not None:
        options["pos_label"] = event
    if callable(metric):
        raise InputError('Give a metric by its name, as in scorer("roc_auc"), and not as a function.')
    if not isinstance(metric, str) or "=" in metric or "(" in metric:
        payoff = Payoff.parse(metric)
        if payoff.arrays:
            raise InputError("A scorer sees a few rows at a time, so its payoff must name columns, not hold arrays.")
        found = make_scorer(metrics.profit, payoff=payoff, **options)
        with config_context(enable_metadata_routing=True):
            return found.set_score_request(**dict.fromkeys(payoff.columns, True)) if payoff.columns else found
    name = keyword(metric)
    if name in ("f_beta", "fbeta") and "beta" in options:
        name = f"f{options.pop('beta'):g}"
    if name in _RANKING:
        responses = ("decision_function", "predict_proba")
        return _Uncached(make_scorer(getattr(metrics, name), response_method=responses, **options))
    if name in _LOSSES:
        return _Uncached(
            make_scorer(_LOSSES[name], response_method="predict_proba", greater_is_better=False, **options)
        )
    try:
        record = find_metric(name)
    except InputError:
        raise unknown("metric", metric, [*_RANKING, *_LOSSES, *(each.name for each in catalogue())]) from None
    if record is PROFIT:
        raise InputError("To score by profit, pass the payoff itself: scorer(Payoff(fn=-50, tn=5)).")
    return make_scorer(
        _NeverUndefined(count_metric(name).name), greater_is_better=record.higher_is_better is not False, **options
    )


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
