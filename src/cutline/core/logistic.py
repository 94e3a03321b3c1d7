"""Logistic regression of the outcome on one input: the calibration intercept and slope, and Platt scaling."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import BLOCK, Bools, Floats, Ints, dot, in_blocks, parallel
from cutline.core.sums import groups_held
from cutline.core.tally import Tally
from cutline.core.valuation import ONE

_COARSE = 2048
_JOINED = 8192  # inputs; tallies with fewer share a piece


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
    return _fits([tally], [classes], free_slope=free_slope)[0]


def _fits(tallies: Sequence[Tally], inputs: Sequence[Sequence[Inputs]], *, free_slope: bool) -> list[Fit | None]:
    """Those of several tallies, which take their steps together."""
    found: list[Fit | None] = [None] * len(tallies)
    places = [place for place, classes in enumerate(inputs) if _has_fit(classes, free_slope=free_slope)]
    if not places:
        return found
    fitted = [inputs[place] for place in places]
    centres = np.array([sum(float(each.x[each.x.size // 2]) for each in classes) / 2 for classes in fitted])
    coarse = [[_coarsen(each) for each in classes] for classes in fitted]
    sizes = np.array([[each.scale * each.size for each in classes] for classes in coarse])
    lines = np.column_stack([np.log(sizes[:, 0] / sizes[:, 1]), np.full(len(places), 0.0 if free_slope else 1.0)])
    free = slice(2 if free_slope else 1)
    sound = np.ones(len(places), bool)
    for stage in (coarse, fitted):  # the fit to block means is so close that all the rows need a single step
        curvatures = _climb(list(_pieces(stage)), lines, centres, free, sound)
    covariances = np.linalg.inv(curvatures[sound])
    for own, covariance in zip(np.flatnonzero(sound).tolist(), covariances, strict=True):
        found[places[own]] = _with_variances(tallies[places[own]], fitted[own], lines[own], centres[own], covariance)
    return found


def _has_fit(classes: Sequence[Inputs], *, free_slope: bool) -> bool:
    events, others = (inputs.x for inputs in classes)
    if not (events.size and others.size):
        return False
    return not free_slope or bool(events[0] < others[-1] and others[0] < events[-1])


class _Piece(NamedTuple):
    """Inputs of one class that are worked on at once: a block of one tally's, or all those of several."""

    inputs: Inputs
    owners: Ints
    """The place of each of those tallies."""
    lengths: Ints

    def per_entry(self, values: Floats) -> Any:
        """From a value for each of all the tallies."""
        own = values[self.owners]
        return own[0] if own.size == 1 else own.repeat(self.lengths)

    def totals(self, values: Floats, times: Floats | None = None) -> Any:
        """For each owner."""
        if self.lengths[0] > _JOINED:
            return [dot(values, times)]
        return np.add.reduceat(values if times is None else values * times, self.lengths.cumsum() - self.lengths)


