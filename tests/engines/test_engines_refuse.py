"""Input on an engine is read, and refused, as it is in memory."""

import datetime
import itertools
from decimal import Decimal

import numpy as np
import polars as pl
import pytest
from helpers.checks import differences

import cutline as cl

NAN, INF = float("nan"), float("inf")
GOOD = {"y": [0, 1, 0, 1, 0, 0], "p": [0.1, 0.9, 0.3, 0.6, 0.3, 0.7], "a": [1.0, 2.0, 3.0, 4.0, 5.0, 6.0]}
FAULTS = {
    "missing": ({"p": [0.1, 0.2, NAN, None, 0.5, None]}, {}),
    "infinite": ({"p": [0.1, 0.2, 0.3, INF, -INF, 0.5]}, {}),
    "negative": ({"a": [1.0, 1.0, -2.0, -7.5, 0.0, -INF]}, {"weight": "a"}),
    "fractional": ({"a": [1.0, 2.5, 1.5, 0.0, 1.0, 1.0]}, {"count": "a"}),
    "undefined": ({}, {"payoff": "fn=min(1,(a-3)/(a-3))"}),
    "third label": ({"y": ["0", "1", "0", "open", "1 ", "open"]}, {}),
    "date": ({"d": ["2024-01-05", "2024-01-05", "soon", "2024-02-01", "later", "soon"]}, {"date": "d"}),
}
MORE_FAULTS = {
    "no outcome": ({"y": [0, None, 1, 1, None, 0]}, {}),
    "unnamed event": ({"y": list("ababab")}, {}),
    "absent event": ({"y": list("ababab")}, {"event": "c"}),
    "no column": ({}, {"by": "aa"}),
    "all zero": ({"a": [0] * 6}, {"count": "a"}),
    "all dropped": ({"p": [NAN] * 6}, {"missing": "drop"}),
    "outsized amount": ({"a": [1.0, 0.0, -1e-60, 1.0, 1e60, 1.0]}, {"payoff": "fn=a"}),
    "outsized weight": ({"a": [1.0, 0.0, 1e60, 1.0, 1e-60, 1.0]}, {"weight": "a"}),
    "division": ({}, {"payoff": "fn=1/(a-4)"}),
    "day order": ({"d": ["01/02/2024"] * 6}, {"date": "d"}),
    "lists": ({"p": [[0.1]] * 6}, {}),
    "one class": ({"y": [0] * 6}, {"prevalence": 0.1}),
}


def message(table, **settings):
    with pytest.raises(cl.InputError) as refusal:
        cl.evaluate(table, **{"outcome": "y", "score": "p"} | settings)
    return str(refusal.value)


@pytest.mark.parametrize(("columns", "settings"), FAULTS.values(), ids=FAULTS)
def test_faults_have_the_same_message(lazy, columns, settings):
    table = pl.DataFrame(GOOD | columns)
    assert message(lazy(table, parts=1), **settings) == message(table, **settings)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
@pytest.mark.parametrize(("columns", "settings"), MORE_FAULTS.values(), ids=MORE_FAULTS)
def test_and_so_do_these_across_files(lazy, columns, settings):
    table = pl.DataFrame(GOOD | columns)
    assert message(lazy(table, parts=3), **settings) == message(table, **settings)


def test_no_rows(lazy):
    table = pl.DataFrame(GOOD).clear()
    assert message(lazy(table, parts=1)) == message(table)


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_identifiers_are_refused_without_listing_them(lazy):
    table = pl.select(id=pl.int_range(250_000), y=pl.int_range(250_000) % 2, p=0.5).with_columns(
        text=pl.col("id").cast(str)
    )
    assert "has over 20,000 different values" in message(lazy(table), outcome="id")
    assert "has over 20,000 groups" in message(lazy(table), by="text")
    assert message(lazy(table[:3000]), by="text") == message(table[:3000], by="text")


def test_a_table_that_changes_between_passes():
    rounds = itertools.count(1)
    fewer = pl.col("a").map_batches(lambda a: a > next(rounds), pl.Boolean)
    assert "changed between two passes" in message(pl.LazyFrame(GOOD).filter(fewer))


def test_what_only_memory_can_do(lazy, engine):
    table = lazy(pl.DataFrame(GOOD | {"text": ["5%"] * 6}))
    assert "has the type String. Cast it to a number" in message(table, score="text")
    assert f"cannot be paired with the rows of a {engine} table" in message(table, weight=np.ones(6))
    with pytest.raises(cl.InputError, match=f"needs the rows in memory, but they are on an engine \\({engine}\\)"):
        cl.recalibrate(table, outcome="y", score="p")


def test_odd_names_and_types(lazy):
    start = datetime.datetime(2024, 1, 31, 23, 30)
    table = pl.DataFrame(
        {
            'the "outcome"; --': [False, True, False, True, None, False],
            "^a.b`*$": GOOD["p"],
            "Amount ": [Decimal(cents) / 100 for cents in range(101, 107)],
            "when": [start + datetime.timedelta(minutes=10 * n) for n in range(6)],
            "group": ["é'\\", "z", None, "Z", "é'\\", "10"],
        }
    )
    table = pl.concat([table] * 5)  # smaller groups would be pooled
    table = table.replace_column(1, table.to_series(1) + pl.Series(np.arange(30) / 1000))
    given = {"outcome": table.columns[0], "score": table.columns[1], "payoff": "fn=-amount,tn=0.5", "missing": "drop"}
    found, wanted = (cl.evaluate(each, by="group", date="when", **given) for each in (lazy(table), table))
    assert [len(groups) for groups in found.segments.values()] == [4, 2]
    assert differences(found, wanted, but="engine|fingerprint") == []


