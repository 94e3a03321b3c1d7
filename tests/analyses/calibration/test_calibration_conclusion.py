"""The one plain conclusion on probabilities whose fault is known."""

import numpy as np
import pytest
from helpers.samples import bent, loans
from scipy.special import logit

import cutline as cl

PD = np.sort(loans(10_000)["pd"].to_numpy())
Y = np.diff(PD.cumsum().round(), prepend=0).astype(int)  # an event each time that one more is due


def conclusion(y, score, **settings):
    return cl.evaluate(outcome=y, score=score, **settings)["score"].risk_levels.conclusion


@pytest.mark.parametrize(
    ("score", "verdict", "cause"),
    [
        (PD, "right", None),
        (bent(PD, 0.7), "too high", "class weights"),
        (bent(PD, -logit(Y.mean())), "too high", "balanced class weights"),
        (bent(PD, -0.7), "too low", "riskier population"),
        (bent(PD, 0.6, 1.6), "too extreme", "overfitting"),
        (bent(PD, -0.6, 0.5), "too timid", "regularisation"),
        (PD / 100, "too low", "percentages"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_verdict_and_cause(score, verdict, cause):
    found = conclusion(Y, score)
    assert found.verdict == verdict
    assert cause in found.cause if cause else found.cause is None


def test_the_other_outcomes_probability_is_named():
    assert "other outcome" in conclusion(Y, 1 - PD).cause


def test_the_size_of_the_error_is_given_in_the_odds():
    assert "a factor of 3 in the odds" in conclusion([1, 0], [0.25, 0.25], count=[1000, 9000]).message


def test_few_rows_are_not_a_pass():
    assert conclusion(Y[:60], PD[:60]).verdict == "not enough evidence"


@pytest.mark.parametrize(("odds", "verdict"), [(1.03, "right"), (1.1, "too low"), (1 / 1.1, "too high")])
def test_on_millions_of_rows_a_trivial_error_is_told_from_one_that_matters(odds, verdict):
    p = np.linspace(0.02, 0.6, 30)
    events = (bent(p, np.log(odds)) * 1e6).round()
    found = conclusion(np.repeat([1, 0], 30), np.tile(p, 2), count=np.append(events, 1e6 - events))
    assert found.verdict == verdict
    assert ("too small to matter" in found.message) == (verdict == "right")


def test_an_error_in_one_range_is_placed_there():
    p = np.linspace(0.1, 0.9, 9)
    events = 2000 * p + np.array([0, 0, 0, 0, 130, 0, 0, 0, 0])
    found = conclusion(np.repeat([1, 0], 9), np.tile(p, 2), count=np.append(events, 2000 - events).round())
    assert (found.verdict, found.where) == ("too low", (0.5, 0.5))
