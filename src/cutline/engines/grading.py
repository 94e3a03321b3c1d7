"""Sums by period and grade, and each borrower's moves between grades, from an engine."""

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.grading import GradeCells
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.rows import MISSING_GROUP
from cutline.engines.engine import Frame, sums
from cutline.engines.groupings import Coding
from cutline.engines.ids import id_key
from cutline.engines.scan import Scan


def by_edges(scan: Scan, model: str, edges: Floats) -> Coding:
    """The grades that thresholds on a model's risk make."""
    places = np.arange(edges.size + 1)
    starts = np.r_[np.nextafter(min(edges[0], scan.spans[model][0]), -np.inf), edges]
    return Coding(tuple(map(str, places)), nw.col(scan.risks[model]), starts, places)


def _placed(scan: Scan, grades: Coding, periods: Coding | None) -> Frame:
    """The rows with `grade` and `period`."""
    rows = grades.added(scan.engine, scan.rows).rename({"group": "grade"})
    if periods is None:
        return rows.with_columns(period=nw.lit(0, nw.Int64))
    return periods.added(scan.engine, rows.drop("key", "absent", "code", strict=False)).rename({"group": "period"})


def grade_cells(scan: Scan, model: str, grades: Coding, periods: Coding | None) -> GradeCells:
    count, weight = scan.multiplier(COUNT), scan.multiplier(WEIGHT)
    terms = {"rows": count, "weight": count * weight, "squared_weight": count * weight * weight}
    terms["risk"] = count * weight * nw.col(scan.risks[model])
    keys, labels = ["event", "period", "grade"], periods.labels if periods else ("",)
    found = scan.engine.totals(_placed(scan, grades, periods), keys, sums(terms), "Summing the grades by period")
    cells = np.zeros((3, len(labels), len(grades.labels), len(terms)))
    cells[tuple(found[key].to_numpy() for key in keys)] = found.select(*terms).to_numpy()
    return GradeCells(labels, grades.labels, grades.declared, *np.moveaxis(cells, -1, 0))


def moves(scan: Scan, grades: Coding, periods: Coding, ranks: Ints, size: int) -> Ints:
    """As `Source.moves`. The ids stay on the engine."""
    column = scan.origin.clusters.column if scan.origin.clusters else None
    label = next(each for each in (*scan.spare_ids, *scan.labels.values()) if each.name == column)
    known = len(periods.labels) - (MISSING_GROUP in periods.labels)
    rows = _placed(scan, grades, periods).select("grade", "period", id=id_key(label))
    rows = scan.engine.look_up(rows, {"rank": (ranks.astype(np.int64), "grade")})
    rows = rows.filter(~nw.col("id").is_null(), nw.col("rank") >= 0, nw.col("period") < known)
    keys = ["period", "rank", "onward"]

    def highest(rows: Frame) -> Frame:
        return rows.group_by("id", "period").agg(nw.col("rank").max())

    def followed(held: Frame) -> Frame:
        later = held.select(later_id="id", earlier=nw.col("period") - 1, onward="rank")
        paired = held.join(later, left_on=["id", "period"], right_on=["later_id", "earlier"], how="left")
        return paired.with_columns(nw.col("onward").fill_null(size)).group_by(keys).agg(nw.len())

    counts, rows = np.zeros((known, size, size + 1), np.int64), rows.select("id", "period", "rank")
    for found in scan.engine.in_parts(rows, "id", highest, followed, "Following the ids between grades"):
        counts[tuple(found[key].to_numpy() for key in keys)] += found["len"].to_numpy()
    return counts
