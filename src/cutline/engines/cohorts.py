"""The counts behind vintage curves, from an engine."""

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.maturity import Cohorts
from cutline.core.row_values import COUNT, WEIGHT
from cutline.engines.engine import sums
from cutline.engines.groupings import Coding
from cutline.engines.scan import Scan


def cohorts_of(scan: Scan, model: str, edges: Floats, periods: Coding) -> Cohorts:
    rows = scan.with_replicate(scan.rows) if scan.with_replicate else scan.rows.with_columns(replicate=nw.lit(0))
    rows = periods.added(scan.engine, rows)
    count, weight = scan.multiplier(COUNT), scan.multiplier(WEIGHT)
    above = ((nw.col(scan.risks[model]) >= edge).cast(nw.Int32) for edge in edges.tolist())
    terms = {"rows": count, "weight": count * weight, "squared": count * weight * weight}
    keys = ["group", "replicate", "band", "seen", "happened"]
    rows = rows.with_columns(band=sum(above, nw.lit(0, nw.Int32)))
    found = scan.engine.totals(rows, keys, sums(terms), "Counting the vintages").sort(keys)
    period, replicate, band, seen, happened = (found[key].to_numpy().astype(np.intp) for key in keys)
    return Cohorts(periods.labels, period, replicate, band, seen, happened, *(found[name].to_numpy() for name in terms))
