import pickle

import numpy as np
import pytest
from helpers import slow
from helpers.checks import near
from helpers.samples import LENDING, columns, loans
from scipy.special import logit
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import get_scorer, roc_auc_score
from sklearn.model_selection import GridSearchCV, KFold, TunedThresholdClassifierCV, cross_val_score, cross_validate
from sklearn.naive_bayes import GaussianNB
from sklearn.tree import DecisionTreeClassifier

import cutline as cl
from cutline.core.metric import catalogue

Y, PD, AMOUNT, W = columns(loans(600, odds=3), "y pd amount w")
X, FOLDS, WORDS = logit(PD)[:, None], KFold(3), np.where(Y, "bad", "good")
MODEL = GaussianNB()


def profits(model, weight=1.0, **payoff):
    return [
        (weight * slow.earned(Y, model.fit(X[train], Y[train]).predict(X), **payoff))[test].sum()
        for train, test in FOLDS.split(X)
    ]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        ("roc_auc", "roc_auc"),
        ("average_precision", "average_precision"),
        ("brier", "neg_brier_score"),
        ("log loss", "neg_log_loss"),
        ("Sensitivity", "recall"),
        ("f1", "f1"),
        ("mcc", "matthews_corrcoef"),
        ("lr-", "neg_negative_likelihood_ratio"),
    ],
)
@pytest.mark.parametrize(
    "model", [MODEL, LogisticRegression(solver="newton-cholesky")], ids=["probabilities", "margins"]
)
def test_against_scikit_learns_scorers(ours, theirs, model):
    expected = near(cross_val_score(model, X, Y, scoring=theirs, cv=FOLDS), 1e-6)
    assert cross_val_score(model, X, Y, scoring=cl.scorer(ours), cv=FOLDS) == expected
    assert cross_val_score(model, X, WORDS, scoring=cl.scorer(ours, event="bad"), cv=FOLDS) == expected


@pytest.mark.parametrize("metric", ["roc_auc", "log_loss", "recall", "fn=-5,tn=1"])
def test_a_scorer_can_be_sent_to_another_process(metric):
    scorer, model = cl.scorer(metric), GaussianNB().fit(X, Y)
    assert pickle.loads(pickle.dumps(scorer))(model, X, Y) == scorer(model, X, Y)


@pytest.mark.parametrize("order", [1, -1], ids=["theirs first", "ours first"])
@pytest.mark.parametrize(
    "model", [MODEL, LogisticRegression(solver="newton-cholesky")], ids=["probabilities", "margins"]
)
def test_scorers_used_together_keep_to_their_own_events(model, order):
    scoring = {
        "auc": "roc_auc",
        "gini": cl.scorer("gini", event="bad"),
        "brier": cl.scorer("brier", event="good"),
        "loss": cl.scorer("log_loss", event="bad"),
    }
    found = cross_validate(model, X, WORDS, scoring=dict(list(scoring.items())[::order]), cv=FOLDS)
    alone = cross_validate(model, X, Y, scoring=["roc_auc", "neg_brier_score", "neg_log_loss"], cv=FOLDS)
    assert found["test_auc"] == near(alone["test_roc_auc"])
    assert found["test_gini"] == near(2 * alone["test_roc_auc"] - 1)
    assert found["test_brier"] == near(alone["test_neg_brier_score"], 1e-6)
    assert found["test_loss"] == near(alone["test_neg_log_loss"], 1e-6)


def test_weights_reach_a_scorer_of_scores():
    risks = [(GaussianNB().fit(X[train], Y[train]).predict_proba(X)[:, 1], test) for train, test in FOLDS.split(X)]
    expected = [roc_auc_score(Y[test], risk[test], sample_weight=W[test]) for risk, test in risks]
    with config_context(enable_metadata_routing=True):
        theirs = get_scorer("roc_auc").set_score_request(sample_weight=True)
        ours = cl.scorer("roc_auc", event="bad").set_score_request(sample_weight=True)
        scoring = {"theirs": theirs, "ours": pickle.loads(pickle.dumps(ours))}
        model = GaussianNB().set_fit_request(sample_weight=False)
        found = cross_validate(model, X, WORDS, scoring=scoring, cv=FOLDS, params={"sample_weight": W})
    assert found["test_ours"] == near(expected)
    model = GaussianNB().fit(X, Y)
    assert cl.scorer("roc_auc")(model, X, Y, sample_weight=W) == near(theirs(model, X, Y, sample_weight=W))


