"""scikit-learn's own tests of its binary metrics, run from its installed package against `cutline.metrics`.

The names in its test modules are replaced by adapters. Calls with several classes, or with an option that cutline
does not have, go on to scikit-learn. Its wording of errors and its warnings are not expected of cutline.
"""

import inspect
import warnings
from contextlib import nullcontext
from functools import partial
from importlib import import_module
from itertools import product
from types import SimpleNamespace

import numpy as np
import pytest
import sklearn
from sklearn import metrics as sk

import cutline as cl
from cutline import metrics

with warnings.catch_warnings(action="ignore"):  # they use marks that only scikit-learn's own runs register
    ranking = import_module("sklearn.metrics.tests.test_ranking")
    classification = import_module("sklearn.metrics.tests.test_classification")


def roc_auc(y, score, max_fpr=None, **given):
    return (
        metrics.roc_auc(y, score, **given)
        if max_fpr in (None, 1)
        else metrics.partial_auc(y, score, max_fpr=max_fpr, **given)
    )


def roc_curve(y, score, drop_intermediate=False, **given):
    at = metrics.counts_at_cutoffs(y, score, **given)
    return at.fp / at.tn[0], at.tp / at.fn[0], at.cutoff


def precision_recall_curve(y, score, drop_intermediate=False, **given):
    cutoff, tp, fp, fn, _ = (column[:0:-1] for column in metrics.counts_at_cutoffs(y, score, **given))
    return np.append(tp / (tp + fp), 1), np.append(tp / (tp + fn), 0), cutoff


def at_thresholds(y, score, **given):
    at = metrics.counts_at_cutoffs(y, score, **given)
    return tuple(column[1:] for column in (at.tn, at.fp, at.fn, at.tp, at.cutoff))


def confusion_matrix(y, predicted, **given):
    table = metrics.confusion(y, predicted, **given)
    return np.array([[table.tn, table.fp], [table.fn, table.tp]])


def likelihood_ratios(*arrays, **given):
    return metrics.positive_likelihood_ratio(*arrays, **given), metrics.negative_likelihood_ratio(*arrays, **given)


def f_beta(y, predicted, beta, **given):
    return getattr(metrics, f"f{beta:g}")(y, predicted, **given)


ADAPTERS = {
    "roc_auc_score": roc_auc,
    "average_precision_score": metrics.average_precision,
    "roc_curve": roc_curve,
    "precision_recall_curve": precision_recall_curve,
    "confusion_matrix_at_thresholds": at_thresholds,
    "confusion_matrix": confusion_matrix,
    "accuracy_score": metrics.accuracy,
    "balanced_accuracy_score": metrics.balanced_accuracy,
    "precision_score": metrics.precision,
    "recall_score": metrics.recall,
    "f1_score": metrics.f1,
    "fbeta_score": f_beta,
    "matthews_corrcoef": metrics.mcc,
    "cohen_kappa_score": metrics.kappa,
    "class_likelihood_ratios": likelihood_ratios,
    "brier_score_loss": metrics.brier,
    "log_loss": metrics.log_loss,
}
ON_SCORES = {"roc_auc_score", "average_precision_score", "brier_score_loss", "log_loss"} | {
    name for name in ADAPTERS if name.endswith(("curve", "thresholds"))
}
SHARED_OPTIONS = {"pos_label", "sample_weight", "max_fpr", "beta"}
AS_IN_CUTLINE = {"average": "binary", "zero_division": "nan", "drop_intermediate": "False"}


def adapter(name, calls):
    original = getattr(sk, name)

    def adapted(*arguments, **options):
        bound = inspect.signature(original).bind(*arguments, **options)
        (_, y), (_, other), *rest = bound.arguments.items()
        given = {key: value for key, value in rest if AS_IN_CUTLINE.get(key) != str(value)}
        flat = np.ndim(y) == np.ndim(other) == 1
        labels = flat and {*map(str, y), *map(str, () if name in ON_SCORES else other)}
        if not flat or len(labels) > 2 or given.keys() - SHARED_OPTIONS:
            return original(*arguments, **options)
        calls.append(name)
        return ADAPTERS[name](y, other, **given)

    return adapted


def variants(test):
    """The arguments of each run of a parametrised test."""
    grids = []
    for mark in (mark for mark in getattr(test, "pytestmark", ()) if mark.name == "parametrize"):
        names, rows = mark.args
        names = names.replace(",", " ").split() if isinstance(names, str) else names
        rows = [row.values if hasattr(row, "marks") else [row] if len(names) == 1 else row for row in rows]
        grids.append([dict(zip(names, row, strict=True)) for row in rows])
    fixtures = {"global_random_seed": 42} if "global_random_seed" in inspect.signature(test).parameters else {}
    return [fixtures | {key: value for part in parts for key, value in part.items()} for parts in product(*grids)]


def run(module, name, monkeypatch):
    """Runs one of scikit-learn's tests, and returns the calls that reached cutline."""
    calls = []
    adapters = {getattr(sk, key): adapter(key, calls) for key in ADAPTERS if hasattr(sk, key)}
    for original, adapted in adapters.items():
        monkeypatch.setattr(module, original.__name__, adapted, raising=False)
    lenient = {"raises": lambda kind, match=None: pytest.raises(kind), "warns": lambda *_, **__: nullcontext()}
    monkeypatch.setattr(module, "pytest", SimpleNamespace(**vars(pytest) | lenient))

    def swapped(value):
        if isinstance(value, partial):
            return partial(swapped(value.func), *value.args, **value.keywords)
        return adapters.get(value, value) if inspect.isfunction(value) else value

    for arguments in variants(getattr(module, name)):
        with warnings.catch_warnings(action="ignore"):
            getattr(module, name)(**{key: swapped(value) for key, value in arguments.items()})
    return calls


