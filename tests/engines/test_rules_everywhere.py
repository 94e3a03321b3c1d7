"""Awkward rules and rows, decided by hand, and then in memory, in files, on the engines and in SQL."""

import math
import sqlite3
from decimal import Decimal

import duckdb
import numpy as np
import polars as pl
import pytest
from helpers.databases import in_sql, on_duckdb, on_sqlite

import cutline as cl
from cutline.core.direction import ScoreDirection
from cutline.core.rule import CutoffRule, EveryoneRule, ExpectedValueRule, FollowUpRule, GroupRule
from cutline.core.scale import Scale
from cutline.core.sql import number

UP, DOWN, FLOAT32 = ScoreDirection(), ScoreDirection(safer=True), ScoreDirection(float32=True)
PD, POINTS = Scale("s", 0.01, 0.9), Scale("s", 300, 850, 0.1, no_score=(9999, -1))
WORDS = {"p": "pass", "r": "review", "f": "flag", "-": None}
ODD = 'a "b" `c`.d \\ \'e'
HOSTILE = ["O'Neil", "x'); DROP TABLE t; --", "a\\", "a\\nb", "${env:HOME}", '"q"', "50%_", "/*", "a\u202eb"]


def by_group(labels, cells, expected, by="g"):
    """Every row has the score 0.5, which only the listed groups flag."""
    rule = GroupRule("s", UP, by, dict.fromkeys(labels, 0.5), 0.6, scale=PD)
    return rule, {"s": [0.5] * len(expected), by: cells}, expected


def single(values):
    return pl.Series(values, dtype=pl.Float32)


# fmt: off
CASES = {
    "ties and gaps": (CutoffRule("s", UP, 0.3, scale=PD), {"s": [0.3, math.nextafter(0.3, 0), None, math.nan]}, "fp--"),
    "points and codes": (CutoffRule("s", DOWN, 620, scale=POINTS), {"s": [619, 620, 9999, -1, None]}, "fp---"),
    "no cutoff": (CutoffRule("s", UP, None, scale=PD), {"s": [1.0, None]}, "p-"),
    "no cutoff on points": (CutoffRule("s", DOWN, None, scale=POINTS), {"s": [850]}, "f"),
    "decimals": (CutoffRule("s", UP, 0.7, scale=PD), {"s": [Decimal("0.700"), Decimal("0.699")]}, "fp"),
    "float32": (CutoffRule("s", FLOAT32, 0.7, scale=PD), {"s": single([0.7, 0.6999999])}, "fp"),
    "float32 rule on doubles": (CutoffRule("s", FLOAT32, 0.3, scale=PD), {"s": [0.3, 0.29999998]}, "fp"),
    "float32 points": (CutoffRule("s", ScoreDirection(True, True), 0.3, scale=PD), {"s": [0.3, 0.29999998]}, "pf"),
    "band": (FollowUpRule("s", UP, 0.2, 0.6, scale=PD), {"s": [0.1, 0.2, 0.59, 0.6, None]}, "prrf-"),
    "band of points": (FollowUpRule("s", DOWN, 700, 600, scale=POINTS), {"s": [700, 699, 600, 599]}, "prrf"),
    "flag everyone": (EveryoneRule(True, scale=PD), {"s": [0.1, None]}, "f-"),
    "pass everyone": (EveryoneRule(False, scale=PD), {"s": [0.1, None]}, "p-"),
    "expected value": (
        ExpectedValueRule("s", UP, cl.Payoff(tp="a - 8", fp=-8), scale=PD),
        {"s": [0.5, 0.5, 0.5, 0.5, 1 + 1e-9, -1e-9], "a": [16, 15, None, math.nan, 9, 9e9]}, "fp--fp"),
    "whole numbers divide": (
        ExpectedValueRule("s", UP, cl.Payoff(tp="min(a / b, 10)", fp=-1), scale=PD),
        {"s": [0.45] * 5, "a": [3, 1, 1, 0, -1], "b": [2, 1, 0, 0, 0]}, "fpf--"),
    "recalibrated": (  # the odds are twice the square of the score's
        ExpectedValueRule("s", UP, cl.Payoff(tp="a", fp=-1), math.log(2), 2.0, scale=PD),
        {"s": [0.5, 0.5, 0.0, 1 + 1e-9], "a": [0.51, 0.49, 99, 0.01]}, "fppf"),
    "expected value of points": (  # even odds at 600
        ExpectedValueRule("s", DOWN, cl.Payoff(tp="a", fp=-1), 6.0, 0.01, probability=False, scale=POINTS),
        {"s": [600, 600, 9999], "a": [1.01, 0.99, 5]}, "fp-"),
    "case and spaces": by_group(
        ["Small firms"], [" SMALL   firms\t", "small\xa0firms\r", "small\nfirms", "smallfirms", "new", None], "fffppp"),
    "beyond ASCII": by_group(
        ["Île", "Москва", "Straße", "İzmir", "ΟΔΟΣ"],
        ["ÎLE", "île", "I\u0302le", "Москва".upper(), "москва", "STRASSE", "İZMIR", "οδος", "ΟΔΟΣ", "Ile"],
        "fffffffffp"),
    "sharp s": by_group(["Strasse"], ["Straße", "STRASSE"], "ff"),
    "no group": by_group(["(missing)", "a"], [None, "", " N/A ", "NA", "\\N", "b"], "fffffp"),
    "NA is a region": by_group(["NA", "EU"], ["NA", None, "n/a"], "fpp"),
    "whole numbers": by_group(["1", "20"], [1, 20, 2, None], "ffpp"),
    "floats": by_group(["1", "2.5", "(missing)", "10000000"], [1.0, 2.5, math.nan, None, 1e7, 3.0], "fffffp"),
    "codes": by_group(["007"], ["007", "7"], "fp"),
    "truth values": by_group(["True"], [True, False, None], "fpp"),
    "text stays text": by_group(HOSTILE[:-1], [*HOSTILE[:-1], "ONeil", "a\nb", ""], "f" * 8 + "ppp"),
    "awkward group": by_group(["a"], ["a", "b", None], "fpp", by="the group"),
    **{
        f"named {name}": (CutoffRule(name, UP, 0.3, scale=Scale(name, 0, 1)), {name: [0.3, 0.2], "x.y": [1, 2]}, "fp")
        for name in (ODD, "current_user", "order", "1", "^s$")
    },
}
# fmt: on


