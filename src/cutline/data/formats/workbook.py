"""Excel and OpenDocument workbooks."""

import io
import zipfile
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.spelling import fold, quoted, unknown
from cutline.data.column import Column, Request, Table
from cutline.data.copies import Addition
from cutline.data.formats import headers, packing
from cutline.data.frames import column_of
from cutline.data.names import locate

if TYPE_CHECKING:
    from fastexcel import ExcelReader


class Sheet(NamedTuple):
    name: str
    top: list[list[str]]
    """The rows down to the header, which is the last of them."""
    fit: tuple[int, int]
    has_more: bool
    visible: bool


def read(file: BinaryIO, request: Request) -> Table:
    import fastexcel

    data = file.read()
    try:
        if data.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                packing.check_size(len(data), sum(part.file_size for part in archive.infolist()))
        book = fastexcel.read_excel(data)
        return _table(book, _choose(book, request), request)
    except (fastexcel.FastExcelError, zipfile.BadZipFile):
        raise InputError(
            "The file is not a workbook that can be read: it is cut off, protected by a password, or another "
            "kind of archive. Save it again without a password, or unpack it."
        ) from None


def extend(file: BinaryIO, addition: Addition) -> bytes:
    raise InputError(
        "A column cannot be added to a workbook without losing its formulas and formats. "
        "Save the sheet as CSV, and use that."
    )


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


def _table(book: "ExcelReader", sheet: Sheet, request: Request) -> Table:
    *titles, header = sheet.top
    skipped, where = len(sheet.top), f"of sheet {quoted(sheet.name)}"
    found = locate(request.names, header, f"The header at row {skipped} {where}")
    if not found or not sheet.has_more:
        return Table(header, {name: Column(np.empty(0), name) for name in found})
    headers.check_titles(titles, header, f"row {skipped} {where}")
    frame = book.load_sheet(sheet.name, header_row=None, skip_rows=skipped, schema_sample_rows=None).to_polars()
    filled = pl.any_horizontal(
        pl.col(pl.String).str.strip_chars().fill_null("") != "", pl.exclude(pl.String).is_not_null()
    )
    rows = frame.select(filled).to_series().arg_true()

    def place(row: int) -> str:
        return f"row {skipped + rows[row] + 1} {where}"

    if len(rows):
        last = ["" if cell is None else str(cell) for cell in frame.row(rows[-1])]
        headers.check_total(last, lambda: place(-1))
    series = {name: frame.to_series(at) for name, at in found.items()}
    if mixed := [name for name, cells in series.items() if _hides_numbers(cells)]:
        exact = book.load_sheet(sheet.name, header_row=None, skip_rows=skipped, dtypes="float").to_polars()
        series |= {name: _unrounded(series[name], exact.to_series(found[name])) for name in mixed}
    cells = {name: column_of(values.gather(rows), name).cells for name, values in series.items()}
    return Table(header, {name: Column(cells[name], name, place=place, untyped=True, mixed=True) for name in found})


def _hides_numbers(cells: pl.Series) -> bool:
    return cells.dtype == pl.String and cells.cast(pl.Float64, strict=False).count() > 0


def _unrounded(text: pl.Series, numbers: pl.Series) -> pl.Series:
    """Numbers in a column that also holds text come rounded to nine places. This restores their digits."""
    rounded = (text.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, text)
