"""The terminal, the page and the data frames give the same figures under the same names."""

import html
import re

import numpy as np
import polars as pl
import pytest
from helpers.checks import codes, prose, tables_in
from helpers.samples import LENDING, loans

import cutline as cl
from cutline import demo, report
from cutline.render.columns import common_columns
from cutline.render.names import LABEL, distinct
from cutline.render.section import Table

FIGURE = re.compile(r"([+-]?[\d,]+)(?:\.(\d+))?(e[+-]?\d+)?([%kMBT]?)")
UNITS = {"": 1, "%": 0.01, "k": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}


def page_text(page):
    shown = re.sub(r"(?s)<(script|style|svg).*?</\1>|<wbr>", "", page)
    return prose(html.unescape(re.sub(r"<[^>]*>", " ", shown)))


def grids_in(document):
    return [*document.opening.grids, *(grid for section in document.sections for grid in section.grids)]


def passages(document, cell):
    """Every sentence, and every heading and line of a grid, with each cell as the medium writes it."""
    yield from (document.opening.verdict, *(remark.text for remark in document.remarks), *document.methods)
    yield from (finding.message for finding in document.findings)
    yield from (text for section in document.sections for text in (section.title, section.lead, section.note))
    for grid in grids_in(document):
        yield from (grid.title, grid.note, " ".join(grid.headings))
        yield from (" ".join(map(cell, line.cells)) for line in grid.lines)


def absent(texts, medium):
    """Those that the medium lacks. Names that it must escape or shorten are tested with the page."""
    return [text for text in texts if prose(text) not in medium and not re.search(r"[\x00-\x1f]|\S{80}", text)]


def test_the_terminal_and_the_page_show_the_whole_document(case, result_of, html_of):
    result = result_of(case)
    typed = passages(
        report.describe(result, roomy=True), lambda c: f"{c.text} ({c.interval})" if c.interval else c.text
    )
    assert absent(typed, prose(result.summary(detail=True, width=5000))) == []
    drawn = passages(report.describe(result), lambda c: f"{c.text} {c.interval}")
    for name, label in distinct(result.settings.score, LABEL).items():
        drawn = [text.replace(name, label) for text in drawn]
    assert absent(drawn, page_text(html_of(case))) == []


def test_every_figure_in_the_pages_grids_is_in_a_narrow_terminal(case, result_of):
    result = result_of(case)
    words = set(re.split(r"[\s()]+", result.summary(detail=True, width=80 if case != "odd names" else 5000)))
    cells = (cell for grid in grids_in(report.describe(result)) for line in grid.lines for cell in line.cells)
    assert {text for cell in cells for text in figures(cell)} - words == set()


def figures(cell):
    return [text for text in (cell.text, *cell.interval.split(" to ")) if FIGURE.fullmatch(text)]


def with_units(cell):
    """A difference in points is one of percentages."""
    if not cell.text.endswith(" points"):
        return figures(cell)
    return [f"{text}%" for text in figures(cell._replace(text=cell.text.removesuffix(" points")))]


def holds(rows, text):
    """Which rows hold a value that the text could be written from: one within its last digit that is not padding."""
    whole, decimals, exponent, unit = FIGURE.fullmatch(text).groups("")
    whole, scale = whole.replace(",", ""), UNITS[unit] * float(f"1{exponent}")
    padding = len(whole) - len(whole.rstrip("0")) if int(whole) else 0
    step = 10.0 ** (-len(decimals) if decimals else padding)
    return (np.abs(rows / scale - float(f"{whole}.{decimals}")) <= step).any(axis=1)


def test_the_figures_of_each_line_are_those_of_one_row_of_a_data_frame(case, result_of):
    result = result_of(case)
    names = [*tables_in(result), *(tables_in(result.current) if getattr(result, "current", None) else ())]
    frames = [result.table(name) for name in names if isinstance(report.tables_of()[name], Table)]
    tables = [frame.select(pl.selectors.numeric().cast(float)).to_numpy() for frame in frames]
    checked = 0
    for grid in grids_in(report.describe(result, roomy=True)):
        lines = [[c for c, worded in zip(line.cells, grid.worded, strict=True) if not worded] for line in grid.lines]
        for cells in zip(*lines, strict=True) if grid.sideways else lines:
            if shown := [text for cell in cells for text in with_units(cell)]:
                assert any(np.all([holds(rows, text) for text in shown], axis=0).any() for rows in tables), (
                    grid.headings,
                    shown,
                )
                checked += 1
    assert checked


def test_every_column_has_a_declared_type(case, result_of):
    result = result_of(case)
    common = common_columns(result.settings)
    for table in report.tables_of(type(result)).values():
        if isinstance(table, Table):
            keys = {key for row in table.rows(result) for key in row}
            assert keys - table.columns.keys() - common.keys() == set(), table.name


def test_profit_gain_is_one_figure_under_a_limit():
    """The verdict's gain also allows for luck in meeting the limit, so it is wider, and has another name."""
    result = cl.evaluate(demo.DATA, **demo.SETTINGS | {"score": ["pd_logit", "pd_gbm"]}, limits="bad_rate<=10%")
    row = result.table("comparisons").row(0, named=True)
    assert row["gain_low"] < row["profit_gain_low"] - 1e5
    for medium in (prose(result.summary(detail=True, width=5000)), page_text(result.to_html())):
        (ends,) = re.findall(r"profit gain[a-z, ]+ \S+M \(?(\S+)M to ([\d.+]+)M", medium)
        assert [1e6 * float(end) for end in ends] == pytest.approx(
            [row["profit_gain_low"], row["profit_gain_high"]], abs=5e4
        )


def test_the_nearest_switch_is_one_figure():
    """The lead changes at 2 and at 12. From 6, the first is nearer by difference and the second by factor."""
    result = cl.matrix("tp=1,fn=9,fp=2,tn=88", "tp=5,fn=5,fp=10,tn=80", "tp=8,fn=2,fp=46,tn=44", payoff="fn=-6,tn=1")
    assert [switch.ratio for switch in result.sensitivity.switches] == pytest.approx([2, 12])
    for medium in (prose(result.summary(detail=True)), page_text(result.to_html())):
        assert re.findall(r"a loss-to-gain ratio of (\d+)", medium) == ["12"] * 3


@pytest.mark.parametrize("payoff", [LENDING, "tp=40,fp=-12"], ids=["gains on passing", "gains on flagging"])
def test_the_outcomes_name_changes_the_words_but_no_finding(payoff):
    named = {
        name: cl.evaluate(loans().rename({"y": name}), outcome=name, score=["weak", "pd"], payoff=payoff, by="region")
        for name in ("bad", "fraud_flag")
    }
    assert codes(named["bad"]) == codes(named["fraud_flag"]) != set()
    assert "review" in named["fraud_flag"].verdict.lower()