@pytest.fixture(params=CASES)
def case(request):
    rule, columns, expected = CASES[request.param]
    return rule, pl.DataFrame(columns, strict=False), [WORDS[letter] for letter in expected]


def test_in_memory_and_in_files(case, tmp_path):
    rule, table, expected = case
    for held in (table, table.to_arrow(), table.to_pandas(), table.to_dict(as_series=False)):
        assert rule.apply(held).tolist() == expected
    table = table.with_row_index()
    for kind in ("csv", "parquet", "ndjson"):
        getattr(table, f"write_{kind}")(source := tmp_path / f"in.{kind}")
        rule.add_to_file(source, target := tmp_path / f"out.{kind}")
        assert getattr(pl, f"read_{kind}")(target)["decision"].to_list() == expected, kind
        assert rule.apply(source).tolist() == expected


def test_in_sql(case):
    rule, table, expected = case
    for way, decisions in in_sql(rule, table).items():
        assert decisions == expected, way


def test_on_an_engine(engine, lazy):
    for name, (rule, columns, expected) in CASES.items():
        if engine == "Spark" and name not in SOME:
            continue
        source = lazy(table := pl.DataFrame(columns, strict=False), parts=1)
        decided = rule.add_to(source)
        assert type(decided) is type(source)
        found = pl.DataFrame(getattr(decided, {"Polars": "collect", "DuckDB": "pl", "Spark": "toArrow"}[engine])())
        assert found.columns == [*table.columns, "decision"], name
        assert found["decision"].to_list() == [WORDS[letter] for letter in expected], name
        assert all(found[column].equals(table[column]) for column in table.columns), name


# Each query takes Spark seconds.
SOME = ("float32", "whole numbers divide", "floats", f"named {ODD}")


