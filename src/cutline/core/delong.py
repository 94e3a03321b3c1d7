"""DeLong's variance of one AUC and of the gap between two, linearised so that it takes weights.

A row's *placement* is the share of the other class that it is ranked correctly against, ties counting half.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from cutline.core.arrays import Floats, Ints, dot, in_blocks
from cutline.core.estimate import Estimate, two_sided
from cutline.core.roc import RocCurve, RocSteps, roc_auc, runs_of
from cutline.core.sorted_scores import SortedScores
from cutline.core.sums import groups_held, replicate_variance
from cutline.core.tally import Tally


def auc_variances(rocs: Sequence[RocCurve], steps: RocSteps, aucs: Floats) -> list[float]:
    """For each of several curves that are valued alike, given their stacked steps."""
    valuation = rocs[0].tally.valuation
    if valuation.clustered:
        return [_clustered(roc.tally, _replicate_placements(roc, auc)) for roc, auc in zip(rocs, aucs, strict=True)]
    squares = RocSteps.stacked([roc.squares for roc in rocs]) if valuation.uneven else steps
    of_events, of_others = (
        np.einsum("ij,ij->i", (placements - aucs[:, None]) ** 2, weights).tolist()
        for placements, weights in zip(_placements(steps), (squares.events, squares.runs), strict=True)
    )
    return list(map(_scaled, (roc.tally for roc in rocs), of_events, of_others))


@dataclass(frozen=True)
class RankedPair:
    """Two models' ROC curves on the same rows: the question of how far their placements differ, row by row."""

    models: tuple[str, str]
    curves: tuple[RocCurve, RocCurve] = field(compare=False)

    @property
    def gain(self) -> float:
        """The second model's AUC less the first's."""
        return float(roc_auc(self.curves[1].steps)) - float(roc_auc(self.curves[0].steps))


def auc_gain(
    pair: RankedPair, squares: Callable[[RankedPair], tuple[float, float]], confidence: float, error_bound: float = 0.0
) -> Estimate:
    """The paired interval and test. Independent rows are paired one by one, by the source's `placement_squares`.

    An engine's buckets may have moved the gain by its `error_bound`.
    """
    tally, gain = pair.curves[0].tally, pair.gain
    if tally.valuation.clustered:
        first, second = (_replicate_placements(roc, float(roc_auc(roc.steps))) for roc in pair.curves)
        variance = _clustered(tally, second - first)
    else:
        variance = _scaled(tally, *np.multiply(squares(pair), np.square(tally.valuation.class_weights[::-1])))
    if variance < 1e-24:
        alike = abs(gain) < 1e-12
        reason = "the two scores rank the rows alike" if alike else "the interval is degenerate"
        return Estimate(0.0 if alike else gain, se=0.0, reason=reason)
    found = Estimate.normal(gain, variance, confidence, bounds=(-1, 1), against=0)
    if not error_bound or found.low is None or found.high is None:
        return found
    low, high = max(-1.0, found.low - error_bound), min(1.0, found.high + error_bound)
    return replace(
        found,
        low=low,
        high=high,
        p_value=two_sided(max(0.0, abs(gain) - error_bound) / math.sqrt(variance), confidence),
    )


def placement_squares(pair: RankedPair) -> tuple[float, float]:
    """`Source.placement_squares`, for tallies in memory that kept the order of their rows."""
    (first, second), gain = pair.curves, pair.gain
    tally = first.tally
    by_row = np.empty(tally.events.risk.size + tally.others.risk.size)

    def note(order: Ints, placements: Floats) -> None:
        in_blocks(lambda entries: by_row.__setitem__(order[entries], placements[entries]), order.size)

    def squares(event: bool, order: Ints, placements: Floats) -> float:
        def block(entries: slice) -> float:
            gap = by_row.take(order[entries], mode="wrap") - placements[entries] - gain
            return dot(gap * gap, tally.weights(event, entries, power=2))

        return math.fsum(in_blocks(block, order.size))

    theirs, ours = entry_placements(second), entry_placements(first)
    for ranked, _ in second.tally.classes:
        note(_order(ranked), next(theirs))
    of_events, of_others = (squares(event, _order(ranked), next(ours)) for ranked, event in tally.classes)
    return of_events, of_others


def _order(ranked: SortedScores) -> Ints:
    assert ranked.order is not None
    return ranked.order


def _placements(steps: RocSteps) -> tuple[Floats, Floats]:
    """Placements of the events at each step, and of the other rows in each run below, at and above a step."""
    total, others = steps.totals
    ahead = np.concatenate([np.ones(total.shape), 1 - steps.missed / total], axis=-1)
    if steps.has_ties:
        ahead = np.repeat(ahead, 2, axis=-1)[..., :-1]
        ahead[..., 1::2] -= steps.events / (2 * total)
    return (steps.below + steps.through) / (2 * others), ahead


def entry_placements(roc: RocCurve) -> Iterator[Floats]:
    """The placement of each entry of the tally: those of its events, and then those of its other rows."""
    of_events, of_others = _placements(roc.steps)
    yield of_events if roc.starts is None else of_events.repeat(np.diff(roc.starts))
    yield of_others.repeat(runs_of(roc.below, roc.through, roc.tally.others.risk.size))


def _replicate_placements(roc: RocCurve, auc: float) -> Floats:
    """What each replicate group's events, and its other rows, add to the AUC."""
    tally = roc.tally
    classes = zip((tally.whole.events, tally.whole.others), entry_placements(roc), strict=True)
    return np.array([tally.replicate_totals(s.event, placements - auc) / s.weight for s, placements in classes])


def _clustered(tally: Tally, totals: Floats) -> float:
    """Obuchowski's variance, in which each class is scaled by the number of groups that hold any of it."""
    classes = tally.whole.events, tally.whole.others
    own = sum(replicate_variance(each, groups_held([sums])) for each, sums in zip(totals, classes, strict=True))
    groups = groups_held(classes)
    return float(own + 2 * dot(*totals) * groups / max(1, groups - 1))


def _scaled(tally: Tally, of_events: float, of_others: float) -> float:
    classes = (tally.whole.events, of_events), (tally.whole.others, of_others)
    if min(sums.rows for sums, _ in classes) < 2:
        return math.nan
    return float(sum(spread / sums.weight**2 * sums.rows / (sums.rows - 1) for sums, spread in classes))
