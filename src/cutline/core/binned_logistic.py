"""Logistic regression on a few terms, for rows that are already counted in bins."""

from typing import NamedTuple

import numpy as np

from cutline.core.arrays import Floats

_LONGEST_STEP = 2.0  # in the log-odds of any bin that has rows


class BinnedFit(NamedTuple):
    coefficients: Floats
    log_likelihood: float
    """Without the ridge's penalty."""
    settled: bool
    """Whether the rows fix every coefficient at a finite value."""


def fit_bins(design: Floats, events: Floats, others: Floats, start: Floats, ridge: Floats | None = None) -> BinnedFit:
    """By Newton's method. `design` has a line for each bin, and `ridge` pulls each coefficient towards 0.

    >>> fit = fit_bins(np.array([[1.0, 0], [1, 1]]), np.array([10.0, 30]), np.array([40.0, 20]), np.zeros(2))
    >>> np.exp(fit.coefficients).round(6).tolist(), fit.settled
    ([0.25, 6.0], True)
    """
    found, sizes, settled = start, events + others, False
    penalty = np.diag(np.zeros(start.size) if ridge is None else ridge)
    for _ in range(100):
        line = design @ found
        log_event, log_other = -np.logaddexp(0, -line), -np.logaddexp(0, line)
        slope = design.T @ (events * np.exp(log_other) - others * np.exp(log_event)) - penalty @ found
        curvature = (design.T * (sizes * np.exp(log_event + log_other))) @ design + penalty
        step, _, rank, _ = np.linalg.lstsq(curvature, slope, rcond=1e-12)
        moved = np.abs(design @ step)[sizes > 0].max()
        found = found + step / max(1.0, moved / _LONGEST_STEP)
        if moved < 1e-8:
            settled = bool(rank == start.size)
            break
    return BinnedFit(found, float(events @ log_event + others @ log_other), settled)
