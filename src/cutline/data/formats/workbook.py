"""Excel and OpenDocument workbooks."""

import logging
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Callable, Container
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from cutline.core.arrays import Ints
from cutline.core.errors import InputError
from cutline.core.parsing import fold, printable, quoted, unknown
from cutline.data.addition import Addition
from cutline.data.column import Column, Request, Table
from cutline.data.formats import headers, totals
from cutline.data.formats.workbook_files import Merge, WorkbookFile, workbook_file
from cutline.data.frames import column_of
from cutline.data.names import locate

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # it remarks on every empty column


class Sheet(NamedTuple):
    name: str
    top: list[list[str]]
    """The rows down to the header, which is the last of them, from column A."""
    fit: tuple[int, int]
    has_more: bool
    visible: bool


def read(file: BinaryIO, request: Request) -> Table:
    import fastexcel

    try:
        source = workbook_file(file.read())
        opened = cache(fastexcel.read_excel)
        tops = opened(source.tops())
        sheet, declared = _choose(tops, source.charts, request), source.totals_rows
        own = [declared[name] for name in tops.table_names(sheet.name) if name in declared] if declared else []
        return _table(source, opened, sheet, request, own)
    except fastexcel.UnsupportedColumnTypeCombinationError:
        raise InputError(
            f"One of the columns {', '.join(map(quoted, request.names))} of the workbook mixes durations or dates with "
            "other kinds of cell. Give all its cells one format."
        ) from None
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        cause = printable(str(error).partition("\n")[0][:200])
        raise InputError(
            f"The file is not a workbook that can be read ({cause}). It may be cut off or protected by a password: "
            "save it again without one."
        ) from None


def extend(file: BinaryIO, addition: Addition, copy: BinaryIO) -> None:
    raise InputError(
        "A column cannot be added to a workbook without losing its formulas and formats. "
        "Save the sheet as CSV, and use that."
    )


def _choose(book: "ExcelReader", charts: set[str], request: Request) -> Sheet:
    """The sheet that is named, or else the only one that holds the columns."""
    names = book.sheet_names
    if request.sheet is not None:
        known = {str(i): name for i, name in enumerate(names, 1)} | {fold(name): name for name in names}
        if fold(request.sheet) not in known:
            raise unknown("sheet", request.sheet, names)
        names = [known[fold(request.sheet)]]
    if charts.issuperset(names):
        raise InputError(f"The sheet {quoted(names[0])} is a chart, with no cells. Choose one that holds the table.")
    sheets = [_survey(book, name, request) for name in names if name not in charts]
    best = max(sheets, key=lambda sheet: (sheet.fit, sheet.visible))
    rivals = [s.name for s in sheets if best.fit[0] and (s.fit, s.visible) == (best.fit, best.visible)]
    if len(rivals) > 1:
        raise InputError(
            f"The sheets {' and '.join(map(quoted, rivals[:6]))} all have these columns. "
            f"Choose one, as in sheet={quoted(rivals[0])} (--sheet {quoted(rivals[0])})."
        )
    return best


def _survey(book: "ExcelReader", name: str, request: Request) -> Sheet:
    depth = headers.MAX_TITLE_ROWS + 1
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, n_rows=depth + 1, dtypes="string")
    columns = {at: cells.fill_null("") for at, cells in _columns(sheet).items() if cells.count()}
    rows = list(zip(*columns.values(), strict=True)) or [()]
    at = max(range(len(rows[:depth])), key=lambda i: headers.fit(rows[i], request.names))
    spread = (dict(zip(columns, row, strict=True)) for row in rows[: at + 1])
    top = [[row.get(column, "") for column in range(max(columns, default=-1) + 1)] for row in spread]
    return Sheet(name, top, headers.fit(rows[at], request.names), at + 1 < len(rows), sheet.visible == "visible")


def _columns(sheet: "ExcelSheet") -> dict[int, pl.Series]:
    """By their position from column A."""
    return dict(zip((column.absolute_index for column in sheet.selected_columns), sheet.to_polars(), strict=True))


