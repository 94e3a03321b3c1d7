"""The floors of a capacity, for a table that is read in pieces: first to fill each period, and then to decide."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.capacity import Capacity, floors_of
from cutline.core.parsing import quoted
from cutline.data.column import Column
from cutline.data.dates import day_texts, period_places


class Waiting:
    """The most urgent rows of each date. Which period that is can be told only once all the dates are known."""

    def __init__(self, capacity: Capacity) -> None:
        self._capacity = capacity
        self._dates: dict[str, int] = {}
        self._date: Ints = np.empty(0, np.intp)
        self._priority: Floats = np.empty(0)

    def add(self, columns: Mapping[str, Column], flagged: Bools, priority: Floats) -> None:
        texts, codes = day_texts(columns[self._capacity.date])
        known = np.array([self._dates.setdefault(text, len(self._dates)) if text else -1 for text in texts])[codes]
        wanted = flagged & (known >= 0)
        date, priority = np.append(self._date, known[wanted]), np.append(self._priority, priority[wanted])
        order = np.lexsort((-priority, date))
        place = np.arange(order.size) - date[order].searchsorted(date[order])
        kept = order[place <= self._capacity.most]
        self._date, self._priority = date[kept], priority[kept]

    @cached_property
    def _floors(self) -> Sequence[float]:
        title = f"The date column {quoted(self._capacity.date)}"
        places = period_places(title, list(self._dates), self._capacity)
        found = floors_of(self._priority, places[self._date], places.max(initial=0) + 1, self._capacity.most)
        return list(found[places])

    def floors(self, columns: Mapping[str, Column]) -> Floats:
        """That of each row's period, or NaN for a row without a date."""
        texts, codes = day_texts(columns[self._capacity.date])
        return np.array([self._floors[self._dates[text]] if text in self._dates else np.nan for text in texts])[codes]