def exists(module, name):
    """The lists below are those of scikit-learn 1.9. Earlier versions lack a few, and later ones may rename them."""
    return sklearn.__version__.startswith("1.9.") or hasattr(module, f"test_{name}")


AGREEING = {
    ranking: """
        roc_curve roc_returns_consistency roc_curve_confidence roc_curve_hard roc_curve_one_label roc_curve_toydata
        roc_curve_fpr_tpr_increasing roc_curve_with_probability_estimates auc_score_non_binary_class
        partial_roc_auc_score score_scale_invariance multiclass_ovo_roc_auc_toydata multiclass_ovr_roc_auc_toydata
        micro_averaged_ovr_roc_auc precision_recall_curve average_precision_constant_values
        average_precision_score_binary_pos_label_errors ranking_metric_pos_label_types confusion_matrix_at_thresholds
        confusion_matrix_at_thresholds_implicit_pos_label confusion_matrix_at_thresholds_zero_sample_weight
        metric_at_thresholds metric_at_thresholds_consistency_with_confusion_matrix
    """,
    classification: """
        precision_recall_f1_score_binary average_precision_score_duplicate_values average_precision_score_tied_values
        confusion_matrix_binary confusion_matrix_single_label confusion_matrix_pandas_nullable cohen_kappa
        likelihood_ratios_warnings zero_division_nan_no_warning matthews_corrcoef_against_numpy_corrcoef
        matthews_corrcoef_against_jurman matthews_corrcoef_overflow log_loss_perfect_predictions
        balanced_accuracy_score_unseen classification_metric_pos_label_types
    """,
}
DISAGREEING = [
    (ranking, "precision_recall_curve_toydata", AssertionError, "nan"),  # undefined is NaN
    (classification, "recall_warnings", IndexError, "empty list"),  # and is not warned of
    (classification, "precision_warnings", IndexError, "empty list"),
    (classification, "matthews_corrcoef", cl.InputError, "never guessed"),
    (classification, "balanced_accuracy_score", cl.InputError, "never guessed"),
    (classification, "brier_score_loss_binary", cl.InputError, "never guessed"),
    (classification, "log_loss_eps", AssertionError, None),  # nothing is clipped
    (classification, "likelihood_ratios", AssertionError, "inf"),  # a positive number over 0 is infinite
    (classification, "precision_recall_f_binary_single_class", AttributeError, "'f0'"),  # beta is above 0
    (classification, "confusion_matrix_dtype", AssertionError, None),  # whole counts are integers, weighted or not
]


@pytest.mark.parametrize(
    ("module", "name"),
    [(m, name) for m, names in AGREEING.items() for name in names.split() if exists(m, name)],
    ids=lambda value: getattr(value, "__name__", value).rpartition(".")[2],
)
def test_passes(module, name, monkeypatch):
    assert run(module, f"test_{name}", monkeypatch)


@pytest.mark.parametrize(
    ("module", "name", "error", "words"), [pytest.param(*row, id=row[1]) for row in DISAGREEING if exists(*row[:2])]
)
def test_fails_on_a_deliberate_difference(module, name, error, words, monkeypatch):
    with pytest.raises(error, match=words):
        run(module, f"test_{name}", monkeypatch)


REFUSED = cl.InputError
DIFFERENCES = {
    "precision with nothing flagged": ("precision_score", ([0, 1], [0, 0]), {}, 0, np.nan),
    "MCC of one decision for all": ("matthews_corrcoef", ([0, 1], [1, 1]), {}, 0, np.nan),
    "average precision without events": ("average_precision_score", ([0, 0], [0.1, 0.2]), {}, 0, np.nan),
    "balanced accuracy of one class": ("balanced_accuracy_score", ([0, 0], [0, 1]), {}, 0.5, np.nan),
    "labels 1 and 2": ("roc_auc_score", ([1, 2], [0.1, 0.2]), {}, 1, REFUSED),
    "labels in words": ("accuracy_score", (["a", "b"], ["a", "a"]), {}, 0.5, REFUSED),
    "three classes": ("accuracy_score", ([0, 1, 2], [0, 1, 2]), {}, 1, REFUSED),
    "two columns of probabilities": ("log_loss", ([0, 1], [[0.5, 0.5]] * 2), {}, np.log(2), REFUSED),
    "an impossible outcome": ("log_loss", ([0, 1], [0.0, 0.0]), {}, -np.log(np.finfo(float).eps) / 2, np.inf),
    "a negative weight": ("accuracy_score", ([0, 1], [0, 0]), {"sample_weight": [2, -1]}, 2, REFUSED),
}


@pytest.mark.parametrize("difference", DIFFERENCES)
def test_each_documented_difference_is_real(difference):
    name, arrays, options, theirs, ours = DIFFERENCES[difference]
    with warnings.catch_warnings(action="ignore"):
        assert getattr(sk, name)(*arrays, **options) == pytest.approx(theirs)
    with pytest.raises(REFUSED) if ours is REFUSED else nullcontext():
        np.testing.assert_equal(ADAPTERS[name](*arrays, **options), ours)
