import datetime as dt
import gzip
import io
import sys

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from cutline.core.errors import InputError
from cutline.data.formats import packing

FRAME = pl.DataFrame({"Y": [1, 0], "^p.*$": [0, 0], "p": [0.1 + 0.2, 1e-12], "d": [dt.date(2024, 7, 1), None]})
WRITERS = ["write_csv", "write_parquet", "write_ipc", "write_ipc_stream", "write_ndjson"]


def saved(writer):
    getattr(FRAME, writer)(file := io.BytesIO())
    return file.getvalue()


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        with xlsxwriter.Workbook(tmp_path / "book.xlsx", {"default_date_format": "d-mmm"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for at, row in enumerate(rows):
                    sheet.write_row(at, 1, row)
        return tmp_path / "book.xlsx"

    return workbook


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize("route", ["file", "gzip", "stdin"])
def test_formats_are_told_by_their_content(read, write, monkeypatch, writer, route):
    content = gzip.compress(saved(writer)) if route == "gzip" else saved(writer)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    rows = read("-" if route == "stdin" else write(content, "table.dat"), date="d", payoff="fn=`^p.*$`")
    assert (rows.event.tolist(), rows.scores["p"].tolist()) == ([True, False], FRAME["p"].to_list())
    assert rows.period.labels == ("2024-07", "(missing)")


@pytest.mark.parametrize("writer", WRITERS)
def test_a_misspelt_column_in_any_format(read, write, writer):
    with pytest.raises(InputError, match="no column 'yy'"):
        read(write(saved(writer)), outcome="yy", score="pp")


@pytest.mark.parametrize(
    "content", [*map(saved, WRITERS[1:]), gzip.compress(saved("write_csv")), b"PK\3\4" * 20], ids=len
)
def test_files_that_are_cut_off(read, write, content):
    with pytest.raises(InputError, match="cut off"):
        read(write(content[:-20]))


@pytest.mark.parametrize("writer", WRITERS)
def test_a_path_is_no_pattern(read, write, writer):
    write("y,p\n1,0.5\n", "scores 2")
    assert len(read(write(saved(writer), "scores [v2]")).event) == 2


def test_paths_that_are_no_file(read, tmp_path):
    for path in (tmp_path, tmp_path / "absent.csv", tmp_path / "*.csv", "a\0b"):
        with pytest.raises(InputError, match="Cannot open"):
            read(path)


def test_unused_parquet_columns_are_not_read(read, write):
    pq.write_table(pa.table({"junk": range(500), "y": [1] * 500, "p": [0.5] * 500}), file := io.BytesIO())
    size = pq.read_metadata(file).row_group(0).column(0).total_compressed_size
    damaged = b"PAR1" + b"\xff" * size + file.getvalue()[4 + size :]
    assert len(read(write(damaged)).event) == 500
    with pytest.raises(InputError, match="Cannot read"):
        read(write(damaged), by="junk")


def test_the_unpacked_size_is_limited(read, write, workbook, monkeypatch):
    monkeypatch.setattr(packing, "MAX_UNPACKED", 1000)
    for path in (write(gzip.compress(b"y,p\n" + b"1,0.5\n" * 1000)), workbook(a=[["y", "p"], [1, 0.5]])):
        with pytest.raises(InputError, match="unpacks to more than"):
            read(path)


def test_json_lines_of_changing_types_and_late_keys(read, write):
    path = write('{"y": 1, "p": 1}\n\n' * 300 + '{"y": false, "p": "5%", "g": "a"}\n{"y": 0, "p": NaN}\n')
    with pytest.raises(InputError, match="1 missing value, at line 602"):
        read(path)
    rows = read(path, by="g", missing="drop")
    assert (rows.event[-1], rows.scores["p"][-1], rows.by["g"].labels) == (False, 0.05, ("a", "(missing)"))


def test_an_untidy_workbook(read, workbook):
    cells = [
        [],
        ["Title"],
        [" Y", "p", "d"],
        [True, 0.1234567890123456, dt.date(2024, 7, 1)],
        [],
        [0, 1e-12, "2024-08"],
    ]
    path = workbook(Notes=[["Read me"]], Empty=[], Data=[*cells, ["0", "12.5%"], [1, "NA"]])
    with pytest.raises(InputError, match="1 missing value, at row 8 of sheet 'Data'"):
        read(path)
    rows = read(path, missing="drop", date="d")
    assert rows.event.tolist() == [True, False, False]
    assert rows.scores["p"].tolist() == [0.1234567890123456, 1e-12, 0.125]
    assert rows.period.labels == ("2024-07", "2024-08", "(missing)")


def test_late_text_in_a_workbook_is_not_lost(read, workbook):
    path = workbook(a=[["y", "p"], *[[1, 0.125]] * 1500, [0, "0,75"]])
    assert read(path).scores["p"][-2:].tolist() == [0.125, 0.75]


def test_choosing_a_sheet(read, workbook, write):
    path = workbook(Old=[["y", "p"], [1, 0.25]], New=[["y", "p"], [1, 0.5]])
    assert [read(path, sheet=sheet).scores["p"][0] for sheet in ("old", 2)] == [0.25, 0.5]
    with pytest.raises(InputError, match=r"'Old' and 'New'.*--sheet"):
        read(path)
    with pytest.raises(InputError, match="Did you mean 'New'"):
        read(path, sheet="Neww")
    with pytest.raises(InputError, match="has none"):
        read(write(saved("write_csv")), sheet=1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["g", "y", "p"], ["a", 1, 0.5], ["Total", 1, 0.5]], "totals row at row 3"),
        ([["y", "p", "p"], [1, 0.5, 0.6]], "2 columns named 'p'"),
        ([["y", "p"], [1, "1.05"], [0, "2,5"]], "'2,5'"),
        ([["y", "p"], [1, 0.5], [0, "1,051"]], "'1,051' at row 3"),
        ([["y", "p"]], "no rows"),
        ([], "no column 'y'|no table"),
    ],
)
def test_damaged_workbooks(read, workbook, rows, message):
    with pytest.raises(InputError, match=message):
        read(workbook(a=rows))


