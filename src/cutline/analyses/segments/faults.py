"""What the tests find wrong with a group or a period. The findings and the sections both tell of these.

Each test sets a group against the whole table, and all share one allowance for false alarms, so that any number of
alike groups shows a fault about one time in twenty. A group with few events takes only the test that is exact.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.grades.records import ENOUGH_PERIODS
from cutline.analyses.grades.several_periods import implied_correlation
from cutline.analyses.segments.records import Segment
from cutline.analyses.verdict.advice import advised_option
from cutline.core import formatting
from cutline.core.binomial import TRIVIAL, correlated_tails, log_odds
from cutline.core.coverage import MATERIAL
from cutline.core.estimate import Estimate, critical, two_sided
from cutline.core.words import amount

if TYPE_CHECKING:
    from cutline.result import Evaluation


TESTS = 6  # for each group and model; the two-sided test of calibration counts twice
_WEAKER = 0.02  # in AUC


class Fault(NamedTuple):
    column: str
    group: str
    figures: str
    """Those that show it."""
    gravity: float
    """On one scale for every kind: 1 is a loss, or 0.1 of AUC, or an event rate of about 1.6 times the predicted."""

    def __str__(self) -> str:
        return f"{self.column} = {self.group} ({self.figures})"


def bar_of(result: Evaluation) -> float:
    """How many standard errors one test needs."""
    tests = TESTS * len(result.models) * sum(map(len, result.segments.values()))
    return critical(1 - 2 * (1 - result.settings.confidence) / max(TESTS, tests))


def _gap(own: Estimate, overall: Estimate, share: float, bar: float, scale: float = 1) -> float:
    """The group's figure less the whole's, or 0 if chance could explain it.

    A group's own variance is noisy, and smallest just when it is lucky, so the whole's is used if larger.
    """
    spread = max(own.variance * scale**2, overall.variance / share) * max(0.0, 1 - share)
    gap = float(own) * scale - float(overall)
    return gap if abs(gap) > bar * math.sqrt(spread) else 0.0


def _partly_hidden(result: Evaluation, group: Segment) -> bool:
    """Whether selection hid so many of a group's outcomes that the rest may rank worse, or look safer, for that."""
    return bool(result.selected) and group.unlabelled > MATERIAL * group.events


def _compared(result: Evaluation) -> Iterator[tuple[str, Segment]]:
    """Every group that has others beside it, with its column."""
    return ((column, group) for column, groups in result.segments.items() if len(groups) > 1 for group in groups)


def losing_money(result: Evaluation, name: str) -> Iterator[Fault]:
    overall = option.policy if (option := advised_option(result, name)) else result.models[name].policy
    if not (overall and float(overall.profit) > 0):
        return
    bar = bar_of(result)
    for column, group in _compared(result):
        policy, share = group.models[name].policy, group.weight / result.weight
        if not (group.ample and policy and policy.profit.interval[1] < 0):
            continue
        if _gap(policy.profit, overall.profit, share, bar, 1 / share) < 0:
            lost = -float(policy.profit) / float(overall.profit)
            ends = formatting.span(policy.profit, formatting.money)
            figures = f"{amount(result.settings, policy.profit.value)}, from {ends}"
            yield Fault(column, group.group, figures, 1 + lost)


def ranking_worse(result: Evaluation, name: str) -> Iterator[Fault]:
    """The whole table's AUC also counts pairs from different groups, so the yardstick is the mean within groups."""
    bar = bar_of(result)
    for column, groups in result.segments.items():
        large = [group for group in groups if group.ample and not _partly_hidden(result, group)]
        if len(large) < 2:
            continue
        events = sum(group.events for group in large)
        aucs = [(group, group.events / events, group.models[name].ranking.roc_auc) for group in large]
        mean = sum(share * float(auc) for _, share, auc in aucs)
        typical = Estimate(mean, se=math.sqrt(sum(share**2 * auc.variance for _, share, auc in aucs)))
        for group, share, auc in aucs:
            behind = -_gap(auc, typical, share, bar) / (1 - share)
            if behind > _WEAKER:
                own, rest = formatting.decimal(auc.value), formatting.decimal(float(auc) + behind)
                yield Fault(column, group.group, f"AUC {own} against {rest} in the rest", 10 * behind)


def misjudged(result: Evaluation, name: str, *, by_the_economy: bool = False) -> Iterator[Fault]:
    """The groups whose rate is not as predicted: those that the economy could explain, or else the others."""
    whole, bar = result.models[name].calibration, bar_of(result)
    for column, group in _compared(result):
        model, share = group.models[name], group.events / (result.events or 1)
        if not (whole and (own := model.calibration)) or _partly_hidden(result, group):
            continue
        if not (model.misjudged or (group.ample and _off(own, whole, share, bar))):
            continue
        if by_the_economy == (column == result.settings.date and _within_the_cycle(result, name, group, own, bar)):
            predicted, observed = (formatting.percent(rate.value) for rate in (own.predicted, own.observed))
            yield Fault(column, group.group, f"{predicted} predicted, {observed} observed", _gravity(group, own))


def _off(own: Calibration, whole: Calibration, share: float, bar: float) -> bool:
    gap = _gap(own.intercept, whole.intercept, share, bar)
    surely = max(own.intercept.interval[0], -own.intercept.interval[1]) > TRIVIAL
    return surely and abs(gap) > TRIVIAL and gap * float(own.intercept) > 0


def _gravity(group: Segment, own: Calibration) -> float:
    """Too much caution counts for a tenth of what understated risk does."""
    half = 0.5 / group.rows  # of a case, which keeps a rate of 0 finite
    observed, predicted = log_odds(np.clip([float(own.observed), float(own.predicted)], half, 1 - half))
    return float(max(2 * (observed - predicted), 0.2 * (predicted - observed)))


def _within_the_cycle(result: Evaluation, name: str, period: Segment, own: Calibration, bar: float) -> bool:
    """Whether the stated correlation or, over enough years, the others' scatter allows for a period's rate."""
    correlation = result.settings.correlation
    if correlation is None:
        correlation = _scatter([each for each in result.periods if each is not period], name, bar)
    if not correlation:
        return False
    tails = correlated_tails(period.rows, period.rows * float(own.observed), float(own.predicted), correlation)
    return 2 * min(tails) > two_sided(bar)


def _scatter(periods: Sequence[Segment], name: str, bar: float) -> float:
    """As a correlation. 0 if these periods, with one more, span too few years to show it."""
    known = [(period, found) for period in periods if (found := period.models[name].calibration)]
    if len({period.group[:4] for period, _ in known}) < ENOUGH_PERIODS - 1:
        return 0.0
    rows, observed, predicted = np.array([(p.rows, float(c.observed), float(c.predicted)) for p, c in known]).T
    return implied_correlation(rows, observed, predicted, two_sided(bar))


def shifted(result: Evaluation, name: str) -> Iterator[Fault]:
    for period in result.periods:
        if period.enough_for_stability and (found := period.models[name].stability) and found.shifted:
            yield Fault(result.settings.date or "", period.group, f"PSI {found.psi:.2f}", found.psi / (1 + found.psi))
