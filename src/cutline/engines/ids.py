"""Ids on an engine: they are counted there, and a hash of each gives its replicate group."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.buckets import Buckets
from cutline.core.clusters import Clusters, IdKeys, copies_among, is_telling
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT
from cutline.core.settings import Settings
from cutline.data.column import Column
from cutline.data.ids import BLANK, FRACTION, ids_of, is_amount
from cutline.engines.engine import ONE, Frame, Step
from cutline.engines.scan import Scan
from cutline.engines.summaries import Label

_SAMPLED = 1_000_000
"""About how many rows show whether a column that nobody named repeats at all."""
_LISTED = 1_000_000
"""The most that are read back, to find those that a holdout shares."""
_TASK = "Counting the ids"
_TEXT = (nw.String, nw.Categorical, nw.Enum, nw.Unknown)  # the last is what a UUID is to Narwhals
_EVENT = (nw.col("event") == 1).cast(nw.Int64).alias("event")


def identified(scan: Scan, settings: Settings, buckets: Buckets) -> Scan:
    """The scan with what is known of its ids and, if any repeats, the means to give each row its `replicate`."""
    rows = float(buckets.rows.sum())
    if settings.id:
        label = scan.labels.get(settings.id_column or "")
        return _dealt(scan, label, _counted(scan, label, rows)[0]) if label else scan
    found = []
    for label in scan.spare_ids:
        if (label.dtype.is_numeric() or label.dtype in _TEXT) and _may_repeat(scan, label, rows):
            clusters, telling = _counted(scan, label, rows)
            if telling:
                found.append((label, replace(clusters, unasked=True)))
    if found:
        return _dealt(scan, *min(found, key=lambda each: (each[1].ids, each[0].name)))
    copies = None if COUNT in scan.row_values else _copies(scan, buckets)
    return _dealt(scan, None, copies) if copies else scan


def id_keys(scan: Scan, settings: Settings) -> dict[str, IdKeys]:
    """As `Rows.id_keys`. Of too many, those with the lowest hashes, which are the same ids in any table."""
    found = {}
    named = [label for name, label in scan.labels.items() if name == settings.id_column]
    for label in named if settings.id else scan.spare_ids:
        if label.dtype.is_numeric() or label.dtype in (nw.String, nw.Categorical, nw.Enum) or settings.id:
            listed = _hashed(scan, label, scan.rows).select("id", "hash").drop_nulls("id")
            lowest = scan.engine.shrunk(listed, lambda ids: ids.unique().sort("hash").head(_LISTED), "Listing the ids")
            ids = lowest["id"]
            column = Column(ids.to_numpy() if ids.dtype.is_numeric() else ids)
            if len(ids) and (settings.id or not is_amount(column)):
                found[label.name] = IdKeys.of(ids_of(column), whole=len(ids) < _LISTED)
    return found


def id_key(label: Label) -> nw.Expr:
    """The id, or null for a blank."""
    value = nw.col(label.column)
    if label.dtype.is_integer() or label.dtype.is_float():
        return value.fill_nan(None) if label.dtype.is_float() else value
    text = value.cast(nw.String).str.strip_chars()
    return nw.when(~text.str.contains(BLANK)).then(text)


def _hashed(scan: Scan, label: Label | None, rows: Frame, *, blanks: bool = False) -> Frame:
    """The rows with `hash`: of the id, or of the row's values if there is no column. With `blanks`, each differs."""
    if label is None:
        return scan.engine.hashed(rows, ["event", *scan.risks.values(), *scan.row_values.values()])
    rows = rows.with_columns(id=id_key(label))
    if not blanks:
        return scan.engine.hashed(rows, ["id"])
    rows = scan.engine.numbered(rows, "place")
    return scan.engine.hashed(rows.with_columns(place=nw.when(nw.col("id").is_null()).then("place")), ["id", "place"])


