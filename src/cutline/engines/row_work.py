"""Work on each of an engine's rows, reduced to a few figures in one pass."""

from collections.abc import Mapping

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.rule import Queue, by_label
from cutline.core.valuation import Valuation
from cutline.core.workspace import Named, Placing, Summarising
from cutline.engines.engine import stacked
from cutline.engines.groupings import Coding
from cutline.engines.scan import Scan
from cutline.engines.workspace import EngineWorkspace


def case_weight(scan: Scan, valuation: Valuation) -> nw.Expr:
    """Of each case on a row. One without an outcome keeps its own, whatever the prevalence."""
    of_others, of_events = (nw.lit(float(each), nw.Float64) for each in valuation.class_weights)
    event = nw.col("event")
    by_class = nw.when(event == 1).then(of_events).otherwise(nw.when(event == 0).then(of_others).otherwise(1.0))
    return by_class * scan.multiplier(WEIGHT)


class _Rows(EngineWorkspace):
    def __init__(self, scan: Scan, valuation: Valuation, groups: Coding | None = None) -> None:
        rows = groups.added(scan.engine, scan.rows) if groups else scan.rows
        # Building a query costs the square of the frame's width, so the checks' working columns are left behind.
        kept = [label.column for label in scan.labels.values()] + (["group"] if groups else [])
        kept += [*scan.risks.values(), *scan.floors.values()]
        super().__init__(rows.select(*kept, weight=case_weight(scan, valuation) * scan.multiplier(COUNT)))
        self._scan, self._groups = scan, groups

    def number(self, name: str) -> nw.Expr:
        if name not in self._scan.risks:
            return self._scan.labels[name].as_float()
        risk = nw.col(self._scan.risks[name])
        return risk * -1.0 if self._scan.directions[name].safer else risk

    def is_float32(self, name: str) -> bool:
        return self._scan.directions[name].float32

    def by_group(self, values: Mapping[str, float], otherwise: float) -> nw.Expr:
        assert self._groups is not None
        found = dict(enumerate(by_label(self._groups.labels, values, otherwise)))
        return nw.col("group").replace_strict(found, default=otherwise, return_dtype=nw.Float64)

    def floor(self, queue: Queue) -> nw.Expr:
        return nw.col(self._scan.floors[queue])


def summarised(scan: Scan, valuation: Valuation, work: Summarising, task: str) -> tuple[Named, Named]:
    rows = _Rows(scan, valuation)
    summed, greatest = work(rows)
    sums = {f"sum{at}": (nw.col("weight") * value).sum() for at, value in enumerate(summed.values())}
    maxima = {f"max{at}": value.max() for at, value in enumerate(greatest.values())}
    found = scan.engine.run(rows.frame.select(**sums, **maxima), task).row(0)
    return dict(zip(summed, found, strict=False)), dict(zip(greatest, found[len(sums) :], strict=True))


def placed(scan: Scan, valuation: Valuation, groups: Coding | None, work: Placing, size: int, task: str) -> Floats:
    rows = _Rows(scan, valuation, groups)
    columns = work(rows)
    cells = stacked(rows.frame, columns, ["weight"]).drop_nulls("value").group_by("which", "value")
    found = np.zeros((len(columns), size))
    for which, position, weight in scan.engine.run(cells.agg(nw.col("weight").sum()), task).rows():
        found[which, int(position)] = weight
    return found
