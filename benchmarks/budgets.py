"""What cutline may cost where no peer sets the pace. To add a budget, add a record to `BUDGETS`."""

import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

import numpy as np
import polars as pl
from sklearn.metrics import roc_auc_score

import cutline as cl
from benchmarks import memory, ours, timing
from benchmarks.data import sample
from benchmarks.timing import warm_times

Costs = tuple[float, float]  # ours, and the base that it is compared with


@dataclass(frozen=True)
class Budget:
    name: str
    title: str
    against: str
    measure: Callable[[], Costs]
    limit: float  # times the base
    unit: Literal["seconds", "bytes"] = "seconds"

    def run(self) -> "Spending":
        return Spending(self, *self.measure())


@dataclass(frozen=True)
class Spending:
    budget: Budget
    cost: float
    base: float


def _loans(rows: int) -> pl.DataFrame:
    data = sample(rows)
    columns = {"default": data.outcome.astype(np.int8), "pd": data.score, "new": data.challenger}
    return pl.DataFrame({**columns, "balance": data.amount})


def _judge(table: object, score: str | tuple[str, ...] = ("pd", "new")) -> cl.Evaluation:
    return cl.evaluate(table, outcome="default", score=score, payoff="lending(balance,0.15,0.5)")


def from_csv() -> Costs:
    with TemporaryDirectory() as folder:
        path = Path(folder, "loans.csv")
        _loans(10_000_000).write_csv(path)
        cost, base = warm_times(lambda: _judge(path), lambda: _judge(pl.read_csv(path)))
    return cost, base


def streamed() -> Costs:
    risk = pl.col("pd")
    bucket = ((risk / (1 - risk)).log() * 4096).floor()
    with TemporaryDirectory() as folder:
        path = Path(folder, "loans.parquet")
        _loans(50_000_000).drop("new").write_parquet(path)
        table = pl.scan_parquet(path)
        one_pass = table.group_by(bucket, "default").agg(pl.len(), pl.sum("balance"))
        cost, base = warm_times(lambda: _judge(table, "pd"), lambda: one_pass.collect(engine="streaming"))
    return cost, base


def small_table() -> Costs:
    data = sample(1_000)
    cost, base = warm_times(ours.evaluate(data).call, lambda: roc_auc_score(data.outcome, data.score))
    return cost, base


def every_cutoff() -> Costs:
    evaluate = ours.evaluate(sample(10_000_000)).call
    cost, base = warm_times(partial(evaluate().table, "cutoffs", "old"), evaluate)
    return cost, base


def copy_csv(recalibrate: bool) -> Costs:
    """A copy with one more column, against Polars reading the file and writing it."""
    table, given = _loans(10_000_000).drop("new"), {"outcome": "default", "score": "pd"}
    rows = table.head(100_000)
    adder = cl.recalibrate(rows, **given) if recalibrate else cl.evaluate(rows, **given, payoff="fn=-10,tn=1").rule
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "new.csv"), Path(folder, "copy.csv")
        table.write_csv(source)
        cost, base = warm_times(
            lambda: adder.add_to_file(source, target), lambda: pl.read_csv(source).write_csv(target)
        )
    return cost, base


def break_even_rates(option: str) -> Costs:
    """`apply` on a CSV of instalment loans, with the rates and without."""
    data, rng = sample(1_000_000), np.random.default_rng(1)
    table = pl.DataFrame({"default": data.outcome.astype(np.int8), "pd": data.score, "amount": data.amount})
    table = table.with_columns(apr=rng.uniform(0.06, 0.3, len(table)).round(4), term=rng.choice([36, 60], len(table)))
    payoff = cl.Payoff.instalment("amount", "apr", "term", 0.7, prepayment=0.2, default_at=0.4, funding=0.04, cost=20)
    rule = cl.evaluate(table.head(100_000), outcome="default", score="pd", payoff=payoff).option(option).rule
    with TemporaryDirectory() as folder:
        source, target = Path(folder, "new.csv"), Path(folder, "copy.csv")
        table.drop("default").write_csv(source)
        cost, base = warm_times(
            lambda: rule.add_to_file(source, target), lambda: rule.add_to_file(source, target, decision_only=True)
        )
    return cost, base


def with_column(setting: str, values: int, rows: int) -> Costs:
    """With a column of so many distinct values for the setting, against none."""
    data = sample(rows)
    column = np.random.default_rng(1).integers(values, size=rows)
    column = column.astype(str) if setting == "by" else column  # many numbers would be put in bands
    cost, base = warm_times(ours.evaluate(data, **{setting: column}).call, ours.evaluate(data).call)
    return cost, base


def scaling() -> Costs:
    cost, base = warm_times(*(ours.evaluate(sample(rows)).call for rows in (10_000_000, 1_000_000)))
    return cost, base


def command(arguments: str) -> Costs:
    """The wall time of the installed command, from start to exit, against that of importing NumPy and Polars."""
    imports = partial(subprocess.run, [sys.executable, "-c", "import numpy, polars"], check=True)
    with TemporaryDirectory() as folder:
        cost, base = warm_times(timing.command(*arguments.split(), folder=folder), imports)
    return cost, base


BUDGETS = (
    Budget("csv", "`evaluate` on a CSV of 10M rows", "`polars.read_csv`, then `evaluate`", from_csv, 1.2),
    Budget("groups", "`evaluate` by 500 groups, 200k rows", "ungrouped", partial(with_column, "by", 500, 200_000), 4),
    Budget("small", "`evaluate` on 1,000 rows", "one `roc_auc_score`", small_table, 12),
    Budget("streamed", "Streamed Parquet, 50M rows, one model", "one streaming `group_by`", streamed, 3),
    Budget("demo", "`cutline demo`", "importing NumPy and Polars", partial(command, "demo"), 2),
    Budget("demo-html", "`cutline demo --html`", "the same", partial(command, "demo --html report.html"), 4),
    Budget("apply", "`apply`, CSV of 10M rows", "Polars reading and writing it", partial(copy_csv, False), 3),
    Budget("recalibrate", "The copy that `recalibrate --output` writes", "the same", partial(copy_csv, True), 3),
    Budget(
        "rates",
        "`apply` with break-even rates, CSV of 1M rows, one cutoff",
        "the decision alone",
        partial(break_even_rates, "pd best cutoff"),
        2,
    ),
    Budget(
        "rates-by-value", "The same by expected value", "the same", partial(break_even_rates, "pd by expected value"), 2
    ),
    Budget("cutoffs", "The table of every cutoff, 10M rows", "`evaluate`", every_cutoff, 1),
    Budget("ids", "`evaluate` with 100k ids, 1M rows", "without", partial(with_column, "id", 100_000, 1_000_000), 2),
    Budget(
        "cutoff-by", "`cutoff_by` 10 groups, 1M rows", "without", partial(with_column, "cutoff_by", 10, 1_000_000), 3
    ),
    Budget("scaling", "`evaluate` on 10M rows", "on 1M", scaling, 12),
    Budget(
        "memory",
        "Peak extra memory of `evaluate`, 10M rows",
        "the columns used",
        partial(memory.extra_and_input_bytes, 10_000_000),
        4,
        "bytes",
    ),
)
