"""The pricing table, against each loan's cash followed month by month."""

import re

import numpy as np
import polars as pl
import pytest
from helpers import shared
from helpers.checks import differences, near, prose
from helpers.instalments import book, cash_of, payoff
from helpers.samples import hidden, judge
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import brentq
from scipy.stats import binomtest

import cutline as cl

LENDING = "lending(amount, 15%, 50%)"


def profit_of(loans, weight=1, **changes):
    return float(np.sum(np.where(loans["y"], *cash_of(loans, **changes)[::-1]) * weight))


def rate_of(loans, weight=1):
    return brentq(lambda apr: profit_of(loans, weight, apr=apr), 0, 2, xtol=1e-9)


def loans_in(table, band, score="pd"):
    if band.from_score is band.to_score is None:
        return table.filter(pl.col("grade").is_in(band.band.split(" + ")))
    return table.filter(pl.col(score).is_between(band.from_score or -np.inf, band.to_score or np.inf, closed="left"))


def section(result):
    return prose(result.summary(section="pricing"))


def check(band, loans, weight=1):
    """A rounded band may be off by what one large loan adds."""
    amounts = loans["amount"].to_numpy() * weight
    money, rate = (20_000, 30_000 / amounts.sum()) if band.rounded else (1e-3, 1e-7)
    assert band.rows == near(np.sum(weight * np.ones(len(loans))))
    assert band.observed.value == near(np.sum(loans["y"].to_numpy() * weight) / band.rows)
    assert band.charged_apr == near(np.average(loans["apr"], weights=amounts))
    assert (band.lent, band.profit.value) == pytest.approx((amounts.sum(), profit_of(loans, weight)), abs=money)
    assert band.profit_per_unit.value == near(band.profit.value / band.lent)
    assert band.break_even_apr.value == pytest.approx(rate_of(loans, weight), abs=rate)


@pytest.mark.parametrize("sample", [{}, {"weight": "w"}, {"count": "n"}, {"prevalence": 0.08}], ids=str)
def test_a_grade_of_mixed_terms_and_amounts(sample):
    table = book(3000)
    bands = judge(table, payoff=payoff(), grade="grade", **sample).pricing.bands
    assert [band.band for band in bands] == list("ABCD")
    assert not all(band.rounded for band in bands)
    seen = table["y"].mean()
    for band in bands:
        loans = loans_in(table, band)
        weight = np.where(loans["y"], 0.08 / seen, 0.92 / (1 - seen)) if "prevalence" in sample else 1
        column = sample.get("weight") or sample.get("count")
        check(band, loans, loans[column].to_numpy() if column else weight)


@pytest.mark.parametrize(
    "how", [{}, {"grade_edges": [0.1, 0.2]}, {"score": "points", "higher_is_safer": True}], ids=str
)
def test_bands_of_a_score_hold_every_loan_once_and_the_safest_comes_first(how):
    table = book(2000).with_columns(apr=0.14)
    result = judge(table, payoff=payoff(), **how)
    bands = result.pricing.bands
    assert sum(band.rows for band in bands) == 2000
    assert len(bands) == 3 if "grade_edges" in how else len(bands) >= 10
    assert bands[0].observed.value < bands[-1].observed.value
    flagged = table.with_columns(declined=result.rule.apply(table) == "flag")
    for band in bands:
        loans = loans_in(flagged, band, how.get("score", "pd"))
        check(band, loans)
        assert band.declined == near(loans["declined"].mean())


def test_assumptions_that_differ_by_loan():
    rng, table = np.random.default_rng(3), book(1200)
    own = {"lgd": (0.3, 1), "prepayment": (0, 0.4), "default_at": (0.1, 0.9), "funding": (0.02, 0.06), "cost": (0, 200)}
    table = table.with_columns(**{name: rng.uniform(*ends, 1200).round(4) for name, ends in own.items()})
    for each in (table, table.lazy()):
        for band in judge(each, payoff=payoff(**{name: name for name in own}), grade="grade").pricing.bands[2:]:
            expected = rate_of(loans_in(table, band))
            assert band.break_even_apr.value == pytest.approx(expected, abs=3e-3 if band.rounded else 1e-5)


