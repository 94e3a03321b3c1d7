"""Reading a model's inputs."""

import io
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest

import cutline as cl
from cutline.core.inputs import at_least, write_comparison, write_label
from cutline.core.quantile_edges import input_edges
from cutline.core.rows import Grouping
from cutline.core.settings import Settings
from cutline.sources import source_of

ROWS = 600


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    gap = rng.random(ROWS) < 0.1
    return pl.DataFrame(
        {
            "bad": (rng.random(ROWS) < 0.3).astype(int),
            "pd": rng.random(ROWS),
            "customer_id": np.arange(ROWS),
            "x_income": pl.Series(np.where(gap, np.nan, rng.lognormal(10, 1, ROWS)), nan_to_null=True),
            "x_use": rng.random(ROWS).round(1).astype(np.float32),
            "x_trade": rng.choice(np.array(["shop", "farmer's", "Shop", None]), ROWS).tolist(),
            "x_owner": rng.random(ROWS) < 0.5,
        }
    )


def cases_of(data, most=10_000, **given):
    settings, arrays = Settings.read({"outcome": "bad", "score": "pd", **given})
    with source_of(data, settings, arrays) as source:
        return source.sample(most)


def as_list(column):
    if isinstance(column, Grouping):
        return [column.labels[code] for code in column.codes]
    return [None if np.isnan(value) else value for value in column.tolist()]


INPUTS = ("x_income", "x_use", "x_trade", "x_owner")


@pytest.mark.parametrize("given", ["x_*", "*", "X_I*, x_use,x_*", list(INPUTS), pd.Index(INPUTS)])
def test_patterns_and_lists_name_the_same_columns(table, given):
    assert cl.evaluate(table, outcome="bad", score="pd", inputs=given).settings.inputs == INPUTS


def test_a_pattern_serves_files_pipes_and_engines(table, tmp_path, monkeypatch):
    table.write_csv(tmp_path / "rows.csv")
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(table.write_csv().encode())))
    for data in (tmp_path / "rows.csv", "-", table.lazy()):
        assert cl.evaluate(data, outcome="bad", score="pd", inputs="x_*").settings.inputs == INPUTS


def test_inputs_may_be_a_table_or_a_matrix_of_their_own(table):
    arrays = {"outcome": table["bad"], "score": table["pd"], "by": table["x_owner"]}
    for given in (table.select(INPUTS), table.select(INPUTS).to_pandas().drop(columns="x_owner")):
        assert cl.evaluate(**arrays, inputs=given).settings.inputs == tuple(given.columns)
    assert cl.evaluate(**arrays, inputs=np.ones((ROWS, 2))).settings.inputs == ("inputs_1", "inputs_2")


@pytest.mark.parametrize("lazy", [False, True])
def test_inputs_stay_with_their_rows(table, lazy):
    table = table.with_columns(
        bad=pl.when(pl.col("customer_id") % 7 > 0).then("bad"), pd=pl.when(pl.col("customer_id") % 5 > 0).then("pd")
    )
    cases = cases_of(table.lazy() if lazy else table, inputs=list(INPUTS), where="x_use > 0.25", missing="drop")
    kept = table.filter(pl.col("x_use") > 0.25).drop_nulls("pd")
    for own, rows in ((cases, kept.drop_nulls("bad")), (cases.unlabelled, kept.filter(pl.col("bad").is_null()))):
        found = zip(own.risks["pd"], as_list(own.inputs["x_income"]), as_list(own.inputs["x_trade"]), strict=True)
        trade = pl.col("x_trade").replace("shop", "Shop").fill_null("(missing)")
        assert sorted(found) == sorted(rows.select("pd", "x_income", trade).rows())


def test_each_part_of_a_counted_line_has_its_inputs():
    lines = {"bad": [1, 0, 2], "n": [4, 5, 2], "pd": [0.2, 0.1, 0.9], "x": [7, 8, 9]}
    cases = cases_of(lines, outcome=None, event_count="bad", count="n", inputs="x")
    assert cases.inputs["x"].tolist() == [7, 7, 8, 9]


def test_a_sample_does_not_depend_on_the_order_of_the_rows(table):
    first, second = (cases_of(rows.lazy(), 200, inputs=list(INPUTS)) for rows in (table, table.reverse()))
    assert first.share == pytest.approx(1 / 3)
    assert 150 < first.size < 250
    assert as_list(first.inputs["x_income"]) == as_list(second.inputs["x_income"])


def test_where_picks_exactly_the_rows_of_an_edge_or_a_label(table):
    for name, column in cases_of(table, inputs=list(INPUTS)).inputs.items():
        if isinstance(column, Grouping):
            parts = {write_label(name, label): column.codes == at for at, label in enumerate(column.labels)}
        else:
            edges = input_edges(column, 5)
            texts = (write_comparison(name, ">=", edge) for edge in edges)
            parts = dict(zip(texts, at_least(column, edges), strict=True))
        assert len(parts) > 1
        for condition, rows in parts.items():
            assert cases_of(table, where=condition).risks["pd"].tolist() == table["pd"].filter(rows).to_list()


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("z_*", "matches no column"),
        ("bad", "is the outcome"),
        ("x_use,PD", "is a score"),
        ("x_incme", "x_income"),
        (np.ones((ROWS, 201)), "at most 200"),
        ({"day": np.arange(ROWS).astype("datetime64[D]")}, "holds dates"),
        ({"day": np.arange(ROWS).astype("datetime64[D]").astype(str)}, "holds dates"),
        ({"day": [f"{1 + row % 28}/{1 + row % 11}/2024 9:30" for row in range(ROWS)]}, "holds dates"),
        ({"age": ["unknown", *map(str, range(1, ROWS))]}, "'unknown'"),
    ],
)
def test_what_cannot_be_an_input_is_refused(table, given, message):
    with pytest.raises(cl.InputError, match=message):
        cl.evaluate(table, outcome="bad", score="pd", inputs=given)


def test_monitor_inherits_the_inputs_that_the_new_rows_have(table):
    result = cl.monitor(table.drop("x_use"), baseline=cl.evaluate(table, outcome="bad", score="pd", inputs="x_*"))
    assert result.settings.inputs == ("x_income", "x_trade", "x_owner")
    assert result.inputs.absent == ("x_use",)
