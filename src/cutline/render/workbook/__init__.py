"""A document as a workbook: the verdict, the live strategy, and then a sheet for each section."""

import io
from collections.abc import Iterable, Sequence

from xlsxwriter import Workbook

from cutline.core.finding import Finding
from cutline.core.parsing import printable
from cutline.render.section import Document, Drawing, Section
from cutline.render.workbook.charts import Traced, traced, write_chart
from cutline.render.workbook.grids import write_grid
from cutline.render.workbook.sheet import FONT, Book, Entry, Sheet
from cutline.render.workbook.strategy import write_strategy

_STRATEGY = "Strategy"
_TONES = {"critical": "bad", "warning": "wary"}


def render(document: Document, title: str | None = None) -> bytes:
    file, opening = io.BytesIO(), document.opening
    workbook = Workbook(file, {"in_memory": True, "default_format_properties": dict(FONT)})
    book = Book(workbook, printable(title or opening.subject))
    workbook.set_properties({"title": book.subject, "comments": "Made by cutline."})
    titles = [_title(section) if document.what_if else section.title for section in document.sections]
    verdict = book.add_sheet("Verdict")
    strategy = book.add_sheet(_STRATEGY) if document.what_if else None
    sheets = [book.add_sheet(each) for each in titles]
    if document.findings:
        _write_findings(book.add_sheet("Findings"), [*document.urgent, *document.other_findings])
    if document.methods or document.provenance:
        _write_method(book.add_sheet("Method"), document)
    if strategy and document.what_if:
        write_strategy(book, strategy, document.what_if)
    first_chart, charts = _traced(opening.charts)[:1], [_traced(section.charts) for section in document.sections]
    data = verdict
    if first_chart or any(charts):
        data = book.add_sheet("Chart data")
        data.print_only_the_top()
    _write_verdict(verdict, document, first_chart, data)
    for sheet, section, own in zip(sheets, document.sections, charts, strict=True):
        _write_section(sheet, section, own, data)
    for sheet in book.sheets:
        sheet.finish()
    workbook.close()
    return file.getvalue()


def _title(section: Section) -> str:
    return f"{_STRATEGY} as evaluated" if section.title == _STRATEGY else section.title


def _traced(drawings: Iterable[Drawing]) -> list[Traced]:
    return list(filter(None, map(traced, drawings)))


def _write_verdict(sheet: Sheet, document: Document, charts: Sequence[Traced], data: Sheet) -> None:
    opening = document.opening
    sheet.paragraph(". ".join(filter(None, [sheet.book.subject, opening.about])), "note")
    sheet.paragraph(opening.verdict, "lead", "bad" if opening.alarming else "strong")
    if opening.figures:
        sheet.gap()
    for figure in opening.figures:
        sheet.paragraph(f"{figure.label}: {figure.value}" + (f" ({figure.note})" if figure.note else ""))
    for grid in opening.grids:
        write_grid(sheet, grid)
    if document.urgent:
        sheet.gap()
        sheet.paragraph("Needs a decision", "strong")
    for finding in document.urgent:
        sheet.paragraph(f"{finding.message} {finding.advice}")
    for heading, text in document.paragraphs().items():
        sheet.gap()
        sheet.paragraph(heading, "strong")
        sheet.paragraph(text)
    for chart in charts:
        write_chart(sheet, chart, data)


def _write_section(sheet: Sheet, section: Section, charts: Sequence[Traced], data: Sheet) -> None:
    """What a page keeps folded comes last."""
    sheet.paragraph(section.lead, "lead")
    sheet.paragraph(section.note, "note")
    for grid in section.grids:
        if not grid.folded:
            write_grid(sheet, grid)
    for chart in charts:
        write_chart(sheet, chart, data)
    for grid in section.grids:
        if grid.folded:
            write_grid(sheet, grid)


def _write_findings(sheet: Sheet, findings: Sequence[Finding]) -> None:
    lines = [
        [Entry(each.severity, looks=(_TONES.get(each.severity, ""),)), Entry(each.message), Entry(each.advice)]
        for each in findings
    ]
    sheet.gap()
    sheet.table(["severity", "finding", "what to do"], lines, [True] * 3)


def _write_method(sheet: Sheet, document: Document) -> None:
    for text in document.methods:
        sheet.gap()
        sheet.paragraph(text)
    sheet.gap()
    settings = [[Entry(name), Entry(value)] for name, value in document.provenance.items()]
    sheet.table(["setting", "value"], settings, [True, True])
