"""Lines that each hold a count of cases and of the events among them, as a table by grade does."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.errors import InputError
from cutline.core.settings import Settings
from cutline.data import faults
from cutline.data.column import Coded, Column
from cutline.data.numbers import among, gaps, lenient_numbers
from cutline.data.outcomes import Outcome


def read_event_counts(
    columns: Mapping[str, Column], numbers: Mapping[str, Floats], settings: Settings, live: Bools | None
) -> Outcome:
    """Which lines have any event, and which have no outcome. Refuses a number that cannot be a count of events."""
    column, events, cases = columns[settings.outcome], numbers[settings.outcome], numbers[settings.count or ""]
    absent = gaps(column, events)
    impossible = {
        "negative": (events < 0, "Use whole numbers from 0 up."),
        "fractional": (np.floor(events) < events, "Give the number of events, not their rate."),
        "impossible": (events > cases, "A line cannot have more events than its count, which includes them."),
    }
    for kind, (faulty, cure) in impossible.items():
        if faulty.any():
            raise faults.not_event_counts(*column.faulty(faulty), kind, events[faulty][0], cure)
    if absent is not None and not among(~absent, live).any():
        absent = np.ones_like(absent)
    return Outcome(events > 0, absent, "1", "0")


def parts_of(events: Floats, cases: Floats) -> tuple[Ints, Bools, Floats]:
    """Each line as a part for its events and a part for its other cases: the line, the class and the count of each.

    >>> parts_of(np.array([2.0, 0.0]), np.array([5.0, 4.0]))
    (array([0, 0, 1]), array([ True, False, False]), array([2., 3., 4.]))
    """
    events = np.nan_to_num(events.astype(np.float64))
    sizes = np.column_stack([events, cases - events])
    lines, side = np.nonzero(np.column_stack([events > 0, (events == 0) | (sizes[:, 1] > 0)]))
    return lines, side == 0, sizes[lines, side]


def on_parts(column: Column, lines: Ints) -> Column:
    """A line's cell on each of its parts. Messages still count and place the lines."""
    cells = column.cells
    cells = replace(cells, codes=cells.codes[lines]) if isinstance(cells, Coded) else cells[lines]
    return replace(
        column, cells=cells, place=lambda part: column.place(int(lines[part])), repeats=np.diff(lines, prepend=-1)
    )


def pointing_to_event_count(refusal: InputError, column: Column, settings: Settings) -> InputError:
    """The refusal of an outcome, with the cure if it could be a count of events."""
    values, _ = lenient_numbers(column, ".")
    values = values[np.isfinite(values)]
    if not values.size or values.min() < 0 or (values % 1).any() or values.max() <= (1 if settings.count else 2):
        return refusal
    return InputError(
        f"{refusal} If it counts each line's events, give it as event_count (--event-count) in place of outcome, "
        "with the line's cases as count (--count)."
    )
