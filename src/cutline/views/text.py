"""Paragraphs and tables for a terminal or a pipe. Nothing in them is read as markup or obeyed as a control code."""

import io
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cutline.core.estimate import Estimate
from cutline.core.settings import Settings
from cutline.core.spelling import printable
from cutline.results.evaluation import Finding
from cutline.views.columns import Columns
from cutline.views.tables import Row

_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
_MARKS = {"critical": ("!!", "bold red"), "warning": ("!", "bold yellow"), "info": ("-", "")}


class Page:
    def __init__(self, settings: Settings, width: int = 80, colour: bool = False) -> None:
        self.columns, self.width, self._file = Columns(settings), width, io.StringIO()
        self._console = Console(
            file=self._file, width=width, force_terminal=colour, force_jupyter=False, highlight=False
        )

    def __str__(self) -> str:
        return "\n".join(line.rstrip() for line in self._file.getvalue().split("\n")).strip("\n")

    def _add(self, part: RenderableType, *, gap: bool = True) -> None:
        self._console.print(Padding(part, (int(gap), 0, 0, 0), expand=False))

    def say(self, text: str, style: str = "", *, gap: bool = True) -> None:
        if text:
            self._add(Text(printable(text), style), gap=gap)

    def grid(
        self, title: str, headings: Sequence[str], rows: Sequence[Sequence[str]], left: Iterable[int] = (0,)
    ) -> None:
        lefts, lines = set(left), [[printable(cell) for cell in line] for line in (headings, *rows)]
        widths, gap = _layout(lines, self.width)
        table = Table(box=_RULED, show_edge=False, pad_edge=False, padding=(0, gap - 1, 0, 0), header_style="bold")
        for place, width in enumerate(widths):
            table.add_column(
                Text(lines[0][place]), justify="left" if place in lefts else "right", width=width, overflow="fold"
            )
        for line in lines[1:]:
            table.add_row(*map(Text, line))
        self.say(title, "bold")
        self._add(table, gap=not title)

    def _fits(self, headings: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
        return _span([max(map(cell_len, column)) for column in zip(headings, *rows, strict=True)]) <= self.width

    def table(self, title: str, rows: Iterable[Row], keys: str) -> None:
        """Those of the columns that hold anything. A key that ends in `*` is shown with its interval."""
        found = list(rows)
        shown = [key for key in keys.split() if any(_holds(row.get(key.rstrip("*"))) for row in found)]
        if len(shown) > 1:
            names = [key.rstrip("*") for key in shown]
            cells = [[self._cell(row, key) for key in shown] for row in found]
            left = [place for place, name in enumerate(names) if any(isinstance(row.get(name), str) for row in found)]
            self.grid(title, [self.columns.heading(name) for name in names], cells, left)

    def side_by_side(self, title: str, columns: dict[str, Row], keys: Iterable[str], *, intervals: bool = True) -> None:
        """One column for each entry and one line for each key, in as many tables as the width needs."""
        shown = [key for key in keys if any(row.get(key) is not None for row in columns.values())]
        lines = [[self.columns.heading(key)] for key in shown]
        blocks: list[tuple[list[str], list[list[str]]]] = []
        for name, row in columns.items():
            cells = [self._cell(row, key + "*" * intervals) for key in shown]
            if not blocks or not self._fits(
                [*blocks[-1][0], name], [[*a, b] for a, b in zip(blocks[-1][1], cells, strict=True)]
            ):
                blocks.append(([""], [list(line) for line in lines]))
            blocks[-1][0].append(name)
            for line, cell in zip(blocks[-1][1], cells, strict=True):
                line.append(cell)
        for place, (headings, rows) in enumerate(blocks if shown else ()):
            self.grid("" if place else title, headings, rows)

    def _cell(self, row: Row, key: str) -> str:
        name = key.rstrip("*")
        return self.columns.text(name, row[name], interval=key != name) if name in row else ""

    def findings(self, findings: Iterable[Finding], *, advice: bool) -> None:
        """A list, in which advice follows the last finding of its kind. That of a critical one is always shown."""
        found = list(findings)
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        for finding, following in zip(found, [*found[1:], None], strict=False):
            last = following is None or following.code != finding.code
            told = f" {finding.advice}" if last and (advice or finding.severity == "critical") else ""
            table.add_row(Text(*_MARKS[finding.severity]), Text(printable(finding.message + told)))
        if found:
            self._add(table)


def _span(widths: list[int], gap: int = 2) -> int:
    return sum(widths) + gap * (len(widths) - 1)


def _layout(lines: list[list[str]], most: int) -> tuple[list[int], int]:
    """Column widths and a gap that fit. Headings wrap first; then gaps narrow, cells wrap and words break."""
    columns = list(zip(*lines, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    words = [max(map(cell_len, " ".join(column).split()), default=0) for column in columns]
    cells = [max(word, *map(cell_len, column[1:]), 0) for word, column in zip(words, columns, strict=True)]
    gap = 2 if _span(cells) <= most else 1
    for floors in (cells, words, [1] * len(widths)):
        while _span(widths, gap) > most and (spare := [n for n, floor in enumerate(floors) if widths[n] > floor]):
            widths[max(spare, key=lambda n: widths[n] - floors[n])] -= 1
    return widths, gap


def _holds(value: object) -> bool:
    return (value.value if isinstance(value, Estimate) else value) is not None
