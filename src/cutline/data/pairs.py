"""Two arrays in the manner of scikit-learn, checked at little cost."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import InputError
from cutline.data import faults
from cutline.data.column import Column
from cutline.data.frames import check_indexes, column_of
from cutline.data.numbers import LARGEST, SMALLEST, all_finite, among, gaps, nonzero, read_numbers
from cutline.data.outcomes import ones, read_outcomes
from cutline.data.presence import check_lengths


def pair(
    y_true: ArrayLike, y_score: ArrayLike, *, event: object = None, weight: ArrayLike | None = None
) -> tuple[Bools, Floats, Floats | None]:
    """Events, scores and weights, without the rows of weight 0. They may be the caller's own arrays."""
    plain = _plain(y_true, y_score, event, weight)
    if plain and plain[1].dtype in (np.float64, np.float32) and all_finite(plain[1]):
        return plain
    (truth, score), weights, live = _columns({"y_true": y_true, "y_score": y_score}, weight)
    (events,) = _events([truth], event, live)
    scores = _numbers(score, live)
    return (events, scores, weights) if live is None else (events[live], scores[live], weights)


def labels(
    y_true: ArrayLike, y_pred: ArrayLike, *, event: object = None, weight: ArrayLike | None = None
) -> tuple[Bools, Bools, Floats | None]:
    """Events, flags and weights from two columns of labels with one coding, without the rows of weight 0."""
    plain = _plain(y_true, y_pred, event, weight)
    if plain and (flagged := ones(plain[1])) is not None:
        return plain[0], flagged, plain[2]
    columns, weights, live = _columns({"y_true": y_true, "y_pred": y_pred}, weight)
    cells = columns[1].cells
    if isinstance(cells, np.ndarray) and cells.dtype.kind == "f" and np.unique(cells[np.modf(cells)[0] > 0]).size > 2:
        raise InputError("y_pred holds scores, but this metric judges decisions. Apply a cutoff, as in y_score >= 0.2.")
    events, flagged = _events(columns, event, live)
    return (events, flagged, weights) if live is None else (events[live], flagged[live], weights)


def scores(values: ArrayLike) -> Floats:
    """One column of finite numbers."""
    return _numbers(replace(column_of(values, "scores"), title="scores"), None)


def _plain(y_true: Any, other: Any, event: object, weight: Any) -> tuple[Bools, Any, Floats | None] | None:
    """The usual call, which needs no closer look: NumPy vectors, 0/1 outcomes and weights of a usual size."""
    if not (type(y_true) is type(other) is np.ndarray and y_true.shape == other.shape == (other.size or -1,)):
        return None
    if event is not None and str(event) not in ("1", "True"):
        return None
    if weight is not None:
        if type(weight) is not np.ndarray or weight.shape != other.shape or weight.dtype != np.float64:
            return None
        if not (weight.min() >= SMALLEST and weight.max() <= LARGEST):
            return None
        weight = np.ascontiguousarray(weight)
    events = ones(y_true)
    return None if events is None else (events, np.ascontiguousarray(other), weight)


def _columns(given: dict[str, ArrayLike], weight: ArrayLike | None) -> tuple[list[Column], Floats | None, Bools | None]:
    """The two columns, the weights that are not 0, and the rows that those belong to."""
    given = given if weight is None else given | {"sample_weight": weight}
    columns = [replace(column_of(values, name), title=name) for name, values in given.items()]
    check_lengths(columns)
    check_indexes(given)
    if weight is None:
        return columns, None, None
    weights = _numbers(columns[2], None).astype(np.float64, copy=False)
    live = nonzero(columns[2], weights, whole=False)
    if live is not None and not live.any():
        raise faults.no_rows(": every sample_weight is 0")
    return columns[:2], weights if live is None else weights[live], live


def _events(columns: list[Column], event: object, live: Bools | None) -> list[Bools]:
    outcomes = read_outcomes(columns, None if event is None else str(event), faults.KEYWORDS, live)
    for column, outcome in zip(columns, outcomes, strict=True):
        _refuse_missing(column, outcome.absent, live)
    return [outcome.events for outcome in outcomes]


def _numbers(column: Column, live: Bools | None) -> Floats:
    values = read_numbers({column.name: column})[0][column.name]
    _refuse_missing(column, gaps(column, values, live), live)
    return values


def _refuse_missing(column: Column, absent: Bools | None, live: Bools | None) -> None:
    if absent is not None and (absent := among(absent, live)).any():
        raise faults.missing(*column.faulty(absent), faults.KEYWORDS)
