"""Which column of the page's first screen takes the findings, and which the remarks, so that it stays one screen.

Heights are estimates in pixels, for a window 1,280 wide, and follow templates/page.css.
"""

import math
from collections.abc import Iterable
from itertools import product
from typing import NamedTuple

from cutline.render import fitting
from cutline.render.palette import breadth
from cutline.render.section import Grid, Opening

LEFT, RIGHT = "left", "right"
_ROOM = 700
_SMALL_LINE, _SMALL_LETTERS = 19, {LEFT: 104, RIGHT: 73}
_CHART, _KEY_FIGURES, _HEADING = 365, 88, 36


class Sides(NamedTuple):
    findings: str
    remarks: str


def sides_for(opening: Opening, verdict: tuple[str, str], findings: list[str], remarks: list[str]) -> Sides:
    """The findings under the verdict and the remarks under the chart or, if that is too tall, the lowest layout."""
    headline, standfirst = verdict
    top = 36 * _lines(headline, 47) + 26 * _lines(standfirst, 82) + sum(map(_grid_height, opening.grids))
    top += _KEY_FIGURES if opening.figures else 0

    def height(sides: Sides) -> float:
        columns = {LEFT: top, RIGHT: _CHART if opening.charts else 0}
        columns[sides.findings] += _HEADING + _small_print(findings, sides.findings) if findings else 0
        columns[sides.remarks] += _small_print(remarks, sides.remarks)
        return max(_ROOM, *columns.values())

    return min((Sides(*each) for each in product((LEFT, RIGHT), (RIGHT, LEFT))), key=height)


def _lines(text: str, letters: int) -> int:
    return math.ceil(breadth(text) / letters)


def _small_print(paragraphs: Iterable[str], side: str) -> int:
    return sum(9 + _SMALL_LINE * _lines(text, _SMALL_LETTERS[side]) for text in paragraphs)


def _grid_height(grid: Grid) -> int:
    if grid.folded:
        return 30
    inline = fitting.beside(grid)[0]
    stacked = sum(any(cell.interval for cell in line.cells) for line in grid.lines) if not inline else 0
    wrapped = sum(_lines(line.cells[0].text, 30) > 1 for line in grid.lines)
    words = _small_print(filter(None, (grid.title, grid.note)), LEFT)
    return 50 + 26 * len(grid.lines) + 14 * stacked + _SMALL_LINE * wrapped + words
