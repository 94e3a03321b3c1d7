import re
import subprocess
import sys
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from cutline.core.errors import InputError

Y, P = [1, 0, 1, 0], [0.75, 0.25, 0.5, 0.125]
EVENTS = [True, False, True, False]


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch])
def test_every_kind_of_table_gives_the_same_rows(read, table):
    data = table({" Y ": Y, "P": P, "prêt total": [1, 2, 3, 4], "unused": [[1], [], [2], [3]]})
    rows = read(data, payoff="fn=-2*prêt total")
    assert rows.event.tolist() == EVENTS
    assert rows.scores["p"].tolist() == P
    assert rows.money["prêt total"].tolist() == [1, 2, 3, 4]
    assert rows.money["prêt total"].dtype == np.float64


@pytest.mark.parametrize(
    "score",
    [
        tuple(P),
        np.array(P)[:, None],
        np.repeat(P, 2)[::2],
        np.array(P, ">f8"),
        np.array(P, object),
        np.ma.array(P),
        [Decimal(str(p)) for p in P],
        np.array(["75%", " 0.25", "5e-1", ".125"]),
        pd.Series(P, dtype="Float64"),
        pd.Series(P, dtype="double[pyarrow]"),
        pd.Series(P, dtype="category"),
        pd.Series(map(str, P)),
        pd.Index(P),
        pd.DataFrame({"only": P}),
        pl.Series(P).cast(pl.Decimal(10, 3)),
        pl.DataFrame({"only": P}),
        pa.chunked_array([P[:1], P[1:]]),
        pa.array([Decimal(str(p)) for p in P]),
    ],
)
def test_scores_in_any_container(read, score):
    found = read(outcome=Y, score={"p": score}).scores["p"]
    assert found.tolist() == P
    assert found.dtype == np.float64
    assert found.flags.c_contiguous


@pytest.mark.parametrize("table", [dict, pd.DataFrame, pl.DataFrame, pa.table])
def test_float32_scores_are_kept_and_not_copied(read, table):
    data = table({"y": np.array(Y), "p": np.array(P, np.float32)})
    rows = read(data, weight="p")
    assert rows.scores["p"].dtype == np.float32
    assert rows.weight.dtype == np.float64
    assert np.shares_memory(rows.scores["p"], np.asarray(data["p"]))


@pytest.mark.parametrize(
    ("outcome", "event", "labels"),
    [
        (Y, None, ("1", "0")),
        (np.array(Y, float), "True", ("1", "0")),
        ([1, -1, 1, -1], None, ("1", "-1")),
        (EVENTS, None, ("True", "False")),
        (EVENTS, 1, ("True", "False")),
        (["1.0", "0", "TRUE", " false"], None, ("1", "0")),
        ([0, 1, 0, 1], "0", ("0", "1")),
        ([1, 2, 1, 2], 1.0, ("1", "2")),
        (["bad ", "good", "Bad", "good"], "BAD", ("Bad", "good")),
        (np.array([b"bad", b"ok", b"bad", b"ok"]), "bad", ("bad", "ok")),
        (pd.Categorical(list("abab"), categories=list("cba")), "a", ("a", "b")),
        (pd.Series(EVENTS, dtype="boolean"), None, ("True", "False")),
        (pd.Series(Y, dtype="Int8"), None, ("1", "0")),
        (pl.Series(list("abab"), dtype=pl.Categorical), "a", ("a", "b")),
        (pl.Series(list("abab"), dtype=pl.Enum(list("cba"))), "a", ("a", "b")),
        (pa.array(list("abab")).dictionary_encode(), "a", ("a", "b")),
    ],
)
def test_outcome_codings(read, outcome, event, labels):
    rows = read({"y": outcome, "p": P}, event=event)
    assert rows.event.tolist() == EVENTS
    assert (rows.origin.event, rows.origin.other) == labels


@pytest.mark.parametrize(("label", "event", "is_event"), [(0, None, False), (1, None, True), ("ok", "bad", False)])
def test_one_class_is_accepted(read, label, event, is_event):
    assert read({"y": [label] * 4, "p": P}, event=event).event.tolist() == [is_event] * 4


