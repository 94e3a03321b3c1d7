"""How an analysis describes itself, once for every medium. All text is plain: each medium escapes it."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.finding import Finding
from cutline.render.columns import Column
from cutline.render.palette import Pen
from cutline.render.what_if import WhatIf

if TYPE_CHECKING:
    from cutline.render.view import View

Row = dict[str, Any]
Rows = Iterable[Row]
Found = TypeVar("Found")
ASSUMED, BLIND_SPOTS = "What was assumed", "What the data cannot show"
LAST_HEADINGS = (ASSUMED, BLIND_SPOTS)


@dataclass(frozen=True)
class Table:
    """A named table of plain values and estimates. A data frame has all of it, and a section shows grids of it."""

    name: str
    meaning: str
    rows: Callable[[Any], Rows]
    columns: Mapping[str, Column]
    """The type of each column that is not among the common ones."""
    needs: str = ""
    """What a result lacks if it has no such rows."""

    def typed(self, **columns: Column) -> Table:
        """The same rows, for a grid in which the type or heading of these columns depends on the settings."""
        return replace(self, columns={**self.columns, **columns})


def table(needs: str = "", **columns: Column) -> Callable[[Callable[[Any], Rows]], Table]:
    """Make a table of a function that gives a result's rows. Its docstring is the table's entry in the manual."""
    return lambda rows: Table(rows.__name__, inspect.getdoc(rows) or "", rows, columns, needs)


@dataclass(frozen=True)
class Curve:
    """A table too long to show, which comes as whole columns for one model at a time."""

    name: str
    meaning: str
    columns: Callable[[Any, str], Mapping[str, Any]]


Chart = Callable[..., str]
"""Draws a result on a canvas, and returns the title. Its name is that in `result.plot`."""


class NothingToDraw(InputError):
    """The result lacks what a chart shows. The page leaves such a chart out."""


def needs(found: Found | None, what: str) -> Found:
    if not found:
        raise NothingToDraw(f"This chart needs {what}.")
    return found


class Drawing(NamedTuple):
    """A chart of one result, yet to be drawn."""

    chart: Chart
    view: View
    options: Mapping[str, Any]


class Cell(NamedTuple):
    text: str
    interval: str = ""
    pen: Pen | None = None
    tone: str = ""
    """`good`, `wary` or `bad`, for a judgement."""
    value: float | Estimate | None = None
    """The number that `text` writes out, for a medium that holds numbers."""


class Concern(NamedTuple):
    """What a test found wrong with one row, which holds it under the key `concern`.

    The row is then marked, and is kept when its grid is cut short. Its section opens with the gravest concern.
    """

    sentence: str
    gravity: float = 0
    """The higher, the graver, among those of one section."""


class Line(NamedTuple):
    cells: Sequence[Cell]
    tone: str = ""
    """`chosen`, or `aside` for a line that matters less."""
    concern: Concern | None = None


def foremost_places(marks: Sequence[tuple[str, Concern | None]], most: int | None) -> list[int]:
    """Which lines to keep, given each one's tone and concern: the chosen, the gravest, and then the first."""

    def priority(place: int) -> tuple[bool, bool, float, bool]:
        tone, concern = marks[place]
        return tone != "chosen", concern is None, -concern.gravity if concern else 0, tone == "aside"

    return sorted(sorted(range(len(marks)), key=priority)[:most])


@dataclass(frozen=True)
class Grid:
    """Part of a table, written out."""

    title: str
    headings: Sequence[str]
    worded: Sequence[bool]
    """Which columns hold words, and so are set flush left."""
    lines: Sequence[Line]
    note: str = ""
    folded: bool = False
    """Whether it is detail that a page keeps closed."""
    sideways: bool = False
    """Whether each line is a figure, so that the columns after the first stand alone."""

    @property
    def concerns(self) -> list[Concern]:
        return [line.concern for line in self.lines if line.concern]

    def cut(self, most: int) -> Grid:
        """With so many lines at most. A grid of figures is never cut, since none of its lines stands for the rest."""
        if self.sideways or len(self.lines) <= most:
            return self
        places = foremost_places([(line.tone, line.concern) for line in self.lines], most)
        note = f"{most} of {len(self.lines):,} lines. {self.note}".strip()
        return replace(self, lines=[self.lines[place] for place in places], note=note)


