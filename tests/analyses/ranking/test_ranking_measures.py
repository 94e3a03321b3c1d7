"""Ranking, against counting pairs, scikit-learn, SciPy and numerical integration."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import ends, near
from helpers.samples import columns, judge, loans
from scipy import stats
from sklearn import metrics as sk

import cutline as cl
from cutline import metrics

TABLE = loans(400)
SCORES = pytest.mark.parametrize("score", ["pd", "weak", "points"])  # points run backwards here
WEIGHTS = pytest.mark.parametrize("weight", [None, TABLE["w"].to_numpy()], ids=["plain", "weighted"])


@SCORES
def test_auc_and_delong(score):
    y, risk = columns(TABLE, f"y {score}")
    pairs, found = slow.wins(y, risk), judge(TABLE, score, confidence=0.9)[score].ranking
    assert found.roc_auc.value == near(pairs.mean())
    assert ends(found.roc_auc) == near(stats.norm.interval(0.9, pairs.mean(), slow.delong_se(pairs)))
    assert ends(found.gini) == near([2 * end - 1 for end in ends(found.roc_auc)])
    assert found.ks.value == near(stats.ks_2samp(risk[y == 1], risk[y == 0], method="asymp").statistic)


@SCORES
@WEIGHTS
def test_against_scikit_learn(score, weight):
    y, risk = columns(TABLE, f"y {score}")
    given = {"y_true": y, "y_score": risk, "sample_weight": weight}
    assert metrics.roc_auc(**given) == near(sk.roc_auc_score(**given))
    assert metrics.average_precision(**given) == near(sk.average_precision_score(**given))
    false, true, _ = sk.roc_curve(**given)
    assert metrics.ks(**given) == near(np.abs(true - false).max())
    for width in (0.01, 0.3, 1):
        assert metrics.partial_auc(**given, max_fpr=width) == near(sk.roc_auc_score(**given, max_fpr=width))
        mirrored = sk.roc_auc_score(1 - y, -risk, sample_weight=weight, max_fpr=width)
        assert metrics.partial_auc(**given, min_recall=1 - width) == near(mirrored)


@SCORES
@WEIGHTS
def test_h_measure_and_emp_are_integrals_over_costs(score, weight):
    y, risk = columns(TABLE, f"y {score}")
    tp, fp, fn, tn = (slow.scan(y, risk, 1 if weight is None else weight)[cell] for cell in slow.CELLS)
    cost = (np.arange(4000)[:, None] + 0.5) / 4000
    for ratio, b in ((None, 1 + tn[0] / fn[0]), (0.5, 3)):
        density, loss = stats.beta.pdf(cost[:, 0], 2, b), cost * fp + (1 - cost) * fn
        expected = 1 - density @ loss.min(axis=1) / (density @ loss[:, [0, -1]].min(axis=1))
        assert metrics.h_measure(y, risk, None, weight, severity_ratio=ratio) == near(expected, 1e-6)
    gain = 0.2 * (tp - 0.1 * fp).max() + 0.5 * (cost * tp - 0.1 * fp).max(axis=1).mean()
    found = metrics.emp(y, risk, None, weight, no_loss=0.3, total_loss=0.2, roi=0.1)
    assert found == near(gain / (fn[0] + tn[0]), 1e-6)


def test_check_values():
    auc = cl.evaluate(outcome=[1, 1, 1, 0, 0, 0, 0], score=[3, 4, 2, 1, 2, 1, 3])["score"].ranking.roc_auc
    assert (auc.value, auc.se) == pytest.approx((0.83333, 0.16137), abs=5e-6)
    assert auc.high == 1
    assert metrics.emp([0, 0, 1, 0, 0, 1, 0, 1, 0, 1], np.arange(10)) == pytest.approx(0.069748, abs=5e-7)


def test_a_constant_score_is_chance():
    found = cl.evaluate(outcome=[1, 0, 0, 0], score=[7] * 4)["score"].ranking
    figures = found.roc_auc, found.partial_auc, found.ks, found.h_measure, found.average_precision
    assert [figure.value for figure in figures] == near([0.5, 0.5, 0, 0, 0.25])


@pytest.mark.parametrize(("y", "auc"), [([0, 0, 1, 1], 1), ([0, 1, 0, 0], 1 / 3), ([1, 1, 1, 1], None)])
def test_no_interval_where_the_rows_show_no_variance(y, auc):
    found = cl.evaluate(outcome=y, score=[1, 2, 3, 4])["score"].ranking.roc_auc
    assert (found.value, found.low, found.high) == (near(auc), None, None)
    assert found.reason


def test_scores_that_rank_alike_have_no_test():
    y, pd = columns(TABLE, "y pd")
    gain = metrics.roc_auc_gain(y, pd, np.log(pd))
    assert (gain.value, gain.p_value) == (0, None)