def test_one_period_lending_has_the_textbook_rate_and_interval():
    table = pl.DataFrame({"y": [1, 0, 1, 0], "pd": [0.05, 0.05, 0.3, 0.3], "n": [50, 950, 300, 700]})
    safe, risky = judge(table, count="n", payoff="lending(100, 10%, 60%)").pricing.bands
    risks = np.array([0.05, *binomtest(50, 1000).proportion_ci(method="wilson")])
    assert [safe.break_even_apr.value, *safe.break_even_apr.interval] == near(0.6 * risks / (1 - risks))
    assert [safe.profit_per_unit.value, *safe.profit_per_unit.interval[::-1]] == near(0.1 - 0.7 * risks)
    assert [(band.charged_apr, band.below_cost, band.declined) for band in (safe, risky)] == [
        (near(0.1), False, 0),
        (near(0.1), True, 1),
    ]


def test_the_lead_names_the_losses_and_from_what_rate_they_would_pay():
    table = pl.DataFrame({"y": [1, 0] * 3, "grade": list("AABBCC"), "n": [50, 950, 150, 850, 300, 700]})
    table = table.with_columns(pd=pl.Series([0.05, 0.15, 0.3]).gather([0, 0, 1, 1, 2, 2]))
    text = section(judge(table, count="n", grade="grade", payoff="lending(100, 10%, 60%)", currency="EUR"))
    assert "Surely priced below cost: grade C, where 100k EUR was lent at a loss of 11,000 EUR." in text
    assert "B would pay from 10.6% (8.9% to 12.6%); C would pay from 25.7%" in text
    assert "floor, not a price: it ignores who accepts the offer" in text
    assert "lent (EUR)" in text


@pytest.mark.parametrize(("bands", "sure"), [(2, True), (10, False)])
def test_a_loss_is_sure_only_beyond_what_so_many_bands_could_show_by_luck(bands, sure):
    assert 0.05 / 10 < binomtest(170, 1000, 10 / 70, alternative="greater").pvalue < 0.05 / 2
    lines = [(1, grade, 50) for grade in range(1, bands)] + [(0, grade, 950) for grade in range(1, bands)]
    table = pl.DataFrame([*lines, (1, bands, 170), (0, bands, 830)], ["y", "grade", "n"], orient="row")
    table = table.with_columns(pd=pl.col("grade") / 50)
    last = judge(table, count="n", grade="grade", payoff="lending(100, 10%, 60%)").pricing.bands[-1]
    assert last.profit.high < 0
    assert last.below_cost == sure


def test_a_band_that_no_rate_can_save():
    table = pl.DataFrame({"y": [1, 0, 1, 0], "pd": [0.05, 0.05, 0.9, 0.9], "n": [50, 950, 90, 10]})
    result = judge(table, count="n", payoff="lending(100, 10%, 60%)")
    worst = result.pricing.bands[-1]
    assert (worst.break_even_apr.value, worst.below_cost) == (None, True)
    assert "would pay at no rate up to 200%" in section(result)


def test_repeating_each_borrower_does_not_narrow_the_interval():
    table = book(1500).with_row_index("borrower")
    once, four_times = (
        judge(each, payoff=payoff(), grade="grade", id="borrower").pricing.bands[-1].break_even_apr
        for each in (table, pl.concat([table] * 4))
    )
    assert 0.9 < (four_times.high - four_times.low) / (once.high - once.low) < 1.25


def test_a_band_with_no_default_is_still_unsure_of_its_amounts_and_terms():
    table = book(400).with_columns(y=pl.int_range(400) >= 300, pd=pl.int_range(400) / 400)
    free = payoff(lgd=0, funding=0, default_at=1)  # a default then costs next to nothing
    found = judge(table, payoff=free, grade_edges=[0.5]).pricing.bands[0].break_even_apr
    rng, loans = np.random.default_rng(0), table[:200].with_columns(funding=0)
    resampled = [rate_of(loans[rng.integers(200, size=200)]) for _ in range(40)]
    assert (found.value - found.low) / 1.96 == pytest.approx(np.std(resampled), rel=0.3)


@pytest.mark.parametrize("how", [{}, {"grade": "grade"}], ids=str)
def test_nothing_is_claimed_where_applicants_were_declined(how):
    table = book(6000)
    table = hidden(table, (pl.col("grade") == "D") & (pl.int_range(6000) % 50 > 0))  # a few overrides were booked
    result = judge(table, payoff=payoff(), **how)
    *seen, last = result.pricing.bands
    assert (last.break_even_apr.value, last.profit.value, last.observed.value, last.lent) == (None,) * 4
    assert last.unlabelled > 400
    check(seen[0], loans_in(table, seen[0]))
    assert "these rows cannot say at what rate it would pay" in section(result)
    assert "would pay from" not in section(result)


