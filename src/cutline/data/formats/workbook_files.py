"""What each kind of workbook file holds that fastexcel does not tell: merged cells, the date system, chart sheets."""

import datetime
import io
import posixpath
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from xml.etree import ElementTree

from cutline.data.formats import headers, packing

LATE_START = 1462
"""The days by which the 1904 date system starts after the usual one."""
_TOP_ROWS = headers.MAX_TITLE_ROWS + 2
_ROW = re.compile(rb"<(\w+:)?row\b(?:[^>]*?\sr=[\"']([0-9]{1,9}))?")
_MERGE = re.compile(rb"mergeCell\s[^>]*?ref=[\"']([A-Z]{1,3})([0-9]{1,7}):([A-Z]{1,3})([0-9]{1,7})")
# fastexcel gives up on a sheet for any error but these, such as #SPILL!.
_NEW_ERROR = re.compile(
    rb'(?s)(t="e"[^/>]*>(?:(?!</(?:\w+:)?c>).)*?<(?:\w+:)?v>)#(?!(?:DIV/0!|N/A|NAME\?|NULL!|NUM!|REF!|VALUE!)<)[^<]*'
)


class Merge(NamedTuple):
    """The first and last rows and columns of merged cells, counted from 0."""

    top: int
    bottom: int
    left: int
    right: int


class WorkbookFile:
    """A workbook of which nothing more is known."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self.days_late: int | None = None
        """How long after the usual day its day numbers start, if that is known."""
        self.charts: set[str] = set()
        """The sheets that hold a chart and no cells."""
        self.totals_rows: dict[str | None, int] = {}
        """For each Excel table that declares a totals row, that row's number."""

    def tops(self) -> bytes:
        """A workbook with at least those rows of each sheet that could be its header, and one more."""
        return self.data

    def sheet(self, name: str, width: int) -> tuple[bytes, list[Merge] | None]:
        """A workbook with at least the first columns of this sheet, and those cells merged down rows, if known."""
        return self.data, None


def workbook_file(data: bytes) -> WorkbookFile:
    if not data.startswith(b"PK"):
        return _Xls(data)
    archive = zipfile.ZipFile(io.BytesIO(data))
    packing.check_size(len(data), sum(part.file_size for part in archive.infolist()))
    kinds = {"xl/workbook.xml": _Xlsx, "xl/workbook.bin": _Xlsb, "content.xml": _Ods}
    names = archive.namelist()
    try:
        return next((kind(data, archive) for part, kind in kinds.items() if part in names), WorkbookFile(data))
    except (LookupError, ValueError, RuntimeError, ElementTree.ParseError) as error:
        raise zipfile.BadZipFile("a part is missing, locked or damaged") from error


