"""Each input against the baseline: its stability, and whether gaps or new labels have appeared."""

import numpy as np

from cutline.analyses.input_drift.records import InputChange
from cutline.analyses.input_profile.precision import effective_rows, variance_of_mean
from cutline.analyses.input_profile.records import MISSING, OTHER, InputBins
from cutline.analyses.stability.compute import NOTABLE_PSI, stability_index
from cutline.core.arrays import Floats
from cutline.core.input_sums import BinSums
from cutline.core.privacy import APART, cases_in

LEAST_SHARE = 0.01
"""Of the rows: the least rise in missing values, and the least new label, that is named."""
_LEAST_ODDS = 1.5
_MOST_NEW_LABELS = 5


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
