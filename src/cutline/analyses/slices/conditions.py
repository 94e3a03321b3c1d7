"""Inputs coded as small integers, the conditions on each, and how those are written for `where` and for readers."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.cases import Cases
from cutline.core.condition import days_in
from cutline.core.input_sums import bin_codes
from cutline.core.inputs import InputColumn, write_comparison, write_label
from cutline.core.parsing import fold, quoted
from cutline.core.privacy import APART
from cutline.core.quantile_edges import input_edges
from cutline.core.rows import MISSING_GROUP, Grouping

MOST_NAMED_LABELS = 100
"""Of one input. Rarer labels are in no condition."""
_LONGEST_LABEL = 100
_QUINTILES = np.array([0.2, 0.4, 0.6, 0.8])
_FEW_EDGES = 8
_CASES_FOR_FINE_EDGES = 1_000
"""With fewer, an edge that must lie near its quantile could be one case's own value."""
_SAME_AS = {"true": "1", "false": "0"}


@dataclass(frozen=True, eq=False)
class CodedInput:
    name: str
    column: InputColumn
    encode: Callable[[Any], Ints]
    """Gives the codes of any of the input's rows."""
    codes: Ints
    """For each row. The last of the `size` codes stands for a missing value."""
    size: int
    has_missing: bool
    conditions: list["Condition"] = field(default_factory=list)

    def codes_in(self, cases: Cases) -> Ints:
        column = cases.inputs[self.name]
        return self.codes if column is self.column else self.encode(column)

    def add(self, codes: Bools, text: str, phrase: str, *, fine: bool = False) -> None:
        self.conditions.append(Condition(self, codes, text, phrase, fine))


@dataclass(frozen=True, eq=False)
class Condition:
    """One test of one input."""

    input: CodedInput
    codes: Bools
    """Which of the input's codes meet it."""
    text: str
    """As `where` takes it."""
    phrase: str
    """What is said of the input, after "is"."""
    fine: bool
    """Whether its edge lies between the quintiles. An input with few edges has no such one."""

    @property
    def rows(self) -> Bools:
        return self.codes.take(self.input.codes)

    @property
    def takes_missing(self) -> bool:
        return bool(self.codes[-1])


Conditions = tuple[Condition, ...]
"""The one or two that make a slice."""


def coded(name: str, column: InputColumn, count: Floats | None, most_labels: int, rows_per_id: float) -> CodedInput:
    if isinstance(column, Grouping):
        found = _of_labels(name, column, count, most_labels)
    else:
        found = _of_numbers(name, column, count, rows_per_id)
    if found.has_missing:
        found.add(np.arange(found.size) == found.size - 1, write_label(name, MISSING_GROUP), "missing")
    return found


def _of_numbers(name: str, numbers: Floats, count: Floats | None, rows_per_id: float) -> CodedInput:
    missing = np.isnan(numbers)
    known = how_many(~missing, count)
    edges = input_edges(numbers, 20 if known / rows_per_id >= _CASES_FOR_FINE_EDGES else 5, count)
    encode = partial(bin_codes, edges=edges)
    codes = encode(numbers)
    under = np.array([how_many(codes <= at, count) for at in range(len(edges))]) / max(known, 1)
    coarse = range(len(edges)) if len(edges) <= _FEW_EDGES else under[:-1].searchsorted(_QUINTILES - 0.01).tolist()
    found = CodedInput(name, numbers, encode, codes, len(edges) + 2, bool(missing.any()))
    each = np.arange(found.size)
    for at, edge in enumerate(edges):
        lower, upper, fine = each <= at, (each > at) & (each <= len(edges)), at not in coarse
        found.add(lower, write_comparison(name, "<", edge), f"under {_number(edge)}", fine=fine)
        found.add(upper, write_comparison(name, ">=", edge), f"{_number(edge)} or more", fine=fine)
    return found


