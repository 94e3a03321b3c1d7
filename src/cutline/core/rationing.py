"""A rule under a capacity: the search for its cutoff, and how often the capacity binds."""

from dataclasses import replace
from typing import Any

import numpy as np

from cutline.core.capacity import NO_FLOOR, CapacityUse
from cutline.core.policy import Policy
from cutline.core.rule import OUTRIGHT, CutoffRule, EveryoneRule, ExpectedValueRule, Rule
from cutline.core.search import Goal
from cutline.core.source import Source
from cutline.core.tally import Tally


class RationedTally(Tally):
    """Rows without room lie below every score, where no cutoff reaches them."""

    def highest_below(self, thresholds: Any) -> Any:
        found = super().highest_below(thresholds)
        return np.where(found <= -OUTRIGHT, -np.inf, found)[()]


def rationed(goal: Goal, source: Source, rule: CutoffRule | ExpectedValueRule) -> Goal:
    return replace(goal, rationed=bool(rule.capacity and source.floors(rule.queue).max() > NO_FLOOR))


def rationed_tally(source: Source, rule: CutoffRule, goal: Goal) -> Tally:
    found = source.derived(rule, goal)
    return RationedTally(found.events, found.others, found.valuation, rule.direction)


def with_capacity(policy: Policy, source: Source, rule: Rule, any_capped: CutoffRule) -> Policy:
    """The policy of a rule, with its use of the capacity, if there is one. A baseline has none of its own."""
    if any_capped.capacity is None:
        return policy
    if isinstance(rule, EveryoneRule):
        floors = source.floors(any_capped.queue)
        binding = np.count_nonzero(floors > NO_FLOOR) * rule.flag
    else:
        assert isinstance(rule, CutoffRule | ExpectedValueRule)
        floors = source.floors(rule.queue)
        binding = np.count_nonzero((floors > NO_FLOOR) & (floors >= rule.threshold))
    met = not (binding and isinstance(rule, EveryoneRule))
    return replace(policy, capacity=CapacityUse(str(any_capped.capacity), floors.size, int(binding), met))
