"""A grid on a sheet, with real numbers, and each interval as two more columns."""

from collections.abc import Sequence

from cutline.core.estimate import Estimate
from cutline.render.section import Cell, Grid, Line
from cutline.render.workbook.numbers import NumberFormat, formats_of, number_in
from cutline.render.workbook.sheet import Entry, Sheet


def write_grid(sheet: Sheet, grid: Grid) -> None:
    rows = [_unmarked(line) for line in grid.lines]
    by_column = list(zip(*rows, strict=True))
    if grid.sideways:
        formats = list(zip(*map(formats_of, rows), strict=True))
    else:
        formats = [tuple(formats_of(cells)) for cells in by_column]
    headings, worded, columns = [], [], []
    for heading, words, cells, shown in zip(grid.headings, grid.worded, by_column, formats, strict=False):
        headings.append(heading)
        worded.append(words)
        columns.append([_entry(*each) for each in zip(cells, shown, grid.lines, strict=True)])
        if any(map(_interval_of, cells)):
            headings += [f"{heading} low".strip(), f"{heading} high".strip()]
            worded += [False, False]
            columns += map(list, zip(*map(_ends, cells, shown), strict=True))
    if grid.concerns:
        headings.append("concern")
        worded.append(True)
        columns.append([Entry("!" if line.concern else None, looks=("bad",)) for line in grid.lines])
    sheet.gap()
    sheet.paragraph(grid.title, "strong")
    sheet.table(headings, list(zip(*columns, strict=True)), worded)
    sheet.paragraph(grid.note, "note")


def _unmarked(line: Line) -> Sequence[Cell]:
    """A concern gets a column of its own, so that a label stays as it is in the data."""
    first, *others = line.cells
    return [first._replace(text=first.text.removesuffix(" !")), *others] if line.concern else line.cells


def _interval_of(cell: Cell) -> Estimate | None:
    return cell.value if cell.interval and isinstance(cell.value, Estimate) else None


def _entry(cell: Cell, shown: NumberFormat | None, line: Line) -> Entry:
    looks = (line.tone, cell.tone)
    if shown:
        return Entry(number_in(cell), shown, looks)
    unsplit = cell.interval and not _interval_of(cell)
    return Entry(f"{cell.text} ({cell.interval})" if unsplit else cell.text, looks=looks)


def _ends(cell: Cell, shown: NumberFormat | None) -> list[Entry]:
    """They may need more decimals than their value, as 99.9% to 100% does."""
    if (interval := _interval_of(cell)) is None:
        return [Entry(None), Entry(None)]
    low, _, high = cell.interval.removesuffix(" or more").partition(" to ")
    ends = [Cell(low, value=interval.low), Cell(high, value=interval.high)]
    return [Entry(number_in(end), own or shown, ("note",)) for end, own in zip(ends, formats_of(ends), strict=True)]