@dataclass(frozen=True)
class Section:
    """A piece of the evidence, which opens with its conclusion."""

    title: str
    lead: str
    charts: Sequence[Drawing] = ()
    grids: Sequence[Grid] = ()
    note: str = ""
    summary: Sequence[str | Grid] = ()
    """What it offers to the one-screen summary, which takes as much as it has room for."""
    is_the_subject: bool = False
    """Whether the run was made for its sake, so that it comes first on the page, and its offer early in the summary."""
    asked_for: bool = False
    """Whether the reader asked the summary for its grids, which then come on top of the one screen."""

    def worst_first(self) -> Section:
        """With the gravest concern of its open grids ahead of its own lead."""
        concerns = [concern for grid in self.grids if not grid.folded for concern in grid.concerns]
        worst = max(concerns, key=lambda concern: concern.gravity, default=None)
        if worst is None or worst.sentence in self.lead:
            return self
        return replace(self, lead=f"{worst.sentence} {self.lead}".strip())


class Remark(NamedTuple):
    """A sentence or two for the first screen. Those under one heading make one paragraph.

    One for which there is no room goes to a section with its heading for a title. If the analysis has such a section
    itself, that must say the same.
    """

    heading: str
    text: str
    essential: bool = True
    """Whether the one-screen summary keeps it, given room."""


class KeyFigure(NamedTuple):
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Opening:
    """The first screen."""

    verdict: str
    subject: str = ""
    about: str = ""
    alarming: bool = False
    figures: Sequence[KeyFigure] = ()
    charts: Sequence[Drawing] = ()
    """The first that can be drawn is shown."""
    grids: Sequence[Grid] = ()
    terse: bool = False
    """Whether the one-screen summary keeps to the findings that bear on the decision, even if it has room."""
    grids_title: str = "Models"
    """That of the section which has the grids whole."""

    def as_section(self) -> Section:
        return Section(self.grids_title, "", grids=self.grids)


def _nothing(view: View, result: Any) -> tuple[()]:
    return ()


@dataclass(frozen=True)
class Presentation:
    """All that an analysis shows. Its `present.py` holds one, as `PRESENTATION`."""

    sections: Sequence[Callable[[View, Any], Iterable[Section]]] = ()
    """Each yields nothing where it does not apply."""
    tables: Sequence[Table | Curve] = ()
    charts: Sequence[Chart] = ()
    remarks: Callable[[View, Any], Iterable[Remark]] = _nothing
    opening: Callable[[View, Any], Opening] | None = None
    """One analysis of each kind of result has it."""
    what_if: Callable[[View, Any], WhatIf] | None = None
    """What the page's script needs in order to try other cutoffs and payoffs."""


@dataclass(frozen=True)
class Document:
    """A whole result, described."""

    opening: Opening
    remarks: Sequence[Remark]
    sections: Sequence[Section]
    findings: Sequence[Finding] = ()
    unmissable: Sequence[Finding] = ()
    """Those of the findings that the first screen shows even if it then runs over."""
    methods: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)
    """The settings, the fingerprints and the version."""
    what_if: WhatIf | None = None

    @property
    def urgent(self) -> list[Finding]:
        """The findings that need a decision, the unmissable first. In a file of the first release all bear on it."""
        found = [finding for finding in self.findings if finding.bears_on_decision and finding.severity != "info"]
        return sorted(found, key=lambda finding: finding not in self.unmissable)

    @property
    def other_findings(self) -> list[Finding]:
        return [finding for finding in self.findings if not finding.bears_on_decision or finding.severity == "info"]

    def paragraphs(self) -> dict[str, str]:
        """The remarks joined under their headings, with the assumptions and then the blind spots last."""
        joined: dict[str, str] = {}
        for remark in sorted(self.remarks, key=lambda each: (each.heading == BLIND_SPOTS, each.heading == ASSUMED)):
            if remark.text:
                joined[remark.heading] = f"{joined.get(remark.heading, '')} {remark.text}".lstrip()
        return joined
