"""What must not change a figure, stated once for every metric and for the whole of an evaluation."""

import inspect
from dataclasses import astuple, is_dataclass
from functools import cache

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import differences, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline import metrics
from cutline.core import arrays

TABLE = loans(700, seed=4)
Y, PD, WEAK, W, N = columns(TABLE, "y pd weak w n")
ORDER = np.random.default_rng(0).permutation(Y.size)
REPEATED = np.arange(Y.size).repeat(N)
SPELLINGS = [(False, True), (-1, 1), (0.0, 1.0), (2, 1), ("good", "bad"), ("a", "z")]

FUNCTIONS = [name for name in dir(metrics) if not inspect.isclass(getattr(metrics, name))]
OPTIONS = {
    "net_benefit": {"thresholds": [0.1, 0.3]},
    "profit": {"payoff": "fn=-5,tn=1"},
    "best_profit": {"payoff": "fn=-5,tn=1"},
    "recall_at": {"specificity": 0.87},
}
TOTALS = {"flagged", "profit", "best_profit", "confusion", "counts_at_cutoffs"}
RANKING = ["roc_auc", "gini", "ks", "average_precision", "partial_auc", "h_measure", "emp", "roc_auc_gain"]


def measure(name, rows=slice(None), weight=None, labels=(0, 1), change=lambda score: score):
    function, y = getattr(metrics, name), np.take(labels, Y[rows])
    given = [change(WEAK[rows]), change(PD[rows])][: 1 + (name == "roc_auc_gain")]
    if "y_pred" in inspect.signature(function).parameters:
        given = [np.take(labels, WEAK[rows] >= 0.25)]
    found = function(y, *given, pos_label=labels[1], sample_weight=weight, **OPTIONS.get(name, {}))
    found = np.ravel(
        found.value if isinstance(found, cl.Estimate) else astuple(found) if is_dataclass(found) else found
    )
    assert not np.isnan(found).any()
    return found


def test_the_textbook_formulas_cover_every_cutoff_metric():
    by_amount = {
        "value_recall",
        "loss_rate",
        "bad_rate_by_amount",
        "volume",
    }  # they have brute-force tests of their own
    assert set(judge(TABLE, cutoff=0.2)["pd"].policy.metrics) - by_amount == {*slow.METRICS, "profit"} <= set(FUNCTIONS)


@pytest.mark.parametrize("name", FUNCTIONS)
class TestEveryMetric:
    def test_row_order(self, name):
        assert measure(name, ORDER, W[ORDER]) == near(measure(name, weight=W), 1e-11)

    def test_label_spelling(self, name):
        for labels in SPELLINGS:
            assert measure(name, labels=labels) == near(measure(name), 0)

    def test_whole_weights_are_repeated_rows(self, name):
        assert measure(name, weight=N) == near(measure(name, REPEATED))

    def test_rows_of_weight_0_are_absent(self, name):
        assert measure(name, weight=W * (N > 1)) == near(measure(name, N > 1, W[N > 1]))


@pytest.mark.parametrize("name", sorted(set(FUNCTIONS) - TOTALS))
def test_rescaled_weights_alter_no_metric(name):
    for factor in (1e-9, 1e9):
        assert measure(name, weight=W * factor) == near(measure(name, weight=W))


@pytest.mark.parametrize("name", RANKING)
def test_ranking_metrics_see_only_the_order(name):
    assert measure(name, change=lambda score: np.exp(30 * score) - 1e3) == near(measure(name), 0)


EVERYTHING = {
    "score": ["pd", "weak", "points"],
    "higher_is_safer": ["points"],
    "payoff": LENDING,
    "limits": ["approval_rate>=60%"],
    "cutoff": {"weak": [0.2, 0.3]},
    "follow_up": "cost=20,sensitivity=0.8,specificity=0.9",
    "grade": "grade",
    "by": "region",
    "date": "day",
    "period": "quarter",
}
VARIANTS = {
    "plain": {},
    "weighted": {"weight": "w"},
    "restated": {"prevalence": 0.1, "payoff": "fraud(amount,300)", "limits": None},
}
EACH_VARIANT = pytest.mark.parametrize("variant", VARIANTS)


def evaluated(variant, table=TABLE, **settings):
    return judge(table, **EVERYTHING | VARIANTS[variant] | settings)


original = cache(evaluated)


