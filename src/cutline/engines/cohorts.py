"""The counts behind vintage curves, from an engine."""

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.maturity import Cohorts
from cutline.core.row_values import COUNT, WEIGHT
from cutline.engines.groupings import Coding
from cutline.engines.validation import Scan


def cohorts_of(scan: Scan, model: str, edges: Floats, periods: Coding | None) -> Cohorts:
    """By period or, with none, by replicate group."""
    if periods:
        rows = periods.added(scan.engine, scan.rows)
    else:
        assert scan.with_replicate is not None
        rows = scan.with_replicate(scan.rows).with_columns(group=nw.col("replicate"))
    count, weight = scan.multiplier(COUNT), scan.multiplier(WEIGHT)
    above = ((nw.col(scan.risks[model]) >= edge).cast(nw.Int32) for edge in edges.tolist())
    sums = {"rows": count, "weight": count * weight, "squared": count * weight * weight}
    keys = ["group", "band", "seen", "happened"]
    rows = rows.with_columns(band=sum(above, nw.lit(0, nw.Int32)), **sums)
    found = scan.engine.run(rows.group_by(keys).agg(nw.col(*sums).sum()), "Counting the vintages").sort(keys)
    group, band, seen, happened = (found[key].to_numpy().astype(np.intp) for key in keys)
    totals = (found[name].to_numpy() for name in sums)
    return Cohorts(periods.labels if periods else (), group, band, seen, happened, *totals)
