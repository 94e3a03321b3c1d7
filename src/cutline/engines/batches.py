"""Polars' rows reduced batch by batch.

Its own streaming `group_by` has room for some thousands of groups, and holds the rows of all others until the end.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any, Literal

import numpy as np
import polars as pl

from cutline.data.scratch import Scratch

Fold = Literal["sum", "min", "max"]
Shrink = Callable[[pl.LazyFrame], pl.LazyFrame]

MOST_CELLS = 1 << 21
"""Of a grid, which takes 8 bytes for each cell and figure."""
BATCH_BYTES = 12_000_000
MOST_HELD = 1_200_000
"""Shrunk rows in memory, where the others can wait on disk."""
_PARTS = 64  # each is an open file
_FOLDS: Mapping[Fold, tuple[np.ufunc, float]] = {
    "sum": (np.add, 0.0),
    "min": (np.minimum, np.inf),
    "max": (np.maximum, -np.inf),
}


@np.errstate(all="ignore")
def on_grid(rows: pl.LazyFrame, sizes: Mapping[str, int], folds: Mapping[str, Fold]) -> pl.DataFrame:
    """Columns of numbers folded by keys that count from 0 to under their `sizes`. It is quicker than hashing them."""
    place = pl.lit(0, pl.Int64)
    for key, size in sizes.items():
        place = place * size + pl.col(key)
    seen = np.zeros(math.prod(sizes.values()), bool)
    grids = {name: np.full(seen.size, _FOLDS[fold][1]) for name, fold in folds.items()}
    for batch in _batches(rows.select(pl.col(*folds).cast(pl.Float64), place=place)):
        places = batch["place"].to_numpy()
        seen[places] = True
        for name, fold in folds.items():
            _FOLDS[fold][0].at(grids[name], places, batch[name].to_numpy())
    held = np.flatnonzero(seen)
    keys: dict[str, Any] = dict(zip(sizes, np.unravel_index(held, tuple(sizes.values())), strict=True))
    return pl.DataFrame(keys | {name: grid[held] for name, grid in grids.items()})


def shrunk(rows: pl.LazyFrame, shrink: Shrink, key: str | None, depth: int = 0) -> Iterator[pl.DataFrame]:
    """The rows shrunk, in parts that share no value of `key`. With a key, those too many to hold wait on disk."""
    most = MOST_HELD if key else math.inf
    with ExitStack() as stack:
        parts: dict[object, Scratch] = {}
        for run in _runs(rows, shrink, most):
            if not key or (not parts and run.height <= most):
                yield run
                return
            placed = run.with_columns(part=pl.col(key).hash(depth) % _PARTS)
            for part, own in placed.partition_by("part", include_key=False, as_dict=True).items():
                if part not in parts:
                    parts[part] = stack.enter_context(closing(Scratch()))
                parts[part].add(own)
        for scratch in parts.values():
            yield from shrunk(scratch.scan(rows.collect_schema()), shrink, key if len(parts) > 1 else None, depth + 1)
            scratch.close()


def _runs(rows: pl.LazyFrame, shrink: Shrink, most: float) -> Iterator[pl.DataFrame]:
    """One run of rows after another, shrunk. Each but the last has outgrown `most` rows."""
    held = pl.DataFrame(schema=rows.collect_schema())
    waiting: list[pl.DataFrame] = []

    def merged() -> pl.DataFrame:
        return shrink(pl.concat([held, *waiting], how="vertical_relaxed").lazy()).collect(engine="streaming")

    for batch in _batches(rows):
        waiting.append(batch)
        if sum(each.estimated_size() for each in waiting) >= max(BATCH_BYTES, held.estimated_size()):
            held, waiting = merged(), []
            if held.height > most:
                yield held
                held = held.clear()
    yield merged()


def _batches(rows: pl.LazyFrame) -> Iterator[pl.DataFrame]:
    return rows.collect_batches(maintain_order=False, engine="streaming")
