"""One sheet, filled from the top down with prose, tables and charts, and then fitted to the screen and to paper."""

import math
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from cutline.core.parsing import printable
from cutline.render.names import breadth, shortened
from cutline.render.palette import GREY, INK, MUTED, RULE
from cutline.render.workbook.numbers import NumberFormat

_LOOKS: Mapping[str, Mapping[str, Any]] = {
    "title": {"font_size": 14, "bold": True},
    "lead": {"font_size": 11},
    "strong": {"bold": True},
    "note": {"font_color": MUTED},
    "heading": {"bold": True, "bottom": 1, "bottom_color": GREY, "bg_color": RULE, "valign": "bottom"},
    "input": {"font_color": "#0000c0", "bg_color": "#fff6cc", "border": 1, "border_color": GREY},
    "wrapped": {"text_wrap": True},
    "words": {"align": "left", "indent": 1},
    "figure": {"align": "right"},
    "chosen": {"bold": True},
    "aside": {"font_color": MUTED},
    "good": {"font_color": "#1a7242"},
    "wary": {"font_color": "#8a5a00"},
    "bad": {"font_color": "#b3261e", "bold": True},
}
# Widths are in characters, and heights in points.
FONT: Mapping[str, Any] = {"font_name": "Arial", "font_size": 10}
_LINE, _TALLEST_ROW = 14, 405
_NARROWEST, _WIDEST, _PADDING = 9, 56, 3
_SHORT_HEADING = 14
_PROSE, _WIDEST_PROSE = 104, 130
_POINTS_PER_CHARACTER = 5.6
_PAPER = (523, 740)  # what is left of an upright A4 or Letter sheet within its margins
_CHART_ROWS, _CHART_SIZE = 22, {"width": 700, "height": 400}  # in pixels, of which a row has about 19
_SCREEN_ROWS = 25
_LONGEST_PARAGRAPH, _LONGEST_NAME = 1500, 31


class Entry(NamedTuple):
    """A cell. With a formula, in which `{row}` stands for its own row, `value` is what that gives as things stand."""

    value: str | float | None
    shown: NumberFormat | None = None
    looks: tuple[str, ...] = ()
    formula: str = ""


class _Table(NamedTuple):
    first: int
    """The row of its headings."""
    last: int
    headings: Sequence[str]
    sides: Sequence[str]


class Book:
    def __init__(self, workbook: Any, subject: str) -> None:
        self.workbook, self.subject = workbook, subject
        self.sheets: list[Sheet] = []
        self._formats: dict[tuple[str, ...], Any] = {}

    def add_sheet(self, title: str) -> "Sheet":
        sheet = Sheet(self, self.workbook.add_worksheet(self._name_for(title)), title)
        self.sheets.append(sheet)
        return sheet

    def format(self, looks: Sequence[str], shown: NumberFormat | None = None) -> Any:
        key = (shown.code if shown else "General", *looks)
        if key not in self._formats:
            properties = {"font_color": INK, "valign": "top", "num_format": key[0]}
            for look in filter(None, looks):
                properties |= _LOOKS[look]
            self._formats[key] = self.workbook.add_format(properties)
        return self._formats[key]

    def _name_for(self, title: str) -> str:
        """A name that Excel allows, and that no other sheet has. Excel counts a rare character as two."""
        plain = re.sub(r"[\[\]:*?/\\'\"!\U00010000-\U0010ffff]", " ", printable(title))
        plain = " ".join(plain.split()) or "Section"
        taken = {"history", *(sheet.name.casefold() for sheet in self.sheets)}
        name, number = plain[:_LONGEST_NAME].strip(), 1
        while name.casefold() in taken:
            number += 1
            name = f"{plain[: _LONGEST_NAME - len(f' ({number})')]} ({number})"
        return name


