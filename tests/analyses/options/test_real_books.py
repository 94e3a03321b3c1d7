"""The advice on real books."""

import pytest
from helpers.shared import folder

import cutline as cl

BOOKS = folder("books")
DEVELOPMENT = "sample == 'development'"


def test_sales_reports_are_reviewed_by_expected_value():
    settings = {"payoff": "fraud(amount,1500,0.3)", "limits": "flag_rate<=3%", "where": DEVELOPMENT}
    result = cl.evaluate(BOOKS / "sales_fraud.parquet", outcome="fraud", score="gbm", **settings)
    assert result.decision == "gbm by expected value"
    assert result.chosen.honest_profit.value == pytest.approx(7.2e6, rel=0.03)
    assert result.option("gbm best cutoff").honest_profit.value == pytest.approx(2.1e6, rel=0.03)


def test_on_realised_cash_one_cutoff_is_enough_for_all_products():
    settings = {"payoff": "realised(cash)", "limits": "bad_rate<=10%", "cutoff_by": "product", "where": DEVELOPMENT}
    result = cl.evaluate(BOOKS / "instalment_loans.parquet", outcome="bad", score="pd_new", **settings)
    assert (result.decision, result.hindsight) == ("pd_new best cutoff", ("cash",))
