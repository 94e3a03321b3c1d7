"""The options on an engine, against the same rows in memory."""

import polars as pl
import pytest
from helpers.checks import counts, differences

import cutline as cl

FRAUD = "fraud(amount,150)"
LENDING = "lending(amount,12%,60%)"
CASES = {
    "capacity": {"payoff": FRAUD, "limits": "flag_rate<=3%", "by": "rating"},
    "bad rate": {"payoff": LENDING, "limits": "bad_rate<=6%", "cutoff_by": "region", "weight": "w", "by": "rating"},
    "guard": {"payoff": "tn=0.15*amount-30,fn=-0.6*amount", "limits": "approval_rate>=90%", "id": "borrower"},
    "given": {
        "payoff": LENDING,
        "cutoff_by": "region",
        "cutoff": {"old": {"north": 0.05, "(other)": 0.3}},
        "follow_up": "cost=20,sensitivity=0.8,specificity=0.9",
        "by": "rating",
    },
    "points": {"payoff": FRAUD, "score": "points", "higher_is_safer": True, "cutoff_by": "rating"},
}


@pytest.mark.parametrize("case", CASES)
def test_with_few_scores_every_option_is_the_same(lazy, loans, case):
    table = loans[:6000].with_columns(borrower=pl.int_range(6000) // 2, points=(500 - 200 * pl.col("new")).round())
    settings = {"outcome": "y", "score": ["old", "new"]} | CASES[case]
    found, wanted = cl.evaluate(lazy(table), **settings), cl.evaluate(table, **settings)
    exact = r"^/decision|^/options/\d+/(name|rule/(cutoffs|usage|guard)|policy/(tp|fp|profit/value))|/advised/(tp|fp)$"
    assert differences(found, wanted, only=exact) == []
    for ours, theirs in zip(found.options, wanted.options, strict=True):
        assert ours.gain.value == pytest.approx(theirs.gain.value, abs=0.5 * theirs.gain.se + 1e-6)
        assert ours.gain.se == pytest.approx(theirs.gain.se, rel=0.25)


@pytest.mark.parametrize("engine", ["Polars"])
def test_with_many_scores_each_rule_still_has_its_exact_counts(lazy, loans):
    settings = {"outcome": "y", "score": "new", "payoff": FRAUD, "limits": "flag_rate<=3%", "cutoff_by": "rating"}
    found, wanted = cl.evaluate(lazy(loans), **settings), cl.evaluate(loans, **settings)
    assert counts(found.chosen.policy) == counts(wanted.chosen.policy)
    for ours, theirs in zip(found.options, wanted.options, strict=True):
        assert (ours.rule.apply(loans) == "flag").sum() == ours.policy.flagged.value
        assert ours.policy.profit.value == pytest.approx(theirs.policy.profit.value, rel=0.01)


def test_an_engine_sees_that_stakes_reveal_the_outcome(lazy, loans):
    table = loans[:5000].with_columns(lost=pl.col("y") * pl.col("amount"))
    result = cl.evaluate(lazy(table), outcome="y", score="old", payoff="tn=0.1*amount,fn=-lost")
    assert result.hindsight == ("lost",)