class Sheet:
    def __init__(self, book: Book, worksheet: Any, title: str) -> None:
        self.book, self.worksheet, self.name = book, worksheet, str(worksheet.get_name())
        self.row = 0
        """The next free one, counted from 0."""
        self._widths: dict[int, float] = {}
        self._prose: dict[int, Entry] = {}
        self._wrapping: dict[int, dict[int, str]] = {}
        """By row and column, the texts that may need more than a line."""
        self._tables: list[_Table] = []
        self._blocks = [0]
        """The first row of each stretch that should stay on one page."""
        self._printed: int | None = None
        self.paragraph(title, "title")

    def print_only_the_top(self) -> None:
        """For working figures, which would fill hundreds of pages."""
        self.paragraph("Only the top of this sheet is printed.", "note")
        self._printed = _SCREEN_ROWS

    def gap(self) -> None:
        self.row += 1
        self._blocks.append(self.row)

    def paragraph(self, text: str, *looks: str) -> None:
        for piece in textwrap.wrap(printable(text), _LONGEST_PARAGRAPH):
            self._prose[self.row] = Entry(piece, looks=(*looks, "wrapped"))
            self.row += 1

    def message(self, entry: Entry) -> None:
        """A line of prose that a formula chooses."""
        self._prose[self.row] = entry
        self.row += 1

    def table(self, headings: Sequence[str], lines: Sequence[Sequence[Entry]], worded: Sequence[bool]) -> int:
        """Returns the row of the first line."""
        sides = ["words" if words else "figure" for words in worded]
        headings = [shortened(heading) for heading in headings]
        self._tables.append(_Table(self.row, self.row + len(lines), headings, sides))
        self._line([Entry(heading, looks=("heading",)) for heading in headings], sides)
        first = self.row
        for line in lines:
            self._line(line, sides)
        return first

    def chart(self, chart: Any) -> None:
        self.gap()
        chart.set_size(_CHART_SIZE)
        self.worksheet.insert_chart(self.row, 0, chart, {"object_position": 2})
        self.row += _CHART_ROWS

    def _line(self, entries: Sequence[Entry], sides: Sequence[str]) -> None:
        for column, (entry, side) in enumerate(zip(entries, sides, strict=True)):
            looks, needed = (side, *entry.looks), 0.0
            if isinstance(entry.value, str):
                text = shortened(entry.value, _LONGEST_PARAGRAPH)
                needed = _heading_breadth(text) if "heading" in looks else breadth(text)
                entry, looks = entry._replace(value=text), (*looks, "wrapped")
                self._wrapping.setdefault(self.row, {})[column] = text
            elif entry.value is not None:
                needed = len(entry.shown.sample(entry.value) if entry.shown else f"{entry.value:.9g}")
                needed += 2 if entry.formula else 0  # it may grow
            self._widths[column] = min(max(self._widths.get(column, _NARROWEST), needed + _PADDING), _WIDEST)
            self._write(self.row, column, entry._replace(looks=looks))
        self.row += 1

    def _write(self, row: int, column: int, entry: Entry) -> None:
        """Never through XlsxWriter's `write`, which makes formulas, links and numbers of text."""
        worksheet, style, value = self.worksheet, self.book.format(entry.looks, entry.shown), entry.value
        if entry.formula:
            formula = entry.formula.replace("{row}", str(row + 1))
            worksheet.write_formula(row, column, formula, style, "" if value is None else value)
        elif value is None or value == "":
            worksheet.write_blank(row, column, None, style)
        elif not isinstance(value, str):
            worksheet.write_number(row, column, value, style)
        elif value.startswith("<r>") and value.endswith("</r>"):  # `write_string` would pass it on as markup
            worksheet.write_rich_string(row, column, value[0], value[1], value[2:], style)
        else:
            worksheet.write_string(row, column, value, style)

    def finish(self) -> None:
        """Once all is written, the widths are known, and with them the heights and the pages."""
        widths = [self._widths[column] for column in sorted(self._widths)] or [_WIDEST]
        if sum(widths) < _PROSE:
            widths.append(_PROSE - sum(widths))
        for column, width in enumerate(widths):
            self.worksheet.set_column(column, column, width)
        heights = self._set_prose(widths)
        for row, texts in self._wrapping.items():
            heights[row] = _LINE * max(_lines(text, widths[column] - _PADDING + 0.01) for column, text in texts.items())
        heights = {row: min(height, _TALLEST_ROW) for row, height in heights.items()}
        self.worksheet.set_default_row(_LINE)
        for row, height in heights.items():
            self.worksheet.set_row(row, height)
        self.worksheet.hide_gridlines(2)
        self.worksheet.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})
        self._keep_headings_in_view(heights)
        self._set_pages(widths, heights)

    def _set_prose(self, widths: Sequence[float]) -> dict[int, float]:
        """Merges each paragraph across the first columns, and returns the height that it needs."""
        last = next(column for column in range(len(widths)) if sum(widths[: column + 1]) >= _PROSE - 0.01)
        if sum(widths[: last + 1]) > _WIDEST_PROSE:
            last -= 1
        heights = {}
        for row, entry in self._prose.items():
            self.worksheet.merge_range(row, 0, row, last, "", self.book.format(entry.looks))
            self._write(row, 0, entry)
            size = max(_LOOKS[look].get("font_size", FONT["font_size"]) for look in entry.looks) / FONT["font_size"]
            heights[row] = size * _LINE * _lines(str(entry.value), sum(widths[: last + 1]) / size) + 3
        return heights

    def _keep_headings_in_view(self, heights: Mapping[int, float]) -> None:
        """Frozen headings would mislabel a different table below. There, a long table shows its own on scrolling."""
        top = self._tables[0].first if self._tables else 0
        above = sum(heights.get(row, _LINE) for row in range(top))
        if len({tuple(table.headings) for table in self._tables}) == 1 and above < _SCREEN_ROWS * _LINE / 2:
            self.worksheet.freeze_panes(top + 1, 0)
            if len(self._tables) == 1 and self._tables[0].last - top > _SCREEN_ROWS:
                self.worksheet.repeat_rows(top)
            return
        self.worksheet.freeze_panes(1, 0)
        for first, last, headings, sides in self._tables:
            unique = len({heading.casefold() for heading in headings if heading}) == len(headings)
            if last - first > _SCREEN_ROWS and unique and not any(each.startswith("<r>") for each in headings):
                styles = (self.book.format((side, "heading", "wrapped")) for side in sides)
                columns = [
                    {"header": text, "header_format": style} for text, style in zip(headings, styles, strict=True)
                ]
                options = {"columns": columns, "style": None, "autofilter": False}
                self.worksheet.add_table(first, 0, last, len(headings) - 1, options)

    def _set_pages(self, widths: Sequence[float], heights: Mapping[int, float]) -> None:
        """One page wide, with a break before any table or chart that would otherwise be split for no reason."""
        worksheet, (across, down), width = self.worksheet, _PAPER, sum(widths)
        if width > _WIDEST_PROSE:
            worksheet.set_landscape()
            across, down = down, across - 40
        room = 0.93 * down * max(1, width * _POINTS_PER_CHARACTER / across)
        breaks, used = [], 0.0
        for start, stop in zip(self._blocks, [*self._blocks[1:], self.row], strict=True):
            height = sum(heights.get(row, _LINE) for row in range(start, stop))
            if used + height > room >= height:
                breaks.append(start)
                used = 0.0
            used = (used + height) % room
        worksheet.set_h_pagebreaks([] if self._printed else breaks)
        if self._printed:
            worksheet.print_area(0, 0, self._printed, len(widths) - 1)
        worksheet.set_paper(9)
        worksheet.set_margins(left=0.5, right=0.5, top=0.6, bottom=0.75)
        worksheet.fit_to_pages(1, 0)
        subject = shortened(self.book.subject, 80).replace("&", "&&")
        worksheet.set_footer(f"&L&9 {subject}&R&9 &A, page &P of &N")


def _heading_breadth(text: str) -> float:
    """A long heading may take a few lines, but no word of it is split."""
    if breadth(text) <= _SHORT_HEADING:
        return breadth(text)
    return max(breadth(text) / 2, *map(breadth, text.split() or [""]))


def _lines(text: str, width: float) -> int:
    if breadth(text) <= width:
        return 1
    letters = math.floor(width * len(text) / breadth(text))
    return len(textwrap.wrap(text, max(letters, 1)))
