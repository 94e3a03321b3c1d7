"""What the analyses of inputs ask of rows in memory, with or without an outcome."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from cutline.core.arrays import Floats, Ints, dot, in_blocks, parallel
from cutline.core.clusters import mixed
from cutline.core.input_sums import LEAST_PROBABILITY, BinSums, Edges, Sizes, as_labels, sums_by_bin
from cutline.core.inputs import MOST_LABELS, InputColumn, too_many_labels
from cutline.core.parsing import quoted
from cutline.core.row_values import COUNT, REPLICATE, WEIGHT
from cutline.core.rows import Grouping

if TYPE_CHECKING:
    from cutline.core.cases import Cases

_SHIFT = np.uint64(40)  # leaves 24 bits of a hash
_TIE_BREAK = np.uint64(0xFFFF)  # the last bits of a hash


def parts_of(cases: Cases) -> list[Cases]:
    """The rows with an outcome, and any without. Those keep their own weight, whatever the prevalence."""
    if not cases.unlabelled:
        return [cases]
    return [cases, replace(cases.unlabelled, valuation=replace(cases.valuation, class_weights=(1.0, 1.0)))]


def sizes_of(cases: Cases) -> Sizes:
    columns, class_weights = cases.row_values.columns, cases.valuation.class_weights
    count, weight = columns.get(COUNT), columns.get(WEIGHT)
    replicate = columns[REPLICATE].astype(np.intp) if REPLICATE in columns else None
    if class_weights[0] != class_weights[1]:
        by_class = np.take(class_weights, cases.event.view(np.uint8))
        weight = by_class if weight is None else weight * by_class
    if weight is None:
        return Sizes(count, replicate=replicate)
    total = weight if count is None else count * weight
    return Sizes(count, total, total * weight, replicate)


def on_scale(cases: Cases, model: str, *, log_odds: bool, rows: slice = slice(None)) -> Floats:
    """The scores as the user gave them, or their log-odds."""
    risk = cases.risks[model][rows]
    score = -risk if cases.directions[model].safer else risk
    if not log_odds:
        return score
    probability = score.clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    return np.log(probability / (1 - probability))


def input_sums(cases: Cases, edges: Mapping[str, Edges]) -> dict[str, BinSums]:
    parts = parts_of(cases)
    sizes = [sizes_of(part) for part in parts]

    def of_input(name: str) -> BinSums:
        columns = [part.inputs[name] for part in parts]
        if edges[name] is None:
            columns = labelled_alike(name, columns)
        return reduce(add, (sums_by_bin(c, edges[name] or (), own) for c, own in zip(columns, sizes, strict=True)))

    return dict(zip(edges, parallel(of_input, edges, size=cases.size * len(edges)), strict=True))


def labelled_alike(name: str, columns: list[InputColumn]) -> list[InputColumn]:
    """Parts of one column as labels, though they may hold numbers."""
    numbers = [column for column in columns if not isinstance(column, Grouping)]
    if not numbers:
        return columns
    values = np.unique(np.concatenate(numbers))
    if values.size > MOST_LABELS:
        raise too_many_labels(f"The input {quoted(name)}, which held labels in the baseline,", values.size)
    return [as_labels(column, values) for column in numbers]


def row_hashes(cases: Cases) -> Ints:
    """A number for each row that depends on its values alone, its inputs among them.

    A label is known by the rows that bear it. Its spelling only orders rows that nothing else tells apart.
    """
    groupings = [column for column in cases.inputs.values() if isinstance(column, Grouping)]
    numbers = [column for column in cases.inputs.values() if not isinstance(column, Grouping)]

    def by_numbers(rows: slice) -> Ints:
        hashes = cases.hashes(rows)
        for column in numbers:
            hashes = mixed(hashes ^ np.nan_to_num(column[rows] + 0.0, nan=np.pi).astype(np.float64).view(np.uint64))
        return hashes

    plain = np.concatenate(in_blocks(by_numbers, cases.size))
    short = (plain >> _SHIFT).astype(np.float64)  # so that their sums are exact, in any order
    marks = [np.bincount(each.codes, short).astype(np.uint64) for each in groupings]

    def with_labels(rows: slice) -> Ints:
        hashes = plain[rows]
        spelling: Ints = np.zeros_like(hashes)
        for grouping, mark in zip(groupings, marks, strict=True):
            hashes = mixed(hashes ^ mark.take(grouping.codes[rows]))
            spelling = mixed(spelling ^ grouping.codes[rows].astype(np.uint64))
        return (hashes & ~_TIE_BREAK) | (spelling & _TIE_BREAK)

    return np.concatenate(in_blocks(with_labels, cases.size))


def evenly_by_hash(hashes: Ints, wanted: int) -> Ints:
    """So many of the rows. Those that are alike in every value may stand for each other, so order does not matter."""
    return np.sort(hashes.argsort()[np.linspace(0, hashes.size - 1, wanted).astype(np.intp)])


def mean_score(cases: Cases, model: str, *, log_odds: bool) -> float:
    def totals(part: Cases) -> Floats:
        sizes = sizes_of(part)
        weight = sizes.rows if sizes.weight is None else sizes.weight

        def of_block(rows: slice) -> float:
            return dot(on_scale(part, model, log_odds=log_odds, rows=rows), None if weight is None else weight[rows])

        return np.array([sum(in_blocks(of_block, part.size)), part.size if weight is None else weight.sum()])

    score, weight = np.sum([totals(part) for part in parts_of(cases)], axis=0)
    return float(score / weight)
