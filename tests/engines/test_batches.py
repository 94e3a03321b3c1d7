"""Polars' rows are reduced batch by batch, and the last contested rows are fetched, with no change to any result."""

import narwhals as nw
import numpy as np
import polars as pl
import pytest
from helpers.checks import differences
from polars.testing import assert_frame_equal

import cutline as cl
from cutline.engines import batches
from cutline.engines.backends import Polars
from cutline.engines.engine import ONE, Engine

LENDING = "lending(exposure=amount,margin=12%,lgd=60%)"
on_polars = pytest.mark.parametrize("engine", ["Polars"])


@pytest.fixture
def little_room(monkeypatch):
    for name, value in {"BATCH": 3_000, "MOST_HELD": 1_000, "_PARTS": 3}.items():
        monkeypatch.setattr(batches, name, value)


@on_polars
@pytest.mark.parametrize("most_on_grid", [0, batches.MOST_ON_GRID], ids=["hashed", "grid"])
@pytest.mark.usefixtures("little_room")
def test_totals_are_those_of_one_group_by(lazy, loans, monkeypatch, most_on_grid):
    monkeypatch.setattr(batches, "MOST_ON_GRID", most_on_grid)
    table = loans.with_columns(band=(pl.col("new") * 900).cast(int), amount=pl.col("amount") - 1000)
    rows, amount = lazy(table, 20), nw.col("amount")
    figures = {"len": ("sum", ONE), "sum": ("sum", amount), "min": ("min", amount), "max": ("max", amount)}
    found = Engine(Polars(), rows).grid_totals(nw.from_native(rows), {"band": 901, "y": 2}, figures, None)
    wanted = table.group_by("band", "y").agg(pl.len(), sum=pl.sum("amount"), min=pl.min("amount"), max=pl.max("amount"))
    assert_frame_equal(found.sort("band", "y"), wanted.sort("band", "y"), check_dtypes=False)


@on_polars
@pytest.mark.usefixtures("little_room")
def test_no_step_sees_more_rows_than_there_is_room_for(lazy):
    ids, sizes = np.random.default_rng(0).integers(0, 20_000, 30_000), []

    def unique(rows):
        sizes.append(rows.collect().height)
        return rows.unique()

    parts = list(batches.shrunk_parts(lazy(pl.DataFrame({"id": ids}), 30), unique, "id"))
    assert pl.concat(parts)["id"].sort().to_list() == np.unique(ids).tolist()
    assert max(sizes) <= 5_000


@on_polars
@pytest.mark.usefixtures("little_room")
def test_ids_that_wait_on_disk_are_counted_and_followed(lazy, loans):
    row = pl.int_range(pl.len())
    table = loans.head(8_000).with_columns(card=pl.when(row % 50 > 0).then(pl.format("c{}", row % 3_001)))
    given = {"outcome": "y", "score": "new", "id": "card", "grade": "rating", "date": "day"}
    found, wanted = cl.evaluate(lazy(table, 16), **given), cl.evaluate(table, **given)
    assert found.origin.clusters == wanted.origin.clusters
    assert found.clusters == table["card"].drop_nulls().n_unique() + 160
    assert_frame_equal(found.table("migration"), wanted.table("migration"))


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
def test_only_polars_fetches_the_contested_rows_which_changes_nothing_else(engine, lazy, loans, monkeypatch):
    monkeypatch.setattr("cutline.engines.sharpening.EDGES", 40)
    given = {"outcome": "y", "score": ["old", "new"], "payoff": LENDING, "limits": "approval_rate>=90%"}
    fetched = cl.evaluate(lazy(loans), **given)
    monkeypatch.setattr("cutline.engines.sharpening.MOST_FETCHED", 0)
    read_again = cl.evaluate(lazy(loans), **given)
    assert (fetched.engine.passes < read_again.engine.passes) == (engine == "Polars")
    assert differences(fetched, read_again, but="^/engine/passes|^/methods/engine") == []
