"""Seeded tables with a known truth."""

import numpy as np
import polars as pl
from scipy.special import expit, logit

import cutline as cl

LENDING = "fn=-0.5*amount,tn=0.15*amount"


def loans(rows=2000, seed=0, odds=1.0):
    """Loans whose odds of default are `odds` times those of `pd`. `weak` and `points` are blurred copies of it."""
    rng = np.random.default_rng(seed)
    margin = rng.normal(-1.7, 1.2, rows)
    return pl.DataFrame(
        {
            "y": (rng.random(rows) < expit(margin + np.log(odds))).astype(int),
            "pd": expit(margin),
            "weak": expit(-0.77 + 0.45 * (margin + rng.normal(0, 1.2, rows))).round(2),
            "points": (500 - 20 * (margin + rng.normal(0, 0.5, rows))).round(),
            "amount": rng.lognormal(7, 0.5, rows).round(),
            "w": rng.uniform(0.3, 3, rows),
            "n": rng.integers(1, 4, rows),
            "region": rng.choice(["east", "north", "south"], rows, p=[0.2, 0.5, 0.3]),
            "grade": np.array(list("ABCD"))[np.digitize(margin, [-2.5, -1.5, -0.5])],
            "day": np.datetime64("2023-01-01") + rng.integers(0, 365, rows).astype("m8[D]"),
        }
    )


def hidden(table, blank):
    """The table without the outcomes of some rows."""
    return table.with_columns(y=pl.when(blank).then(None).otherwise("y"))


def columns(table, names):
    return tuple(table[name].to_numpy() for name in names.split())


def bent(probability, intercept=0.0, slope=1.0):
    return expit(intercept + slope * logit(np.asarray(probability)))


def judge(table, score="pd", **settings):
    return cl.evaluate(table, outcome="y", score=score, **settings)
