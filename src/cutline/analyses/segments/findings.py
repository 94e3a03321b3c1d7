"""Findings on groups and periods.

Each sets a group against the whole table, and all share one allowance for false alarms, so that any number of
alike groups raises a finding about one time in twenty. A group with few events raises only the one
that has an exact test.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.segments.records import GroupModel, Segment
from cutline.analyses.verdict.advice import advised_option
from cutline.core import formatting
from cutline.core.binomial import TRIVIAL, binomial_tails, correlated_tails
from cutline.core.coverage import MATERIAL
from cutline.core.estimate import Estimate, critical, two_sided
from cutline.core.finding import Findings, Messages
from cutline.core.privacy import OTHER_GROUP
from cutline.core.rows import MISSING_GROUP
from cutline.core.words import amount, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


TESTS = 6  # for each group and model; the two-sided test of calibration counts twice
_WEAKER = 0.02  # in AUC
_FOUR_FIFTHS = 0.8

finding = Findings()


def _groups(result: Evaluation) -> Iterator[tuple[str, Segment, str, GroupModel, ModelResult]]:
    """Every ample group, by the name that a message gives it, with each model in it and overall."""
    for column, groups in result.segments.items():
        for group in groups:
            for name, model in group.models.items() if len(groups) > 1 and group.ample else ():
                yield f"{column} = {group.group}", group, name, model, result.models[name]


def _bar(result: Evaluation) -> float:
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


def _listed(found: dict[str, list[str]], claim: str) -> Messages:
    for name, groups in found.items():
        yield f"{name} {claim} {formatting.series(groups, 4)}."


@finding("warning", "Consider a stricter cutoff or another price for that group.")
def segment_loses_money(result: Evaluation) -> Messages:
    """The policy surely loses money in a group, while it earns over the whole table."""
    found: dict[str, list[str]] = {}
    bar = _bar(result)
    for label, group, name, model, whole in _groups(result):
        overall = option.policy if (option := advised_option(result, name)) else whole.policy
        if model.policy and overall and float(overall.profit) > 0 > model.policy.profit.interval[1]:
            share = group.weight / result.weight
            if _gap(model.policy.profit, overall.profit, share, bar, 1 / share) < 0:
                found.setdefault(name, []).append(f"{label}, at {amount(model.policy.profit)}")
    yield from _listed(found, "loses money in")


@finding("warning", "Look for inputs that the model lacks for that group.")
def segment_ranks_worse(result: Evaluation) -> Messages:
    """A group's AUC is surely below the mean within its column's other groups, by 0.02 or more."""
    found: dict[str, list[str]] = {}
    bar = _bar(result)
    # The whole table's AUC also counts pairs from different groups, so it is no fair yardstick.
    for column, groups in result.segments.items():
        large = [group for group in groups if group.ample and not _partly_hidden(result, group)]
        events = sum(group.events for group in large)
        for name in result.models if len(large) > 1 else ():
            aucs = [(group, group.events / events, group.models[name].ranking.roc_auc) for group in large]
            mean = sum(share * float(auc) for _, share, auc in aucs)
            typical = Estimate(mean, se=math.sqrt(sum(share**2 * auc.variance for _, share, auc in aucs)))
            for group, share, auc in aucs:
                behind = _gap(auc, typical, share, bar) / (1 - share)
                if behind < -_WEAKER:
                    against = (
                        f"{formatting.decimal(auc.value)} against {formatting.decimal(float(auc) - behind)} in the rest"
                    )
                    found.setdefault(name, []).append(f"{column} = {group.group} (AUC {against})")
    yield from _listed(found, "ranks worse in")


@finding("warning", "Look for what the model misses about that group.")
def segment_miscalibrated(result: Evaluation) -> Messages:
    """A group's probabilities are surely off by over 5% in the odds, and not as they are in the whole table."""
    found: dict[str, list[str]] = {}
    bar = _bar(result)
    for column, groups in result.segments.items():
        for group in groups if len(groups) > 1 else ():
            for name, model in group.models.items():
                own, whole, share = (
                    model.calibration,
                    result.models[name].calibration,
                    group.events / (result.events or 1),
                )
                if _partly_hidden(result, group):
                    continue
                if own and column == result.settings.date and _within_the_cycle(result, group, own, bar):
                    continue
                if own and whole and (model.misjudged or (group.ample and _off(own, whole, share, bar))):
                    predicted, observed = (formatting.percent(rate.value) for rate in (own.predicted, own.observed))
                    told = f"{column} = {group.group} ({predicted} predicted, {observed} observed)"
                    found.setdefault(name, []).append(told)
    yield from _listed(found, "misjudges the risk in")


