"""Rounding a group's money where it would be that of a few rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.decision.privacy import Grains, grains_of
from cutline.analyses.segments.records import GroupModel, Segment
from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.estimate import Estimate
from cutline.core.garbage import collection_put_off
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy
from cutline.core.privacy import FEWEST, are_few, rounded_estimate

if TYPE_CHECKING:
    from cutline.result import Evaluation


class _Earlier:
    """The policies so far, of every model, by the events and the other rows that they pass in each group."""

    def __init__(self, groups: int) -> None:
        self._passed = np.empty((0, groups, 2))
        self._of_champion = 0
        self._far_from_champion = np.zeros(groups, bool)

    def next_model(self, models: Sequence[GroupModel]) -> None:
        """Two models may pass about as many rows and yet very different ones, as a challenger's gain has counted."""
        self._of_champion = self._of_champion or len(self._passed)
        self._far_from_champion = np.array([model.moved_rows >= FEWEST for model in models])

    def moved(self, passed: Floats) -> Floats:
        """The fewest rows of each class by which a further policy can differ from each of them."""
        moved = np.abs(self._passed - passed)
        moved[: self._of_champion, self._far_from_champion] = FEWEST
        self._passed = np.concatenate([self._passed, passed[None]])
        return moved


@collection_put_off()
def anonymised(result: Evaluation) -> Evaluation:
    grains, segments = grains_of(result), {}
    for column, every in result.segments.items():
        # Sources pool the tiny groups, which only an old file has.
        groups = [group for group in every if group.rows >= FEWEST or group.unlabelled or group.reference]
        earlier = _Earlier(len(groups))
        for name in result.models if grains.profit or grains.amount else ():
            models = zip(groups, _models(groups, name, grains, earlier), strict=True)
            groups = [replace(group, models={**group.models, name: model}) for group, model in models]
        segments[column] = tuple(groups)
    return replace(result, segments=segments)


def _models(groups: Sequence[Segment], name: str, grains: Grains, earlier: _Earlier) -> list[GroupModel]:
    """One model in each group."""
    models = [group.models[name] for group in groups]
    earlier.next_model(models)
    changes: list[dict[str, Any]] = [{"at_cutoffs": ()} for _ in groups]
    for given in zip(*(model.at_cutoffs for model in models), strict=True):
        for change, policy in zip(changes, _policies(groups, given, grains, earlier), strict=True):
            change["at_cutoffs"] += (policy,)
    for role in ("best", "nearest", "advised"):
        if chosen := [policy for model in models if (policy := getattr(model, role))]:
            for change, policy in zip(changes, _policies(groups, chosen, grains, earlier), strict=True):
                change[role] = policy
    if grains.profit and (gains := [model.profit_gain for model in models if model.profit_gain]):
        rows = np.array([model.moved_rows for model in models])
        pairs = [(next(iter(group.models.values())).policy, group.models[name].policy) for group in groups]
        sides = [[policy for policy in side if policy] for side in zip(*pairs, strict=True)]
        if all(sides):  # with one model's profit, the gain would give back the other's
            behind = [_rows(groups, side) @ (np.array(grains.cells) > 0) for side in sides]
            rows = np.where(are_few(behind).any(axis=0), np.sign(rows), rows)
        for change, gain in zip(changes, _shared_out(gains, rows, grains.profit), strict=True):
            change["profit_gain"] = gain
    return [replace(model, **change) for model, change in zip(models, changes, strict=True)]


def _rows(groups: Sequence[Segment], policies: Sequence[Policy]) -> Floats:
    """The rows in each cell of each group or, under weights, about how many."""
    weights = np.array([[getattr(policy, cell) for cell in CELLS] for policy in policies], float)
    classes = np.array([(group.events, group.rows - group.events) for group in groups])
    return weights * np.tile(np.nan_to_num(ratio(classes, weights[:, :2] + weights[:, 2:])), 2)


def _staked(grains: Grains) -> Bools:
    """Whether the events, and the other rows, differ in their money."""
    return np.maximum(grains.cells[:2], grains.cells[2:]) > 0


def _policies(groups: Sequence[Segment], policies: Sequence[Policy], grains: Grains, earlier: _Earlier) -> list[Policy]:
    """One cutoff in each group. Where it is only a few rows from an earlier one, it rests on those rows."""
    rows = _rows(groups, policies)
    moved = earlier.moved(rows[:, 2:])
    if ids := [policy._cases[:4] for policy in policies if policy._cases]:
        rows = np.array(ids, float)
    policies = _amounts_apart(groups, policies, rows, grains.amount, np.asarray(are_few(moved).any(axis=(0, 2))))
    if not grains.profit:
        return list(policies)
    staked = _staked(grains)
    close = are_few(moved @ staked).any(axis=0)

    def shared(parts: Sequence[Estimate], behind: Floats) -> list[Estimate]:
        return _shared_out(parts, np.where(close, 1, behind), grains.profit)

    profits = shared([policy.profit for policy in policies], rows @ (np.array(grains.cells) > 0))
    gains = {
        baseline: shared([policy.baseline_gains[baseline] for policy in policies], side @ staked)
        for baseline, side in (("pass_everyone", rows[:, :2]), ("flag_everyone", rows[:, 2:]))
    }
    return [
        replace(
            policy,
            metrics={**policy.metrics, "profit": profits[place]},
            baseline_gains={baseline: each[place] for baseline, each in gains.items()},
        )
        for place, policy in enumerate(policies)
    ]


def _amounts_apart(
    groups: Sequence[Segment], policies: Sequence[Policy], rows: Floats, grain: float, close: Bools
) -> list[Policy]:
    """A group with too few rows in a cell has its amounts rounded. So must another, or subtraction would undo that."""
    blanks = [p._cases[4:] or (p.unlabelled_flagged, p.unlabelled_passed) for p in policies]
    few = are_few(np.hstack([rows, blanks])).any(axis=1) | close
    full = np.flatnonzero((rows.min(axis=1) >= FEWEST) & ~few).tolist()
    hosts = [min(full, key=lambda place: groups[place].rows)] if full else slice(None)
    to_round = close.copy()
    to_round[hosts] |= few.any()
    return [
        policy._with_rounded_amounts(grain, group.events) if wanted else policy
        for policy, group, wanted in zip(policies, groups, to_round, strict=True)
    ]


def _shared_out(parts: Sequence[Estimate], rows: Floats, grain: float) -> list[Estimate]:
    """The parts of a known total, with those of too few rows rounded.

    The smallest other part takes up the rounding, so that they still add up and subtraction reveals nothing.
    """
    few = are_few(rows)
    shown = [rounded_estimate(part, grain) if own else part for part, own in zip(parts, few, strict=True)]
    others = np.flatnonzero((rows != 0) & ~few)
    if others.size and (rounding := sum((a.value or 0) - (b.value or 0) for a, b in zip(parts, shown, strict=True))):
        host = others[rows[others].argmin()]
        value, low, high = (None if end is None else end + rounding for end in astuple(shown[host])[:3])
        shown[host] = replace(shown[host], value=value, low=low, high=high)
    return shown
