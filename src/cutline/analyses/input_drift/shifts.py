"""How much of the change in a score each input accounts for."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cutline.analyses.input_drift.changes import LEAST_SHARE
from cutline.analyses.input_drift.records import InputChange, ScoreShift
from cutline.analyses.input_profile.fit import Design
from cutline.analyses.input_profile.precision import effective_rows, variance_of_mean
from cutline.analyses.input_profile.records import MISSING, OTHER, InputBins, InputFit
from cutline.analyses.input_profile.sample import Sample
from cutline.core.arrays import Floats, Ints, dot
from cutline.core.estimate import Estimate, two_sided
from cutline.core.input_rows import labelled_alike
from cutline.core.input_sums import BinSums
from cutline.core.privacy import APART

_NOTABLE, _MEAN_MOVED = 0.03, 0.1
"""In standard deviations of the score: the least that an input moves it, and the least change in its mean."""
_OF_RESIDUAL = 0.1
"""How much of what the fit leaves an input may seem to move, merely for going together with its cause."""
_OF_TOTAL = 0.1
_MOST_LIKELY, _BESIDE_THE_FIRST = 3, 0.2
_Found = dict[tuple[str, int], tuple[float, float]]
"""By input and bin: an effect that the new rows show, and its variance."""


@dataclass(frozen=True)
class _Part:
    shift: Estimate
    distance: float
    """How far the input's effect on a row has moved on average, whichever way. It is at least the shift."""
    sure: bool

    def opposes(self, change: float) -> bool:
        """Whether it mostly moved the scores the other way."""
        return float(self.shift) * change < 0 and abs(float(self.shift)) > self.distance / 2

    def helps(self, total: float, change: InputChange) -> bool:
        """Whether it is a fair part of this change in the mean. Bins can understate a faulty input's."""
        return not self.opposes(total) and (change.faulty or self.distance >= _OF_TOTAL * abs(total))


