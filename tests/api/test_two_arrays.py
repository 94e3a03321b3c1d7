"""`evaluate(y_true, y_score)`, with what a notebook holds."""

import inspect

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn.metrics
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import confusion_matrix, roc_auc_score

import cutline as cl
from cutline.core.scikit_learn_names import our_function

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(400, 2))
Y = (RANDOM.random(400) < 1 / (1 + np.exp(1 - 2 * X[:, 0]))).astype(int)
BOTH = LogisticRegression().fit(X, Y).predict_proba(X)
P, OTHER = BOTH[:, 1], RANDOM.random(400)
CODINGS = [("good", "bad"), ("ham", "spam"), (1, 0), (-1, 1), (2, 10), (10, 2), (False, True), ("a", "Z")]


def auc(result, model="score"):
    return result[model].ranking.roc_auc.value


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series, pa.array, pd.DataFrame])
def test_two_arrays_give_what_the_keywords_give(kind):
    result = cl.evaluate(kind(Y.tolist()), kind(P.tolist()))
    assert auc(result) == pytest.approx(roc_auc_score(Y, P))
    assert result.to_dict() == cl.evaluate(outcome=Y, score=P).to_dict()


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.DataFrame, pl.DataFrame, np.float32])
def test_both_columns_of_predict_proba_are_not_two_models_and_neither_is_guessed(kind):
    for score in (kind(BOTH), {"noise": OTHER, "logit": kind(BOTH)}):
        with pytest.raises(cl.InputError, match=r"shape \(400, 2\).*event's column, such as \[:, 1\]"):
            cl.evaluate(Y, score)


@pytest.mark.parametrize("kind", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_several_models(kind):
    result = cl.evaluate(Y, kind({"noise": OTHER, "logit": P}))
    assert (list(result.models), result.recommended) == (["noise", "logit"], "logit")
    assert auc(result, "noise") == pytest.approx(roc_auc_score(Y, OTHER))


@pytest.mark.parametrize("kind", [np.array, np.ndarray.tolist, pd.Series, pd.Categorical, pl.Series])
@pytest.mark.parametrize(("other", "event"), CODINGS)
def test_predicted_labels_are_coded_like_the_outcomes(kind, other, event):
    truth, predicted = np.where(Y, event, other), np.where(P > 0.5, event, other)
    policy = cl.evaluate(kind(truth), kind(predicted), event=event, cutoff=1)["score"].policy
    assert [[policy.tn, policy.fp], [policy.fn, policy.tp]] == confusion_matrix(Y, P > 0.5).tolist()


def test_a_table_still_comes_first():
    table = pd.DataFrame({"y": Y, "p": P})
    assert auc(cl.evaluate(table, "p", outcome="y"), "p") == auc(cl.evaluate(table["y"], table["p"]), "p")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Y,), "after the outcomes"),
        ((P, Y), "Swap them"),
        ((Y, LogisticRegression()), "is a model. Pass its output"),
        ((Y, [object() for _ in Y]), "non-numeric"),
        ((Y, P[1:]), "400 rows"),
        ((Y, [P, OTHER]), "pass a dict"),
        ((Y, np.column_stack([P, OTHER])), "must be one column.*pass a dict"),
        ((Y, np.column_stack([P / 2, P / 2, 1 - P])), "3 classes"),
        ((pd.DataFrame({"y": Y, "p": P}), P), "Name the outcome"),
        (("book.csv", "p"), "Name the outcome"),
        ((pd.Series(Y), pd.Series(Y[::-1], index=range(399, -1, -1))), "different pandas indexes"),
        (
            (pd.Series(Y), pd.DataFrame({"logit": P, "noise": OTHER}, index=range(399, -1, -1))),
            "different pandas indexes",
        ),
        (([0, 1, 1, 0], [0, 1, None, 0]), "missing value"),
        (([], []), "no rows"),
    ],
)
def test_refusals_name_the_cure(arguments, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(*arguments)


@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        ("y_true", "outcome"),
        ("y_score", "score"),
        ("y_pred", "score"),
        ("threshold", "cutoff"),
        ("pos_label", "event"),
        ("sample_weight", "weight"),
    ],
)
def test_a_scikit_learn_keyword_is_answered_with_ours(theirs, ours):
    with pytest.raises(TypeError, match=f"write {ours}= for {theirs}="):
        cl.evaluate(**{theirs: Y})
    assert theirs not in inspect.signature(cl.evaluate).parameters


def test_a_misspelt_keyword_gets_the_nearest():
    with pytest.raises(cl.InputError, match="Did you mean 'payoff'"):
        cl.evaluate(Y, P, pay_off="fn=-5")


@pytest.mark.parametrize("module", [cl, cl.metrics])
def test_a_scikit_learn_function_is_answered_with_ours(module):
    with pytest.raises(AttributeError, match=r"use cl\.metrics\.roc_auc\."):
        module.roc_auc_score  # noqa: B018
    assert not hasattr(module, "no_such_thing")


@pytest.mark.parametrize(
    "name",
    ["roc_auc_score", "average_precision_score", "brier_score_loss", "recall_score", "cohen_kappa_score", "f1_score"],
)
def test_the_function_that_is_named_gives_scikit_learns_figure(name):
    second = P if name.startswith(("roc", "average", "brier")) else (P > 0.5).astype(int)
    ours = getattr(cl.metrics, our_function(name).removeprefix("cl.metrics."))
    assert ours(Y, second) == pytest.approx(getattr(sklearn.metrics, name)(Y, second))
