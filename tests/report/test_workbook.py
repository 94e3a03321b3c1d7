"""The workbook holds what the other media show, as numbers, and nothing that came from the data is obeyed."""

import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import openpyxl
import polars as pl
import pytest
from helpers.samples import loans
from helpers.workbooks import contents, tables

import cutline as cl
from cutline import report
from cutline.core.estimate import Estimate
from cutline.core.parsing import printable


def opened(result, path, **how):
    result.to_excel(path)
    return openpyxl.load_workbook(path, **how)


def charts_in(path):
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name).decode() for name in archive.namelist() if name.startswith("xl/charts/chart")]


def test_every_section_has_a_sheet_with_its_words_and_its_figures_as_numbers(case, result_of, tmp_path):
    result = result_of(case)
    book, document = opened(result, tmp_path / "pack.xlsx", data_only=True), report.describe(result, roomy=True)
    sheets = {sheet["A1"].value.removesuffix(" as evaluated"): sheet for sheet in book}
    assert book.sheetnames[0] == "Verdict"
    assert all(sheet.freeze_panes and sheet.sheet_properties.pageSetUpPr.fitToPage for sheet in book)
    parts = [("Verdict", result.verdict, document.opening.grids)]
    for title, lead, grids in parts + [(each.title, each.lead, each.grids) for each in document.sections]:
        values = [cell for row in sheets[printable(title)].values for cell in row]
        words = "".join(value for value in values if isinstance(value, str)).replace(" ", "")
        assert printable(lead).replace(" ", "") in words
        numbers = np.array([value for value in values if isinstance(value, int | float)])
        for cell in (cell for grid in grids for line in grid.lines for cell in line.cells):
            if re.fullmatch(r"[-+]?[0-9,.]+(%| points|[kMB])?", cell.text) and (cell.interval or "%" in cell.text):
                assert cell.value is not None, f"{cell.text} in {title} would be text"
            ends = (cell.value.value, cell.value.low, cell.value.high) if isinstance(cell.value, Estimate) else ()
            for figure in (ends if cell.interval else ends[:1]) or [cell.value]:
                if figure is not None and np.isfinite(figure):
                    assert np.isclose(numbers, figure, rtol=1e-14, atol=0).any(), (title, cell)


def test_the_first_sheet_equals_the_json_in_proper_formats(result_of, tmp_path):
    saved = result_of("demo").to_dict()
    line = tables(opened(result_of("demo"), tmp_path / "pack.xlsx")["Verdict"], cells=True)[0][0]
    best = saved["models"]["pd_logit"]["best"]
    assert line["profit"].value == pytest.approx(best["honest_profit"]["value"], rel=1e-14)
    assert line["profit low"].value == pytest.approx(best["honest_profit"]["low"], rel=1e-14)
    assert (line["cutoff"].value, line["cutoff"].number_format) == (best["cutoff"], "#,##0.00000")
    assert (line["profit"].number_format, line["bad rate"].number_format) == ("#,##0", "#,##0.0%")
    charts = charts_in(tmp_path / "pack.xlsx")
    for title in ("Profit at every cutoff", "Profit at each cutoff", "Observed against predicted risk"):
        assert any(title in chart and "<c:scatterChart>" in chart for chart in charts)


def test_a_cutoff_is_never_shown_rounded_up(tmp_path):
    result = cl.evaluate(loans(300), outcome="y", score="pd", cutoff=0.2345679)
    line = tables(opened(result, tmp_path / "pack.xlsx")["Verdict"], cells=True)[0][0]
    assert (line["cutoff"].value, line["cutoff"].number_format) == (0.2345679, "#,##0.0000000")


def test_a_cutoff_a_hair_under_a_round_number_is_as_on_the_page(tmp_path):
    result = cl.evaluate(loans(300), outcome="y", score="pd", cutoff=float(np.nextafter(0.25, 0)))
    line = tables(opened(result, tmp_path / "pack.xlsx")["Verdict"], cells=True)[0][0]
    assert (line["cutoff"].value, line["cutoff"].number_format) == (0.249999, "#,##0.000000")


def test_what_an_average_rate_multiplies_is_not_called_the_amount(tmp_path):
    random = np.random.default_rng(0)
    risk = random.random(400) / 2
    book = {"y": random.random(400) < risk, "pd": risk, "lent": random.integers(1, 9, 400) * 1e3, "apr": risk + 0.05}
    result = cl.evaluate(book, outcome="y", score="pd", payoff=cl.Payoff.instalment("lent", "apr", 36, 0.9, 0.3, 0.4))
    lines = tables(opened(result, tmp_path / "pack.xlsx", data_only=True)["All cutoffs"])[0]
    assert "good loans approved: lent" not in lines[0]
    assert "good loans approved: money / average rate" in lines[0]


