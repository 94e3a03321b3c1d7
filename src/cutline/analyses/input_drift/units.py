"""Whether one factor explains an input's large shift, as after a change of unit."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.input_drift.records import InputChange, NewUnit
from cutline.analyses.input_profile.precision import effective_rows
from cutline.analyses.input_profile.records import OTHER, InputBins
from cutline.analyses.stability.compute import NOTABLE_PSI, stability_index
from cutline.core.arrays import Floats
from cutline.core.input_sums import BinSums, bin_codes
from cutline.core.round_numbers import to_digits

LARGE_PSI = 0.25
_UNITS = (2.2046, 2.54, 3.2808, 7, 12, 24, 30, 52, 60, 365, *(10.0**power for power in range(1, 10)))
"""Pounds, inches and feet; spans of time; and powers of ten."""
_NEAR = math.log(1.2)
_FAR_FACTOR, _LEAST_FACTOR, _APART_PSI = 5, 2, 4
"""Real cases can change by a factor of 2 to 5, so one of those counts only if old and new values hardly overlap."""
_LEFT = 1 / 8  # of the index, once a change of unit is undone
_NUDGE = 1e-6  # so that 3 * 0.1 does not lie above the 0.3 in a file


def likely_factor(bins: InputBins, numbers: Floats, weight: Floats, psi: float) -> float | None:
    """The multiple of the baseline's values that a sample of the new ones suggests, if it could be a change of unit."""
    known, edges = np.isfinite(numbers), np.array(bins.edges)
    if not (known.any() and edges.any()):
        return None
    order = numbers[known].argsort()
    ranked, running = numbers[known][order].astype(np.float64), weight[known][order].cumsum()
    shares = np.array(bins.shares[:OTHER]) / sum(bins.shares[:OTHER])
    # Just inside each bin, so that a value which many rows share is found though its share has wavered.
    starts = shares.cumsum()[:-1] + shares[1:] / 10
    ratios = ranked[running.searchsorted(starts * running[-1])][edges != 0] / edges[edges != 0]
    if not (rough := float(np.median(ratios))) > 0:
        return None
    known_units = (*_UNITS, *(1 / unit for unit in _UNITS))
    factors = [factor for factor in known_units if abs(math.log(factor / rough)) < _NEAR]
    if ratios.size > 2:
        factors += [to_digits(rough * step, 2) for step in (1, 0.95, 1.05, 0.9)]

    def misfit(factor: float) -> float:
        codes = bin_codes(numbers[known], rescaled(bins, factor))
        rows = np.bincount(codes, weight[known], shares.size).astype(np.float64)
        return stability_index(shares * bins.effective_rows, rows)[0]

    misfits = {factor: misfit(factor) for factor in factors}
    good_enough = min(misfits.values(), default=0) + NOTABLE_PSI / 2  # a known unit need not be the very best
    fitting = [factor for factor in known_units if misfits.get(factor, np.inf) < good_enough]
    best = min(fitting or factors, key=misfits.__getitem__, default=1.0)
    size = max(best, 1 / best)
    return best if size >= _FAR_FACTOR or (size >= _LEAST_FACTOR and psi >= _APART_PSI) else None


def rescaled(bins: InputBins, factor: float) -> Sequence[float]:
    return [edge * factor - abs(edge * factor) * _NUDGE for edge in bins.edges or ()]


def with_unit(change: InputChange, bins: InputBins, factor: float, sums: BinSums) -> InputChange:
    """Given all the rows between the `rescaled` edges. The factor counts if it leaves little of the shift."""
    before, after = np.array(bins.shares[:OTHER]), bins.summed(sums)
    psi = stability_index(before * bins.effective_rows, after.shares[:OTHER] * effective_rows(after))[0]
    fits = psi < min(max(LARGE_PSI, change.critical_value), _LEFT * change.psi)
    return replace(change, new_unit=NewUnit(factor, psi)) if fits else change
