"""Every feature and many shapes of input, small to large: `python -m benchmarks.wide [--write | word ...]`.

Words pick the lines whose titles hold them. No peer is needed.
"""

import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl

import cutline as cl
from benchmarks import memory, pages, timing
from benchmarks.data import sample

SIZES = (1_000, 100_000, 10_000_000)
EXCEL_ROWS = 1_048_575
PAYOFF = "lending(amount, 0.1, 0.6)"
Call = Callable[[], Any]
Job = Callable[[int], Call | None]  # builds its input for so many rows, and returns the call to time


def loans(rows: int, **shape: Any) -> pl.DataFrame:
    data = sample(rows, **shape)
    return pl.DataFrame({"y": data.outcome, "old": data.score, "new": data.challenger, "amount": data.amount})


def evaluate(change: Callable[[pl.DataFrame], Any] = lambda t: t, shape: dict | None = None, **settings: Any) -> Job:
    given = {"outcome": "y", "score": ["old", "new"], "payoff": PAYOFF} | settings
    return lambda rows: partial(cl.evaluate, change(loans(rows, **shape or {})), **given)


def adding(**columns: pl.Expr) -> Callable[[pl.DataFrame], pl.DataFrame]:
    return lambda table: table.with_columns(**columns)


def afterwards(work: Callable[[cl.Evaluation, pl.DataFrame], Any]) -> Job:
    return lambda rows: partial(work, evaluate()(rows)(), loans(rows))


def on_arrays(function: Callable[..., Any]) -> Job:
    return lambda rows: partial(function, *(column.to_numpy() for column in loans(rows)["y", "old"]))


def command(suffix: str, line: str) -> Job:
    def build(rows: int) -> Call | None:
        if suffix == "xlsx" and rows > EXCEL_ROWS:
            return None
        folder = TemporaryDirectory()  # lives as long as the call does
        path = Path(folder.name, f"loans.{suffix}")
        getattr(loans(rows), {"xlsx": "write_excel"}.get(suffix, f"write_{suffix}"))(path)
        verb, *rest = line.split()
        run = timing.command(verb, path, *rest, folder=folder.name)
        return lambda: (run(), folder)

    return build


_ROW = pl.int_range(pl.len())
_TEN = {f"m{n}": pl.col("old") * n / 9 + pl.col("new") * (1 - n / 9) for n in range(10)}
_PARTS = {f"part_{n}": (pl.col("old") / (1 - pl.col("old"))).log() / 20 + (-1) ** n * (_ROW % 7) for n in range(20)}
_INPUTS = {f"x_{n}": (_ROW.hash(n) % 10_000).cast(pl.Float32) for n in range(100)}
_TERMS = {"apr": 0.06 + _ROW % 2_000 / 10_000, "term": 36 + _ROW % 3 * 12}
_INSTALMENT = "instalment(amount, apr, term, 0.7, prepayment=0.2, default_at=0.4, funding=0.04)"
_EVALUATE = "evaluate --outcome y --score old --score new --payoff lending(amount,0.1,0.6)"