@pytest.mark.parametrize("kind", ["workbook", "pandas", "arrow"])
def test_identical_columns_of_one_name_are_one(read, workbook, kind):
    def table(last):
        header, rows = ["p", "y", "p"], [[0.5, 1, 0.5], [0.25, 0, last]]
        return {
            "workbook": workbook(a=[header, *rows]),
            "pandas": pd.DataFrame(rows, columns=header),
            "arrow": pa.table(list(map(list, zip(*rows, strict=True))), names=header),
        }[kind]

    assert read(table(0.25)).scores["p"].tolist() == [0.5, 0.25]
    with pytest.raises(InputError, match="2 columns named 'p'"):
        read(table(0.250000000001))


@pytest.mark.parametrize("cells", [["2.040", "3.100"], [1.051, "3.100"]])
def test_text_in_a_workbook_whose_point_may_set_off_thousands(read, workbook, cells):
    path = workbook(a=[["y", "p"], *zip((1, 0), cells, strict=True)])
    with pytest.raises(InputError, match="decimals or thousands"):
        read(path)
    first = 1.051 if cells[0] == 1.051 else 2040
    assert read(path, decimal="comma").scores["p"].tolist() == [first, 3100]


def test_a_workbooks_numbers_are_told_from_its_text(read, workbook):
    cells = [1.051, "2,5", -1.5e-12, 1e22, 7, "1.051"]
    path = workbook(a=[["y", "p"], *zip([1, 0] * 3, cells, strict=True)])
    assert read(path).scores["p"].tolist() == [1.051, 2.5, -1.5e-12, 1e22, 7, 1051]


def test_false_among_a_workbooks_numbers(read, workbook):
    assert read(workbook(a=[["y", "p"], [True, 0.5], [0, 0], [False, 1]])).scores["p"].tolist() == [0.5, 0, 1]
    with pytest.raises(InputError, match=r"1 non-numeric value, at row 3 .*'false'"):
        read(workbook(a=[["y", "p"], [1, 0.5], [0, False], [0, 0]]))


def test_an_excel_tables_own_totals_row(read, tmp_path):
    pl.DataFrame({"y": [1, 0], "p": [0.5, 0.2]}).write_excel(tmp_path / "table.xlsx", column_totals=True)
    with pytest.raises(InputError, match="totals row at row 4"):
        read(tmp_path / "table.xlsx")
