"""A table of cutoffs with live formulas: a profit is its line's counts and amounts, times the named assumptions."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike
from xlsxwriter.utility import xl_col_to_name

from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.metric import Counts, find_metric
from cutline.core.payoff import CELLS
from cutline.render.section import Cell
from cutline.render.what_if import Input, MoneyLimit, Reading, Stops, WhatIf
from cutline.render.workbook.numbers import NumberFormat, formats_of, number_in
from cutline.render.workbook.sheet import Entry, Sheet

AS_EVALUATED = "as_evaluated"
"""The name of the condition that no assumption has been changed."""
_NOISE = 4
"""The decimals beyond which a count that was restated and turned back is not exact."""


@dataclass(frozen=True)
class LiveTable:
    """The columns of a table of stops, and the formulas that refer to them."""

    what_if: WhatIf

    @cached_property
    def names(self) -> list[str]:
        """That of each input's cell."""
        names: list[str] = []
        for each in self.what_if.inputs:
            name = "_".join(re.findall("[a-z]+", each.label.lower()))
            while name in names or len(name) < 4:  # a short one could be a column's letters
                name += "_each"
            names.append(name)
        return names

    @cached_property
    def readings(self) -> list[Reading]:
        return list(dict.fromkeys([self.what_if.axis, *self.what_if.readings]))

    @cached_property
    def limited(self) -> bool:
        every = [*self.what_if.models, *filter(None, [self.what_if.rule])]
        return bool(self.what_if.limits) or not all(all(stops.allowed) for stops in every)

    @cached_property
    def columns(self) -> dict[str, str]:
        """The heading of each, by a key."""
        found = self.what_if
        events, others, flagged, passed = found.events, found.others, found.flagging.done, found.passing.done
        cells = {"tp": f"{events} {flagged}", "fp": f"{others} {flagged}"}
        cells |= {"fn": f"{events} {passed}", "tn": f"{others} {passed}"}
        columns = {"model": "model", "cutoff": "cutoff", "profit": "profit"}
        if not found.models[0].cutoffs:
            del columns["cutoff"]
        if self.limited:
            columns["allowed"] = "meets limits"
        columns |= {reading.metric: reading.label for reading in self.readings} | cells
        for each in found.inputs:
            base = "money / average rate" if each.average else each.of
            columns |= {f"{cell} amount": f"{cells[cell]}: {base}" for cell in each.cells if base}
        if found.models[0].exposure:
            columns["exposure"] = f"exposure {passed}"
        return columns

    def place(self, key: str) -> int:
        return list(self.columns).index(key)

    def at(self, key: str) -> str:
        """The cell of the same line."""
        return f"{xl_col_to_name(self.place(key))}{{row}}"

    def money(self, cells: Iterable[str]) -> str:
        """The formula for what these cells earn."""
        terms = (
            f"{'-' if each.sign < 0 else '+'}{name}*{self._base(each, cell)}"
            for name, each in zip(self.names, self.what_if.inputs, strict=True)
            for cell in each.cells
            if cell in cells
        )
        return "".join(terms).removeprefix("+")

    def _base(self, each: Input, cell: str) -> str:
        """What an assumption multiplies. The counts that are shown are real, so a prevalence restates them here."""
        if each.of:
            return self.at(f"{cell} amount")
        share = self.what_if.real_shares.get(cell)
        return f"{self.at(cell)}/{share!r}" if share else self.at(cell)

    def _real(self, counts: ArrayLike, cell: str) -> Floats:
        share = self.what_if.real_shares.get(cell)
        return np.round(np.multiply(counts, share), _NOISE) if share else np.asarray(counts, float)

    def profit(self, stops: Stops, stop: int) -> float:
        """As evaluated."""

        def earned(each: Input, cell: str) -> float:
            if each.of:
                return each.sign * each.value * stops.amounts[cell][stop]
            real = float(self._real(stops.counts[cell][stop], cell))
            return each.sign * each.value * real / self.what_if.real_shares.get(cell, 1)

        return sum(earned(each, cell) for each in self.what_if.inputs for cell in each.cells) - stops.cost

    @cached_property
    def money_format(self) -> NumberFormat:
        largest = max(abs(self.profit(stops, end)) for stops in self.what_if.models for end in (0, stops.start, -1))
        return NumberFormat(2 if 0 < largest < 1000 else 0)

    def holds(self, limit: MoneyLimit) -> str:
        if limit.metric == "profit":
            return f"{self.at('profit')}{limit.sign}{limit.bound!r}"
        return f"IFERROR(-({self.money(['fn'])})/{self.at('exposure')}{limit.sign}{limit.bound!r},FALSE)"

    def allowed(self, stops: Stops, stop: int) -> Entry:
        """As evaluated, the result's own judgement stands, which rounded amounts could upset."""
        word = "yes" if stops.allowed[stop] else "no"
        if not self.what_if.limits or not (stops.otherwise_allowed or stops.allowed)[stop]:
            return Entry(word)
        held = ",".join(map(self.holds, self.what_if.limits))
        return Entry(word, formula=f'=IF({AS_EVALUATED},"{word}",IF(AND({held}),"yes","no"))')

    def lines(self, stops: Stops, which: Sequence[int]) -> list[list[Entry]]:
        def picked(values: Sequence[float] | None) -> np.ndarray:
            return np.array(values, float)[list(which)] if values else np.zeros(len(which))

        cells = {cell: picked(stops.counts[cell]) for cell in CELLS}
        flagged, passed = picked(stops.unlabelled_flagged), picked(stops.unlabelled_passed)
        counts = Counts(**cells, unlabelled_flagged=flagged, unlabelled_passed=passed)
        formula = f"={self.money(CELLS)}" + (f"-{stops.cost!r}" if stops.cost else "")
        columns = {
            "model": [Entry(stops.label)] * len(which),
            "cutoff": [_cutoff(stops, stop) for stop in which],
            "profit": [Entry(self.profit(stops, stop), self.money_format, formula=formula) for stop in which],
            "allowed": [self.allowed(stops, stop) for stop in which],
            "exposure": _figures(picked(stops.exposure), formatting.money),
        }
        for metric in (find_metric(reading.metric) for reading in self.readings):
            columns[metric.name] = _figures(metric(counts), formatting.percent if metric.percent else formatting.count)
        for cell in CELLS:
            columns[cell] = _figures(self._real(cells[cell], cell), formatting.count)
            columns[f"{cell} amount"] = _figures(picked(stops.amounts.get(cell)), formatting.money)
        return [list(line) for line in zip(*(columns[key] for key in self.columns), strict=True)]

    def write(self, sheet: Sheet, lines: Sequence[Sequence[Entry]], *more: str) -> int:
        worded = [key in ("model", "allowed") for key in (*self.columns, *more)]
        return sheet.table([*self.columns.values(), *more], lines, worded)


def _figures(values: np.ndarray, style: formatting.Style) -> list[Entry]:
    cells = [Cell(style(value), value=value) for value in values.tolist()]
    formats = zip(cells, formats_of(cells), strict=True)
    return [Entry(number_in(cell), shown) if shown else Entry(cell.text) for cell, shown in formats]


def _cutoff(stops: Stops, stop: int) -> Entry:
    """A number, unless it is a rating's level or there is none."""
    text = stops.cutoffs[stop] if stops.cutoffs else ""
    return Entry(text if text in ("", "none") or stops.upward != "more" else float(text))
