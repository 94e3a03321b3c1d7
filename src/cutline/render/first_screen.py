"""What fits on the first screen. Whatever does not is in a section, so no analysis can make the screen longer."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, zip_longest

from cutline.core.finding import Finding
from cutline.render.outline import remark_sections
from cutline.render.section import ASSUMED, LAST_HEADINGS, Document, Grid, Remark

LINES, WIDTH = 30, 80
"""The size of a terminal's summary. A terminal of another width shows the same content."""
FOOTER_LINES = 2
MOST_FINDINGS = 3
MOST_GRID_LINES = 11
"""Of the opening's grid, without its headings."""
_FEWEST_GRID_LINES = 3
_PAGE_LINES = 19
"""Of remarks with their headings, which is the room under the page's first chart."""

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
    """The opening's first grid, the assumptions and what is critical; then as much of the rest as has room."""
    grids = [grid.cut(MOST_GRID_LINES) for grid in document.opening.grids[:1]]
    room = LINES - _lines(document.opening.verdict) - (FOOTER_LINES + 1) - sum(height_of(grid) + 1 for grid in grids)
    critical = [finding for finding in document.urgent if finding.severity == "critical"][:MOST_FINDINGS]
    kept: list[Part] = [*critical, *(each for each in document.remarks if each.heading == ASSUMED and each.essential)]
    first = [*kept, *islice(_by_priority(document, kept), 2)]
    for grid in (each.cut(MOST_GRID_LINES) for each in document.opening.grids[1:] if not each.folded):
        if height_of(grid) < room - _text_height(document, first):
            grids.append(grid)
            room -= height_of(grid) + 1
    cut_grids = {id(part): part for section in document.sections if section.asked_for for part in section.summary}
    for place, part in enumerate(_by_priority(document, kept)):
        spare = room - _text_height(document, kept)
        if isinstance(part, Grid):
            if fitted := _fitted(part, spare - 1, height_of):
                cut_grids[id(part)] = fitted
                room -= height_of(fitted) + 1
        elif place < 2 or _text_height(document, [*kept, part]) <= room:  # the first finding and remark always stay
            kept.append(part)
    offered = (part for section in document.sections for part in section.summary)
    extracts = (cut_grids.get(id(part)) if isinstance(part, Grid) else part if part in kept else "" for part in offered)
    return Summary(
        remarks=[remark for remark in document.remarks if remark in kept],
        grids=grids,
        extracts=[part for part in extracts if part],
        findings=[finding for finding in (*document.urgent, *document.other_findings) if finding in kept],
    )


def _by_priority(document: Document, kept: Sequence[Part]) -> Iterator[Part | None]:
    """Findings and remarks take turns, so that neither crowds the other out. Then come tables, and last sentences."""
    urgent = [finding for finding in document.urgent[:MOST_FINDINGS] if finding not in kept]
    remarks = [remark for remark in document.remarks if remark.text and remark.essential and remark not in kept]
    yield from chain.from_iterable(zip_longest(urgent or [None], remarks))
    offered = [part for section in document.sections if not section.asked_for for part in section.summary if part]
    yield from sorted(offered, key=lambda part: isinstance(part, str))
    if not document.opening.terse:
        yield from document.other_findings[:MOST_FINDINGS]


def _fitted(grid: Grid, room: int, height_of: Callable[[Grid], int]) -> Grid | None:
    """The whole grid if it fits. One with a concern is worth showing in part."""
    excess = height_of(grid.cut(LINES)) - room
    if excess <= 0:
        return grid
    most = min(len(grid.lines), LINES) - excess - 1  # the note on the cut takes a line
    return grid.cut(most) if grid.concerns and most >= _FEWEST_GRID_LINES else None


def _text_height(document: Document, parts: Sequence[Part | None]) -> int:
    """The lines that these remarks, sentences and findings take, with the gaps between their blocks."""
    paragraphs = replace(document, remarks=[remark for remark in document.remarks if remark in parts]).paragraphs()
    blocks = [_lines(text) for text in (*paragraphs.values(), *(part for part in parts if isinstance(part, str)))]
    if findings := [part for part in parts if isinstance(part, Finding)]:
        blocks.append(sum(_lines(f"{finding.message} {finding.advice}", indent=3) for finding in findings))
    return sum(blocks) + len(blocks)


def _lines(text: str, indent: int = 0) -> int:
    return len(textwrap.wrap(text, WIDTH - indent, break_on_hyphens=False))


def for_page(document: Document) -> Document:
    """With only the remarks and lines that fit on a page's first screen, and with sections for the rest."""
    opening = document.opening
    kept: list[Remark] = []
    for remark in sorted(document.remarks, key=lambda each: (not each.essential, each.heading != ASSUMED)):
        needed = remark.essential and remark.heading == ASSUMED
        if needed or _text_height(document, [*kept, remark]) <= _PAGE_LINES:
            kept.append(remark)
    whole = replace(document, remarks=[remark for remark in document.remarks if remark.text and remark not in kept])
    grids = [grid.cut(MOST_GRID_LINES) for grid in opening.grids]
    sections = [*remark_sections(whole), *document.sections]
    if grids != list(opening.grids):
        sections.insert(0, opening.as_section())
    return replace(
        document,
        opening=replace(opening, grids=grids),
        remarks=[remark for remark in document.remarks if remark in kept],
        sections=sorted(sections, key=lambda section: section.title in LAST_HEADINGS),
    )
