"""The sheet Strategy: the assumptions that a reader may change, and the tables and the chart that follow them."""

import math
from collections.abc import Sequence

import numpy as np
from xlsxwriter.utility import quote_sheetname, xl_col_to_name

from cutline.core import formatting
from cutline.core.metric import find_metric
from cutline.render.palette import INK, PENS
from cutline.render.what_if import Stops, WhatIf
from cutline.render.workbook.charts import Axis, Series, Stroke, scatter
from cutline.render.workbook.live_table import AS_EVALUATED, LiveTable
from cutline.render.workbook.numbers import NumberFormat
from cutline.render.workbook.sheet import Book, Entry, Sheet

_STATES = (
    "These are the assumptions that were evaluated.",
    "An assumption has been changed. The verdict and the sections do not follow it.",
    "An assumption is not a number, so the profits are wrong. Fill it in.",
)


def write_strategy(book: Book, sheet: Sheet, what_if: WhatIf) -> None:
    """Fills this sheet and, where there are cutoffs to choose from, adds one with all of them."""
    table = LiveTable(what_if)
    if any(each.value for each in what_if.inputs):
        sheet.paragraph("Change the shaded cells, and every profit here follows.", "lead")
    else:
        sheet.paragraph(
            "Nothing is priced yet. Put what each case earns in the shaded cells, a loss as negative.", "lead"
        )
    sheet.paragraph(_caveats(what_if), "note")
    _write_inputs(sheet, table)
    stated = [line for stops in what_if.models for line in table.lines(stops, [stops.start])]
    stated += table.lines(what_if.rule, [0]) if what_if.rule else []
    choosing = [stops for stops in what_if.models if stops.cutoffs]
    sheet.gap()
    sheet.paragraph("At the decisions that were evaluated", "strong")
    table.write(sheet, stated)
    if choosing:
        every = book.add_sheet("All cutoffs")
        firsts = _write_every_stop(every, table, choosing)
        best = _write_best(sheet, table, every, choosing, firsts)
        _write_chart(sheet, table, every, choosing, firsts, best)
    for stops in sorted(choosing, key=lambda stops: stops is not what_if.models[what_if.lead]):
        if stops.lines:
            _write_lines(sheet, table, stops)


def _caveats(what_if: WhatIf) -> str:
    said = [what_if.caveats]
    if what_if.models[0].unlabelled_passed:
        said.append("Rows with no outcome earn nothing here, and cutoffs with too few outcomes are left out.")
    if what_if.rule:
        said.append(f"The advice is {what_if.rule.label}; every other line is one cutoff alone.")
    return " ".join(said).strip()


def _write_inputs(sheet: Sheet, table: LiveTable) -> None:
    inputs, lines = table.what_if.inputs, []
    for each in inputs:
        shown = NumberFormat(2, "%") if each.percent else None
        unit = f"of {each.of}" if each.percent else f"times {each.of}" if each.of else "for each"
        lines.append(
            [Entry(each.label), Entry(each.value, shown, ("input",)), Entry(each.value, shown, ("note",)), Entry(unit)]
        )
    sheet.gap()
    first = sheet.table(["assumption", "value", "as evaluated", ""], lines, [True, False, False, True])
    own, workbook, last = quote_sheetname(sheet.name), sheet.book.workbook, first + len(inputs)
    for row, name in enumerate(table.names, first + 1):
        workbook.define_name(name, f"={own}!$B${row}")
    values, evaluated = (f"{own}!${column}${first + 1}:${column}${last}" for column in "BC")
    workbook.define_name(AS_EVALUATED, f"=SUMPRODUCT(--({values}<>{evaluated}))=0")
    check = {"validate": "decimal", "criteria": "between", "minimum": -1e30, "maximum": 1e30}
    sheet.worksheet.data_validation(first, 1, last - 1, 1, check | {"error_message": "Give a number, such as 45%."})
    same, changed, broken = _STATES
    state = f'=IF(COUNT({values})<{len(inputs)},"{broken}",IF({AS_EVALUATED},"{same}","{changed}"))'
    sheet.message(Entry(same, looks=("wary",), formula=state))


