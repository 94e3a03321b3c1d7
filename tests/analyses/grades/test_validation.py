"""The order of a scale, upper bounds, several periods and concentration."""

import numpy as np
import polars as pl
import pytest
from helpers.checks import codes
from helpers.shared import folder
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import cutline as cl
from cutline.analyses.grades.several_periods import convolved_tails

COUNTED = {"score": "pd", "count": "n", "event_count": "d", "grade": "grade"}


def back_test(grade, pd, n, d, *, lazy=False, year=None, **more):
    lines = pl.DataFrame({"grade": grade, "pd": pd, "n": n, "d": d, **({} if year is None else {"year": year})})
    return cl.evaluate(lines.lazy() if lazy else lines, **COUNTED, date=year and "year", **more)


def years(pd, n, d, **more):
    return back_test("B", pd, n, d, year=list(range(2001, 2001 + len(d))), **more)["pd"].grades[0]


def labels(result):
    return [grade.grade for grade in result["pd"].grades]


@pytest.mark.parametrize(
    ("defaults", "correlation", "percent"),
    [
        ([0, 0, 0], None, (0.287, 0.328, 0.765)),
        ([0, 0, 0], 0.12, (0.864, 0.962, 1.891)),
        ([0, 2, 1], None, (0.833, 0.952, 1.290)),
        ([0, 2, 1], 0.12, (2.491, 2.762, 3.181)),
    ],
)
def test_pluto_tasche_check_values(defaults, correlation, percent):
    found = back_test(
        list("ABC"), [1e-3, 2e-3, 4e-3], [100, 400, 300], defaults, correlation=correlation, confidence=0.9
    )
    assert [100 * grade.upper_bound for grade in found["pd"].grades] == pytest.approx(percent, abs=6e-4)
    assert "Pluto-Tasche" in found.summary()


def test_bounds_that_do_not_rise_are_pointed_out():
    found = back_test(list("ABC"), [1e-3, 2e-3, 4e-3], [100, 400, 300], [10, 0, 0], confidence=0.9)
    assert stats.binom.cdf(10, 100, found["pd"].grades[0].own_upper_bound) == pytest.approx(0.1)
    assert "do not rise" in " ".join(found.summary(section="grades").split())


def test_several_periods_check_values():
    assert years(0.5, 2, [2, 1], correlation=0.5).correlated_p == pytest.approx(1 / 3)
    assert years(0.01, 1000, [10, 20, 60]).periods_p == pytest.approx(0.08182, abs=5e-6)
    assert years(0.02, 1000, [40, 45, 38, 50, 42]).normal_z == pytest.approx(10.965, abs=5e-4)


@pytest.mark.parametrize("lazy", [False, True])
def test_ten_bad_years_are_not_one_bad_year(lazy):
    found = years(0.019, 500, [27, 28] * 5, correlation=0.12, lazy=lazy)
    assert (found.light, found.direction, found.periods) == ("red", "understates risk", 10)
    assert years(0.019, 5000, [275], correlation=0.12).light == "green"


def test_months_share_their_years_economy_unless_period_is_set():
    lines = {"grade": "B", "pd": 0.019, "n": 500, "d": 27, "year": [f"2020-{month:02}" for month in range(1, 11)]}
    found = [back_test(**lines, correlation=0.12, period=period)["pd"].grades[0] for period in (None, "month")]
    assert [(grade.periods, grade.light) for grade in found] == [(1, "green"), (10, "red")]


def test_a_cycle_is_no_failure_where_no_correlation_is_given():
    found = years(0.02, 1000, [8, 12, 90, 10, 15, 70, 9, 11])
    assert found.binomial_p < 1e-5
    assert found.light == "green"
    assert years(0.02, 1000, [55, 60, 48, 70, 52, 66, 58, 61]).light == "red"


@pytest.mark.parametrize("rows", [300, 30_000])
def test_the_convolution_against_draws(rows):
    rng, rates = np.random.default_rng(0), np.array([0.01, 0.05])
    given = stats.norm.cdf((stats.norm.ppf(rates) - np.sqrt(0.1) * rng.normal(size=(100_000, 4, 1))) / np.sqrt(0.9))
    totals = rng.binomial(rows, given).sum((1, 2))
    events = np.quantile(totals, 0.95, method="lower")
    found = convolved_tails(np.full((4, 2), rows), np.tile(rates, (4, 1)), events, 0.1)
    assert found == pytest.approx(((totals >= events).mean(), (totals <= events).mean()), abs=0.003)


def test_caution_looks_different_from_understated_risk():
    found = back_test(list("AB"), [0.02, 0.2], 2000, [100, 200])
    assert [grade.direction for grade in found["pd"].grades] == ["understates risk", "too cautious"]
    assert found.verdict.startswith("In the back-test, pd understates risk in grade 'A', and is too cautious in grade")
    assert "payoff" not in found.verdict
    said = {finding.code: finding.message for finding in found.findings}
    assert ("grade B" in said["grades_fail"], "grade B" in said["grades_too_cautious"]) == (False, True)
    assert [line.split()[-1] for line in found.summary().splitlines() if line[:2] in ("A ", "B ")] == [
        "red",
        "cautious",
    ]


def test_a_challenger_is_not_failed_within_the_champions_grades():
    """Each model is right at its own score, and the challenger gives everyone the mean."""
    lines = pl.DataFrame({"grade": list("AB"), "pd": [0.02, 0.1], "flat": 0.06, "n": 5000, "d": [100, 500]})
    found = cl.evaluate(lines, **COUNTED | {"score": ["pd", "flat"]})
    assert [(g.light, g.binomial_p) for g in found["flat"].grades] == [("grey", None)] * 2
    assert not {"grades_fail", "grades_too_cautious"} & set(codes(found))


