"""What cutline may cost where no peer sets the pace. To add a budget, add a record to `BUDGETS`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import polars as pl

import cutline as cl
from benchmarks import memory, ours, timing
from benchmarks.data import sample
from benchmarks.timing import warm_times
from cutline.core.settings import Settings
from cutline.data import load

Costs = tuple[float, float | None]  # ours, and the base that it is compared with, if any


@dataclass(frozen=True)
class Budget:
    name: str
    title: str
    measure: Callable[[], Costs]
    limit: float  # times the base, or in `unit` where there is no base
    unit: Literal["seconds", "bytes"] = "seconds"

    def run(self) -> "Spending":
        return Spending(self, *self.measure())


@dataclass(frozen=True)
class Spending:
    budget: Budget
    cost: float
    base: float | None


def read_csv(decimal_comma: bool) -> Costs:
    """Both dialects are compared with Polars on the clean file, all of whose columns are used."""
    data = sample(5_000_000)
    table = pl.DataFrame({"default": data.outcome.astype(np.int8), "pd": data.score, "balance": data.amount})
    given = {"outcome": "default", "score": "pd", "payoff": "fn=-0.5*balance,tn=0.15*balance"}
    with TemporaryDirectory() as folder:
        clean = path = Path(folder, "clean.csv")
        table.write_csv(clean)
        if decimal_comma:
            path = Path(folder, "commas.csv")
            table.write_csv(path, separator=";", decimal_comma=True)
        cost, base = warm_times(lambda: load(path, *Settings.read(given)), lambda: pl.read_csv(clean))
    return cost, base


def copy_csv(recalibrate: bool) -> Costs:
    """A copy with one more column, against Polars reading the file and writing it."""
    data = sample(10_000_000)
    table = pl.DataFrame({"default": data.outcome.astype(np.int8), "pd": data.score, "balance": data.amount})
    given = {"outcome": "default", "score": "pd"}
    rows = table.head(100_000)
    adder = cl.recalibrate(rows, **given) if recalibrate else cl.evaluate(rows, **given, payoff="fn=-10,tn=1").rule
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "new.csv"), Path(folder, "copy.csv")
        table.write_csv(source)
        cost, base = warm_times(
            lambda: adder.add_to_file(source, target), lambda: pl.read_csv(source).write_csv(target)
        )
    return cost, base


def groups() -> Costs:
    data = sample(1_000_000)
    by = np.random.default_rng(1).integers(50, size=len(data.outcome))
    cost, base = warm_times(ours.evaluate(data, by=by).call, ours.evaluate(data).call)
    return cost, base


def ids() -> Costs:
    data = sample(1_000_000)
    borrowers = np.random.default_rng(1).integers(100_000, size=len(data.outcome))
    cost, base = warm_times(ours.evaluate(data, id=borrowers).call, ours.evaluate(data).call)
    return cost, base


def scaling() -> Costs:
    cost, base = warm_times(*(ours.evaluate(sample(rows)).call for rows in (10_000_000, 1_000_000)))
    return cost, base


def command(arguments: str) -> Costs:
    """The wall time of the installed command, from start to exit."""
    with TemporaryDirectory() as folder:
        (cost,) = warm_times(timing.command(*arguments.split(), folder=folder))
    return cost, None


_MATRIX = "matrix tp=5,fn=5,fp=10,tn=80 tp=1,fn=9,fp=2,tn=88 --payoff fn=-50,tn=5"

BUDGETS = (
    Budget("csv", "Clean CSV, 5M rows, against `polars.read_csv`", partial(read_csv, False), 2),
    Budget("csv-commas", "The same rows with decimal commas, against the same", partial(read_csv, True), 4),
    Budget("apply", "`apply`, CSV of 10M rows, against Polars reading and writing it", partial(copy_csv, False), 3),
    Budget(
        "recalibrate", "The copy of `recalibrate --output`, fit not timed, against the same", partial(copy_csv, True), 3
    ),
    Budget("groups", "`evaluate` by 50 groups, 1M rows, against ungrouped", groups, 3),
    Budget("ids", "`evaluate` with 100k ids on 1M rows, against independent rows", ids, 2),
    Budget("scaling", "`evaluate` on 10M rows, against 1M", scaling, 12),
    Budget(
        "memory",
        "Peak extra memory of `evaluate`, 10M rows, against the columns used",
        partial(memory.extra_and_input_bytes, 10_000_000),
        6,
        "bytes",
    ),
    Budget("help", "`cutline --help`", partial(command, "--help"), 0.5),
    Budget("matrix", "`cutline matrix`, two tables", partial(command, _MATRIX), 0.5),
    Budget("demo", "`cutline demo`", partial(command, "demo"), 1),
    Budget("demo-html", "`cutline demo --html`", partial(command, "demo --html report.html"), 3),
)
