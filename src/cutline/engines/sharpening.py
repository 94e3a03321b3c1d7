"""Cutting up the buckets that hide something, pass by pass."""

from collections.abc import Callable

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.buckets import Buckets
from cutline.core.edges import between, usable
from cutline.engines import passes
from cutline.engines.validation import Scan

MOST_ROUNDS = 12
EDGES = 28_000
"""New ones for each model in each pass."""
_RANGES = 8


def sharpen(scan: Scan, buckets: dict[str, Buckets], to_open: Callable[[str], Bools]) -> list[str]:
    """Replace each model's buckets by finer ones until it has none `to_open`. Returns those that may still have."""
    unsettled = list(buckets)
    for _ in range(MOST_ROUNDS):
        opened = {model: to_open(model) for model in unsettled}
        if not (unsettled := [model for model in unsettled if opened[model].any()]):
            break
        plans = {model: _plan(buckets[model], opened[model]) for model in unsettled}
        edges, within = {m: plan[0] for m, plan in plans.items()}, {m: plan[1] for m, plan in plans.items()}
        for (model, _), finer in passes.tally(scan, edges, "Refining the tally", within=within).items():
            buckets[model] = buckets[model].with_finer(finer)
        for model in unsettled:
            scan.check_unchanged(model, [buckets[model]])
    return unsettled


def _plan(buckets: Buckets, opened: Bools) -> tuple[Floats, passes.Ranges]:
    """The edges of a pass that cuts up the opened buckets, and the few ranges of risk that it has to look at."""
    rows = buckets.rows
    at = np.flatnonzero(opened)
    at = np.sort(at[np.argsort(-rows[at], kind="stable")[:EDGES]])
    parts = np.minimum(rows[at] * 16, np.ceil(EDGES * rows[at] / rows[at].sum()) + 1).astype(np.intp)
    skipped = np.diff(rows.cumsum()[at]) - rows[at[1:]]
    widest = np.argsort(-skipped, kind="stable")[: _RANGES - 1]
    breaks = np.sort(widest[skipped[widest] > 0])
    runs = list(zip(at[np.r_[0, breaks + 1]], at[np.r_[breaks, -1]], strict=True))
    kept = [buckets.low[first : last + 1] for first, last in runs]
    edges = usable(between(buckets.low[at], buckets.high[at], parts), *kept)
    return edges, [(float(buckets.low[first]), float(buckets.high[last])) for first, last in runs]
