"""Where, along one score, the rows have outcomes: selection by the score, and the ranges that it leaves unseen."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import critical

if TYPE_CHECKING:
    from cutline.core.tally import Tally

SAFE, RISKY = -1, 1
"""The two sides of a scale."""
LEAST_SHARE = 0.2
"""Of the rows in a range of scores that must have outcomes, for anything to be claimed there."""
MATERIAL = 0.05
"""Of the events: so many hidden or hand-picked rows can bend an event rate."""
_LEANING = 0.7  # the chance that a row without an outcome lies further to one side than a row with one
_ODDS = 1000  # against luck, for a lean or a range to count


@dataclass(frozen=True)
class Coverage:
    lean: int = 0
    """The side on which the rows without an outcome surely lie, or 0."""
    low: float = -math.inf
    """The lowest threshold that can be judged. The rows below it are unseen."""
    high: float = math.inf
    """The highest. The rows from it up are unseen."""
    selected: frozenset[int] = frozenset()
    """The sides on which selection hides outcomes, as a lean or an unseen range shows under this score or another."""
    separation: float = 0.5
    """How well the score tells the rows without an outcome from the others, as an AUC of 0.5 or more."""

    gap: tuple[float, ...] = ()
    """The two thresholds round an unseen range between `low` and `high`, if there is one."""

    @property
    def unseen(self) -> frozenset[int]:
        """The sides that have an unseen range."""
        return frozenset(side for side, edge in ((SAFE, self.low), (RISKY, self.high)) if math.isfinite(edge))

    @property
    def edges(self) -> list[float]:
        return [edge for edge in (self.low, *self.gap, self.high) if math.isfinite(edge)]


def find_coverage(tally: Tally) -> Coverage:
    if tally.unlabelled is None or not tally.whole.rows:
        return Coverage()
    (lean, separation), edges = _lean(tally), {side: _edge(tally, side) for side in (SAFE, RISKY)}
    selected = frozenset(side for side, edge in edges.items() if side == lean or math.isfinite(edge))
    low, high = min(edges.values()), edges[RISKY]
    gap = _gap(tally, low, high)
    return Coverage(lean, low, high, selected | {RISKY} if gap else selected, separation, gap)


def chance_of_riskier(first: Floats, second: Floats) -> float:
    """That a row of one set outranks a row of another, as an AUC, from how many of each some thresholds pass."""
    return float(np.diff(first) @ (second[:-1] + second[1:]) / 2 / first[-1] / second[-1])


def _lean(tally: Tally) -> tuple[int, float]:
    """The side and the separation, by the Mann-Whitney test of the rows without an outcome against those with one."""
    table = tally.grid[1]
    riskier = chance_of_riskier(table.unlabelled[1].weight, table.passed.weight)
    rows = table.passed.rows[-1], table.unlabelled[1].rows[-1]
    sure = abs(riskier - 0.5) > critical(1 - 2 / _ODDS) * math.sqrt((sum(rows) + 1) / (12 * rows[0] * rows[1]))
    separation = max(riskier, 1 - riskier)
    return int(np.sign(riskier - 0.5)) if sure and separation >= _LEANING else 0, separation


def _beyond(table: ConfusionMatrix, side: int, measure: str = "weight") -> tuple[Any, Any]:
    """The rows with an outcome, and those without, on one side of each threshold."""
    cells = (table.tp, table.fp, table.unlabelled[0]) if side > 0 else (table.fn, table.tn, table.unlabelled[1])
    events, others, blank = (getattr(cell, measure) for cell in cells)
    return events + others, blank


@dataclass(frozen=True)
class _Lack:
    """By how many outcomes the rows on one side of a threshold fall short of a share, the `bar`.

    It peaks where the isotonic fit of the share with outcomes crosses the bar, so no stray row moves it far.
    """

    side: int
    bar: float

    def __call__(self, table: ConfusionMatrix) -> Any:
        known, blank = _beyond(table, self.side)
        return self.bar * blank - (1 - self.bar) * known

    def _at_peak(self, lack: Any, table: ConfusionMatrix) -> Bools:
        return lack >= self(table).max() - 1e-12 * table.passed_weight[-1]

    def contested(self, table: ConfusionMatrix) -> Bools:
        """Which stretches between neighbouring tables could hide the peak."""
        known, blank = _beyond(table, self.side)
        most = self.bar * np.maximum(blank[:-1], blank[1:]) - (1 - self.bar) * np.minimum(known[:-1], known[1:])
        return self._at_peak(most, table)

    def peak(self, tally: Tally) -> float:
        thresholds, table = tally.search(self.contested)
        return float(thresholds[self._at_peak(self(table), table)][-1 if self.side > 0 else 0])


def _lack(tally: Tally, side: int) -> _Lack:
    """The bar is a fifth or, where outcomes are scarce everywhere as in a young book, half the share elsewhere."""

    def against(elsewhere: float) -> _Lack:
        known, blank = _beyond(tally.at(elsewhere), -side)
        return _Lack(side, min(LEAST_SHARE, float(known / (known + blank) / 2)))

    return against(against(side * math.inf).peak(tally))


def _edge(tally: Tally, side: int) -> float:
    """Where the unseen range at one end of the scale starts, if outcomes drop off there by more than luck."""
    edge = _lack(tally, side).peak(tally)
    rows = np.array([_beyond(tally.at(edge), way, "rows") for way in (side, -side)])
    return edge if _log_likelihood_ratio(rows) > math.log(_ODDS) else side * math.inf


def _log_likelihood_ratio(rows: Floats) -> float:
    """Against two sets of rows having the same share with outcomes, given how many of each have one and have none."""
    expected = np.outer(rows.sum(axis=1), rows.sum(axis=0)) / max(1, rows.sum())
    return float(rows[rows > 0] @ np.log(rows[rows > 0] / expected[rows > 0]))


def _gap(tally: Tally, low: float, high: float) -> tuple[float, ...]:
    """The range between two edges that lacks most outcomes, if it surely has fewer than the rows on either side."""
    first, last = tally.at([low, high]).passed_weight
    known = float(np.diff(tally.at([low, high]).passed.weight)[0])
    if not known:
        return ()
    lack = _Lack(SAFE, min(LEAST_SHARE, known / (last - first) / 2))

    def ends(table: ConfusionMatrix) -> list[int]:
        places = np.flatnonzero(
            (table.passed_weight >= first * (1 - 1e-12)) & (table.passed_weight <= last * (1 + 1e-12))
        )
        running = lack(table)[places]
        end = int((running - np.minimum.accumulate(running)).argmax())
        return places[[running[: end + 1].argmin(), end]].tolist()

    def beside_ends(table: ConfusionMatrix) -> Bools:
        return np.isin(np.arange(table.fn.rows.size - 1), np.subtract.outer(ends(table), [0, 1]))

    thresholds, table = tally.search(beside_ends)
    gap = thresholds[ends(table)].tolist()
    rows = np.diff(_beyond(tally.at([low, *gap, high]), SAFE, "rows")).T
    sure = min(map(_log_likelihood_ratio, (rows[:2], rows[1:]))) > math.log(_ODDS * rows.sum())
    return tuple(gap) if sure else ()


def selected_otherwise(tally: Tally, too_young: float | None) -> bool:
    """Whether more than this score decided which rows have outcomes, so that those may be unlike their peers."""
    seen, blank = tally.seen, tally.total("rows") - tally.whole.rows
    if not seen.selected or blank <= (too_young or 0):
        return False
    table = tally.at([seen.low, *seen.gap, seen.high])
    known, lacking = (np.diff(passed.rows)[::2].sum() for passed in (table.passed, table.unlabelled[1]))
    return bool(max(lacking - (too_young or 0), tally.whole.rows - known) > MATERIAL * tally.whole.events.rows)


def unsettled_edges(tally: Tally) -> list[Bools]:
    """For each end of the scale, the stretches between all of a tally's thresholds that could hide the edge."""
    return [_lack(tally, side).contested(tally.every()[1]) for side in (SAFE, RISKY)] if tally.unlabelled else []


def widened(tally: Tally, thresholds: Iterable[float]) -> Coverage:
    """The tally's coverage, with an edge moved to any of the thresholds that luck alone can have left beyond it.

    Where outcomes are missing here and there, the last few rows that an earlier cutoff let through may lack theirs.
    """
    found = tally.coverage
    if not found.edges:
        return found
    seen = tally.at([found.low, found.high])
    known, blank = float(np.diff(seen.passed.rows)[0]), float(np.diff(seen.unlabelled[1].rows)[0])
    run = math.log(_ODDS) / math.log1p(known / blank) if known and blank else 0.0
    low, high = seen.unlabelled[1].rows + np.array([-run, run])
    every = float(tally.total("rows") - tally.whole.rows)
    for threshold in thresholds:
        passed = tally.at(threshold).unlabelled[1].rows
        if low <= passed <= high and 0 < passed < every:
            found = replace(found, low=min(found.low, threshold), high=max(found.high, threshold))
    return found
