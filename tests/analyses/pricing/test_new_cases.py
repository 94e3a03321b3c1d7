"""The break-even rate that a rule adds to each new case."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from helpers.checks import near
from helpers.databases import in_sql
from helpers.instalments import ASSUMED, book, cash, payoff
from helpers.samples import hidden, judge
from hypothesis import given
from hypothesis import strategies as st
from scipy.interpolate import make_interp_spline
from scipy.optimize import brentq
from scipy.special import expit, logit

import cutline as cl
from cutline.core.instalments import ON_ARRAYS

NEW = book(60, 9).drop("y")


@cache
def evaluated():
    return judge(book(3000), payoff=payoff())


def fair_rate(risk, **loan):
    return brentq(lambda apr: np.dot([1 - risk, risk], cash(apr=apr, **loan)), 0, 2)


def fair_rates(table):
    rows = table.select("pd", "amount", "term").rows()
    return np.array([fair_rate(risk, amount=amount, term=term, **ASSUMED) for risk, amount, term in rows])


def rates(rule, table, **how):
    return rule.add_to(table, **how)["break_even_apr"]


def test_the_worked_example_at_a_risk_of_a_tenth():
    table = pl.DataFrame({"y": [1, 0], "pd": [0.3, 0.3], "n": [100, 900]})
    loan = cl.Payoff.instalment(10_000, 0.12, 36, 0.6, 0, 0.25, funding=0.04, cost=100)
    assert rates(judge(table, count="n", payoff=loan).rule, table).to_list() == [0.079365] * 2


@given(
    st.floats(1e-5, 0.4),
    st.integers(3, 120),
    st.sampled_from([0, 0.3, 1]),
    st.sampled_from([0, 0.25]),
    st.sampled_from([0.2, 0.5, 1]),
    st.sampled_from([0, 0.05]),
    st.sampled_from([0, 0.02]),
)
def test_a_loan_at_its_break_even_rate_is_expected_to_earn_nothing(risk, term, lgd, prepayment, at, funding, cost):
    loan = {"lgd": lgd, "prepayment": prepayment, "default_at": at, "funding": funding}
    with np.errstate(all="ignore"):
        (apr,) = ON_ARRAYS.break_even(np.array([risk / (1 - risk)]), cost, float(term), **loan)
    earned = np.dot([1 - risk, risk], cash(1, 2 if np.isnan(apr) else apr, term, cost=cost, **loan))
    assert earned < 0 if np.isnan(apr) else earned == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    ("score", "how"),
    [
        ((1.5 * pl.col("pd")).clip(0, 1), {}),
        (100 * pl.col("pd"), {}),
        (pl.col("points"), {"higher_is_safer": True}),
        (1 - pl.col("pd"), {"higher_is_safer": True}),
        (pl.col("pd"), {"weight": "kept"}),
    ],
    ids=["too high by half", "percent", "points", "chance of repaying", "weights"],
)
def test_prices_follow_the_true_risk_whatever_the_score_says(score, how):
    table = book(60_000).with_columns(score=score, kept=3 - 2 * pl.col("y"))
    table = table.filter((pl.col("y") == 1) | (pl.int_range(60_000) % 3 == 0)) if "weight" in how else table
    new = NEW.filter(pl.col("pd").is_between(0.03, 0.45)).with_columns(score=score)
    errors = rates(judge(table, "score", payoff=payoff(), **how).rule, new).to_numpy() / fair_rates(new) - 1
    assert (abs(errors.mean()) < 0.015, abs(errors).max() < 0.06) == (True, True)


@pytest.mark.parametrize("how", [{}, {"grade": "grade"}, {"prevalence": 0.3}], ids=str)
def test_a_score_for_one_year_still_prices_a_longer_loan_at_its_lifetime_risk(how):
    def over_the_term(table):
        return table.with_columns(yearly=pl.col("pd") / 4, pd=1 - (1 - pl.col("pd") / 4) ** (pl.col("term") / 12))

    table, new = over_the_term(book(80_000)), over_the_term(NEW.filter(pl.col("pd").is_between(0.04, 0.4)))
    table = table.with_columns(y=pl.Series(np.random.default_rng(1).random(80_000)) < pl.col("pd"))
    if "prevalence" in how:
        how, table = {"prevalence": table["y"].mean()}, table.filter(pl.col("y") | (pl.int_range(80_000) % 3 == 0))
    errors = rates(judge(table, "yearly", payoff=payoff(), **how).rule, new).to_numpy() / fair_rates(new) - 1
    assert set(new["term"]) == {12, 36, 60}
    assert abs(errors).max() < 0.06


def test_a_saved_rule_prices_a_file_that_has_no_rate_yet(tmp_path):
    evaluated().to_json(tmp_path / "rule.json")
    rule = cl.load(tmp_path / "rule.json").option("pd best cutoff").rule
    NEW.select("pd", "amount", "term").write_csv(tmp_path / "new.csv")
    rule.add_to_file(tmp_path / "new.csv", tmp_path / "priced.csv")
    priced = pl.read_csv(tmp_path / "priced.csv")
    assert priced.columns == ["pd", "amount", "term", "decision", "break_even_apr"]
    assert priced["break_even_apr"].to_list() == rates(evaluated().rule, NEW).to_list()
    assert rates(rule, NEW[7])[0] == priced["break_even_apr"][7]
    with pytest.raises(cl.InputError, match="break_even_apr needs it"):
        rule.add_to(NEW.drop("term"))


def test_a_case_that_cannot_be_priced_is_left_blank():
    rule = evaluated().option("pd best cutoff").rule
    new = pl.DataFrame(
        {"pd": [0.1, None, 0.1, 0.1, 0.1, 0.1], "amount": [5e3, 5e3, None, 0, 5e3, 50], "term": [12] * 4 + [0, 12]}
    )
    for table in (rule.add_to(new), rule.add_to(new.lazy()).collect()):
        assert table["break_even_apr"].is_null().to_list() == [False, *[True] * 5]
        assert table["decision"].is_null().sum() == 1


def test_no_price_is_set_at_scores_that_were_always_declined(tmp_path):
    result = judge(hidden(book(6000), pl.col("pd") > 0.25), payoff=payoff())
    for table in (result.rule.add_to(NEW), result.rule.add_to(NEW.lazy()).collect()):
        assert table["break_even_apr"].is_null().to_list() == (NEW["pd"] > 0.25).to_list()
    NEW.write_csv(tmp_path / "new.csv")
    said = str(result.rule.add_to_file(tmp_path / "new.csv", tmp_path / "priced.csv"))
    assert f"In {(NEW['pd'] > 0.25).sum()} rows, the score lies where too few outcomes were seen" in said


@pytest.mark.parametrize("rows", [0, 20_000])
def test_a_table_of_any_length_gets_each_row_its_own_rate(rows):
    places = np.arange(rows) % len(NEW)
    assert rates(evaluated().rule, NEW[places]).to_list() == rates(evaluated().rule, NEW).gather(places).to_list()


def test_a_loss_rate_that_is_known_only_afterwards_sets_no_price():
    result = judge(book(2000).with_columns(lost=0.7 * pl.col("y")), payoff=payoff(lgd="lost"))
    assert "break_even_apr" not in result.rule.add_to(NEW).columns
    assert "New cases get no rate" in result.summary(section="pricing").replace("\n", " ")


def test_a_lending_payoff_adds_the_decision_alone():
    assert judge(book(500), payoff="lending(amount, 15%, 50%)").rule.add_to(NEW).columns == [*NEW.columns, "decision"]


@pytest.mark.parametrize("lazy", [False, True])
@pytest.mark.parametrize(("change", "cause"), [(pl.col("term") / 12, "like years"), (pl.col("apr") * 100, "at most 2")])
def test_new_loans_in_other_units_are_refused(change, cause, lazy):
    rule, new = evaluated().option("pd by expected value").rule, NEW.with_columns(change)
    for use in (rule.apply, rule.add_to):
        with pytest.raises(cl.InputError, match=cause):
            use(new.lazy() if lazy else new)
    assert len(rule.apply(new, any_scale=True)) == len(new)


def test_a_short_loan_is_no_surprise_to_a_rule_that_saw_such():
    table = book(1000).with_columns(pl.col("term").replace(36, 3))
    assert rates(judge(table, payoff=payoff()).rule, table.filter(term=3)[0])[0] > 0


def test_the_rule_by_expected_value_approves_what_is_expected_to_pay_and_sql_agrees():
    rule, new = evaluated().option("pd by expected value").rule, book(300, 4)
    new = pl.concat([new, new[:3].with_columns(apr=pl.Series([0.0, 0.04, 0.2]), term=pl.Series([12, 36, 0]))])
    positions, log_odds = np.transpose(evaluated()["pd"].risk_curve.points)
    risks = expit(make_interp_spline(positions, log_odds, k=1)(logit(new["pd"].to_numpy()[:-1])))
    loans = zip(risks, new[:-1].select("amount", "apr", "term").rows(), strict=True)
    gains = [np.dot([1 - risk, risk], cash(*loan, **ASSUMED)) for risk, loan in loans]
    expected = [*("pass" if gain > 0 else "flag" for gain in gains), None]
    assert rule.apply(new).tolist() == expected
    assert all(found == expected for found in in_sql(rule, new).values())


@pytest.mark.parametrize(
    ("score", "term", "how"),
    [("yearly", "term", {}), ("points", "12*years", {"higher_is_safer": True}), ("yearly", "term", {"weight": "w"})],
)
def test_by_expected_value_a_loan_is_approved_just_if_its_rate_is_above_its_break_even(score, term, how, tmp_path):
    table = book(6000).with_columns(yearly=pl.col("pd") / 3, years=pl.col("term") / 12, apr=0.7 * pl.col("apr"))
    risk = 1 - (1 - table["yearly"]) ** table["years"]
    table = table.with_columns(y=pl.Series(np.random.default_rng(1).random(6000)) < risk)
    judge(table, score, payoff=payoff(term=term), **how).to_json(tmp_path / "rule.json")
    result = cl.load(tmp_path / "rule.json")
    option = result.option(f"{score} by expected value")
    decided = option.rule.add_to(table)
    pays = decided["apr"] > decided["break_even_apr"]
    assert 0.05 < pays.mean() < 0.95
    assert (decided["decision"] == "pass").to_list() == pays.to_list()
    assert option.policy.approval_rate.value == near(np.average(pays, weights=table["w"] if "weight" in how else None))
    assert all(found == decided["decision"][:300].to_list() for found in in_sql(option.rule, table[:300]).values())
    assert result[score].risk_curve.term_slope > 0


def test_monitoring_keeps_the_payoff():
    later = book(1500, 5)
    current = cl.monitor(later, baseline=evaluated()).current
    earned = [cash(*loan, **ASSUMED)[bad] for bad, *loan in later.select("y", "amount", "apr", "term").rows()]
    assert current.baselines["pass_everyone"].profit.value == near(sum(earned))