def _pieces(tallies: Sequence[Sequence[Inputs]]) -> Iterator[_Piece]:
    for of_class in zip(*tallies, strict=True):
        sizes = np.array([inputs.x.size for inputs in of_class])
        small = np.flatnonzero(sizes <= _JOINED)
        for owners in (
            np.split(small, 1 + np.flatnonzero(np.diff(sizes[small].cumsum() // _JOINED))) if small.size else ()
        ):
            joined = [of_class[owner] for owner in owners.tolist()]
            weight = (
                None if all(each.weight is None for each in joined) else np.concatenate(list(map(_weights, joined)))
            )
            x = np.concatenate([each.x for each in joined])
            yield _Piece(joined[0]._replace(x=x, weight=weight), owners, sizes[owners])
        for owner in np.flatnonzero(sizes > _JOINED).tolist():
            inputs = of_class[owner]
            for rows in (slice(start, start + BLOCK) for start in range(0, inputs.x.size, BLOCK)):
                block = inputs._replace(x=inputs.x[rows], weight=None if inputs.weight is None else inputs.weight[rows])
                yield _Piece(block, np.array([owner]), np.array([block.x.size]))


def _weights(inputs: Inputs) -> Floats:
    return np.ones(inputs.x.size) if inputs.weight is None else inputs.weight


def _climb(pieces: Sequence[_Piece], lines: Floats, centres: Floats, free: slice, sound: Bools) -> Floats:
    """Move the lines to their best by Newton's steps, and give the curvature there. One with no best is not `sound`."""
    moving, curvatures = sound.copy(), np.zeros((len(lines), free.stop, free.stop))
    for _ in range(200):
        needed = [piece for piece in pieces if moving[piece.owners].any()]
        size = sum(piece.inputs.x.size for piece in needed)
        sums = np.zeros((len(lines), 5))
        for piece, own in zip(needed, parallel(partial(_sums, lines, centres), needed, size=size), strict=True):
            sums[piece.owners] += own
        curvatures[moving] = _square(sums[moving, 2:])[:, free, free]
        with np.errstate(invalid="ignore"):
            sound &= np.linalg.det(curvatures) > 0
        moving &= sound
        scores = sums[moving, free]
        steps = np.linalg.solve(curvatures[moving], scores[..., None])[..., 0]
        moved = np.sqrt(np.abs((steps * scores).sum(axis=1)) / sums[moving, 2])  # the typical change in log-odds
        lines[moving, free] += steps / np.maximum(1.0, moved)[:, None]
        moving[moving] = ~(moved < 1e-5)
        if not moving.any():
            break
    sound &= ~moving
    return curvatures


def _with_variances(tally: Tally, classes: Sequence[Inputs], line: Floats, centre: float, covariance: Floats) -> Fit:
    """From the line in centred inputs, and the model's own covariance of what was free."""
    free = slice(len(covariance))
    if tally.valuation.clustered:
        covariance = covariance @ _replicate_noise(tally, classes, line, centre, free) @ covariance
    elif tally.valuation.uneven:
        fixed = tally.valuation.stratified
        noise = np.add(*(_noise(inputs, line, centre, fixed) for inputs in classes))
        covariance = covariance @ noise[free, free] @ covariance
    lever = np.array([1, -centre])[free]
    slope_variance = float(covariance[1, 1]) if free.stop == 2 else 0.0
    return Fit(float(line[0] - line[1] * centre), float(line[1]), float(lever @ covariance @ lever), slope_variance)


def _coarsen(inputs: Inputs) -> Inputs:
    x, weight = inputs.x, inputs.weight
    if x.size <= 2 * _COARSE:
        return inputs
    # Blocks shrink towards both ends, where neighbouring inputs lie furthest apart.
    starts = np.unique((x.size * np.sin(np.linspace(0, np.pi / 2, _COARSE, endpoint=False)) ** 2).astype(np.intp))
    total = np.diff(starts, append=x.size).astype(float) if weight is None else np.add.reduceat(weight, starts)
    return inputs._replace(x=np.add.reduceat(x if weight is None else x * weight, starts) / total, weight=total)


def _errors(inputs: Inputs, rows: slice, line: Any, centre: Any) -> tuple[Floats, Floats]:
    """The centred inputs, and the probability that the line gives to the outcome that did not happen."""
    x = inputs.x[rows] - centre
    sign = 1 if inputs.event else -1
    error = x * (sign * line[1])
    error += sign * line[0]
    with np.errstate(over="ignore"):
        np.exp(error, out=error)
    error += 1
    return x, np.reciprocal(error, out=error)


def _sums(lines: Floats, centres: Floats, piece: _Piece) -> Floats:
    """For each owner the two entries of the score, then the three of the information."""
    inputs = piece.inputs
    x, error = _errors(inputs, slice(None), [piece.per_entry(each) for each in lines.T], piece.per_entry(centres))
    pull = error if inputs.weight is None else error * inputs.weight
    curve = pull * (1 - error)
    tilted = curve * x
    score = np.array([piece.totals(pull), piece.totals(pull, x)]) * (1 if inputs.event else -1)
    return inputs.scale * np.vstack([score, piece.totals(curve), piece.totals(tilted), piece.totals(tilted, x)]).T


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


def _square(entries: Floats) -> Floats:
    return entries[..., [[0, 1], [1, 2]]]


class CalibrationLines(NamedTuple):
    """The two logistic fits of the outcome on a probability's log-odds. Either is None if it is not finite."""

    level: Fit | None
    """With the slope held at 1."""
    free: Fit | None


def calibration_lines(tally: Tally) -> CalibrationLines:
    return lines_of_each([tally])[0]


def lines_of_each(tallies: Sequence[Tally]) -> list[CalibrationLines]:
    inputs = [inputs_of(tally, log_odds=True) for tally in tallies]
    return list(
        map(CalibrationLines, _fits(tallies, inputs, free_slope=False), _fits(tallies, inputs, free_slope=True))
    )
