"""Which rows a condition picks, before any of them is checked.

Each column is turned into numbers, with NaN for what is missing, so that one set of comparisons serves arrays and
engines. Cells that are not numbers get theirs from a vocabulary, which is read once for the whole table.
"""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import numpy as np

from cutline.core import condition, condition_parser, expression
from cutline.core.arrays import Bools, Floats
from cutline.core.condition import AmongLabels, AmongNumbers, Comparison, DateComparison, Missing, Test, Truth
from cutline.core.errors import InputError
from cutline.core.parsing import label_key, quoted, unknown
from cutline.core.rows import LeftOut
from cutline.core.settings import Settings
from cutline.data import codes, dates, faults, groups
from cutline.data.column import Coded, Column, Table
from cutline.data.distinct import cell, distinct, label, text_of
from cutline.data.numbers import lenient_numbers, texts_among

_FAR = 2.0**900  # labels that are compared with another column's get multiples of this, which no amount equals


class Use(NamedTuple):
    """A column, and what a test makes of it."""

    column: str
    kind: Literal["label", "date", "number", "number or date", "number or label", "presence"]

    @property
    def takes_numbers(self) -> bool:
        return self.kind not in ("label", "date")

    @property
    def takes_dates(self) -> bool:
        return self.kind.endswith("date")


class Cells(NamedTuple):
    """A column's numbers, and the text of the cells that hold none."""

    numbers: Floats
    others: Bools | None = None
    coded: Coded | None = None

    @property
    def vocabulary(self) -> set[str | None]:
        return {self.coded.values[at] for at in np.flatnonzero(self.coded.counts())} if self.coded else set()


class Reading(NamedTuple):
    """A column as numbers: arrays, or an engine's expressions."""

    values: Any
    unread: Any
    """Where a cell holds something that is neither missing nor what the test takes."""
    float32: bool = False


class Operations(NamedTuple):
    """What arrays and engines spell differently."""

    is_nan: Callable[[Any], Any]
    is_finite: Callable[[Any], Any]
    is_in: Callable[[Any, list[float]], Any]
    arithmetic: expression.Functions


_ON_ARRAYS = Operations(np.isnan, np.isfinite, np.isin, {"/": lambda a, b: a / np.where(b == 0, np.nan, b)})
Meanings = Mapping[str | None, float]


class Sides(NamedTuple):
    """The rows that count, and those behind each field of `LeftOut`: arrays, or an engine's expressions."""

    picked: Any
    left_out: tuple[Any, ...]
    undecided: Any
    """Under either condition."""


