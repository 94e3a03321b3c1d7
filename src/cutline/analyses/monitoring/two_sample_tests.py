"""Whether new rows are worse than a baseline, beyond the noise of both samples."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.stability.compute import NOTABLE_PSI, Stability
from cutline.core.arrays import ratio
from cutline.core.binomial import TRIVIAL, log_odds
from cutline.core.estimate import Estimate, scaled, two_sided
from cutline.core.limit import Limit
from cutline.core.policy import Policy

# More events are what costs most, so each of the two ways to see them has this share of the allowance.
_RISE = 0.35
_PARTS = {
    "group_risk": 0.45,
    "grade_risk": 0.1,
    "group_ranking": 0.05,
    "period_distribution": 0.02,
    "period_tail": 0.02,
}
"""The share that all the tests of a kind take first, if there are any."""
_AUC, _SLOPE, _PROFIT = 0.01, 0.05, 0.01  # the least changes that matter; that in profit is a share of it


@dataclass(frozen=True)
class Test:
    name: str
    before: Estimate
    after: Estimate
    p_value: float | None
    matters: bool
    """Whether the change is for the worse, and large enough to care about if it is real."""
    unlike: bool = False
    """Whether selection has left the two sides with outcomes for unlike rows, so that nothing can be said."""
    at_best: "Test | None" = None
    """The same test, if the cases still open all turned out in its favour."""
    group: str | None = None
    new_group: bool = False
    """Whether the baseline lacks the group, so that it is set against other rows."""

    def fails(self, allowance: float) -> bool:
        return bool(self.matters and self.p_value is not None and self.p_value < allowance)


class Sizes(NamedTuple):
    """How many independent cases each sample has: its ids if those repeat, and otherwise its rows."""

    before: float
    after: float
    clustered: bool

    def times(self, before: float, after: float) -> "Sizes":
        return Sizes(self.before * before, self.after * after, self.clustered)


def allowances(tests: Sequence[Test], alpha: float, models: int) -> list[float]:
    """The p-value under which each test is an alarm, so that all of them together are wrong with chance `alpha`."""
    sizes = Counter(test.name for test in tests)
    parts = {name: share for name, share in _PARTS.items() if sizes[name]}
    whole, others = alpha * (1 - sum(parts.values())), sum(test.name not in parts for test in tests)

    def allowance(test: Test) -> float:
        if test.name in parts:
            return alpha * parts[test.name] / sizes[test.name]
        if test.name == "event_rate":
            return whole * _RISE
        if test.name == "calibration" and float(test.after) > float(test.before):
            return whole * 2 * _RISE / models  # one side of a two-sided test
        return whole * (1 - 2 * _RISE * sizes["event_rate"]) / others

    return list(map(allowance, tests))


def p_value_of(gap: float, spread: float, sides: int = 1) -> float | None:
    """The p-value of a gap, for which more is worse if the test has one side."""
    if not (math.isfinite(gap) and spread > 0):
        return None
    p_value = two_sided(gap / math.sqrt(spread))
    return p_value if sides == 2 else p_value / 2 if gap > 0 else 1 - p_value / 2


def _pooled(before: Estimate, after: Estimate, sizes: Sizes) -> float:
    """The variance of the gap between two figures if nothing has changed, from both samples' variances.

    Each sample's own would be smallest just when it is most extreme. But an id may tell more in one sample than
    in the other, so with ids it is at least the sum of their own.
    """
    known = [(e.variance * n, n) for e, n in zip((before, after), sizes[:2], strict=True) if e.se is not None]
    if not known or not all(sizes[:2]):
        return math.nan
    pooled = sum(unit * n for unit, n in known) / sum(n for _, n in known) * (1 / sizes.before + 1 / sizes.after)
    return max(pooled, before.variance + after.variance) if sizes.clustered else pooled


def distribution(name: str, stability: Stability) -> Test:
    return Test(name, Estimate(0.0), Estimate(stability.psi), stability.p_value, stability.psi > NOTABLE_PSI)


def rate(name: str, before: Estimate, after: Estimate, sizes: Sizes, sides: int) -> Test:
    old, new = float(before), float(after)
    with np.errstate(invalid="ignore"):
        change = log_odds(new) - log_odds(old)
    between = ratio((old - new) ** 2, sum(sizes[:2]))  # what pooling adds, and all there is when the rates are 0 and 1
    p_value = p_value_of(new - old, _pooled(before, after, sizes) + between, sides)
    return Test(name, before, after, p_value, bool((abs(change) if sides == 2 else change) > TRIVIAL))


def ranking(before: Estimate, after: Estimate, events: Sizes) -> Test:
    drop = float(before) - float(after)
    return Test("ranking", before, after, p_value_of(drop, _pooled(before, after, events)), drop > _AUC)


def calibration(before: Calibration, after: Calibration) -> Iterator[Test]:
    """The level and the slope, each worse only if it has moved and is further from right than it was."""
    for name, old, new, right, least in (
        ("calibration", before.intercept, after.intercept, 0, TRIVIAL),
        ("slope", before.slope, after.slope, 1, _SLOPE),
    ):
        further = abs(float(new) - right) - abs(float(old) - right)
        p_value = p_value_of(float(new) - float(old), old.variance + new.variance, sides=2)
        yield Test(name, old, new, p_value, further > least)


def profit(before: Estimate, after: Estimate, sizes: Sizes, growth: float) -> Test:
    """`growth` is the factor by which the rows behind a total outnumber the baseline's."""
    old, new = scaled(before, growth), after
    drop = float(old) - float(new)
    spread = max(old.variance + new.variance, _pooled(old, new, sizes))
    return Test("profit", old, new, p_value_of(drop, spread), drop > _PROFIT * abs(float(old)))


def limit(bound: Limit, before: Policy, after: Policy, sizes: Sizes, growth: float) -> Test:
    old, new = before.metrics[bound.metric.name], after.metrics[bound.metric.name]
    growth = growth if bound.metric.total else 1.0
    old = scaled(old, growth)
    worse = bound.direction * (float(old) - float(new))
    return Test(
        str(bound),
        old,
        new,
        p_value_of(worse, _pooled(old, new, sizes)),
        worse > 0 and not (bound.allows(float(new)) and bound.allows(float(new) / growth)),
    )
