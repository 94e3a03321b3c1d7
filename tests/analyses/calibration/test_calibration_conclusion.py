"""The one plain conclusion on probabilities whose fault is known."""

import numpy as np
import pytest
from helpers.samples import bent, loans
from scipy.special import logit
from scipy.stats import binom, norm

import cutline as cl

PD = np.sort(loans(10_000)["pd"].to_numpy())
Y = np.diff(PD.cumsum().round(), prepend=0).astype(int)  # an event each time that one more is due


def conclusion(y, score, **settings):
    return cl.evaluate(outcome=y, score=score, **settings)["score"].risk_levels.conclusion


@pytest.mark.parametrize(
    ("score", "verdict", "cause"),
    [
        (PD, "right", None),
        (bent(PD, 0.7), "too high", None),
        (bent(PD, -logit(Y.mean())), "too high", "balanced class weights"),
        (bent(PD, -0.7), "too low", None),
        (bent(PD, 0.6, 1.6), "too extreme", None),
        (bent(PD, -0.6, 0.5), "too timid", None),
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


def verdict_of(p, events, rows):
    """The verdict on so many rows at each probability."""
    count = np.append(events, rows - np.array(events))
    return conclusion(np.repeat([1, 0], len(p)), np.tile(p, 2), count=count).verdict


def test_the_level_has_half_of_the_allowance():
    def wald(events):
        return (logit(events / 2000) - logit(0.2)) * np.sqrt(events * (1 - events / 2000))

    first = next(events for events in range(400, 600) if 2 * norm.sf(wald(events)) < 0.05 / 2)
    assert [verdict_of([0.2], [events], 2000) for events in (first - 1, first)] == ["right", "too low"]


def test_the_slope_has_a_quarter_of_the_allowance():
    def wald(events):
        return (logit(events / 2000) - logit(0.3)) * np.sqrt(2 * events * (1 - events / 2000))

    first = next(events for events in range(600, 900) if 2 * norm.sf(wald(events)) < 0.05 / 4)
    found = [verdict_of([0.3, 0.7], [events, 2000 - events], 2000) for events in (first - 1, first)]
    assert found == ["right", "too extreme"]


def test_both_sides_of_every_bin_share_the_last_quarter():
    p, tolerated = np.linspace(0.1, 0.9, 9), bent(0.5, np.log(1.05))
    first = next(events for events in range(1000, 1200) if binom.sf(events - 1, 2000, tolerated) < 0.05 / 4 / 18)
    found = [verdict_of(p, np.where(p == 0.5, events, 2000 * p).round(), 2000) for events in (first - 1, first)]
    assert found == ["right", "too low"]


def test_right_needs_large_errors_ruled_out():
    """At even odds the intercept's interval is 1.96 x 2 / √n either way, which is ln 1.5 at 93.5 rows."""
    assert [verdict_of([0.5], [rows // 2], rows) for rows in (92, 94)] == ["not enough evidence", "right"]
    # Two close probabilities fix the level, but leave the slope anywhere from 0 to 2.
    assert verdict_of([0.45, 0.55], [90, 110], 200) == "not enough evidence"


def test_errors_at_certain_scores_do_not_cancel():
    table = {"p": [0, 0, 0.5, 0.5, 1, 1], "y": [1, 0] * 3, "n": [120, 880, 100, 100, 280, 120]}
    model = cl.evaluate(table, outcome="y", score="p", count="n")["p"]
    assert model.calibration.ece.value == pytest.approx((120 + 0 + 120) / 1600)
    assert model.risk_levels.conclusion.verdict == "too extreme"
