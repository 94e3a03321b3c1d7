"""A column of ratings as the positions of its levels, on an engine."""

import math

import narwhals as nw

from cutline.core.rating import Rating
from cutline.data import faults
from cutline.data.ratings import read_rating
from cutline.engines.engine import NAN, Engine, Frame, Step
from cutline.engines.summaries import Kinds, Label, summarised


def level_positions(engine: Engine, frame: Frame, pick: Step, label: Label, rating: Rating) -> nw.Expr:
    """Each row's position among the levels, or NaN. One pass lists the labels on the rows that `pick` leaves."""

    def read(kinds: Kinds) -> dict[object, float]:
        keys = kinds.table["key"]
        found = read_rating(label.read(keys, kinds), rating).tolist() if len(keys) else []
        return {key: position for key, position in zip(keys, found, strict=True) if not math.isnan(position)}

    label.peek(engine, pick(frame), label.key, faults.too_many_groups)
    task = f"Listing the levels of {label.name!r}"
    known = summarised(engine, frame, task, lambda rows: pick(rows).with_columns(key=label.key), ["key"], {}, read)
    position = label.key.replace_strict(known, default=0.0, return_dtype=nw.Float64) if known else nw.lit(0.0)
    return nw.when(position > 0).then(position).otherwise(NAN)