@EACH_VARIANT
def test_row_order(variant):
    assert not differences(original(variant), evaluated(variant, TABLE[ORDER]))


@pytest.mark.parametrize("labels", SPELLINGS[::2], ids=str)
def test_label_spelling(labels):
    spelt = evaluated("plain", TABLE.with_columns(y=np.take(labels, Y)), event=labels[1])
    assert not differences(original("plain"), spelt, but="^/origin|^/settings/event", tolerance=0)


@EACH_VARIANT
def test_counts_are_repeated_rows(variant):
    counted, repeated = evaluated(variant, count="n"), evaluated(variant, TABLE[REPEATED])
    assert not differences(counted, repeated, but="^/fingerprint|^/settings/count")


@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_rescaled_weights_alter_no_rate_and_no_interval(factor):
    scaled = evaluated("weighted", TABLE.with_columns(w=W * factor))
    totals = "profit|honest_value|gain|flagged|/(tp|fp|fn|tn|rows|events|weight|passed|reviewed|exposure)$|/volume"
    others = "loss$|realised|cost|stops/(..|money)/|counts/|fingerprint|message|^/verdict"
    others += "|options/./money/"
    kept = "roc_auc_gain|recall_gain|specificity_gain|p_value"
    assert not differences(original("weighted"), scaled, but=f"{totals}|{others}")
    assert not differences(original("weighted"), scaled, only=kept)
    for name, model in scaled.models.items():
        assert model.best.honest_profit.low / factor == near(original("weighted")[name].best.honest_profit.low)


def test_equal_weights_are_no_weights():
    ones = evaluated("plain", TABLE.with_columns(w=1.0), weight="w")
    fits = "(intercept|slope)/(low|high|se|p_value)"  # with weights their variance is the sandwich, not the model's
    assert not differences(original("plain"), ones, only="^/(models|comp|segm|sens)", but=f"{fits}|conclusion")


@EACH_VARIANT
def test_a_monotone_change_of_a_score_moves_only_its_cutoffs(variant):
    changed = evaluated(variant, TABLE.with_columns(points=(pl.col("points") / 50).exp()))
    scores = "cutoff(_range/.|/.*)?$|score|edges|empty_bins|fingerprint|message|^/verdict"
    # Probabilities for points come from a line in them.
    lines = [f"^/options/{n}/" for n, each in enumerate(changed.options) if each.name == "points by expected value"]
    assert not differences(original(variant), changed, but="|".join([scores, *lines]))


@EACH_VARIANT
def test_a_negated_score_declared_safer_mirrors_the_score(variant):
    table, settings = TABLE.with_columns(points=-pl.col("points")), {"higher_is_safer": []}
    # A bin starts at its lowest score in either direction, so new rows between two bins fall differently.
    scores = (
        "cutoff(_range/.|/.*)?$|score|direction/safer|distribution|stability|fingerprint|message|^/verdict|^/settings"
    )
    assert not differences(original(variant), evaluated(variant, table, **settings), but=scores)


def test_the_probability_of_the_non_event_has_the_same_calibration():
    mirrored = evaluated("plain", TABLE.with_columns(weak=(1 - WEAK).round(2)), higher_is_safer=["weak", "points"])
    figures = "^/models/weak/(ranking|calibration|risk_levels/bins|grades|face_value|decision_curve)"
    assert not differences(original("plain"), mirrored, only=figures)


def test_the_currency_alters_no_decision():
    cents = evaluated("plain", TABLE.with_columns(amount=pl.col("amount") * 1e-7), follow_up=None)
    decisions = "cutoff|/verdict$|p_value|_rate|winner|/code$"
    money = "(profit|volume|gains/.*|gain_over_cutoff)/(value|low|high|se)$|rule/cutoff"
    assert not differences(evaluated("plain", TABLE, follow_up=None), cents, only=decisions, but=f"^/verdict|{money}")


def test_thread_count(monkeypatch):
    table, results = loans(210_000), []
    for cores in (1, 5):
        monkeypatch.setattr(arrays, "CORES", cores)
        result = evaluated("weighted", table, follow_up=None, date=None, period=None)
        interval = cl.bootstrap(metrics.roc_auc, table["y"], table["pd"], resamples=10)
        results.append((result.to_json(), interval, metrics.log_loss(table["y"], table["pd"])))
    assert results[0] == results[1]
