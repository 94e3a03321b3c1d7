"""`where` picks the same rows from arrays, files and engines, and does so before any row is checked."""

import datetime
import sqlite3
from contextlib import suppress

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cutline as cl
from cutline.core import condition, condition_parser
from cutline.core.settings import Settings
from cutline.data import collection
from cutline.sources import source_of

DAY = datetime.date(2024, 1, 25)
ROWS = 24
_rng = np.random.default_rng(3)


def _some(*values):
    return [values[at] for at in _rng.permutation(np.arange(ROWS) % len(values))]


_days = _some(None, *(DAY + datetime.timedelta(n) for n in (0, 6, 7, 35, 70)))
BOOK = pl.DataFrame(
    {
        "bad": np.arange(ROWS) % 2,
        "pd": np.linspace(0.02, 0.9, ROWS),
        "n": 2 ** np.arange(ROWS),  # so that the number of rows tells which were picked
        "a": _some(None, -1.0, 0.0, 2.0, 2.5),
        "b": _some(None, 0, 1, 2),
        "status": _some(None, "open", " Open", "paid", "o'dd", "N/A"),
        "kind": _some("OPEN", "paid", None),
        "flag": _some(True, False, None),
        "day": _days,
        "written": [day and f"{day:%d/%m/%Y}" for day in _days[::-1]],
    }
)
TESTS = [
    *("a > 0", "a <= b", "a = b", "a == 2", "b <> 1", "a / b >= 1", "1 / (a / b) < 1", "-a * 2 + 1 < b", "0 >= a"),
    *("a in (-1, 2.5)", "b not in (0, 2)", "a between 0 and 2", "a is null", "status is not null", "day is null"),
    *("status = 'open'", "status != 'o''dd'", "status in ('paid', 'open')", "status = kind", "flag", "flag = false"),
    *("day >= '2024-02-01'", "day = '2024-01-31'", "written < '2024-02-29'", "written > day"),
]
conditions = st.recursive(
    st.sampled_from(TESTS),
    lambda part: (
        part.map("not ({})".format) | st.builds("({} {} {})".format, part, st.sampled_from(["and", "or"]), part)
    ),
    max_leaves=3,
)


def by_sqlite(where):
    tidy = pl.col("status", "kind").str.strip_chars().str.to_lowercase().replace("n/a", None)
    table = BOOK.with_columns(tidy, pl.col("written").str.to_date("%d/%m/%Y")).cast({pl.Date: pl.String})
    database = sqlite3.connect(":memory:")
    database.execute(f"create table book ({', '.join(table.columns)})")
    database.executemany(f"insert into book values ({', '.join('?' * table.width)})", table.rows())
    found = database.execute(f"select total(n * (({where}) is true)), total(n * (({where}) is null)) from book")
    picked, undecided = found.fetchone()
    database.close()
    return (picked, 2**ROWS - 1 - picked, undecided) if picked else None


def by_cutline(data, where):
    read, _ = Settings.read({"outcome": "bad", "score": "pd", "count": "n", "where": where})
    try:
        with source_of(data, read, {}) as source:
            left_out = source.origin.left_out
            return source.tally("pd").whole.rows, left_out.rows, left_out.undecided
    except cl.InputError as error:
        if "holds on none" not in str(error):
            raise
        return None


def evaluate(data, where, **more):
    return cl.evaluate(data, outcome="bad", score="pd", where=where, **more)


