"""Assured limits: which cutoffs keep a limit on the population with a stated chance.

Cutoffs are put to a one-sided binomial test in a fixed sequence, from the safe end, until one fails. Since the order
owes nothing to luck, all that pass before it are assured together, and any search may choose among them.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.binomial import binomial_tails
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import critical
from cutline.core.limit import Limit
from cutline.core.metric import Counts, Metric, find_metric
from cutline.core.shares import SHARES, Share, on_its_share, share_of
from cutline.core.tally import Tally

USUAL_ASSURANCE = 0.95
_START = 0.2  # of the rows: a rate among fewer is too noisy to begin with
_START_OF_PERFECT = 0.25  # of the rows that a perfect score could take in, if that is less
_EARLIER = 3  # each earlier start is so many times smaller, and has half the risk
_DEMANDING = 5  # a limit that needs the odds of the whole table cut by this factor often fails at the main start
_EARLY_RISK = {False: 0.05, True: 0.7}  # the earlier starts' part of the risk, by whether the limit is demanding
_APPROVAL = find_metric("approval_rate")
_NEVER = Limit(Metric("never", "", "", lambda counts: 0.0 * counts.tp), ">=", 1.0)


def why_not_assurable(limit: Limit) -> str | None:
    if share_of(limit.metric) is None:
        return "there is a sound method only for a share of the cases, such as recall, bad_rate or flag_rate"
    if limit.bound == limit.metric.bounds[limit.direction > 0]:
        return "no sample can show that there is never an exception"
    return None


class AssuredRange(NamedTuple):
    """Places among ascending tables."""

    safe_end: int
    far_end: int
    empty: bool
    """If so, both ends are where the sequence failed to start."""
    unsettled: Bools
    """The stretches between neighbours that could hide an end."""


@dataclass(frozen=True)
class LimitTest:
    """A limit as the claim that a `harmful` share stays under a `cap`, to be shown with a `risk` of being wrong."""

    limit: Limit
    """On a share."""
    harmful: Share
    cap: float
    risk: float

    @classmethod
    def of(cls, limit: Limit, table: ConfusionMatrix) -> "LimitTest":
        assert limit.assurance is not None
        plain = on_its_share(limit, float(np.max(table.counts.scored)))
        share, floor = SHARES[plain.metric.name], plain.direction > 0
        harmful, cap = (share.complement, 1 - plain.bound) if floor else (share, plain.bound)
        return cls(plain, harmful, cap, 1 - limit.assurance)

    def p_value(self, harm: Any, rest: Any, dispersion: Any) -> Any:
        """The chance of so little harm, were the population at the cap."""
        if self.cap >= 1:
            return np.zeros(np.shape(harm))
        harm, rest = (np.maximum(weight / dispersion, 0).round(9) for weight in (harm, rest))
        return binomial_tails(harm + rest, harm, self.cap)[1]

    def evidence(self, table: ConfusionMatrix) -> tuple[Any, Any, Any]:
        share = self.harmful
        return share.weight(table), share.complement.weight(table), share.dispersion(table, self.cap)

    def assured_range(self, table: ConfusionMatrix, growth: float = 1.0) -> AssuredRange:
        """Of tables from flagging everyone to flagging nobody, had they `growth` times the rows at the same rates."""
        order = slice(None, None, -1 if self.harmful.of_flagged else 1)
        harm, rest, dispersion = (values[order] for values in self.evidence(table))
        dispersion = dispersion / growth
        p_values = self.p_value(harm, rest, dispersion)
        worst = self.p_value(harm[1:], np.minimum(rest[:-1], rest[1:]), np.maximum(dispersion[:-1], dispersion[1:]))
        unsettled = np.zeros(worst.size, bool)
        found, risk, stop = None, 0.0, 0
        for size, allotted in self._starts(harm, rest, dispersion[-1]):
            start = int(np.argmax(harm + rest >= size * (1 - 1e-12)))
            unsettled[max(0, start - 1) : start] = True
            # A sequence that gets as far as the next start hands its risk on to it (the fallback procedure).
            carried = found is not None and stop >= start and stop == found[1] + 1
            risk = allotted + (risk if carried else 0.0)
            stop = start + int(np.append(p_values[start:] > risk * (1 + 1e-9), True).argmax())
            unsettled[start:stop] |= worst[start:stop] > risk
            if stop > start:
                found = (found[0] if found and carried else start, stop - 1)
        safe_end, far_end = np.arange(harm.size)[order][list(found or (start, start))].tolist()
        return AssuredRange(safe_end, far_end, found is None, unsettled[order])

    def _starts(self, harm: Floats, rest: Floats, dispersion: float) -> list[tuple[float, float]]:
        """The weights at which sequences start, ascending, each with its part of the risk.

        A rate among the passed or the flagged rows has no evidence at its safe end, so it starts further in. The
        earlier starts serve a limit that only a small part of a large table can keep.
        """
        if self.harmful.monotone or self.cap >= 1:
            return [(0.0, self.risk)]
        fewest = dispersion * math.ceil(math.log(self.risk) / math.log1p(-self.cap))
        main = max(fewest, min(_START * (harm[-1] + rest[-1]), _START_OF_PERFECT * rest[-1] / (1 - self.cap)))
        earlier = int(math.log(main / fewest, _EARLIER) - 0.5)
        if earlier < 1:
            return [(main, self.risk)]
        early = self.risk * _EARLY_RISK[bool(harm[-1] * (1 - self.cap) > _DEMANDING * rest[-1] * self.cap)]
        starts = [(main / _EARLIER**step, early / 2**step / (1 - 0.5**earlier)) for step in range(earlier, 0, -1)]
        return [*starts, (main, self.risk - early)]

    def tightened(self, table: ConfusionMatrix) -> Limit:
        """The plain limit that is about as hard to meet as the test is, near one table."""
        harm, rest, dispersion = self.evidence(table)
        margin = critical(1 - 2 * self.risk) * np.sqrt(ratio(self.cap * (1 - self.cap) * dispersion, harm + rest))
        cap = float(np.fmax(self.cap - margin, 0))
        return Limit(self.limit.metric, self.limit.sign[0] + "=", 1 - cap if self.limit.direction > 0 else cap)


def meets(limit: Limit, table: ConfusionMatrix) -> bool:
    """Whether a rule that was fixed beforehand meets a limit: on these rows and, if asked, with assurance."""
    met = bool(limit.allows(limit.metric(table.counts)))
    if not met or limit.assurance is None:
        return met
    test = LimitTest.of(limit, table)
    return bool(test.p_value(*test.evidence(table)) <= test.risk * (1 + 1e-9))


class PlainLimits(NamedTuple):
    """Limits on the sample's own figures that stand for an assured one."""

    exact: tuple[Limit, ...]
    """Met by just the assured cutoffs of one tally."""
    smooth: Limit
    """Nearly the same on the tally, and in a resample it moves with luck as the assured range would."""


