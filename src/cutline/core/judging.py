"""Any rule, frozen, on any rows: what it does there, and what it gains over another."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise, product
from operator import add

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate
from cutline.core.measuring import BASELINES, Asked, measure_policies
from cutline.core.metric import PROFIT, Metric
from cutline.core.optimism import Choice, corrected
from cutline.core.paired_gain import Pairing, honest_gain, paired_gain
from cutline.core.policy import Policy
from cutline.core.rule import CutoffRule, EveryoneRule, FollowUpRule, Rule
from cutline.core.setting_readers import FollowUp
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, Group, RuleChange
from cutline.core.sums import Part, Sums, variance
from cutline.core.valuation import Term, Terms


@dataclass(frozen=True)
class Judged:
    """A rule with its table on some rows. With a follow-up, that table is what is expected over the test."""

    rule: Rule
    choice: Choice
    ends: tuple["Judged", ...] = ()
    """With a follow-up: the two cutoffs between which rows are tested."""
    test: FollowUp | None = None

    @property
    def table(self) -> ConfusionMatrix:
        return self.choice.table

    @property
    def steps(self) -> tuple["Judged", ...]:
        """The plain rules that it is made of, each flagging no more than the one before."""
        return self.ends or (self,)

    @property
    def cost(self) -> float:
        """Of the follow-up tests."""
        if self.test is None:
            return 0.0
        return self.test.cost * float(self.ends[1].table.passed.weight - self.ends[0].table.passed.weight)

    def honest(self, metric: Metric) -> float:
        return self.choice.honest(metric) - (self.cost if metric is PROFIT else 0.0)

    def tuned(self, like: Choice) -> "Judged":
        """With the optimism, and the luck at the limits, of the search that found it."""
        return replace(self, choice=replace(like, table=self.table, threshold=self.choice.threshold))

    def policy(self, settings: Settings) -> Policy:
        return policies_of([self], [settings.confidence], settings)[0]

    def asked(self, confidence: float) -> Asked:
        cutoff = self.rule.cutoff if isinstance(self.rule, CutoffRule) else None
        return Asked(self.table, cutoff, confidence, self.choice.optimism_in(PROFIT))

    def net_of_tests(self, policy: Policy, settings: Settings, confidence: float) -> Policy:
        """The policy of its table, with the cost and the noise of any follow-up tests."""
        if self.test is None or not policy.known:
            return policy

        def over(other: Judged) -> float:
            return float(variance(_differences(other, self, _by_tables, PROFIT)))

        optimism, gains = self.choice.optimism_in(PROFIT), dict(policy.baseline_gains)
        zones = [
            (rows, self.worth(zone, rows.event, self.table.contributions(PROFIT), cost=True))
            for zone, rows in self._zones()
        ]
        profit = Estimate.normal(float(policy.profit) - self.cost, variance(zones), confidence)
        for name, flag in BASELINES.items():
            if gains[name].value is not None:
                spread = over(everyone(self.table, flag=flag)) + optimism**2
                gains[name] = Estimate.normal(float(gains[name]) - self.cost, spread, confidence, against=0)
        checks = (
            replace(check, value=profit, met=bool(limit.allows(profit.value))) if limit.metric is PROFIT else check
            for limit, check in zip(settings.bounds, policy.limits, strict=True)
        )
        return replace(policy, metrics={**policy.metrics, "profit": profit}, baseline_gains=gains, limits=tuple(checks))

    def honest_estimate(self, policy: Policy, metric: Metric, confidence: float) -> Estimate:
        return corrected(policy.metrics[metric.name], self.choice.optimism_in(metric), metric, confidence)

    def worth(self, zone: int, event: bool, per_cell: Sequence[Terms], *, cost: bool = False) -> list[Term]:
        """What a row adds to a figure, given what it would in each cell. Its zone is how many steps flag it."""
        flagged, passed = per_cell[0 if event else 1], per_cell[2 if event else 3]
        if self.test is None or zone != 1:
            return [*(flagged if zone else passed)]
        share = positive_share(self.test, event=event)
        tested = [*(term.times(share) for term in flagged), *(term.times(1 - share) for term in passed)]
        return [*tested, Term(-self.test.cost if cost else 0.0)]

    def flagged(self, event: bool) -> list[Sums]:
        """The rows of one class that lie in each zone or beyond, and last no rows."""
        whole = self.table.whole.events if event else self.table.whole.others
        return [whole, *(step.table.tp if event else step.table.fp for step in self.steps), whole - whole]

    def _zones(self) -> Iterator[tuple[int, Sums]]:
        for event in (True, False):
            yield from enumerate(wider - narrower for wider, narrower in pairwise(self.flagged(event)))


def policies_of(judged: Sequence[Judged], levels: Sequence[float], settings: Settings) -> list[Policy]:
    """The policy of each, at the confidence of its own rows."""
    policies = measure_policies(list(map(Judged.asked, judged, levels)), settings)
    return [each.net_of_tests(own, settings, level) for each, own, level in zip(judged, policies, levels, strict=True)]


def positive_share(test: FollowUp, *, event: bool) -> float:
    return test.sensitivity if event else 1 - test.specificity


def everyone(table: ConfusionMatrix, *, flag: bool) -> Judged:
    """The same decision for all the rows of any table."""
    whole = [table.whole.events, table.whole.others, *([reduce(add, table.unlabelled)] if table.unlabelled else [])]
    nobody = [rows - rows for rows in whole]
    flagged, passed = (whole, nobody) if flag else (nobody, whole)
    return Judged(EveryoneRule(flag), Choice(table.with_parts([*flagged[:2], *passed[:2], *flagged[2:], *passed[2:]])))


def judge(rows: Group, rule: Rule, settings: Settings, near: CutoffRule | None = None) -> Judged:
    """What a rule does on the rows, with nothing tuned on them. `judge(...).policy(settings)` has every metric.

    Parameters
    ----------
    near : CutoffRule, optional
        A cutoff at which the rows' tally is exact. The fewer rows it decides otherwise, the less work there is.
    """
    if isinstance(rule, EveryoneRule):
        return everyone(rows.tally(settings.score[0]).at(np.inf), flag=rule.flag)
    if isinstance(rule, FollowUpRule):
        assert settings.follow_up is not None
        lower, upper = (judge(rows, end, settings, near) for end in rule.ends)
        return with_follow_up(rule, lower, upper, settings.follow_up)
    near = _start(near or CutoffRule(rule.score, rule.direction, None))
    table = rows.tally(near.score).at(near.threshold)
    return Judged(rule, Choice(table if rule == near else rows.discordant(RuleChange(near, rule)).applied_to(table)))


def changes_to(rule: Rule, near: CutoffRule) -> list[RuleChange]:
    """What `judge` will ask of the rows."""
    steps = rule.ends if isinstance(rule, FollowUpRule) else () if isinstance(rule, EveryoneRule) else (rule,)
    return [RuleChange(_start(near), step) for step in steps if step != _start(near)]


def _start(near: CutoffRule) -> CutoffRule:
    """A tally knows nothing of a capacity, so a rule with one is reached from flagging nobody or everyone."""
    return CutoffRule(near.score, near.direction, None) if near.capacity else near


def with_follow_up(rule: FollowUpRule, lower: Judged, upper: Judged, test: FollowUp) -> Judged:
    shares = [positive_share(test, event=event) for event in (True, False)] * 2
    tested = [wide.weight - narrow.weight for wide, narrow in zip(lower.table.cells, upper.table.cells, strict=True)]
    # A tested row without an outcome is taken to be positive as often as the tested rows with one.
    shares += [float(np.nan_to_num(ratio(shares[0] * tested[0] + shares[1] * tested[1], sum(tested[:2]))))] * 2

    def mixed(wide: Sums, narrow: Sums, share: float) -> Sums:
        return narrow + (wide - narrow).map(lambda sums: share * sums)

    table = upper.table.with_parts(map(mixed, lower.table.parts, upper.table.parts, shares))
    known = lower.table.known and upper.table.known
    return Judged(rule, Choice(table if known else replace(table, passable=())), (lower, upper), test)


def _nested(first: Judged, second: Judged) -> bool:
    """Whether one of two plain rules flags all that the other does, so that their tables tell where they differ."""
    one, other = first.rule, second.rule
    if isinstance(one, EveryoneRule) or isinstance(other, EveryoneRule):
        return True
    return one == other or (isinstance(one, CutoffRule) and isinstance(other, CutoffRule) and one.queue == other.queue)


def changes_between(old: Judged, new: Judged) -> list[RuleChange]:
    """What `gain_over` will ask of the rows."""
    return [RuleChange(a.rule, b.rule) for a, b in product(old.steps, new.steps) if not _nested(a, b)]


def moved_rows(rows: Group, old: Judged, new: Judged) -> DiscordantRows:
    """Those that two plain rules decide differently."""
    return _by_tables(old, new) if _nested(old, new) else rows.discordant(RuleChange(old.rule, new.rule))


def _by_tables(old: Judged, new: Judged) -> DiscordantRows:
    return DiscordantRows.between(old.table, new.table)


def gain_over(
    rows: Group, old: Judged, new: Judged, metric: Metric, confidence: float, *, of_models: bool = False
) -> Estimate:
    """The honest, paired gain of `new`, as `paired_gain` gives it, for rules of any kind."""
    pairing = _pairing(old, new)
    if not (old.ends or new.ends):
        moved = moved_rows(rows, old, new)
        return paired_gain(metric, old.choice, new.choice, moved, confidence, of_models=of_models, pairing=pairing)
    pairs = (moved_rows(rows, a, b) for a, b in product(old.steps, new.steps))
    alike = old.rule == new.rule or not any(moved.out.rows or moved.into.rows for moved in pairs)
    if alike or not (old.table.known and new.table.known):
        return paired_gain(metric, old.choice, new.choice, _by_tables(old, old), confidence)

    def spread(*, at_limits: bool) -> float:
        return float(variance(_differences(old, new, lambda a, b: moved_rows(rows, a, b), metric, at_limits=at_limits)))

    found = spread(at_limits=False)
    if of_models and (luck := old.choice.limit_noise.variance + new.choice.limit_noise.variance):
        found = max(found, spread(at_limits=True) + luck)
    gain = new.honest(metric) - old.honest(metric)
    return honest_gain(metric, gain, found, (old.choice, new.choice), confidence, pairing)


def _pairing(old: Judged, new: Judged) -> Pairing:
    if isinstance(old.rule, EveryoneRule) or isinstance(new.rule, EveryoneRule):
        return "baseline"
    if old.ends or new.ends:  # a follow-up's optimism has resamples of its own, whose noise needs the wider interval
        return "rivals"
    return "rivals" if type(old.rule) is type(new.rule) and old.rule.columns != new.rule.columns else "unlike"


def _differences(
    old: Judged,
    new: Judged,
    moved: Callable[[Judged, Judged], DiscordantRows],
    metric: Metric,
    *,
    at_limits: bool = False,
) -> Iterator[Part]:
    """The rows by their zone under each rule, with what each adds to the gain."""

    def worth(judged: Judged, zone: int, event: bool) -> list[Term]:
        terms = judged.worth(zone, event, judged.table.contributions(metric), cost=metric is PROFIT)
        luck = judged.worth(zone, event, judged.choice.limit_noise.per_cell)
        return terms + luck if at_limits else terms

    let_in = [[moved(first, second).into for second in new.steps] for first in old.steps]
    for event in (True, False):
        before, after = old.flagged(event), new.flagged(event)
        # The rows that reach each zone of the old rule and each of the new.
        both = [after]
        for own, into in zip(before[1:], let_in, strict=False):
            both.append([own, *(own - (rows.events if event else rows.others) for rows in into), after[-1]])
        both.append([after[-1]] * len(after))
        for was, now in product(range(len(before) - 1), range(len(after) - 1)):
            rows = both[was][now] - both[was + 1][now] - both[was][now + 1] + both[was + 1][now + 1]
            yield rows, [*worth(new, now, event), *(term.times(-1) for term in worth(old, was, event))]
