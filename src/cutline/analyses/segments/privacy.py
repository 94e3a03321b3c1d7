"""Rounding a group's money where it would be that of a few rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import astuple, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.decision.privacy import Grains, grains_of
from cutline.analyses.segments.records import GroupModel, Segment
from cutline.core.arrays import Floats, ratio
from cutline.core.estimate import Estimate
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy
from cutline.core.privacy import FEWEST, rounded_estimate, too_few

if TYPE_CHECKING:
    from cutline.result import Evaluation


def anonymised(result: Evaluation) -> Evaluation:
    grains, segments = grains_of(result), {}
    for column, every in result.segments.items():
        # Sources pool the tiny groups, which only an old file has.
        groups = [group for group in every if group.rows >= FEWEST or group.unlabelled or group.reference]
        for name in result.models if grains.profit or grains.amount else ():
            models = zip(groups, _models(groups, name, grains), strict=True)
            groups = [replace(group, models={**group.models, name: model}) for group, model in models]
        segments[column] = tuple(groups)
    return replace(result, segments=segments)


def _models(groups: Sequence[Segment], name: str, grains: Grains) -> list[GroupModel]:
    """One model in each group."""
    models = [group.models[name] for group in groups]
    changes: list[dict[str, Any]] = [{"at_cutoffs": ()} for _ in groups]
    for given in zip(*(model.at_cutoffs for model in models), strict=True):
        for change, policy in zip(changes, _policies(groups, given, grains), strict=True):
            change["at_cutoffs"] += (policy,)
    for role in ("best", "nearest", "advised"):
        if chosen := [policy for model in models if (policy := getattr(model, role))]:
            for change, policy in zip(changes, _policies(groups, chosen, grains), strict=True):
                change[role] = policy
    if gains := [model.profit_gain for model in models if model.profit_gain]:
        rows = [model.moved_rows for model in models]
        for change, gain in zip(changes, _shared_out(gains, rows, grains.profit), strict=True):
            change["profit_gain"] = gain
    return [replace(model, **change) for model, change in zip(models, changes, strict=True)]


def _policies(groups: Sequence[Segment], policies: Sequence[Policy], grains: Grains) -> list[Policy]:
    """One cutoff in each group."""
    weights = np.array([[getattr(policy, cell) for cell in CELLS] for policy in policies], float)
    classes = np.array([(group.events, group.rows - group.events) for group in groups])
    rows = weights * np.tile(np.nan_to_num(ratio(classes, weights[:, :2] + weights[:, 2:])), 2)
    policies = _amounts_apart(groups, policies, rows, grains.amount)
    if not grains.profit:
        return list(policies)
    earns_per_row = np.array(grains.cells) > 0
    staked = earns_per_row[:2] | earns_per_row[2:]
    profits = _shared_out([policy.profit for policy in policies], rows @ earns_per_row, grains.profit)
    gains = {
        baseline: _shared_out([policy.baseline_gains[baseline] for policy in policies], side @ staked, grains.profit)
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


def _amounts_apart(groups: Sequence[Segment], policies: Sequence[Policy], rows: Floats, grain: float) -> list[Policy]:
    """A group with too few rows in a cell has its amounts rounded. So must another, or subtraction would undo that."""
    few = [too_few([*own, p.unlabelled_flagged, p.unlabelled_passed]) for own, p in zip(rows, policies, strict=True)]
    full = [place for place, own in enumerate(rows) if own.min() >= FEWEST and not few[place]]
    hosts = [min(full, key=lambda place: groups[place].rows)] if full else range(len(groups))
    return [
        policy._with_rounded_amounts(grain, groups[place].events) if any(few) and place in hosts else policy
        for place, policy in enumerate(policies)
    ]


def _shared_out(parts: Sequence[Estimate], rows: Iterable[float], grain: float) -> list[Estimate]:
    """The parts of a known total, with those of too few rows rounded.

    The smallest other part takes up the rounding, so that they still add up and subtraction reveals nothing.
    """
    sizes = list(rows)
    shown = [rounded_estimate(part, grain) if too_few(size) else part for part, size in zip(parts, sizes, strict=True)]
    others = [place for place, size in enumerate(sizes) if size and not too_few(size)]
    if others and (rounding := sum((a.value or 0) - (b.value or 0) for a, b in zip(parts, shown, strict=True))):
        host = min(others, key=sizes.__getitem__)
        value, low, high = (None if end is None else end + rounding for end in astuple(shown[host])[:3])
        shown[host] = replace(shown[host], value=value, low=low, high=high)
    return shown
