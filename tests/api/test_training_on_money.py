"""Judging a model at its best cutoff: in a search, and after each round of boosting."""

import math
import pickle

import lightgbm
import numpy as np
import pytest
import xgboost
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, loans
from hypothesis import given, settings
from hypothesis import strategies as st
from joblib import Parallel, delayed, parallel_config
from scipy.special import expit, logit
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_validate

import cutline as cl
from cutline.core import arrays

Y, PD, WEAK, AMOUNT, W = columns(loans(3000, odds=3), "y pd weak amount w")
FIXED, FOLDS = "fn=-5,tn=1", KFold(3)


class Given(ClassifierMixin, BaseEstimator):
    """A model whose probabilities are the one column of X."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])


def score_of(scorer, risk, y=Y, **metadata):
    with config_context(enable_metadata_routing=True):
        return scorer(Given().fit(None, y), risk[:, None], y, **metadata)


def by_trying_all(y, score, weight=1.0, least_passed=0.0, most_passed=1.0, **cells):
    weight, found = weight * np.ones(len(y)), [-math.inf]
    for cutoff in [*np.unique(score), np.inf]:
        if least_passed - 1e-12 <= weight[score < cutoff].sum() / weight.sum() <= most_passed + 1e-12:
            found.append((weight * slow.earned(y, score >= cutoff, **cells)).sum())
    return max(found)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.integers(1, 40), st.booleans(), st.booleans(), st.sampled_from([0, -30, None]))
def test_best_profit_is_the_best_of_all_cutoffs(seed, rows, weighted, limited, least_amount):
    rng = np.random.default_rng(seed)
    y, score = rng.random(rows) < 0.3, rng.integers(-6, 6, rows) / 2
    weight = rng.integers(0, 4, rows) + np.eye(rows)[0] if weighted else None
    amount = 1.0 if least_amount is None else rng.integers(least_amount, 100, rows)
    named = {"payoff": "tp=1,fp=-2,fn=-3,tn=1"}
    if least_amount is not None:
        named = {"payoff": "tp=1,fp=-2,fn=-3*a,tn=a", "a": amount}
    limits = ["approval_rate>=60%", "approval_rate<=70%"] if limited else None
    ends = (0.6, 0.7) if limited else (0, 1)
    expected = by_trying_all(y, score, weight if weighted else 1, *ends, tp=1, fp=-2, fn=-3 * amount, tn=amount)
    assert cl.metrics.best_profit(y, score, sample_weight=weight, limits=limits, **named) == pytest.approx(expected)


@pytest.mark.parametrize("limits", [None, "approval_rate>=90%", "loss_rate<=3%"])
def test_both_figures_are_those_of_evaluate(limits):
    table = {"y": Y, "pd": PD, "amount": AMOUNT, "w": W}
    best = cl.evaluate(table, outcome="y", score="pd", weight="w", payoff=LENDING, limits=limits)["pd"].best
    found = cl.metrics.best_profit(Y, PD, sample_weight=W, payoff=LENDING, limits=limits, amount=AMOUNT)
    assert found == near(best.profit.value)
    scorer = cl.scorer(LENDING, cutoff="best", limits=limits)
    assert score_of(scorer, PD, amount=AMOUNT, sample_weight=W) == near(best.honest_profit.value)
    assert best.honest_profit.value < found


@pytest.mark.parametrize("limits", [None, "approval_rate>=90%"])
def test_only_the_order_of_the_probabilities_counts(limits):
    scorer = pickle.loads(pickle.dumps(cl.scorer(LENDING, cutoff="best", limits=limits)))
    own, *changed = (score_of(scorer, risk, amount=AMOUNT) for risk in (PD, PD**3, expit(logit(PD) / 4 + 2)))
    assert changed == near([own, own])


def test_the_better_ranking_model_wins_however_it_is_weighted():
    X = np.column_stack([logit(PD), logit(WEAK)])

    class OneColumn(LogisticRegression):
        def fit(self, X, y):
            return super().fit(X[:, [self.random_state]], y)

        def decision_function(self, X):
            return super().decision_function(X[:, [self.random_state]])

    grid = [{"random_state": [0]}, {"random_state": [1], "class_weight": ["balanced"]}]
    winners = [
        GridSearchCV(OneColumn(), grid, scoring=cl.scorer("fn=-8,tn=1", cutoff=cutoff), cv=FOLDS).fit(X, Y).best_index_
        for cutoff in ("best", None)
    ]
    assert winners == [0, 1]


def test_noise_scores_about_as_a_baseline_does():
    """Passing everyone breaks even here, which is where tuning flatters noise most."""
    rng, scorer, payoff = np.random.default_rng(0), cl.scorer("fn=-4,tn=1", cutoff="best"), "fn=-4,tn=1"
    y = np.arange(500) < 100
    noises = rng.random((40, y.size))
    apparent = np.mean([cl.metrics.best_profit(y, noise, payoff=payoff) for noise in noises])
    honest = np.mean([score_of(scorer, noise, y) for noise in noises])
    assert apparent > 20
    assert abs(honest) < apparent / 4


def test_a_model_that_cannot_meet_the_limits_comes_last():
    scorer = cl.scorer(FIXED, cutoff="best", limits="approval_rate>=30%,recall>=20%")
    assert score_of(scorer, np.full(Y.size, 0.2)) == -5 * Y.sum() < score_of(scorer, WEAK)


def test_amounts_reach_their_rows_and_the_event_its_side():
    scoring = {"auc": "roc_auc", "money": cl.scorer(LENDING, cutoff="best", event="bad")}
    X, words = logit(PD)[:, None], np.where(Y, "bad", "good")
    with config_context(enable_metadata_routing=True):
        found = cross_validate(LogisticRegression(), X, words, scoring=scoring, cv=FOLDS, params={"amount": AMOUNT})
    scorer = cl.scorer(LENDING, cutoff="best")
    expected = [score_of(scorer, PD[test], Y[test], amount=AMOUNT[test]) for _, test in FOLDS.split(X)]
    assert found["test_money"] == near(expected)


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        (FIXED, {"limits": "recall>=50%"}, 'need cutoff="best"'),
        (FIXED, {"cutoff": 0.2}, "FixedThresholdClassifier"),
        (FIXED, {"threshold": "best"}, "no option 'threshold'. It takes event, cutoff and limits"),
        (FIXED, {"cutoff": "best", "limits": "recal>=50%"}, "Did you mean 'recall'"),
        (FIXED, {"cutoff": "best", "limits": "flagged<=50"}, "size of fold"),
        (FIXED, {"cutoff": "best", "limits": "flagged<=50/day"}, "only evaluate"),
        (FIXED, {"cutoff": "best", "limits": "value_recall>=50%"}, "amount at stake.*payoff that names it"),
        (FIXED, {"cutoff": "best", "limits": "recall>=50%,recall<=40%"}, "meet both"),
        (FIXED, {"sample_weight": W}, "set_score_request"),
        (FIXED, {"event": 1, "pos_label": 0}, "Give one"),
        (LENDING, {"amount": AMOUNT}, "Pass the arrays to fit"),
        ("fn=-limits", {"cutoff": "best"}, "another name"),
        ("roc_auc", {"cutoff": "best"}, "go with a payoff"),
        ("f1", {"limits": "recall>=50%"}, "go with a payoff"),
        ("roc_auc", {"max_fpr": 0.1}, "no option 'max_fpr'"),
        ("partial_auc", {"max_fpr": 5}, "max_fpr"),
        ("f1", {"beta": 2}, "no option 'beta'"),
        ("f_beta", {"beta": "high"}, "beta"),
        ("brier", {"normalize": True}, "no option"),
    ],
)
def test_what_cannot_work_is_refused_at_once(metric, options, message):
    with pytest.raises(cl.InputError, match=message):
        cl.scorer(metric, **options)


@pytest.mark.parametrize("ends", [(0, 1), (0.3, 0.4)], ids=["free", "the first rounds miss the limits"])
@pytest.mark.parametrize("library", ["lightgbm", "xgboost"])
def test_boosting_stops_at_the_round_that_earns_most(library, ends):
    """The first stump splits off the riskiest few rows, so it cannot pass a third of them."""
    X, fit, check = np.column_stack([PD, WEAK]), slice(2000), slice(2000, None)
    limits, seen = [f"approval_rate>={ends[0]}", f"approval_rate<={ends[1]}"], []

    def profit(scores, data):
        seen.append(scores.copy())
        found = cl.metrics.best_profit(data.get_label(), scores, payoff=LENDING, limits=limits, amount=AMOUNT[check])
        return ("profit", found, True) if library == "lightgbm" else ("profit", found)

    if library == "lightgbm":
        train, valid = (lightgbm.Dataset(X[rows], Y[rows]) for rows in (fit, check))
        how = {"objective": "binary", "metric": "None", "num_leaves": 2, "num_threads": 1, "verbose": -1}
        stop = lightgbm.early_stopping(15, verbose=False)
        best = lightgbm.train(how, train, 30, [valid], feval=profit, callbacks=[stop]).best_iteration - 1
    else:
        train, valid = (xgboost.DMatrix(X[rows], Y[rows]) for rows in (fit, check))
        how = {"objective": "binary:logistic", "max_depth": 1, "nthread": 1, "disable_default_eval_metric": True}
        stopping = {"custom_metric": profit, "maximize": True, "early_stopping_rounds": 15, "verbose_eval": False}
        best = xgboost.train(how, train, 30, evals=[(valid, "valid")], **stopping).best_iteration
    cells = {"fn": -0.5 * AMOUNT[check], "tn": 0.15 * AMOUNT[check]}
    earned = [by_trying_all(Y[check], scores, 1, *ends, **cells) for scores in seen]
    assert earned[best] == near(max(earned))
    assert math.isfinite(earned[best])
    assert math.isfinite(earned[0]) == (ends == (0, 1))


@pytest.mark.parametrize(("cap", "threads"), [("1", 1), ("3,2", 3), ("64", 8), ("0", 8), ("", 8), ("many", 8)])
def test_threads_are_capped_as_other_libraries_cap_theirs(monkeypatch, cap, threads):
    monkeypatch.setattr(arrays, "CORES", 8)
    monkeypatch.setenv("OMP_NUM_THREADS", cap)
    assert arrays.idle_cores() == threads


def test_a_worker_of_joblib_keeps_to_its_share():
    with parallel_config("loky", inner_max_num_threads=1):
        assert Parallel(2)([delayed(arrays.idle_cores)()]) == [1]


def test_a_column_of_another_length_is_compared_with_an_argument():
    with pytest.raises(cl.InputError, match="'y_true' has 3 rows but 'amount' has 2"):
        cl.metrics.best_profit([0, 1, 1], [0.1, 0.2, 0.3], payoff="fn=-amount,tn=1", amount=[5, 6])
