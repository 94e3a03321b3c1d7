"""The what-if as live formulas: a profit is its line's counts and amounts, times the assumptions in named cells."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name

from cutline.core import formatting
from cutline.core.metric import Counts, find_metric
from cutline.core.payoff import CELLS
from cutline.render.palette import INK, PENS
from cutline.render.section import Cell
from cutline.render.what_if import Input, MoneyLimit, Reading, Stops, WhatIf
from cutline.render.workbook.charts import Axis, Series, Stroke, scatter
from cutline.render.workbook.numbers import NumberFormat, formats_of, number_in
from cutline.render.workbook.sheet import Book, Entry, Sheet

_AS_EVALUATED = "as_evaluated"
"""The name of the condition that no assumption has been changed."""
_STATES = (
    "These are the assumptions that were evaluated.",
    "An assumption has been changed. The verdict and the sections do not follow it.",
    "An assumption is not a number, so the profits are wrong. Fill it in.",
)


@dataclass(frozen=True)
class _Pricing:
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
            f"{'-' if each.sign < 0 else '+'}{name}*{self.at(f'{cell} amount' if each.of else cell)}"
            for name, each in zip(self.names, self.what_if.inputs, strict=True)
            for cell in each.cells
            if cell in cells
        )
        return "".join(terms).removeprefix("+")

    def profit(self, stops: Stops, stop: int) -> float:
        """As evaluated."""

        def earned(each: Input, cell: str) -> float:
            return each.sign * each.value * (stops.amounts if each.of else stops.counts)[cell][stop]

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
        return Entry(word, formula=f'=IF({_AS_EVALUATED},"{word}",IF(AND({held}),"yes","no"))')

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
            columns[cell] = _figures(cells[cell], formatting.count)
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


def write_strategy(book: Book, sheet: Sheet, what_if: WhatIf) -> None:
    """Fills this sheet and, where there are cutoffs to choose from, adds one with all of them."""
    pricing = _Pricing(what_if)
    if any(each.value for each in what_if.inputs):
        sheet.paragraph("Change the shaded cells, and every profit here follows.", "lead")
    else:
        sheet.paragraph(
            "Nothing is priced yet. Put what each case earns in the shaded cells, a loss as negative.", "lead"
        )
    sheet.paragraph(_caveats(what_if), "note")
    _write_inputs(sheet, pricing)
    stated = [line for stops in what_if.models for line in pricing.lines(stops, [stops.start])]
    stated += pricing.lines(what_if.rule, [0]) if what_if.rule else []
    choosing = [stops for stops in what_if.models if stops.cutoffs]
    sheet.gap()
    sheet.paragraph("At the decisions that were evaluated", "strong")
    pricing.write(sheet, stated)
    if choosing:
        every = book.add_sheet("All cutoffs")
        firsts = _write_every_stop(every, pricing, choosing)
        best = _write_best(sheet, pricing, every, choosing, firsts)
        _write_chart(sheet, pricing, every, choosing, firsts, best)
    for stops in sorted(choosing, key=lambda stops: stops is not what_if.models[what_if.lead]):
        if stops.lines:
            _write_lines(sheet, pricing, stops)


def _caveats(what_if: WhatIf) -> str:
    said = []
    if what_if.models[0].cutoffs:
        said.append(
            "These are apparent figures for these rows, with money rounded where it would single out a case. A cutoff "
            "picked by looking at them should do a little worse on new rows."
        )
    if what_if.models[0].unlabelled_passed:
        said.append("Rows with no outcome earn nothing here, and cutoffs with too few outcomes are left out.")
    if what_if.real_shares:
        said.append("Counts and money are restated for the prevalence.")
    if any(each.average for each in what_if.inputs):
        said.append("Each loan keeps its own terms, and its money moves in proportion to the average rate.")
    if what_if.rule:
        said.append(f"The advice is {what_if.rule.label}; every other line is one cutoff alone.")
    return " ".join(said)


def _write_inputs(sheet: Sheet, pricing: _Pricing) -> None:
    inputs, lines = pricing.what_if.inputs, []
    for each in inputs:
        shown = NumberFormat(2, "%") if each.percent else None
        unit = f"of {each.of}" if each.percent else f"times {each.of}" if each.of else "for each"
        lines.append(
            [Entry(each.label), Entry(each.value, shown, ("input",)), Entry(each.value, shown, ("note",)), Entry(unit)]
        )
    sheet.gap()
    first = sheet.table(["assumption", "value", "as evaluated", ""], lines, [True, False, False, True])
    own, workbook, last = quote_sheetname(sheet.name), sheet.book.workbook, first + len(inputs)
    for row, name in enumerate(pricing.names, first + 1):
        workbook.define_name(name, f"={own}!$B${row}")
    values, evaluated = (f"{own}!${column}${first + 1}:${column}${last}" for column in "BC")
    workbook.define_name(_AS_EVALUATED, f"=SUMPRODUCT(--({values}<>{evaluated}))=0")
    check = {"validate": "decimal", "criteria": "between", "minimum": -1e30, "maximum": 1e30}
    sheet.worksheet.data_validation(first, 1, last - 1, 1, check | {"error_message": "Give a number, such as 45%."})
    same, changed, broken = _STATES
    state = f'=IF(COUNT({values})<{len(inputs)},"{broken}",IF({_AS_EVALUATED},"{same}","{changed}"))'
    sheet.message(Entry(same, looks=("wary",), formula=state))


def _write_every_stop(sheet: Sheet, pricing: _Pricing, models: Sequence[Stops]) -> list[int]:
    """Returns each model's first row. Under limits, a last column has the profits among which the best is sought."""
    lines: list[list[Entry]] = []
    starts = []
    for stops in models:
        starts.append(len(lines))
        lines += pricing.lines(stops, range(len(stops.allowed)))
    for line in lines if pricing.limited else ():
        profit, allowed = line[pricing.place("profit")], line[pricing.place("allowed")]
        formula = f'=IF({pricing.at("allowed")}="yes",{pricing.at("profit")},"")'
        line.append(profit._replace(value=profit.value if allowed.value == "yes" else None, formula=formula))
    sheet.paragraph("Each profit follows the assumptions on the sheet Strategy.", "note")
    sheet.print_only_the_top()
    sheet.gap()
    first = pricing.write(sheet, lines, *(["profit within limits"] if pricing.limited else []))
    return [first + start for start in starts]


