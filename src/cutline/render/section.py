"""How an analysis describes itself, once for every medium. All text is plain: each medium escapes it."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.finding import Finding
from cutline.render.columns import Column
from cutline.render.palette import Pen

if TYPE_CHECKING:
    from cutline.render.view import View

Row = dict[str, Any]
Rows = Iterable[Row]
Found = TypeVar("Found")
ASSUMED, BLIND_SPOTS = "What was assumed", "What the data cannot show"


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
    return lambda rows: Table(rows.__name__, rows.__doc__ or "", rows, columns, needs)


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


class Line(NamedTuple):
    cells: Sequence[Cell]
    tone: str = ""
    """`chosen`, or `aside` for a line that matters less."""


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


@dataclass(frozen=True)
class Section:
    """A piece of the evidence, which opens with its conclusion."""

    title: str
    lead: str
    charts: Sequence[Drawing] = ()
    grids: Sequence[Grid] = ()
    note: str = ""
    summary: Sequence[str | Grid] = ()
    """What the one-screen summary keeps of it."""


class Remark(NamedTuple):
    """A sentence or two for the first screen. Those under one heading make one paragraph."""

    heading: str
    text: str
    essential: bool = True
    """Whether the one-screen summary keeps it."""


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
    """Whether the one-screen summary keeps to the few gravest findings."""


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
    what_if: Callable[[View, Any], Mapping[str, Any] | None] | None = None
    """What the page's script needs in order to try other cutoffs and payoffs."""


@dataclass(frozen=True)
class Document:
    """A whole result, described."""

    opening: Opening
    remarks: Sequence[Remark]
    sections: Sequence[Section]
    findings: Sequence[Finding] = ()
    methods: Sequence[str] = ()
    provenance: Mapping[str, str] = field(default_factory=dict)
    """The settings, the fingerprints and the version."""
    what_if: Mapping[str, Any] | None = None

    def paragraphs(self, *, essential_only: bool = False) -> dict[str, str]:
        """The remarks joined under their headings, with the assumptions and then the blind spots last."""
        joined: dict[str, str] = {}
        for remark in sorted(self.remarks, key=lambda each: (each.heading == BLIND_SPOTS, each.heading == ASSUMED)):
            if remark.text and (remark.essential or not essential_only):
                joined[remark.heading] = f"{joined.get(remark.heading, '')} {remark.text}".lstrip()
        return joined
