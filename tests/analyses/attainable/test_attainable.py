"""What is attainable at a limit, against worked values, scikit-learn's curve and row-by-row arithmetic."""

import math

import numpy as np
import pytest
from helpers.checks import ends, near, prose
from helpers.samples import LENDING, columns, judge, loans
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

import cutline as cl
from cutline.analyses.attainable import compute

TABLE = loans(1500, seed=5)
Y, PD, WEAK = columns(TABLE, "y pd weak")
AT_90 = {"maximize": "recall", "limits": "specificity>=90%"}


def test_the_worked_example(monkeypatch):
    y, first = np.repeat([0, 1], 20), np.concatenate([np.arange(1, 21), np.arange(11.5, 31)])
    assert cl.metrics.recall_at(y, first, specificity=0.9) == near(0.65)
    monkeypatch.setattr(compute, "FEWEST_DECIDING", 0)
    result = cl.evaluate(outcome=y, score={"a": first, "b": first + 2 * y}, **AT_90)
    found, gain = result["a"].best.attainable, result.comparisons[0].attainable_gain
    assert [found.value, *ends(found)] == near([0.65, 0.4109, 0.9117], 5e-5)
    assert [gain.value, gain.se] == near([0.1, 0.10008], 5e-6)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.integers(0, 10**6), st.sampled_from([0, 1, 9]), st.sampled_from([60, 4000]), st.booleans())
def test_recall_at_is_read_off_the_curve(seed, digits, rows, weighted):
    rng = np.random.default_rng(seed)
    y, weight, rate = np.arange(rows) % 3 == 0, rng.uniform(0.1, 3, rows) if weighted else None, rng.random()
    score = rng.normal(1.0 * y).round(digits)
    fpr, tpr, _ = roc_curve(y, score, sample_weight=weight, drop_intermediate=False)
    events = np.average(y, weights=weight)
    for fixed, axis in (("false_positive_rate", fpr), ("flag_rate", events * tpr + (1 - events) * fpr)):
        assert cl.metrics.recall_at(y, score, None, weight, **{fixed: rate}) == near(np.interp(rate, axis, tpr))


def test_recall_at_the_ends_and_on_bad_input():
    y, score = [0, 1, 0, 1, 1], [1, 2, 3, 4, 5]
    assert [cl.metrics.recall_at(y, score, specificity=rate) for rate in (1, "50%", 0)] == near([2 / 3, 1, 1])
    assert math.isnan(cl.metrics.recall_at([1, 1], [1, 2], specificity=0.9))
    for fixed in ({}, {"specificity": 0.9, "flag_rate": 0.1}, {"specificity": 90}):
        with pytest.raises(cl.InputError, match="specificity"):
            cl.metrics.recall_at(y, score, **fixed)


def test_the_paired_gain_with_ties_equals_the_arithmetic_on_rows():
    event = Y == 1
    others = np.count_nonzero(~event)
    z = 1.959963984540054
    doubt = (0.1 + z**2 / 2 / others + np.array([-z, z]) * np.sqrt(0.09 / others + z**2 / 4 / others**2)) / (
        1 + z**2 / others
    )

    def flags_and_slope(score):
        fpr, tpr, cutoffs = roc_curve(Y, score, drop_intermediate=False)
        at = fpr.searchsorted(0.1)
        flags = (score > cutoffs[at]) + (score == cutoffs[at]) * (0.1 - fpr[at - 1]) / (fpr[at] - fpr[at - 1])
        return flags, np.diff(np.interp(doubt, fpr, tpr))[0] / np.diff(doubt)[0]

    first, second = WEAK, PD.round(1)
    (a, k), (b, m) = flags_and_slope(first), flags_and_slope(second)
    spread = np.var((b - a)[event]) / event.sum() + np.var((m * b - k * a)[~event]) / others
    spread += 1 / event.sum() ** 2 + k * m / others**2
    gain = cl.evaluate(outcome=Y, score={"a": first, "b": second}, **AT_90).comparisons[0].attainable_gain
    assert [gain.value, gain.se] == near([np.mean((b - a)[event]), np.sqrt(spread)])


