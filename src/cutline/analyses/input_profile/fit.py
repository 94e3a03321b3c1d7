"""Least squares of scores on the bins of several inputs at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.analyses.input_profile.sample import Sample
from cutline.core.arrays import Floats, Ints, dot, parallel

_ROUNDS = 2  # of fitting the slopes and the bins in turn, which hardly overlap
_FAR, _SLOPE_PENALTY = 1e15, 1e-4


@dataclass(frozen=True)
class Design:
    """The bins of each row, with the normal equations solved once for every score.

    Each bin is given one more row, with no effect. That shares an effect equally between inputs that are copies
    of each other, and keeps a few rows from deciding between near copies.
    """

    codes: Sequence[Ints]
    bins: Sequence[slice]
    """Where each input's bins lie among them all."""
    weight: Floats
    inverse: Floats

    @classmethod
    def of(cls, codes: Sequence[Ints], sizes: Sequence[int], sample: Sample) -> "Design":
        ends = np.cumsum(sizes)
        bins = [slice(end - size, end) for end, size in zip(ends, sizes, strict=True)]
        weight, scale = (None, sample.weight[0]) if sample.even else (sample.weight, 1.0)
        products = np.zeros((ends[-1], ends[-1]))

        def with_later_inputs(first: int) -> None:
            outer = codes[first] * max(sizes)
            for second in range(first, len(codes)):
                pairs = np.bincount(outer + codes[second], weight, sizes[first] * max(sizes))
                block = scale * pairs.reshape(sizes[first], -1)[:, : sizes[second]]
                products[bins[first], bins[second]], products[bins[second], bins[first]] = block, block.T

        parallel(with_later_inputs, range(len(codes)), size=len(codes) ** 2 * sample.weight.size / 10)
        held = products.diagonal().copy()
        centred = products - np.outer(held, held) / sample.weight.sum()
        return cls(codes, bins, sample.weight, np.linalg.inv(centred + np.eye(held.size)))

    def effects(self, score: Floats, slopes: "Slopes | None" = None) -> tuple[list[Floats], float]:
        """Each input's effects, but for a constant, and the mean square of what the fit leaves."""
        effects, rest = self._fitted(score)
        within = np.zeros(score.size)
        for _ in range(_ROUNDS) if slopes else ():
            within += slopes.fitted(rest)
            effects, rest = self._fitted(score - within)
        return effects, variance_of(rest, self.weight)

    def _fitted(self, score: Floats) -> tuple[list[Floats], Floats]:
        rest = score - dot(score, self.weight) / self.weight.sum()
        terms = rest * self.weight
        totals = [np.bincount(c, terms, own.stop - own.start) for c, own in zip(self.codes, self.bins, strict=True)]
        solved = np.einsum("ij,j", self.inverse, np.concatenate(totals))
        for codes, own in zip(self.codes, self.bins, strict=True):
            rest -= solved[own].take(codes)
        return [solved[own] for own in self.bins], rest

    def covariance(self, at: int) -> Floats:
        """Of one input's effects, if what the fit leaves has a variance of 1."""
        lines = self.inverse[self.bins[at]]
        return lines[:, self.bins[at]] - np.einsum("ik,jk->ij", lines, lines)


@dataclass(frozen=True)
class Slopes:
    """Where each row lies within its bin of each numeric input, on a plain scale and on a logarithmic one.

    Bins leave a part of a smooth score unexplained, and an input that the model never used would be credited with
    it for going together with one that it did. These slopes take that part up. They are not kept.
    """

    columns: Floats
    """Each times the `root` of the rows' weights."""
    root: Floats
    inverse: Floats

    @classmethod
    def of(cls, inputs: Sequence[tuple[Floats, Ints, Sequence[float]]], weight: Floats) -> "Slopes":
        """From the numbers, the bins and the edges of each input."""
        columns, root = np.empty((2 * len(inputs), weight.size)), np.sqrt(weight)

        def fill(at: int) -> None:
            numbers, codes, edges = inputs[at]
            unit, held = min((abs(edge) for edge in edges if edge), default=1.0), np.bincount(codes, weight)
            with np.errstate(over="ignore"):
                plain = np.nan_to_num(numbers.astype(np.float64) / unit, copy=False).clip(-_FAR, _FAR)
            for column, values in zip(columns[2 * at :], (plain, np.arcsinh(plain)), strict=False):
                size = math.sqrt(dot(values * values, weight) / weight.sum()) or 1.0
                means = np.bincount(codes, values * weight) / np.where(held > 0, held, 1)
                np.multiply(values - means.take(codes), root / size, out=column)

        parallel(fill, range(len(inputs)), size=columns.size)
        products = columns @ columns.T
        penalty = _SLOPE_PENALTY * products.diagonal() + _SLOPE_PENALTY**2
        return cls(columns, root, np.linalg.inv(products + np.diag(penalty)))

    def fitted(self, rest: Floats) -> Floats:
        return self.inverse @ (self.columns @ (rest * self.root)) @ self.columns / self.root


def variance_of(values: Floats, weight: Floats) -> float:
    total = weight.sum()
    return dot(np.square(values - dot(values, weight) / total), weight) / float(total)
