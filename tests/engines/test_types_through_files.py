"""Types that pandas and Arrow have and Polars lacks, against the same table in pandas."""

import os

import pandas as pd
import pyarrow as pa
import pytest
from helpers.checks import differences
from helpers.copies import add_column

import cutline as cl
from cutline.core.settings import Settings
from cutline.sources import opened

GIVEN = {"outcome": "y", "score": "p"}
ORDER = ["low", "unused", "medium", "high"]


def frame(**columns):
    table = pd.DataFrame({"y": [0, 1, 0, 0, 1] * 24, "p": [0.1, 0.6, 0.3, 0.6, 0.8] * 24})
    return table.assign(
        **{name: values[[n % len(values) for n in range(120)]] for name, values in columns.items()},
    )


@pytest.fixture(params=["Parquet", "Arrow", "stream", "folder", "streamed", "streamed folder", "mixed", "in memory"])
def saved(request, tmp_path, monkeypatch):
    """Puts a pandas table where the user might have it."""

    def saved(table):
        route, path = request.param, tmp_path / "a"
        if "streamed" in route:
            monkeypatch.setattr("cutline.data.collection.MOST_CELLS", 0)
        if route in ("folder", "streamed folder", "mixed"):
            table[:60].to_parquet(path, row_group_size=2)
            getattr(table[60:], "to_feather" if route == "mixed" else "to_parquet")(tmp_path / "b")
            return tmp_path
        arrow = pa.Table.from_pandas(table)
        if route == "stream":
            with pa.ipc.new_stream(path, arrow.schema) as writer:
                writer.write_table(arrow)
        else:
            getattr(table, "to_feather" if route == "Arrow" else "to_parquet")(path)
        return arrow if route == "in memory" else path

    return saved


def assert_as_in_pandas(data, table, **given):
    found, wanted = cl.evaluate(data, **GIVEN, **given), cl.evaluate(table, **GIVEN, **given)
    assert differences(found, wanted, but="engine|fingerprint|origin/files", tolerance=1e-6) == []


def labels(data, **given):
    with opened(data, *Settings.read(GIVEN | given), streaming=False) as rows:
        return (rows.period or rows.by["g"]).labels


def test_ordered_categories_keep_their_order(saved):
    table = frame(g=pd.Categorical(["high", "low", "low", "medium", "high"], ORDER, ordered=True))
    data = saved(table)
    assert labels(data, by="g") == ("low", "medium", "high")
    assert_as_in_pandas(data, table, by="g", grade="g")


def test_an_ordered_category_may_be_missing(tmp_path):
    frame(g=pd.Categorical([None, "high", "low"], ORDER, ordered=True)).to_parquet(tmp_path / "a")
    assert labels(tmp_path / "a", by="g") == ("low", "high", "(missing)")


def test_files_that_disagree_on_the_order_declare_none(tmp_path):
    for name, order in (("a", ORDER), ("b", ORDER[::-1])):
        frame(g=pd.Categorical(["medium", "low", "high"], order, ordered=True)).to_parquet(tmp_path / name)
    assert labels(tmp_path, by="g") == ("high", "low", "medium")


def test_periods_are_dates(saved):
    table = frame(g=pd.PeriodIndex(["2024-12", "2025-01", None], freq="M"))
    data = saved(table)
    assert labels(data, date="g") == labels(data, by="g") == ("2024-12", "2025-01", "(missing)")
    assert_as_in_pandas(data, table, date="g")


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D"])
def test_periods_have_pandas_own_labels(tmp_path, frequency):
    periods = pd.PeriodIndex(["1969-02-03", "2024-02-29", "2025-12-31"], freq=frequency)
    frame(g=periods).to_parquet(tmp_path / "a")
    assert labels(tmp_path / "a", by="g") == tuple(map(str, periods))


def test_periods_of_hours_are_refused_only_if_used(saved):
    data = saved(frame(g=pd.period_range("2024-01-01", periods=2, freq="h")))
    assert cl.evaluate(data, **GIVEN).rows == 120
    with pytest.raises(cl.InputError, match="'g' holds pandas periods of the frequency 'h'"):
        cl.evaluate(data, **GIVEN, by="g")


@pytest.mark.parametrize("offset", ["+05:30", "-03:30"])
def test_times_at_a_fixed_offset(saved, offset, capfd):
    before = dict(os.environ)
    table = frame(t=pd.DatetimeIndex([f"2024-07-31 23:59{offset}", f"2024-09-01 00:00{offset}"]))
    data = saved(table)
    assert_as_in_pandas(data, table)
    assert_as_in_pandas(data, table, date="t")
    assert labels(data, date="t") == ("2024-07", "2024-09")
    assert (dict(os.environ), capfd.readouterr().err) == (before, "")


def test_a_copy_keeps_a_fixed_offset(tmp_path):
    table = frame(t=pd.DatetimeIndex(["2024-07-31 23:59+05:30"]))
    table.to_parquet(tmp_path / "a")
    (tmp_path / "b").write_bytes(add_column(tmp_path / "a", "p", "same", lambda p: p))
    pd.testing.assert_frame_equal(
        pd.read_parquet(tmp_path / "b"), pd.read_parquet(tmp_path / "a").assign(same=table["p"])
    )
