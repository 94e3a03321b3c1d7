"""The .xls and .ods samples were saved by LibreOffice. Each has four rows of 15 July 2024, as plain day numbers."""

import datetime as dt
import re
import struct
import zipfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import fastexcel
import pytest
import xlsxwriter

from cutline.core.errors import InputError

SAMPLES = Path(__file__).parent / "workbooks"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "book.xlsx"


@contextmanager
def written(path, header, rows, **options):
    """A sheet with a title, the header in row 2, and the outcome and score in columns B and C."""
    with xlsxwriter.Workbook(path, {"default_date_format": "d-mmm"} | options) as book:
        sheet = book.add_worksheet("Data")
        sheet.merge_range("B1:E1", "Title")
        sheet.write_row("B2", ["y", "p", *header])
        for row in range(rows):
            sheet.write_row(row + 2, 1, [row % 2, 0.5])
        yield book, sheet


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, part in parts.items():
            archive.writestr(name, change(part) if name.startswith("xl/worksheets/sheet") else part)


def each_row(grouping):
    return [grouping.labels[code] for code in grouping.codes]


@pytest.mark.parametrize("prefixed", [False, True])
def test_a_merged_label_counts_in_each_of_its_rows(read, path, prefixed):
    with written(path, ["g", "k", "d"], 201) as (book, sheet):
        sheet.merge_range("D3:D102", "north")
        sheet.merge_range("D104:D203", "south")
        sheet.merge_range("E3:E203", 7)
        sheet.merge_range("F3:F203", dt.date(2024, 7, 1), book.add_format({"num_format": "d-mmm"}))
    if prefixed:
        rewrite(path, lambda xml: re.sub(rb"<(/?)(?=\w)", rb"<\1x:", xml).replace(b"xmlns=", b"xmlns:x="))
    rows = read(path, by="g", grade="k", date="d")
    assert each_row(rows.by["g"]) == ["north"] * 100 + ["(missing)"] + ["south"] * 100
    assert (rows.grade.labels, rows.period.labels) == (("7",), ("2024-07",))


def test_merges_across_columns_in_the_header_and_of_amounts(read, path):
    with written(path, ["g", "k", "a"], 4) as (_, sheet):
        sheet.merge_range("A2:A3", "h")
        sheet.merge_range("D3:E4", "online")
        sheet.write_column("E5", [1, 2])
        sheet.merge_range("F3:F6", 100)
    rows = read(path, by=["k", "h"])
    assert (each_row(rows.by["k"]), rows.by["h"].labels) == (["online", "online", "1", "2"], ("(missing)",))
    with pytest.raises(InputError, match="3 missing values, the first at row 4"):
        read(path, payoff="fn=-a")


@pytest.mark.parametrize("kind", ["xls", "ods"])
def test_merged_cells_that_cannot_be_placed_are_refused(read, kind):
    with pytest.raises(InputError, match=r"'g' has no value at row 3 .* merged cells.*\.xlsx"):
        read(SAMPLES / f"merged_1904.{kind}", by="g")
    assert each_row(read(SAMPLES / f"gap_1900.{kind}", by="g").by["g"]) == ["north", "(missing)", "south", "(missing)"]


@pytest.mark.parametrize("others", [[], [dt.date(2024, 7, 31)], ["2024-07-31"], [202407]])
@pytest.mark.parametrize(("late", "day"), [(False, 45474), (True, 44012)])
def test_day_numbers_follow_the_date_system(read, path, others, late, day):
    cells = [day, day + 30.5, *others]
    with written(path, ["d"], len(cells), date_1904=late) as (_, sheet):
        sheet.write_column("D3", cells)
    assert read(path, date="d").period.labels == ("2024-07",)


@pytest.mark.parametrize("name", ["merged_1904.xls", "merged_1904.ods", "gap_1900.xls", "gap_1900.ods"])
def test_day_numbers_in_other_formats(read, name):
    assert read(SAMPLES / name, date="d").period.labels == ("2024-07",)


def test_day_numbers_of_an_unknown_system(read, write):
    unmarked = (SAMPLES / "gap_1900.xls").read_bytes().replace(b"\x22\0\x02\0\0\0", b"\x40\0\x02\0\0\0")
    with pytest.raises(InputError, match="count from 1900 or 1904"):
        read(write(unmarked), date="d")


@pytest.mark.parametrize("column", ["A", "D"])
def test_mixed_durations_matter_only_if_used(read, path, column):
    with written(path, [], 3) as (book, sheet):
        sheet.write_column(f"{column}2", ["wait", "soon", 3])
        sheet.write(f"{column}5", 1.5, book.add_format({"num_format": "[h]:mm"}))
    assert len(read(path).event) == 3
    with pytest.raises(InputError, match=r"'wait'.* mixes durations"):
        read(path, by="wait")


@pytest.mark.parametrize("error", [b"#SPILL!", b"#CALC!", b"#GETTING_DATA"])
@pytest.mark.parametrize("row", [3, 150])
def test_newer_error_cells_are_missing_values(read, path, error, row):
    with written(path, ["a"], 200) as (_, sheet):
        sheet.write_column("D3", [5] * 200)
        sheet.write_formula(f"D{row}", "=1/0", None, "#DIV/0!")
    rewrite(path, lambda xml: xml.replace(b"#DIV/0!", error))
    assert len(read(path).event) == 200
    with pytest.raises(InputError, match=f"1 missing value, at row {row} "):
        read(path, payoff="fn=-a")


