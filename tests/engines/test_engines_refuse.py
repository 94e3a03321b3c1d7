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
    given = {"outcome": table.columns[0], "score": table.columns[1], "payoff": "fn=-amount,tn=0.5", "missing": "drop"}
    found, wanted = (cl.evaluate(each, by="group", date="when", **given) for each in (lazy(table), table))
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
    table = pl.DataFrame(GOOD | {"g": values})
    found, wanted = (cl.evaluate(each, outcome="y", score="p", by="g", grade="g") for each in (table.lazy(), table))
    assert differences(found, wanted, but="engine|fingerprint") == []
