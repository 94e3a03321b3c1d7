"""A table of accounts and bads gives what its cases give one by one, in memory and on every engine."""

import duckdb
import numpy as np
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

import cutline as cl

BANDS = pl.DataFrame(
    {
        "grade": list("ABCDEFG"),
        "pd": [0.001, 0.01, 0.03, 0.08, 0.2, 0.5, 0.9],
        "accounts": [100, 800, 600, 400, 200, 0, 12],
        "bads": [0, 6, 20, 35, 38, 0, 12],
        "balance": [9e4, 8e5, 5e5, 3e5, 1e5, 0, 6e3],
    }
)
CASES = pl.DataFrame(
    [
        {"grade": grade, "pd": pd, "bad": int(case < bads), "amount": balance / accounts}
        for grade, pd, accounts, bads, balance in BANDS.iter_rows()
        for case in range(accounts)
    ]
)
COUNTED = {"score": "pd", "count": "accounts", "event_count": "bads"}


def on_duckdb(table):
    return duckdb.connect().from_arrow(table.to_arrow())


everywhere = pytest.mark.parametrize("form", [pl.DataFrame.clone, pl.DataFrame.lazy, on_duckdb])


def with_cell(column, line, value):
    return BANDS.with_columns(BANDS[column].cast(pl.Float64).scatter(line, value))


@everywhere
def test_lines_give_what_their_cases_give(form):
    money = "fn=-0.5*balance/accounts,tn=0.05*balance/accounts"
    found = cl.evaluate(form(BANDS), **COUNTED, grade="grade", cutoff=0.08, payoff=money)
    assert (found.rows, found.events) == (2112, 111)
    assert found["pd"].ranking.roc_auc.value == pytest.approx(roc_auc_score(CASES["bad"], CASES["pd"]))
    passed = CASES.filter(pl.col("pd") < 0.08)
    profit = (np.where(passed["bad"], -0.5, 0.05) * passed["amount"].to_numpy()).sum()
    assert found["pd"].at_cutoffs[0].profit.value == pytest.approx(profit)
    assert [(g.rows, g.events) for g in found["pd"].grades] == BANDS.filter(pl.col("accounts") > 0)[:, 2:4].rows()


@pytest.mark.xdist_group("spark")
def test_with_migration_on_spark(spark):
    lines = [(1, 2020, "A", 0.1, 50, 4), (1, 2021, "B", 0.3, 50, 9), (2, 2020, "B", 0.3, 20, 0)]
    table = spark.createDataFrame(lines, ["firm", "year", "grade", "pd", "accounts", "bads"])
    found = cl.evaluate(table, **COUNTED, id="firm", date="year", grade="grade")
    assert (found.rows, found.events) == (120, 13)
    assert (found.migration.matrix, found.migration.left) == (((0, 1), (0, 0)), (0, 1))


@everywhere
@pytest.mark.parametrize(
    ("column", "line", "value", "said"),
    [
        ("bads", 2, 601, r"1 impossible value, at row 3 \(601\)"),
        ("bads", 5, 1, "1 impossible value, at row 6"),
        ("bads", 2, -1, "1 negative value, at row 3"),
        ("bads", 2, 0.03, "not their rate"),
        ("bads", 1, None, "1 missing value, at row 2"),
        ("pd", 2, None, "1 missing value, at row 3"),
        ("accounts", 2, None, "1 missing value, at row 3"),
    ],
)
def test_faults_are_counted_and_placed_by_line(form, column, line, value, said):
    with pytest.raises(cl.InputError, match=said):
        cl.evaluate(form(with_cell(column, line, value)), **COUNTED)


@everywhere
def test_blank_counts_and_dropped_lines_are_counted_in_cases(form):
    table = with_cell("bads", 1, None).with_columns(BANDS["pd"].clone().scatter(2, None))
    found = cl.evaluate(form(table), **COUNTED, missing="drop", where="grade != 'A'")
    assert (found.rows, found.unlabelled, found.origin.dropped, found.origin.left_out.rows) == (612, 800, 600, 100)


@everywhere
def test_a_count_given_as_the_outcome_points_to_event_count(form):
    with pytest.raises(cl.InputError, match="--event-count"):
        cl.evaluate(form(BANDS), outcome="bads", score="pd")


@pytest.mark.parametrize(
    ("change", "said"),
    [({"count": None}, "needs count"), ({"outcome": "grade"}, "leave out outcome"), ({"count": "bads"}, "another")],
)
def test_settings_that_conflict(change, said):
    with pytest.raises(cl.InputError, match=said):
        cl.evaluate(BANDS, **COUNTED | change)


def test_monitor_and_recalibrate_take_it_too():
    by_line, by_case = cl.evaluate(BANDS, **COUNTED), cl.evaluate(CASES, outcome="bad", score="pd")
    worse = BANDS.with_columns(pl.min_horizontal(pl.col("bads") * 3, "accounts"))
    assert cl.monitor(worse, baseline=by_line).alarm
    assert cl.monitor(worse, baseline=by_case, count="accounts", event_count="bads").alarm
    assert not cl.monitor(CASES, baseline=by_line, outcome="bad", count="").alarm
    for unknown in (BANDS.drop("bads"), BANDS.with_columns(bads=pl.lit(None, pl.Int64))):
        assert {cl.monitor(each, baseline=by_line).events for each in (unknown, unknown.lazy())} == {None}
    maps = cl.recalibrate(BANDS, **COUNTED), cl.recalibrate(CASES, outcome="bad", score="pd")
    assert maps[0].apply([0.01, 0.2]) == pytest.approx(maps[1].apply([0.01, 0.2]))
