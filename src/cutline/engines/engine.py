"""One table on one engine, and the steps that every query on it is made of."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cutline.core.progress import doing
from cutline.core.rows import LeftOut
from cutline.data.column import row_number
from cutline.engines import batches
from cutline.engines.backends import Backend, Polars
from cutline.engines.batches import Fold
from cutline.engines.guide import CELLS, Guide

Frame: TypeAlias = "nw.LazyFrame[Any]"
NAN = nw.lit("NaN").cast(nw.Float64)  # DuckDB 1 takes Python's own NaN for null
ONE = nw.lit(1, nw.Int64)
Step: TypeAlias = Callable[[Frame], Frame]
Searches = Mapping[str, tuple[str, Sequence[NDArray[Any]]]]
Steps = tuple[str, NDArray[Any], NDArray[Any]]
"""A column, ascending edges on it, and a value for each range: below the first edge, and from each edge up."""
Figures = Mapping[str, tuple[Fold, nw.Expr]]
"""For each name: whether to take the sum, the least or the greatest, and of which value of each row."""


def unchanged(rows: Frame) -> Frame:
    return rows


def sums(values: Mapping[str, nw.Expr]) -> dict[str, tuple[Fold, nw.Expr]]:
    return {name: ("sum", value) for name, value in values.items()}


def ends(values: Mapping[str, nw.Expr]) -> dict[str, tuple[Fold, nw.Expr]]:
    """The least and the greatest of each, with `min` and `max` before its name."""
    folds: Sequence[Fold] = ("min", "max")
    return {f"{fold}{name}": (fold, value) for name, value in values.items() for fold in folds}


def _natively(step: Step) -> batches.Shrink:
    return lambda rows: step(nw.from_native(rows)).to_native()


def _with_values(rows: Frame, by: Sequence[str], figures: Figures) -> Frame:
    return rows.select(*by, **{name: value for name, (_, value) in figures.items()})


@dataclass
class Engine:
    backend: Backend
    table: Any
    place: Callable[[int], str] = row_number
    """Where the user finds a row, given its position."""
    encoding: str | None = None
    """The code page that was assumed for the text that the table came from."""
    left_out: LeftOut | None = None
    """Set if `where` has picked the rows already."""
    passes: int = 0

    def run(self, query: Frame, task: str | None) -> pl.DataFrame:
        """The query's answer. One with a `task` reads the whole table."""
        self._announce(task)
        return query.collect(backend="polars", **self.backend.options).to_native()

    def totals(
        self, rows: Frame, by: Sequence[str], figures: Figures, task: str | None, *, few: bool = False
    ) -> pl.DataFrame:
        """The figures for each combination of the `by` columns that some row has. It is quicker if they are `few`."""

        def grouped(rows: Frame) -> Frame:
            return rows.group_by(*by).agg(getattr(nw.col(name), fold)() for name, (fold, _) in figures.items())

        rows = _with_values(rows, by, figures)
        return self.run(grouped(rows), task) if few else self.shrunk(rows, grouped, task)

    def grid_totals(self, rows: Frame, sizes: Mapping[str, int], figures: Figures, task: str | None) -> pl.DataFrame:
        """As `totals`, by columns that run from 0 to under their `sizes`. The first figure counts, and none is null."""
        if not isinstance(self.backend, Polars) or math.prod(sizes.values()) * len(figures) > batches.MOST_ON_GRID:
            return self.totals(rows, list(sizes), figures, task)
        self._announce(task)
        folds = {name: fold for name, (fold, _) in figures.items()}
        return batches.on_grid(_with_values(rows, list(sizes), figures).to_native(), sizes, folds)

    def shrunk(self, rows: Frame, shrink: Step, task: str | None) -> pl.DataFrame:
        """`shrink(rows)`, in memory that grows with the answer and not with the rows.

        `shrink` keeps the columns, and gives the same if some of the rows have been through it already.
        """
        if not isinstance(self.backend, Polars):
            return self.run(shrink(rows), task)
        self._announce(task)
        return batches.shrunk(rows.to_native(), _natively(shrink))

    def in_parts(self, rows: Frame, key: str, shrink: Step, then: Step, task: str) -> Iterator[pl.DataFrame]:
        """`then(shrink(rows))`, where even the shrunk rows may not fit in memory, for some values of `key` at a time.

        Neither step may compare rows that differ in `key`.
        """
        if not isinstance(self.backend, Polars):  # the others spill to disk by themselves
            yield self.run(then(shrink(rows)), task)
            return
        self._announce(task)
        for part in batches.shrunk_parts(rows.to_native(), _natively(shrink), key):
            yield self.run(then(nw.from_native(part.lazy())), None)

    def _announce(self, task: str | None) -> None:
        if task:
            self.passes += 1
            doing(f"{task} ({self.backend.name}, pass {self.passes})")

    def pick(self, positions: Mapping[str, int]) -> Frame:
        return nw.from_native(self.backend.pick(self.table, positions))

    def bytewise(self, frame: Frame) -> Frame:
        return nw.from_native(self.backend.bytewise(frame.to_native()))

    def numbered(self, frame: Frame, name: str) -> Frame:
        return nw.from_native(self.backend.numbered(frame.to_native(), name))

    def hashed(self, frame: Frame, columns: Sequence[str]) -> Frame:
        return nw.from_native(self.backend.hashed(frame.to_native(), columns))

    def look_up(self, frame: Frame, lookups: Mapping[str, tuple[NDArray[Any], str]]) -> Frame:
        series = {name: (pl.Series(values), at) for name, (values, at) in lookups.items()}
        return nw.from_native(self.backend.look_up(frame.to_native(), series))

    def search(self, frame: Frame, searches: Searches) -> tuple[Frame, int]:
        """Binary searches, which compare and never round, so that every engine puts a row in the same range.

        Each search names a column to look for and gives some lists of edges. The search's own column must hold
        the number of the list for each row. It ends as that number times `width`, which is returned, plus the
        number of edges up to the row's value; past the last edge, that is `width - 1`.
        """
        width = 1 << max(edges.size for _, lists in searches.values() for edges in lists).bit_length()
        trees = {name: np.stack([padded(e, width) for e in lists]) for name, (_, lists) in searches.items()}
        kept = frame.collect_schema().names()
        for level in range(1, width.bit_length()):
            half = width >> level
            middles = {f"{name}_edge": (tree[:, half - 1 :: 2 * half].ravel(), name) for name, tree in trees.items()}
            onward = {
                name: nw.col(name) * 2 + (nw.col(column) >= nw.col(f"{name}_edge")).cast(nw.Int32)
                for name, (column, _) in searches.items()
            }
            frame = self.look_up(frame, middles).select(*(name for name in kept if name not in onward), **onward)
        return frame, width

    def search_scores(self, frame: Frame, searches: Searches) -> tuple[Frame, int]:
        """As `search`, for finite floats in any order of rows. Past a list's last edge, the count may be its own."""
        if not self.backend.takes_guides:
            return self.search(frame, searches)
        guides = {name: guide for name, (_, lists) in searches.items() if (guide := Guide.of(lists))}
        if len(guides) < len(searches):
            return self.search(frame, searches)
        width = max(len(edges) + (1 << guides[name].steps) for name, (_, lists) in searches.items() for edges in lists)
        kept = frame.collect_schema().names()
        for name, (column, lists) in searches.items():
            guide, value = guides[name], nw.col(column)
            beyond = np.full(width, np.nextafter(guide.high, np.inf))
            edges = np.concatenate([np.r_[own, beyond][:width] for own in lists])
            starts = (guide.starts + width * np.arange(len(lists))[:, None]).ravel().astype(np.int32)
            cell = guide.cell(value.clip(guide.low, guide.high)).cast(nw.Int32)
            cell = cell + nw.col(name) * CELLS if len(lists) > 1 else cell
            frame = frame.with_columns(guided=cell, capped=value.clip(upper_bound=guide.high)).drop(name)
            frame = self._joined(frame, name, starts, "guided")
            for step in reversed([1 << level for level in range(guide.steps)]):
                frame = self._joined(frame, "edge", edges[step - 1 :], name)
                onward = (nw.col("capped") >= nw.col("edge")).cast(nw.Int32) * step
                frame = frame.with_columns((nw.col(name) + onward).alias(name)).drop("edge")
            frame = frame.select(kept)
        return frame, width

    def _joined(self, frame: Frame, name: str, values: NDArray[Any], at: str) -> Frame:
        return nw.from_native(self.backend.join_values(frame.to_native(), name, pl.Series(values), at, self.table))

    def stepped(
        self, frame: Frame, steps: Mapping[str, Steps], side: nw.Expr | None = None, *, scores: bool = False
    ) -> Frame:
        """The frame with the value of each step function. With `side`, which is 0 or 1, values come in pairs."""
        slots = {f"{name}_slot": (column, [edges]) for name, (column, edges, _) in steps.items()}
        search = self.search_scores if scores else self.search
        frame, width = search(frame.with_columns(**dict.fromkeys(slots, nw.lit(0, nw.Int32))), slots)
        if side is not None:
            frame = frame.with_columns(**{slot: nw.col(slot) * 2 + side for slot in slots})
        lookups = {name: (padded(values, width).ravel(), f"{name}_slot") for name, (_, _, values) in steps.items()}
        return self.look_up(frame, lookups).drop(*slots)