@pytest.mark.parametrize(
    "holed",
    [
        [1, None, 1, 0],
        [1, np.nan, 1, 0],
        [1, pd.NA, 1, 0],
        ["1", "N/A", "1", "0"],
        np.ma.array(Y, mask=[0, 1, 0, 0]),
        np.ma.array(EVENTS, mask=[0, 1, 0, 0]),
        pd.Series([1, None, 1, 0], dtype="Int64"),
        pd.Series([True, None, True, False], dtype="boolean"),
        pd.Series([1, None, 1, 0], dtype="category"),
        pd.Series(["1", None, "1", "0"]),
        pl.Series([True, None, True, False]),
        pl.Series(["1", None, "1", "0"]),
        pa.chunked_array([[1, None], [1, 0]]),
    ],
)
@pytest.mark.parametrize("name", ["y", "p"])
def test_missing_values_are_refused_or_dropped(read, holed, name):
    data = {"y": Y, "p": P} | {name: holed}
    with pytest.raises(InputError, match=f"column '{name}' has 1 missing value, at row 2.*--missing drop"):
        read(data)
    rows = read(data, missing="drop")
    if name == "y":
        assert rows.event.tolist() == [True, False, True, False]
        assert (rows.unlabelled.tolist(), rows.origin.dropped) == ([False, True, False, False], 0)
    else:
        assert rows.event.tolist() == [True, True, False]
        assert (rows.origin.dropped, rows.origin.unscored) == (1, {"p": 1})


def test_dropped_rows_are_counted_by_what_they_stand_for(read):
    data = {"y": [1, 0, 1, None, 7], "p": [0.5, None, 0.1, 0.2, None], "n": [2, 30, 4, 500, 0]}
    rows = read(data, count="n", missing="drop")
    assert rows.count.tolist() == [2, 4, 500]
    assert (rows.origin.dropped, rows.origin.unscored) == (30, {"p": 30})


def test_rows_of_no_weight_vanish(read):
    rows = read({"y": Y, "p": [0.1, np.inf, np.nan, 0.4], "w": [1, 0, 0, 0.5], "g": list("abca")}, weight="w", by="g")
    assert rows.weight.tolist() == [1, 0.5]
    assert rows.by["g"].labels == ("a",)
    assert rows.origin.dropped == 0


@pytest.mark.parametrize(
    ("columns", "settings", "message"),
    [
        ({"y": [1, 2, 1, 2]}, {}, "holds '1' and '2', and the event is never guessed"),
        ({"y": [0, -1, 0, -1]}, {}, "the event is never guessed"),
        ({"y": list("abab")}, {"event": "c"}, "holds 'a' and 'b', but never the event 'c'"),
        ({"y": [1] * 4}, {"event": "bad"}, "never the event 'bad'"),
        ({"y": [1, 0, 2, 0]}, {}, "'0' (2 rows), '1' (1 row), '2' (1 row). '2' is first at row 3"),
        ({"y": np.arange(2000), "p": np.ones(2000)}, {}, "2,000 different values"),
        ({"p": [0, np.inf, -np.inf, 1]}, {"missing": "drop"}, "2 infinite values, the first at row 2"),
        ({"p": [0, 1, "high", 1]}, {}, "1 non-numeric value, at row 3: 'high'"),
        ({"p": np.arange(4).astype("M8[D]")}, {}, "4 non-numeric values"),
        ({"p": np.arange(4).astype("m8[D]")}, {}, "4 non-numeric values"),
        ({"p": np.ones((4, 2))}, {}, "shape (4, 2). Pass the event's column, such as [:, 1]"),
        ({"p": [[1], [1, 2], [], []]}, {}, "one plain value for each row"),
        ({"p": pl.Series([[1]] * 4)}, {}, "one plain value for each row"),
        ({"p": iter(P)}, {}, "is a single list_iterator"),
        ({"p": P[:3]}, {}, "'y' has 4 rows but 'p' has 3"),
        ({"y": [], "p": []}, {}, "no rows"),
        ({"p": [None] * 4}, {"missing": "drop"}, "every row lacks a value in 'p'"),
        ({"w": [0] * 4}, {"weight": "w"}, "no rows"),
        ({"w": [1, -1, 1, 1]}, {"weight": "w"}, "weight column 'w' has 1 negative value, at row 2"),
        ({"n": [1, 1, 1.5, 1]}, {"count": "n"}, "1 fractional value, at row 3"),
        ({"a": [0, 1, 0, 1]}, {"payoff": "fn=1/a", "weight": [0, 1, 1, 1]}, "1 undefined value, at row 3"),
        ({"balance": Y}, {"payoff": "fn=-balanse"}, "no column 'balanse'. Did you mean 'balance'?"),
        ({"Ab": Y, "AB": Y}, {"by": "ab"}, "2 columns named 'ab'"),
        ({str(i): Y for i in range(20_000)}, {}, "the limit is 20,000"),
    ],
)
def test_refusals(read, columns, settings, message):
    with pytest.raises(InputError, match=re.escape(message)):
        read({"y": Y, "p": P} | columns, **settings)


