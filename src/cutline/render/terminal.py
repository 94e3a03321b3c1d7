"""A document for a terminal or a pipe. Nothing in it is read as markup or obeyed as a control code."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import Any, NamedTuple

from rich import box
from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from cutline.core import formatting
from cutline.core.finding import Finding
from cutline.core.parsing import printable
from cutline.render import first_screen, outline
from cutline.render.section import Document, Grid, Section

_RULED = box.Box("    \n    \n -- \n    \n    \n    \n    \n    \n", ascii=True)
_NAME_SHARE = 1 / 3
"""Of a line: a longer name wraps before any figure does."""
_WIDE_LETTER = 2
_MARKS = {"critical": ("!!", "bold red"), "warning": ("!", "bold yellow"), "info": ("-", "")}


def render(document: Document, *, detail: bool, sections: Sequence[str] = (), width: int, colour: bool) -> str:
    """One screen; or the named `sections`; or, with `detail`, everything."""
    screen, opening = _Screen(width, colour), document.opening
    if sections:
        for section in outline.named(document, sections):
            screen.section(section, document)
        return str(screen)
    screen.say(opening.verdict, "bold red" if opening.alarming else "bold")
    if detail:
        screen.show([*document.paragraphs().values(), *opening.grids])
        screen.findings([*document.urgent, *document.other_findings])
        for section in (*document.sections, *([Section(outline.METHODS, "")] if document.methods else [])):
            screen.section(section, document)
        return str(screen)
    summary = first_screen.summary_of(document, _height)
    screen.show([*replace(document, remarks=summary.remarks).paragraphs().values(), *summary.grids, *summary.extracts])
    screen.findings(summary.findings)
    if document.sections:
        unlisted = len(document.findings) - len(summary.findings)
        more = f" and {formatting.plural(unlisted, 'more finding')}" if unlisted else ""
        how = "--detail, or .summary(detail=True)"
        if urgent := sum(finding not in summary.findings for finding in document.urgent):
            more, how = f"{more} ({urgent} bearing on the decision)", "--detail"
        screen.say(f"For every figure{more}: {how}.", "dim")
        screen.say(_some_sections(document, summary), "dim", gap=False)
    return str(screen)


def _height(grid: Grid) -> int:
    screen = _Screen(first_screen.WIDTH, colour=False)
    screen.grid(grid)
    return len(str(screen).splitlines())


def _some_sections(document: Document, summary: first_screen.Summary) -> str:
    """One line that names a few, those first of which a table was left out."""

    def lost_a_table(section: Section) -> bool:
        return any(isinstance(part, Grid) and part not in summary.extracts for part in section.summary)

    names = [outline.name_of(each.title) for each in sorted(document.sections, key=lost_a_table, reverse=True)]
    line = f"For one part: --section NAME, such as {names[0]}"
    for name in names[1:]:
        if len(f"{line}, {name}.") <= first_screen.WIDTH:
            line = f"{line}, {name}"
    return f"{line}."


class _Screen:
    def __init__(self, width: int, colour: bool) -> None:
        self.width, self._file = width, io.StringIO()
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

    def show(self, parts: Iterable[str | Grid]) -> None:
        for part in parts:
            if isinstance(part, str):
                self.say(part)
            else:
                self.grid(part)

    def section(self, section: Section, document: Document) -> None:
        self.say(section.title, "bold underline")
        self.say(f"{section.lead} {section.note}".strip(), gap=False)
        for grid in section.grids:
            self.grid(grid, split=True)
        if section.title == outline.FINDINGS:
            self.findings([*document.urgent, *document.other_findings])
        if section.title == outline.METHODS:
            for text in document.methods:
                self.say(text, gap=False)

    def grid(self, grid: Grid, *, split: bool = False) -> None:
        """A grid comes in blocks where a figure would otherwise break and, with `split`, where a cell would wrap."""
        cells = [[f"{c.text} ({c.interval})" if c.interval else c.text for c in line.cells] for line in grid.lines]
        lines = [[printable(text) for text in line] for line in (grid.headings, *cells)]
        self.say(grid.title, "bold")
        blocks = [list(range(len(grid.headings)))]
        names = max(1, len(list(takewhile(bool, grid.worded))))
        needs = _needs(lines, grid.worded, max(_WIDE_LETTER, int(_NAME_SHARE * self.width)))
        floors = [need.cell for need in needs]
        names = names if 2 * _span(floors[:names]) <= self.width else 1
        if grid.sideways:
            blocks = self._blocks([min(need.whole, max(need.cell, self.width // 2)) for need in needs], 1)
        elif _span(floors if split else [need.word for need in needs], 1) > self.width:
            blocks = self._blocks(floors, names)
        for block in blocks:
            widths, gap = _layout([needs[place] for place in block], self.width)
            # Each cell brings its own padding, because Rich's versions differ in what they add at a table's edge.
            table, pads = Table(box=_RULED, show_edge=False, padding=0), [gap - 1] * (len(block) - 1) + [0]
            sides: Any = ["left" if grid.worded[place] else "right" for place in block]
            head, *body = (
                [
                    Padding(Text(line[place], justify=side), (0, pad, 0, 0))
                    for place, side, pad in zip(block, sides, pads, strict=True)
                ]
                for line in lines
            )
            for heading, width, pad in zip(head, widths, pads, strict=True):
                table.add_column(heading, width=width + pad, overflow="fold")
            for row in body:
                table.add_row(*row)
            self._add(table, gap=not grid.title or block is not blocks[0])
        self.say(grid.note, "dim", gap=False)

    def _blocks(self, widths: list[int], names: int) -> list[list[int]]:
        """The columns in as few runs as the width allows, each after the first so many, which name the lines."""
        blocks = [list(range(names + 1))]
        for place in range(names + 1, len(widths)):
            if _span([widths[each] for each in (*blocks[-1], place)]) > self.width:
                blocks.append(list(range(names)))
            blocks[-1].append(place)
        return blocks

    def findings(self, findings: Iterable[Finding]) -> None:
        """A list, in which advice follows the last finding of its kind."""
        found = list(findings)
        table = Table.grid(padding=(0, 1))
        table.add_column(no_wrap=True)
        table.add_column(overflow="fold")
        for finding, following in zip(found, [*found[1:], None], strict=False):
            last = following is None or following.code != finding.code
            told = f" {finding.advice}" if last else ""
            table.add_row(Text(*_MARKS[finding.severity]), Text(printable(finding.message + told)))
        if found:
            self._add(table)


def _span(widths: list[int], gap: int = 2) -> int:
    return sum(widths) + gap * (len(widths) - 1)


class _Need(NamedTuple):
    """The width that a column needs so that nothing wraps, so that no cell does, and so that no word breaks."""

    whole: int
    cell: int
    word: int


def _needs(lines: list[list[str]], worded: Sequence[bool], longest_name: int) -> list[_Need]:
    def longest(texts: Iterable[str]) -> int:
        return max(map(cell_len, texts), default=0)

    found = []
    for (heading, *cells), names in zip(zip(*lines, strict=True), worded, strict=True):
        cell, word = longest(cells), longest(" ".join(cells).split())
        if names:
            cell, word = min(cell, longest_name), min(word, longest_name)
        above = min(longest(heading.split()), longest_name)
        found.append(_Need(longest([heading, *cells]), max(above, cell), max(above, word)))
    return found


def _layout(needs: list[_Need], most: int) -> tuple[list[int], int]:
    """Column widths and a gap that fit. Headings wrap first; then gaps narrow, cells wrap and words break."""
    widths, cells, words = map(list, zip(*needs, strict=True))
    gap = 2 if _span(cells) <= most else 1
    for floors in (cells, words, [_WIDE_LETTER] * len(widths)):
        while _span(widths, gap) > most and (spare := [n for n, floor in enumerate(floors) if widths[n] > floor]):
            widths[max(spare, key=lambda n: widths[n] - floors[n])] -= 1
    return widths, gap
