"""Weak slices on an engine: the same as in memory or, from a sample, measured on every row."""

import numpy as np
import polars as pl
import pytest
from scipy.special import expit

import cutline as cl
from cutline.analyses.slices import sample

SETTINGS = {"outcome": "y", "score": "pd", "inputs": ["rate", "trade", "x"], "exposure": "amount", "weight": "w"}


@pytest.fixture(scope="module")
def table():
    rng, rows = np.random.default_rng(0), 20_000
    log_odds, x = rng.normal(-1.5, 1, rows), np.where(rng.random(rows) < 0.1, np.nan, rng.uniform(0, 100, rows))
    rate, trade = rng.choice(np.float32([0.1, 0.3, 0.7]), rows), rng.choice(["farmer's", "Farmer's ", "a", "b"], rows)
    added = 1.5 * ((rate > 0.5) & np.isin(trade, ["farmer's", "Farmer's "])) - 1.5 * (x >= 80)
    columns = {"y": rng.random(rows) < expit(log_odds + added), "pd": expit(log_odds), "rate": rate, "trade": trade}
    columns |= {"x": x, "amount": rng.lognormal(8, 1, rows), "w": rng.uniform(1, 2, rows)}
    return pl.DataFrame(columns, nan_to_null=True)


def figures(result):
    return [(each.condition, each.rows, each.events, round(each.excess, 6), each.money) for each in result.slices]


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_a_table_that_is_not_sampled_gives_the_slices_of_memory(table, lazy):
    found, plain = cl.evaluate(lazy(table), **SETTINGS), cl.evaluate(table, **SETTINGS)
    assert figures(found) == figures(plain) != []
    assert found.slice_search == plain.slice_search


def test_slices_from_a_sample_are_measured_on_every_row(table, lazy, monkeypatch):
    plain = cl.evaluate(table, **SETTINGS)
    monkeypatch.setattr(sample, "ENGINE_LINES", 6000)
    result = cl.evaluate(lazy(table), **SETTINGS)
    assert result.slice_search.sampled_rows == pytest.approx(6000, rel=0.05)
    assert f"a sample of {result.slice_search.sampled_rows:,} rows" in " ".join(result.summary(detail=True).split())
    assert len(result.slices) == 2
    for found, whole in zip(result.slices, plain.slices, strict=True):
        again = cl.evaluate(table, outcome="y", score="pd", where=found.condition)
        assert (again.rows, again.events) == (found.rows, found.events)
        assert (found.excess, found.money) == pytest.approx((whole.excess, whole.money), rel=0.08)


@pytest.mark.parametrize("engine", ["Polars"])
def test_what_the_sample_lacks_is_allowed_for(table, lazy, monkeypatch):
    """One row in the second slice has a gap in the first one's input, and the sample does not hold it."""
    second = pl.col("x") >= 90
    table = table.with_columns(rate=pl.when(~second.fill_null(False) | (second.cum_sum() != 1)).then("rate"))
    plain = cl.evaluate(table, **SETTINGS, cutoff=0.2)
    monkeypatch.setattr(sample, "ENGINE_LINES", 6000)
    for found, whole in zip(cl.evaluate(lazy(table), **SETTINGS, cutoff=0.2).slices, plain.slices, strict=True):
        assert "rate is missing" in found.condition or not found.overlaps
        assert cl.evaluate(table, outcome="y", score="pd", where=found.condition).rows == found.rows
        assert found.decisions_changed == pytest.approx(whole.decisions_changed, rel=0.4)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_the_sample_ignores_row_order_and_partitions(table, lazy, monkeypatch):
    monkeypatch.setattr(sample, "ENGINE_LINES", 6000)
    shuffled = lazy(table.sample(fraction=1, shuffle=True, seed=1), parts=5)
    assert figures(cl.evaluate(shuffled, **SETTINGS)) == figures(cl.evaluate(lazy(table), **SETTINGS))


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_identical_rows_are_sampled_with_both_their_outcomes(lazy):
    from cutline.core.settings import Settings
    from cutline.sources import source_of

    rng = np.random.default_rng(0)
    kind = rng.integers(0, 400, 40_000)
    repeats = pl.DataFrame({"y": rng.random(kind.size) < 0.3, "pd": kind / 400, "kind": kind})
    settings, arrays = Settings.read({"outcome": "y", "score": "pd", "inputs": "kind", "id": "none"})
    with source_of(lazy(repeats), settings, arrays) as source:
        drawn = source.sample(200)
    kinds = drawn.inputs["kind"]
    assert drawn.share < 1
    assert set(kinds[drawn.event]) == set(kinds[~drawn.event])