def as_folder(table, folder):
    folder.mkdir()
    for n, part in enumerate(table.iter_slices(len(table) // 3)):
        part.write_csv(folder / f"{n}.csv")
    return folder


@pytest.mark.parametrize("form", ["polars", "pandas", "file", "folder", "streamed"])
def test_each_test_picks_what_sql_picks(form, tmp_path, monkeypatch):
    BOOK.write_csv(tmp_path / "book.csv")
    if form == "streamed":
        monkeypatch.setattr(collection, "MOST_CELLS", 1)
    tables = {"polars": BOOK, "pandas": pd.DataFrame(BOOK.to_dict(as_series=False)), "file": tmp_path / "book.csv"}
    data = tables[form] if form in tables else as_folder(BOOK, tmp_path / "book")
    for where in TESTS[:: 4 if form == "streamed" else 1]:
        assert by_cutline(data, where) == by_sqlite(where), where


@settings(max_examples=25, deadline=None, derandomize=True)
@given(conditions)
def test_any_condition_picks_the_same_rows_in_memory_and_on_an_engine(where):
    assert by_cutline(BOOK, where) == by_cutline(BOOK.lazy(), where) == by_sqlite(where)


def test_engines_pick_what_sql_picks(lazy, engine):
    table = lazy(BOOK)
    mixed = ["1 / (a / b) < 1 or status = kind and not flag", "written > day or status = 'open' or b not in (0, 2)"]
    for where in mixed if engine == "Spark" else TESTS + mixed:
        assert by_cutline(table, where) == by_sqlite(where), where


WORDS = (
    "a b`c` `a` 'x' \"y\" 1 0 2.5% 1e999 2024-01 2024-13-01 ( ) , + - * / = != < >= and or not in is null between true"
)


@settings(max_examples=600, deadline=None, derandomize=True)
@given(st.text() | st.lists(st.sampled_from([*WORDS.split(), "status", "day", "a > 0"]), max_size=8).map(" ".join))
def test_any_text_gives_rows_or_a_refusal(text):
    with suppress(cl.InputError):
        found = by_cutline(BOOK, text + " ")
        assert found is None or found[0] + found[1] == 2**ROWS - 1


@given(st.text(min_size=1).filter(str.strip), st.text(alphabet="a'\"` "))
@settings(derandomize=True)
def test_written_names_and_labels_read_back(name, label):
    escaped = label.replace("'", "''")
    text = f"{condition_parser.write_name(name)} = '{escaped}'"
    assert condition_parser.parse(text) == condition.AmongLabels(name, (label,))


def test_the_largest_conditions_run_on_engines():
    for where in ("a" + " + a" * 98 + " > 0", "not " * 98 + "a > 0", " or ".join(["a > 0"] * 50)):
        assert by_cutline(BOOK.lazy(), where) == by_cutline(BOOK, where) == by_sqlite("a > 0")


@pytest.mark.parametrize(
    ("where", "rows"),
    [
        ("day = 2024-01", 8),
        ("day > '2024-01'", 12),
        ("day <= 2024-Q1", 16),
        ("2024-02-01 <= day < 2024-04", 8),
        ('`STATUS` == "  OPEN "', 8),
        ("status is missing", 8),
        ("a > 200%", 4),
    ],
)
def test_what_sql_does_not_spell(where, rows):
    assert evaluate(BOOK, where).rows == rows


def test_numbers_are_read_as_the_table_reads_them(tmp_path):
    path = tmp_path / "book.csv"
    path.write_text("bad;pd;amount\n0;0,1;1.500\n1;0,2;2,5\n0;9999;€ 2.000,50\n1;0,4;900\n")
    assert evaluate(path, "amount > 1000 and pd is not missing", no_score=9999).rows == 1
    single = pl.DataFrame({"bad": [0, 1, 1], "pd": pl.Series([0.05, 0.1, 0.2], dtype=pl.Float32)})
    assert evaluate(single, "pd <= 0.1").rows == evaluate(single.lazy(), "pd <= 0.1").rows == 2


DIRTY = pl.DataFrame(
    {
        "bad": ["0", "open", "1", "open", "0", "1"],
        "pd": ["0.1", "tbc", "0.6", None, "0.3", "0.2"],
        "amount": ["5", "pending", "7", "1", "0", "2"],
    }
)


@pytest.mark.parametrize("where", ["bad != 'open' and amount > 0", "amount > 0 and bad in (0, 1)"])
def test_rows_left_out_may_hold_anything(where, tmp_path):
    DIRTY.write_csv(tmp_path / "book.csv")
    for data in (DIRTY, DIRTY.to_pandas(), tmp_path / "book.csv", as_folder(DIRTY, tmp_path / "book")):
        result = evaluate(data, where)
        assert (result.rows, result.events, result.origin.left_out.rows) == (3, 2, 3)
    said = f"Only rows where {where} count, which leaves out 3 rows."
    assert said in " ".join(str(result).split())


def test_faults_in_picked_rows_keep_their_place(tmp_path):
    table = pl.DataFrame({"bad": [2, 2, 0, 1, 0, 1], "pd": [0.1, None, 0.2, 0.3, None, 0.4]})
    for data, place in ((table, "row 5"), (table.lazy(), "row 5"), (as_folder(table, tmp_path / "t"), "line 2 of")):
        with pytest.raises(cl.InputError, match=f"1 missing value, at {place}"):
            evaluate(data, "bad < 2")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("bad != 'opne'", "no label in the column 'bad' called 'opne'. Did you mean 'open'"),
        ("bad != open", "no column 'open'.*text goes in 'quotes'"),
        ("bad != ''", "Write bad is missing"),
        ("amount > 0", "1 unreadable value, at row 2: 'pending'"),
        ("pd > 1", "holds on none of the 6 rows"),
        (None, r'where="bad in \(0, 1\)"'),
        ("bad < 'open'", "takes a number, or a date"),
        ("__import__('os')", "out of place"),
        ("pd > 1/0", "divides by zero"),
        ("(" * 9 + "pd > 0" + ")" * 9, "over 8 deep"),
        ("pd" + " + pd" * 100 + " > 0", "over 100 operators"),
        ("pd in (" + "1," * 1000 + "1)", "2,000 characters"),
    ],
)
def test_refusals(where, message):
    table = DIRTY.with_columns(pd=0.5, bad=pl.Series(["0", "open", "1", "1", "0", "1"]))
    for data in (table, table.lazy()):
        with pytest.raises(cl.InputError, match=message):
            evaluate(data, where)


def test_monitor_inherits_the_condition_even_where_its_label_is_absent(tmp_path):
    baseline = evaluate(BOOK, "status != 'open'")
    assert cl.monitor(BOOK, baseline=baseline).rows == 8
    closed = cl.monitor(BOOK.filter(status="paid"), baseline=baseline)
    assert closed.rows == 4
    assert "which leaves out none" in " ".join(str(closed).split())
    with pytest.raises(cl.InputError, match='where="none"'):
        cl.monitor(BOOK.drop("status"), baseline=baseline)
    assert cl.monitor(BOOK.drop("status"), baseline=baseline, where="none").rows == ROWS


def test_recalibrate_fits_on_the_picked_rows():
    rng = np.random.default_rng(0)
    table = pl.DataFrame({"pd": (p := rng.random(400)), "bad": rng.random(400) < p, "b": np.arange(400) % 2})
    found = cl.recalibrate(table, outcome="bad", score="pd", where="b = 1")
    assert found.map == cl.recalibrate(table.filter(b=1), outcome="bad", score="pd").map
    assert "leaves out 200 rows" in " ".join(str(found).split())