def mapped(
    engine: Engine, frame: Frame, name: str, key: nw.Expr, keys: pl.Series, values: NDArray[Any], missing: float
) -> Frame:
    """The frame with a column that holds the value of each row's key, given all the keys in order."""
    if not values.size:
        return frame.with_columns(nw.lit(missing).alias(name))
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]])
    edges = np.array(keys.gather(starts).to_list())
    frame = frame.with_columns(key=key.fill_null(edges[0].item()))
    frame = engine.stepped(frame, {name: ("key", edges, values[np.r_[0, starts]])}).drop("key")
    return frame.with_columns(nw.when(key.is_null()).then(missing).otherwise(name).alias(name))


def padded(values: NDArray[Any], size: int) -> NDArray[Any]:
    return values[np.minimum(np.arange(size), len(values) - 1)]


def stacked(frame: Frame, values: Sequence[nw.Expr], carried: Sequence[str]) -> Frame:
    """Each row once for each of the values, as `value`, with its position among them as `which`."""
    if len(values) == 1:
        return frame.select(*carried, value=values[0], which=nw.lit(0, nw.Int32))
    wide = frame.select(*carried, **{str(at): value for at, value in enumerate(values)})
    long = wide.unpivot(index=list(carried), variable_name="which", value_name="value")
    return long.with_columns(nw.col("which").cast(nw.Int32))


def any_of(conditions: Sequence[nw.Expr]) -> nw.Expr:
    return nw.any_horizontal(*conditions, ignore_nulls=False) if conditions else nw.lit(False)
