import numpy as np
import pytest
from helpers.checks import ends, near
from helpers.samples import LENDING, columns, judge, loans
from scipy import stats
from statsmodels.stats.proportion import proportion_confint, proportions_ztest

import cutline as cl

TABLE = loans(1500)
Y, PD, GRADE = columns(TABLE, "y pd grade")


def grade(rows, events, predicted, **settings):
    given = {"outcome": [1, 0], "score": [predicted] * 2, "count": [events, rows - events], "grade": ["A", "A"]}
    return cl.evaluate(**given, **settings)["score"].grades[0]


def test_check_values():
    found = grade(1000, 15, 0.01)
    assert (found.jeffreys_p, found.binomial_p) == pytest.approx((0.06323, 0.08241), abs=5e-6)
    assert grade(5, 0, 0.0003).jeffreys_p == pytest.approx(0.0448, abs=5e-5)
    assert grade(1000, 19, 0.01, correlation=0.05).correlated_p == pytest.approx(0.111, abs=5e-4)


@pytest.mark.parametrize(("correlation", "critical"), [(0, 19), (0.05, 35), (0.1, 49), (0.15, 63), (0.2, 77)])
def test_critical_counts_under_correlation(correlation, critical):
    below, at = (grade(1000, events, 0.01, correlation=correlation) for events in (critical - 1, critical))
    assert below.correlated_p > 0.01 >= at.correlated_p
    assert below.correlated_p_high + at.correlated_p == near(1, 1e-7)


def test_on_very_many_rows_the_correlated_test_reaches_its_limit():
    rate = stats.norm.cdf((stats.norm.ppf(0.01) + np.sqrt(0.12) * stats.norm.ppf(0.99)) / np.sqrt(0.88))
    assert grade(10**9, round(rate * 1e9), 0.01, correlation=0.12).correlated_p == pytest.approx(0.01, rel=1e-4)


@pytest.mark.parametrize(
    ("settings", "groups"), [({"grade": "grade"}, GRADE), ({"grade_edges": "5%,0.3"}, np.digitize(PD, [0.05, 0.3]))]
)
def test_against_scipy(settings, groups):
    grades = judge(TABLE, payoff=LENDING, **settings)["pd"].grades
    for found, label in zip(grades, np.unique(groups), strict=True):
        n, d, p = (groups == label).sum(), Y[groups == label].sum(), PD[groups == label].mean()
        assert (found.rows, found.events, found.predicted) == near((n, d, p))
        assert ends(found.observed) == near(proportion_confint(d, n, method="wilson"))
        assert (found.binomial_p, found.binomial_p_high) == near(
            (stats.binom.sf(d - 1, n, p), stats.binom.cdf(d, n, p))
        )
        posterior = stats.beta(d + 0.5, n - d + 0.5)
        assert (found.jeffreys_p, found.jeffreys_p_high) == near((posterior.cdf(p), posterior.sf(p)))
        assert found.break_even_margin.value * (n - d) == near(0.5 * d)


@pytest.mark.parametrize(
    ("rows", "events", "predicted", "light"),
    [
        (1000, 52, 0.05, "green"),
        (1000, 68, 0.05, "yellow"),
        (1000, 90, 0.05, "red"),
        (1000, 50, 0.115, "red"),
        (5, 0, 0.0003, "grey"),
        (10**8, 5_050_000, 0.05, "green"),
    ],
)
def test_lights(rows, events, predicted, light):
    assert grade(rows, events, predicted).light == light


@pytest.mark.parametrize(("level", "before", "light"), [(0.05, "green", "yellow"), (0.001, "yellow", "red")])
def test_a_light_changes_where_the_two_sided_binomial_test_does(level, before, light):
    events = next(d for d in range(50, 200) if 2 * stats.binom.sf(d - 1, 1000, 0.05) < level)
    assert [grade(1000, d, 0.05).light for d in (events - 1, events)] == [before, light]


def test_the_light_allows_for_a_stated_correlation():
    """At 98%, the two-sided test has the one-sided critical count of 99%."""
    lights = [grade(1000, events, 0.01, correlation=0.05, confidence=0.98).light for events in (34, 35)]
    assert lights == ["green", "yellow"]


def test_points_are_graded_safest_first_and_without_tests():
    grades = judge(TABLE, "points", higher_is_safer=True, grade_edges=[520, 550], lgd=0.4)["points"].grades
    points = TABLE["points"]
    assert [g.grade for g in grades] == ["550 and over", "520 to under 550", "under 520"]
    assert [g.rows for g in grades] == [(points >= 550).sum(), points.is_between(520, 549).sum(), (points < 520).sum()]
    assert {(g.predicted, g.binomial_p, g.light) for g in grades} == {(None, None, "grey")}


def test_an_inversion_is_tested_as_two_proportions():
    given = {"outcome": [1, 0, 1, 0], "score": [0.1, 0.1, 0.2, 0.2], "count": [30, 170, 20, 280]}
    first, second = cl.evaluate(**given, grade_edges=[0.15])["score"].grades
    assert (first.inversion_p, second.inversion_p) == (None, near(proportions_ztest([30, 20], [200, 300])[1]))
