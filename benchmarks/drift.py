"""The race on the drift of inputs: its tables and both its entries."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import rapidstats

import cutline as cl
from benchmarks.timing import Entry
from cutline.analyses.input_profile.compute import profile_inputs
from cutline.sources import source_of

ROWS = 1_000_000


@dataclass(frozen=True)
class Tables:
    reference: pl.DataFrame
    current: pl.DataFrame

    @property
    def score(self) -> np.ndarray:
        return self.current["score"].to_numpy()

    @cached_property
    def baseline(self) -> cl.Evaluation:
        return cl.evaluate(self.reference, outcome="outcome", score="score", inputs="number*,text*")


def tables() -> Tables:
    """With 20 numeric and 5 text inputs. In the second each has moved a little, and there are no outcomes."""
    rng, labels = np.random.default_rng(0), pl.Series([f"label {n}" for n in range(12)])

    def table(shift: float) -> pl.DataFrame:
        numbers = rng.normal(shift, 1, (20, ROWS))
        texts = labels.len() * rng.random((5, ROWS)) ** (1 + shift)
        return pl.DataFrame(
            {f"number{n}": column for n, column in enumerate(numbers)}
            | {f"text{n}": labels.gather(column.astype(int)) for n, column in enumerate(texts)}
            | {"score": 1 / (1 + np.exp(3.5 - numbers[:5].sum(axis=0) / 2))}
        )

    reference = table(0)
    return Tables(reference.with_columns(outcome=rng.random(ROWS) < reference["score"].to_numpy()), table(0.1))


def ours(data: Tables) -> Entry:
    """The part of `evaluate` that reads, bins and fits the reference's inputs, and then the whole of `monitor`."""
    baseline = data.baseline

    def call() -> cl.Monitoring:
        with source_of(data.reference, baseline.settings, {}) as source:
            profile_inputs(source, {"score": True})
        return cl.monitor(data.current, baseline=baseline)

    return Entry("cutline", call, lambda found: [change.psi for change in found.inputs.changes.values()])


def peers(data: Tables) -> list[Entry]:
    """The peer gives only the index, and is handed the edges."""
    saved = data.baseline.input_profile.bins
    bins = {name: own.edges and [-1e9, *own.edges, 1e9] for name, own in saved.items()}

    def call() -> list[float]:
        return [rapidstats.drift.psi(data.reference[name], data.current[name], bins=own) for name, own in bins.items()]

    return [Entry("rapidstats", call)]
