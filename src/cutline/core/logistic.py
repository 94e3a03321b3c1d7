"""Logistic regression of the outcome on one input: the calibration intercept and slope, and Platt scaling."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Floats, dot, in_blocks
from cutline.core.sums import groups_held
from cutline.core.tally import Tally
from cutline.core.valuation import ONE

_COARSE = 2048


class Inputs(NamedTuple):
    """One class's ascending inputs with their weights and squared weights (None for all ones)."""

    x: Floats
    weight: Floats | None
    squared_weight: Floats | None
    scale: float
    event: bool
    entries: slice
    """Those of the tally that the inputs come from."""

    @property
    def size(self) -> float:
        return self.x.size if self.weight is None else self.weight.sum()


@dataclass(frozen=True)
class Fit:
    intercept: float
    slope: float
    intercept_variance: float
    slope_variance: float


def inputs_of(tally: Tally, *, log_odds: bool) -> list[Inputs]:
    """The risks or, with `log_odds`, those of the probabilities, leaving out any of exactly 0 or 1."""
    found = []
    for ranked, event in tally.classes:
        offset, kept, x = tally.direction.offset, slice(None), ranked.typical
        if log_odds:
            kept = slice(ranked.risk.searchsorted(-offset, "right"), ranked.risk.searchsorted(1 - offset))
            x = _log_odds(x[kept], offset)
        weights = tally.weights(event, kept), tally.weights(event, kept, power=2)
        found.append(Inputs(x, *weights, tally.valuation.class_weight(event), event, kept))
    return found


def _log_odds(risk: Floats, offset: float) -> Floats:
    x = np.empty(risk.size)
    in_blocks(lambda rows: np.log((risk[rows] + offset) / ((1 - offset) - risk[rows]), out=x[rows]), risk.size)
    return x


