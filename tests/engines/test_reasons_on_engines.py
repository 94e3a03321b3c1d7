"""Reasons, found and given on an engine, are those of the same rows in memory."""

import numpy as np
import polars as pl
from helpers.samples import judge
from scipy.special import expit


def test_reasons_are_those_in_memory(engine, lazy):
    rng = np.random.default_rng(0)
    parts = rng.normal(0, 0.5, (6, 300))
    risk = expit(parts.sum(axis=0) - 1)
    table = pl.DataFrame({"y": rng.random(300) < risk, "pd": risk, **{f"shap {at}": parts[at] for at in range(6)}})
    how = {"contributions": "shap *", "cutoff": 0.3, "reasons": {"It's late": ["shap 1", "shap 4"]}}
    ours, theirs = judge(table, **how), judge(lazy(table), **how)
    assert theirs.reasons == ours.reasons
    new = table.with_columns(pl.when(pl.int_range(pl.len()) > 20).then(pl.col("shap 0")).alias("shap 0"))
    decided = theirs.rule.add_to(lazy(new, parts=1))
    found = {"Polars": lambda: decided.collect().rows(), "DuckDB": lambda: decided.fetchall()}
    rows = found[engine]() if engine in found else list(map(tuple, decided.collect()))
    assert rows == ours.rule.add_to(new).rows()
