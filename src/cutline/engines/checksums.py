"""Sums from the first pass that every tally must add up to, in whatever order the rows come."""

import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import mul
from typing import NamedTuple

import narwhals as nw
import numpy as np
import polars as pl

from cutline.core.arrays import Floats
from cutline.core.buckets import UNLABELLED, Buckets
from cutline.core.row_values import RISK, WEIGHT, Key
from cutline.core.settings import Settings


class Checksum(NamedTuple):
    key: Key
    totals: Floats
    """For each class, in the order of `ByClass`."""
    slack: float
    """The most that rounding can move them."""

    def broken_by(self, parts: Sequence[Buckets]) -> bool:
        with np.errstate(all="ignore"):  # a sum that overflows proves nothing
            found = sum(part.sums[self.key].sum(axis=1) for part in parts)
            return bool((abs(found - self.totals) > self.slack).any())


@dataclass(frozen=True)
class Checksums:
    """What to sum in the first pass, and how to read the answer."""

    settings: Settings
    values: Mapping[str, nw.Expr]
    """The columns of numbers."""
    money: Mapping[str, nw.Expr]

    def terms(self) -> dict[str, nw.Expr]:
        sizes = [self.values[name] for name in (self.settings.count, self.settings.weight) if name]

        def total(*terms: nw.Expr) -> nw.Expr:
            return reduce(mul, [*sizes, *terms] or [nw.lit(1.0)])

        return {
            "weight": total(),
            **{f"score{n}": total(self.values[model]) for n, model in enumerate(self.settings.score)},
            **{f"money{n}": total(term) for n, term in enumerate(self.money.values())},
            **{f"gross{n}": total(term.abs()) for n, term in enumerate(self.money.values())},
        }

    def read(self, kinds: pl.DataFrame, model: str, largest: float, moved: float, *, priced: bool) -> list[Checksum]:
        """For a model whose scores are at most `largest` in size, and were `moved` by at most so much since."""
        classes = UNLABELLED + 1 if (kinds["event"] == UNLABELLED).any() else UNLABELLED

        def by_class(name: str) -> Floats:
            return np.array([kinds.filter(event=event)[name].sum() for event in range(classes)], np.float64)

        weighted, weight = (WEIGHT,) if self.settings.weight else (), by_class("weight")
        precision = (by_class("len").sum() + 16) * sys.float_info.epsilon
        risk = by_class(f"score{self.settings.score.index(model)}")
        risk = -risk if model in self.settings.higher_is_safer else risk
        found = [
            Checksum((), by_class("counted"), 1e-13 * by_class("counted").sum()),
            Checksum(weighted, weight, precision * weight.sum()),
            Checksum((RISK, *weighted), risk, float(precision * largest + moved) * float(weight.sum())),
        ]
        for n, text in enumerate(self.money if priced else ()):
            key = tuple(sorted((text, *weighted)))
            found.append(Checksum(key, by_class(f"money{n}"), precision * by_class(f"gross{n}").sum()))
        return found