def test_log_loss_ranks_trees():
    tree, depths = DecisionTreeClassifier(random_state=0), {"max_depth": [None, 6, 9]}
    ours, theirs = (
        GridSearchCV(tree, depths, scoring=scoring, cv=FOLDS).fit(X, Y)
        for scoring in (cl.scorer("log_loss"), "neg_log_loss")
    )
    assert ours.cv_results_["mean_test_score"] == near(theirs.cv_results_["mean_test_score"], 1e-6)
    assert ours.best_params_ == {"max_depth": 6}


@pytest.mark.parametrize("label", [0, 1])
def test_every_score_of_a_constant_model_can_be_ranked(label):
    model = DummyClassifier(strategy="constant", constant=label).fit(X, Y)
    names = ["roc_auc", "gini", "ks", "average_precision", "partial_auc", "h_measure", "emp", "brier", "log_loss"]
    names += [metric.name for metric in catalogue() if metric.name != "profit"]
    assert [name for name in names if not np.isfinite(cl.scorer(name)(model, X, Y))] == []


def test_fixed_payoff():
    found = cross_val_score(MODEL, X, WORDS, scoring=cl.scorer(cl.Payoff(fn=-5, tn=1), event="bad"), cv=FOLDS)
    assert found == near(profits(GaussianNB(), fn=-5, tn=1))


def test_amounts_and_weights_are_routed_to_their_rows():
    with config_context(enable_metadata_routing=True):
        scorer = cl.scorer(LENDING).set_score_request(amount=True, sample_weight=True)
        model, params = GaussianNB().set_fit_request(sample_weight=False), {"amount": AMOUNT, "sample_weight": W}
        found = cross_val_score(model, X, Y, scoring=scorer, cv=FOLDS, params=params)
    assert found == near(profits(GaussianNB(), W, fn=-0.5 * AMOUNT, tn=0.15 * AMOUNT))


def test_grid_search():
    priors, scorer = [[0.9, 0.1], [0.5, 0.5], [0.1, 0.9]], cl.scorer(LENDING)
    with config_context(enable_metadata_routing=True):
        search = GridSearchCV(MODEL, {"priors": priors}, scoring=scorer, cv=FOLDS).fit(X, Y, amount=AMOUNT)
    expected = [np.mean(profits(GaussianNB(priors=p), fn=-0.5 * AMOUNT, tn=0.15 * AMOUNT)) for p in priors]
    assert search.cv_results_["mean_test_score"] == near(expected)


@pytest.mark.parametrize(("labels", "event"), [(Y, None), (WORDS, "bad")], ids=["numbers", "words"])
def test_threshold_tuning(labels, event):
    model = GaussianNB().fit(X, labels)
    risk = model.predict_proba(X)[:, 0 if event else 1]
    options = {"cv": "prefit", "refit": False, "thresholds": 20, "store_cv_results": True}
    with config_context(enable_metadata_routing=True):
        tuned = TunedThresholdClassifierCV(model, scoring=cl.scorer(LENDING, event=event), **options)
        tuned.fit(X, labels, amount=AMOUNT)
    tried = tuned.cv_results_["thresholds"]
    expected = [slow.earned(Y, risk >= t, fn=-0.5 * AMOUNT, tn=0.15 * AMOUNT).sum() for t in tried]
    assert tuned.cv_results_["scores"] == near(expected)
    assert tuned.best_threshold_ == tried[np.argmax(expected)]


def test_an_undefined_metric_scores_worst():
    passes, flags = (DummyClassifier(strategy="constant", constant=label).fit(X, Y) for label in (0, 1))
    assert (cl.scorer("precision")(passes, X, Y), cl.scorer("mcc")(passes, X, Y)) == (0, -1)
    assert cl.scorer("bad_rate")(flags, X, Y) == -1


@pytest.mark.parametrize(
    ("metric", "message"),
    [("profit", "payoff itself"), (cl.Payoff(fn=-AMOUNT), "name columns"), ("roc_auk", "Did you mean 'roc_auc'")],
    ids=["profit", "arrays", "misspelt"],
)
def test_refusals(metric, message):
    with pytest.raises(cl.InputError, match=message):
        cl.scorer(metric)


def test_slips_get_their_own_cure():
    for slip, cure in (
        (lambda: cl.scorer(cl.metrics.roc_auc), "by its name"),
        (lambda: cl.bootstrap("auk", [0, 1], [1, 2]), "no metric"),
        (lambda: cl.metrics.recall([0, 1, 1], [0.1, 0.2, 0.3]), "Apply a cutoff"),
        (lambda: cl.metrics.profit([0, 1], [0, 1], payoff="fn=-a"), "enable_metadata_routing"),
    ):
        with pytest.raises(cl.InputError, match=cure):
            slip()
