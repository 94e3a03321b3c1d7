"""A holdout gives the same figures wherever its rows lie."""

import polars as pl
import pytest
from helpers.checks import near

import cutline as cl

SETTINGS = {"outcome": "y", "score": ["old", "new"], "payoff": "fraud(amount,300,0.9)", "limits": "flag_rate<=10%"}


@pytest.fixture
def table(loans):
    row = pl.int_range(6000)
    sample = pl.when(row >= 3600).then(pl.lit("later")).when(row >= 25).then(pl.lit("early"))
    return loans.head(6000).with_columns(sample=sample, customer_id=pl.format("c{}", row % 5700))


def delivered(result):
    found = [option.holdout for option in result.options]
    return [figure for each in found for figure in (*each.policy.cells, each.policy.profit.value, each.gain.value)]


def test_a_condition(lazy, table):
    settings = SETTINGS | {"holdout_where": "sample == 'later'", "where": "amount > 200"}
    with pytest.raises(cl.InputError, match="neither true nor false"):
        cl.evaluate(lazy(table), **settings)
    found, expected = (cl.evaluate(rows, missing="drop", **settings) for rows in (lazy(table), table))
    assert delivered(found) == near(delivered(expected))
    assert (found.confirmed, found.origin.left_out) == (expected.confirmed, expected.origin.left_out)
    assert found.holdout.shared_ids == expected.holdout.shared_ids
    assert found.holdout.shared_ids.shared == ((table["amount"][25:300] > 200) & (table["amount"][5725:] > 200)).sum()


def test_a_table_on_an_engine_beside_one_in_memory(lazy, table):
    early, late, settings = table[:3600], table[3600:], SETTINGS | {"cutoff_by": "region"}
    found, expected = (cl.evaluate(early, holdout=rows, **settings) for rows in (lazy(late), late))
    assert delivered(found) == near(delivered(expected))
    assert found.holdout.shared_ids.shared == 300
    assert cl.evaluate(early, holdout=lazy(early), **SETTINGS).holdout.obstacle == "repeated_rows"


def test_several_text_files(table, tmp_path):
    for part, rows in enumerate(table.iter_slices(2500)):
        rows.write_csv(tmp_path / f"{part}.csv")
    settings = SETTINGS | {"holdout_where": "sample == 'later'", "missing": "drop"}
    found, expected = (cl.evaluate(rows, **settings) for rows in (tmp_path, table))
    assert delivered(found) == near(delivered(expected))
    assert (found.origin.left_out.held_out, found.origin.left_out.unplaced) == (2400, 25)
