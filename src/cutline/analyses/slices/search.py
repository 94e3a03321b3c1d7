"""The search: report the slice that departs most from what its scores lead one to expect, remove it, and repeat.

A quick test proposes: of every candidate at the quintiles, and then at finer edges of the most promising inputs. A
careful test of the strongest confirms. Both must pass a critical value that allows for all that could have been tried.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from cutline.analyses.slices.conditions import CodedInput, Conditions, by_input, how_many, rows_of
from cutline.analyses.slices.expectation import RankedRows, deviance_z
from cutline.analyses.slices.pair_sums import PairSums
from cutline.analyses.slices.records import MOST_SLICES
from cutline.core.arrays import Bools, Floats
from cutline.core.privacy import APART, FEWEST

POWER = 0.9
_LEAST_EXPECTED = 5
_ELABORATION = 6.0
"""What a second condition, or a fine edge, must add to z². The best of many useless ones adds nearly as much."""
_MOST_TRIED = 30
_MISFIT = 1.5  # in standard errors
_INTACT = 2 / 3
"""The share of the rows that meet a slice's conditions which must lie in no earlier slice."""
_LOOKED_INTO = 4
"""How many of the inputs in the strongest candidates are tried again at their fine edges, if none passes."""
_FINE_SHARE = 0.2
"""Of the chance of a false slice: the part that is spent on fine edges."""


@dataclass(frozen=True)
class Candidate:
    conditions: Conditions
    z: float
    critical: float

    @property
    def merit(self) -> float:
        return float(_merit(self.z, len(self.conditions) > 1, any(each.fine for each in self.conditions)))


@dataclass(frozen=True)
class Found(Candidate):
    scale: float
    """The share of the careful test's unweighted `z` that the other tests leave it."""


@dataclass(frozen=True)
class Proposals:
    weighed: int
    """How many candidates had enough rows, fine edges aside."""
    critical: float
    """For those."""
    strongest: list[Candidate]
    """Those that pass the quick test."""


