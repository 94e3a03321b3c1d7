"""The passes that sum checked rows between edges on their risk, for many models and groups at once."""

import math
from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.arrays import Floats
from cutline.core.buckets import (
    Buckets,
    ReplicateSums,
    replicated_keys,
    summed_keys,
)
from cutline.core.losses import LOSSES
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT, RISK, WEIGHT, Key
from cutline.engines.engine import Figures, Frame, any_of, stacked, sums
from cutline.engines.groupings import Coding
from cutline.engines.scan import Scan

Ranges = Sequence[tuple[float, float]]

_MODELS_AT_ONCE = 16
BY_ID = "Summing by id"


def tally(
    scan: Scan,
    edges: Mapping[str, Floats],
    task: str | None,
    *,
    within: Mapping[str, Ranges] | None = None,
    coding: Coding | None = None,
) -> dict[tuple[str, int], Buckets]:
    """The buckets between each model's edges, by model and group; of the rows `within` some ranges, if given."""
    names, found = list(edges), {}
    keys = summed_keys(list(scan.money), weighted=WEIGHT in scan.row_values, risk=True, losses=True)
    for start in range(0, len(names), _MODELS_AT_ONCE):
        models = names[start : start + _MODELS_AT_ONCE]
        cells = _cells(scan, scan.rows, {model: edges[model] for model in models}, keys, task, within, coding)
        for (model, group), part in cells.partition_by("model", "group", as_dict=True).items():
            found[models[model], group] = _buckets(part, keys, scan.classes)
    for name in () if within else names:
        parts = {group: held for (model, group), held in found.items() if model == name}
        scan.check_unchanged(name, list(parts.values()))
        if coding:
            coding.check_unchanged(parts)
    return found


def replicates(
    scan: Scan, edges: Mapping[str, Floats], coding: Coding | None = None
) -> dict[tuple[str, int], ReplicateSums]:
    """The sums of each replicate group between each model's edges, by model and group. Nothing unless ids repeat."""
    if scan.with_replicate is None:
        return {}
    names, found, rows = list(edges), {}, scan.rows_with_replicate
    keys = replicated_keys(list(scan.money), weighted=WEIGHT in scan.row_values, scored=True)
    for start in range(0, len(names), _MODELS_AT_ONCE):
        models = names[start : start + _MODELS_AT_ONCE]
        cells = _cells(scan, rows, {m: edges[m] for m in models}, keys, BY_ID, None, coding, by_replicate=True)
        for (model, group), part in cells.partition_by("model", "group", as_dict=True).items():
            cell, slot, replicate = (part[name].to_numpy().astype(np.intp) for name in ("cell", "slot", "replicate"))
            totals = {key: part[f"s{n}"].cast(pl.Float64).to_numpy() for n, key in enumerate(keys)}
            found[models[model], group] = ReplicateSums(
                edges[models[model]], cell % scan.classes, slot, replicate, totals
            )
    return found


def inside(scan: Scan, model: str, ranges: Ranges) -> nw.Expr:
    return any_of([nw.col(scan.risks[model]).is_between(low, high) for low, high in ranges])


def _cells(
    scan: Scan,
    rows: Frame,
    edges: Mapping[str, Floats],
    keys: Sequence[Key],
    task: str | None,
    within: Mapping[str, Ranges] | None,
    coding: Coding | None,
    *,
    by_replicate: bool = False,
) -> pl.DataFrame:
    """The sums for each model, class, range between edges and group, and either its ends or each replicate group."""
    models = list(edges)
    risks = [nw.col(scan.risks[model]) for model in models]
    if within:
        wanted = [inside(scan, model, within[model]) for model in models]
        rows = rows.filter(any_of(wanted))
        risks = [nw.when(own).then(risk) for own, risk in zip(wanted, risks, strict=True)]
    carried = ["event", *scan.row_values.values(), *(["replicate"] if by_replicate else [])]
    if coding:
        rows, carried = coding.added(scan.engine, rows), [*carried, "group"]
    rows = stacked(rows, risks, carried)
    rows = rows.drop_nulls("value") if within else rows
    rows, width = scan.engine.search_scores(rows, {"which": ("value", [edges[model] for model in models])})
    safer = [nw.col("which") // width == n for n, model in enumerate(models) if scan.directions[model].safer]
    # The probability that was given to the outcome is the distance from the risk that would have ruled it out.
    wrong = 1 - nw.col("event") - any_of(safer).cast(nw.Int32) if safer else 1 - nw.col("event")
    given = (nw.col("value") - wrong).abs().clip(upper_bound=1.0)
    losses = {name: f"loss{n}" for n, name in enumerate(LOSSES.values())}
    rows = rows.with_columns(given=given, cell=nw.col("which") * scan.classes + nw.col("event"))
    rows = rows.with_columns(**{losses[name]: loss(nw.col("given")) for loss, name in LOSSES.items()})
    sizes = {"cell": len(models) * width * scan.classes} | ({"group": len(coding.labels)} if coding else {})
    figures = summed(scan, keys, {RISK: "value", **losses})
    if by_replicate:
        cells = scan.engine.grid_totals(rows, sizes | {"replicate": GROUPS}, figures, task)
    else:
        cells = scan.engine.grid_totals(rows, sizes, {**figures, **low_and_high("value")}, task)
    return cells.with_columns(
        model=pl.col("cell") // (scan.classes * width),
        slot=pl.col("cell") // scan.classes % width,
        group=pl.col("group") if coding else 0,
    )


def _buckets(cells: pl.DataFrame, keys: Sequence[Key], classes: int) -> Buckets:
    ends = cells.group_by(slot=pl.col("cell") // classes).agg(pl.min("low"), pl.max("high")).sort("slot")
    slot, side = np.divmod(cells["cell"].to_numpy(), classes)
    low, high = (ends[end].to_numpy() + 0.0 for end in ("low", "high"))
    totals = by_class(cells, keys, (side, ends["slot"].to_numpy().searchsorted(slot)), (classes, low.size))
    return Buckets(low, high, totals, low < high)


def summed(scan: Scan, keys: Sequence[Key], more: Mapping[str, str] | None = None) -> Figures:
    """The sums that the keys name, as `s0`, `s1` and so on."""
    columns = {**scan.row_values, **(more or {})}
    counted = (COUNT,) if COUNT in columns else ()
    factors = ([nw.col(columns[name]) for name in (*counted, *key)] or [nw.lit(1.0)] for key in keys)
    return sums({f"s{n}": reduce(mul, each) for n, each in enumerate(factors)})


def low_and_high(column: str) -> Figures:
    return {"low": ("min", nw.col(column)), "high": ("max", nw.col(column))}


def by_class(cells: pl.DataFrame, keys: Sequence[Key], at: Sequence[Any], shape: tuple[int, ...]) -> dict[Key, Floats]:
    """The `summed` columns as arrays of this shape, given each cell's place along each axis. The first is the class."""
    places = np.ravel_multi_index([np.asarray(each, np.intp) for each in at], shape)
    totals = (np.bincount(places, cells[f"s{n}"].to_numpy(), math.prod(shape)) for n in range(len(keys)))
    return {key: each.astype(np.float64).reshape(shape) for key, each in zip(keys, totals, strict=True)}