def _within_the_cycle(result: Evaluation, period: Segment, own: Calibration, bar: float) -> bool:
    """Whether the stated correlation allows for a period's rate."""
    if not (correlation := result.settings.correlation):
        return False
    tails = correlated_tails(period.rows, period.rows * float(own.observed), float(own.predicted), correlation)
    return 2 * min(tails) > two_sided(bar)


def _off(own: Calibration, whole: Calibration, share: float, bar: float) -> bool:
    gap = _gap(own.intercept, whole.intercept, share, bar)
    surely = max(own.intercept.interval[0], -own.intercept.interval[1]) > TRIVIAL
    return surely and abs(gap) > TRIVIAL and gap * float(own.intercept) > 0


@finding("info", "Find out what drives the gap. This is a measurement, not a legal verdict.")
def approval_disparity(result: Evaluation) -> Messages:
    """A group's approval rate is surely below the reference group's, and under four fifths of it."""
    words, bar = words_for(result.settings), _bar(result)
    for column in result.settings.by:
        reference = next(group for group in result.segments[column] if group.reference)
        for name in result.models:
            base = reference.models[name].policy
            low = [
                f"{group.group} ({formatting.with_span(model.approval_ratio, formatting.significant)})"
                for group in result.segments[column]
                if group.ample_scores and (model := group.models[name]).policy and base and model.approval_ratio
                if float(model.approval_ratio) < _FOUR_FIFTHS
                and _below(model.policy.approval_rate, base.approval_rate, bar)
            ]
            if low:
                yield (
                    f"Under {name}, the {words.pass_rate} as a ratio to {column} = {reference.group} "
                    f"is low for {formatting.series(low, 4)}."
                )


def _below(own: Estimate, other: Estimate, bar: float) -> bool:
    return float(other) - float(own) > bar * math.sqrt(own.variance + other.variance)


@finding("warning", "Find out whether the population or the model's inputs changed.")
def scores_shifted(result: Evaluation) -> Messages:
    """A period's stability index is above both 0.1 and its critical value."""
    for name in result.models:
        shifted = [
            (p.group, found.psi)
            for p in result.periods
            if p.ample_scores and (found := p.models[name].stability) and found.shifted
        ]
        if shifted:
            reference = next(period.group for period in result.periods if period.reference)
            listed = formatting.series((f"{period} (PSI {psi:.2f})" for period, psi in shifted), 4)
            yield f"The scores of {name} have shifted since {reference} in {listed}."


@finding(
    "warning",
    "Give every case the same time to show its outcome: set maturity (--maturity), with an as_of no later than "
    "the records run.",
)
def periods_immature(result: Evaluation) -> Messages:
    """The latest periods have far fewer events than earlier ones, beyond what the scores explain."""
    name, periods = (
        next(iter(result.models)),
        [p for p in result.periods if p.rows and p.group not in (MISSING_GROUP, OTHER_GROUP)],
    )
    expected = [p.rows * (float(c.predicted) if (c := p.models[name].calibration) else 1) for p in periods]
    young = 0
    for cut in range(len(periods) - 1, (len(periods) - 1) // 2, -1):
        rate = sum(p.events for p in periods[:cut]) / (sum(expected[:cut]) or math.inf)
        if periods[cut].events >= 0.7 * rate * expected[cut]:
            break
        young = cut
    if young:
        late, total = sum(p.events for p in periods[young:]), sum(p.events for p in periods)
        share = sum(expected[young:]) / sum(expected)
        if binomial_tails(total, late, share)[1] < (1 - result.settings.confidence) / (2 * TESTS):
            due = (total - late) * share / (1 - share)
            yield (
                f"The periods from {periods[young].group} look too young to have shown their events: "
                f"they hold {formatting.count(late)} where the earlier ones suggest {due:,.0f}."
            )
