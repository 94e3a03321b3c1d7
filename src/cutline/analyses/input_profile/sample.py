"""The rows on which inputs are fitted: all of them, or a sample that their order does not affect."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, Ints, in_blocks, parallel
from cutline.core.cases import Cases
from cutline.core.clusters import mixed
from cutline.core.input_rows import on_scale, parts_of, sizes_of
from cutline.core.input_sums import Sizes, sums_by_code
from cutline.core.inputs import InputColumn, taken
from cutline.core.privacy import cases_in
from cutline.core.rows import Grouping
from cutline.core.source import Source

FIT_ROWS = 50_000
_MOSTLY_DISTINCT = 0.99


@dataclass(frozen=True)
class Sample:
    inputs: Mapping[str, InputColumn]
    scores: Mapping[str, Floats]
    """Each on the scale of its fit."""
    weight: Floats
    """Scaled to add up to `effective_rows`."""
    effective_rows: float
    """At most the number of ids, since all the rows of one may err alike."""
    sizes: Sizes
    whole: bool

    @classmethod
    def of(cls, source: Source, log_odds: Mapping[str, bool]) -> "Sample":
        cases = source.sample(FIT_ROWS)
        parts = parts_of(cases)
        lines = sum(part.size for part in parts)
        share = FIT_ROWS / lines if source.engine is None else 1
        picks = [_picked(part, share) for part in parts]
        some = [part.take(rows) for part, rows in zip(parts, picks, strict=True)]

        def of_input(name: str) -> InputColumn:
            return _joined([taken(part.inputs[name], rows) for part, rows in zip(parts, picks, strict=True)])

        sizes = [sizes_of(part, cases.valuation.class_weights) for part in some]
        count = np.concatenate([_or(own.rows, np.ones(part.size)) for own, part in zip(sizes, some, strict=True)])
        weight, squares = count, count
        if sizes[0].weight is not None:
            weight = np.concatenate([own.weight for own in sizes])
            squares = np.concatenate([own.squared_weight for own in sizes])
        replicate = None if sizes[0].replicate is None else np.concatenate([own.replicate for own in sizes])
        effective = min(float(weight.sum() ** 2 / squares.sum()), source.origin.independent_cases)
        return cls(
            dict(zip(cases.inputs, parallel(of_input, cases.inputs, size=lines), strict=True)),
            {m: np.concatenate([on_scale(part, m, log_odds=own) for part in some]) for m, own in log_odds.items()},
            weight * (effective / weight.sum()),
            effective,
            Sizes(count, replicate=replicate),
            whole=share >= 1 and cases.share == 1,
        )

    @property
    def even(self) -> bool:
        return bool(self.weight.min() == self.weight.max())

    def cases(self, codes: Ints, bins: int) -> Floats:
        """How many rows, or at least how many ids, each bin holds."""
        return cases_in(sums_by_code(codes, bins, self.sizes).rows)


def _or(values: Floats | None, default: Floats) -> Floats:
    return default if values is None else values


def _joined(columns: list[InputColumn]) -> InputColumn:
    if isinstance(first := columns[0], Grouping):
        return Grouping(first.labels, np.concatenate([each.codes for each in columns if isinstance(each, Grouping)]))
    return np.concatenate([each for each in columns if not isinstance(each, Grouping)])


def _picked(cases: Cases, share: float) -> Ints:
    """This share of the rows, by a hash of their values."""
    if share >= 1:
        return np.arange(cases.size)
    hashes = np.concatenate(in_blocks(lambda rows: mixed(cases.hashes(rows)), cases.size))
    ranked, wanted = np.sort(hashes), max(1, round(share * cases.size))
    if np.count_nonzero(ranked[1:] != ranked[:-1]) >= _MOSTLY_DISTINCT * cases.size:
        return np.flatnonzero(hashes <= ranked[wanted - 1])
    # Where scores are tied, the inputs tell rows apart. Those still alike may stand for each other.
    for column in cases.inputs.values():
        values = column.codes if isinstance(column, Grouping) else np.nan_to_num(column + 0.0, nan=np.pi)
        hashes = mixed(hashes ^ values.astype(np.float64).view(np.uint64))
    return np.sort(hashes.argsort()[np.linspace(0, cases.size - 1, wanted).astype(np.intp)])
