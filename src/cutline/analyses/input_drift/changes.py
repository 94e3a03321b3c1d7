"""Each input against the baseline: its stability, and the three changes that a broken feed brings."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.input_drift.records import InputChange, NewUnit
from cutline.analyses.input_profile.precision import effective_rows, variance_of_mean
from cutline.analyses.input_profile.records import MISSING, OTHER, InputBins
from cutline.analyses.stability.compute import NOTABLE_PSI, stability_index
from cutline.core.arrays import Floats
from cutline.core.input_sums import BinSums, bin_codes
from cutline.core.privacy import APART, cases_in

LEAST_SHARE = 0.01
"""Of the rows: the least rise in missing values, and the least new label, that is named."""
LARGE_PSI = 0.25
_LEAST_ODDS = 1.5
_MOST_NEW_LABELS = 5
_UNITS = (2.2046, 2.54, 3.2808, 7, 12, 24, 30, 52, 60, 365, *(10.0**power for power in range(1, 10)))
"""Pounds, inches and feet; spans of time; and powers of ten."""
_NEAR = math.log(1.2)
_FAR_FACTOR, _LEAST_FACTOR, _APART_PSI = 5, 2, 4
"""Real cases can change by a factor of 2 to 5, so one of those counts only if old and new values hardly overlap."""
_LEFT = 1 / 8  # of the index, once a change of unit is undone
_NUDGE = 1e-6  # so that 3 * 0.1 does not lie above the 0.3 in a file


def compare(bins: InputBins, sums: BinSums, baseline_ids: float, allowance: float) -> InputChange:
    """`allowance` is the chance of a false finding that each of the input's tests may take."""
    from scipy.special import chdtri

    now = bins.summed(sums)
    rows = effective_rows(now)
    counts = np.array([np.multiply(bins.shares, bins.effective_rows), now.shares * rows])
    psi, degrees, _ = stability_index(*counts)
    bar = float(chdtri(degrees, allowance))
    critical_value = (1 / bins.effective_rows + 1 / rows) * bar
    sure = psi > critical_value and _likelihood_ratio(counts) > bar
    then = min(bins.effective_rows, baseline_ids)  # all the rows of an id may lack a value together
    return InputChange(
        psi,
        critical_value,
        sure,
        sure and psi > NOTABLE_PSI,
        bins.names,
        bins.shares,
        tuple(now.shares.tolist()),
        missing_rose=_rose(now, now.shares.size + MISSING, bins.shares[MISSING], then, rows, allowance),
        new_labels=_new_labels(bins, sums, then, rows, allowance),
    )


def _likelihood_ratio(counts: Floats) -> float:
    """G, with Williams' correction. Where bins are thin it keeps to the chi-squared curve, and the index does not."""
    from scipy.special import xlogy

    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    correction = 1 + np.mean(1 / expected.min(axis=0).clip(1)) / 6
    return float(2 * xlogy(counts, counts / expected).sum() / correction)


def _rose(sums: BinSums, at: int, before: float, rows_then: float, rows_now: float, allowance: float) -> bool:
    """Whether one bin's share is surely above the baseline's, by enough to matter."""
    from scipy.special import betainc

    split = sums.merged((np.arange(len(sums.rows)) == at).astype(np.intp), 2)
    after = float(split.shares[1])
    if after < before + LEAST_SHARE or after * (1 - before) < _LEAST_ODDS * before * (1 - after):
        return False
    if spread := variance_of_mean(split, np.array([0.0, 1.0])):
        rows_now = min(rows_now, after * (1 - after) / spread)
    # If nothing has changed, each such row falls among the new ones in proportion to their number.
    return bool(betainc(after * rows_now, before * rows_then + 1, rows_now / (rows_now + rows_then)) < allowance)


def _new_labels(
    bins: InputBins, sums: BinSums, rows_then: float, rows_now: float, allowance: float
) -> dict[str, float]:
    if sums.labels is None:
        return {}
    unknown, shares = np.flatnonzero(bins.places(sums.labels) == bins.size + OTHER), sums.shares
    common = [at for at in unknown[shares[unknown] >= LEAST_SHARE] if cases_in(sums.rows[at]) >= APART]
    risen = [at for at in common if _rose(sums, at, bins.largest_pooled, rows_then, rows_now, allowance / unknown.size)]
    risen.sort(key=lambda at: -shares[at])
    return {sums.labels[at]: float(shares[at]) for at in risen[:_MOST_NEW_LABELS]}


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
        factors += [float(f"{rough * step:.2g}") for step in (1, 0.95, 1.05, 0.9)]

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
