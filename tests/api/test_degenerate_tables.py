"""Tables with almost nothing in them still give strict JSON, a summary and every table."""

import json
import re

import numpy as np
import pytest
from helpers.checks import leaves, tables_in
from helpers.samples import LENDING, judge, loans

import cutline as cl

BASE = loans(60)
TABLES = {
    "one row": BASE.head(1),
    "one event and one other": BASE.unique("y", keep="first", maintain_order=True),
    "no events": BASE.with_columns(y=0),
    "only events": BASE.with_columns(y=1),
    "constant scores": BASE.with_columns(pd=0.2, weak=0.2),
    "scores of 0 and of 1": BASE.with_columns(pd=0.0, weak=1.0),
    "perfect and perfectly wrong": BASE.with_columns(pd=BASE["y"], weak=1 - BASE["y"]),
    "tiny and huge scores": BASE.with_columns(pd=BASE["pd"] * 1e-300, weak=BASE["weak"] * 1e300),
    "zero amounts": BASE.with_columns(amount=0),
    "huge amounts": BASE.with_columns(amount=BASE["amount"] * 1e30),
    "one weight outweighs all": BASE.with_columns(w=np.append(1e12, np.ones(59))),
}
SETTINGS = {
    "lending": {"payoff": LENDING, "by": "region", "grade": "grade", "correlation": 0.1},
    "fraud": {"payoff": "fraud(amount,300)", "weight": "w", "follow_up": "cost=1,sensitivity=1,specificity=1"},
    "zero payoff": {"payoff": "tp=0", "cutoff": [0, 2], "count": "n", "date": "day", "period": "year"},
    "limits": {"maximize": "precision", "limits": "recall>=0.9,bad_rate<=0.05", "higher_is_safer": "weak"},
}
ONE_CLASS = ("one row", "no events", "only events")
CERTAIN = ("scores of 0 and of 1", "perfect and perfectly wrong")
NO_FIT = {
    "logistic": (*CERTAIN, "one event and one other", "constant scores", "one weight outweighs all"),
    "isotonic": (),
    "prior_shift": CERTAIN,
}


def assert_sound(result, path):
    json.loads(result.to_json(path), parse_constant=pytest.fail)
    found = leaves(result.to_dict())
    for key in (key.removesuffix("value") for key in found if key.endswith("/value") and key[:-5] + "low" in found):
        value, low, high = (found[key + part] for part in ("value", "low", "high"))
        assert value is not None or found.get(key + "reason"), key
        assert low is None or low <= value + 1e-9 * abs(value), key
        assert high is None or high >= value - 1e-9 * abs(value), key
    summary = result.summary(detail=True)
    assert not re.findall(r".*\b(?:nan|inf|None)\b.*", summary + str(result))
    assert max(map(len, summary.splitlines())) <= 80
    assert cl.load(path).to_dict() == result.to_dict()


@pytest.mark.parametrize("settings", SETTINGS)
@pytest.mark.parametrize("table", TABLES)
def test_evaluate(table, settings, tmp_path):
    result = judge(TABLES[table], ["pd", "weak"], **SETTINGS[settings])
    assert_sound(result, tmp_path / "result.json")
    for name in tables_in(result):
        assert not re.search(r"\b(NaN|inf)\b", result.to_csv(name)), name


@pytest.mark.parametrize("side", ["baseline", "new rows"])
@pytest.mark.parametrize("table", TABLES)
def test_monitor(table, side, tmp_path):
    before, after = (TABLES[table], BASE)[:: 1 if side == "baseline" else -1]
    baseline = judge(before, payoff=LENDING, limits="bad_rate<=0.2", weight="w")
    assert_sound(cl.monitor(after, baseline=baseline), tmp_path / "result.json")


@pytest.mark.parametrize("method", ["logistic", "isotonic", "prior_shift"])
@pytest.mark.parametrize("table", TABLES)
def test_recalibrate_gives_a_map_or_a_reason(table, method, tmp_path):
    settings = {"outcome": "y", "score": "pd", "method": method, "payoff": LENDING, "weight": "w"}
    if table in ONE_CLASS or table in NO_FIT[method]:
        with pytest.raises(cl.InputError, match="both events and non-events" if table in ONE_CLASS else "map fits"):
            cl.recalibrate(TABLES[table], **settings)
        return
    result = cl.recalibrate(TABLES[table], **settings)
    assert_sound(result, tmp_path / "map.json")
    assert ((result.apply([0, 0.5, 1]) >= 0) & (result.apply([0, 0.5, 1]) <= 1)).all()


@pytest.mark.parametrize("payoff", [None, "fn=-50,tn=5", "tp=0", "fp=1,fn=1"])
@pytest.mark.parametrize("tables", ["tp=1", "tn=1 fp=1", "tp=1,tn=1 fp=1,fn=1", "tp=0.5,tn=1e15 tp=1e15,fn=1e-9"])
def test_matrix(tables, payoff, tmp_path):
    assert_sound(cl.matrix(*tables.split(), payoff=payoff), tmp_path / "result.json")


@pytest.mark.parametrize("column", ["amount", "w"])
@pytest.mark.parametrize("size", [1e-40, 1e40])
def test_the_unit_of_amounts_and_weights_changes_no_decision(column, size):
    expected = judge(BASE, payoff=LENDING, weight="w")["pd"].best
    found = judge(BASE.with_columns(BASE[column] * size), payoff=LENDING, weight="w")["pd"].best
    assert (found.cutoff, found.recall.interval) == (expected.cutoff, pytest.approx(expected.recall.interval))
    assert np.divide(found.honest_profit.interval, size) == pytest.approx(expected.honest_profit.interval)


@pytest.mark.parametrize("column", ["amount", "w"])
@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_numbers_whose_squares_leave_the_range_of_floats_are_refused(column, size):
    with pytest.raises(cl.InputError, match=f"'{column}' has 60 outsized values"):
        judge(BASE.with_columns(BASE[column] * size), payoff=LENDING, weight="w")