class Search:
    """Of one table, for each model in turn. `alpha` is the chance of any false slice that each is allowed."""

    def __init__(self, inputs: Sequence[CodedInput], alpha: float) -> None:
        conditions = [condition for each in inputs for condition in each.conditions]
        self._alpha, self._coarse = alpha, PairSums(each for each in conditions if not each.fine)
        self._fine_critical = _critical(alpha * _FINE_SHARE, len(conditions) * (len(conditions) + 1) // 2)
        self._reported: list[Bools] = []

    def first_proposals(self, rows: RankedRows) -> Proposals:
        return self._propose(rows.unweighted, rows.unweighted.smooth)

    def _propose(self, rows: RankedRows, chance: Floats) -> Proposals:
        weighed, coarse = _strongest(self._coarse, rows, chance, fine=False)
        critical = _critical(self._alpha * (1 - _FINE_SHARE), weighed)
        passing = [Candidate(conditions, z, critical) for conditions, z in coarse if abs(z) > critical]
        if passing:  # fine edges may sharpen the best, but do not get ahead of it with another story
            best = passing[0]
            sharper = self._at_fine_edges(by_input(best.conditions), rows, chance)
            passing += [each for each in sharper if each.z * best.z > 0]
        else:
            promising = by_input(each for conditions, z in coarse if abs(z) > critical - 1 for each in conditions)
            passing = self._at_fine_edges(list(promising)[:_LOOKED_INTO], rows, chance)
        return Proposals(weighed, critical, sorted(passing, key=lambda each: -each.merit))

    def _at_fine_edges(self, inputs: Iterable[CodedInput], rows: RankedRows, chance: Floats) -> list[Candidate]:
        conditions, critical = [each for coded in inputs for each in coded.conditions], self._fine_critical
        if not any(each.fine for each in conditions):
            return []
        _, strongest = _strongest(PairSums(conditions), rows, chance, fine=True)
        return [Candidate(own, z, critical) for own, z in strongest if abs(z) > critical]

    def slices(self, every: RankedRows, proposals: Proposals) -> Iterator[Found]:
        """Given the `first_proposals` for the model's rows."""
        rows, left = every, np.ones(every.event.size, np.bool_)
        for number in range(MOST_SLICES):
            if number:
                rows = every.take(left)
                proposals = self.first_proposals(rows)
            strongest = islice(self._presentable(proposals, every, left), 1)
            found = next(_confirmed((each for each in strongest if _curve_fits(each, rows, left)), rows, left), None)
            if found is None and proposals.strongest:  # try again without the smooth curve, and with the weights
                others = self._presentable(self._propose(rows, rows.strata.chance), every, left)
                found = next(_confirmed(others, rows, left), None)
            if found is None:
                return
            self._reported.append(rows_of(found.conditions) & left)
            left = left & ~self._reported[-1]
            yield found

    def _presentable(self, proposals: Proposals, every: RankedRows, left: Bools) -> Iterator[Candidate]:
        """Those that their own words still describe, once earlier slices are gone, and that give nobody away."""
        for candidate in proposals.strongest:
            described = rows_of(candidate.conditions)
            picked = described & left
            neighbours = [*self._reported, *(each.rows & left for each in candidate.conditions)]
            intact = how_many(picked, every.count) >= _INTACT * how_many(described, every.count)
            if intact and _gives_away_nobody(every, picked, neighbours):
                yield candidate


def _critical(alpha: float, candidates: int) -> float:
    from scipy.special import ndtri

    return float(-ndtri(alpha / 2 / max(candidates, 1)))


def _merit(z: Any, is_pair: Any, is_fine: Any) -> Any:
    """What candidates are ranked by. It is rounded, so that errors of arithmetic break no tie."""
    return np.round(z**2 - _ELABORATION * is_pair - _ELABORATION * is_fine, 6)


def _strongest(
    sums: PairSums, rows: RankedRows, chance: Floats, *, fine: bool
) -> tuple[int, list[tuple[Conditions, float]]]:
    """How many candidates, with a fine edge or without, have enough rows; and the best of them, with their z."""
    every, effect = sums.conditions, rows.design_effect(rows.event - chance)
    size, events, expected = sums.over(rows.positions, rows.event, rows.size, chance) / effect
    half = rows.whole / effect / 2 * (1 + 1e-9)
    is_fine = np.array([each.fine for each in every], np.bool_)
    enough = (np.minimum(expected, size - expected) >= _LEAST_EXPECTED) & (size <= half)
    pairs = first, second = np.nonzero(np.triu(enough & ((is_fine | is_fine[:, None]) == fine)))
    z = deviance_z(size[pairs], events[pairs], expected[pairs])
    best = (-_merit(z, first != second, fine)).argsort(kind="stable")[:_MOST_TRIED]
    return z.size, [(tuple(dict.fromkeys([every[first[at]], every[second[at]]])), float(z[at])) for at in best]


def _curve_fits(candidate: Candidate, rows: RankedRows, left: Bools) -> bool:
    """Whether the smooth curve expects of it what the strata do. It cannot follow a jump in the risk."""
    inside, counted = rows_of(candidate.conditions)[left], rows.unweighted
    size, _, expected = counted.strata.totals(inside)
    return bool(abs(deviance_z(size, expected, counted.total(counted.smooth * inside))) < _MISFIT)


def _confirmed(candidates: Iterable[Candidate], rows: RankedRows, left: Bools) -> Iterator[Found]:
    """Those that stand out among rows with the same scores, both with any weights and without."""
    for each in candidates:
        inside, sign, counted = rows_of(each.conditions)[left], float(np.sign(each.z)), rows.unweighted.strata
        careful = sign * counted.z(inside)
        z = min(abs(each.z), careful)
        if z > each.critical and rows.weight is not None:
            z = min(z, sign * rows.strata.z(inside))
        if z > each.critical:
            yield Found(each.conditions, sign * z, each.critical, z / careful)


def _gives_away_nobody(every: RankedRows, picked: Bools, neighbours: Sequence[Bools]) -> bool:
    """Whether a slice has enough cases, and no few can be told by taking its figures from a neighbour's."""

    def cases(rows: Bools) -> float:
        if every.replicate is not None:
            return int(np.count_nonzero(np.bincount(every.replicate[rows])))
        return how_many(rows, every.count)

    return cases(picked) >= APART and not any(0 < cases(picked ^ other) < FEWEST for other in neighbours)


def detectable_share(rows: RankedRows, critical: float) -> float | None:
    """The least share of the rows in which twice the odds would be found with the chance `POWER`.

    The slice is taken to be like the table in its scores, weights and ids.
    """
    from scipy.special import ndtri

    chance = rows.unweighted.smooth
    size = rows.whole
    usual, doubled = (rows.total(each) / size for each in (chance, 2 * chance / (1 + chance)))
    if not 0 < usual < doubled < 1:
        return None
    effective = size / rows.design_effect(rows.event - chance)
    shares = np.geomspace(1e-9, 0.5, 2000)
    fitted = usual + shares * (doubled - usual)  # a large slice draws the curve towards itself
    z = deviance_z(1.0, doubled, fitted) * np.sqrt(shares * effective)
    enough = (z >= critical + ndtri(POWER)) & (shares * effective * (1 - fitted) >= _LEAST_EXPECTED)
    return float(shares[enough.argmax()]) if enough.any() else None