def _write_best(sheet: Sheet, pricing: _Pricing, every: Sheet, models: Sequence[Stops], firsts: Sequence[int]) -> int:
    """Each model's most profitable stop, looked up among all of them. Returns the first row."""
    lines = [_best_line(pricing, every.name, stops, first) for stops, first in zip(models, firsts, strict=True)]
    sheet.gap()
    sheet.paragraph(f"At the most profitable cutoff{' within the limits' if pricing.limited else ''}", "strong")
    return pricing.write(sheet, lines)


def _best_line(pricing: _Pricing, every: str, stops: Stops, first: int) -> list[Entry]:
    def column(place: int) -> str:
        letter = xl_col_to_name(place)
        return f"{quote_sheetname(every)}!${letter}${first + 1}:${letter}${first + len(stops.allowed)}"

    candidates = column(len(pricing.columns) if pricing.limited else pricing.place("profit"))
    sought = f"MATCH(MAX({candidates}),{candidates},0)"
    sought = f"IF(SUMSQ({','.join(pricing.names)})=0,NA(),{sought})"
    best = stops.best
    if best is not None:  # rounded amounts could hide it
        sought = f"IF({_AS_EVALUATED},{best + 1},{sought})"
    elif any(each.value for each in pricing.what_if.inputs):
        allowed = np.flatnonzero(stops.allowed).tolist()
        best = max(allowed, key=lambda stop: pricing.profit(stops, stop), default=None)
    name, *found = pricing.lines(stops, [stops.start if best is None else best])[0]
    looked_up = (
        Entry(
            formatting.UNDEFINED if best is None else entry.value,
            entry.shown,
            formula=f'=IFERROR(INDEX({column(place)},{sought}),"{formatting.UNDEFINED}")',
        )
        for place, entry in enumerate(found, 1)
    )
    return [name, *looked_up]


def _write_chart(
    sheet: Sheet, pricing: _Pricing, every: Sheet, models: Sequence[Stops], firsts: Sequence[int], best: int
) -> None:
    what_if, series = pricing.what_if, []
    across, up = pricing.place(what_if.axis.metric), pricing.place("profit")
    percent = find_metric(what_if.axis.metric).percent
    drawn = sorted(zip(models, firsts, strict=True), key=lambda each: each[0] is not what_if.models[what_if.lead])
    for stops, first in drawn[: len(PENS)]:
        inside = _in_window(pricing, stops)
        x, y = ([every.name, first + inside[0], column, first + inside[-1], column] for column in (across, up))
        series.append(Series([every.name, first, 0], x, y, Stroke(stops.colour)))
    for place, stops in enumerate(models):
        if stops is drawn[0][0]:
            x, y = ([sheet.name, best + place, column, best + place, column] for column in (across, up))
            series.append(Series([sheet.name, best - 2, 0], x, y, Stroke(INK, 0, dot=8)))
    axis = Axis(what_if.axis.label, percent, what_if.window or ((0, 1) if percent else None))
    sheet.chart(
        scatter(sheet.book.workbook, "Profit at each cutoff, under these assumptions", axis, Axis("profit"), series)
    )


def _in_window(pricing: _Pricing, stops: Stops) -> list[int]:
    """The stops that matter, since the others would set the scale of the profit."""
    every, place = list(range(len(stops.allowed))), pricing.place(pricing.what_if.axis.metric)
    low, high = pricing.what_if.window or (-math.inf, math.inf)
    along = (float(line[place].value or 0) for line in pricing.lines(stops, every))
    return [stop for stop, at in enumerate(along) if low <= at <= high] or every


def _write_lines(sheet: Sheet, pricing: _Pricing, stops: Stops) -> None:
    which = sorted({*stops.lines, stops.start}.intersection(_in_window(pricing, stops)) | {stops.start})
    lines = pricing.lines(stops, which)
    own = which.index(stops.start)
    lines[own] = [entry._replace(looks=("chosen",)) for entry in lines[own]]
    sheet.gap()
    sheet.paragraph(f"Cutoffs of {stops.label}", "strong")
    pricing.write(sheet, lines)
