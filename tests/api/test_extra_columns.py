"""Columns that a rule carries beside its decision."""

import pickle
from dataclasses import dataclass, replace

import duckdb
import polars as pl
import pytest

import cutline as cl
from cutline.analyses.base import Analysis
from cutline.core.extras import Extra, Worded


@dataclass(frozen=True)
class Sized(Extra):
    names = ("share", "size")
    numbers = ("amount",)

    def values(self, columns, decision):
        amount = columns.number("amount")
        size = columns.where(amount > 100, 1.0, 0.0)
        share = columns.number("pd") * amount
        return [share, Worded(["small", "large"], columns.where(decision.flagged, size, None))]


NEW = pl.DataFrame({"pd": [0.25, 0.5, 0.5, None, 0.25], "amount": [40.0, 50.0, 200.0, 10.0, None]})
ADDED = {
    "decision": ["pass", "flag", "flag", None, "pass"],
    "share": [10.0, 25.0, 100.0, None, None],
    "size": [None, "small", "large", None, None],
}


@pytest.fixture
def result(monkeypatch):
    found = cl.evaluate({"bad": [0, 0, 1, 1], "pd": [0.1, 0.3, 0.4, 0.8]}, outcome="bad", score="pd", cutoff=0.4)
    sized = Analysis("sized", extras=lambda result, rule: [Sized()])
    monkeypatch.setattr(cl.Evaluation, "analyses", (*cl.Evaluation.analyses, sized))
    return replace(found)


@pytest.mark.parametrize("rows", [5, 0])
@pytest.mark.parametrize("kind", ["frame", "lazy", "duckdb", "csv", "parquet"])
def test_every_medium_adds_the_same_columns(result, kind, rows, tmp_path):
    new, rule = NEW.head(rows), result.rule
    if kind in ("csv", "parquet"):
        getattr(new, f"write_{kind}")(tmp_path / f"new.{kind}")
        rule.add_to_file(tmp_path / f"new.{kind}", tmp_path / f"out.{kind}")
        found = getattr(pl, f"read_{kind}")(tmp_path / f"out.{kind}")
    elif kind == "duckdb":
        found = rule.add_to(duckdb.from_arrow(new.to_arrow())).pl()
    else:
        found = rule.add_to(new.lazy() if kind == "lazy" else new).lazy().collect()
    assert found.drop(NEW.columns).to_dict(as_series=False) == {name: cells[:rows] for name, cells in ADDED.items()}


def test_a_loaded_or_pickled_rule_carries_them(result, tmp_path):
    result.to_json(tmp_path / "result.json")
    for rule in (cl.load(tmp_path / "result.json").rule, pickle.loads(pickle.dumps(result.rule))):
        assert rule.add_to(NEW)["size"].to_list() == ADDED["size"]


@pytest.mark.parametrize("table", [NEW.drop("amount"), NEW.drop("amount").lazy()])
def test_only_the_extra_columns_need_their_inputs(result, table):
    assert result.rule.apply(table).tolist() == ADDED["decision"]
    assert "amount" not in result.rule.to_sql()
    assert result.rule.add_to(table, decision_only=True).collect_schema().names() == ["pd", "decision"]
    with pytest.raises(cl.InputError, match=r"'amount'.*share needs it.*--decision-only"):
        result.rule.add_to(table)


def test_a_table_holds_the_columns_of_two_rules(result):
    both = result.rule.add_to(result.rule.add_to(NEW), column="second")
    assert both.columns[2:] == ["decision", "share", "size", "second", "second_share", "second_size"]
