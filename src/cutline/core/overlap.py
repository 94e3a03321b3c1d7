"""What a holdout has in common with the rows that were chosen on: ids, or whole rows."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from cutline.core.cases import Cases
from cutline.core.clusters import IdKeys
from cutline.core.settings import Settings
from cutline.core.source import Source

_STANDARD_ERRORS, _LEAST_SHARE = 4, 0.05  # by which repeats must exceed what chance gives


@dataclass(frozen=True)
class SharedIds:
    """The ids that lie on both sides. It never holds one."""

    column: str
    shared: int
    ids: int
    """All those of the holdout."""
    whole: bool
    """False if only some ids were compared, so that there may be more."""
    certain: bool
    """False for a column that nobody named, and that may only number the rows of each table."""


@dataclass(frozen=True)
class HeldOut:
    """The rows to confirm on."""

    source: Source
    settings: Settings
    """As they were read under."""
    shared_ids: SharedIds | None = None
    repeated: float = 0.0
    """The share of them that repeat rows which were chosen on, if that is beyond chance."""


def shared_ids(own: Mapping[str, IdKeys], held: Mapping[str, IdKeys], certain: Iterable[str]) -> SharedIds | None:
    """For the column in which most of the holdout's ids are shared, if any is."""
    found = [
        SharedIds(
            column,
            np.intersect1d(own[column].keys, ids.keys, assume_unique=True).size,
            ids.keys.size,
            own[column].whole and ids.whole,
            column in certain,
        )
        for column, ids in held.items()
        if column in own
    ]
    shared = (each for each in found if each.shared)
    return max(shared, key=lambda each: (each.certain, each.shared / each.ids, each.column), default=None)


def repeated_share(own: Source, held: Source, models: Iterable[str]) -> float:
    """In memory, rows are matched on all their numbers. On an engine, only the very same table is recognised.

    By Good and Turing's rule, a new row equals an old one by chance as often as an old row equals another.
    """
    if all(np.allclose(_digest(own, model), _digest(held, model), 1e-9, 0) for model in models):
        return 1.0
    if not (isinstance(own, Cases) and isinstance(held, Cases) and own.size and held.size):
        return 0.0
    (old, copies), new = np.unique(own.hashes(), return_counts=True), np.sort(held.hashes())
    by_chance = 1 - np.count_nonzero(copies == 1) / own.size
    found = float(np.mean(old.take(old.searchsorted(new), mode="clip") == new))
    pooled = (by_chance * own.size + found * held.size) / (own.size + held.size)
    noise = math.sqrt(pooled * (1 - pooled) * (2 / own.size + 1 / held.size))
    return found if found - by_chance > max(_STANDARD_ERRORS * noise, _LEAST_SHARE) else 0.0


def _digest(source: Source, model: str) -> list[float]:
    tally = source.tally(model)
    classes = tally.whole.events, tally.whole.others
    return [float(figure) for sums in classes for figure in (sums.rows, sums.total(tally.probability[0]))]
