"""The pass that pairs two models row by row, for DeLong's variance."""

from collections.abc import Mapping, Sequence
from functools import reduce
from operator import mul

import narwhals as nw
import numpy as np

from cutline.core.arrays import Floats
from cutline.core.buckets import (
    UNLABELLED,
    Buckets,
)
from cutline.core.delong import RankedPair, entry_placements
from cutline.core.roc import RocCurve
from cutline.core.row_values import COUNT, WEIGHT
from cutline.core.valuation import Valuation
from cutline.engines.scan import Scan

Placements = tuple[Floats, Floats]
"""The lowest risk in each of a model's buckets, and for each the placement of its other rows and of its events."""


def placements_of(buckets: Buckets, roc: RocCurve, valuation: Valuation, most: int) -> Placements:
    """A model's placements, averaged over about `most` runs of its buckets, which are few enough to send along."""
    weights, starts = buckets.weights(valuation)[:UNLABELLED], buckets.thinned(most, valuation)
    spread = np.zeros(weights.shape)
    for side, placements in zip((1, 0), entry_placements(roc), strict=True):
        spread[side, buckets.sums[()][side] > 0] = placements
    totals, sizes = (np.add.reduceat(each, starts, axis=1) for each in (spread * weights, weights))
    return buckets.low[starts], (totals / np.where(sizes > 0, sizes, 1)).T


def placement_squares(
    scan: Scan, pairs: Sequence[RankedPair], placements: Mapping[str, Placements]
) -> dict[RankedPair, tuple[float, float]]:
    """`Source.placement_squares` for each pair of models."""
    steps = {
        f"m{scan.risks[model]}": (scan.risks[model], lows, np.r_[values[:1], values])
        for model, (lows, values) in placements.items()
    }
    weights = [scan.row_values[key] for key in (COUNT, WEIGHT, WEIGHT) if key in scan.row_values]
    rows = scan.rows.select("event", *set(weights), *(scan.risks[model] for model in placements))
    rows = rows.filter(nw.col("event") != UNLABELLED) if scan.classes > UNLABELLED else rows
    rows = scan.engine.stepped(rows, steps, side=nw.col("event"), scores=True)
    squares = {}
    for n, pair in enumerate(pairs):
        first, second = (nw.col(f"m{scan.risks[model]}") for model in pair.models)
        gap = second - first - pair.gain
        squares[f"s{n}"] = reduce(mul, map(nw.col, weights), gap * gap)
    totals = rows.with_columns(**squares).group_by("event").agg(nw.col(*squares).sum())
    found = scan.engine.run(totals, "Pairing the models row by row")
    events, others = found.filter(event=1), found.filter(event=0)
    return {pair: (events[name].item(), others[name].item()) for pair, name in zip(pairs, squares, strict=True)}
