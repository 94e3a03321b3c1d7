"""What the page is made of. Blocks hold plain text, and the template escapes all of it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Any, NamedTuple

from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.results.evaluation import Result
from cutline.results.monitoring import MonitorResult
from cutline.views.charts.cast import Cast, Pen, shortened
from cutline.views.charts.registry import NothingToDraw
from cutline.views.charts.svg import Picture, picture
from cutline.views.tables import Row

MOST_ROWS = 50
_TONES = {"red": "bad", "ALARM": "bad", "worse": "bad", "yellow": "wary", "better": "good", "green": "good"}
_JUDGEMENTS = ("light", "verdict", "status")


class Cell(NamedTuple):
    text: str
    interval: str = ""
    pen: Pen | None = None
    tone: str = ""


class Line(NamedTuple):
    cells: Sequence[Cell]
    tone: str = ""
    """`chosen`, or `aside` for a row that matters less."""


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    worded: Sequence[bool]
    """Which columns hold words, and so are set flush left."""
    lines: Sequence[Line]
    note: str = ""
    folded: bool = False

    @property
    def narrow(self) -> bool:
        """Whether it fits next to a picture."""
        return len(self.headings) <= 5 and all(len(c.text + c.interval) < 14 for line in self.lines for c in line.cells)

    @property
    def beside(self) -> tuple[int, int] | None:
        """If just one column has intervals, they fit beside its values: its place, and their length."""
        lengths = [
            max(len(cell.interval) for cell in column)
            for column in zip(*(line.cells for line in self.lines), strict=True)
        ]
        found = [(place, length) for place, length in enumerate(lengths) if length]
        return found[0] if len(found) == 1 else None


class KeyFigure(NamedTuple):
    label: str
    value: str
    note: str = ""


@dataclass(frozen=True)
class Part:
    """A piece of the evidence, which opens with its conclusion."""

    title: str
    conclusion: str
    pictures: Sequence[Picture] = ()
    tables: Sequence[Table] = ()
    note: str = ""


@dataclass(frozen=True)
class Opening:
    """The first screen."""

    subject: str
    about: str
    figures: Sequence[KeyFigure]
    pictures: Sequence[Picture]
    tables: Sequence[Table]
    remarks: dict[str, list[str]]
    """Short paragraphs under their headings."""


@dataclass(frozen=True)
class Kit:
    """Makes the blocks of one page. What has nothing to show comes back as an empty list."""

    result: Result | MonitorResult
    cast: Cast
    _serial: Iterator[int] = field(default_factory=count)

    def about(self, model: str) -> "Kit":
        return replace(self, cast=replace(self.cast, lead=model))

    def foremost(self, most: int) -> list[str]:
        """So many models, the leading one first."""
        return sorted(self.cast.models, key=lambda name: name != self.cast.lead)[:most]

    def pictures(self, *charts: str, **options: Any) -> list[Picture]:
        found = []
        for chart in charts:
            try:
                found.append(picture(chart, self.result, self.cast, str(next(self._serial)), **options))
            except NothingToDraw:
                continue
        return found

    def table(self, title: str, rows: Iterable[Row], keys: str, note: str = "", *, folded: bool = False) -> list[Table]:
        """Those of the columns that hold anything. A key that ends in `*` is shown with its interval."""
        every = list(rows)
        found = every[:MOST_ROWS]
        shown = [key for key in dict.fromkeys(keys.split()) if any(_holds(row.get(key.rstrip("*"))) for row in found)]
        if len(shown) < 2:
            return []
        names = [key.rstrip("*") for key in shown]
        worded = [any(isinstance(row.get(name), str | bool) for row in found) for name in names]
        lines = [Line([self._cell(row, key) for key in shown], row.get("tone", "")) for row in found]
        if len(every) > len(found):
            note = f"The first {len(found)} of {figures.count(len(every))} rows. {note}"
        return [Table(title, [self.cast.heading(name) for name in names], worded, lines, note, folded)]

    def tables(self, title: str, rows: Iterable[Row], keys: str, note: str = "", most: int = 5) -> list[Table]:
        """A table for each of the foremost models, with all but the first folded away."""
        every, found = list(rows), list[Table]()
        for name in self.foremost(most):
            own = (row for row in every if row["model"] == name)
            found += self.table(f"{title} {self.cast.labels[name]}", own, keys, note, folded=bool(found))
        return found

    def _cell(self, row: Row, key: str) -> Cell:
        name, columns = key.rstrip("*"), self.cast.columns
        value = row.get(name)
        if name in ("model", "challenger") and value in self.cast.labels:
            return Cell(self.cast.labels[value], pen=self.cast.pens[value] if value in self.cast.models else None)
        if isinstance(value, str):
            return Cell(shortened(value), tone=_TONES.get(value, "") if name in _JUDGEMENTS else "")
        text = columns.text(name, value) if name in row else ""
        interval = columns.text(name, value, interval=True).removeprefix(text).strip(" ()") if key != name else ""
        return Cell(text, interval, tone="bad" if (name, value) in (("allowed", False), ("shifted", True)) else "")


def _holds(value: object) -> bool:
    return (value.value if isinstance(value, Estimate) else value) is not None