@dataclass(frozen=True)
class Picker:
    """The rows on which `where` is true and `holdout_where` is false."""

    settings: Settings
    numeric: Collection[str] = ()
    """The columns that other settings take as numbers."""

    @property
    def tests(self) -> list[Test]:
        texts = filter(None, (self.settings.where, self.settings.holdout_where))
        return [test for text in texts for test in condition.tests_in(condition_parser.parse(text))]

    @property
    def uses(self) -> list[Use]:
        return list(dict.fromkeys(use for test in self.tests for use in self._uses(test)))

    def _uses(self, test: Test) -> list[Use]:
        match test:
            case Comparison(symbol, str(left), str(right)):
                return [Use(name, "number or label" if symbol == "=" else "number or date") for name in (left, right)]
            case Comparison() | AmongNumbers():
                return [Use(name, "number") for name in condition.columns_in(test)]
            case Missing(column):
                return [Use(column, "number" if column in self.numeric else "presence")]
        return [Use(test.column, "date" if isinstance(test, DateComparison) else "label")]

    def cells(self, table: Table, uses: Iterable[Use]) -> dict[Use, Cells]:
        def one(use: Use, column: Column) -> Cells:
            timed = isinstance(column.cells, np.ndarray) and column.cells.dtype.kind == "M"
            if use.takes_numbers and not timed:
                mark = self.settings.decimal or table.decimal or self._mark(table, use)
                numbers, others = lenient_numbers(column, mark or ".")
                numbers = codes.blanked(numbers, codes.declared(self.settings, use.column))
                if others is None:
                    return Cells(numbers)
                column = column.take(others)
            else:
                numbers, others = np.full(len(column.cells), np.nan), None
            coded = dates.distinct_days(column) if timed or use.takes_dates else distinct(column)
            return Cells(numbers, others, Coded(list(map(text_of, coded.values)), coded.codes))

        return {use: one(use, table.columns[use.column]) for use in uses}

    def _mark(self, table: Table, use: Use) -> str | None:
        """The decimal mark that the column shows, or else the table's other numbers."""
        if not (own := texts_among({use.column: table.columns[use.column]})):
            return None
        from cutline.data import numerals

        others = {name: table.columns[name] for name in self.numeric if name in table.columns}
        if found := numerals.found_mark(texts_among(others)) or numerals.found_mark(own):
            return found
        return numerals.settle_mark(own, table.point_is_usual) if use.kind in ("number", "number or date") else None

    def meanings(self, vocabularies: Mapping[Use, Collection[str | None]]) -> dict[Use, Meanings]:
        """The number for each text that can be read. Refuses a label that its column never holds."""
        shared: dict[str, float] = {}
        found: dict[Use, Meanings] = {}
        for use, vocabulary in vocabularies.items():
            texts = list(vocabulary)
            names = dict(zip(texts, groups.names_of(texts), strict=True))
            keys = {text: label_key(name) for text, name in names.items() if name}
            known: Mapping[str | None, float]
            if use.takes_dates:
                known = dates.day_numbers(f"The column {quoted(use.column)}", texts, self.settings.date_order)
            elif use.kind == "label":
                self._check_labels(use.column, {keys[text]: name for text, name in names.items() if name})
                places = {key: at for at, key in enumerate(self._labels(use.column))}
                known = {text: places.get(key, -1) for text, key in keys.items()}
            elif use.kind == "presence":
                known = dict.fromkeys(keys, 0.0)
            else:
                known = {text: float(key) for text, key in keys.items() if key in ("0", "1")}
                if use.kind == "number or label":
                    rest = {text: key for text, key in keys.items() if text not in known}
                    known |= {text: shared.setdefault(key, _FAR * (len(shared) + 1)) for text, key in rest.items()}
                else:  # as in any column of numbers
                    known |= {text: np.nan for text, key in keys.items() if key == "none"}
            found[use] = {text: np.nan for text, name in names.items() if not name} | dict(known)
        return found

    def _labels(self, column: str) -> dict[str, str]:
        """The labels that the condition names in this column, by their keys."""
        named = (test.labels for test in self.tests if isinstance(test, AmongLabels) and test.column == column)
        return {_key(text): text for labels in named for text in labels}

    def _check_labels(self, column: str, held: Mapping[str, str]) -> None:
        for key, text in self._labels(column).items():
            if key in held or isinstance(self.settings.where, condition.Proven):
                continue
            if label(text) is None:
                raise InputError(
                    f"{quoted(text)} stands for a missing value, which equals nothing. Write "
                    f"{condition_parser.write_name(column)} is missing, or is not missing."
                )
            if not held:
                raise InputError(f"The column {quoted(column)} is empty, so it has no label {quoted(text)}.")
            raise unknown(f"label in the column {quoted(column)} called", text, sorted(held.values()))

    def sides(self, readings: Mapping[Use, Reading], operations: Operations = _ON_ARRAYS) -> Sides:
        texts = self.settings.where, self.settings.holdout_where
        where, held = (self.truth(text, readings, operations) if text else None for text in texts)
        if where is None:
            assert held is not None
            nobody = held.true & held.false
            where = Truth(~nobody, nobody)
        undecided = ~(where.true | where.false)
        if held is None:
            return Sides(where.true, (~where.true, undecided), undecided)
        unplaced = where.true & ~(held.true | held.false)
        left_out = ~where.true, undecided, where.true & held.true, unplaced
        return Sides(where.true & held.false, left_out, undecided | unplaced)

    def check(self, left_out: LeftOut, *, some: bool) -> None:
        """Refuse conditions that leave a side empty, given whether `some` rows count, or rows on neither side."""
        where, held = self.settings.where, self.settings.holdout_where
        if not (some or left_out.held_out or left_out.unplaced):
            raise faults.none_picked(where or "", left_out)
        if held and left_out.unplaced and self.settings.missing != "drop":
            raise faults.unplaced(held, left_out.unplaced)
        if held and not (some and left_out.held_out):
            raise faults.one_sided(held, every=not some, after_where=bool(where))

    def truth(self, text: str, readings: Mapping[Use, Reading], operations: Operations) -> Truth:
        def judge(test: Test) -> Truth:
            read = {use.column: readings[use] for use in self._uses(test)}
            values, unread, float32 = next(iter(read.values()))
            if isinstance(test, Comparison):
                holds, known = _compare(test, read, operations)
                return Truth(holds & known, ~holds & known)
            known = ~operations.is_nan(values)
            if isinstance(test, Missing):
                return Truth(~known & ~unread, known | unread)
            if isinstance(test, DateComparison):
                holds = condition.COMPARISONS[test.symbol](values, float(test.day))
            elif isinstance(test, AmongNumbers):  # text, such as 'open', is surely none of them
                holds, known = operations.is_in(values, codes.as_stored(test.numbers, float32=float32)), known | unread
            else:
                keys = list(self._labels(test.column))
                holds = operations.is_in(values, [float(keys.index(_key(text))) for text in test.labels])
            return Truth(holds & known, ~holds & known)

        with np.errstate(all="ignore"):
            return condition.apply(condition_parser.parse(text), judge)

    def pick(self, table: Table, meanings: Mapping[Use, Meanings] | None = None) -> tuple[Bools, LeftOut]:
        """The rows that count. A piece of a table needs the `meanings` of the whole."""
        cells = self.cells(table, self.uses)
        meanings = meanings or self.meanings({use: each.vocabulary for use, each in cells.items()})
        readings = {use: reading_of(each, meanings[use]) for use, each in cells.items()}
        picked, left_out, undecided = self.sides(readings)
        for use, reading in readings.items():
            if (faulty := reading.unread & undecided).any():
                column = table.columns[use.column]
                raise unreadable(use, *column.faulty(faulty), cell(column, int(faulty.argmax())))
        if not self.settings.count or self.settings.count not in table.columns:
            return picked, LeftOut(*(int(np.count_nonzero(rows)) for rows in left_out))
        (counted,) = self.cells(table, [Use(self.settings.count, "presence")]).values()
        counts = np.where(np.isfinite(counted.numbers) & (counted.numbers >= 0), counted.numbers, 1)
        return picked, LeftOut(*(int(counts[rows].sum(dtype=np.float64)) for rows in left_out))

    def picked(self, table: Table, meanings: Mapping[Use, Meanings] | None = None) -> Table:
        """The table with those rows alone, which messages still place where the user finds them."""
        rows, left_out = self.pick(table, meanings)
        return replace(table, columns={name: c.take(rows) for name, c in table.columns.items()}, left_out=left_out)