class _Xlsx(WorkbookFile):
    """fastexcel holds a sheet as one rectangle round all its cells, so it is given copies with fewer of them."""

    def __init__(self, data: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(data)
        book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
        late = any(each.get("date1904") in ("1", "true") for each in book.iterfind("{*}workbookPr"))
        links = {
            sheet.get("name", ""): link
            for sheet in book.iterfind("{*}sheets/{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id")
        }
        self._archive, self.days_late = archive, LATE_START * late
        self._parts, self.charts = _sheets(archive, "xl/_rels/workbook.xml.rels", links)
        for name in filter(re.compile(r"xl/tables/[^/]+\.xml").fullmatch, archive.namelist()):
            table = ElementTree.fromstring(archive.read(name))
            if table.get("totalsRowCount", "0") != "0" and (last := re.search(r"[0-9]{1,7}$", table.get("ref", ""))):
                self.totals_rows[table.get("displayName")] = int(last[0])

    def tops(self) -> bytes:
        return self._copy({part: _NEW_ERROR.sub(rb"\1#N/A", self._top(part)) for part in self._parts.values()})

    def sheet(self, name: str, width: int) -> tuple[bytes, list[Merge] | None]:
        cells = whole = self._archive.read(self._parts[name])
        merges = [
            Merge(int(top) - 1, int(bottom) - 1, _column(left), _column(right))
            for left, top, right, bottom in _MERGE.findall(cells, max(0, cells.rfind(b"sheetData")))
        ]
        if width <= _column(b"AAA"):  # the rest of each row goes, from the first column with a longer name
            cells = re.sub(rb'(?s)<c r="[A-Z]{%d}.*?(?=</row>)' % (2 + (width > _column(b"AA"))), b"", cells)
        cells = _NEW_ERROR.sub(rb"\1#N/A", cells)
        return self.data if cells == whole else self._copy({self._parts[name]: cells}), merges

    def _top(self, part: str) -> bytes:
        """The first rows. A cell below them stands for the rest."""
        cells = b""
        with self._archive.open(part) as file:
            while more := file.read(max(1 << 18, len(cells))):
                cells += more
                for count, row in enumerate(_ROW.finditer(cells), 1):
                    if max(count, int(row[2] or 0)) > _TOP_ROWS:
                        end = b'<_row r="103"><_c r="A103"><_v>0</_v></_c></_row></_sheetData></_worksheet>'
                        end = end.replace(b"_", row[1] or b"").replace(b"103", b"%d" % (_TOP_ROWS + 1))
                        return cells[: row.start()] + end
        return cells

    def _copy(self, sheets: Mapping[str, bytes]) -> bytes:
        """The workbook with only these sheets, and without pictures and pivot tables."""
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as archive:
            for name in dict.fromkeys(self._archive.namelist()):
                if name in sheets:
                    archive.writestr(name, sheets[name])
                elif name not in self._parts.values() and not name.startswith(("xl/media/", "xl/pivotCache/")):
                    archive.writestr(name, self._archive.read(name))
        return copy.getvalue()


class _Xlsb(WorkbookFile):
    """The records are named as in Microsoft's [MS-XLSB]."""

    def __init__(self, data: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(data)
        self._archive, self.days_late, links = archive, 0, {}
        for kind, record in _records(archive.read("xl/workbook.bin")):
            if kind == 153:  # BrtWbProp
                self.days_late = LATE_START * (record[0] & 1)
            elif kind == 156:  # BrtBundleSh
                end = 12 + 2 * int.from_bytes(record[8:12], "little")
                links[record[end + 4 :].decode("utf-16-le")] = record[12:end].decode("utf-16-le", "replace")
        self._parts, self.charts = _sheets(archive, "xl/_rels/workbook.bin.rels", links)

    def sheet(self, name: str, width: int) -> tuple[bytes, list[Merge] | None]:
        # BrtBeginMergeCells, each BrtMergeCell, and BrtEndMergeCells
        pattern = rb"(?s)\xb1\x01\x04.{4}((?:\xb0\x01\x10.{16})+)\xb2\x01\x00"
        records = b"".join(re.findall(pattern, self._archive.read(self._parts[name])))
        return self.data, [Merge(*corners) for corners in struct.iter_unpack("<3x4I", records)]


class _Xls(WorkbookFile):
    """The records are named as in Microsoft's [MS-XLS]. They are found by their bytes, without regard to sheets."""

    def __init__(self, data: bytes) -> None:
        super().__init__(data)
        if system := re.search(rb"\x22\0\x02\0([\0\x01])\0\x0e\0\x02\0", data):  # Date1904, then CalcPrecision
            self.days_late = LATE_START * system[1][0]

    def sheet(self, name: str, width: int) -> tuple[bytes, list[Merge] | None]:
        for found in re.finditer(rb"(?s)\xe5\0(?=(.{4}))", self.data):  # MergeCells: its size, and a count of ranges
            size, count = struct.unpack("<2H", found[1])
            if size == 2 + 8 * count and found.end() + 2 + size <= len(self.data):
                rows = struct.unpack_from("<4x" + "2H4x" * count, self.data, found.end())
                if rows[::2] != rows[1::2]:
                    return self.data, None
        return self.data, []


class _Ods(WorkbookFile):
    def __init__(self, data: bytes, archive: zipfile.ZipFile) -> None:
        super().__init__(data)
        content = archive.read("content.xml")
        self._merged = bool(re.search(rb"number-rows-spanned=[\"'](?!1[\"'])", content))
        start = re.search(rb":null-date\s[^>]*?date-value=[\"']([-0-9]{10})", content)
        usual = datetime.date(1899, 12, 30)
        self.days_late = (datetime.date.fromisoformat(start[1].decode()) - usual).days if start else 0

    def sheet(self, name: str, width: int) -> tuple[bytes, list[Merge] | None]:
        return self.data, None if self._merged else []


def _sheets(archive: zipfile.ZipFile, relations: str, links: Mapping[str, str]) -> tuple[dict[str, str], set[str]]:
    """The part of the archive that holds each sheet of cells, and the names of the other sheets."""
    names = {name.lower(): name for name in archive.namelist()}
    parts = {
        each.get("Id"): names[posixpath.normpath(posixpath.join("/xl", each.get("Target", ""))).lstrip("/").lower()]
        for each in ElementTree.fromstring(archive.read(relations))
        if each.get("Type", "").endswith("/worksheet")
    }
    found = {name: parts[link] for name, link in links.items() if link in parts}
    return found, links.keys() - found.keys()


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record starts with its kind and its size, seven bits to a byte."""
    start, at = re.compile(rb"([\x80-\xff]?[\0-\x7f])([\x80-\xff]{0,3}[\0-\x7f])"), 0
    while found := start.match(part, at):
        kind, size = (sum((byte & 127) << 7 * n for n, byte in enumerate(number)) for number in found.groups())
        at = found.end() + size
        yield kind, part[found.end() : at]


def _column(letters: bytes) -> int:
    """
    >>> _column(b"A"), _column(b"AA"), _column(b"XFD")
    (0, 26, 16383)
    """
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1