@pytest.mark.xdist_group("spark")
@pytest.mark.filterwarnings("ignore:PySpark does not yet fully support pandas:FutureWarning")
def test_in_the_sql_of_spark(spark):
    from pyspark.errors import ParseException

    for name, (rule, columns, expected) in CASES.items():
        table = spark.createDataFrame(pl.DataFrame(columns, strict=False).to_arrow())
        expressions = [rule.to_sql("spark"), standard := rule.to_sql()]
        if "Spark needs" in standard:
            with pytest.raises(ParseException):
                table.selectExpr(expressions.pop()).collect()
        for decisions in zip(*table.selectExpr(*expressions).collect(), strict=True):
            assert list(decisions) == [WORDS[letter] for letter in expected], name
    rule, columns, _ = by_group(HOSTILE[-1:], [HOSTILE[-1], "a.b"], "fp")
    found = spark.createDataFrame(pl.DataFrame(columns).to_arrow()).selectExpr(rule.to_sql("spark")).collect()
    assert [row[0] for row in found] == ["flag", "pass"]


def test_a_float32_score_ties_with_the_cutoff_that_it_is_written_as():
    rule, table = CutoffRule("s", UP, 0.7, scale=PD), pl.DataFrame({"s": single([0.7, 0.6999999])})
    assert rule.apply(table).tolist() == rule.apply(table.lazy()).tolist() == ["flag", "pass"]
    assert on_duckdb(table, rule.to_sql()) == ["flag", "pass"]
    widened = table.cast(pl.Float64)
    assert rule.apply(widened).tolist() == on_duckdb(widened, rule.to_sql()) == ["pass", "pass"]


def test_sqlite_decides_nothing_on_text_or_on_a_column_that_is_absent():
    rule = CutoffRule("my score", UP, 0.3, scale=Scale("my score", 0, 1))
    assert on_sqlite(pl.DataFrame({"my score": ["0.5", "NA", ""]}), rule.to_sql()) == ["flag", None, None]
    assert on_sqlite(pl.DataFrame({"s": [0.5]}), rule.to_sql()) == [None]
    assert on_sqlite(pl.DataFrame({"s": [0.5]}), CASES["awkward group"][0].to_sql()) == [None]
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        on_sqlite(pl.DataFrame({"s": [0.5]}), rule.to_sql("sqlite"))


def test_any_keyword_may_name_the_score():
    with duckdb.connect() as database:
        words = [word for (word,) in database.execute("SELECT keyword_name FROM duckdb_keywords()").fetchall()]
        table = pl.DataFrame(dict.fromkeys(words, 0.5))
        query = ", ".join(CutoffRule(word, UP, 0.25, scale=Scale(word, 0, 1)).to_sql() for word in words)
        database.register("cases", table.to_arrow())
        assert set(database.execute(f"SELECT {query} FROM cases").fetchone()) == {"flag"}
    assert on_sqlite(table, f"MIN({query.replace('END, CASE', 'END) || MIN(CASE')})") == ["flag" * len(words)]


def test_numbers_read_back_exactly():
    rng = np.random.default_rng(0)
    values = (rng.random(20_000) * 10.0 ** rng.integers(-8, 8, 20_000)).tolist()
    rows = ", ".join(f"({number(value)})" for value in values)
    with duckdb.connect() as first, sqlite3.connect(":memory:") as second:
        assert [row[0] for row in second.execute(f"VALUES {rows}")] == values
        assert [row[0] for row in first.execute(f"VALUES {rows}").fetchall()] == values
    second.close()


def test_what_cannot_be_spelt_is_refused():
    rule, columns, _ = by_group(HOSTILE[-1:], [HOSTILE[-1], "ab"], "fp")
    with pytest.raises(cl.InputError, match="Name the dialect"):
        rule.to_sql()
    assert on_duckdb(pl.DataFrame(columns), rule.to_sql("duckdb")) == ["flag", "pass"]
    with pytest.raises(cl.InputError, match="Rename the column"):
        CutoffRule("${a}", UP, 0.3, scale=Scale("${a}", 0, 1)).to_sql("spark")
    with pytest.raises(cl.InputError, match="no dialect 'oracle'"):
        rule.to_sql("oracle")