def test_the_comparison_rests_on_it_unless_cutoffs_are_given():
    comparison = judge(TABLE, ["weak", "pd"], **AT_90).comparisons[0]
    assert comparison.gain == comparison.attainable_gain
    comparison = judge(TABLE, ["weak", "pd"], cutoff=0.45, **AT_90).comparisons[0]
    assert comparison.gain.value == comparison.recall_gain.value != comparison.attainable_gain.value


def test_no_switch_is_advised_for_a_point_that_no_cutoff_reaches():
    rng, y = np.random.default_rng(0), np.arange(6000) % 3 == 0
    yes_or_no = (rng.random(y.size) < np.where(y, 0.99, 0.13)).astype(float)
    result = cl.evaluate(outcome=y, score={"marker": rng.normal(1.2 * y), "kit": yes_or_no}, **AT_90)
    assert result["kit"].best.recall.value == 0 < result.comparisons[0].attainable_gain.low
    assert (result.comparisons[0].verdict, result.recommended) == ("worse", "marker")


def test_the_same_question_in_other_words():
    def reach(table=TABLE, score="pd", **asked):
        found = judge(table, score, **asked)[score].best.attainable
        return np.array([found.value, *ends(found)])

    wanted = reach(**AT_90)
    assert 1 - reach(maximize="fnr", limits="fpr<=10%")[[0, 2, 1]] == near(wanted)
    assert reach(**AT_90, prevalence=0.01) == near(wanted)
    assert reach(**AT_90, assurance=0.95) == near(wanted)
    assert reach(maximize="recall", limits=["specificity>=90%", "flag_rate<=60%", "recall>=5%"]) == near(wanted)
    turned = TABLE.with_columns(y=1 - TABLE["y"])
    assert reach(turned, higher_is_safer=True, maximize="specificity", limits="recall>=90%") == near(wanted)
    assert reach(maximize="recall", limits="flagged<=150") == near(reach(maximize="recall", limits="flag_rate<=10%"))


@pytest.mark.parametrize(("others", "shown"), [(49, False), (50, True)])
def test_it_is_withheld_under_five_false_positives(others, shown):
    y = np.repeat([0, 1], [others, 60])
    result = cl.evaluate(outcome=y, score=np.random.default_rng(0).normal(1.0 * y), **AT_90)
    assert (result["score"].best.attainable.value is not None) == shown
    assert ("is withheld: a limit leaves fewer than 5" in prose(result.summary())) != shown


@pytest.mark.parametrize(
    "asked",
    [
        {"payoff": LENDING, "limits": "approval_rate>=80%"},
        {"maximize": "recall", "limits": "precision>=40%"},
        {"maximize": "recall", "limits": "recall<=40%"},
        {"maximize": "youden"},
    ],
)
def test_other_goals_have_a_reason(asked):
    result = judge(TABLE, **asked)
    assert result["pd"].best.attainable == cl.Estimate(None, reason=compute.NO_METHOD)
    assert "attainable" not in result.summary(detail=True).lower()


def test_a_study_sees_it_in_every_medium(tmp_path):
    result = judge(TABLE, ["weak", "pd"], job="screening", **AT_90)
    result.to_json(tmp_path / "saved.json")
    reopened, value = cl.load(tmp_path / "saved.json"), cl.metrics.recall_at(Y, PD, specificity=0.9)
    assert reopened.table("attainable")["attainable"][1] == reopened["pd"].best.attainable.value == near(value)
    for text in (result.summary(), reopened.to_html()):
        assert f"the attainable sensitivity of pd is {value:.1%}" in prose(text)


def test_the_summary_gives_a_gain_once_and_says_that_a_follow_up_can_go_further():
    result = judge(TABLE, ["weak", "pd"], **AT_90)
    assert result.verdict.startswith("Switch to pd: its gain over weak is")
    assert "The gain in it" not in prose(result.summary())
    assert "The gain in it" in prose(result.summary(detail=True))
    tested = judge(TABLE, **AT_90, payoff=LENDING, follow_up="cost=1,sensitivity=95%,specificity=95%")
    assert tested.chosen.kind == "follow_up"
    assert "recall of pd with one cutoff is" in prose(tested.summary())
