"""Instalment loans are valued, banded and priced alike on every engine."""

import narwhals as nw
import polars as pl
import pytest
from helpers.checks import differences
from helpers.instalments import book, payoff
from helpers.samples import judge


def test_the_table_and_the_new_rates_are_those_of_memory(lazy):
    table = book(400).with_columns(apr=pl.when(pl.int_range(400) < 5).then(0.0).otherwise("apr"))
    table = table.with_columns(y=(pl.col("y") == 1) | ((pl.col("term") == 60) & (pl.int_range(400) % 3 == 0)))
    memory, engine = (judge(each, payoff=payoff(), grade="grade") for each in (table, lazy(table)))
    assert not differences(memory, engine, only="pricing/|risk_curve|baselines/.*/profit", tolerance=1e-6)
    assert memory["pd"].risk_curve.term_slope > 0
    approved = [each.option("pd by expected value").policy.approval_rate.value for each in (memory, engine)]
    assert 0 < approved[0] == pytest.approx(approved[1])
    new = table.select("pd", "amount", "apr", "term")[:50]
    new = pl.concat([new, new[:2].with_columns(amount=pl.Series([0, None], dtype=pl.Float64), term=pl.Series([12, 0]))])
    rule = memory.option("pd by expected value").rule
    found = nw.from_native(rule.add_to(lazy(new, 1))).collect(backend="polars").to_native()
    assert found["decision"].to_list() == rule.apply(new).tolist()
    assert found["break_even_apr"].to_list() == pytest.approx(rule.add_to(new)["break_even_apr"].to_list(), abs=1.1e-6)