def test_a_band_with_many_declined_applicants_speaks_only_of_its_loans():
    table = book(6000).with_columns(apr=0.1)
    table = hidden(table, (pl.col("pd") > 0.15) & (pl.int_range(6000) % 10 < 7))
    result = judge(table, payoff=payoff(), grade="grade", missing="drop")
    assert (result.pricing.bands[-1].partial, result.pricing.bands[-1].declined) == (True, 1)
    assert "D would pay" not in section(result)
    assert "Applicants who were declined may cost more" in section(result)


def test_a_tiny_grade_joins_its_neighbour():
    table = book(800).sort("pd")
    table = table.with_columns(grade=pl.when(pl.int_range(800) >= 794).then(pl.lit("E")).otherwise("grade"))
    last = judge(table, payoff=payoff(), grade="grade").pricing.bands[-1]
    assert last.band == "D + E"
    check(last, loans_in(table, last))


def test_the_lone_default_of_a_band_is_not_read_off_its_figures():
    table = book(600).sort("pd")
    table = table.with_columns(y=pl.when(grade="A").then(pl.int_range(600) == 7).otherwise("y").cast(pl.Int64))
    shown = []
    for amount in (7000.0, 7100.0, 7200.0, 7300.0):
        own = table.with_columns(amount=pl.when(pl.int_range(600) == 7).then(amount).otherwise("amount"))
        first, second, *_ = judge(own, payoff=LENDING, grade="grade").pricing.bands
        shown.append((first.lent, first.profit.value, first.break_even_apr.value))
        assert (first.rounded, second.rounded) == (True, True)
    assert all(len(set(figure)) <= 2 for figure in zip(*shown, strict=True))


def test_a_rating_in_words_has_a_band_for_each_level():
    table = book(2000)
    bands = judge(table.drop("pd"), "grade", levels=list("ABCD"), payoff=payoff()).pricing.bands
    assert [band.band for band in bands] == list("ABCD")
    check(bands[2], loans_in(table, bands[2]))


@pytest.mark.parametrize("how", [{"grade": "grade", "weight": "w"}, {"cutoff_by": "region", "count": "n"}], ids=str)
def test_an_engine_gives_the_same(how):
    table = book(2500)
    memory, engine = (judge(each, payoff=payoff(), **how) for each in (table, table.lazy()))
    assert not differences(memory, engine, only="pricing/|risk_curve", tolerance=1e-6)


@settings(max_examples=12)
@given(st.integers(10, 120), st.integers(0, 50), st.sampled_from([LENDING, payoff()]), st.booleans())
def test_small_books_give_sound_tables(rows, seed, priced, graded):
    result = judge(book(rows, seed), payoff=priced, grade="grade" if graded else None)
    bands = result.pricing.bands
    assert sum(band.rows for band in bands) == rows
    for band in bands:
        assert band.rows >= 10
        for figure in (band.break_even_apr, band.profit, band.observed):
            assert figure.value is None or figure.interval[0] <= figure.value <= figure.interval[1]
    assert "floor" in section(result)


@pytest.mark.parametrize("other", ["fn=-0.5*amount,tn=0.15*amount", "fraud(amount, 50)", "realised(amount)"])
def test_other_payoffs_have_no_table(other):
    with pytest.raises(cl.InputError, match="needs a lending or instalment payoff"):
        judge(book(300), payoff=other).table("pricing")


def test_the_summary_says_what_loans_earn_and_the_profit_in_proportion():
    table = book(2000)
    result = judge(table, payoff=payoff(), currency="EUR")
    earns, loses = result.pricing.good_loan.earns, -result.pricing.bad_loan.earns
    assert earns == pytest.approx(cash_of(table.filter(y=0))[0].mean(), rel=5e-3)
    assert loses == pytest.approx(-cash_of(table.filter(y=1))[1].mean(), rel=5e-3)
    text = prose(result.summary())
    assert f"average good loan earns {earns:,.0f} EUR on" in text
    assert f"average bad one loses {loses:,.0f} EUR on" in text
    lent, profit = table["amount"].filter(result.rule.apply(table) == "pass").sum(), result.chosen.honest_profit.value
    assert result.unit_profit.per_case.value == near(profit / 2000)
    assert result.unit_profit.per_unit_lent.value == pytest.approx(profit / lent, rel=2e-3)
    assert f"{profit / 2000:,.0f} EUR for each case scored, and {profit / lent:.1%}" in text


def test_the_verdict_and_the_key_figures_name_the_currency(tmp_path):
    result = judge(book(2000), payoff=payoff(), cutoff=0.05, currency="EUR")
    assert re.search(r"gain over today's 0.05 is \+[\d.,kM]+ EUR \(", result.verdict)
    assert re.search(r"should earn [\d.,kM]+ EUR \(", result.verdict)
    result.to_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text(encoding="utf-8").lower()
    assert "expected profit (eur)" in page
    assert re.search(r"gain over today\S+ rule \(eur\)", page)


