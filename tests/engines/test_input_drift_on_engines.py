"""The drift of inputs is the same on an engine as in memory."""

import numpy as np
import polars as pl
import pytest

import cutline as cl
from cutline.analyses.input_profile import sample as sampling

INPUTS = ["income", "use", "rating", "region", "owner"]


@pytest.fixture(scope="module")
def tables(loans):
    row = pl.int_range(pl.len())
    table = loans[:6000].with_columns(
        income=pl.when(row % 20 > 0).then(pl.when(row % 21 > 0).then("income").otherwise(np.nan)),
        use=(pl.col("old") * 3).round(1).cast(pl.Float32),
        owner=pl.when(row % 9 > 0).then(pl.col("amount") > 1000),
        y=pl.when(pl.col("new") < 0.6).then("y"),
        customer=row // 3,
    )
    new = table[3000:].with_columns(
        pl.col("income") / 1000,
        pl.col("owner").cast(pl.Int8),
        pl.col("rating").cast(pl.String),
        region=pl.when(pl.col("new") > 0.3).then(pl.lit("west")).otherwise("region"),
    )
    return table[:3000], new.drop("y")


def figures(result):
    return result.table("inputs").select("psi", "score_shift", "total_shift", "r_squared").to_numpy()


def test_an_engine_gives_the_same_drift(tables, lazy, engine):
    old, new = tables
    how = {"outcome": "y", "score": "new", "inputs": INPUTS, "weight": "w", "count": "n", "id": "none"}
    baseline = cl.evaluate(old, **how)
    expected = cl.monitor(new, baseline=baseline)
    found = cl.monitor(lazy(new), baseline=baseline if engine == "Spark" else cl.evaluate(lazy(old), **how))
    assert set(expected.table("inputs")["change"]) >= {"new unit", "new label"}
    assert found.table("inputs")["input", "change"].rows() == expected.table("inputs")["input", "change"].rows()
    assert figures(found) == pytest.approx(figures(expected), abs=1e-6)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_an_engine_allows_for_ids_and_a_prevalence(tables, lazy):
    old, new = (table.with_columns(income=pl.col("income").first().over("customer")) for table in tables)
    how = {"outcome": "y", "score": "new", "inputs": ["income", "region"], "id": "customer", "prevalence": 0.05}
    found, expected = (cl.evaluate(t, **how).input_profile for t in (lazy(old.drop_nulls("y")), old.drop_nulls("y")))
    assert found.bins["income"].shares == pytest.approx(expected.bins["income"].shares)
    assert found.bins["income"].effective_rows == pytest.approx(expected.bins["income"].effective_rows, rel=0.2)
    assert found.bins["income"].effective_rows < new.height / 2.5
    assert found.fits["new"].mean == pytest.approx(expected.fits["new"].mean)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_an_engine_fits_a_large_table_on_the_same_rows(loans, lazy):
    how = {"outcome": "y", "score": "new", "inputs": ["old", "region"]}
    assert loans.height > sampling.FIT_ROWS
    found, expected = (cl.evaluate(table, **how).input_profile for table in (lazy(loans), loans))
    assert found.sampled == expected.sampled
    assert found.bins["old"].edges == expected.bins["old"].edges
    assert found.fits["new"].effects["old"] == pytest.approx(expected.fits["new"].effects["old"], abs=1e-5)