def _write_every_stop(sheet: Sheet, table: LiveTable, models: Sequence[Stops]) -> list[int]:
    """Returns each model's first row. Under limits, a last column has the profits among which the best is sought."""
    lines: list[list[Entry]] = []
    starts = []
    for stops in models:
        starts.append(len(lines))
        lines += table.lines(stops, range(len(stops.allowed)))
    for line in lines if table.limited else ():
        profit, allowed = line[table.place("profit")], line[table.place("allowed")]
        formula = f'=IF({table.at("allowed")}="yes",{table.at("profit")},"")'
        line.append(profit._replace(value=profit.value if allowed.value == "yes" else None, formula=formula))
    sheet.paragraph("Each profit follows the assumptions on the sheet Strategy.", "note")
    sheet.print_only_the_top()
    sheet.gap()
    first = table.write(sheet, lines, *(["profit within limits"] if table.limited else []))
    return [first + start for start in starts]


def _write_best(sheet: Sheet, table: LiveTable, every: Sheet, models: Sequence[Stops], firsts: Sequence[int]) -> int:
    """Each model's most profitable stop, looked up among all of them. Returns the first row."""
    lines = [_best_line(table, every.name, stops, first) for stops, first in zip(models, firsts, strict=True)]
    sheet.gap()
    sheet.paragraph(f"At the most profitable cutoff{' within the limits' if table.limited else ''}", "strong")
    return table.write(sheet, lines)


def _best_line(table: LiveTable, every: str, stops: Stops, first: int) -> list[Entry]:
    def column(place: int) -> str:
        letter = xl_col_to_name(place)
        return f"{quote_sheetname(every)}!${letter}${first + 1}:${letter}${first + len(stops.allowed)}"

    candidates = column(len(table.columns) if table.limited else table.place("profit"))
    sought = f"MATCH(MAX({candidates}),{candidates},0)"
    sought = f"IF(SUMSQ({','.join(table.names)})=0,NA(),{sought})"
    best = stops.best
    if best is not None:  # rounded amounts could hide it
        sought = f"IF({AS_EVALUATED},{best + 1},{sought})"
    elif any(each.value for each in table.what_if.inputs):
        allowed = np.flatnonzero(stops.allowed).tolist()
        best = max(allowed, key=lambda stop: table.profit(stops, stop), default=None)
    name, *found = table.lines(stops, [stops.start if best is None else best])[0]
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
    sheet: Sheet, table: LiveTable, every: Sheet, models: Sequence[Stops], firsts: Sequence[int], best: int
) -> None:
    what_if, series = table.what_if, []
    across, up = table.place(what_if.axis.metric), table.place("profit")
    percent = find_metric(what_if.axis.metric).percent
    drawn = sorted(zip(models, firsts, strict=True), key=lambda each: each[0] is not what_if.models[what_if.lead])
    for stops, first in drawn[: len(PENS)]:
        inside = _in_window(table, stops)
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


def _in_window(table: LiveTable, stops: Stops) -> list[int]:
    """The stops that matter, since the others would set the scale of the profit."""
    every, place = list(range(len(stops.allowed))), table.place(table.what_if.axis.metric)
    low, high = table.what_if.window or (-math.inf, math.inf)
    along = (float(line[place].value or 0) for line in table.lines(stops, every))
    return [stop for stop, at in enumerate(along) if low <= at <= high] or every


def _write_lines(sheet: Sheet, table: LiveTable, stops: Stops) -> None:
    which = sorted({*stops.lines, stops.start}.intersection(_in_window(table, stops)) | {stops.start})
    lines = table.lines(stops, which)
    own = which.index(stops.start)
    lines[own] = [entry._replace(looks=("chosen",)) for entry in lines[own]]
    sheet.gap()
    sheet.paragraph(f"Cutoffs of {stops.label}", "strong")
    table.write(sheet, lines)
