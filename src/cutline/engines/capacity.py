"""The floors of a capacity, found on an engine with one window over each period."""

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.capacity import NO_FLOOR
from cutline.engines.engine import Engine, Frame


def floors_on(engine: Engine, rows: Frame, size: int, most: int) -> Floats:
    """As `floors_of`, for rows with a `priority` and their period's place as `group`."""
    place = nw.col("priority").rank("max", descending=True).over("group")
    beyond = rows.select("group", "priority").with_columns(place=place).filter(nw.col("place") > most)
    found = engine.run(beyond.group_by("group").agg(nw.col("priority").max()), "Filling each period's capacity")
    floors = np.full(size, NO_FLOOR)
    floors[found["group"].to_numpy().astype(np.intp)] = found["priority"].to_numpy()
    return floors
