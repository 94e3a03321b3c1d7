"""Whatever is changed in a saved file, it opens and is shown, or is refused."""

import json
from contextlib import suppress
from functools import cache

import numpy as np
import polars as pl
import pytest

import cutline as cl

STRANGE = [None, True, 0, -1, 2, 1.5, 1e308, 10**30, "", "pd", "a>=", "\ud800", [], [[]], [0], {}, {"kind": 1}]


@cache
def texts():
    rng, rows = np.random.default_rng(0), 400
    pd = rng.beta(2, 6, rows)
    table = pl.DataFrame(
        {
            "bad": rng.random(rows) < pd,
            "pd": pd,
            "new": (pd + rng.normal(0, 0.02, rows)).clip(0.01, 0.99),
            "amount": rng.lognormal(8, 0.5, rows),
            "product": rng.choice(["card", "loan"], rows),
            "day": np.datetime64("2024-01-01") + rng.integers(0, 90, rows).astype("timedelta64[D]"),
            "income": rng.normal(size=rows),
        }
    )
    given = {"outcome": "bad", "score": ["pd", "new"], "payoff": "lending(amount,0.2,0.6)", "date": "day"}
    rich = cl.evaluate(
        table, **given, cutoff_by="product", limits="approval_rate>=50%", inputs="income", holdout_where="income > 1"
    )
    queue = cl.evaluate(table, **given, limits="flagged<=2/day", grade_edges=[0.2, 0.4])
    saved = {"rich": rich, "queue": queue, "monitoring": cl.monitor(table, baseline=rich)}
    saved["recalibration"] = cl.recalibrate(table, outcome="bad", score="pd", method="isotonic")
    return {name: result.to_json() for name, result in saved.items()}


def changed(saved, rng):
    """With one part, at any depth, removed, replaced or copied from a neighbour."""
    while True:
        keys = list(saved) if isinstance(saved, dict) else range(len(saved))
        key = keys[rng.integers(len(keys))]
        if not (isinstance(saved[key], dict | list) and saved[key] and rng.random() < 0.85):
            break
        saved = saved[key]
    way = rng.integers(4)
    if way == 0:
        del saved[key]
    else:
        saved[key] = saved[keys[rng.integers(len(keys))]] if way == 1 else STRANGE[rng.integers(len(STRANGE))]


def opened(text, seed, path):
    saved = json.loads(text)
    changed(saved, np.random.default_rng(seed))
    path.write_text(json.dumps(saved))
    with suppress(cl.InputError):
        return cl.load(path)


@pytest.mark.parametrize("name", ["rich", "queue", "monitoring", "recalibration"])
def test_any_change_gives_a_result_or_a_refusal(name, tmp_path):
    found = [opened(texts()[name], seed, tmp_path / "saved.json") for seed in range(60)]
    assert None in found
    for result in filter(None, found):
        assert json.loads(result.to_json())["kind"] == json.loads(texts()[name])["kind"]
        with suppress(cl.InputError):
            assert result.summary()
