"""Rows sorted into groups by a column's labels, or by bands of its numbers."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, in_blocks
from cutline.core.errors import InputError
from cutline.core.parsing import fold, looks_numeric
from cutline.core.privacy import OTHER_GROUP, own_label
from cutline.core.quantile_edges import group_edges
from cutline.core.rows import MISSING_GROUP, Grouping
from cutline.data import faults
from cutline.data.column import Coded, Column, kept
from cutline.data.distinct import distinct, label
from cutline.data.numbers import as_numbers

MAX_UNBANDED = 12
BANDS = 5
_CODE = r"^\s*0[0-9]|^\s*[0-9]{16}|-\s*$"  # 007, a card number, the grade 2-
Refusal = Callable[[str, int], InputError]


def read_groups(
    column: Column,
    keep: Bools | None,
    mark: str | None,
    count: Floats | None = None,
    *,
    band: bool = False,
    edges: Sequence[float] | None = None,
) -> Grouping:
    """The groups of the kept rows. With `band`, numbers of many values are grouped by their quantiles.

    Any numbers are banded at `edges`, if those are given.
    """
    column = _plain(column)
    numbers = numbers_in(column, mark)
    if numbers is not None:
        numbers = kept(numbers, keep)
        if edges or (band and _has_many(numbers)):
            return _bands(numbers, edges or group_edges(numbers, BANDS, count))
        coded = distinct(Column(numbers))
    else:
        coded = distinct(column).take(keep)
    return labelled(column, coded)


def labelled(
    column: Column, coded: Coded, most: int = faults.MAX_GROUPS, too_many: Refusal = faults.too_many_groups
) -> Grouping:
    """A group for each label, however it is spelt."""
    used = np.flatnonzero(coded.counts()).tolist()
    if len(used) > 20 * most:  # too many to be spellings of few enough groups
        raise too_many(column.title, len(used))
    names = names_of([coded.values[i] for i in used])
    spellings: dict[str, list[str]] = {}
    for name in filter(None, names):
        spellings.setdefault(fold(name), []).append(name)
    shown = {key: min(each, key=lambda s: (s.isupper(), s.islower(), s)) for key, each in spellings.items()}
    order = list(shown) if coded.ordered else sorted(shown, key=_natural)
    position = {key: i for i, key in enumerate(order)}
    places = {i: position[fold(name)] for i, name in zip(used, names, strict=True) if name}
    if len(order) > most:
        raise too_many(column.title, len(order))
    found = _placed(coded, [shown[key] for key in order], places, len(places) < len(used))
    if not coded.ordered or len(coded.values) > faults.MAX_GROUPS:
        return found
    declared = {fold(name): shown.get(fold(name), name) for name in names_of(coded.values) if name}
    return replace(found, declared=tuple((declared | shown).values()))


def regroup(column: Column, coded: Coded, labels: Sequence[str], places: dict[int, int], any_missing: bool) -> Grouping:
    """The grouping in which each coded value goes to its place among `labels`, or else is missing."""
    if len(labels) > faults.MAX_GROUPS:
        raise faults.too_many_groups(column.title, len(labels))
    return _placed(coded, labels, places, any_missing)


def _placed(coded: Coded, labels: Sequence[str], places: dict[int, int], any_missing: bool) -> Grouping:
    table = np.full(len(coded.values), len(labels), np.int32)
    table[list(places)] = list(places.values())
    return Grouping(_with_missing(labels, any_missing), table.take(coded.codes))


def _with_missing(labels: Sequence[str], any_missing: bool) -> tuple[str, ...]:
    return (*labels, MISSING_GROUP) if any_missing else tuple(labels)


def names_of(values: list[Any]) -> list[str | None]:
    """Labels for the values. Among codes such as EU and APAC, NA is a region and not a missing value."""
    names = [None if name == MISSING_GROUP else name for name in map(label, values)]
    if any(names) and all(re.fullmatch("[A-Z]{2,5}", name) for name in names if name):
        return ["NA" if isinstance(v, str) and v.strip() == "NA" else n for v, n in zip(values, names, strict=True)]
    return names


def _natural(text: str) -> tuple[Any, ...]:
    """A key that puts -2 before -1 and A2 before A10."""
    if looks_numeric(text) and "%" not in text:
        return 0, float(text), text
    return 1, [part.zfill(20) if part.isdigit() else part for part in re.split(r"([0-9]+)", text)], text


def _plain(column: Column) -> Column:
    holds_objects = isinstance(column.cells, np.ndarray) and column.cells.dtype.kind == "O"
    return replace(column, cells=distinct(column)) if holds_objects else column


def numbers_in(column: Column, mark: str | None) -> Floats | Ints | None:
    """The column's numbers, if that is what it holds."""
    cells, mark = _plain(column).cells, None if column.mixed else mark
    if isinstance(cells, np.ndarray):
        return cells if cells.dtype.kind in "iuf" else None
    if isinstance(cells, Coded):
        return None if cells.categorical or bool in map(type, cells.values) else as_numbers(cells)
    if not column.untyped:
        return None
    from cutline.data import numerals

    mark = mark or numerals.shown_mark(cells[:100]) or "."
    for text in (cells[:100], cells):  # the first rows rule most text out cheaply
        if text.str.contains(_CODE).any() or (found := numerals.try_parse(text, mark)).has_nulls():
            return None
    return found.to_numpy()


def _has_many(numbers: Floats | Ints) -> bool:
    samples = (numbers[:: len(numbers) // 1_000 + 1], numbers)
    return any(np.isfinite(np.unique(sample)).sum() > MAX_UNBANDED for sample in samples)


def _bands(numbers: Floats | Ints, edges: Sequence[float]) -> Grouping:
    codes = np.zeros(len(numbers), np.int32)

    def place(rows: slice) -> None:
        for edge in edges:
            codes[rows] += numbers[rows] >= edge

    in_blocks(place, len(numbers))
    absent = np.isnan(numbers)
    codes[absent] = len(edges) + 1
    return Grouping(band_labels(edges, any_missing=bool(absent.any())), codes)


def band_labels(edges: Sequence[float], *, any_missing: bool) -> tuple[str, ...]:
    texts = [f"{edge:,}".removesuffix(".0") if edge >= 1e4 else label(edge) for edge in edges]
    between = (f"{low} to under {high}" for low, high in pairwise(texts))
    return _with_missing([f"under {texts[0]}", *between, f"{texts[-1]} and over"], any_missing)


def edges_in(labels: Sequence[str]) -> tuple[float, ...]:
    """The edges that `band_labels` made these from, or none if they are other labels.

    >>> edges_in(["under 2.5", "2.5 to under 12,000", "12,000 and over"]), edges_in(["under 18", "adult"])
    ((2.5, 12000.0), ())
    """
    number = r"(-?[\d,.]+(?:e[-+]?\d+)?)"
    band = re.compile(rf"under {number}|{number} to under {number}|{number} and over")
    found = [band.fullmatch(own_label(text)) for text in labels if text not in (MISSING_GROUP, OTHER_GROUP)]
    ends = {float(end.replace(",", "")) for each in found if each for end in each.groups() if end}
    return tuple(sorted(ends)) if all(found) else ()