def reading_of(cells: Cells, meanings: Meanings) -> Reading:
    values, unread = cells.numbers.astype(np.float64, copy=bool(cells.coded)), np.zeros(len(cells.numbers), np.bool_)
    if cells.coded:
        rows, texts = slice(None) if cells.others is None else cells.others, cells.coded.values
        values[rows] = np.array([meanings.get(text, np.nan) for text in texts], np.float64)[cells.coded.codes]
        unread[rows] = np.array([text not in meanings for text in texts])[cells.coded.codes]
    return Reading(values, unread, cells.numbers.dtype == np.float32)


def unreadable(use: Use, title: str, count: int, place: str, value: object) -> InputError:
    if use.kind == "date":
        return faults.not_dates(title, count, place, str(value))
    return faults.not_comparable(title, use.kind, count, place, value)


def _key(text: str) -> str:
    return label_key(label(text) or text)


def _compare(test: Comparison, read: Mapping[str, Reading], operations: Operations) -> tuple[Any, Any]:
    """Where the comparison holds, and where both its sides have a value."""
    columns, sides, known = {name: reading.values for name, reading in read.items()}, [], []
    float32 = isinstance(test.left, str) and read[test.left].float32
    for side in (test.left, test.right):
        if isinstance(side, float):
            sides += codes.as_stored((side,), float32=float32)
        else:
            sides.append(value := expression.apply(side, columns, operations.arithmetic))
            known.append(~operations.is_nan(value) if isinstance(side, str) else operations.is_finite(value))
    return condition.COMPARISONS[test.symbol](*sides), known[0] & known[-1] if known[1:] else known[0]
