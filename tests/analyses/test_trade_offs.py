"""What a reader with no payoff sees: a few cutoffs side by side."""

import re

import numpy as np
import polars as pl
import pytest
from helpers.checks import counts, ends, near, prose
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import confusion_matrix
from statsmodels.stats.proportion import proportion_confint

import cutline as cl
from cutline.core.round_numbers import roundest


def sample(rows=4000, mean=-2.5, seed=0):
    rng = np.random.default_rng(seed)
    risk = 1 / (1 + np.exp(-rng.normal(mean, 1.5, rows)))
    return rng.random(rows) < risk, risk


Y, P = sample()
RESULT = cl.evaluate(Y, P)
LINES = RESULT["score"].trade_offs


def test_each_line_has_scikit_learns_counts_and_wilsons_intervals():
    assert len(LINES) >= 5
    for policy in (line.policy for line in LINES):
        (tn, fp), (fn, tp) = confusion_matrix(Y, policy.cutoff <= P)
        assert counts(policy) == (tp, fp, fn, tn)
        assert ends(policy.recall) == near(proportion_confint(tp, tp + fn, method="wilson"))
        assert ends(policy.precision) == near(proportion_confint(tp, tp + fp, method="wilson"))


@pytest.mark.parametrize(("rows", "seed"), [(4000, 0), (150, 1), (150, 2), (150, 3), (60, 4)])
@pytest.mark.parametrize("prevalence", [None, 0.01])
def test_the_cheapest_cutoff_at_any_cost_is_the_one_whose_range_holds_it(rows, seed, prevalence):
    outcome, risk = sample(rows, seed=seed)
    lines = cl.evaluate(outcome, risk, prevalence=prevalence)["score"].trade_offs
    rate = prevalence or outcome.mean()
    cutoffs = np.array([np.inf, -np.inf, *(line.policy.cutoff for line in lines)])[:, None]
    missed, alarms = (
        (risk[outcome] < cutoffs).mean(axis=1) * rate,
        (risk[~outcome] >= cutoffs).mean(axis=1) * (1 - rate),
    )
    for cost in np.geomspace(0.011, 9001, 300):
        losses = cost * missed + alarms
        for line, loss in zip(lines, losses[2:], strict=True):
            claimed = line.best_from.value is not None and line.best_from.value < cost < (line.best_to.value or np.inf)
            assert claimed == (loss == losses.min())


def test_the_costs_interval_is_that_of_the_odds_between_two_cutoffs():
    strict, loose = LINES[1].policy, LINES[2].policy
    band = proportion_confint(loose.tp - strict.tp, loose.flagged.value - strict.flagged.value, method="wilson")
    assert ends(LINES[2].best_from) == near([(1 - end) / end for end in band[::-1]])


def test_the_summary_shows_them_and_its_payoff_can_be_pasted():
    summary = prose(RESULT.summary())
    usual = next(line.policy for line in LINES if line.policy.cutoff == 0.5)
    assert f"0.5 {usual.tp} {usual.fn} {usual.fp} {usual.recall:.0%} (" in summary
    assert f"misses {usual.fn} of {Y.sum()} events" in summary
    (payoff,) = re.findall(r'payoff="(fn=-([\d.]+),fp=-1)"', summary)
    assert cl.evaluate(Y, P, payoff=payoff[0])["score"].best.cutoff == pytest.approx(1 / (1 + float(payoff[1])), 0.3)


def test_a_notebook_shows_them_on_its_first_screen():
    first_screen = RESULT._repr_html_().split("&lt;/section&gt;")[0]
    assert "best if a miss costs" in first_screen
    assert "What each cutoff of score trades" in first_screen


@pytest.mark.parametrize("engine", [False, True])
@pytest.mark.parametrize("safer", [False, True])
def test_points_get_round_cutoffs_with_exact_counts(engine, safer):
    outcome, risk = sample(30_000)
    points = 600 + (-40 if safer else 40) * np.log(risk / (1 - risk))
    table = pl.DataFrame({"y": outcome, "points": points})
    result = cl.evaluate(table.lazy() if engine else table, "points", outcome="y", higher_is_safer=safer)
    assert len(result["points"].trade_offs) == 5
    for policy in (line.policy for line in result["points"].trade_offs):
        (tn, fp), (fn, tp) = confusion_matrix(outcome, (points >= policy.cutoff) != safer)
        assert counts(policy) == (tp, fp, fn, tn)
        assert engine or policy.cutoff % 5 == 0


@pytest.mark.parametrize("rows", [40, 60, 200])
def test_they_keep_ten_rows_from_each_other_and_from_every_other_line(rows):
    outcome, risk = sample(rows, mean=-1)
    model = cl.evaluate(outcome, risk)["score"]
    assert model.trade_offs
    cutoffs = {*model.stops.cutoff, *(line.policy.cutoff for line in model.trade_offs)} - {None}
    assert np.diff(sorted({0, *(int((risk >= cutoff).sum()) for cutoff in cutoffs)})).min() >= 10


def test_they_give_way_to_a_cutoff_or_a_payoff_and_say_when_rows_are_too_few():
    assert not cl.evaluate(Y, P, cutoff=0.2)["score"].trade_offs
    assert not cl.evaluate(Y, P, payoff="fn=-5,fp=-1")["score"].trade_offs
    assert "would single out cases" in prose(cl.evaluate([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8]).summary())


@given(st.floats(-1e12, 1e12), st.floats(-1e12, 1e12))
def test_the_roundest_number_lies_in_its_range(first, second):
    low, high = sorted((first, second))
    assert low < roundest(low, high) <= high or low == high


@pytest.mark.parametrize(
    ("score", "words"),
    [
        (P, "The probabilities of score hold."),
        (P**0.5, "The probabilities of score are too high."),
        (np.resize(np.linspace(0.1, 0.2, 7), P.size), "which could be chance."),
    ],
    ids=["right", "too-high", "noise"],
)
def test_the_verdict_says_whether_it_ranks_and_whether_the_probabilities_hold(score, words):
    result = cl.evaluate(Y, score)
    assert words in result.verdict
    assert "miss costs" in prose(result.summary())


def test_the_verdict_does_not_judge_the_probabilities_of_a_score_that_runs_the_wrong_way():
    said = prose(str(cl.evaluate(Y, 1 - P)))
    assert "runs the wrong way" in said
    assert "The probabilities of score" not in said
