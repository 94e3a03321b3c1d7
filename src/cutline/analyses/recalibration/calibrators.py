"""Maps from a score to a calibrated probability of the event."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats
from cutline.core.binomial import log_odds
from cutline.core.direction import ROUNDING, ScoreDirection
from cutline.core.errors import InputError
from cutline.core.logistic import Inputs, fit_logistic, inputs_of
from cutline.core.roc import RocCurve, roc_auc
from cutline.core.tally import Tally

METHODS = ("logistic", "isotonic", "prior_shift")
_TINY = 1e-9


@dataclass(frozen=True)
class Calibrator:
    """Either `log-odds = intercept + slope * x`, or straight lines through `points`, flat beyond the last.

    Both act on the risk, which is the score, negated if `higher_is_safer`. `x` is that risk or, where there is a
    `probability_range`, the log-odds of the score's own probability of the event.
    """

    higher_is_safer: bool
    intercept: float | None = None
    slope: float | None = None
    probability_range: tuple[float, float] | None = None
    """What probabilities of exactly 0 and 1 are taken as: the most extreme others that the fit saw."""
    points: tuple[tuple[float, float], ...] = ()

    def __post_init__(self) -> None:
        risks = [risk for risk, probability in self.points if 0 <= probability <= 1]
        if risks != sorted(risk for risk, _ in self.points) or not (risks or None not in (self.intercept, self.slope)):
            raise InputError("the map has neither a line nor ascending points.")

    def __call__(self, score: Floats) -> Floats:
        return self.of_risk(ScoreDirection(self.higher_is_safer).risk(score))

    def of_risk(self, risk: Floats) -> Floats:
        from scipy.special import expit

        if self.intercept is None or self.slope is None:
            return np.where(np.isnan(risk), np.nan, np.interp(risk, *np.array(self.points).T))
        if self.probability_range:
            probability = risk + self.higher_is_safer
            if (outside := (probability < -ROUNDING) | (probability > 1 + ROUNDING)).any():
                score = ScoreDirection(self.higher_is_safer).score(risk[outside][0])
                raise InputError(
                    f"This map takes probabilities, but a score of {score:.8g} is not between 0 and 1. "
                    "Give the score on the scale that the map was fitted on."
                )
            risk = log_odds(np.select([probability <= 0, probability >= 1], self.probability_range, probability))
        return expit(self.intercept + self.slope * risk)


def prior_shift(trained_rate: float, true_rate: float, higher_is_safer: bool) -> Calibrator:
    """The map for a model that was trained where events had another share."""
    return Calibrator(higher_is_safer, float(log_odds(true_rate) - log_odds(trained_rate)), 1.0, (_TINY, 1 - _TINY))


def check_direction(tally: Tally, fitted: Calibrator) -> None:
    """Refuse a score that ranks backwards, and a map that would turn a sound ranking round."""
    if 0 < tally.whole.rate < 1 and roc_auc(RocCurve(tally).steps) < 0.5:
        raise InputError(
            f"The score runs the wrong way: events are {'more' if tally.direction.safer else 'less'} common at higher "
            "scores. Check the event, and whether the score is higher_is_safer (--higher-is-safer)."
        )
    if fitted.slope is not None and fitted.slope < 0:
        raise InputError(
            "A logistic map would reverse the ranking, because the most extreme scores run against the rest. If they "
            "are codes for a missing score, name them with no_score (--no-score). Otherwise use the isotonic method."
        )


def fit_map(tally: Tally, method: str, *, probability: bool, trained_rate: float | None = None) -> Calibrator:
    if not 0 < tally.whole.rate < 1:
        raise InputError("Recalibration needs both events and non-events.")
    if method == "prior_shift" and not probability:
        raise InputError("A prior shift needs probabilities. For points or raw margins use the logistic method.")
    if trained_rate is not None:
        return prior_shift(trained_rate, float(tally.whole.rate), tally.direction.safer)
    if method == "isotonic":
        return Calibrator(tally.direction.safer, points=_isotonic_points(RocCurve(tally)))
    inputs = inputs_of(tally, log_odds=probability)
    fit = fit_logistic(tally, inputs, free_slope=method == "logistic")
    if fit is None:
        raise InputError(_why_no_fit(inputs, method))
    offset = tally.direction.offset
    inner = (
        float(tally.lowest_from(np.nextafter(-offset, 1)) + offset),
        float(tally.highest_below(1 - offset) + offset),
    )
    return Calibrator(tally.direction.safer, fit.intercept, fit.slope, inner if probability else None)


def _why_no_fit(inputs: list[Inputs], method: str) -> str:
    events, others = (each.x for each in inputs)
    cure = "Use the isotonic method."
    if not (events.size and others.size):
        lacking = "event" if others.size else "non-event" if events.size else "row"
        cause = f"every {lacking} has a score of exactly 0 or 1, whose odds it cannot change"
    elif method == "logistic" and events[0] == events[-1] == others[0] == others[-1]:
        cause = "it would rest on a single value of the score"
    elif method == "logistic" and (events[0] >= others[-1] or others[0] >= events[-1]):
        cause, cure = "the scores of events and non-events do not overlap", "Use more rows, or the isotonic method."
    else:
        cause = "a few rows outweigh all the others"
        cure = "Check the largest weights and the most extreme scores, or use the isotonic method."
    return f"No {method.replace('_', '-')} map fits, because {cause}. {cure}"


def _isotonic_points(roc: RocCurve) -> tuple[tuple[float, float], ...]:
    """Both ends of each pooled block. An end block without one class is given half a row of it."""
    tally, blocks = roc.tally, roc.steps.isotonic
    starts = np.concatenate([[tally.span[0]], roc.risk])[blocks.first_step + 1]
    ends, rate = tally.highest_below(np.append(starts[1:], np.inf)), blocks.rate.copy()
    half = 0.5 / (tally.bins(starts[1:]).rows + 1)
    if rate[0] == 0:
        rate[0] = min(half[0], rate[1] / 2)
    if rate[-1] == 1:
        rate[-1] = 1 - min(half[-1], (1 - rate[-2]) / 2)
    points = zip(np.column_stack([starts, ends]).ravel().tolist(), rate.repeat(2).tolist(), strict=True)
    return tuple(dict.fromkeys(points))