def _may_repeat(scan: Scan, label: Label, rows: float) -> bool:
    """Whether any id repeats in a sample of them, which spares a large table of unique ids a count of them all."""
    if rows <= 2 * _SAMPLED:
        return True
    sample = _hashed(scan, label, scan.frame).drop_nulls("id").filter(nw.col("hash") % int(rows // _SAMPLED) == 0)
    return bool(scan.engine.run(sample.select(nw.len() - nw.col("hash").n_unique()), _TASK).item())


def _counted(scan: Scan, label: Label, rows: float) -> tuple[Clusters, bool]:
    """What the column holds, and whether that shows it to be ids that repeat."""
    key = nw.col("id")
    fraction = key % 1 != 0 if label.dtype.is_numeric() and not label.dtype.is_decimal() else key.str.contains(FRACTION)

    def totals(each: Frame) -> Frame:
        marks = {"ids": ONE, "with_events": nw.col("event") > 0, "fraction": fraction.fill_null(False)}
        each = each.with_columns(blank=key.is_null(), **{name: mark.cast(nw.Int64) for name, mark in marks.items()})
        return each.group_by("blank").agg(nw.col(*marks, "event", "lines").sum().cast(nw.Int64))

    found = _of_each_id(scan, scan.rows.with_columns(id=id_key(label)), totals, _TASK)
    known, blank = (found.filter(blank=side).drop("blank").sum().row(0, named=True) for side in (False, True))
    ids, with_events = known["ids"] + blank["lines"], known["with_events"] + blank["event"]
    clusters = Clusters(ids, with_events, ids < rows, label.name, blank=blank["lines"])
    return clusters, is_telling(known["ids"], known["lines"]) and not known["fraction"]


def _of_each_id(scan: Scan, rows: Frame, totals: Step, task: str) -> pl.DataFrame:
    """The `totals` of a table with the `lines` and the events of each `id`. They may come in parts."""

    def by_id(rows: Frame) -> Frame:
        return rows.group_by("id").agg(nw.col("event", "lines").sum().cast(nw.Int64))

    return pl.concat(scan.engine.in_parts(rows.select("id", _EVENT, lines=ONE), "id", by_id, totals, task))


def _copies(scan: Scan, buckets: Buckets) -> Clusters | None:
    """If every row occurs equally often, as the counts in the buckets first suggest: its originals."""
    counts = buckets.sums[()].astype(np.int64).ravel()
    if np.gcd.reduce(counts) == 1 or np.count_nonzero(counts) < 2:
        return None

    def totals(each: Frame) -> Frame:
        kinds = each.select("lines", kinds=ONE, event=(nw.col("event") > 0).cast(nw.Int64))
        return kinds.group_by("lines").agg(nw.col("kinds", "event").sum().cast(nw.Int64))

    rows = _hashed(scan, None, scan.rows).with_columns(id=nw.col("hash"))
    found = _of_each_id(scan, rows, totals, "Looking for repeated rows")
    lines, kinds_of, events = (found[name].to_numpy() for name in ("lines", "kinds", "event"))
    if (copies := copies_among(lines, kinds_of)) == 1:
        return None
    ids, with_events = (int((lines * sizes).sum()) // copies for sizes in (kinds_of, events))
    return Clusters(ids, with_events, True, unasked=True, copies=copies)


def _dealt(scan: Scan, label: Label | None, clusters: Clusters) -> Scan:
    scan = replace(scan, origin=replace(scan.origin, clusters=clusters))
    if not clusters.repeat:
        return scan
    hashed = partial(_hashed, scan, label, blanks=bool(clusters.blank))
    listed: Sequence[int] = ()
    if clusters.ids <= GROUPS:
        listed = scan.engine.run(hashed(scan.rows).select("hash").unique(), _TASK)["hash"].sort().to_list()

    def with_replicate(rows: Frame) -> Frame:
        if not listed:
            return hashed(rows).with_columns(replicate=nw.col("hash") % GROUPS)
        steps = "hash", np.array(listed), np.r_[0, np.arange(len(listed))]
        return scan.engine.stepped(hashed(rows), {"replicate": steps})

    return replace(scan, with_replicate=with_replicate)
