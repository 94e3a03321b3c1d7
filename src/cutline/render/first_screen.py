"""What fits on the first screen. Whatever does not is in a section, so no analysis can make the screen longer."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, zip_longest
from typing import Any

from cutline.core.finding import Finding
from cutline.render.outline import remark_sections
from cutline.render.section import ASSUMED, LAST_HEADINGS, Document, Grid, Remark

LINES, WIDTH = 30, 80
"""The size of a terminal's summary. A terminal of another width shows the same content."""
FOOTER_LINES = 2
MOST_FINDINGS = 3
_FEWEST_GRID_LINES, _MOST_GRID_LINES = 5, 10
"""Of a grid that is cut short."""
_PAGE_LINES = 19
"""Of remarks with their headings, which is the room under the page's first chart."""
_PAGE_GRID_LINES = 11

Part = Finding | Remark | Grid | str


@dataclass(frozen=True)
class Summary:
    """What a terminal shows under the verdict."""

    remarks: Sequence[Remark]
    grids: Sequence[Grid]
    extracts: Sequence[str | Grid]
    """From the sections."""
    findings: Sequence[Finding]


def summary_of(document: Document, height_of: Callable[[Grid], int]) -> Summary:
    """What must be said, the opening's first grid, and then as much of the rest as there is room for."""
    room = LINES - _lines(document.opening.verdict) - (FOOTER_LINES + 1)
    kept = _indispensable(document)
    grids = {id(part): part for section in document.sections if section.asked_for for part in section.summary}
    for part in _by_priority(document):
        if isinstance(part, Grid) and id(part) not in grids:
            fitted = _fitted(part, room - _text_height(document, kept) - 1, height_of)
            if fitted is None and part is next(iter(document.opening.grids), None):
                fitted = part.cut(_FEWEST_GRID_LINES)
            if fitted:
                grids[id(part)] = fitted
                room -= height_of(fitted) + 1
        elif not isinstance(part, Grid) and part not in kept and _text_height(document, [*kept, part]) <= room:
            kept.append(part)

    def shown(parts: Iterable[Any]) -> list[Any]:
        return [grids.get(id(part), part) for part in parts if id(part) in grids or part in kept]

    return Summary(
        remarks=shown(document.remarks),
        grids=shown(document.opening.grids),
        extracts=shown(part for section in document.sections for part in section.summary),
        findings=shown([*document.urgent, *document.other_findings]),
    )


def _indispensable(document: Document) -> list[Part]:
    """The assumptions, the first other remark, and the findings that are unmissable or else the first."""
    remarks = [remark for remark in document.remarks if remark.text and remark.essential]
    assumed = [remark for remark in remarks if remark.heading == ASSUMED]
    others = [remark for remark in remarks if remark.heading != ASSUMED]
    return [*assumed, *others[:1], *(document.unmissable or document.urgent[:1])]


def _by_priority(document: Document) -> Iterator[Part]:
    """Findings and the first remarks take turns, so that neither crowds the other out. Then tables beat prose."""
    opening = document.opening
    sections = [section for section in document.sections if not section.asked_for]
    yield from opening.grids[:1]
    yield from (part for section in sections if section.is_the_subject for part in section.summary)
    yield from (grid for grid in opening.grids[1:] if not grid.folded)
    remarks = [remark for remark in document.remarks if remark.text and remark.essential and remark.heading != ASSUMED]
    yield from filter(None, chain.from_iterable(zip_longest(document.urgent[:MOST_FINDINGS], remarks[:2])))
    offered = [part for section in sections for part in section.summary if part]
    yield from (part for part in offered if isinstance(part, Grid))
    yield from remarks[2:]
    yield from (part for part in offered if isinstance(part, str))
    if not opening.terse:
        yield from document.other_findings[:MOST_FINDINGS]


def _fitted(grid: Grid, room: int, height_of: Callable[[Grid], int]) -> Grid | None:
    """The whole grid if it fits. One with a chosen line or a concern is worth showing in part."""
    is_marked = grid.concerns or any(line.tone == "chosen" for line in grid.lines)
    if is_marked and len(grid.lines) > _FEWEST_GRID_LINES and not grid.sideways:
        sizes = range(min(len(grid.lines), room, _MOST_GRID_LINES), _FEWEST_GRID_LINES - 1, -1)
        return next((each for each in map(grid.cut, sizes) if height_of(each) <= room), None)
    return grid if len(grid.lines) < room and height_of(grid) <= room else None


def _text_height(document: Document, parts: Sequence[Part]) -> int:
    """The lines that these remarks, sentences and findings take, with the gaps between their blocks."""
    paragraphs = replace(document, remarks=[remark for remark in document.remarks if remark in parts]).paragraphs()
    blocks = [_lines(text) for text in (*paragraphs.values(), *(part for part in parts if isinstance(part, str)))]
    if findings := [part for part in parts if isinstance(part, Finding)]:
        blocks.append(sum(_lines(f"{finding.message} {finding.advice}", indent=3) for finding in findings))
    return sum(blocks) + len(blocks)


def _lines(text: str, indent: int = 0) -> int:
    return len(textwrap.wrap(text, WIDTH - indent, break_on_hyphens=False))


def for_page(document: Document, *, essential_only: bool = False, grid_lines: int = _PAGE_GRID_LINES) -> Document:
    """With only the remarks and lines that fit on a page's first screen, and with sections for the rest."""
    opening = document.opening
    kept: list[Remark] = []
    for remark in sorted(document.remarks, key=lambda each: (not each.essential, each.heading != ASSUMED)):
        needed = remark.essential and remark.heading == ASSUMED
        wanted = remark.essential or not essential_only
        if needed or (wanted and _text_height(document, [*kept, remark]) <= _PAGE_LINES):
            kept.append(remark)
    cut = {remark.heading for remark in document.remarks if remark.text and remark not in kept}
    whole = replace(document, remarks=[remark for remark in document.remarks if remark.heading in cut])
    grids = [grid.cut(grid_lines) for grid in opening.grids]
    sections = [*remark_sections(whole), *document.sections]
    if grids != list(opening.grids):
        sections.insert(0, opening.as_section())
    return replace(
        document,
        opening=replace(opening, grids=grids),
        remarks=[remark for remark in document.remarks if remark in kept],
        sections=sorted(sections, key=lambda section: (section.title in LAST_HEADINGS, not section.is_the_subject)),
    )
