"""How much room a grid takes on the page, and which ones give way where the page would be too heavy."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from cutline.core import formatting
from cutline.render.names import breadth
from cutline.render.section import Grid, Section

_LONG = 18
"""Broader text gets a box of its own to wrap in."""
_PADDING, _HALF_PAGE = 2, 85
"""In letters."""


def is_long(text: str) -> bool:
    return breadth(text) > _LONG


def is_narrow(grid: Grid) -> bool:
    """Whether it fits next to a picture."""
    cells = (cell for line in grid.lines for cell in line.cells)
    return len(grid.headings) <= 5 and all(breadth(cell.text + cell.interval) < 14 for cell in cells)


def beside(grid: Grid) -> tuple[list[int], int]:
    """The columns whose intervals fit beside their values, as a lone one's always do, and the longest's length."""
    columns = zip(*(line.cells for line in grid.lines), strict=True)
    lengths = [max(len(cell.interval) for cell in column) for column in columns]
    places, longest = [place for place, length in enumerate(lengths) if length], max(lengths, default=0)
    fits = len(places) == 1 or _across(grid, len(places) * longest) <= _HALF_PAGE
    return (places, longest) if fits else ([], 0)


def letters_across(grid: Grid) -> int:
    """How broad it is once all has wrapped that can. Paper does not scroll, so there its type shrinks to fit."""
    places, longest = beside(grid)
    return _across(grid, len(places) * longest)


def _across(grid: Grid, beside_values: int) -> int:
    """Given the room that intervals take beside the values, which is none if they stand beneath them."""
    across = float(beside_values)
    for place, heading in enumerate(grid.headings):
        cells = [line.cells[place] for line in grid.lines]
        texts = [*heading.split(), *(cell.text for cell in cells)]
        texts += [] if beside_values else [cell.interval for cell in cells]
        across += _PADDING + min(_LONG, max(map(breadth, texts), default=0))
    return round(across)


def lightened(sections: Sequence[Section], excess: int, weight: Callable[[Grid], int]) -> list[Section]:
    """The sections with so many bytes fewer. Folded grids go first, those last in their section before the others."""
    every = [(place, at, grid) for at, section in enumerate(sections) for place, grid in enumerate(section.grids)]
    dropped = set()
    for place, at, grid in sorted(every, key=lambda each: (each[2].folded, each[0]), reverse=True):
        if excess > 0:
            dropped.add((at, place))
            excess -= weight(grid)
    return [_without(section, {place for own, place in dropped if own == at}) for at, section in enumerate(sections)]


def _without(section: Section, places: set[int]) -> Section:
    if not places:
        return section
    first = f"“{section.grids[min(places)].title or section.title}”"
    which = f"{first} and {formatting.plural(len(places) - 1, 'more table')}" if len(places) > 1 else first
    told = f"This page has no room for {which}: see --detail, or the workbook."
    grids = [grid for place, grid in enumerate(section.grids) if place not in places]
    return replace(section, grids=grids, note=f"{section.note} {told}".lstrip())
