"""The race on weak slices: its table and both its entries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pysubgroup

import cutline as cl
from benchmarks.timing import Entry

ROWS, INPUTS = 200_000, [f"x{n}" for n in range(20)]


@dataclass(frozen=True)
class Book:
    table: pd.DataFrame

    @property
    def score(self) -> np.ndarray:
        return self.table["score"].to_numpy()


def book() -> Book:
    """With 20 numeric inputs. The score is right, but for three times the odds in the top fifth of two of them."""
    rng = np.random.default_rng(0)
    inputs = rng.standard_normal((len(INPUTS), ROWS))
    odds = np.exp(inputs[:5].sum(axis=0) / 2 - 3.5)
    true_odds = np.where((inputs[[7, 11]] >= np.quantile(inputs, 0.8)).all(axis=0), 3 * odds, odds)
    outcome = rng.random(ROWS) < true_odds / (1 + true_odds)
    return Book(pd.DataFrame(dict(zip(INPUTS, inputs, strict=True)) | {"score": odds / (1 + odds), "bad": outcome}))


def ours(data: Book) -> Entry:
    """The whole of `evaluate`. Having found the slice, it searches the other rows again."""
    return Entry(
        "cutline",
        lambda: cl.evaluate(data.table, outcome="bad", score="score", inputs=INPUTS),
        lambda found: (found.slices[0].rows, found.slices[0].events),
    )


def peers(data: Book) -> list[Entry]:
    """A beam search to depth 2 on quintiles, for the largest mean error of the score. Our edges are rounder."""
    errors = data.table[INPUTS].assign(error=data.table["bad"] - data.table["score"])

    def call() -> pysubgroup.SubgroupDiscoveryResult:
        selectors = pysubgroup.create_selectors(errors, nbins=5, ignore=["error"])
        target, quality = pysubgroup.NumericTarget("error"), pysubgroup.StandardQFNumeric(0.5)
        task = pysubgroup.SubgroupDiscoveryTask(errors, target, selectors, quality, result_set_size=5, depth=2)
        return pysubgroup.BeamSearch().execute(task)

    def answer(found: pysubgroup.SubgroupDiscoveryResult) -> tuple[int, int]:
        rows = found.results[0][1].covers(errors)
        return rows.sum(), data.table["bad"][rows].sum()

    return [Entry("pysubgroup", call, answer, tolerance=0.08)]