def plain_limits(limit: Limit, tally: Tally) -> PlainLimits:
    if limit.assurance is None:
        return PlainLimits((limit,), limit)
    test = LimitTest.of(limit, tally.grid[1])
    table = tally.search(lambda tables: test.assured_range(tables).unsettled)[1]
    found = test.assured_range(table)
    smooth = test.tightened(table[found.far_end])
    if found.empty:
        return PlainLimits((smooth, _NEVER), smooth)
    low, high = sorted(_APPROVAL(table.counts)[[found.safe_end, found.far_end]].tolist())
    return PlainLimits((test.limit, Limit(_APPROVAL, ">=", low), Limit(_APPROVAL, "<=", high)), smooth)


def exact_limits(limits: Iterable[Limit], tally: Tally) -> tuple[Limit, ...]:
    return tuple(each for limit in limits for each in plain_limits(limit, tally).exact)


def allowed_by_each(limits: Iterable[Limit], tally: Tally, counts: Counts) -> list[Any]:
    """For each limit, which of these tables of the tally a search may choose."""
    return [
        np.logical_and.reduce([each.allows(each.metric(counts)) for each in plain_limits(limit, tally).exact])
        for limit in limits
    ]


def assured_ranges(limits: Sequence[Limit], table: ConfusionMatrix, growth: float = 1.0) -> list[AssuredRange]:
    """That of each assured limit."""
    return [LimitTest.of(limit, table).assured_range(table, growth) for limit in limits if limit.assurance is not None]
