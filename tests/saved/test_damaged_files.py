import json
from dataclasses import replace
from functools import reduce

import numpy as np
import pytest
from helpers.samples import LENDING, judge, loans

import cutline as cl

TABLE = loans(40)
TEXT = judge(TABLE, payoff=LENDING, limits="recall>=0.5").to_json()
MAP = cl.recalibrate(TABLE, outcome="y", score="pd", method="isotonic").to_json()
GONE = object()


def edited(path, value, text=TEXT):
    saved = json.loads(text)
    *route, last = (int(key) if key.isdigit() else key for key in path.split("/"))
    holder = reduce(lambda inner, key: inner[key], route, saved)
    if value is GONE:
        del holder[last]
    else:
        holder[last] = value
    return json.dumps(saved)


DAMAGE = {
    "empty": ("", "damaged"),
    "cut off": (TEXT[:-500], "damaged"),
    "another JSON file": ("[1, 2]", "not saved by cutline"),
    "nested without end": ("[" * 100_000, "damaged"),
    "a number without end": ('{"format": ' + "9" * 5000 + "}", "damaged|newer"),
    "newer": (edited("format", 10**6), "newer.*Upgrade"),
    "another kind": (edited("kind", "report"), "'report'"),
    "a key is gone": (edited("models/pd/ranking", GONE), "lacks 'ranking'"),
    "text for a number": (edited("models/pd/best/tp", "many"), "'tp' holds 'many'"),
    "not a number": (edited("rows", np.nan), "'rows'"),
    "no weight": (edited("weight", 0), "damaged"),
    "no models": (edited("models", {}), "damaged"),
    "no baselines": (edited("baselines", {}), "damaged"),
    "a metric is gone": (edited("models/pd/best/approval_rate", GONE), "damaged"),
    "a bin is gone": (edited("models/pd/distribution/counts/0", GONE), "damaged"),
    "a stop is gone": (edited("models/pd/stops/tp/0", GONE), "damaged"),
    "a bad payoff": (edited("settings/payoff/fn", "-*"), "damaged"),
    "a bad limit": (edited("settings/limits/0", "recall"), "damaged"),
    "a map without points": (edited("map/points", [], MAP), "damaged"),
    "a map above 1": (edited("map/points/0/1", 1.5, MAP), "damaged"),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_refused(name, tmp_path):
    text, message = DAMAGE[name]
    (tmp_path / "saved.json").write_text(text)
    with pytest.raises(cl.InputError, match=rf"saved\.json.*({message})"):
        cl.load(tmp_path / "saved.json")


@pytest.mark.parametrize("name", ["absent.json", "."])
def test_a_path_that_is_no_file(name, tmp_path):
    with pytest.raises(cl.InputError, match="Cannot open"):
        cl.load(tmp_path / name)


def test_keys_added_by_a_later_version_are_ignored(tmp_path):
    (tmp_path / "saved.json").write_text(edited("models/pd/novelty", [1]))
    assert cl.load(tmp_path / "saved.json").to_json() == TEXT


WAYS_TO_SHOW = {
    "summary": lambda result, folder: result.summary(detail=True),
    "page": lambda result, folder: result.to_html(),
    "workbook": lambda result, folder: result.to_excel(folder / "pack.xlsx"),
}


@pytest.mark.parametrize("way", WAYS_TO_SHOW)
@pytest.mark.parametrize(("path", "value"), [("unlabelled", 2), ("unit_profit/per_unit_lent/low", 1e308)])
def test_damage_that_only_showing_finds_is_refused_too(path, value, way, tmp_path):
    text = judge(loans(400), payoff="lending(amount,0.2,0.6)", currency="EUR").to_json()
    (tmp_path / "saved.json").write_text(edited(path, value, text))
    with pytest.raises(cl.InputError, match=r"saved\.json.*damaged.*Save it again"):
        WAYS_TO_SHOW[way](cl.load(tmp_path / "saved.json"), tmp_path)
    assert not (tmp_path / "pack.xlsx").exists()


def test_a_fault_in_a_fresh_result_is_not_put_down_to_a_file():
    with pytest.raises(KeyError):
        replace(judge(TABLE), unlabelled=2).summary(detail=True)


def test_a_misspelt_keyword_is_not_put_down_to_a_file(tmp_path):
    (tmp_path / "saved.json").write_text(TEXT)
    with pytest.raises(TypeError, match="colour"):
        cl.load(tmp_path / "saved.json").plot.roc(colour="red")
