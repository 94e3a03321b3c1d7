"""How sure the shares of an input's bins are, given uneven weights and shared ids."""

import numpy as np

from cutline.analyses.stability.compute import clustered_rows
from cutline.core.arrays import Floats, dot
from cutline.core.input_sums import BinSums
from cutline.core.sums import replicate_variance


def effective_rows(sums: BinSums) -> float:
    """How many equal, independent rows would leave the shares as unsure."""
    weight, squares = sums.weight.sum(axis=1), sums.squared_weight.sum(axis=1)
    rows, held = float(weight.sum() ** 2 / squares.sum()), weight > 0
    if held.sum() > 1:  # bins of heavy rows are the least sure, and weigh most in the index
        noise, free = squares[held] / weight[held] / weight.sum(), 1 - sums.shares[held]
        rows = min(rows, dot(noise, free) / dot(noise**2, free))
    return min(rows, clustered_rows(sums.weight)) if sums.weight.shape[1] > 1 else rows


def variance_of_mean(sums: BinSums, values: Floats) -> float:
    """The sampling variance of the mean of a value that is the same throughout each bin."""
    gaps = (values - dot(values, sums.shares)) / sums.weight.sum()
    independent = dot(gaps**2, sums.squared_weight.sum(axis=1))
    groups = np.count_nonzero(sums.rows.sum(axis=0))
    if groups < 2:
        return independent
    return max(independent, float(replicate_variance(np.einsum("i,ig->g", gaps, sums.weight), groups)))
