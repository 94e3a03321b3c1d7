"""The first pass: every check on the rows, and from it the query for the rows that count."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import Any, TypeVar

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.buckets import UNLABELLED
from cutline.core.direction import ROUNDING, ScoreDirection
from cutline.core.errors import InputError
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.settings import Settings
from cutline.data import checking, codes, faults
from cutline.data.column import Table
from cutline.data.numbers import LARGEST, SMALLEST
from cutline.engines.checksums import Checksums
from cutline.engines.columns import TypedColumns
from cutline.engines.engine import Engine, Frame, any_of, ends, sums
from cutline.engines.scan import Scan
from cutline.engines.summaries import Kinds, summarised

T = TypeVar("T")


def validate(engine: Engine, settings: Settings, *, optional: bool) -> Scan:
    columns = TypedColumns(engine, settings, optional=optional)
    check = _Check(engine, settings, columns, optional)
    checked, kinds = check.run(check.read)

    added, spans, checksums, directions = {}, {}, {}, {}
    risks = {model: f"r{n}" for n, model in enumerate(settings.score)}
    for model, risk in risks.items():
        float32 = columns.labels[model].dtype == nw.Float32
        direction = ScoreDirection(model in settings.higher_is_safer, float32, settings.levels.get(model, ()))
        score, span = columns.values[model], np.array(_span(kinds, columns.numbers[model]))
        if rounded := codes.overshoots(*span):
            score, span = score.clip(0.0, 1.0), span.clip(0, 1)
        added[risk] = score * -1.0 if direction.safer else score
        directions[model] = direction
        spans[model] = float(direction.risk(span).min()), float(direction.risk(span).max())
        checksums[model] = check.sums.read(kinds, model, abs(span).max(), ROUNDING * rounded, priced=checked.priced)

    carried = {key: columns.sized[name] for key, name in ((COUNT, settings.count), (WEIGHT, settings.weight)) if name}
    if checked.priced:
        carried |= columns.terms if checked.unlabelled is None else columns.finite_terms
    row_values = {key: f"l{n}" for n, key in enumerate(carried)}
    added |= {row_values[key]: value for key, value in carried.items()}
    event, keep = _event_and_keep(columns, settings, checked, kinds)

    def shape(rows: Frame) -> Frame:
        rows = columns.typed(rows) if checked.keep is None else columns.typed(rows).filter(keep)
        return rows.with_columns(event=event, **added)

    return Scan(
        engine=engine,
        frame=columns.frame,
        shape=shape,
        risks=risks,
        row_values=row_values,
        directions=directions,
        spans=spans,
        labels=columns.labels,
        origin=checked.origin,
        checksums=checksums,
        spare_ids=columns.spare_ids,
        classes=2 if checked.unlabelled is None else 3,
        refuse_blanks=check.refuse_blanks if checked.unlabelled is not None and checked.blanks else None,
        loan=columns.loan_values,
    )


class _Check:
    """The rows are counted by kind, and one of each kind is checked as rows in memory are."""

    def __init__(self, engine: Engine, settings: Settings, columns: TypedColumns, optional: bool) -> None:
        self.engine, self.settings, self.columns, self.optional = engine, settings, columns, optional
        self.sums = Checksums(settings, columns.sized, columns.finite_terms)
        sizes = (settings.count, settings.weight, settings.event_count)
        flags = [flag for name, value in columns.values.items() for flag in _flags(value, size=name in sizes)]
        if columns.counts:
            events, cases = columns.counts
            flags.append(events > cases)
        unusable = [flag for term in columns.terms.values() for flag in (~term.is_finite(), _outsized(term))]
        self.states = _packed("s", flags)
        self.undefined = _packed("u", [flag.fill_null(True) for flag in unusable])

    def run(self, read: Callable[[Kinds], T]) -> T:
        columns, settings, marks = self.columns, self.settings, self.states | self.undefined
        totals = sums(self.sums.terms() | ({"count": columns.sized[settings.count]} if settings.count else {}))
        totals |= ends({columns.numbers[model]: columns.values[model] for model in settings.score})
        totals |= ends({name: nw.when(value.is_finite()).then(value) for name, value in columns.loan_values.items()})
        return summarised(
            self.engine,
            columns.frame,
            "Checking the rows",
            lambda rows: columns.typed(rows).with_columns(**marks),
            ["outcome", *marks] if columns.outcome or columns.counts else list(marks),
            totals,
            read,
            shown=list(columns.numbers.values()),
            lines="lines" if columns.counts else None,
            few=True,
        )

    def read(self, kinds: Kinds) -> tuple[checking.Checked, pl.DataFrame]:
        """What the checks find; and the kinds that are kept, each with its `event` and its cases as `counted`."""
        columns, settings, cells = self.columns, self.settings, kinds.table
        shown = {
            name: kinds.column(cells[columns.numbers.get(name, "len")], name, label.title)
            for name, label in columns.labels.items()
        }
        if columns.outcome:
            shown[columns.outcome.name] = columns.outcome.read(cells["outcome"], kinds)
        counted = cells.select(pl.col("count").fill_nan(pl.col("len")) if settings.count else "len").to_series()
        table = Table(
            columns.header, shown, counted=counted.to_numpy(), encoding=self.engine.encoding, left_out=columns.left_out
        )
        # Ratings are numbers by now.
        checked = checking.check(table, replace(settings, levels={}), optional=self.optional)
        event = cells["outcome"].fill_null(0).to_numpy() if columns.counts else checked.event.astype(np.int64)
        if checked.unlabelled is not None:
            event = event + UNLABELLED * checked.unlabelled
        cells = cells.with_columns(event=event, counted=counted).filter(True if checked.keep is None else checked.keep)
        if checked.priced:
            self._check_money(checked, cells.filter(pl.col("event") != UNLABELLED))
        return checked, cells

    def _check_money(self, checked: checking.Checked, labelled: pl.DataFrame) -> None:
        if loan := self.columns.loan:
            spans = {name: _span(labelled, name) for name in loan.varying}
            loan.check({name: span for name, span in spans.items() if None not in span}, self.settings.maturity)
        if any(labelled[name].max() for name in self.undefined):
            checking.money(checked, self.settings)  # names the fault once each kind is shown by a row of its own
            raise InputError("The payoff divides by zero or overflows on some rows.")

    def refuse_blanks(self) -> None:
        """Read again, so that the refusal names the first such row."""

        def refuse(kinds: Kinds) -> None:
            raise self.read(kinds)[0].blanks or faults.changed()

        self.run(refuse)


def _event_and_keep(
    columns: TypedColumns, settings: Settings, checked: checking.Checked, kinds: pl.DataFrame
) -> tuple[nw.Expr, nw.Expr]:
    """Each row's class, and whether it is of one of the kinds that are kept."""

    def outcome_among(cells: pl.DataFrame) -> nw.Expr:
        value = nw.col("outcome")
        return any_of([value.is_null() if key is None else value == key for key in cells["outcome"].unique().sort()])

    event, blank, sound = nw.lit(0, nw.Int32), None, []
    if checked.origin.event:
        event = outcome_among(kinds.filter(event=1)).cast(nw.Int32)
        sound.append(outcome_among(kinds))
    if checked.unlabelled is not None:
        blank = outcome_among(kinds.filter(event=UNLABELLED))
        event = nw.when(blank).then(nw.lit(UNLABELLED, nw.Int32)).otherwise(event)
    for name, value in columns.values.items():
        if name == settings.event_count:
            continue
        if name in (settings.count, settings.weight):
            sound.append(value.is_finite() & (value != 0))
        elif name in settings.score:
            sound.append(value.is_finite())
        elif checked.priced:  # a row without an outcome may lack the payoff's columns
            sound.append(value.is_finite() if blank is None else value.is_finite() | blank)
    return event, reduce(and_, sound)


def _span(kinds: pl.DataFrame, name: str) -> tuple[Any, Any]:
    """The least and the greatest value over these kinds, or None for both."""
    return kinds[f"min{name}"].min(), kinds[f"max{name}"].max()


def _flags(value: nw.Expr, *, size: bool) -> list[nw.Expr]:
    """Enough to tell apart any two values that the checks treat differently."""
    flags = [value.is_nan(), value.is_finite()]
    modest = value.fill_nan(0.0).clip(0.0, 2.0**53)  # Spark floors to an integer, which can overflow
    return [*flags, value < 0, value == 0, modest.floor() < modest, _outsized(value)] if size else flags


def _packed(prefix: str, flags: Sequence[nw.Expr]) -> dict[str, nw.Expr]:
    """The flags as the bits of a few numbers, which are quicker to group by."""
    bits = [flag.cast(nw.Int16) for flag in flags]
    return {f"{prefix}{n}": reduce(lambda a, b: a * 2 + b, bits[n : n + 15]) for n in range(0, len(bits), 15)}


def _outsized(value: nw.Expr) -> nw.Expr:
    return (value.abs() > LARGEST) | ((value.abs() < SMALLEST) & (value != 0))
