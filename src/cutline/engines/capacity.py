"""The floors of a capacity, found on an engine."""

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.capacity import NO_FLOOR
from cutline.engines.engine import Engine, Frame


def floors_on(engine: Engine, rows: Frame, size: int, most: int) -> Floats:
    """As `floors_of`, for rows with a `priority` and their period's place as `group`."""
    priority = nw.col("priority")

    def foremost(rows: Frame) -> Frame:
        place = priority.rank("ordinal", descending=True).over("group")
        return rows.with_columns(place=place).filter(nw.col("place") <= most + 1).drop("place")

    def first_without_room(rows: Frame) -> Frame:
        return rows.group_by("group").agg(priority.min(), nw.len()).filter(nw.col("len") > most)

    floors, rows = np.full(size, NO_FLOOR), rows.select("group", "priority")
    for found in engine.in_parts(rows, "group", foremost, first_without_room, "Filling each period's capacity"):
        floors[found["group"].to_numpy().astype(np.intp)] = found["priority"].to_numpy()
    return floors
