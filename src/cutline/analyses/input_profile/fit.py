"""Least squares of scores on the bins of several inputs at once."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.analyses.input_profile.sample import Sample
from cutline.core.arrays import Floats, Ints, dot, parallel

_ROUNDS = 2  # of fitting the slopes and the bins in turn, which hardly overlap
_FAR, _ROUNDING = 1e15, 1e-16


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
        if slopes:
            for _ in range(_ROUNDS):
                score = score - slopes.fitted(rest)
                effects, rest = self._fitted(score)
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

    columns: Sequence[Floats]
    """Each has a weighted mean of 0 in every bin of its input, and a weighted sum of squares of 1."""
    weight: Floats

    @classmethod
    def of(cls, inputs: Sequence[tuple[Floats, Ints, Sequence[float]]], weight: Floats) -> "Slopes":
        """From the numbers, the bins and the edges of each input."""

        def of_input(given: tuple[Floats, Ints, Sequence[float]]) -> list[Floats]:
            numbers, codes, edges = given
            unit, held = min((abs(edge) for edge in edges if edge), default=1.0), np.bincount(codes, weight)
            with np.errstate(over="ignore"):
                plain = np.divide(numbers, unit, dtype=np.float64).clip(-_FAR, _FAR)
            plain[np.isnan(plain)] = 0
            found: list[Floats] = []
            for values in (np.arcsinh(plain), plain):
                weighted = values * weight
                column = values - (np.bincount(codes, weighted) / np.where(held > 0, held, 1)).take(codes)
                column -= cls(found, weight).fitted(column)
                if (squares := dot(column * column, weight)) > _ROUNDING * dot(values, weighted):
                    found.append(column / math.sqrt(squares))
            return found

        columns = parallel(of_input, inputs, size=len(inputs) * weight.size)
        return cls([column for own in columns for column in own], weight)

    def fitted(self, values: Floats) -> Floats:
        """By each column in turn. Those of different inputs hardly overlap."""
        rest = values.copy()
        for column in self.columns:
            rest -= np.einsum("i,i,i", column, rest, self.weight) * column
        return values - rest


def variance_of(values: Floats, weight: Floats) -> float:
    total = weight.sum()
    return dot(np.square(values - dot(values, weight) / total), weight) / float(total)
