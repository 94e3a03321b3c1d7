"""The best cutoff for a goal, using all the room that its assured limits leave."""

import math
from dataclasses import replace
from decimal import Decimal

import numpy as np

from cutline.core.metric import find_metric
from cutline.core.search import Goal, best_threshold
from cutline.core.shares import share_of
from cutline.core.tally import Tally


def best_cutoff(tally: Tally, goal: Goal) -> tuple[float, float]:
    """The best threshold, and the user's cutoff for it.

    Assurance binds where the rows are thin, and there a cutoff that gains nothing on them still gains on new cases.
    """
    threshold = best_threshold(tally, goal.at_assurance(None))
    if not goal.assured:
        return threshold, float(tally.cutoff(threshold))
    goal = goal.on(tally)
    table, share = tally.at(threshold), share_of(goal.objective)
    gains_on = share is not None and share.monotone and share(table) != (goal.sign > 0)
    if not (gains_on or goal.shortfall(table.counts)):
        return threshold, float(tally.cutoff(threshold))
    if share and share.monotone:
        more_flags = share.of_flagged == (goal.sign > 0)
        goal = replace(goal, objective=find_metric("flag_rate" if more_flags else "approval_rate"))
    threshold = best_threshold(tally, goal)
    return threshold, _lowest_cutoff(tally, goal, threshold)


def _lowest_cutoff(tally: Tally, goal: Goal, threshold: float) -> float:
    """A round number just above the next score down, if that one case is all that stops the cutoff."""
    direction, cutoff = tally.direction, float(tally.cutoff(threshold))
    beneath = float(direction.score((tally.lowest_from if direction.safer else tally.highest_below)(threshold)))
    room = min(cutoff - beneath, tally.span[1] - tally.span[0]) / 100
    if not (math.isfinite(beneath) and 0 < room < math.inf):
        return cutoff
    table = tally.at([threshold, direction.threshold(beneath)])
    ours, next_down = goal.shortfall(table.counts)
    if ours or not next_down or sum(np.ptp(part.rows) for part in (table.fn, table.tn, *table.unlabelled[1:])) > 1:
        return cutoff
    step = Decimal(10) ** math.floor(math.log10(room))
    lowered = float((math.floor(Decimal(repr(beneath)) / step) + 1) * step)
    return lowered if direction.threshold(lowered) != direction.threshold(beneath) else cutoff
