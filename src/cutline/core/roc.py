"""The ROC curve as steps: one for each distinct risk among the events, however many other rows lie between."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, Ints, ratio
from cutline.core.sorting import firsts, locate
from cutline.core.tally import Tally


@dataclass(frozen=True)
class RocSteps:
    """Weights along the curve, in ascending order of risk. Leading axes, if any, run over resamples or curves."""

    events: Floats
    """The events at each step."""
    below: Floats
    """The other rows of lower risk."""
    through: Floats
    """The other rows of lower or equal risk."""
    others: Any
    """All the other rows."""

    @classmethod
    def stacked(cls, curves: Sequence["RocSteps"]) -> "RocSteps":
        """Single curves along one more axis. The shorter ones start with empty steps, which change no measure."""
        lengths = np.array([curve.events.size for curve in curves])
        held = np.arange(lengths.max(), 0, -1) <= lengths[:, None]

        def padded(columns: list[Floats]) -> Floats:
            if len(columns) == 1:
                return columns[0][None]
            found = np.zeros(held.shape)
            found[held] = np.concatenate(columns)
            return found

        events, below = padded([curve.events for curve in curves]), padded([curve.below for curve in curves])
        through = padded([curve.through for curve in curves]) if any(curve.has_ties for curve in curves) else below
        return cls(events, below, through, np.array([curve.others for curve in curves]))

    @property
    def has_ties(self) -> bool:
        """Whether any other row may share an event's risk. Without ties, one array serves as both totals."""
        return self.through is not self.below

    @cached_property
    def total(self) -> Any:
        """All the events."""
        return self.events.sum(axis=-1)

    @property
    def totals(self) -> tuple[Floats, Floats]:
        """All the events and all the other rows, shaped to go with the steps."""
        return np.asarray(self.total)[..., None], np.asarray(self.others)[..., None]

    @cached_property
    def missed(self) -> Floats:
        """The events of lower or equal risk."""
        return self.events.cumsum(axis=-1)

    @property
    def runs(self) -> Floats:
        """The other rows below the first step, tied with it, between it and the next, and so on."""
        return runs_of(self.below, self.through, self.others)

    def __getitem__(self, resample: int) -> "RocSteps":
        return RocSteps(self.events[resample], self.below[resample], self.through[resample], self.others[resample])

    @cached_property
    def isotonic(self) -> "IsotonicBlocks":
        """The isotonic fit, whose blocks are also the edges of the ROC curve's convex hull.

        The rows between two steps hold no event, so they always pool with the step below them.
        """
        from scipy.optimize import isotonic_regression

        events = np.concatenate([[0.0], self.events])
        others = runs_of(self.below, self.below, self.others)
        skip = int(others[0] <= 0)
        weight = (events + others)[skip:]
        starts = isotonic_regression(events[skip:] / weight, weights=weight).blocks[:-1] + skip
        return IsotonicBlocks(np.add.reduceat(events, starts), np.add.reduceat(others, starts), starts - 1)


def runs_of(below: Any, through: Any, total: Any) -> Any:
    """The lengths between running totals. Without ties, the empty runs of tied rows are left out."""
    marks = below if through is below else np.stack([below, through], axis=-1).reshape(*below.shape[:-1], -1)
    runs = np.empty((*marks.shape[:-1], marks.shape[-1] + 1), marks.dtype)
    runs[..., :-1], runs[..., -1] = marks, total
    runs[..., 1:] -= marks
    return runs


@dataclass(frozen=True)
class IsotonicBlocks:
    """Blocks of rows whose event rates rise with their risk."""

    events: Floats
    others: Floats
    first_step: Ints
    """The step at which each block starts; -1 for a block below every event."""

    @property
    def rate(self) -> Floats:
        return ratio(self.events, self.events + self.others)


class RocCurve:
    """Where a tally's steps lie in its two classes."""

    def __init__(self, tally: Tally) -> None:
        self.tally = tally = tally.labelled
        risk = tally.events.risk
        self.starts = firsts(risk)
        self.risk = risk if self.starts is None else risk[self.starts[:-1]]
        self.below, self.through = locate(tally.others.risk, self.risk)
        self.steps = self._steps(1)

    @cached_property
    def squares(self) -> RocSteps:
        """The steps in squared weights."""
        return self._steps(2) if self.tally.valuation.uneven else self.steps

    def _steps(self, power: int) -> RocSteps:
        tally, valuation = self.tally, self.tally.valuation
        events = tally.weights(True, power=power)
        if self.starts is not None:
            events = np.diff(self.starts) if events is None else np.add.reduceat(events, self.starts[:-1])
        events = np.ones(self.risk.size) if events is None else events.astype(np.float64, copy=False)

        tied, end = self.through is not self.below, [tally.others.risk.size]
        places = np.concatenate([self.below, self.through, end] if tied else [self.below, end])
        others = tally.others.before(valuation.weight_key(power), places)
        if valuation.stratified:
            others, events = others * valuation.class_weights[0] ** power, events * valuation.class_weights[1] ** power
        below = others[: self.risk.size]
        return RocSteps(events, below, others[self.risk.size : -1] if tied else below, others[-1])


def roc_auc(steps: RocSteps) -> Any:
    ordered = np.einsum("...i,...i", steps.events, steps.below)
    if steps.has_ties:
        ordered = (ordered + np.einsum("...i,...i", steps.events, steps.through)) / 2
    return np.minimum(ordered / (steps.total * steps.others), 1.0)
