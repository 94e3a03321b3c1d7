"""The rows that are searched: all of them or, since the work grows with the pairs of inputs, a sample."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cutline.analyses.slices.conditions import Conditions, write
from cutline.core.arrays import Floats, Ints, in_blocks, parallel
from cutline.core.binning import Combinations, edges_reached
from cutline.core.cases import Cases
from cutline.core.input_rows import evenly_by_hash, row_hashes
from cutline.core.inputs import taken
from cutline.core.row_values import COUNT, REPLICATE, WEIGHT, RowValues
from cutline.core.source import Source

ENGINE_LINES, ENGINE_CELLS = 1_000_000, 20_000_000
"""An engine's table is sampled beyond either. A cell is one input of one line."""
MEMORY_CELLS = 50_000_000
_CENSUS_EDGES = 2048


@dataclass(frozen=True)
class Searched:
    cases: Cases
    shares: tuple[float, float]
    """How much it holds of the table's non-events, and of its events."""
    table: Cases | None = None
    """The rows in memory that it was drawn from."""

    @classmethod
    def of(cls, source: Source, inputs: int) -> "Searched":
        """In memory a sample keeps as much as it can of the rarer class, whose rows tell most.

        That leaves each odds ratio as it was. It would not if a line stood for many rows, so those are all searched.
        """
        cases = source.sample(min(ENGINE_LINES, ENGINE_CELLS // inputs))
        most = MEMORY_CELLS // inputs
        if cases.size <= most or COUNT in cases.row_values.columns:
            return cls(cases, (cases.share, cases.share))
        classes = np.flatnonzero(~cases.event), np.flatnonzero(cases.event)
        wanted = [min(own.size, max(most // 2, most - (cases.size - own.size))) for own in classes]
        rows = _drawn(cases, classes, wanted)
        columns = parallel(lambda column: taken(column, rows), cases.inputs.values(), size=cases.size)
        sample = replace(cases.take(rows), inputs=dict(zip(cases.inputs, columns, strict=True)))
        return cls(sample, (wanted[0] / classes[0].size, wanted[1] / classes[1].size), cases)

    @property
    def is_sample(self) -> bool:
        return min(self.shares) < 1

    @property
    def at_hand(self) -> Cases:
        """As many of the table's rows as are in memory."""
        return self.table or self.cases

    def census(self, model: str, slices: Sequence[Conditions], first: Ints) -> tuple[Cases, Ints]:
        """As `Cases.census`, with each line at the lowest risk of its range. `first` is for the rows at hand."""
        risks = np.unique(self.cases.risks[model])
        edges = risks[:: 1 + risks.size // _CENSUS_EDGES]
        if self.table:
            lines, first = _merged(self.table, model, first, edges)
        else:
            assert self.cases.census is not None
            lines, first = self.cases.census(model, [write(each) for each in slices], edges)
        starts = np.r_[edges[0], edges]
        return replace(lines, risks={model: starts.take(lines.risks[model].astype(np.intp), mode="clip")}), first


def _merged(table: Cases, model: str, first: Ints, edges: Floats) -> tuple[Cases, Ints]:
    """The census that an engine would give of these rows."""
    lines = Combinations.of([first, edges_reached(table.risks[model], edges), table.event])
    weight, rows = table.row_values.columns.get(WEIGHT), lines.total()
    weights = lines.total(weight)
    columns = {COUNT: rows} if weight is None else {COUNT: rows, WEIGHT: weights / rows}
    for key, money in table.row_values.columns.items():
        if key not in (WEIGHT, REPLICATE):
            columns[key] = lines.total(money if weight is None else money * weight) / weights
    firsts, ranges, event = lines.keys
    risks = {model: ranges.astype(np.float64)}
    return Cases(event == 1, risks, table.directions, RowValues(columns), table.valuation), firsts


def _drawn(cases: Cases, classes: Sequence[Ints], wanted: Sequence[int]) -> Ints:
    """So many rows of each class, picked by their values and not by their order."""
    hashes = np.concatenate(in_blocks(cases.hashes, cases.size))
    ranked = [np.sort(hashes[own]) for own in classes]
    if any((own[1:] == own[:-1]).any() for own in ranked):  # scores and amounts do not tell the rows apart
        hashes = row_hashes(cases)
        picks = [evenly_by_hash(hashes[own], size) for own, size in zip(classes, wanted, strict=True)]
    else:
        picks = [hashes[own] <= ends[size - 1] for own, ends, size in zip(classes, ranked, wanted, strict=True)]
    return np.sort(np.concatenate([own[rows] for own, rows in zip(classes, picks, strict=True)]))
