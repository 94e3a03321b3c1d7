"""Cutting up the buckets that hide something, pass by pass."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import narwhals as nw
import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.buckets import Buckets
from cutline.core.edges import between, usable
from cutline.engines import tallying
from cutline.engines.backends import Polars
from cutline.engines.engine import Engine, any_of, unchanged
from cutline.engines.scan import Scan

MOST_ROUNDS = 12
EDGES = 28_000
"""New ones for each model in each pass."""
MOST_FETCHED = 3_000_000
"""Values of the rows that are still in question. So few are fetched, and further rounds read the table no more."""
_RANGES = 8
_TASK = "Refining the tally"
Within = Mapping[str, tallying.Ranges]


def sharpen(scan: Scan, buckets: dict[str, Buckets], to_open: Callable[[str], Bools]) -> list[str]:
    """Replace each model's buckets by finer ones until it has none `to_open`. Returns those that may still have."""
    unsettled, source = list(buckets), scan
    fetched: Within = {}
    for _ in range(MOST_ROUNDS):
        opened = {model: to_open(model) for model in unsettled}
        if not (unsettled := [model for model in unsettled if opened[model].any()]):
            break
        plans = {model: _plan(buckets[model], opened[model]) for model in unsettled}
        edges, within = {m: plan[0] for m, plan in plans.items()}, {m: plan[1] for m, plan in plans.items()}
        if not _covers(fetched, within):
            source, fetched = (_fetch(scan, within), within) if _may_fetch(scan, buckets, within) else (scan, {})
        for (model, _), finer in tallying.tally(source, edges, None if fetched else _TASK, within=within).items():
            buckets[model] = buckets[model].with_finer(finer)
        for model in unsettled:
            scan.check_unchanged(model, [buckets[model]])
    return unsettled


def _covers(outer: Within, inner: Within) -> bool:
    return all(
        any(start <= low and high <= end for start, end in outer.get(model, ()))
        for model, ranges in inner.items()
        for low, high in ranges
    )


def _may_fetch(scan: Scan, buckets: Mapping[str, Buckets], within: Within) -> bool:
    rows = sum(
        buckets[model].rows[(buckets[model].low >= low) & (buckets[model].high <= high)].sum()
        for model, ranges in within.items()
        for low, high in ranges
    )
    return scan.engine.backend.in_process and rows * (1 + len(within) + len(scan.row_values)) <= MOST_FETCHED


def _fetch(scan: Scan, within: Within) -> Scan:
    """The rows in any of the ranges, in memory."""
    rows = scan.rows.filter(any_of([tallying.inside(scan, model, ranges) for model, ranges in within.items()]))
    columns = ["event", *(scan.risks[model] for model in within), *scan.row_values.values()]
    table = scan.engine.run(rows.select(columns), _TASK).rechunk().lazy()
    return replace(scan, engine=Engine(Polars(), table), frame=nw.from_native(table), shape=unchanged)


def _plan(buckets: Buckets, opened: Bools) -> tuple[Floats, tallying.Ranges]:
    """The edges of a pass that cuts up the opened buckets, and the few ranges of risk that it has to look at."""
    rows = buckets.rows
    at = np.flatnonzero(opened)
    at = np.sort(at[np.argsort(-rows[at], kind="stable")[:EDGES]])
    parts = np.minimum(rows[at] * 16, np.ceil(EDGES * rows[at] / rows[at].sum()) + 1).astype(np.intp)
    skipped = np.diff(rows.cumsum()[at]) - rows[at[1:]]
    widest = np.argsort(-skipped, kind="stable")[: _RANGES - 1]
    breaks = np.sort(widest[skipped[widest] > rows[at].sum() / _RANGES])  # a range costs a test of every row
    runs = list(zip(at[np.r_[0, breaks + 1]], at[np.r_[breaks, -1]], strict=True))
    kept = [buckets.low[first : last + 1] for first, last in runs]
    edges = usable(between(buckets.low[at], buckets.high[at], parts), *kept)
    return edges, [(float(buckets.low[first]), float(buckets.high[last])) for first, last in runs]