JOBS: dict[str, Job] = {
    "`evaluate`: 2 models, per-row payoff, Polars table": evaluate(),
    "1 model, no payoff": evaluate(score="old", payoff=None),
    "10 models": evaluate(adding(**_TEN), score=list(_TEN)),
    "scores to 2 places": evaluate(shape={"places": 2}),
    "scores bunched within 1e-9": evaluate(adding(old=0.5 + pl.col("old") * 1e-9, new=0.5 + pl.col("new") * 1e-9)),
    "points, higher is safer": evaluate(
        adding(old=-pl.col("old").log(), new=-pl.col("new").log()), higher_is_safer=True
    ),
    "0.1% events": evaluate(shape={"event_rate": 0.001}),
    "50% events": evaluate(shape={"event_rate": 0.5}),
    "sorted rows": evaluate(lambda table: table.sort("old")),
    "float32": evaluate(lambda table: table.cast({pl.Float64: pl.Float32})),
    "pandas table": evaluate(pl.DataFrame.to_pandas),
    "Arrow table": evaluate(pl.DataFrame.to_arrow),
    "text outcomes": evaluate(adding(y=pl.when("y").then(pl.lit("bad")).otherwise(pl.lit("good"))), event="bad"),
    "weights": evaluate(adding(w=1 + _ROW % 7 / 3), weight="w"),
    "prevalence": evaluate(prevalence=0.01),
    "two limits": evaluate(limits=["approval_rate>=50%", "bad_rate<=1.5%"]),
    "`maximize` under a limit": evaluate(payoff=None, maximize="precision", limits="recall>=80%"),
    "fraud payoff, with the rule per case": evaluate(payoff="fraud(amount, 200)"),
    "follow-up with a capacity": evaluate(follow_up="cost=20,sensitivity=0.8,specificity=0.9,capacity=5000"),
    "8 grades with correlation": evaluate(adding(g=(pl.col("old").sqrt() * 8).floor()), grade="g", correlation=0.05),
    "500 groups": evaluate(adding(g=(_ROW % 500).cast(pl.String) + "g"), by="g"),
    "24 months": evaluate(adding(day=(_ROW % 730 + 19_723).cast(pl.Date)), date="day"),
    "20 contributions": evaluate(adding(**_PARTS), contributions="part_*"),
    "a capacity for each of 365 days": evaluate(
        adding(day=(_ROW % 365 + 19_723).cast(pl.Date)),
        date="day",
        payoff="fraud(amount, 200)",
        limits="flagged<=50/day",
    ),
    "an id for every 3 rows": evaluate(adding(who=_ROW // 3), id="who"),
    "`cutoff_by`, 10 groups": evaluate(adding(g=_ROW % 10), cutoff_by="g"),
    "a holdout of a third": evaluate(adding(part=_ROW % 3), holdout_where="part == 0"),
    "instalment loans, with pricing": evaluate(adding(**_TERMS), payoff=_INSTALMENT),
    "100 inputs": evaluate(adding(**_INPUTS), inputs="x_*"),
    "`monitor`": afterwards(lambda result, table: cl.monitor(table, baseline=result)),
    "`summary(detail=True)`": afterwards(lambda result, table: result.summary(detail=True)),
    "`to_json`": afterwards(lambda result, table: result.to_json()),
    "`to_html`": afterwards(lambda result, table: result.to_html()),
    "`rule.add_to`": afterwards(lambda result, table: result.rule.add_to(table)),
    "the table of every cutoff": afterwards(lambda result, table: result.table("cutoffs", "old")),
    "`recalibrate`, logistic": on_arrays(lambda y, p: cl.recalibrate(outcome=y, score=p)),
    "`recalibrate`, isotonic": on_arrays(lambda y, p: cl.recalibrate(outcome=y, score=p, method="isotonic")),
    "`metrics.average_precision`": on_arrays(cl.metrics.average_precision),
    "`metrics.log_loss`": on_arrays(cl.metrics.log_loss),
    "`metrics.f1`": on_arrays(lambda y, p: cl.metrics.f1(y, np.greater(p, 0.1))),
    "`bootstrap` of KS, 200 resamples": on_arrays(partial(cl.bootstrap, cl.metrics.ks, resamples=200)),
    "`cutline evaluate`, Parquet": command("parquet", _EVALUATE),
    "`cutline evaluate`, CSV": command("csv", _EVALUATE),
    "`cutline evaluate`, Excel": command("xlsx", _EVALUATE),
    "`cutline evaluate --html --xlsx`, Parquet": command("parquet", f"{_EVALUATE} --html page.html --xlsx pack.xlsx"),
    "`cutline recalibrate --output`, CSV": command("csv", "recalibrate --outcome y --score old --output out.csv"),
}


def timed(call: Call | None) -> str:
    """The best of three runs, or of fewer if they are long."""
    times: list[float] = []
    while call and len(times) < 3 and sum(times) < 3:
        start = perf_counter()
        call()
        times.append(perf_counter() - start)
    return pages.duration(min(times)) if times else ""


def measured(title: str) -> dict[str, str]:
    """The times, and what the largest run adds to this process's memory at its peak."""
    line = {"Job": title} | {f"{rows:,} rows": timed(JOBS[title](rows)) for rows in SIZES[:-1]}
    call = JOBS[title](SIZES[-1])
    before = memory.forget_peak()
    line[f"{SIZES[-1]:,} rows"] = timed(call)
    is_command = title.startswith("`cutline")
    return line | {
        "Extra memory": "" if before is None or is_command else f"{max(0, memory.peak_bytes() - before) / 1e6:,.0f} MB"
    }


def main() -> None:
    words = [word for word in sys.argv[1:] if word != "--write"]
    lines = []
    for title in JOBS:
        if not words or any(word in title for word in words):
            lines.append(measured(title))
            print(*lines[-1].values(), sep=" | ", flush=True)
    if sys.argv[1:] == ["--write"]:
        pages.rewrite("speed.md", "wide", pages.table(lines))


if __name__ == "__main__":
    main()
