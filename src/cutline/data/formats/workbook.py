"""Excel and OpenDocument workbooks."""

import io
import logging
import re
import zipfile
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple
from xml.etree import ElementTree

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.spelling import fold, quoted, unknown
from cutline.data.addition import Addition
from cutline.data.column import Column, Request, Table
from cutline.data.formats import headers, packing, totals
from cutline.data.frames import column_of
from cutline.data.names import locate

if TYPE_CHECKING:
    from fastexcel import ExcelReader

logging.getLogger("fastexcel").addHandler(logging.NullHandler())  # it remarks on every empty column


class Sheet(NamedTuple):
    name: str
    top: list[list[str]]
    """The rows down to the header, which is the last of them."""
    fit: tuple[int, int]
    has_more: bool
    visible: bool


def read(file: BinaryIO, request: Request) -> Table:
    import fastexcel

    data, declared = file.read(), {}
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                packing.check_size(len(data), sum(part.file_size for part in archive.infolist()))
                declared = _totals_rows(archive)
        book = fastexcel.read_excel(data)
        sheet = _choose(book, request)
        own = [declared[name] for name in book.table_names(sheet.name) if name in declared] if declared else []
        return _table(book, sheet, request, own)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, ElementTree.ParseError):
        raise InputError(
            "The file is not a workbook that can be read: it is cut off, protected by a password, or another "
            "kind of archive. Save it again without a password, or unpack it."
        ) from None


def extend(file: BinaryIO, addition: Addition) -> bytes:
    raise InputError(
        "A column cannot be added to a workbook without losing its formulas and formats. "
        "Save the sheet as CSV, and use that."
    )


def _totals_rows(archive: zipfile.ZipFile) -> dict[str | None, int]:
    """For each Excel table that declares a totals row, that row's number."""
    parts = (name for name in archive.namelist() if re.fullmatch(r"xl/tables/[^/]+\.xml", name))
    return {
        table.get("displayName"): int(last[0])
        for table in (ElementTree.fromstring(archive.read(name)) for name in parts)
        if table.get("totalsRowCount", "0") != "0" and (last := re.search(r"[0-9]{1,7}$", table.get("ref", "")))
    }


def _choose(book: "ExcelReader", request: Request) -> Sheet:
    """The sheet that is named, or else the only one that holds the columns."""
    names = book.sheet_names
    if request.sheet is not None:
        known = {str(i): name for i, name in enumerate(names, 1)} | {fold(name): name for name in names}
        if fold(request.sheet) not in known:
            raise unknown("sheet", request.sheet, names)
        names = [known[fold(request.sheet)]]
    sheets = [_survey(book, name, request) for name in names]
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
    rows = [[cell or "" for cell in row] for row in sheet.to_polars().rows()] or [[]]
    at = max(range(len(rows[:depth])), key=lambda i: headers.fit(rows[i], request.names))
    fit = headers.fit(rows[at], request.names)
    return Sheet(name, rows[: at + 1], fit, at + 1 < len(rows), sheet.visible == "visible")


def _table(book: "ExcelReader", sheet: Sheet, request: Request, totals_rows: list[int]) -> Table:
    *titles, header = sheet.top
    skipped, where = len(sheet.top), f"of sheet {quoted(sheet.name)}"
    found = locate(request.names, header, f"The header at row {skipped} {where}")
    if not found or not sheet.has_more:
        return Table(header, {name: Column(np.empty(0), name) for name in found})
    headers.check_titles(titles, header, f"row {skipped} {where}")

    @cache
    def cells_as(kind: Any) -> pl.DataFrame:
        options = {"header_row": None, "skip_rows": skipped, "schema_sample_rows": None, "dtypes": kind}
        return book.load_sheet(sheet.name, **options).to_polars()

    frame = cells_as(None)
    filled = pl.any_horizontal(
        pl.col(pl.String).str.strip_chars().fill_null("") != "", pl.exclude(pl.String).is_not_null()
    )
    rows = frame.select(filled).to_series().arg_true()

    def place(row: int) -> str:
        return f"row {skipped + rows[row] + 1} {where}"

    if len(rows):
        totals.check_frame(frame[rows], place)
        below = [["" if cell is None else str(cell) for cell in row] for row in frame[rows[:100]].rows()]
        headers.check_header(header, request.names, below, f"row {skipped} {where}")
        last = ["" if cell is None else str(cell) for cell in frame.row(rows[-1])]
        headers.check_total(["Total"] if skipped + rows[-1] + 1 in totals_rows else last, lambda: place(-1))

    def column(name: str, at: int) -> Column:
        values = _unmixed(lambda kind: cells_as(kind).to_series(at), numeric=name in request.numbers)
        cells = column_of(values.gather(rows), name).cells
        return Column(cells, name, place=place, untyped=True, mixed=name not in request.numbers)

    return Table(header, {name: column(name, at) for name, at in found.items()}, point_is_usual=False)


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
