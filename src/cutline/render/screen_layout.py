"""How much the page's first screen carries, and in which column, so that it stays one screen.

Heights are estimates in pixels, for a window of 1,280 by 800, and follow templates/page.css.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import product

from cutline.core.finding import Finding
from cutline.render import fitting
from cutline.render.first_screen import MOST_FINDINGS, for_page
from cutline.render.names import breadth
from cutline.render.section import Document, Grid
from cutline.render.svg import Picture

LEFT, RIGHT = "left", "right"
_ROOM = 705
_FEW_GRID_LINES = 7
_SMALL_LINE, _SMALL_LETTERS = 19, {LEFT: 108, RIGHT: 76}
_KEY_FIGURES, _HEADING = 88, 36
_PIXELS_PER_POINT = 1.34


@dataclass(frozen=True)
class Layout:
    document: Document
    """With what the first screen has no room for moved to sections."""
    findings: list[Finding]
    findings_side: str
    remarks_side: str


def layout_of(
    document: Document, verdict: tuple[str, str], chart: Picture | None, shown_as: Callable[[str], str]
) -> Layout:
    """The fullest that fits, or else the lowest. `verdict` is the headline and the rest."""
    headline, standfirst = map(shown_as, verdict)

    def height(layout: Layout) -> float:
        opening, findings, side = layout.document.opening, layout.findings, layout.findings_side
        left = 36 * _lines(headline, 47) + 26 * _lines(standfirst, 84) + sum(map(_grid_height, opening.grids))
        columns = {LEFT: left + (_KEY_FIGURES if opening.figures else 0), RIGHT: _chart_height(chart)}
        told = [f"{finding.message} {finding.advice}" for finding in findings]
        told += ["And more."] if len(findings) < len(document.urgent) else []
        columns[side] += _HEADING + _small_print(map(shown_as, told), side) if findings else 0
        remarks = (shown_as(f"{heading}. {text}") for heading, text in layout.document.paragraphs().items())
        columns[layout.remarks_side] += _small_print(remarks, layout.remarks_side)
        return max(_ROOM, *columns.values())

    return min(_layouts(document), key=height)


def _layouts(document: Document) -> Iterator[Layout]:
    """The preferred first. Inessential remarks give way, then lines, and last any findings but unmissable ones."""
    fewest = max(1, len(document.unmissable))
    urgent = document.urgent[: max(MOST_FINDINGS, fewest)]
    brief = for_page(document, essential_only=True)
    briefest = for_page(document, essential_only=True, grid_lines=_FEW_GRID_LINES)
    contents = [(shown, urgent) for shown in (for_page(document), brief, briefest)]
    contents += [(briefest, urgent[:kept]) for kept in reversed(range(fewest, len(urgent)))]
    for (shown, findings), findings_side, remarks_side in product(contents, (LEFT, RIGHT), (RIGHT, LEFT)):
        yield Layout(shown, findings, findings_side, remarks_side)


def _chart_height(chart: Picture | None) -> float:
    if chart is None:
        return 0
    legend = math.ceil(sum(breadth(key.label) + 5 for key in chart.keys) / _SMALL_LETTERS[RIGHT])
    return 36 + 20 * legend + _PIXELS_PER_POINT * chart.height


def _lines(text: str, letters: int) -> int:
    return math.ceil(breadth(text) / letters)


def _small_print(paragraphs: Iterable[str], side: str) -> int:
    return sum(9 + _SMALL_LINE * _lines(text, _SMALL_LETTERS[side]) for text in paragraphs)


def _grid_height(grid: Grid) -> int:
    if grid.folded:
        return 30
    inline = fitting.beside(grid)[0]
    stacked = sum(any(cell.interval for cell in line.cells) for line in grid.lines) if not inline else 0
    name_letters = max(20, _SMALL_LETTERS[LEFT] - fitting.letters_across(grid))
    wrapped = sum(max(0, _lines(line.cells[0].text, name_letters) - 1) for line in grid.lines)
    words = _small_print(filter(None, (grid.title, grid.note)), LEFT)
    return 42 + 26 * len(grid.lines) + 14 * stacked + _SMALL_LINE * wrapped + words