def test_what_is_no_table_is_refused(read):
    with pytest.raises(InputError, match="no table to take 'y' from"):
        read()
    with pytest.raises(InputError, match="Cannot read a table from the ndarray"):
        read(np.ones((4, 2)))


def test_pandas_indexes_must_agree(read):
    backwards = pd.Series(P, [3, 2, 1, 0])
    for data, outcome in [(None, pd.Series(Y)), (pd.DataFrame({"y": Y}), "y"), (pd.DataFrame({"x": Y}), Y)]:
        with pytest.raises(InputError, match="different pandas indexes"):
            read(data, outcome=outcome, score=backwards)
    assert read(outcome=Y, score=backwards).scores["score"].tolist() == P


def test_arrays_come_before_the_table(read):
    assert read({"y": Y, "p": [0] * 4}, score={"p": P}).scores["p"].tolist() == P


@pytest.mark.parametrize("outcome", [{}, {"y": [None] * 4}, {"y": [""] * 4, "a": [None] * 4}])
def test_monitoring_without_outcomes(read, outcome):
    rows = read({"p": [0.1, None, 0.3, 0.4]} | outcome, mode="optional", payoff="fn=-a", event="bad")
    assert rows.event.tolist() == [False] * 3
    assert rows.money == {}
    assert (rows.origin.event, rows.origin.dropped, rows.origin.unscored) == ("", 1, {"p": 1})


def test_monitoring_excuses_rows_without_a_score_or_an_outcome(read):
    assert read({"y": [1, None, 0], "p": [0.1, None, 0.3]}, mode="optional").origin.dropped == 1
    assert read({"y": [1, None, 0], "p": [0.1, 0.2, 0.3]}, mode="optional").unlabelled.tolist() == [False, True, False]
    with pytest.raises(InputError, match="no column 'a'"):
        read({"y": Y, "p": P}, mode="optional", payoff="fn=-a")


def test_numpy_input_loads_no_other_library():
    script = """
import sys, numpy as np
from cutline.core.settings import Settings
from cutline.data import load, pair
given = dict(outcome=np.array(["a", "b"]), event="a", score=[0.1, None], by=np.array(["x", "y"]))
load(None, *Settings.read(given | dict(date=np.array(["2024-01", "2024-02"]), missing="drop")))
pair([0, 1], [0.1, 0.2])
print(sorted({"polars", "pandas", "pyarrow", "narwhals", "charset_normalizer"} & sys.modules.keys()))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"


def test_an_integer_beyond_the_floats_is_refused(read):
    with pytest.raises(InputError, match="1 outsized value, at row 2"):
        read({"y": [0, 1], "p": [1, 10**400]})


@pytest.mark.parametrize("value", [1e-51, 1e51])
@pytest.mark.parametrize("given", [{"weight": "a"}, {"payoff": "fn=-a"}, {"payoff": "fn=a*a"}], ids=str)
def test_amounts_whose_squares_would_overflow_are_refused(read, given, value):
    with pytest.raises(InputError, match="1 outsized value, at row 3"):
        read({"y": [0, 1, 0], "p": [0.1, 0.2, 0.3], "a": [0, 5, value]}, **given)


def test_a_column_holds_one_currency(read):
    table = {"y": [0, 1, 0], "p": [0.1, 0.2, 0.3], "a": ["5 €", "6", "EUR 7"], "b": ["$5", "6", "£7"]}
    assert read(table, payoff="fn=a").money["a"].tolist() == [5, 6, 7]
    with pytest.raises(InputError, match=r"mixes currencies: '\$', and '£' at row 3"):
        read(table, payoff="fn=b")
