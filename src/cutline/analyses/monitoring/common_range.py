"""Like for like: two results on the range of scores in which both have outcomes."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.calibration.compute import Calibration, calibrations_of
from cutline.analyses.ranking.compute import measure_ranking
from cutline.core.direction import ScoreDirection
from cutline.core.estimate import Estimate, proportion
from cutline.core.roc import RocCurve
from cutline.core.row_values import COUNT, RowValues
from cutline.core.sorted_scores import SortedScores
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.result import Evaluation


_EVEN = 0.6  # the separation under which outcomes are missing evenly along the scores
_NEGLIGIBLE = 0.01  # a share of the rows
_WHOLE = -math.inf, math.inf


@dataclass(frozen=True)
class Figures:
    """What monitoring compares of one model, apart from its cutoff."""

    rows: float
    events: float
    event_rate: Estimate
    roc_auc: Estimate
    calibration: Calibration | None

    @classmethod
    def of(cls, result: Evaluation, name: str) -> Figures:
        model = result.models[name]
        return cls(result.rows, result.events, result.event_rate, model.ranking.roc_auc, model.calibration)


def on_common_range(before: Evaluation, after: Evaluation, name: str) -> tuple[Figures, Figures] | None:
    """None if no range was left unseen, or if selection also hid outcomes within the range that both have seen."""
    lows, highs = zip(_seen(before, name), _seen(after, name), strict=True)
    if (common := (max(lows), min(highs))) == _WHOLE:
        return None
    tallies = [_rebuilt(result, name, *common) for result in (before, after)]
    for tally in tallies:
        blank = 1 - tally.whole.rows / (tally.total("rows") or 1)
        if not tally.whole.rows or (blank > _NEGLIGIBLE and tally.coverage.separation > _EVEN):
            return None
    return _narrowed(before, name, tallies[0]), _narrowed(after, name, tallies[1])


def _direction(result: Evaluation, name: str) -> ScoreDirection:
    return ScoreDirection(name in result.settings.higher_is_safer)


def _seen(result: Evaluation, name: str) -> tuple[float, float]:
    found = result.models[name].missing_outcomes
    edges = (
        {each.side: float(_direction(result, name).threshold(each.cutoff)) for each in found.unseen} if found else {}
    )
    return edges.get("safe", -math.inf), edges.get("risky", math.inf)


def _rebuilt(result: Evaluation, name: str, low: float, high: float) -> Tally:
    """The rows between two thresholds, from the saved cutoffs: those from one to the next count as one score."""
    stops, direction = result.models[name].stops, _direction(result, name)
    cutoffs = np.array(stops.cutoff, float)
    risk = direction.risk(cutoffs[1:] if direction.safer else cutoffs[:-1])

    def sorted_class(passed: tuple[float, ...] | None) -> SortedScores:
        counts = np.diff(passed) * (result.rows / result.weight) if passed else np.zeros(risk.size)
        held = (counts > 0) & (low <= risk) & (risk < high)
        return SortedScores(risk[held], RowValues({COUNT: counts[held]}))

    return Tally(sorted_class(stops.fn), sorted_class(stops.tn), direction=direction).joined(
        sorted_class(stops.unlabelled_passed)
    )


def _measured(result: Evaluation, name: str, tally: Tally) -> Figures:
    roc, whole, confidence, calibration = RocCurve(tally), tally.whole, result.settings.confidence, None
    if result.models[name].calibration:
        (calibration,) = calibrations_of([roc], [confidence])
    rate = float(whole.rate)
    event_rate = replace(proportion(rate, whole.rows, confidence), se=math.sqrt(rate * (1 - rate) / whole.rows))
    auc = measure_ranking(roc, result.settings).roc_auc
    return Figures(float(whole.rows), float(whole.events.rows), event_rate, auc, calibration)


def _narrowed(result: Evaluation, name: str, tally: Tally) -> Figures:
    """The figures on a part of the rows. What rebuilding does to those of all the rows is undone in them."""
    saved = Figures.of(result, name)
    whole, part = (_measured(result, name, each) for each in (_rebuilt(result, name, *_WHOLE), tally))

    def corrected(exact: Estimate, rough: Estimate, found: Estimate) -> Estimate:
        if not (exact.se and rough.se and found.se):
            return found
        value, se = float(found) + float(exact) - float(rough), found.se * exact.se / rough.se
        return Estimate.normal(value, se**2, result.settings.confidence)

    calibration = part.calibration
    if saved.calibration and whole.calibration and calibration:
        calibration = replace(
            calibration,
            intercept=corrected(saved.calibration.intercept, whole.calibration.intercept, calibration.intercept),
            slope=corrected(saved.calibration.slope, whole.calibration.slope, calibration.slope),
        )
    return replace(
        part,
        event_rate=corrected(saved.event_rate, whole.event_rate, part.event_rate),
        roc_auc=corrected(saved.roc_auc, whole.roc_auc, part.roc_auc),
        calibration=calibration,
    )
