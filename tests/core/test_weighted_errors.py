"""Standard errors under sampling weights and a stated prevalence, against the jackknife."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import differences, near
from helpers.samples import LENDING, columns, judge, loans
from scipy.optimize import brentq
from scipy.special import expit, logit

import cutline as cl

TABLE = loans(600, seed=2)
Y, PD, WEAK, AMOUNT, W = columns(TABLE, "y pd weak amount w")
SETTINGS = {"score": ["pd", "weak"], "payoff": LENDING, "cutoff": 0.2}
WINS = {"pd": slow.wins(Y, PD), "weak": slow.wins(Y, WEAK)}


def restated(weight, prevalence):
    rate = np.average(Y, weights=weight)
    return weight * np.where(Y, prevalence / rate, (1 - prevalence) / (1 - rate))


def figures(w):
    auc = {name: w[Y == 1] @ wins @ w[Y == 0] / w[Y == 1].sum() / w[Y == 0].sum() for name, wins in WINS.items()}
    old, new = (slow.figures(*slow.cells(Y, risk >= 0.2, w)) for risk in (PD, WEAK))
    earned = [w @ slow.earned(Y, risk >= 0.2, fn=-0.5 * AMOUNT, tn=0.15 * AMOUNT) for risk in (PD, WEAK)]
    brier, rate = np.average((Y - PD) ** 2, weights=w), np.average(Y, weights=w)
    return old | {
        "profit": earned[0],
        "roc_auc": auc["pd"],
        "roc_auc_gain": auc["weak"] - auc["pd"],
        "profit_gain": earned[1] - earned[0],
        "recall_gain": new["recall"] - old["recall"],
        "specificity_gain": new["specificity"] - old["specificity"],
        "brier": brier,
        "brier_skill": 1 - brier / (rate * (1 - rate)),
        "log_loss": np.average(-np.log(np.where(Y, PD, 1 - PD)), weights=w),
        "intercept": brentq(lambda a: w @ (Y - expit(a + logit(PD))), -5, 5),
    }


@pytest.mark.parametrize(("weight", "prevalence"), [("w", None), (None, 0.05), ("w", 0.05)])
def test_values_and_standard_errors(weight, prevalence):
    own = W if weight else np.ones(Y.size)

    def statistic(kept):
        w = own * kept * own.sum() / own[kept].sum()
        return figures(restated(w, prevalence) if prevalence else w)

    expected = statistic(np.ones(Y.size, bool))
    errors = slow.jackknife_se(lambda kept: list(statistic(kept).values()), Y.size, Y if prevalence else None)
    result = judge(TABLE, **SETTINGS, weight=weight, prevalence=prevalence)
    model = result["pd"]
    found = {**model.policy.metrics, **vars(model.ranking), **vars(model.calibration), **vars(result.comparisons[0])}
    assert {name: found[name].value for name in expected} == near(expected, 1e-8)
    # The jackknife and the linearised variance differ by terms of the order of one over the number of events.
    assert {name: found[name].se for name in expected} == pytest.approx(
        dict(zip(expected, errors, strict=True)), rel=0.04
    )


def test_prevalence_gives_the_values_of_explicit_weights():
    settings = {"score": ["pd", "weak"], "payoff": LENDING, "by": "region", "grade": "grade", "cutoff": 0.2}
    stated = judge(TABLE, prevalence=0.05, **settings)
    weighted = judge(TABLE.with_columns(w=restated(np.ones(Y.size), 0.05)), weight="w", **settings)
    assert (stated.event_rate.value, stated.weight) == near((0.05, Y.size))
    resampled = "honest|unit_profit|baseline_gains|options/./gain|face_value/(cost|recalibrated)|risk_levels"
    restated_figures = "/(value|cutoff|tp|fn)$|deciles|strategy|stops"
    assert not differences(stated, weighted, only=restated_figures, but=f"{resampled}|counted")
    assert stated["pd"].policy.counted == judge(TABLE, prevalence=0.4, **settings)["pd"].policy.counted


def test_prevalence_restates_a_matrix_by_bayes_rule():
    policy = cl.matrix("tp=90,fn=10,fp=20,tn=80", prevalence="1%")["1"].policy
    assert policy.precision.value == near(0.009 / (0.009 + 0.2 * 0.99))
    assert policy.recall.interval == near(cl.Confusion(tp=90, fn=10).recall.interval)
