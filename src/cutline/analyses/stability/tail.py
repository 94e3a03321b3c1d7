"""Stability within the riskiest tenth of the scores, which the deciles hold as one bin."""

import numpy as np

from cutline.analyses.decision.cutoff_table import CutoffTable
from cutline.analyses.stability.compute import Distribution, distribution
from cutline.core.direction import ScoreDirection
from cutline.core.privacy import APART
from cutline.core.tally import Tally

_SHARES = (0.75, 0.5, 0.25, 0.1, 0.03, 0.01)  # of the tail, beyond each edge


def saved_tail(
    stops: CutoffTable, deciles: Distribution, span: tuple[float, float], direction: ScoreDirection
) -> Distribution | None:
    """The riskiest bin of the deciles, parted at saved cutoffs into bins too large to tell of any one case."""
    beyond = stops.counts.flagged / stops.counts.flagged[0]
    scored = sum(deciles.counts[:-1])
    rows = deciles.effective_rows * scored / sum(deciles.counts)
    inner = np.flatnonzero((beyond > 0) & (beyond < 1))
    if not inner.size:
        return None

    def nearest(share: float) -> int:
        return int(inner[np.abs(beyond[inner] - share).argmin()])

    places = [nearest(deciles.counts[0 if direction.safer else -2] / scored)]
    for place in map(nearest, beyond[places[0]] * np.array(_SHARES)):
        if min(beyond[places[-1]] - beyond[place], beyond[place]) * rows >= 2 * APART:
            places.append(place)
    cutoffs = np.array(stops.cutoff, float)
    edges, shares = cutoffs[places].tolist(), -np.diff([*beyond[places], 0])
    # Where many rows share the riskiest score, only a bin beyond it can see them move on.
    last = inner[-1] + direction.safer
    has_room = not deciles.levels or cutoffs[last] < len(deciles.levels)
    if has_room and cutoffs[last] == span[not direction.safer] and beyond[inner[-1]] * rows >= 2 * APART:
        edges.append(float(f"{1.5 * cutoffs[last] - 0.5 * cutoffs[last - 1]:.12g}"))
        shares = np.append(shares, 0)
    if len(set(edges)) < max(2, len(edges)):
        return None
    order = -1 if direction.safer else 1
    counts = [0.0, *(shares * scored).tolist()][::order]
    return Distribution(tuple(edges[::order]), (*counts, 0), float(rows * shares.sum()), deciles.levels)


def tails(saved: Distribution, tally: Tally) -> tuple[Distribution, Distribution] | None:
    """The saved tail and a tally's, with the outer bins merged until the tally should have enough rows in each."""
    order = -1 if tally.direction.safer else 1
    found = distribution(tally, 0, saved.edges)
    before, after = (list(each.counts[:-1][::order][1:]) for each in (saved, found))
    rows = found.effective_rows * sum(after) / sum(found.counts)
    edges = list(saved.edges[::order])
    while sparse := [n for n, own in enumerate(before) if 0 < own * rows < APART * sum(before)]:
        if len(before) == 1:
            return None
        place = max(1, sparse[-1])
        del edges[place]
        for counts in (before, after):
            counts[place - 1 : place + 1] = [sum(counts[place - 1 : place + 1])]
    if len(before) < 2 or not rows:
        return None
    old, new = ((*[0, *counts][::order], 0) for counts in (before, after))
    kept = tuple(edges[::order])
    return Distribution(kept, old, saved.effective_rows, saved.levels), Distribution(kept, new, rows, saved.levels)
