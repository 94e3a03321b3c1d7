"""Polars' rows reduced batch by batch.

Its own streaming `group_by` has room for some thousands of groups, and holds the rows of all others until the end.
"""

import math
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing
from typing import Any, Literal

import numpy as np
import polars as pl

from cutline.data.scratch import Scratch

Fold = Literal["sum", "min", "max"]
Shrink = Callable[[pl.LazyFrame], pl.LazyFrame]

MOST_ON_GRID = 1 << 25
"""Cells times figures, at 8 bytes each."""
BATCH = 1_200_000
"""Rows times columns that are gathered before they are shrunk."""
MOST_HELD = 1_100_000
"""Shrunk rows in memory, where the others can wait on disk."""
_PARTS = 64  # each is an open file
_FOLDS: Mapping[Fold, np.ufunc] = {"sum": np.add, "min": np.minimum, "max": np.maximum}


def on_grid(rows: pl.LazyFrame, sizes: Mapping[str, int], folds: Mapping[str, Fold]) -> pl.DataFrame:
    """Columns of numbers, of which the first is a count, folded by keys that run from 0 to under their `sizes`."""
    first, *others = sizes
    place = pl.col(first).cast(pl.Int64)
    for key in others:
        place = place * sizes[key] + pl.col(key)
    grids = {name: np.zeros(math.prod(sizes.values())) for name in folds}
    for name, fold in folds.items():
        if fold != "sum":
            grids[name].fill(np.inf if fold == "min" else -np.inf)

    @np.errstate(all="ignore")
    def add(batch: pl.DataFrame) -> None:
        places = batch["place"].to_numpy()
        with lock:
            for name, fold in folds.items():
                _FOLDS[fold].at(grids[name], places, batch[name].to_numpy())

    lock, columns = threading.Lock(), rows.select(pl.col(*folds).cast(pl.Float64), place=place)
    columns.sink_batches(add, maintain_order=False, engine="streaming")
    held = np.flatnonzero(grids[next(iter(folds))])
    keys: dict[str, Any] = dict(zip(sizes, np.unravel_index(held, tuple(sizes.values())), strict=True))
    return pl.DataFrame(keys | {name: grids.pop(name)[held] for name in folds})


def shrunk(rows: pl.LazyFrame, shrink: Shrink) -> pl.DataFrame:
    (whole,) = _runs(rows, shrink, math.inf)
    return whole


def shrunk_parts(rows: pl.LazyFrame, shrink: Shrink, key: str, seed: int = 0) -> Iterator[pl.DataFrame]:
    """The same in parts that share no value of `key`. If there is too much to hold, it is dealt into files."""
    with ExitStack() as stack:
        files: dict[object, Scratch] = {}
        for run in _runs(rows, shrink, MOST_HELD):
            if not files and run.height <= MOST_HELD:
                yield run
                return
            dealt = run.with_columns(part=pl.col(key).hash(seed) % _PARTS)
            for part, own in dealt.partition_by("part", include_key=False, as_dict=True).items():
                if part not in files:
                    files[part] = stack.enter_context(closing(Scratch()))
                files[part].add(own)
        for file in files.values():
            own_rows = file.scan(rows.collect_schema())
            yield from shrunk_parts(own_rows, shrink, key, seed + 1) if len(files) > 1 else [shrunk(own_rows, shrink)]
            file.close()


def _runs(rows: pl.LazyFrame, shrink: Shrink, most: float) -> Iterator[pl.DataFrame]:
    """One run of rows after another, shrunk. Each but the last has outgrown `most` rows."""
    held = pl.DataFrame(schema=rows.collect_schema())
    waiting, waiting_rows = list[pl.DataFrame](), 0

    def merged() -> pl.DataFrame:
        return shrink(pl.concat([held, *waiting], how="vertical_relaxed").lazy()).collect(engine="streaming")

    for batch in rows.collect_batches(maintain_order=False, engine="streaming"):
        waiting.append(batch)
        waiting_rows += batch.height
        if waiting_rows >= max(BATCH / held.width, held.height / 2):
            held, waiting, waiting_rows = merged(), [], 0
            if held.height > most:
                yield held
                held = held.clear()
    yield merged()
