"""What the metric to maximize can reach at the limits, for one model and as a gain between two."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Model, Run
from cutline.core.estimate import Estimate, critical, scaled
from cutline.core.operating_point import OperatingPoint, operating_points, paired_difference
from cutline.core.source import Need, RuleChange

if TYPE_CHECKING:
    from cutline.result import Evaluation

FEWEST_DECIDING = 5
NO_METHOD = (
    "it needs recall, specificity or the share flagged (or a complement) as the metric to maximize, "
    "held back by limits on the others"
)
TOO_FEW = f"a limit leaves fewer than {FEWEST_DECIDING} of its rows on one side of the threshold, too few to place it"


def _points(model: Model) -> list[OperatingPoint] | str:
    """A point for each limit that holds the objective back, the tightest first; or else why there is none."""
    settings, tally, search = model.settings, model.tally, model.search
    if not (search and search.feasible and 0 < tally.whole.rate < 1):
        return "there is only one class" if search and search.feasible else "no cutoff meets the limits"
    if settings.capacity:
        return "there is no method for it under a capacity for each period"
    if tally.unlabelled:
        return "some rows have no outcome, so the others may not speak for the population"
    points = operating_points(tally, replace(search.goal, limits=settings.bounds), settings.confidence)
    if not points:
        return NO_METHOD
    if any(point.deciding_rows < FEWEST_DECIDING for point in points):
        return TOO_FEW
    return sorted(points, key=lambda point: search.goal.sign * point.value)


def attainable(model: Model) -> Estimate:
    points = _points(model)
    if isinstance(points, str):
        return Estimate(None, reason=points)
    assert model.search is not None
    found, worst = [point.estimate() for point in points], min if model.search.goal.sign > 0 else max
    low, high = (worst(ends) for ends in zip(*(each.interval for each in found), strict=True))
    return _in_units(model, replace(found[0], low=low, high=high))


def attainable_gain(old: Model, new: Model, *, splitting_ties: bool = False) -> Estimate:
    """The second model's attainable value less the first's, paired on the same rows.

    Unless `splitting_ties`, it is withheld where it could favour the model whose cutoffs do worse.
    """
    before, after = _points(old), _points(new)
    if isinstance(before, str) or isinstance(after, str):
        return Estimate(None, reason=before if isinstance(before, str) else str(after))
    gain = paired_difference(
        before[0], after[0], lambda a, b: old.source.discordant(RuleChange(old.rule_at(a), new.rule_at(b)))
    )
    margin = critical(old.settings.confidence) * (gain.se or 0.0)
    if not splitting_ties and abs(after[0].from_ties - before[0].from_ties) > margin:
        return Estimate(None, reason="it rests on splitting tied scores, which no cutoff can")
    return _in_units(old, gain)


def _in_units(model: Model, share: Estimate) -> Estimate:
    """As a count, if the objective is one."""
    objective = model.settings.objective
    if not (objective and objective.total):
        return share
    return replace(scaled(share, float(model.tally.whole.weight)), p_value=share.p_value)


def _needs(run: Run) -> Iterator[Need]:
    old = run.champion
    for new in run.challengers:
        before, after = _points(old), _points(new)
        if not (isinstance(before, str) or isinstance(after, str)):
            for (first, *_), (second, *_) in product(before[0].sides(), after[0].sides()):
                yield RuleChange(old.rule_at(first), new.rule_at(second))


def _methods(result: Evaluation) -> dict[str, str]:
    if not any(model.best and model.best.attainable.value is not None for model in result.scored.values()):
        return {}
    return {
        "attainable": "An attainable figure is read off the curve of one share against the other, straight across "
        "ties. Its interval joins the Wilson interval at a known threshold to the doubt about where the population's "
        "threshold lies (MOVER). A gain in it is paired on the same rows, and allows for both thresholds."
    }


ATTAINABLE = Analysis("attainable", needs=_needs, methods=_methods)
