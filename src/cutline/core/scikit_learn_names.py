"""What cutline calls the things that scikit-learn's users ask for by other names."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from cutline.core.errors import InputError
from cutline.core.metric import count_metric
from cutline.core.parsing import unknown

Arguments = ParamSpec("Arguments")
Returned = TypeVar("Returned")

_KEYWORDS = {
    "outcome": ("y_true", "y", "y_test", "target"),
    "score": ("y_score", "y_pred", "y_prob", "y_proba", "probas_pred", "scores"),
    "cutoff": ("threshold", "thresholds"),
    "event": ("pos_label",),
    "weight": ("sample_weight",),
    "seed": ("random_state",),
    "maximize": ("scoring",),
    "id": ("groups",),
}
_OUR_KEYWORD = {theirs: ours for ours, names in _KEYWORDS.items() for theirs in names}
_EVALUATION = "cl.evaluate(y_true, y_score)"
_FUNCTIONS = {
    "roc_auc_score": "cl.metrics.roc_auc",
    "average_precision_score": "cl.metrics.average_precision",
    "brier_score_loss": "cl.metrics.brier",
    "log_loss": "cl.metrics.log_loss",
    "matthews_corrcoef": "cl.metrics.mcc",
    "cohen_kappa_score": "cl.metrics.kappa",
    "fbeta_score": "cl.metrics.f2, or getattr(cl.metrics, 'f0.5') for another beta",
    "confusion_matrix": "cl.metrics.confusion",
    "confusion_matrix_at_thresholds": "cl.metrics.counts_at_cutoffs",
    "make_scorer": "cl.scorer",
    "classification_report": _EVALUATION,
    "precision_recall_fscore_support": _EVALUATION,
    "class_likelihood_ratios": "cl.metrics.lr_plus and cl.metrics.lr_minus",
    "roc_curve": f"{_EVALUATION}.table('roc')",
    "precision_recall_curve": f"{_EVALUATION}.table('precision_recall')",
    "calibration_curve": f"{_EVALUATION}.table('reliability')",
    "RocCurveDisplay": f"{_EVALUATION}.plot.roc()",
    "PrecisionRecallDisplay": f"{_EVALUATION}.plot.precision_recall()",
    "CalibrationDisplay": f"{_EVALUATION}.plot.calibration()",
    "CalibratedClassifierCV": "cl.recalibrate",
}


class UnknownKeywordError(InputError, TypeError):
    """A function was called with a keyword that it does not take."""


def explaining_keywords(function: Callable[Arguments, Returned]) -> Callable[Arguments, Returned]:
    """The same function, with the same signature, that answers an unknown keyword with the one to use."""
    known = inspect.signature(function).parameters

    @wraps(function)
    def checked(*args: Arguments.args, **keywords: Arguments.kwargs) -> Returned:
        strange = [name for name in keywords if name not in known]
        if theirs := [name for name in strange if _OUR_KEYWORD.get(name) in known]:
            renamed = ", ".join(f"{_OUR_KEYWORD[name]}= for {name}=" for name in theirs)
            raise UnknownKeywordError(f"{function.__name__} has its own names: write {renamed}.")
        if strange:
            raise UnknownKeywordError(str(unknown(f"keyword of {function.__name__} called", strange[0], known)))
        return function(*args, **keywords)

    return checked


def our_function(name: str) -> str | None:
    """What to call in place of one of scikit-learn's functions or classes.

    >>> our_function("f1_score"), our_function("fit")
    ('cl.metrics.f1', None)
    """
    if name in _FUNCTIONS or not name.endswith("_score"):
        return _FUNCTIONS.get(name)
    try:
        return f"cl.metrics.{count_metric(name.removesuffix('_score')).name}"
    except InputError:
        return None


def no_attribute(module: str, name: str) -> AttributeError:
    ours = our_function(name)
    hint = f". For scikit-learn's {name}, use {ours}." if ours else ""
    return AttributeError(f"module {module!r} has no attribute {name!r}{hint}")
