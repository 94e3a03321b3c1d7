"""One model's tests against the baseline, each on rows that are alike on both sides."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

from cutline.analyses.monitoring import two_sample_tests
from cutline.analyses.monitoring.common_range import Figures, on_common_range
from cutline.analyses.monitoring.groups import Yardstick, of_groups
from cutline.analyses.monitoring.in_use import Frozen, decisions_only, on_new_rows
from cutline.analyses.monitoring.open_cases import OpenCases, labelled_growth, open_cases, share_labelled
from cutline.analyses.monitoring.two_sample_tests import Sizes, Test
from cutline.core.arrays import ratio
from cutline.core.estimate import scaled
from cutline.core.judging import Judged
from cutline.core.policy import Policy
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation

_NEARLY_ALL = 0.99


@dataclass(frozen=True)
class ModelTests:
    source: Source
    baseline: Evaluation
    current: Evaluation | None
    settings: Settings
    name: str
    frozen: Frozen

    @cached_property
    def judged(self) -> Judged | None:
        """The frozen rule on the new rows."""
        return on_new_rows(self.source, self.frozen, self.settings) if self.frozen.option else None

    @cached_property
    def confidence(self) -> float:
        return self.source.tally(self.name).confidence(self.settings.confidence)

    @cached_property
    def policies(self) -> tuple[Policy, Policy] | None:
        """What the rule did in the baseline, and what it does now."""
        if self.frozen.option is None or self.judged is None:
            return None
        if self.current is None:
            return self.frozen.option.policy, decisions_only(self.judged, self.confidence)
        now = self.current.policies[self.name] if self.frozen.cutoff_rule else self._policy(self.judged)
        return self.frozen.option.policy, now

    @cached_property
    def common(self) -> tuple[Figures, Figures] | None:
        return on_common_range(self.baseline, self.current, self.name) if self.current else None

    @cached_property
    def open_cases(self) -> OpenCases | None:
        return open_cases(self.baseline, self.current, self.name, self.policies) if self.current else None

    @property
    def unlike(self) -> bool:
        """Whether selection hides other rows than in the baseline, and not just beyond some score."""
        return bool(self.current and self.common is None and self.baseline.selected != self.current.selected)

    def event_rate(self) -> Test:
        return self._of_scores[0]

    def of_all_rows(self) -> Iterator[Test]:
        order = ["approval_rate", "bad_rate", *map(str, self.settings.bounds), "profit"]
        yield from sorted([*self._on_decisions(), *self.on_outcomes], key=lambda test: order.index(test.name))
        yield from self._of_scores[1:]

    def of_parts(self) -> Iterator[Test]:
        """Of each group and grade."""
        if self.current is None:
            return
        common = self.common[0] if self.common else None
        yardstick = Yardstick(Figures.of(self.baseline, self.name), common, self.unlike, 0.0)
        seen = of_groups(self.baseline, self.current, self.name, yardstick)
        if self.open_cases is None:
            yield from seen
            return
        at_best = of_groups(self.baseline, self.current, self.name, yardstick._replace(leeway=self.open_cases.if_good))
        yield from _with_best(seen, at_best)

    def _policy(self, judged: Judged) -> Policy:
        return judged.policy(replace(self.settings, confidence=self.confidence))

    @cached_property
    def _labelled(self) -> Sizes:
        return self._sizes(self.baseline.rows, self.current.rows if self.current else 0)

    def _sizes(self, rows_before: float, rows_after: float) -> Sizes:
        before, after = self.baseline.origin.independent_cases, self.source.origin.independent_cases
        return Sizes(min(before, rows_before), min(after, rows_after), clustered=math.isfinite(min(before, after)))

    def _on_decisions(self) -> Iterator[Test]:
        if self.policies is None:
            return
        (before, after), rows = self.policies, self.source.tally(self.name).total("rows")
        scored = self._sizes(self.baseline.rows + self.baseline.unlabelled, rows)
        yield two_sample_tests.rate("approval_rate", before.approval_rate, after.approval_rate, scored, sides=2)
        for limit in self.settings.bounds:
            if not limit.metric.needs_outcomes:
                yield two_sample_tests.limit(limit, before, after, scored, after.scored / before.scored)

    @cached_property
    def on_outcomes(self) -> list[Test]:
        """The tests of the rule that need outcomes."""
        if not (self.current and self.policies and self.judged):
            return []
        tests = self._of_rule(self.policies[1])
        if self.open_cases:
            tests = _with_best(tests, self._of_rule(self._policy(self.open_cases.rule_at_best(self.judged))))
        if self.baseline.selected == self.current.selected:
            return tests
        alike = self._alike()
        return [test if test.name in alike else self._selected(test) for test in tests]

    @property
    def _sides(self) -> set[str]:
        return {*self.baseline.selected, *(self.current.selected if self.current else ())}

    def _of_rule(self, after: Policy) -> list[Test]:
        assert self.frozen.option is not None
        before, sizes = self.frozen.option.policy, self._labelled
        growth = labelled_growth(before, after, self._sides)
        passed = sizes.times(*((policy.fn + policy.tn) / policy.total for policy in (before, after)))
        tests = [two_sample_tests.rate("bad_rate", before.bad_rate, after.bad_rate, passed, sides=1)]
        limits = [limit for limit in self.settings.bounds if limit.metric.needs_outcomes]
        tests += [two_sample_tests.limit(limit, before, after, sizes, growth) for limit in limits]
        if self.settings.payoff:
            tests.append(two_sample_tests.profit(self.frozen.option.honest_profit, after.profit, sizes, growth))
        return tests

    def _alike(self) -> set[str]:
        """The tests that depend only on the side of the rule that has outcomes in both samples."""
        if len(self._sides) != 1 or self.policies is None:
            return set()
        passed, payoff = "risky" in self._sides, self.settings.payoff
        shares = [share_labelled(policy, passed=passed) for policy in self.policies]
        other_side = min(share_labelled(policy, passed=not passed) for policy in self.policies)
        by_rule = other_side <= 1 - _NEARLY_ALL and not self.frozen.cutoff_rule
        if not (self.common or by_rule or min(shares) >= _NEARLY_ALL):
            return set()
        own = ("bad_rate", "npv", "bad_rate_by_amount", "loss_rate") if passed else ("precision", "flagged_per_event")
        alike = {*own, *(str(limit) for limit in self.settings.bounds if limit.metric.name in own)}
        if payoff and not ((payoff.tp or payoff.fp) if passed else (payoff.fn or payoff.tn)):
            alike.add("profit")
        return alike

    def _selected(self, test: Test) -> Test:
        """To decline the risky can only lower the rate of events among the rest, so a rise in it still counts.

        So does a slope that has halved, which is far more than declining does to it.
        """
        of_events = test.name.startswith(("event_rate", "bad_rate", "calibration", "observed"))
        newly = not self.baseline.selected and self._sides == {"risky"}
        before, after = float(test.before), float(test.after)
        counts = after < before / 2 if test.name == "slope" else of_events and after > before
        return replace(test, unlike=not (newly and counts))

    @cached_property
    def _of_scores(self) -> list[Test]:
        """The event rate first."""
        if self.current is None:
            return []
        before, after = self.common or (Figures.of(self.baseline, self.name), Figures.of(self.current, self.name))
        sizes = self._labelled.times(before.rows / self.baseline.rows, after.rows / self.current.rows)
        tests = list(_compared(before, after, sizes))
        if self.open_cases:
            tests = _with_best(tests, _compared(before, _at_best(before, after, self.open_cases), sizes))
        return list(map(self._selected, tests)) if self.unlike else tests


def _with_best(tests: Iterable[Test], at_best: Iterable[Test]) -> list[Test]:
    """Each test with its twin in which the open cases all turn out well."""
    return [replace(test, at_best=best) for test, best in zip(tests, at_best, strict=True)]


def _at_best(before: Figures, after: Figures, still_open: OpenCases) -> Figures:
    """The new figures, as near to the baseline's as the open cases could bring them."""
    calibration = after.calibration
    if before.calibration and calibration and (level := calibration.intercept.value) is not None:
        nearest = min(
            max(before.calibration.intercept.value or 0, level - still_open.if_good), level + still_open.if_bad
        )
        calibration = replace(calibration, intercept=replace(calibration.intercept, value=nearest))
    return replace(after, event_rate=still_open.rate_at_best(after.event_rate), calibration=calibration)


def _compared(before: Figures, after: Figures, sizes: Sizes) -> Iterator[Test]:
    yield two_sample_tests.rate("event_rate", before.event_rate, after.event_rate, sizes, sides=1)
    rarer = min(before.events, before.rows - before.events), min(after.events, after.rows - after.events)
    yield two_sample_tests.ranking(
        before.roc_auc, after.roc_auc, sizes.times(rarer[0] / before.rows, rarer[1] / after.rows)
    )
    if before.calibration and after.calibration:
        level, slope = two_sample_tests.calibration(before.calibration, after.calibration)
        if not rarer[1]:  # one class fits no intercept, so its rate is set against the one that the scores imply
            growth = float(ratio(float(after.calibration.predicted), float(before.calibration.predicted)))
            level = two_sample_tests.rate("observed", scaled(before.event_rate, growth), after.event_rate, sizes, 2)
        yield from (level, slope)
