"""Calibration, against scikit-learn, statsmodels and the formulas written out."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from helpers.checks import ends, near
from helpers.samples import bent, columns, judge, loans
from scipy import stats
from scipy.special import logit
from sklearn import metrics as sk
from sklearn.isotonic import IsotonicRegression
from statsmodels.stats.proportion import proportion_confint

import cutline as cl
from cutline import metrics

TABLE = loans(1503)
Y, PD, W = columns(TABLE, "y pd w")
SCORES = pytest.mark.parametrize("score", ["pd", "weak"])
WEIGHTS = pytest.mark.parametrize("weight", [None, W], ids=["plain", "weighted"])


@SCORES
@WEIGHTS
def test_proper_scores_and_the_isotonic_split(score, weight):
    p, found = TABLE[score].to_numpy(), judge(TABLE, score, weight=weight)[score].calibration
    base = np.full(Y.size, np.average(Y, weights=weight))
    fitted = IsotonicRegression().fit_transform(p, Y, sample_weight=weight)
    brier, flat, best = (sk.brier_score_loss(Y, q, sample_weight=weight) for q in (p, base, fitted))
    loss, flat_loss = (sk.log_loss(Y, q, sample_weight=weight) for q in (p, base))
    expected = {"brier": brier, "miscalibration": brier - best, "discrimination": flat - best, "uncertainty": flat}
    assert metrics.brier_decomposition(Y, p, sample_weight=weight)._asdict() == near(expected)
    assert metrics.log_loss(Y, p, sample_weight=weight) == near(loss)
    expected |= {"log_loss": loss, "brier_skill": 1 - brier / flat, "log_loss_skill": 1 - loss / flat_loss}
    assert {name: getattr(found, name).value for name in expected} == near(expected)


@pytest.mark.parametrize(("intercept", "slope"), [(0, 1), (3, 1), (-6, 0.2), (1, 4), (0, -1)])
@WEIGHTS
def test_intercept_and_slope(intercept, slope, weight):
    p = bent(PD, intercept, slope)
    found = cl.evaluate(outcome=Y, score=p, weight=weight)["score"].calibration
    options = {"family": sm.families.Binomial(), "var_weights": weight}
    level = sm.GLM(Y, np.ones(Y.size), offset=logit(p), **options).fit(tol=1e-12)
    line = sm.GLM(Y, sm.add_constant(logit(p)), **options).fit(tol=1e-12)
    expected = near((level.params[0], line.params[1]), 1e-6)
    assert (found.intercept.value, found.slope.value) == expected
    assert (
        metrics.calibration_intercept(Y, p, None, weight),
        metrics.calibration_slope(Y, p, None, weight),
    ) == expected
    if weight is None:
        assert (found.intercept.se, found.slope.se) == near((level.bse[0], line.bse[1]), 1e-6)


def test_the_fits_on_many_rows():
    y, p = columns(loans(210_000, odds=1.3), "y pd")
    line = sm.Logit(y, sm.add_constant(logit(p))).fit(disp=False)
    slope = cl.evaluate(outcome=y, score=p)["score"].calibration.slope
    assert (slope.value, slope.se) == near((line.params[1], line.bse[1]), 1e-6)


@pytest.mark.parametrize(
    "p", [PD, TABLE["weak"].to_numpy(), PD.clip(0.06), PD.clip(0, 0.3)], ids=["distinct", "tied", "floored", "capped"]
)
def test_hosmer_lemeshow(p):
    groups = pd.DataFrame({"y": Y, "p": p, "n": 1}).groupby(pd.qcut(p, 10, duplicates="drop"), observed=True).sum()
    statistic = ((groups.y - groups.p) ** 2 / (groups.p * (1 - groups.p / groups.n))).sum()
    found = cl.evaluate(outcome=Y, score=p)["score"].calibration.hosmer_lemeshow
    assert (found.value, found.p_value) == near((statistic, stats.chi2.sf(statistic, len(groups))))


@SCORES
def test_bins_hold_every_row_once(score):
    p, model, gaps = TABLE[score].to_numpy(), judge(TABLE, score)[score], 0
    for found in model.risk_levels.bins:
        rows = (p >= found.low) & (p <= found.high)
        assert (found.rows, found.events, found.predicted) == near((rows.sum(), Y[rows].sum(), p[rows].mean()))
        assert ends(found.observed) == near(proportion_confint(Y[rows].sum(), rows.sum(), method="wilson"))
        gaps += abs((Y - p)[rows].sum())
    assert sum(found.rows for found in model.risk_levels.bins) == Y.size
    assert model.calibration.ece.value == near(gaps / Y.size)


@SCORES
def test_the_reliability_curve_is_the_isotonic_fit(score):
    p, curve = TABLE[score].to_numpy(), judge(TABLE, score)[score].risk_levels.curve
    levels = np.unique(p)
    at = levels[levels.searchsorted(np.add(curve.predicted, 1e-12)) - 1]
    assert curve.observed == near(IsotonicRegression().fit(p, Y).predict(at))
    assert np.mean((np.array(curve.low) <= curve.predicted) & (np.array(curve.high) >= curve.predicted)) > 0.9


def test_probabilities_of_0_and_1_are_not_clipped_and_stay_out_of_the_fits():
    inner = judge(TABLE)["pd"].calibration
    right, wrong = (cl.evaluate(outcome=[*Y, *y], score=[*PD, 0, 1])["score"] for y in ([0, 1], [1, 0]))
    assert right.calibration.log_loss.value == near(inner.log_loss.value * Y.size / (Y.size + 2))
    assert wrong.calibration.log_loss.value is None
    assert wrong.risk_levels.impossible == (1, 1)
    assert wrong.calibration.slope.value == near(inner.slope.value)
    assert metrics.log_loss([1, 0], [0, 0.5]) == np.inf


def test_separated_classes_have_no_slope():
    assert np.isnan(metrics.calibration_slope([0, 0, 1, 1], [0.1, 0.2, 0.7, 0.8]))


def test_a_score_outside_0_and_1_is_never_rescaled():
    assert cl.evaluate(outcome=Y, score=100 * PD)["score"].calibration is None
    with pytest.raises(cl.InputError, match="between 0 and 1"):
        metrics.brier(Y, 100 * PD)