def _table(
    source: WorkbookFile,
    opened: Callable[[bytes], "ExcelReader"],
    sheet: Sheet,
    request: Request,
    totals_rows: list[int],
) -> Table:
    *titles, header = sheet.top
    skipped, where = len(sheet.top), f"of sheet {quoted(sheet.name)}"

    def columns_at(data: bytes, wanted: Container[int], dtypes: Any) -> dict[int, pl.Series]:
        options: Any = {"header_row": None, "skip_rows": skipped, "schema_sample_rows": None, "dtypes": dtypes}
        return _columns(
            opened(data).load_sheet(sheet.name, use_columns=lambda c: c.absolute_index in wanted, **options)
        )

    def identical(positions: list[int]) -> bool:
        if not sheet.has_more:
            return True
        first, *others = columns_at(source.sheet(sheet.name, max(positions) + 1)[0], positions, None).values()
        return all(map(first.equals, others))

    found = locate(request.names, header, f"The header at row {skipped} {where}", identical)
    if not found or not sheet.has_more:
        return Table(header, {name: Column(np.empty(0), name) for name in found})
    headers.check_titles(titles, header, f"row {skipped} {where}")
    used = set(found.values())
    width = [*header, ""].index("", max(used))  # what lies beyond a gap in the header is beside the table
    found |= locate(request.with_ids(header[:width]).ids, header[:width])
    used = set(found.values())
    data, merges = source.sheet(sheet.name, width)

    # The other columns show only which rows are blank or totals. As text, no cell of theirs can be refused.
    loaded = columns_at(data, range(width), {at: "string" for at in range(width) if at not in used} or None)
    cells_as = cache(lambda kind: columns_at(data, used, kind) if kind else loaded)
    frame = pl.DataFrame(list(loaded.values()))
    filled = pl.any_horizontal(
        pl.col(pl.String).str.strip_chars().fill_null("") != "", pl.exclude(pl.String).is_not_null()
    )
    rows = frame.select(filled).to_series().arg_true()

    def place(row: int) -> str:
        return f"row {skipped + rows[row] + 1} {where}"

    if len(rows):
        totals.check_frame(frame[rows], place)
        below = [["" if cell is None else str(cell) for cell in row] for row in frame[rows[:100]].rows()]
        headers.check_header(header[min(loaded) : width], request.names, below, f"row {skipped} {where}")
        last = ["" if cell is None else str(cell) for cell in frame.row(rows[-1])]
        headers.check_total(["Total"] if skipped + rows[-1] + 1 in totals_rows else last, place(-1))

    def column(name: str, at: int) -> Column:
        values = _unmixed(lambda kind: cells_as(kind)[at], numeric=name in request.numbers)
        if name in request.groups:
            if merges is None:
                _check_no_gaps(name, values.gather(rows), place)
            values = _unmerged(values, at, merges or [], loaded, skipped)
        if name in request.dates:
            values = _usual_days(name, values, source.days_late)
        cells = column_of(values.gather(rows), name).cells
        return Column(cells, name, place=place, untyped=True, mixed=name not in request.numbers)

    return Table(header, {name: column(name, at) for name, at in found.items()}, point_is_usual=False)


def _unmerged(values: pl.Series, at: int, merges: list[Merge], columns: dict[int, pl.Series], first: int) -> pl.Series:
    """A label that is merged down several rows, in each of them. `first` is the sheet's row for the first value."""
    origins: dict[int, Ints] = defaultdict(lambda: np.full(len(values), -1))
    for top, bottom, left, right in merges:
        if left <= at <= right and first <= top < min(bottom, first + len(values)) and left in columns:
            origins[left][top - first : bottom - first + 1] = top - first
    for left, rows in origins.items():
        labels = (values if left == at else columns[left]).gather(pl.Series(rows).replace(-1, None))
        if labels.dtype != values.dtype:
            labels, values = labels.cast(pl.String), values.cast(pl.String)
        values = labels.zip_with(labels.is_not_null(), values)
    return values


def _check_no_gaps(name: str, values: pl.Series, place: Callable[[int], str]) -> None:
    if len(gaps := (values.is_null() & values.is_not_null().shift(fill_value=False)).arg_true()):
        raise InputError(
            f"The column {quoted(name)} has no value at {place(gaps[0])}. The workbook seems to have merged cells, "
            "which in this format cannot be told from empty ones. Save it as .xlsx, or unmerge the cells."
        )


def _usual_days(name: str, values: pl.Series, days_late: int | None) -> pl.Series:
    """Dates, with any plain day numbers counted from Excel's usual first day."""
    if days_late == 0 or values.dtype.is_temporal():
        return values
    days = values.cast(pl.String).str.extract(r"^\s*([0-9]{5})(?:[.,][0-9]+)?\s*$").cast(pl.Int64)
    if not days.count():
        return values
    if days_late is None:
        raise InputError(
            f"The column {quoted(name)} has day numbers, and the workbook does not show whether they count from 1900 "
            "or 1904. Format them as dates, or save it as .xlsx."
        )
    return (days + days_late).cast(pl.String).zip_with(days.is_not_null(), values.cast(pl.String))


def _unmixed(cells_as: Callable[[str | None], pl.Series], *, numeric: bool) -> pl.Series:
    """A column's cells, without the harm done by giving them all one type.

    Among numbers, TRUE and FALSE become 1 and 0. Among text, numbers are rounded to nine places and look like text.
    """
    cells = cells_as(None)
    if cells.dtype == pl.String:
        if not cells.cast(pl.Float64, strict=False).count():
            return cells
    elif not (numeric and cells.dtype.is_numeric() and cells.cast(pl.Float64).is_in([0.0, 1.0]).any()):
        return cells
    text = cells if cells.dtype == pl.String else cells_as("string")
    truths = text.is_in(["true", "false"]).fill_null(False)
    if cells.dtype != pl.String and not truths.any():
        return cells
    stored = cells_as("boolean").is_not_null() & ~truths  # text has no truth value
    exact = cells_as("float").cast(pl.String)
    if not numeric:
        return exact.str.strip_suffix(".0").zip_with(stored, text)
    # 1.051 is written as 1051e-3, which says nothing about the decimal mark of the text beside it.
    whole, places, power = exact.str.extract_groups(r"^(-?[0-9]+)\.?([0-9]*)(?:e([-+]?[0-9]+))?$").struct.unnest()
    shift = power.cast(pl.Int64).fill_null(0) - places.str.len_bytes().cast(pl.Int64)
    return (whole + places + "e" + shift.cast(pl.String)).zip_with(stored, text)
