"""Enough rows for the blocked and threaded sorts, with scores that are hard to order."""

import numpy as np
import pytest
from helpers import slow
from helpers.checks import counts, differences, near
from scipy.stats import rankdata

import cutline as cl
from cutline import metrics
from cutline.core import arrays

ROWS = 210_001
SCORES = {
    "one unit in the last place apart": lambda rng: np.append(1 + rng.integers(0, 5000, ROWS - 1) * 2.0**-52, -1e300),
    "negative and near": lambda rng: np.append(-2 - rng.integers(0, 10**6, ROWS - 1) * 2.0**-51, 1e-300),
    "signed zeros": lambda rng: rng.choice([-1.0, -5e-324, -0.0, 0.0, 5e-324, 2.0], ROWS),
    "every magnitude": lambda rng: rng.normal(size=ROWS) * 10.0 ** rng.integers(-300, 300, ROWS),
    "float32": lambda rng: rng.normal(size=ROWS).astype("f4"),
    "three places": lambda rng: rng.beta(1, 9, ROWS).round(3),
    "descending": lambda rng: -np.arange(ROWS) / 7,
}


@pytest.fixture(params=list(SCORES))
def rows(request, monkeypatch):
    monkeypatch.setattr(arrays, "CORES", [3, 1, 8][list(SCORES).index(request.param) % 3])
    rng = np.random.default_rng(0)
    score = SCORES[request.param](rng)
    return (rng.random(ROWS) < 0.5 * rankdata(score) / ROWS).astype(int), score, rng.integers(1, 9, ROWS) / 4


@pytest.mark.parametrize("weighted", [False, True])
def test_counts_at_every_cutoff(rows, weighted):
    y, score, weight = rows
    found = metrics.counts_at_cutoffs(y, score, sample_weight=weight if weighted else None)
    expected = slow.scan(y, score, weight if weighted else 1)
    np.testing.assert_array_equal(found.cutoff.astype(score.dtype), expected["threshold"])
    np.testing.assert_array_equal(found[1:], [expected[cell] for cell in slow.CELLS])
    area = np.trapezoid(expected["recall"], expected["false_positive_rate"])
    assert metrics.roc_auc(y, score, sample_weight=weight if weighted else None) == near(area, 1e-12)


def test_two_models_stay_paired_through_the_sort(rows):
    y, score, weight = rows
    other = rankdata(score) + weight * ROWS / 4

    def placements(risk, label):
        return (rankdata(risk)[y == label] - rankdata(risk[y == label])) / (y != label).sum()

    gaps = [placements(other, label) - placements(score, label) for label in (1, 0)]
    gain = metrics.roc_auc_gain(y, score, other)
    assert gain.value == near(gaps[0].mean(), 1e-12)
    assert gain.se == pytest.approx(np.sqrt(sum(gap.var(ddof=1) / gap.size for gap in gaps)), rel=1e-9)


def test_money_stays_with_its_row(rows):
    y, score, amount = rows
    limits, scanned = ["approval_rate>=0.55"], slow.scan(y, score, fn=-3 * amount, tn=amount)
    payoff = cl.Payoff(fn=-3 * amount, tn=amount)
    result = cl.evaluate(outcome=y, score=-score, higher_is_safer=True, payoff=payoff, limits=limits, no_score="none")
    best = result["score"].best
    place = slow.best(scanned, limits=limits)
    assert (*counts(best), best.profit.value) == tuple(scanned[key][place] for key in (*slow.CELLS, "profit"))


def test_heavy_ties_give_the_result_of_their_counts():
    rng = np.random.default_rng(0)
    score = rng.beta(1, 9, ROWS).round(2)
    y = rng.random(ROWS) < score
    kinds, rows = np.unique(np.c_[y, score], axis=0, return_counts=True)
    each = cl.evaluate(outcome=y, score=score, payoff="fn=-5,tn=1")
    merged = cl.evaluate(outcome=kinds[:, 0], score=kinds[:, 1], count=rows, payoff="fn=-5,tn=1")
    assert not differences(each, merged, only="/models/", tolerance=1e-6)


def test_the_callers_arrays_are_left_alone():
    rng = np.random.default_rng(0)
    given = {"outcome": rng.random(ROWS) < 0.2, "score": rng.random(ROWS), "weight": rng.random(ROWS)}
    for array in given.values():
        array.flags.writeable = False
    auc = metrics.roc_auc(given["outcome"], given["score"], sample_weight=given["weight"])
    assert cl.evaluate(**given)["score"].ranking.roc_auc.value == near(auc)