@dataclass(frozen=True)
class Attribution:
    """What the shares of every model's shift rest on."""

    bins: Mapping[str, InputBins]
    sums: Mapping[str, BinSums]
    """Of the new rows, in those bins."""
    changes: Mapping[str, InputChange]
    sample: Callable[[], Sample]
    confidence: float
    allowance: float
    """The chance of a false finding that each input may take."""

    def of(self, model: str, fit: InputFit, total: float) -> ScoreShift:
        """`total` is the change in the model's mean score."""
        if fit.r_squared is None:
            return ScoreShift(fit.log_odds, total, total, fit.r_squared, {})
        found = self._effects_of_faults(model, fit)
        parts = {name: self._part(name, fit, found) for name in self.changes}
        parts = dict(sorted(parts.items(), key=lambda item: -abs(float(item[1].shift))))
        unexplained = total - sum(float(part.shift) for part in parts.values())
        mean_moved = abs(total) >= _MEAN_MOVED * fit.spread
        much_left = abs(unexplained) >= max(abs(total) / 3, _MEAN_MOVED * fit.spread)

        least = max(_NOTABLE * fit.spread, _OF_RESIDUAL * fit.residual)
        moving = {name: part for name, part in parts.items() if part.sure and part.distance >= least}
        unfollowed = _cancelled(moving, unexplained) if much_left else ()
        if unfollowed:  # then no fault is known to have reached the model
            moving = {name: part for name, part in moving.items() if not self.changes[name].faulty}
        movers = sorted((name for name in moving if name not in unfollowed), key=lambda name: -parts[name].distance)
        likely = [name for name in movers if not mean_moved or parts[name].helps(total, self.changes[name])]
        likely = [name for name in likely if parts[name].distance >= _BESIDE_THE_FIRST * parts[likely[0]].distance]
        return ScoreShift(
            fit.log_odds,
            total,
            unexplained,
            fit.r_squared,
            {name: part.shift for name, part in parts.items()},
            movers=tuple(movers),
            likely=tuple(likely[:_MOST_LIKELY]),
            suspects=self._unmeasured(fit, found) if much_left and not unfollowed else (),
            unfollowed=unfollowed,
            mean_moved=mean_moved,
        )

    def _unmeasured(self, fit: InputFit, found: _Found) -> tuple[str, ...]:
        """The changed inputs whose effect is unknown: one in a new unit may lie far beyond its outermost edge."""
        measured, names = {name for name, _ in found}, []
        for name, change in self.changes.items():
            unknown = sum(
                share for share, effect in zip(change.shares, fit.effects[name], strict=True) if effect is None
            )
            unseen = change.faulty or (change.shifted and unknown >= LEAST_SHARE)
            if change.new_unit or (unseen and name not in measured):
                names.append(name)
        return tuple(names)

    def _part(self, name: str, fit: InputFit, found: _Found) -> _Part:
        bins, sums, change = self.bins[name], self.sums[name], self.changes[name]
        before, after, effects = np.array(bins.shares), sums.shares, _known(fit, name)
        now = effects.copy()
        of_fit = fit.residual**2 * dot(np.square(after - before), np.square(bins.effect_errors))
        for at in (OTHER, MISSING):
            effect, variance = found.get((name, at), (0.0, 0.0))
            now[at] += effect
            of_fit += after[at] ** 2 * variance
        # A small batch that happens to lack a rare bin shows less variance than it has.
        of_one_row = dot(effects**2, before)
        of_new_shares = max(variance_of_mean(sums, now), of_one_row / effective_rows(sums))
        of_shares = of_one_row / bins.effective_rows + of_new_shares
        shift = Estimate.normal(dot(now, after) - dot(effects, before), of_fit + of_shares, self.confidence, against=0)
        distance = _distance(effects, before, now, after)
        moved = change.sure or change.faulty
        in_spread = moved and (of_fit == 0 or two_sided(distance / math.sqrt(of_fit)) < self.allowance)
        return _Part(shift, distance, in_spread or (shift.p_value is not None and shift.p_value < self.allowance))

    @cached_property
    def _codes(self) -> dict[str, Ints]:
        """Of the sample's rows."""
        codes = {}
        for name in self.changes:
            column = self.sample().inputs[name]
            (column,) = labelled_alike(name, [column]) if self.bins[name].edges is None else [column]
            codes[name] = self.bins[name].codes(column)
        return codes

    def _effects_of_faults(self, model: str, fit: InputFit) -> _Found:
        """The baseline cannot say what a new gap or label does to the score, but the new rows can.

        So for each such bin: what its rows score beyond the baseline's effects, and the variance of that.
        """
        faults = [(name, MISSING) for name, change in self.changes.items() if change.missing_rose]
        faults += [(name, OTHER) for name, change in self.changes.items() if change.new_labels]
        marks = {(name, at): (self._codes[name] == self.bins[name].size + at).astype(np.intp) for name, at in faults}
        marks = {fault: own for fault, own in marks.items() if self.sample().cases(own, 2).min() >= APART}
        if not marks:
            return {}
        sample = self.sample()
        rest = sample.scores[model] - sum(_known(fit, name).take(own) for name, own in self._codes.items())
        design, step = Design.of(list(marks.values()), [2] * len(marks), sample), np.array([-1.0, 1.0])
        effects, left = design.effects(rest)
        return {
            fault: (dot(step, effects[at]), left * float(step @ design.covariance(at) @ step))
            for at, fault in enumerate(marks)
        }


def _cancelled(parts: Mapping[str, _Part], unexplained: float) -> tuple[str, ...]:
    """The inputs whose shifts the unexplained rest about undoes, so that the scores cannot be said to follow them."""
    opposed = {name: abs(float(part.shift)) for name, part in parts.items() if part.opposes(unexplained)}
    return tuple(opposed) if abs(unexplained) / 2 <= sum(opposed.values()) <= abs(unexplained) * 2 else ()


def _known(fit: InputFit, name: str) -> Floats:
    """A bin with no effect on record is taken for average."""
    return np.array([effect or 0.0 for effect in fit.effects[name]])


def _distance(values: Floats, shares: Floats, other_values: Floats, other_shares: Floats) -> float:
    """The earth mover's distance between two distributions."""
    both = np.concatenate([values, other_values])
    order = both.argsort()
    surplus = np.concatenate([shares, -other_shares])[order].cumsum()
    return dot(np.abs(surplus[:-1]), np.diff(both[order]))
