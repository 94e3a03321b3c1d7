"""Findings on groups and periods."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from cutline.analyses.segments import faults
from cutline.analyses.segments.faults import TESTS, Fault, bar_of
from cutline.core import formatting
from cutline.core.binomial import binomial_tails
from cutline.core.estimate import Estimate
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.privacy import OTHER_GROUP
from cutline.core.rows import MISSING_GROUP
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


_FOUR_FIFTHS = 0.8
CLAIMS: dict[Callable[[Evaluation, str], Iterable[Fault]], str] = {
    faults.losing_money: "loses money in",
    faults.ranking_worse: "ranks worse in",
    faults.misjudged: "misjudges the risk in",
}
"""What is said of a model for each kind of fault."""

finding = Findings()


def _gravest_first(found: Iterable[Fault]) -> list[Fault]:
    return sorted(found, key=lambda fault: -fault.gravity)


def _listed(result: Evaluation, kind: Callable[[Evaluation, str], Iterable[Fault]]) -> Messages:
    for name in result.models:
        if found := _gravest_first(kind(result, name)):
            yield Claim(f"{name} {CLAIMS[kind]} {formatting.series(map(str, found), 4)}.", name)


@finding("warning", "Consider a stricter cutoff or another price for that group.")
def segment_loses_money(result: Evaluation) -> Messages:
    """The policy surely loses money in a group, while it earns over the whole table."""
    return _listed(result, faults.losing_money)


@finding("warning", "Look for inputs that the model lacks there.")
def segment_ranks_worse(result: Evaluation) -> Messages:
    """A group's AUC is surely below the mean within its column's other groups, by 0.02 or more."""
    return _listed(result, faults.ranking_worse)


@finding("warning", "Look for what the model misses there.")
def segment_miscalibrated(result: Evaluation) -> Messages:
    """A group's probabilities are surely off by over 5% in the odds, unlike the table's, and beyond the economy."""
    return _listed(result, faults.misjudged)


@finding("info", "Find out what drives the gap. This is a measurement, not a legal verdict.")
def approval_disparity(result: Evaluation) -> Messages:
    """A group's approval rate is surely below the reference group's, and under four fifths of it."""
    words, bar = words_for(result.settings), bar_of(result)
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
                message = (
                    f"Under {name}, the {words.pass_rate} as a ratio to {column} = {reference.group} "
                    f"is low for {formatting.series(low, 4)}."
                )
                yield Claim(message, name)


def _below(own: Estimate, other: Estimate, bar: float) -> bool:
    return float(other) - float(own) > bar * math.sqrt(own.variance + other.variance)


@finding("warning", "Find out whether the population or the model's inputs changed.")
def scores_shifted(result: Evaluation) -> Messages:
    """The stability index of a period with 100 rows or more is above both 0.1 and its critical value."""
    for name in result.models:
        if shifted := _gravest_first(faults.shifted(result, name)):
            reference = next(period.group for period in result.periods if period.reference)
            listed = formatting.series((f"{fault.group} ({fault.figures})" for fault in shifted), 4)
            yield Claim(f"The scores of {name} differ from those of {reference} in {listed}.", name)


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