def _of_labels(name: str, grouping: Grouping, count: Floats | None, most: int) -> CodedInput:
    labels = grouping.labels
    sizes = np.bincount(grouping.codes, count, len(labels))
    usable = np.flatnonzero((sizes >= APART) & _can_be_named(labels))
    kept = usable[(-sizes[usable]).argsort(kind="stable")[:most]]
    places = np.full(len(labels), kept.size, np.uint8)
    places[kept] = np.arange(kept.size)
    has_missing = labels[-1] == MISSING_GROUP
    if has_missing:
        places[-1] = kept.size + 1

    def encode(some: Grouping) -> Ints:
        return places.take(some.codes)

    found = CodedInput(name, grouping, encode, encode(grouping), kept.size + 2, has_missing)
    for code, at in enumerate(kept.tolist()):
        found.add(np.arange(found.size) == code, write_label(name, labels[at]), quoted(labels[at]))
    return found


def _can_be_named(labels: Sequence[str]) -> Bools:
    """The labels that `where` tells from all the others. It reads '2024-07' as a month, and takes True for 1."""
    known = [label for label in labels if label != MISSING_GROUP]
    periods = {label: days for label in known if (days := days_in(label))}
    spans = sorted(periods.values())
    only_periods = len(periods) == len(known) and all(a[1] < b[0] for a, b in pairwise(spans))
    folded = set(map(fold, known))
    twins = {spelling for pair in _SAME_AS.items() if folded.issuperset(pair) for spelling in pair}
    refused = {MISSING_GROUP, *(() if only_periods else periods)}
    return np.array(
        [len(each) <= _LONGEST_LABEL and each not in refused and fold(each) not in twins for each in labels]
    )


def how_many(picked: Bools, count: Floats | None) -> float:
    return float(np.count_nonzero(picked) if count is None else count[picked].sum())


def rows_of(conditions: Conditions) -> Bools:
    return np.logical_and.reduce([each.rows for each in conditions])


def first_met(slices: Sequence[Conditions], cases: Cases) -> Ints:
    """For each row, the place of the first slice that describes it, or else one past the last."""
    first = np.full(cases.size, len(slices), np.uint8)
    for at in reversed(range(len(slices))):
        met = [each.codes.take(each.input.codes_in(cases)) for each in slices[at]]
        first[np.logical_and.reduce(met)] = at
    return first


def write(conditions: Conditions) -> str:
    return " and ".join(each.text for each in conditions)


def write_exactly(own: Conditions, earlier: Sequence[Conditions], where: str | None, *, every_row_seen: bool) -> str:
    """The condition that picks the slice's rows from the user's table: within `where`, and in no earlier slice."""
    parts = [f"({where})"] if where else []
    parts.append(write(own))
    for other in earlier:
        if any(_excludes(mine, theirs) for mine in own for theirs in other):
            continue
        rest = tuple(theirs for theirs in other if not any(_implies(mine, theirs) for mine in own))
        # A comparison with a missing value is undecided, and `not` leaves it so.
        known = {mine.input for mine in own if not mine.takes_missing}
        doubtful = dict.fromkeys(each.input for each in rest if not each.takes_missing and each.input not in known)
        blanks = [write_label(each.name, MISSING_GROUP) for each in doubtful if each.has_missing or not every_row_seen]
        outside = " or ".join([f"not ({write(rest)})", *blanks])
        parts.append(f"({outside})" if blanks else outside)
    return " and ".join(parts)


def _excludes(one: Condition, other: Condition) -> bool:
    return one.input is other.input and not (one.codes & other.codes).any()


def _implies(one: Condition, other: Condition) -> bool:
    return one.input is other.input and not (one.codes & ~other.codes).any()


def describe(conditions: Conditions) -> str:
    """In words, such as "limit is 50,000 or more and region is 'north'"."""
    return " and ".join(f"{coded.name} is {_phrase(own)}" for coded, own in by_input(conditions).items())


def by_input(conditions: Iterable[Condition]) -> dict[CodedInput, Conditions]:
    found: dict[CodedInput, Conditions] = {}
    for each in conditions:
        found[each.input] = (*found.get(each.input, ()), each)
    return found


def _phrase(conditions: Conditions) -> str:
    """For conditions on one input. A range that holds a single value is called by it."""
    column = conditions[0].input.column
    if not isinstance(column, Grouping):
        values = column[rows_of(conditions)]
        if values.min() == values.max():
            return _number(float(str(values[0])))
    return " but ".join(each.phrase for each in sorted(conditions, key=lambda each: each.codes[0]))


def _number(value: float) -> str:
    """Four digits get no comma, since they may be a year."""
    return format(value + 0.0, "," if abs(value) >= 1e4 else "").removesuffix(".0")