def test_a_formulas_text_is_no_error(read, path):
    with written(path, ["g"], 1) as (_, sheet):
        sheet.write_formula("D3", '="#TOP"', None, "#TOP")
    assert read(path, by="g").by["g"].labels == ("#TOP",)


@pytest.mark.parametrize("stray", ["XFD1", "XFD2", "XFD500", "XFD1100"])
def test_a_stray_cell_does_not_widen_what_is_loaded(read, path, monkeypatch, stray):
    with written(path, [], 1000) as (_, sheet):
        sheet.write(stray, "x")
    load, sizes = fastexcel.ExcelReader.load_sheet, []

    def measured(book, name, **options):
        whole = load(book, name, header_row=None, dtypes="string")
        sizes.append(whole.width * whole.total_height)
        return load(book, name, **options)

    monkeypatch.setattr(fastexcel.ExcelReader, "load_sheet", measured)
    assert len(read(path).event) == 1000
    assert max(sizes) <= 16_384 * 103


@pytest.mark.parametrize("at", [25, 26, 701, 702])
def test_columns_far_to_the_right(read, path, at):
    with written(path, [], 2) as (_, sheet):
        sheet.write_column(1, at, ["g", "a", "b"])
    assert each_row(read(path, by="g").by["g"]) == ["a", "b"]


def test_rows_long_after_the_header_and_further_left(read, path):
    with written(path, [], 0) as (_, sheet):
        sheet.write_row("A500", ["note", 1, 0.25])
    assert read(path).scores["p"].tolist() == [0.25]


def test_a_chart_sheet(read, path):
    with written(path, [], 2) as (book, _):
        (chart := book.add_chart({"type": "line"})).add_series({"values": "=Data!C3:C4"})
        book.add_chartsheet("Chart").set_chart(chart)
    assert len(read(path).event) == 2
    with pytest.raises(InputError, match="'Chart' is a chart"):
        read(path, sheet=2)


def binary_workbook(path):
    """An .xlsb in the 1904 system with a chart sheet and a merged label, record by record from [MS-XLSB]."""

    def record(kind, body=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(body)]) + body

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(at, value):
        start = struct.pack("<2I", at, 0)
        return record(6, start + text(value)) if isinstance(value, str) else record(5, start + struct.pack("<d", value))

    def links(*targets):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        each = (f'<Relationship Id="rId{n}" Type="{kinds}/{k}" Target="{t}"/>' for n, (k, t) in enumerate(targets))
        space = "http://schemas.openxmlformats.org/package/2006/relationships"
        return f'<Relationships xmlns="{space}">{"".join(each)}</Relationships>'

    sheets = [record(156, struct.pack("<2I", 0, n + 1) + text(f"rId{n}") + text(s)) for n, s in enumerate(["C", "D"])]
    book = [record(131), record(153, struct.pack("<3I", 1, 0, 0)), record(143), *sheets, record(144)]
    cells = [record(129), record(148, struct.pack("<4I", 0, 2, 0, 3)), record(145)]
    for row, values in enumerate([["y", "p", "d", "g"], [0, 0.25, 44012, "north"], [1, 0.5, 44012]]):
        cells += [record(0, struct.pack("<I", row) + bytes(13)), *map(cell, range(4), values)]
    cells += [record(146), record(177, struct.pack("<I", 1)), record(176, struct.pack("<4I", 1, 2, 3, 3)), record(178)]
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("_rels/.rels", links(("officeDocument", "xl/workbook.bin")))
        archive.writestr("xl/workbook.bin", b"".join([*book, record(157, bytes(26)), record(132)]))
        archive.writestr(
            "xl/_rels/workbook.bin.rels",
            links(("chartsheet", "chartsheets/sheet1.bin"), ("worksheet", "worksheets/sheet1.bin")),
        )
        archive.writestr("xl/chartsheets/sheet1.bin", record(129) + record(130))
        archive.writestr("xl/worksheets/sheet1.bin", b"".join([*cells, record(130)]))
    return path


def test_a_binary_workbook(read, path):
    rows = read(binary_workbook(path), by="g", date="d")
    assert (Counter(each_row(rows.by["g"])), rows.period.labels) == ({"north": 2}, ("2024-07",))


@pytest.mark.parametrize("blank_rows", [0, 5, 200])
def test_a_header_above_formatted_blank_rows(read, path, blank_rows):
    with written(path, [], 0) as (book, sheet):
        sheet.write_column("B3", [None] * blank_rows, book.add_format({"bold": True}))
    with pytest.raises(InputError, match="no rows"):
        read(path)


def test_a_sheet_whose_name_has_special_characters(read, path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet(" P&L_x0020_é ")
        sheet.write_row("A1", ["y", "p"])
        sheet.write_row("A2", [1, 0.5])
    assert read(path).scores["p"].tolist() == [0.5]