def test_without_a_payoff_the_strategy_asks_for_one(tmp_path):
    sheet = opened(cl.evaluate(loans(300), outcome="y", score="pd"), tmp_path / "pack.xlsx")["Strategy"]
    assert sheet["A2"].value.startswith("Nothing is priced yet.")


def test_the_calibration_chart_has_the_bins_of_the_json(result_of, tmp_path):
    result = result_of("limits")
    found = tables(opened(result, tmp_path / "pack.xlsx")["Chart data"])
    lines = next(table for table in found if "predicted" in table[0] and "new" in {line["curve"] for line in table})
    drawn = [(line["predicted"], line["observed"]) for line in lines if line["curve"] == "new"]
    bins = result.to_dict()["models"]["new"]["risk_levels"]["bins"]
    np.testing.assert_allclose(drawn, [(each["predicted"], each["observed"]["value"]) for each in bins])


def test_text_from_the_data_stays_text(tmp_path):
    labels = ["=1+1", "{=1+1}", "+1", "007", "1e5", "https://example.com", "<r><t>x</t></r>", "_x0041_", "a!B2", "@a"]
    names, by = ["=Verdict!A1", "<r>&</r>"], ["[a]:b/'c'" + "x" * 40, "[a]:b/'c'" + "x" * 41]
    table = loans(3000).select("y", pl.col("pd").alias(names[0]), (pl.col("pd") ** 2).alias(names[1]))
    table = table.with_columns(pl.Series(name, labels * 300) for name in by)
    result = cl.evaluate(table, outcome="y", score=names, by=by, payoff="fn=-5,tn=1")
    result.to_excel(path := tmp_path / "pack.xlsx", title="=R&D")
    book = openpyxl.load_workbook(path)
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]
    assert {*labels, *names} - {"_x0041_"} <= {cell.value for cell in cells if cell.data_type == "s"}
    assert {cell.parent.title for cell in cells if cell.data_type == "f"} == {"Strategy", "All cutoffs"}
    assert not any(cell.hyperlink or (cell.data_type == "f" and "Verdict" in cell.value) for cell in cells)
    assert not any("<c:f>Verdict" in chart for chart in charts_in(path))
    assert len([name for name in book.sheetnames if name.startswith("By ") and len(name) <= 31]) == 2
    with zipfile.ZipFile(path) as archive:
        assert b"_x005F_x0041_" in archive.read("xl/sharedStrings.xml")  # which Excel shows as it was
        for name in archive.namelist():
            ElementTree.fromstring(archive.read(name))


@pytest.mark.parametrize("name", ["limits", "fraud"])
def test_it_holds_nothing_that_the_saved_result_lacks(name, result_of, tmp_path):
    """So what keeps a case from being read in the JSON does so here."""
    result_of(name).to_json(tmp_path / "result.json")
    fresh, loaded = result_of(name), cl.load(tmp_path / "result.json")
    assert contents(opened(fresh, tmp_path / "a.xlsx")) == contents(opened(loaded, tmp_path / "b.xlsx"))


@pytest.mark.parametrize(
    "path", sorted((Path(__file__).parents[1] / "saved" / "format-1").iterdir()), ids=lambda path: path.stem
)
def test_show_writes_one_for_every_kind_of_saved_result(path, cutline):
    assert "Wrote pack.xlsx" in cutline("show", path, "--xlsx", "pack.xlsx").stdout
    first = " ".join(str(row[0]) for row in openpyxl.load_workbook("pack.xlsx").worksheets[0].values)
    assert " ".join(cl.load(path).summary().split()[:6]) in first


def test_no_input_is_replaced_and_nothing_is_half_written(cutline, monkeypatch):
    loans(300).write_excel("book.xlsx")
    before, run = Path("book.xlsx").read_bytes(), ("evaluate", "book.xlsx", "--outcome", "y", "--score", "pd")
    for target, cause in (("book.xlsx", "also an input"), ("pack.xls", "End the name in .xlsx"), ("-", "file name")):
        assert cause in " ".join(cutline(*run, "--xlsx", target).stderr.split())
    result = cl.evaluate("book.xlsx", outcome="y", score="pd")
    with pytest.raises(cl.InputError, match="also an input"):
        result.to_excel("book.xlsx")
    Path("job.toml").write_text('xlsx = "pack.xlsx"')
    assert cutline(*run, "--config", "job.toml").returncode == 0
    assert "book.xlsx" in openpyxl.load_workbook("pack.xlsx")["Verdict"]["A2"].value
    earlier = Path("pack.xlsx").read_bytes()
    monkeypatch.setattr("cutline.render.workbook.sheet.Sheet.finish", lambda sheet: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        result.to_excel("pack.xlsx")
    assert (Path("book.xlsx").read_bytes(), Path("pack.xlsx").read_bytes()) == (before, earlier)
    assert sorted(path.name for path in Path().iterdir()) == ["book.xlsx", "job.toml", "pack.xlsx"]
