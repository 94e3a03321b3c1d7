"""Maturity on an engine: the pairs of dates are listed and read as in memory, and each date's ticks are sent back."""

from typing import Any

import narwhals as nw
import polars as pl

from cutline.core.maturity import NEVER, UNDATED, Maturity
from cutline.data import faults
from cutline.data.maturity import read_ticks
from cutline.engines.engine import Engine, Frame, Step, mapped
from cutline.engines.summaries import Kinds, Label, summarised


def aged(
    engine: Engine, frame: Frame, pick: Step, start: Label, event: Label, how: Maturity, order: str | None
) -> Step:
    """The step from `frame` to the picked rows with `seen`, `happened`, and `state`."""
    labels, missing = {"start": start, "event": event}, {"start": UNDATED, "event": NEVER}
    keys = {name: label.day_key for name, label in labels.items()}
    for label in labels.values():
        label.peek(engine, pick(frame), label.day_key, faults.too_many_dates)

    def read(kinds: Kinds) -> dict[str, pl.DataFrame]:
        if kinds.table.is_empty():
            raise faults.no_rows()
        starts, events = (label.read(kinds.table[name], kinds) for name, label in labels.items())
        found = zip(labels, read_ticks(starts, events, how, order), strict=True)
        listed = {name: pl.DataFrame({"key": kinds.table[name], "ticks": ticks}) for name, ticks in found}
        return {name: each.drop_nulls().unique().sort("key") for name, each in listed.items()}

    listed = summarised(
        engine, frame, "Reading the dates", lambda rows: pick(rows).with_columns(**keys), list(keys), {}, read
    )

    def step(rows: Frame) -> Frame:
        rows = pick(rows)
        for name, each in listed.items():
            rows = mapped(engine, rows, name, keys[name], each["key"], each["ticks"].to_numpy(), missing[name])
        seen, happened = how.ages(nw.col("start"), nw.col("event"), nw.Expr.floor)
        rows = rows.with_columns(seen=seen.cast(nw.Int32), happened=happened.cast(nw.Int32))
        state = how.state(nw.col("start"), nw.col("seen"), nw.col("happened"), _choose)
        return rows.with_columns(state=state.cast(nw.Int64)).drop(*keys)

    return step


def _choose(test: nw.Expr, chosen: Any, other: Any) -> nw.Expr:
    return nw.when(test).then(chosen).otherwise(other)
