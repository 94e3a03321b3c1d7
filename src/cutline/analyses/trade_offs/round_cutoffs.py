"""The choice of a few cutoffs that are easy to read and that span the events."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from cutline.core.privacy import spaced
from cutline.core.round_numbers import roundest
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.analyses.base import Model

USUAL_CUTOFF = 0.5
"""Where a classifier's `predict` cuts its probabilities."""
_RECALLS = ((0.15, 0.35), (0.42, 0.58), (0.64, 0.76), (0.81, 0.89), (0.93, 0.97))
"""Each of these ranges of recall gets the roundest cutoff that falls in it."""


def round_cutoffs(model: Model) -> list[float]:
    """The cutoffs to show, the strictest first. There are none where the user has a cutoff or a way to choose one."""
    tally, settings = model.tally, model.settings
    if model.choice or settings.group_cutoffs or settings.monitored or tally.seen.selected:
        return []
    if not 0 < tally.whole.rate < 1 or tally.span[0] == tally.span[1]:
        return []
    usual = [USUAL_CUTOFF] if model.lines else []
    wanted = [*usual, *(_roundest_for(model, low, high) for low, high in _RECALLS)]
    thresholds = tally.direction.threshold(wanted)
    passed = tally.at(np.append(thresholds, np.inf)).passed.headcount
    taken, kept = np.array([0 * passed[-1], passed[-1]]), {}
    for place in range(len(wanted)):
        repeats = (taken.sum(axis=1) == passed[place].sum()).any()
        if spaced(passed[[place]], taken)[0] and (place < len(usual) or not repeats):
            kept[thresholds[place]] = wanted[place]
            taken = np.insert(taken, taken.sum(axis=1).searchsorted(passed[place].sum()), passed[place], axis=0)
    return [kept[threshold] for threshold in sorted(kept, reverse=True)]


def _roundest_for(model: Model, least_recall: float, most_recall: float) -> float:
    tally, steps = model.tally, model.roc.steps
    may_miss = (1 - np.array([most_recall, least_recall])) * steps.total * (1 + 1e-9)
    loosest, strictest = model.roc.risk[steps.missed.searchsorted(may_miss, "right")]
    cutoff = _between(tally, max(tally.highest_below(loosest), tally.span[0]), strictest)
    threshold = tally.direction.threshold(cutoff)
    # On an engine a bucket of scores may straddle it. Counts are exact only at the bucket's edge.
    if (passed := tally.highest_below(threshold)) >= threshold:
        return _between(tally, passed, min(tally.lowest_from(threshold), tally.span[1]))
    return cutoff


def _between(tally: Tally, passed: float, flagged: float) -> float:
    """The roundest cutoff that parts two risks."""
    return roundest(*np.sort(tally.direction.score(np.array([passed, flagged]))).tolist())
