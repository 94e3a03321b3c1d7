"""Monitoring where the baseline, the new rows or both lack the outcomes of the declined."""

import polars as pl
import pytest
from helpers import shared
from helpers.checks import near
from helpers.samples import LENDING, hidden, judge, loans
from sklearn.metrics import roc_auc_score

import cutline as cl


def declined(table):
    return hidden(table, pl.col("pd") >= 0.25)


def checks(result):
    return {check.check: check for check in result.checks}


def test_the_field_case_gives_no_alarm():
    folder = shared.folder("cases") / "field"
    baseline = cl.evaluate(folder / "declined_base.csv", outcome="bad", score="pd", count="n", cutoff=0.3)
    result = cl.monitor(folder / "declined_new.csv", baseline=baseline)
    found = checks(result)
    assert (result.alarm, result.rows, result.unlabelled) == (False, 1600, 400)
    assert (found["distribution"].current.value, found["approval_rate"].current.value) == near((0, 0.8))
    assert found["ranking"].baseline.value == near(found["ranking"].current.value)


@pytest.mark.parametrize(
    ("before", "after"), [(declined, pl.DataFrame), (pl.DataFrame, declined), (declined, declined)]
)
def test_like_is_compared_with_like(before, after):
    old, new = loans(20_000, 1), loans(10_000, 2)
    baseline = judge(before(old), cutoff=0.25, payoff=LENDING, limits="bad_rate<=15%")
    result = cl.monitor(after(new), baseline=baseline)
    found = checks(result)
    assert not result.alarm
    assert all(check.p_value is not None for check in result.checks)
    assert found["approval_rate"].current.value == near((new["pd"] < 0.25).mean())
    assert found["profit"].baseline.value == near(baseline["pd"].policy.profit.value / 2)
    for figure, table in ((found["ranking"].baseline, old), (found["ranking"].current, new)):
        booked = table.filter(pl.col("pd") < 0.25)
        assert figure.value == pytest.approx(roc_auc_score(booked["y"], booked["pd"]), abs=0.002)
    assert cl.monitor(after(loans(10_000, 2, odds=1.4)), baseline=baseline).alarm


def test_young_loans_need_no_setting_and_raise_no_alarm():
    new = loans(10_000, 2)
    baseline = judge(loans(20_000, 1), cutoff=0.25, payoff=LENDING, limits="flagged<=9000")
    result = cl.monitor(hidden(new, pl.col("day").dt.month() > 3), baseline=baseline, outcome="y")
    assert not result.alarm
    assert checks(result)["flagged<=9000"].current.value == (new["pd"] >= 0.25).sum()


def test_a_challenger_is_not_blamed_for_the_selection():
    baseline = judge(loans(20_000, 1), ["pd", "weak"], cutoff=0.25, payoff=LENDING)
    result = cl.monitor(declined(loans(10_000, 2)), baseline=baseline)
    assert not result.alarm
    assert "could not be made" in result.verdict
    assert cl.monitor(declined(loans(10_000, 2, odds=3)), baseline=baseline, score="weak").alarm