SCALES = [
    ["AAA", "AA", "A", "BBB"],
    ["Aa1", "A3", "Baa1", "B2"],
    ["1", "2", "9", "10"],
    ["Grade A+", "Grade A", "Grade A-", "Grade B"],
    ["1 Strong", "2 Good", "3 Fair", "4 Weak"],
]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from(SCALES), st.permutations(range(4)))
def test_an_inverted_scale_is_seen_in_any_row_order(scale, rows):
    found = back_test(*(np.take(each, rows) for each in (scale, [0.01, 0.08, 0.03, 0.2], [900] * 4, [9, 72, 27, 180])))
    assert labels(found) == scale
    assert f"Risk is out of order at grade '{scale[2]}'" in found.verdict


@pytest.mark.parametrize("lazy", [False, True])
def test_a_declared_order_is_kept_and_words_are_sorted_by_score(lazy):
    words, rest = ["low", "mid", "high"], ([0.01, 0.2, 0.05], 900, [9, 180, 45])
    declared = back_test(pl.Series(words, dtype=pl.Enum([*words, "lost"])), *rest, lazy=lazy)
    for found in (declared, back_test(words, *rest, grade_order="Low,mid,high,lost", lazy=lazy)):
        assert (labels(found), found.grade_scale.grades) == (words, (*words, "lost"))
        assert "grades_out_of_order" in codes(found)
        assert found.concentration[0].herfindahl == pytest.approx(1 - np.log(3) / np.log(4))
    assert labels(back_test(words, *rest, lazy=lazy)) == ["low", "high", "mid"]
    with pytest.raises(cl.InputError, match="lacks 'high'"):
        back_test(words, *rest, grade_order=words[:2], lazy=lazy)


def test_numbers_may_run_from_the_riskiest():
    found = back_test([1, 2, 3], [0.2, 0.05, 0.01], 900, [180, 45, 9])
    assert (labels(found), found.grade_scale.riskiest_first) == (["1", "2", "3"], True)
    assert "grades_out_of_order" not in codes(found)


@pytest.mark.parametrize(("n", "d"), [(500, [12, 10, 40]), ([40, 2000, 500], [1, 0, 40])])
def test_a_dip_within_noise_is_not_called_out_of_order(n, d):
    found = back_test(list("ABC"), [0.02, 0.025, 0.08], n, d, confidence=0.99)
    assert "out of order" not in " ".join(found.summary(detail=True).split())
    assert found.table("grades")["order"].null_count() == 3


@pytest.mark.parametrize("lazy", [False, True])
def test_concentration_check_values(lazy):
    sizes = [10, 20, 40, 20, 10], [5, 10, 70, 10, 5]
    found = back_test(list("ABCDE") * 2, 0.1, [*sizes[0], *sizes[1]], 1, year=[2020] * 5 + [2021] * 5, lazy=lazy)
    _, before, after = found.concentration
    figures = before.variation, after.variation, before.herfindahl, after.herfindahl, after.variation_p
    assert figures == pytest.approx((0.54772, 1.25499, 0.16302, 0.58769, 0.21697), abs=5e-6)
    assert after.homogeneity_p == pytest.approx(stats.chi2_contingency(sizes).pvalue)


def test_a_stated_correlation_allows_for_one_bad_year():
    lines = {"grade": "B", "pd": 0.02, "n": 5000, "d": [90, 100, 220, 80], "year": [2001, 2002, 2003, 2004]}
    assert ["segment_miscalibrated" in codes(back_test(**lines, correlation=each)) for each in (None, 0.12)] == [
        True,
        False,
    ]


def test_rating_cohorts():
    cohorts = pl.read_csv(folder("books") / "rating_cohorts.csv").filter(pl.col("year") > 1990, grade="B")
    lines = {"n": cohorts["obligors"], "d": cohorts["defaults"].to_list()}
    for pd, with_correlation, without, within in ((0.04823 / 2.5, 0.00046, 0.00003, 6e-6), (0.04823, 0.27, 0.18, 6e-3)):
        found = years(pd, **lines, correlation=0.12)
        assert (found.correlated_p, found.periods_p) == pytest.approx((with_correlation, without), abs=within)


def test_a_period_of_a_few_rows_has_no_concentration():
    found = back_test(list("ABABA"), 0.1, [50, 50, 60, 40, 1], [5, 5, 6, 4, 0], year=[2001, 2001, 2002, 2002, 2003])
    assert [each.period for each in found.concentration] == [None, "2001", "2002"]


@pytest.mark.parametrize("lazy", [False, True])
def test_a_period_of_a_few_ids_has_no_concentration(lazy):
    rows = np.arange(1212)
    ids, year = np.where(rows < 1200, rows // 2, 1000 + rows % 2), 2001 + rows // 600
    table = pl.DataFrame({"y": rows % 7 == 0, "pd": 0.1, "grade": rows % 3, "who": ids, "year": year})
    found = cl.evaluate(table.lazy() if lazy else table, outcome="y", score="pd", grade="grade", date="year", id="who")
    assert [each.period for each in found.concentration] == [None, "2001", "2002"]


@pytest.mark.parametrize(("times", "sure"), [(1, False), (100, True)])
def test_a_period_is_surely_more_concentrated_only_if_its_rows_show_it(times, sure):
    """The test of the variation takes no account of the rows, and any ten are uneven over twenty grades."""
    grades, later = [f"G{n:02}" for n in range(20)], [2 * times] * 2 + [times] * 6
    found = back_test(grades + grades[:8], 0.1, [100] * 20 + later, [10] * 20 + [0] * 8, year=[2001] * 20 + [2002] * 8)
    assert found.concentration[-1].variation_p < 0.01
    assert ("surely more concentrated" in " ".join(found.summary(detail=True).split())) == sure
