import numpy as np
import pytest
from helpers import slow
from helpers.checks import ends, near
from helpers.samples import columns, loans
from scipy import stats
from sklearn import metrics as sk

import cutline as cl
from cutline import metrics

Y, PD, WEAK, AMOUNT, W = columns(loans(800), "y pd weak amount w")
FLAGGED = (PD >= 0.3).astype(int)
CASES = {
    "roc_auc": (PD, {}),
    "gini": (WEAK, {"sample_weight": W}),
    "ks": (WEAK, {}),
    "average_precision": (PD, {"sample_weight": W}),
    "partial_auc": (WEAK, {"max_fpr": 0.3}),
    "h_measure": (PD, {}),
    "emp": (WEAK, {"roi": 0.1}),
    "brier": (PD, {"sample_weight": W}),
    "mcc": (FLAGGED, {"sample_weight": W}),
    "flagged": (FLAGGED, {}),
    "profit": (FLAGGED, {"payoff": "fn=-amount", "amount": AMOUNT}),
}


@pytest.mark.parametrize("name", CASES)
def test_against_resampling_rows(name):
    metric, (score, options) = getattr(metrics, name), CASES[name]

    def on(rows):
        return metric(Y[rows], score[rows], **{k: v[rows] if np.ndim(v) else v for k, v in options.items()})

    drawn = [on(rows) for rows in np.random.default_rng(1).integers(Y.size, size=(600, Y.size))]
    found = cl.bootstrap(metric, Y, score, resamples=600, confidence=0.9, **options)
    assert found.value == on(slice(None))
    # About four times the error of two runs of this length.
    assert found.se == pytest.approx(np.std(drawn), rel=0.16)
    assert ends(found) == pytest.approx(np.quantile(drawn, [0.05, 0.95]), abs=0.5 * np.std(drawn))


@pytest.mark.parametrize("name", CASES)
def test_only_the_data_and_the_seed_matter(name):
    metric, (score, options) = getattr(metrics, name), CASES[name]
    backwards = {key: value[::-1] if np.ndim(value) else value for key, value in options.items()}
    spelt = np.where(score, "bad", "good") if score is FLAGGED else score
    found = cl.bootstrap(metric, Y, score, resamples=20, **options)
    other = cl.bootstrap(
        metric, np.where(Y, "bad", "good")[::-1], spelt[::-1], resamples=20, pos_label="bad", **backwards
    )
    assert ends(other) == near(ends(found))
    assert cl.bootstrap(metric, Y, score, resamples=20, seed=1, **options).low != found.low


def test_the_auc_agrees_with_delong():
    assert cl.bootstrap(metrics.roc_auc, Y, WEAK, resamples=5000).se == pytest.approx(
        slow.delong_se(slow.wins(Y, WEAK)), rel=0.04
    )


def test_any_function():
    found = cl.bootstrap(lambda y, p, power: np.mean((y - p) ** power), Y, PD, resamples=2000, power=2)
    assert found.se == pytest.approx(stats.sem((Y - PD) ** 2), rel=0.06)


def test_resamples_of_one_class_are_left_out_and_counted():
    found = cl.bootstrap(sk.roc_auc_score, [1, 0, 0, 0, 0], [3, 1, 2, 4, 5], resamples=50)
    assert "left out" in found.reason
    assert found.low < 0.5 < found.high


def test_undefined_and_degenerate():
    assert cl.bootstrap(metrics.roc_auc, [0, 0], [1, 2]).value is None
    assert "degenerate" in cl.bootstrap(metrics.roc_auc, [0, 0, 1, 1], [1, 2, 3, 4]).reason


@pytest.mark.parametrize("options", [{"resamples": 1}, {"resamples": 10.5}, {"seed": -1}, {"confidence": 95}], ids=str)
def test_refusals(options):
    with pytest.raises(cl.InputError):
        cl.bootstrap(metrics.roc_auc, Y, PD, **options)


def test_a_payoffs_arrays_are_resampled_with_their_rows():
    rng = np.random.default_rng(3)
    amount = rng.lognormal(size=500)
    y, flagged = amount > 2, rng.random(500) < 0.2
    held = cl.bootstrap("profit", y, flagged, payoff=cl.Payoff.lending(amount, 0.1, 0.5), resamples=50)
    assert held == cl.bootstrap(cl.metrics.profit, y, flagged, payoff="lending(a,0.1,0.5)", a=amount, resamples=50)
    assert held.low < held.value < held.high


def test_scores_with_a_column_for_each_class():
    rng = np.random.default_rng(3)
    y, p = rng.integers(2, size=200), rng.random(200)
    wide = cl.bootstrap(lambda y, both: cl.metrics.brier(y, both[:, 1]), y, np.c_[1 - p, p], resamples=50)
    assert wide == cl.bootstrap(cl.metrics.brier, y, p, resamples=50)
