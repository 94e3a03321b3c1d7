"""All of an engine's rows, counted by the first of some conditions that each meets."""

from collections.abc import Sequence
from dataclasses import replace

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.arrays import Floats, Ints
from cutline.core.buckets import UNLABELLED
from cutline.core.cases import Cases
from cutline.core.condition import Proven
from cutline.core.row_values import COUNT, WEIGHT, RowValues
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation
from cutline.data.roles import Roles
from cutline.engines.engine import sums
from cutline.engines.picking import ON_ENGINES, Readings
from cutline.engines.scan import Scan


def census(
    scan: Scan, settings: Settings, valuation: Valuation, model: str, conditions: Sequence[str], edges: Floats
) -> tuple[Cases, Ints]:
    """As `Cases.census`."""
    any_condition = Proven(" or ".join(f"({text})" for text in conditions))
    picker = Roles(replace(settings, where=any_condition, holdout_where=None)).picker
    assert picker is not None
    rows = scan.rows.filter(nw.col("event") != UNLABELLED)
    readings = Readings.of(scan.engine, rows, scan.labels, picker)
    part = nw.lit(len(conditions))
    for at, text in reversed(list(enumerate(conditions))):
        part = nw.when(picker.truth(text, readings.by_use, ON_ENGINES).true).then(at).otherwise(part)
    count = scan.multiplier(COUNT)
    weight = count * scan.multiplier(WEIGHT)
    money = scan.money
    terms = {"count": count, "weight": weight, **{column: weight * nw.col(column) for column in money.values()}}
    rows = readings.added(rows).select(
        "event", scan.risks[model], *scan.row_values.values(), part=part, slot=nw.lit(0, nw.Int32)
    )
    rows, _ = scan.engine.search(rows, {"slot": (scan.risks[model], [edges])})
    keys = ["part", "slot", "event"]
    cells = scan.engine.totals(rows, keys, sums(terms), "Measuring the slices").sort(keys)
    totals = {name: cells[name].cast(pl.Float64).to_numpy() for name in terms}
    columns = {COUNT: totals["count"], **{key: totals[column] / totals["weight"] for key, column in money.items()}}
    if WEIGHT in scan.row_values:
        columns[WEIGHT] = totals["weight"] / totals["count"]
    risks = {model: cells["slot"].to_numpy().astype(np.float64)}
    cases = Cases(cells["event"].to_numpy() == 1, risks, scan.directions, RowValues(columns), valuation)
    return cases, cells["part"].to_numpy()