@pytest.mark.parametrize(
    "values",
    [
        pl.Series(list("cbacba"), dtype=pl.Enum(list("cba"))),
        pl.Series(list("cbacba"), dtype=pl.Categorical),
        pl.Series([True, False, None] * 2),
        pl.Series([0.1, 0.7, NAN, None, 0.1, INF], dtype=pl.Float32),
        pl.Series([2**60, 2**60 + 1] * 3),
        pl.Series([datetime.date(2024, 1, 2), None] * 3),
    ],
    ids=lambda values: str(values.dtype.base_type()),
)
def test_groups_of_each_type(values):
    table = pl.concat([pl.DataFrame(GOOD | {"g": values})] * 5)  # smaller groups would be pooled
    found, wanted = (cl.evaluate(each, outcome="y", score="p", by="g", grade="g") for each in (table.lazy(), table))
    # Where all of a group's rows are alike, a standard error is the root of a rounding error.
    assert differences(found, wanted, but="engine|fingerprint", tolerance=1e-7) == []


@pytest.mark.parametrize("column", ["y", "p", "a", "w", "g"])
def test_values_that_change_in_as_many_rows(column):
    rows, passes = pl.DataFrame(GOOD | {"w": GOOD["a"], "g": list("abcabc")}), itertools.count()
    table = pl.concat([rows] * 5, rechunk=True)  # smaller groups would be pooled
    shifting = pl.col(column).map_batches(lambda v: v.shift(next(passes) % 5).fill_null(v[0]), table.schema[column])
    found = message(table.lazy().with_columns(shifting), payoff="fn=-a", weight="w", by="g")
    assert "changed between two passes" in found


def test_a_sample_that_is_drawn_anew(loans):
    database = pytest.importorskip("duckdb").connect()
    database.register("loans", loans.to_arrow())
    assert "changed between two passes" in message(database.sql("FROM loans USING SAMPLE 2000"), score="rating")
    database.execute("CREATE TABLE drawn AS FROM loans USING SAMPLE 2000")
    assert cl.evaluate(database.table("drawn"), outcome="y", score="rating").rows == 2000


TEXTS = pl.DataFrame(
    {
        "y": ["é", "e", "e"] * 200,
        "p": np.linspace(0, 1, 600),
        "g": ["apple", "Banana", "cafe", "Café"] * 150,
        "d": ["aug 2024", "Jul 2024", "jun 2024", "Sep 2024"] * 150,
    }
)


def assert_read_bytewise(table):
    found, wanted = (cl.evaluate(each, outcome="y", event="é", score="p", by="g", date="d") for each in (table, TEXTS))
    assert found.events == 200
    assert differences(found, wanted, but="engine|fingerprint") == []


@pytest.mark.parametrize(
    ("default", "kind"),
    [
        ("", "VARCHAR COLLATE NOCASE"),
        ("", "VARCHAR COLLATE NOACCENT.NOCASE"),
        ("NOACCENT.NOCASE", "VARCHAR"),
        ("NOACCENT.NOCASE", "ENUM('apple', 'Banana', 'cafe', 'Café')"),
    ],
)
def test_duckdb_collations_change_nothing(default, kind):
    database = pytest.importorskip("duckdb").connect()
    text = "VARCHAR" if default else kind
    database.execute(f"CREATE TABLE texts (y {text}, p DOUBLE, g {kind}, d {text})")
    database.from_arrow(TEXTS.to_arrow()).insert_into("texts")
    database.execute(f"SET default_collation = '{default}'")
    assert_read_bytewise(database.table("texts"))


@pytest.mark.parametrize("engine", [pytest.param("Spark", marks=pytest.mark.xdist_group("spark"))], indirect=True)
def test_spark_collations_change_nothing(lazy):
    table = lazy(TEXTS)
    assert_read_bytewise(table.selectExpr("p", *(f"{name} COLLATE UNICODE_CI_AI AS {name}" for name in "ygd")))


@pytest.mark.parametrize("engine", [pytest.param("Spark", marks=pytest.mark.xdist_group("spark"))], indirect=True)
def test_spark_vectors_are_refused_with_a_cure_that_works(lazy):
    table = lazy(pl.DataFrame(GOOD).select("y", both=pl.concat_list(1 - pl.col("p"), "p")))
    from pyspark.ml.functions import array_to_vector, vector_to_array

    table = table.withColumn("probability", array_to_vector("both"))
    assert "table.withColumn('p', vector_to_array('probability')[1])" in message(table, score="probability")
    found = cl.evaluate(table.withColumn("p", vector_to_array("probability")[1]), outcome="y", score="p")
    assert found["p"].ranking.roc_auc.value == 7 / 8


def test_declared_codes_cost_no_pass(lazy):
    table = pl.DataFrame({"y": [0, 1, 0] * 8, "p": [0.1, 0.2, 0.3, 0.4, 1.0000001, 0.2, -1, 9] * 3})
    assert message(lazy(table)) == message(table)
    assert message(lazy(table), no_score=[-1, 9]) == message(table, no_score=[-1, 9])
    found, wanted = (
        cl.evaluate(each, outcome="y", score="p", no_score=[-1, 9], missing="drop") for each in (lazy(table), table)
    )
    assert (found.origin.unscored, found.engine.passes) == ({"p": 6}, 2)
    assert differences(found, wanted, but="engine|fingerprint") == []
