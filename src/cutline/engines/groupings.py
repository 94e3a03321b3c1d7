"""Groups on an engine: its distinct values are read as in memory, and their codes are sent back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cutline.core.arrays import Floats, Ints
from cutline.core.buckets import Buckets
from cutline.core.capacity import Capacity
from cutline.core.edges import between
from cutline.core.privacy import pooled
from cutline.core.quantile_edges import group_edges
from cutline.core.row_values import COUNT
from cutline.core.rows import Grouping
from cutline.core.settings import Settings
from cutline.data import dates, faults, groups
from cutline.engines.engine import Engine, Frame, sums
from cutline.engines.scan import Scan
from cutline.engines.summaries import Kinds, Label, summarised

_RANGES = 2**14
_COUNT = sums({"count": nw.col("count")})


@dataclass(frozen=True)
class Coding:
    """How a column's values fall into groups."""

    labels: tuple[str, ...]
    key: nw.Expr
    starts: NDArray[Any]
    """The lowest key of each range of keys."""
    codes: Ints
    sizes: Floats | None = None
    """How many rows each group had when it was listed. Bands are not listed."""
    missing: int = -1
    """The place among the labels of a missing value."""
    declared: tuple[str, ...] = ()
    """As in `Grouping`."""

    def pooled(self, sizes: Floats) -> "Coding":
        """With the groups of too few rows pooled."""
        return self.merged(*pooled(self.labels, sizes[:, None]))

    def merged(self, labels: tuple[str, ...], places: Ints) -> "Coding":
        """With each group gone to its place among these labels."""
        listed = None if self.sizes is None else np.bincount(places, self.sizes, len(labels)).astype(np.float64)
        return replace(self, labels=labels, codes=places[self.codes], sizes=listed, missing=int(places[self.missing]))

    def check_unchanged(self, groups: Mapping[int, Buckets]) -> None:
        """Refuse the buckets of each group if rows have moved between groups."""
        found = [groups[code].rows.sum() if code in groups else 0 for code in range(len(self.labels))]
        if self.sizes is not None and not np.allclose(found, self.sizes, rtol=1e-13, atol=0):
            raise faults.changed()

    def added(self, engine: Engine, frame: Frame) -> Frame:
        """The frame with each row's position among the labels as `group`."""
        missing = nw.lit(self.missing % len(self.labels), nw.Int64)
        if not self.starts.size:
            return frame.with_columns(group=missing)
        frame = frame.with_columns(key=self.key.fill_null(self.starts[0].item()), absent=self.key.is_null())
        frame = engine.stepped(
            frame, {"code": ("key", self.starts, np.r_[self.codes[:1], self.codes].astype(np.int64))}
        )
        return frame.with_columns(group=nw.when("absent").then(missing).otherwise("code"))

    def looked_up(self, engine: Engine, frame: Frame, values: Mapping[str, Floats]) -> Frame:
        """The frame with only these columns more, each given as a value for each group."""
        lookups = {name: (each, "group") for name, each in values.items()}
        return engine.look_up(self.added(engine, frame), lookups).select(*frame.collect_schema().names(), *values)


def by_group(scan: Scan, name: str, *, band: bool, edges: Sequence[float] | None = None) -> Coding:
    label = scan.labels[name]
    if band and label.dtype.is_numeric() and (banded := _banded(scan, label, edges)):
        return banded

    def read(kinds: Kinds) -> Grouping:
        column = label.read(kinds.table["key"], kinds)
        return groups.read_groups(column, None, None, kinds.table["count"].to_numpy(), band=band, edges=edges)

    return _listed(scan, label, label.key, read, pool=band)


def by_period(scan: Scan, name: str, settings: Settings, *, pool: bool = True) -> Coding:
    label = scan.labels[name]
    key = label.day_key

    def read(kinds: Kinds) -> Grouping:
        return dates.read_periods(label.read(kinds.table["key"], kinds), None, settings)

    return _listed(scan, label, key, read, pool=pool)


def by_queue(scan: Scan, capacity: Capacity) -> Coding:
    label = scan.labels[capacity.date]

    def read(kinds: Kinds) -> Grouping:
        return dates.read_queues(label.read(kinds.table["key"], kinds), None, capacity)

    return _listed(scan, label, label.day_key, read, pool=False)


def _listed(scan: Scan, label: Label, key: nw.Expr, read: Callable[[Kinds], Grouping], *, pool: bool = True) -> Coding:
    def coding(kinds: Kinds) -> Coding:
        grouping = read(kinds)
        known = kinds.table.with_columns(code=grouping.codes).drop_nulls("key").sort("key")
        sizes = np.bincount(grouping.codes, kinds.table["count"].to_numpy(), len(grouping.labels)).astype(np.float64)
        found = Coding(grouping.labels, key, np.array(known["key"].to_list()), known["code"].to_numpy(), sizes)
        return found.pooled(sizes) if pool else replace(found, declared=grouping.declared)

    def shape(frame: Frame) -> Frame:
        return scan.shape(frame).with_columns(key=key, count=scan.multiplier(COUNT))

    label.peek(scan.engine, scan.frame, key, faults.too_many_groups)
    return summarised(scan.engine, scan.frame, _task(label), shape, ["key"], _COUNT, coding)


def _banded(scan: Scan, label: Label, given: Sequence[float] | None) -> Coding | None:
    """Bands from a fine histogram, for numbers with too many values to list."""
    key = replace(label, dtype=nw.Float64()).key
    rows = scan.rows.select(key=key, count=scan.multiplier(COUNT), slot=nw.lit(0, nw.Int32))
    value = nw.col("key")
    first = rows.select(
        key=nw.when(value.is_finite()).then(value), absent=value.is_null().cast(nw.Float64) * nw.col("count")
    )
    ends = first.select(low=value.min(), high=value.max(), absent=nw.col("absent").sum())
    low, high, absent = scan.engine.run(ends, _task(label)).row(0)
    if low is None or (label.dtype.is_integer() and high - low < _RANGES):
        return None
    edges = between(np.array([low]), np.array([high]), np.array([_RANGES - 1]))
    if given:
        edges = np.array(given, np.float32 if label.dtype == nw.Float32 else np.float64).astype(np.float64)
    rows, _ = scan.engine.search(rows.filter(value.is_finite()), {"slot": ("key", [np.union1d(edges, low)])})
    held = scan.engine.totals(rows, ["slot"], {"key": ("min", value), **_COUNT}, _task(label))
    if held.height <= groups.MAX_UNBANDED and not given:
        return None
    numbers = held["key"].cast(pl.Float32 if label.dtype == nw.Float32 else pl.Float64).to_numpy()
    bands = given or group_edges(numbers, groups.BANDS, held["count"].to_numpy())
    starts = np.array([-np.inf, *bands], numbers.dtype).astype(np.float64)
    labels = groups.band_labels(bands, any_missing=absent > 0)
    sizes = np.append(
        np.bincount(starts.searchsorted(numbers, "right") - 1, held["count"].to_numpy(), starts.size), absent
    )
    return Coding(labels, key, starts, np.arange(starts.size)).pooled(sizes[: len(labels)])


def _task(label: Label) -> str:
    return f"Listing the groups of {label.name!r}"
