"""The rule by expected value: within the limits, without gaming them, and never on hindsight."""

import re
import sqlite3
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from helpers import slow
from helpers.checks import advice, counts, near
from helpers.samples import LENDING, columns, judge, loans

import cutline as cl
from cutline.core import expression

TABLE = loans(6000, seed=1).with_columns(amount=np.random.default_rng(0).lognormal(7, 1.2, 6000).round())
Y, PD, AMOUNT = columns(TABLE, "y pd amount")
PRICED = "tn=0.2*amount-40,fn=-0.6*amount"


def flags(result, name="pd by expected value"):
    terms = result.settings.valuation().columns.items()
    money = {name: expression.apply(term, {"amount": AMOUNT}) for name, term in terms}
    return result.option(name).rule.flags({"pd": PD}, money)


def test_under_a_capacity_the_largest_expected_gains_are_reviewed():
    result = judge(TABLE, payoff="fraud(amount,100)", limits="flagged<=200")
    order = np.argsort(-PD * AMOUNT)[:200]
    best = np.cumsum(np.where(Y, AMOUNT, 0)[order] - 100)
    assert result.decision == "pd by expected value"
    assert result.chosen.policy.profit.value == near(best.max())
    assert np.array_equal(np.flatnonzero(flags(result)), np.sort(order[: best.argmax() + 1]))
    assert "The best single cutoff" in advice(result)
    assert result.rule.columns == ("pd", "amount")


def test_under_a_cap_on_the_bad_rate_loans_pass_by_the_risk_that_they_add_for_their_profit():
    result = judge(TABLE, payoff=LENDING, limits="bad_rate<=7%")
    profit = ((1 - PD) * 0.15 - PD * 0.5) * AMOUNT
    order = np.flatnonzero(profit > 0)[np.argsort(((PD - 0.07) / profit)[profit > 0])]
    earned = np.cumsum((np.where(Y, -0.5, 0.15) * AMOUNT)[order])
    allowed = np.cumsum(Y[order]) <= 0.07 * np.arange(1, order.size + 1)
    assert result.option("pd by expected value").policy.profit.value == near(earned[allowed].max())


@pytest.mark.parametrize("limit", ["recall>=95%", "precision>=55%", "fpr<=3%", "value_recall>=99%"])
def test_any_binding_limit_is_met(limit):
    option = (result := judge(TABLE, payoff="fraud(amount,300)", limits=limit)).option("pd by expected value")
    assert option.feasible
    assert counts(option.policy) == slow.cells(Y, flags(result))
    assert option.gain_over_cutoff.value > 0


def test_hopeless_small_loans_are_not_approved_to_reach_an_approval_rate():
    result = judge(TABLE, payoff=PRICED, limits="approval_rate>=85%")
    losing = PD * 0.6 * AMOUNT > (1 - PD) * (0.2 * AMOUNT - 40)
    assert result.option("pd by expected value").feasible
    assert not (~flags(result) & losing & (result["pd"].best.cutoff <= PD)).any()


def test_with_one_break_even_an_approval_rate_leaves_only_the_cutoff():
    result = judge(TABLE, payoff=LENDING, limits="approval_rate>=85%")
    assert [option.kind for option in result.options if option.model] == ["cutoff"]


def test_points_are_turned_into_probabilities_first():
    result = judge(TABLE, "points", higher_is_safer=True, payoff="fraud(amount,300)")
    assert (result.chosen.kind, result.rule.probability) == ("expected_value", False)
    assert result.rule.slope == pytest.approx(1.2**2 / (1.2**2 + 0.5**2) / 20, rel=0.1)


def test_one_cutoff_is_enough_where_stakes_hardly_differ():
    result = judge(TABLE.with_columns(amount=1000 + AMOUNT % 10), payoff="fraud(amount,300)")
    assert result.chosen.kind == "cutoff"
    assert "Keep to one cutoff" in result.verdict


RNG = np.random.default_rng(2)
CASH = np.where(Y, RNG.uniform(-0.9, 0.1, Y.size), RNG.uniform(0.02, 0.3, Y.size)) * AMOUNT
AFTERWARDS = TABLE.with_columns(
    pd=RNG.random(Y.size) / 2,
    cash=CASH,
    lost=np.maximum(-CASH, 0),
    recovered=Y * (RNG.random(Y.size) < 0.3) * AMOUNT,
    interest=np.where(Y, RNG.uniform(0, 0.15, Y.size), RNG.uniform(0.05, 0.3, Y.size)) * AMOUNT,
)


@pytest.mark.parametrize("limits", [None, "bad_rate<=15%"])
@pytest.mark.parametrize(
    "payoff",
    [
        "realised(cash)",
        "tn=max(cash,0),fn=min(cash,0)",
        "tn=cash-5,fn=cash",
        "tn=0.15*amount,fn=-lost",
        "tp=recovered-20,fp=-20",
        "tn=interest,fn=-0.5*amount",
    ],
)
def test_no_rule_is_built_on_stakes_that_reveal_the_outcome(payoff, limits):
    result = judge(AFTERWARDS, payoff=payoff, limits=limits)
    assert result.hindsight
    assert "expected_value" not in {option.kind for option in result.options}
    assert result["pd"].per_case is None
    assert ("stakes_reveal_outcome" in {f.code for f in result.findings}) == (payoff != "realised(cash)")


