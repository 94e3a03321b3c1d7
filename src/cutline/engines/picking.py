"""A condition on an engine. Numbers are compared there; other values are listed, read as in memory, and sent back."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.core.rows import LeftOut
from cutline.data import codes, picking
from cutline.data.column import Column, Table
from cutline.data.distinct import cell
from cutline.data.picking import Operations, Picker, Reading, Use
from cutline.engines.engine import NAN, Engine, Frame, Step, mapped, sums
from cutline.engines.summaries import Kinds, Label, summarised

MOST_LISTED = 1_000_000
_MISSING, _READ = -1, 0  # the state of any other cell is its place in the list, from 1


@dataclass(frozen=True)
class Listing:
    """The distinct values of a column, in order, without the missing one."""

    key: nw.Expr
    keys: pl.Series
    column: Column

    @classmethod
    def of(cls, engine: Engine, frame: Frame, label: Label, *, days: bool) -> "Listing":
        key = label.day_key if days else label.key
        values = frame.select(key=key).drop_nulls().unique().head(MOST_LISTED + 1)
        keys = engine.run(values, f"Listing the values of {quoted(label.name)}")["key"].sort()
        if len(keys) > MOST_LISTED:
            raise InputError(
                f"{label.title} has over {MOST_LISTED:,} different values, which are too many to read from a table "
                "this large. Store numbers and dates as such, or pick the rows beforehand."
            )
        kinds = Kinds(keys.to_frame().with_columns(len=1), lambda _: "one of its rows")
        return cls(key, keys, label.read(keys, kinds))


@dataclass(frozen=True)
class Readings:
    """The columns that a picker tests, as numbers. Those that are listed must first be `added` to the rows."""

    engine: Engine
    by_use: Mapping[Use, Reading]
    listings: Mapping[Use, Listing]
    listed: Mapping[Use, Reading]
    """Of each listing's own values."""
    names: Mapping[Use, str]
    """The column that is added for each listing."""

    @classmethod
    def of(cls, engine: Engine, frame: Frame, labels: Mapping[str, Label], picker: Picker) -> "Readings":
        plain = [use for use in picker.uses if use.takes_numbers and labels[use.column].holds_numbers]
        listings = {
            use: Listing.of(engine, frame, labels[use.column], days=use.takes_dates)
            for use in picker.uses
            if use not in plain
        }
        cells = {use: picker.cells(Table([], {use.column: each.column}), [use])[use] for use, each in listings.items()}
        meanings = picker.meanings({use: each.vocabulary for use, each in cells.items()})
        listed = {use: picking.reading_of(cells[use], meanings[use]) for use in listings}
        names = {use: f"w{n}" for n, use in enumerate(listings)}
        readings = {}
        for use in plain:
            label = labels[use.column]
            value = label.as_float(codes.declared(picker.settings, use.column))
            readings[use] = Reading(value, nw.lit(False), label.dtype == nw.Float32)
        for use, name in names.items():
            state = nw.col(f"{name}_state")
            readings[use] = Reading(nw.when(state == _READ).then(nw.col(name)).otherwise(NAN), state > _READ)
        return cls(engine, readings, listings, listed, names)

    def added(self, rows: Frame) -> Frame:
        for use, (values, unread, _) in self.listed.items():
            states = np.where(unread, np.arange(1, len(values) + 1), np.where(np.isnan(values), _MISSING, _READ))
            key, keys = self.listings[use].key, self.listings[use].keys
            rows = mapped(self.engine, rows, self.names[use], key, keys, np.nan_to_num(values), 0.0)
            rows = mapped(self.engine, rows, f"{self.names[use]}_state", key, keys, states, _MISSING)
        return rows


def picked(engine: Engine, frame: Frame, labels: Mapping[str, Label], picker: Picker) -> tuple[Step, LeftOut]:
    """The step from `frame` to the rows that the condition picks, and an account of the others."""
    settings, readings = picker.settings, Readings.of(engine, frame, labels, picker)
    listings, names = readings.listings, readings.names
    sides = picker.sides(readings.by_use, ON_ENGINES)
    others = {f"left{n}": rows for n, rows in enumerate(sides.left_out)}
    count = labels[settings.count].as_float() if settings.count else None
    size = nw.lit(1.0) if count is None else nw.when(count.is_finite() & (count >= 0)).then(count).otherwise(1.0)

    def kinds(rows: Frame) -> Frame:
        rows = readings.added(rows).with_columns(picked=sides.picked, undecided=sides.undecided, size=size, **others)
        faulty = {n: nw.when("undecided").then(nw.col(f"{n}_state")).otherwise(_READ) for n in names.values()}
        return rows.with_columns(**faulty) if faulty else rows

    def read(found: Kinds) -> tuple[LeftOut, bool]:
        table = found.table
        for use, name in names.items():
            if len(faulty := (table[name] > _READ).arg_true()):
                column, rows = listings[use].column, int(table["len"].gather(faulty).sum())
                value = cell(column, table[name][faulty[0]] - 1)
                raise picking.unreadable(use, column.title, rows, found.place(faulty[0]), value)
        sizes = (int(table.filter(rows)["size"].sum()) for rows in others)
        return LeftOut(*sizes), bool(table["picked"].any())

    keys, totals = ["picked", *others, *names.values()], sums({"size": nw.col("size")})
    left_out, some = summarised(engine, frame, "Picking the rows", kinds, keys, totals, read, few=True)
    picker.check(left_out, some=some)
    added = [name + ending for name in names.values() for ending in ("", "_state")]
    return lambda rows: readings.added(rows).filter(sides.picked).drop(added), left_out


def _divide(above: Any, below: Any) -> nw.Expr:
    return above / (below if isinstance(below, float) else nw.when(below != 0).then(below).otherwise(NAN))


ON_ENGINES = Operations(nw.Expr.is_nan, lambda value: value.is_finite().fill_null(False), nw.Expr.is_in, {"/": _divide})
