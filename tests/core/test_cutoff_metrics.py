"""The metrics of one confusion matrix, and their intervals."""

from itertools import product

import numpy as np
import pytest
from helpers import slow
from helpers.checks import counts, ends, near
from helpers.samples import columns, judge, loans
from scipy.stats import norm
from sklearn import metrics as sk
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

import cutline as cl
from cutline import metrics

TABLES = [cells for cells in product([0, 1, 37], [0, 12], [0, 5], [0, 1, 240]) if any(cells)]


def confusion(cells):
    return cl.Confusion(**dict(zip(slow.CELLS, cells, strict=True)))


@pytest.mark.parametrize("cells", TABLES, ids=str)
def test_formulas(cells):
    table = confusion(cells)
    for name, expected in slow.figures(*cells).items():
        found = getattr(table, name)
        if np.isfinite(expected):
            assert found.value == near(expected), name
            assert found.interval[0] <= found.value <= found.interval[1], name
        else:
            assert (found.value, found.low, found.high) == (None, None, None), name
            assert found.reason


@pytest.mark.parametrize("cells", TABLES, ids=str)
def test_shares_get_wilsons_interval(cells):
    tp, fp, fn, tn = cells
    shares = {
        "accuracy": (tp + tn, fp + fn),
        "precision": (tp, fp),
        "recall": (tp, fn),
        "specificity": (tn, fp),
        "npv": (tn, fn),
        "bad_rate": (fn, tn),
        "approval_rate": (fn + tn, tp + fp),
    }
    for name, (inside, outside) in shares.items():
        if inside + outside:
            expected = proportion_confint(inside, inside + outside, 0.1, "wilson")
            assert ends(confusion(cells).metric(name, 0.9)) == near(expected), name


def test_likelihood_ratios_get_the_log_interval():
    table = cl.Confusion(tp=37, fp=12, fn=5, tn=240)
    for found, top, bottom in ((table.positive_likelihood_ratio, 37, 12), (table.negative_likelihood_ratio, 5, 240)):
        assert ends(found) == near(confint_proportions_2indep(top, 42, bottom, 252, method="log", compare="ratio"))


def test_every_interval_is_as_wide_as_the_sampling_distribution():
    cells = np.array([900, 1400, 600, 7100])
    drawn = slow.figures(*np.random.default_rng(0).multinomial(cells.sum(), cells / cells.sum(), 20_000).T)
    for name, values in drawn.items():
        found = getattr(confusion(cells), name)
        assert found.se == pytest.approx(values.std(), rel=0.02), name
        assert found.high - found.low == pytest.approx(2 * norm.ppf(0.975) * values.std(), rel=0.02), name


@pytest.mark.parametrize(
    ("ours", "theirs", "options"),
    [
        ("accuracy", sk.accuracy_score, {}),
        ("balanced_accuracy", sk.balanced_accuracy_score, {}),
        ("ppv", sk.precision_score, {}),
        ("sensitivity", sk.recall_score, {}),
        ("tnr", sk.recall_score, {"pos_label": 0}),
        ("f1", sk.f1_score, {}),
        ("f0.5", sk.fbeta_score, {"beta": 0.5}),
        ("matthews_corrcoef", sk.matthews_corrcoef, {}),
        ("cohen_kappa", sk.cohen_kappa_score, {}),
    ],
)
def test_against_scikit_learn(ours, theirs, options):
    y, pd, w = columns(loans(300), "y pd w")
    flagged = (pd >= 0.3).astype(int)
    assert getattr(metrics, ours)(y, flagged, sample_weight=w) == near(theirs(y, flagged, sample_weight=w, **options))


def test_beta_reaches_the_policy():
    table = loans(300)
    expected = sk.fbeta_score(table["y"], table["pd"] >= 0.3, beta=3)
    assert judge(table, cutoff=0.3, beta=3)["pd"].policy.f_beta.value == near(expected)


def test_the_other_side_is_the_table_with_the_other_event():
    table = loans(300)
    flipped = judge(table, cutoff=0.3)["pd"].flipped
    other = judge(table, cutoff=0.3, event=0, higher_is_safer=True)["pd"].policy
    assert counts(flipped) == counts(other)
    assert flipped.f1 == other.f1


@pytest.mark.parametrize("dtype", ["f4", "f8"])
@pytest.mark.parametrize(("safer", "expected"), [(False, (2, 1, 0, 1)), (True, (0, 1, 2, 1))])
def test_a_score_at_the_cutoff_is_on_the_upper_side(dtype, safer, expected):
    score = np.array([0.1, 0.7, 0.7, 0.8], dtype)
    result = cl.evaluate(outcome=[0, 0, 1, 1], score=score, cutoff=0.7, higher_is_safer=safer)
    assert counts(result["score"].policy) == expected


def test_narrow_types_do_not_limit_the_sums():
    weight = np.array([2**25, 1, 1, 1], "f4")
    assert metrics.confusion(np.array([0, 0, 1, 1], "i1"), [1, 1, 1, 0], sample_weight=weight).fp == 2**25 + 1
    assert cl.Confusion(tp=3 * 10**12, fp=10**12, fn=10**12, tn=3 * 10**12).mcc.value == near(0.5)