def test_frauds_that_are_merely_large_reveal_nothing():
    result = judge(TABLE.with_columns(amount=AMOUNT * np.where(Y, 10, 1)), payoff="fraud(amount,3000)")
    assert (result.hindsight, result.chosen.kind) == ((), "expected_value")


def test_realised_cash_is_what_the_passed_cases_earned():
    for payoff in (cl.Payoff.realised("cash"), cl.Payoff.realised(CASH), {"realised": {"cash": "cash"}}):
        result = judge(AFTERWARDS.with_columns(pd=PD), payoff=payoff, cutoff=0.2)
        assert result["pd"].policy.profit.value == near(CASH[PD < 0.2].sum())
    with pytest.raises(cl.InputError, match="column"):
        cl.Payoff.realised(5)


def test_no_rule_leans_on_large_amounts_that_have_no_outcomes():
    table = TABLE.with_columns(y=pl.when(pl.col("amount") < 3000).then("y"))
    result = judge(table, payoff="fraud(amount,300)", missing="drop")
    assert "expected_value" not in {option.kind for option in result.options}


def priced_by_risk():
    """Loans whose margin rises with risk, in few enough steps that many gain alike for each unit lent."""
    rate = (0.05 + 0.6 * PD + np.random.default_rng(2).choice([0, 0.05, 0.15], PD.size)).round(2)
    table = TABLE.with_columns(rate=rate, lent=AMOUNT)
    return table, rate, "tn=rate*amount,fn=-0.5*amount"


@pytest.mark.parametrize("limit", ["volume<=4000000", "bad_rate_by_amount<=8%", "loss_rate<=4%", "value_recall>=70%"])
@pytest.mark.parametrize("exposure", ["amount", "lent"])
def test_a_limit_by_amount_ranks_by_the_gain_for_each_unit_of_the_amount(limit, exposure):
    table, rate, payoff = priced_by_risk()
    option = judge(table, payoff=payoff, limits=limit, exposure=exposure).option("pd by expected value")
    margin = (1 - PD) * rate - PD * 0.5
    room = {"volume": 1 + 0 * PD, "value_recall": PD}.get(limit.split("=")[0][:-1], PD - 0.08)
    order = np.flatnonzero(margin > 0)[np.argsort((room / margin)[margin > 0])]
    lent, bad = np.cumsum(AMOUNT[order]), np.cumsum((AMOUNT * Y)[order])
    allowed = {"volume": lent <= 4e6, "value_recall": bad <= 0.3 * AMOUNT[Y > 0].sum()}
    allowed = allowed.get(limit.split("=")[0][:-1], bad <= 0.08 * lent)
    best = np.cumsum((np.where(Y, -0.5, rate) * AMOUNT)[order])[allowed].max()
    assert option.policy.profit.value == pytest.approx(best, rel=0.01)
    assert option.feasible
    assert set(option.rule.columns) == {"pd", "rate", "amount", exposure}
    assert counts(option.policy) == slow.cells(Y, option.rule.apply(table) == "flag")


@pytest.mark.parametrize("volume", [2_000_000, 3_000_000, 4_000_000])
def test_loans_that_gain_alike_for_each_unit_are_not_split_by_rounding(volume, tmp_path):
    table, _, payoff = priced_by_risk()
    table = table.with_columns(pd=pl.col("pd").round(1).clip(0.02, 0.98), rate=pl.col("rate").round(1))
    settings = {"payoff": payoff, "limits": f"volume<={volume}", "exposure": "lent"}
    judge(table, **settings).to_json(tmp_path / "saved.json")
    option = cl.load(tmp_path / "saved.json").option("pd by expected value")
    decided = option.rule.add_to(table)
    assert decided.group_by("pd", "rate").agg(pl.col("decision").n_unique())["decision"].max() == 1
    assert decided.filter(decision="pass")["lent"].sum() <= volume
    assert counts(judge(table.lazy(), **settings).option(option.name).policy) == counts(option.policy)
    with closing(sqlite3.connect(":memory:")) as database:
        database.create_function("POWER", 2, pow)
        database.execute("CREATE TABLE t (pd, rate, amount, lent)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", table["pd", "rate", "amount", "lent"].rows())
        in_sql = [row[0] for row in database.execute(f"SELECT {option.rule.to_sql()} FROM t")]
    assert in_sql == decided["decision"].to_list()


def test_no_rule_is_built_on_an_exposure_that_gives_the_outcome_away():
    table, _, payoff = priced_by_risk()
    table = table.with_columns(owed=AMOUNT * Y)
    result = judge(table, payoff=payoff, limits="value_recall>=70%", exposure="owed")
    assert not any("owed" in option.rule.columns for option in result.options)


def test_a_rule_that_rations_approvals_is_worded_as_one():
    table, _, payoff = priced_by_risk()
    verdict = judge(table, payoff=payoff, limits="approval_rate<=30%").verdict
    assert re.search(r"Approve when .* from approving, going by pd, amount and rate, is more than \d", verdict)


def test_one_cutoff_is_not_called_enough_where_no_richer_rule_was_found_within_the_limits():
    least = Y[np.argsort(-PD)[:195]].sum() / Y.sum()
    result = judge(TABLE, payoff="fraud(amount,100)", limits=["flagged<=200", f"recall>={least}"])
    assert (result.chosen.kind, result.option("pd by expected value").feasible) == ("cutoff", False)
    assert "is enough" not in advice(result)