def test_profit_is_in_proportion_to_what_is_lent_whatever_the_exposure():
    table = book(2000).with_columns(limit=3 * pl.col("amount"))
    result = judge(table, payoff=payoff(), exposure="limit")
    lent = table["amount"].filter(result.rule.apply(table) == "pass").sum()
    assert result.unit_profit.per_unit_lent.value == pytest.approx(result.chosen.honest_profit.value / lent, rel=2e-3)


@pytest.mark.parametrize("defaults", [1, 2])
def test_a_few_large_defaults_are_not_taken_for_hindsight(defaults):
    table = book(60).sort("amount").with_columns(y=pl.int_range(60) >= 60 - defaults)
    result = judge(table, payoff=payoff())
    assert not result.hindsight
    assert "too few good or bad loans to calibrate" in section(result)
    assert "lost" in judge(table.with_columns(lost=0.7 * pl.col("y")), payoff=payoff(lgd="lost", cost=0)).hindsight


def test_bands_that_may_not_pay_are_counted_and_only_grades_are_listed():
    table = pl.DataFrame({"y": [1, 0] * 3, "grade": list("AABBCC"), "n": [50, 950, 14, 86, 15, 85]})
    table = table.with_columns(pd=pl.Series([0.05, 0.14, 0.15]).gather([0, 0, 1, 1, 2, 2]))
    said = "No band is surely priced below cost, but 2 of the 3 are not shown to pay"
    assert f"{said}: grade B and C." in section(judge(table, count="n", grade="grade", payoff="lending(100, 10%, 60%)"))
    assert f"{said}." in section(judge(table, count="n", grade_edges=[0.1, 0.145], payoff="lending(100, 10%, 60%)"))


@pytest.mark.parametrize("last", [50, 300])
def test_a_band_whose_own_interval_shows_a_loss_is_named_though_it_is_not_sure(last):
    bad = [50] * 8 + [168, last]  # 143 in 1,000 break even
    table = pl.DataFrame({"y": [1] * 10 + [0] * 10, "grade": list("ABCDEFGHIJ") * 2, "pd": [*range(1, 11)] * 2})
    table = table.with_columns(pl.col("pd") / 50, n=pl.Series(bad + [1000 - each for each in bad]))
    result = judge(table, count="n", grade="grade", payoff="lending(100, 10%, 60%)")
    assert 0.005 < binomtest(168, 1000, 1 / 7, "greater").pvalue < 0.025
    assert result.pricing.bands[8].profit.high < 0
    assert not result.pricing.bands[8].below_cost
    text = section(result)
    assert "Possibly priced below cost: grade I. Its own interval shows a loss, but among 10 bands" in text
    assert "No band is" not in text
    sure = "grade J, where 100k was lent at a loss of 11,000. The recommended rule declines those loans. Possibly"
    assert (sure in text) == (last == 300)


def test_with_a_holdout_it_is_said_which_rows_set_the_rates_and_whose_gain_held():
    result = judge(book(6000), payoff=payoff(), cutoff=0.05, holdout_where="region == 'north'")
    assert "The holdout plays no part in these figures" in section(result)
    assert "On the holdout the decision's gain over" in prose(result.summary(detail=True))


def test_a_matrix_says_what_its_one_kind_of_loan_earns():
    result = cl.matrix("tp=5,fn=5,fp=10,tn=80", payoff="instalment(10000, 12%, 3y, 60%, 20%, 25%, 4%, 100)")
    assert "good loan earns 917 on 10,000 and the average bad one loses 4,347" in prose(result.summary())


def test_a_margin_under_maturity_is_said_to_be_that_of_the_horizon():
    table = book(600).with_columns(booked=pl.date(2015, 1, 10), on=pl.when(y=1).then(pl.date(2015, 6, 1)))
    maturity = "event_date=on,as_of=2021-01-31,horizon=12m"
    result = cl.evaluate(table, score="pd", date="booked", maturity=maturity, payoff=LENDING)
    assert "The margin is taken as that of the first 12 months" in prose(result.summary())


def test_the_real_loans():
    loans = pl.read_parquet(shared.folder("books") / "instalment_loans.parquet").with_columns(y="bad")
    loans = loans.with_columns(pl.col("term").cast(pl.Int64))
    bands = judge(loans, "pd_new", payoff=payoff(), grade="grade").pricing.bands
    check(bands[4], loans_in(loans, bands[4]))
