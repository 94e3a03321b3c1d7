"""A result as one medium's reader meets it: which model leads, what each is called, and how much there is room for."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.metric import Metric, find_metric
from cutline.core.parsing import unknown
from cutline.core.settings import Settings
from cutline.core.words import Words, words_for
from cutline.render.columns import MONEY, MONEY_GAIN, Column, common_columns
from cutline.render.names import LABEL, distinct
from cutline.render.palette import PENS, Pen
from cutline.render.section import Cell, Chart, Drawing, Grid, Line, Row, Rows, Table, foremost_places

PAGE_ROWS = 50
_TONES = {"red": "bad", "worse": "bad", "yellow": "wary", "better": "good", "green": "good"}
_JUDGEMENTS = ("light", "verdict")


@dataclass(frozen=True)
class View:
    result: Any
    lead: str
    """The model that a chart or a grid of one model is about."""
    models: tuple[str, ...]
    """The models that are shown, in the user's order."""
    labels: Mapping[str, str]
    pens: Mapping[str, Pen]
    common: Mapping[str, Column]
    roomy: bool = False
    """Whether there is room for every model, every row and whole names, as there is not on a page or a chart."""
    flip: bool = False
    """Whether the reader asked for each confusion matrix from the other class's side too."""

    @classmethod
    def of(cls, result: Any, only: str | None = None, *, roomy: bool = False, flip: bool = False) -> "View":
        names, lead = result.settings.score, result.lead
        if only is not None and only not in names:
            raise unknown("model", only, names)
        drawn = {lead, *[name for name in names if name != lead][: len(PENS) - 1]}
        order = sorted(names, key=lambda name: name not in drawn)
        labels = {name: result.name_of(name) for name in names}
        if not roomy:
            labels = dict(zip(names, distinct(labels.values(), LABEL).values(), strict=True))
        pens = {name: PENS[place % len(PENS)] for place, name in enumerate(order)}
        models = (only,) if only is not None else names if roomy else tuple(order[: len(PENS)])
        lead = lead if only is None else only
        return cls(result, lead, models, labels, pens, common_columns(result.settings), roomy, flip)

    @property
    def settings(self) -> Settings:
        return self.result.settings

    @property
    def words(self) -> Words:
        return words_for(self.settings)

    @property
    def axis(self) -> Metric:
        """The share of rows along which cutoffs are laid out."""
        return find_metric("approval_rate" if self.words.counts_passed else "flag_rate")

    def about(self, model: str) -> "View":
        return replace(self, lead=model)

    def room(self, most: int) -> int | None:
        """A bound for a slice: none, if there is room for everything."""
        return None if self.roomy else most

    @property
    def foremost(self) -> list[str]:
        """The models, the leading one first."""
        return sorted(self.models, key=lambda name: name != self.lead)

    def opener(self, model: str) -> str:
        """A model's label at the start of a sentence."""
        name = self.result.name_of(model, start=True)
        return self.labels[model] if name == model else name

    def heading(self, key: str, table: Table | None = None) -> str:
        column = self._column(key, table)
        heading = key.replace("_", " ") if column.heading is None else column.heading
        return self.of_money(heading) if column.style in (MONEY.style, MONEY_GAIN.style) else heading

    def of_money(self, heading: str) -> str:
        """With the currency, if there is one."""
        return f"{heading} ({self.settings.currency})" if self.settings.currency else heading

    def cell(self, key: str, value: Any, table: Table | None = None, *, interval: bool = False) -> Cell:
        style = self._column(key, table).style
        if isinstance(value, Estimate):
            ends = formatting.span(value, style) if interval and value.low != value.high else ""
            return Cell(style(value.value), ends, value=value)
        if isinstance(value, bool):
            amiss = (key, value) in (("allowed", False), ("shifted", True))
            return Cell("yes" if value else "no", tone="bad" if amiss else "")
        if not isinstance(value, str):
            return Cell("" if value is None and key != "cutoff" else style(value), value=value)
        if key in ("model", "challenger") and value in self.labels:
            return Cell(self.labels[value], pen=self.pens[value] if value in self.models else None)
        return Cell(value, tone=_TONES.get(value, "") if key in _JUDGEMENTS else "")

    def _column(self, key: str, table: Table | None) -> Column:
        return table.columns[key] if table and key in table.columns else self.common[key]

    def rows(self, table: Table) -> list[Row]:
        """The table's rows for the models that are shown."""
        every = table.rows(self.result)
        return [row for row in every if (row.get("model") or row.get("challenger") or self.lead) in self.models]

    def grid(
        self,
        table: Table,
        columns: Iterable[str],
        *,
        rows: Rows | None = None,
        intervals: Collection[str] = (),
        title: str = "",
        note: str = "",
        folded: bool = False,
    ) -> list[Grid]:
        """Those of the columns that hold anything, or no grid if under two do. A row may have a `tone`
        and a `concern`.
        """
        every = self.rows(table) if rows is None else list(rows)
        marks = [(row.get("tone", ""), row.get("concern")) for row in every]
        kept = [every[place] for place in foremost_places(marks, self.room(PAGE_ROWS))]
        keys = [key for key in dict.fromkeys(columns) if any(_holds(row.get(key)) for row in kept)]
        if len(keys) < 2:
            return []
        if len(every) > len(kept):
            note = f"{len(kept)} of {formatting.count(len(every))} rows. {note}"
        if any(f"counted_{key}" in row for row in kept for key in {"rows", "events"} & set(keys)):
            note = f"{note} Counts are those of the rows, and rates are restated for the prevalence.".strip()
        worded = [any(isinstance(row.get(key), str | bool) for row in kept) for key in keys]
        lines = [_line([self._of_row(row, key, table, key in intervals) for key in keys], row) for row in kept]
        return [Grid(title, [self.heading(key, table) for key in keys], worded, lines, note, folded)]

    def grid_each(
        self, table: Table, columns: Sequence[str], title: str, *, rows: Rows | None = None, **how: Any
    ) -> list[Grid]:
        """A grid for each model, whose name ends its title. All but the first are folded."""
        every, grids = self.rows(table) if rows is None else list(rows), list[Grid]()
        for name in self.foremost:
            own = [row for row in every if (row.get("model") or row.get("challenger")) == name]
            options = {"folded": bool(grids), **how}
            grids += self.grid(table, columns, rows=own, title=f"{title} {self.labels[name]}", **options)
        return grids

    def sideways(
        self,
        table: Table,
        rows: Sequence[tuple[str, Row]],
        keys: Iterable[str],
        title: str = "",
        *,
        folded: bool = True,
    ) -> list[Grid]:
        """A column for each of the named rows, and a line for each figure, with its interval."""
        named = rows[: self.room(len(PENS))]
        lines = [
            Line([Cell(self.heading(key, table)), *(self._of_row(row, key, table, True) for _, row in named)])
            for key in dict.fromkeys(keys)
            if any(row.get(key) is not None for _, row in named)
        ]
        if not lines:
            return []
        headings, worded = ["", *(name for name, _ in named)], [True, *[False] * len(named)]
        return [Grid(title, headings, worded, lines, folded=folded, sideways=True)]

    def by_model(self, table: Table, key: str = "model") -> list[tuple[str, Row]]:
        """The rows of a table that has one for each model, under the models' labels."""
        return [(self.labels[row[key]], row) for row in self.rows(table)]

    def draw(self, *charts: Chart, **options: Any) -> list[Drawing]:
        return [Drawing(chart, self, options) for chart in charts]

    def _of_row(self, row: Row, key: str, table: Table, interval: bool) -> Cell:
        if key not in row:
            return Cell("")
        rating = self.settings.ratings.get(row.get("model") or row.get("challenger") or self.lead)
        if rating and isinstance(row[key], int | float) and self._column(key, table).is_score:
            return Cell(rating.level_at(row[key]))
        # Where `prevalence` has restated a count, readers see the real one.
        return self.cell(key, row.get(f"counted_{key}", row[key]), table, interval=interval)


def _line(cells: list[Cell], row: Row) -> Line:
    if concern := row.get("concern"):
        cells[0] = cells[0]._replace(text=f"{cells[0].text} !", tone="bad")
    return Line(cells, row.get("tone", ""), concern)


def _holds(value: object) -> bool:
    return (value.value if isinstance(value, Estimate) else value) is not None