def fit_logistic(tally: Tally, classes: Sequence[Inputs], *, free_slope: bool) -> Fit | None:
    """The maximum-likelihood fit, with the slope free or held at 1. None where there is no finite one.

    Variances are the model's own for plain rows and the sandwich's for weighted ones or shared ids.
    """
    events, others = (inputs.x for inputs in classes)
    if not (events.size and others.size) or (free_slope and (events[0] >= others[-1] or others[0] >= events[-1])):
        return None
    centre = float(events[events.size // 2] + others[others.size // 2]) / 2
    coarse = [_coarsen(inputs) for inputs in classes]
    sizes = [inputs.scale * inputs.size for inputs in coarse]
    line = np.array([np.log(sizes[0] / sizes[1]), 0.0 if free_slope else 1.0])
    free = slice(2 if free_slope else 1)
    for stage in (coarse, classes):  # the fit to block means is so close that all the rows need a single step
        for _ in range(200):
            score, information = np.split(sum(_sums(inputs, line, centre) for inputs in stage), [2])
            curvature = _square(information)[free, free]
            if not np.linalg.det(curvature) > 0:
                return None
            step = np.linalg.solve(curvature, score[free])
            moved = np.sqrt(abs(step @ score[free]) / information[0])  # the typical change in log-odds
            line[free] += step / max(1.0, moved)
            if moved < 1e-5:
                break
        else:
            return None
    covariance = np.linalg.inv(curvature)
    if tally.valuation.clustered:
        covariance = covariance @ _replicate_noise(tally, classes, line, centre, free) @ covariance
    elif tally.valuation.uneven:
        fixed = tally.valuation.stratified
        noise = np.add(*(_noise(inputs, line, centre, fixed) for inputs in classes))
        covariance = covariance @ noise[free, free] @ covariance
    lever = np.array([1, -centre])[free]
    slope_variance = float(covariance[-1, -1]) if free_slope else 0.0
    return Fit(float(line[0] - line[1] * centre), float(line[1]), float(lever @ covariance @ lever), slope_variance)


def _coarsen(inputs: Inputs) -> Inputs:
    x, weight = inputs.x, inputs.weight
    if x.size <= 2 * _COARSE:
        return inputs
    # Blocks shrink towards both ends, where neighbouring inputs lie furthest apart.
    starts = np.unique((x.size * np.sin(np.linspace(0, np.pi / 2, _COARSE, endpoint=False)) ** 2).astype(np.intp))
    total = np.diff(starts, append=x.size).astype(float) if weight is None else np.add.reduceat(weight, starts)
    return inputs._replace(x=np.add.reduceat(x if weight is None else x * weight, starts) / total, weight=total)


def _errors(inputs: Inputs, rows: slice, line: Floats, centre: float) -> tuple[Floats, Floats]:
    """The centred inputs, and the probability that the line gives to the outcome that did not happen."""
    x = inputs.x[rows] - centre
    sign = 1 if inputs.event else -1
    error = x * (sign * line[1])
    error += sign * line[0]
    with np.errstate(over="ignore"):
        np.exp(error, out=error)
    error += 1
    return x, np.reciprocal(error, out=error)


def _sums(inputs: Inputs, line: Floats, centre: float) -> Floats:
    """The two entries of the score, then the three of the information."""

    def block(rows: slice) -> tuple[float, ...]:
        x, error = _errors(inputs, rows, line, centre)
        pull = error if inputs.weight is None else error * inputs.weight[rows]
        curve = pull * (1 - error)
        sign = 1 if inputs.event else -1
        return sign * pull.sum(), sign * dot(pull, x), *_powers(curve, x)

    return inputs.scale * np.sum(in_blocks(block, inputs.x.size), axis=0)


def _noise(inputs: Inputs, line: Floats, centre: float, fixed_size: bool) -> Floats:
    """The covariance of one class's score. A class of fixed size varies only about its own mean."""

    def scores(rows: slice) -> list[Floats]:
        x, error = _errors(inputs, rows, line, centre)
        return [error, error * x]

    def total(terms: Callable[[slice], list[Floats]], weight: Floats | None) -> Floats:
        def block(rows: slice) -> list[float]:
            return [dot(term, None if weight is None else weight[rows]) for term in terms(rows)]

        return np.sum(in_blocks(block, inputs.x.size), axis=0)

    def products(rows: slice) -> list[Floats]:
        first, second = (score - mean for score, mean in zip(scores(rows), means, strict=True))
        return [first * first, first * second, second * second]

    means = total(scores, inputs.weight) / inputs.size if fixed_size else np.zeros(2)
    return inputs.scale**2 * _square(total(products, inputs.squared_weight))


def _replicate_noise(tally: Tally, classes: Sequence[Inputs], line: Floats, centre: float, free: slice) -> Floats:
    """The covariance of the score, from what each replicate group adds to it."""
    totals: Any = 0.0
    for inputs, sums in zip(classes, (tally.whole.events, tally.whole.others), strict=True):
        size = (tally.events if inputs.event else tally.others).risk.size
        scores = np.zeros((free.stop, size))

        def block(rows: slice, inputs: Inputs = inputs, scores: Floats = scores[:, inputs.entries]) -> None:
            x, scores[0, rows] = _errors(inputs, rows, line, centre)
            np.multiply(scores[0, rows], x, out=scores[1:, rows])

        in_blocks(block, inputs.x.size)
        own = np.array([tally.replicate_totals(inputs.event, score) for score in scores])
        if tally.valuation.stratified:
            own -= own.sum(axis=1, keepdims=True) * sums.replicate_totals(ONE) / sums.weight
        totals = totals + (own if inputs.event else -own)
    groups = groups_held((tally.whole.events, tally.whole.others))
    return np.einsum("ig,jg->ij", totals, totals) * (groups / (groups - 1) if groups > 1 else np.nan)


def _powers(values: Floats, x: Floats) -> tuple[float, float, float]:
    once = values * x
    return values.sum(), once.sum(), dot(once, x)


def _square(entries: Floats) -> Floats:
    return entries[[0, 1, 1, 2]].reshape(2, 2)


class CalibrationLines(NamedTuple):
    """The two logistic fits of the outcome on a probability's log-odds. Either is None if it is not finite."""

    level: Fit | None
    """With the slope held at 1."""
    free: Fit | None


def calibration_lines(tally: Tally) -> CalibrationLines:
    inputs = inputs_of(tally, log_odds=True)
    return CalibrationLines(fit_logistic(tally, inputs, free_slope=False), fit_logistic(tally, inputs, free_slope=True))
