"""The rows on which inputs are fitted: all of them, or a sample that their order does not affect."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, Ints, parallel
from cutline.core.cases import Cases
from cutline.core.input_rows import evenly_by_hash, on_scale, parts_of, row_hashes, sizes_of
from cutline.core.input_sums import Sizes, sums_by_code
from cutline.core.inputs import InputColumn, taken
from cutline.core.lots import is_fair, lots
from cutline.core.privacy import cases_in
from cutline.core.rows import Grouping
from cutline.core.source import Source

FIT_ROWS = 50_000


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
        thinned = source.engine is None and lines > FIT_ROWS
        picks = _picked(parts, FIT_ROWS / lines) if thinned else [np.arange(part.size) for part in parts]
        some = [part.take(rows) for part, rows in zip(parts, picks, strict=True)]

        def of_input(name: str) -> InputColumn:
            return _joined([taken(part.inputs[name], rows) for part, rows in zip(parts, picks, strict=True)])

        count, weight, squares = np.concatenate([_spelt_out(part) for part in some], axis=1)
        replicates = [own for part in some if (own := sizes_of(part).replicate) is not None]
        replicate = np.concatenate(replicates) if replicates else None
        effective = min(float(weight.sum() ** 2 / squares.sum()), source.origin.independent_cases)
        return cls(
            dict(zip(cases.inputs, parallel(of_input, cases.inputs, size=lines), strict=True)),
            {m: np.concatenate([on_scale(part, m, log_odds=own) for part in some]) for m, own in log_odds.items()},
            weight * (effective / weight.sum()),
            effective,
            Sizes(count, replicate=replicate),
            whole=not thinned and cases.share == 1,
        )

    @property
    def even(self) -> bool:
        return bool(self.weight.min() == self.weight.max())

    def cases(self, codes: Ints, bins: int) -> Floats:
        """How many rows, or at least how many ids, each bin holds."""
        return cases_in(sums_by_code(codes, bins, self.sizes).rows)


def _spelt_out(cases: Cases) -> Floats:
    """Each line's count, weight and squared weight."""
    sizes = sizes_of(cases)
    count = np.ones(cases.size) if sizes.rows is None else sizes.rows
    return np.array([count] * 3 if sizes.weight is None else [count, sizes.weight, sizes.squared_weight])


def _joined(columns: list[InputColumn]) -> InputColumn:
    if isinstance(first := columns[0], Grouping):
        return Grouping(first.labels, np.concatenate([each.codes for each in columns if isinstance(each, Grouping)]))
    return np.concatenate([each for each in columns if not isinstance(each, Grouping)])


def _picked(parts: list[Cases], share: float) -> list[Ints]:
    """This share of each part's rows: if the first score allows it, those that an engine would pick."""
    risks = [next(iter(part.risks.values())) for part in parts]
    span = min(float(risk.min()) for risk in risks), max(float(risk.max()) for risk in risks)
    drawn: list[Ints] = [np.flatnonzero(lots(risk, span) < share) for risk in risks]
    if is_fair(np.concatenate([risk[rows] for risk, rows in zip(risks, drawn, strict=True)]), FIT_ROWS):
        return drawn
    return [evenly_by_hash(row_hashes(part), max(1, round(share * part.size))) for part in parts]
