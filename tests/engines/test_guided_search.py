"""The short cut for scores puts every value where a plain binary search does."""

import duckdb
import narwhals as nw
import numpy as np
import polars as pl
import pytest

from cutline.core.edges import in_log_odds
from cutline.engines.backends import BACKENDS
from cutline.engines.engine import Engine
from cutline.engines.guide import Guide

LISTS = {
    "probabilities": [np.r_[0, 5e-324, in_log_odds(1e-6, 0.999, 5000), 1]],
    "narrow": [np.linspace(0.5, 0.5 + 1e-9, 4000)],
    "two models": [np.linspace(-1, 0, 2000), in_log_odds(0.01, 0.9, 700)],
    "one with no edges": [np.linspace(300, 850, 1100), np.empty(0)],
}


@pytest.mark.parametrize("engine", ["Polars", "DuckDB"])
@pytest.mark.parametrize("kind", LISTS)
def test_values_on_and_beside_every_edge(engine, kind):
    lists = LISTS[kind]
    assert Guide.of(lists)
    edges = np.concatenate(lists)
    values = np.r_[edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf), -1e300, 1e300]
    table = pl.concat(
        pl.DataFrame({"value": values}).with_columns(slot=pl.lit(own, pl.Int32), list=own) for own in range(len(lists))
    )
    native = table.lazy() if engine == "Polars" else duckdb.from_arrow(table.to_arrow())
    runner = Engine(BACKENDS[engine], native)
    frame, width = runner.search_scores(nw.from_native(native), {"slot": ("value", lists)})
    found = runner.run(frame, None)
    for own, edges in enumerate(lists):
        rows = found.filter(list=own)
        assert rows.height == values.size
        assert (rows["slot"] - own * width).to_list() == edges.searchsorted(rows["value"], "right").tolist()


def test_edges_that_bunch_in_the_middle_get_no_guide():
    assert Guide.of([np.r_[0, np.linspace(0.5, 0.5001, 5000), 1]]) is None
