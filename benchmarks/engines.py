"""Tables larger than memory, and Spark: `python -m benchmarks.engines [--write] [name ...]`.

Each job runs in a fresh process. It needs DuckDB, PySpark and Java, and no peer.
"""

import argparse
import multiprocessing
import os
import re
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import polars as pl

import cutline as cl
from benchmarks import pages
from benchmarks.data import sample
from benchmarks.memory import peak_bytes

FILE_ROWS, CARDS = 10_000_000, 1_000_000
RANKING = {"outcome": "default", "score": "pd", "id": "none"}
PRICED = RANKING | {"payoff": "fn=-0.5*balance,tn=0.15*balance"}
BY_VALUE = RANKING | {"payoff": "fraud(balance,200)", "id": "card"}
"""Rows share ids, and the best rule weighs each case's amount."""
HEADINGS = ("Job", "Time", "Passes", "Peak memory", "AUC within", "Notes")

Row = dict[str, str]


def _timed(call: Callable[[], Any]) -> tuple[Any, float]:
    start = perf_counter()
    return call(), perf_counter() - start


def _row(job: str, result: cl.Evaluation, seconds: float, memory: str = "", notes: str = "") -> Row:
    bound = result["pd"].error_bounds.roc_auc
    return dict(
        zip(HEADINGS, (job, f"{seconds:.1f} s", str(result.engine.passes), memory, f"{bound:.1e}", notes), strict=True)
    )


def _listed(title: str, copies: int, table: Callable[[list[str]], Any], settings: dict, path: str) -> list[Row]:
    """The same file many times over has the best cutoff of that file, and so many times its profit."""
    result, seconds = _timed(lambda: cl.evaluate(table([path] * copies), **settings))
    memory = f"{peak_bytes() / 1e6:,.0f} MB"
    found, once = result["pd"], cl.evaluate(pl.read_parquet(path), **settings)["pd"]
    error = abs(found.ranking.roc_auc.value - once.ranking.roc_auc.value)
    assert error <= found.error_bounds.roc_auc
    assert found.best.cutoff == once.best.cutoff
    assert abs(found.best.profit.value / (copies * once.best.profit.value) - 1) < 1e-9
    return [_row(title, result, seconds, memory, f"true error in AUC {error:.0e}")]


def _in_duckdb(paths: list[str]) -> Any:
    import duckdb

    return duckdb.read_parquet(paths)


def _on_spark(path: str) -> list[Row]:
    from pyspark.ml.evaluation import BinaryClassificationEvaluator
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    options = {"spark.ui.enabled": False, "spark.ui.showConsoleProgress": False, "spark.driver.memory": "4g"}
    spark = SparkSession.builder.master("local[*]").config(map=options).getOrCreate()
    table = spark.read.parquet(path)
    table.agg({"pd": "max"}).collect()  # so that neither side pays for starting Spark

    def shuffled() -> int:
        return spark._jsc.sc().statusStore().executorSummary("driver").totalShuffleWrite()

    def measured(call: Callable[[], Any]) -> tuple[Any, float, str]:
        before = shuffled()
        return *_timed(call), f"shuffles {(shuffled() - before) / 1e6:.1f} MB"

    jobs = {"no payoff": RANKING, "per-row payoff": PRICED, "`id` and a rule by expected value": BY_VALUE}
    runs = {title: measured(partial(cl.evaluate, table, **settings)) for title, settings in jobs.items()}
    evaluator = BinaryClassificationEvaluator(rawPredictionCol="pd", labelCol="default")
    auc, theirs, note = measured(lambda: evaluator.evaluate(table))
    assert abs(auc - runs["no payoff"][0]["pd"].ranking.roc_auc.value) < 1e-4
    tasks = table.rdd.getNumPartitions()
    spark.stop()
    rows = [
        _row(
            f"Spark, 10M rows, {title}",
            result,
            seconds,
            notes=f"{theirs / seconds:.1f}x MLlib; {note} from {tasks} tasks",
        )
        for title, (result, seconds, note) in runs.items()
    ]
    peer = {"Job": "Spark, 10M rows, MLlib's AUC alone", "Time": f"{theirs:.1f} s", "Notes": note}
    return [*rows, dict.fromkeys(HEADINGS, "") | peer]


JOBS: dict[str, Callable[[str], list[Row]]] = {
    "100m": partial(_listed, "Parquet files, 100M rows", 10, pl.scan_parquet, PRICED),
    "1b": partial(_listed, "Parquet files, 1,000M rows", 100, pl.scan_parquet, PRICED),
    "1b-ids": partial(_listed, "The same with `id` and a rule by expected value", 100, pl.scan_parquet, BY_VALUE),
    "duckdb": partial(_listed, "DuckDB, 100M rows", 10, _in_duckdb, PRICED),
    "spark": _on_spark,
}


def run(names: list[str], write: bool) -> None:
    """Print the jobs' rows and, with `write`, put them in place of the same rows on the page."""
    data, rows = sample(FILE_ROWS), []
    with TemporaryDirectory() as folder:
        path = str(Path(folder, "loans.parquet"))
        table = pl.DataFrame({"default": data.outcome.astype("i1"), "pd": data.score, "balance": data.amount})
        table.with_columns(card=pl.int_range(FILE_ROWS) % CARDS).write_parquet(path)
        for name in names or JOBS:
            print(f"Timing {name}", file=sys.stderr)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                rows += pool.submit(JOBS[name], path).result()
    print(pages.table(rows))
    if write:
        lines = re.findall(r"^\|(.*)\|$", pages.parts("engines.md", "engines")[1], re.MULTILINE)[2:]
        kept = [dict(zip(HEADINGS, map(str.strip, line.split("|")), strict=True)) for line in lines]
        merged = pages.table(list({row["Job"]: row for row in (*kept, *rows)}.values()))
        engines = f"DuckDB {version('duckdb')}, PySpark {version('pyspark')}."
        pages.rewrite("engines.md", "engines", f"{merged}\n\n{pages.machine()} {engines}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.engines", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="name", help=f"run only these, of: {', '.join(JOBS)}")
    parser.add_argument("--write", action="store_true", help="put the results into docs/engines.md")
    given = parser.parse_args()
    if unknown := set(given.names) - set(JOBS):
        parser.error(f"no job is called {', '.join(unknown)}; choose from {', '.join(JOBS)}")
    run(given.names, given.write)
