"""Counts of events on an engine: each line becomes a part for its events and a part for its other cases."""

import narwhals as nw

from cutline.engines.engine import Frame, stacked


def in_parts(lines: Frame, events: nw.Expr, cases: nw.Expr) -> Frame:
    """The parts, each with its `outcome` and its count as `part`. One part of each line has 1 in `lines`."""
    own = lines.collect_schema().names()
    known = nw.when(events.is_finite() & cases.is_finite()).then(events).otherwise(0.0)
    parts = stacked(lines, [cases - known, known], own).rename({"value": "part"})
    first = (nw.col("which") == 1) == (known != 0)
    return (
        parts.filter(first | (nw.col("part") != 0))
        .with_columns(
            outcome=nw.when(~events.is_nan()).then(nw.col("which").cast(nw.Int64)), lines=first.cast(nw.Int64)
        )
        .drop("which")
    )
