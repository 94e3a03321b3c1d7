"""Work on each of the rows in memory, block by block, reduced to a few figures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cutline.core.arrays import Floats, dot, in_blocks
from cutline.core.rule import Queue, by_label
from cutline.core.workspace import ArrayWorkspace, Named, Placing, Summarising

if TYPE_CHECKING:
    from cutline.core.cases import Cases

T = TypeVar("T")
_BLOCK = 1 << 14  # work holds an array for each of up to a few hundred columns


class _Block(ArrayWorkspace):
    def __init__(self, cases: Cases, rows: slice) -> None:
        scores = {name: risk[rows] for name, risk in cases.risks.items()}
        scores |= {name: -risk for name, risk in scores.items() if cases.directions[name].safer}
        super().__init__({name: values[rows] for name, values in cases.numbers.items()} | scores)
        self._cases, self._rows = cases, rows

    def is_float32(self, name: str) -> bool:
        return self._cases.directions[name].float32

    def by_group(self, values: Mapping[str, float], otherwise: float) -> Floats:
        groups = self._cases.cutoff_by
        assert groups is not None
        return np.take(by_label(groups.labels, values, otherwise), groups.codes[self._rows])

    def floor(self, queue: Queue) -> Floats:
        assert self._cases.period is not None
        return self._cases.floors(queue)[self._cases.period[self._rows]]


def summarised(cases: Cases, work: Summarising) -> tuple[Named, Named]:
    def reduced(block: _Block, weight: Floats) -> tuple[Named, Named]:
        summed, greatest = work(block)
        sums = {key: dot(weight, np.broadcast_to(value, weight.shape)) for key, value in summed.items()}
        return sums, {key: float(value.max()) for key, value in greatest.items()}

    sums, maxima = zip(*_on_blocks(cases, reduced), strict=True)
    return (
        {key: sum(own[key] for own in sums) for key in sums[0]},
        {key: max(own[key] for own in maxima) for key in maxima[0]},
    )


def placed(cases: Cases, work: Placing, size: int) -> Floats:
    def counted(block: _Block, weight: Floats) -> list[Any]:
        columns = (np.nan_to_num(positions, nan=size).astype(np.intp) for positions in work(block))
        return [np.bincount(positions, weight, size + 1)[:size] for positions in columns]

    return np.sum(_on_blocks(cases, counted), axis=0)


def _on_blocks(cases: Cases, work: Callable[[_Block, Floats], T]) -> list[T]:
    """What the work gives on each block, from its columns and the weight of each of its rows."""

    def on_part(part: Cases, class_weights: tuple[float, float]) -> list[T]:
        def on_block(rows: slice) -> T:
            weight = np.where(part.event[rows], class_weights[True], class_weights[False])
            own = part.row_values.terms(cases.valuation.weight_key(), rows)
            with np.errstate(all="ignore"):
                return work(_Block(part, rows), weight if own is None else weight * own)

        return in_blocks(on_block, part.size, _BLOCK)

    labelled = on_part(cases, cases.valuation.class_weights)
    return labelled + on_part(cases.unlabelled, (1.0, 1.0)) if cases.unlabelled else labelled
