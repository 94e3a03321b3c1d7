"""Findings on the holdout."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.holdout.promises import surely_broken
from cutline.analyses.holdout.wording import against_the_promise, the_obstacle, the_shortfall
from cutline.analyses.sample.compute import rows_dropped
from cutline.core import formatting
from cutline.core.finding import Findings, Messages
from cutline.core.limit import Limit
from cutline.core.words import the_limit

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


@finding("critical", "Do not put the rule to use. Find what changed, with monitor; then choose and confirm afresh.")
def decision_not_confirmed(result: Evaluation) -> Messages:
    """On the holdout the decision lost its gain, broke a limit or lost much of its value, beyond noise."""
    if result.confirmed == "no":
        yield "The decision did not hold on the holdout."


@finding("critical", "Take the holdout's rows out of the table that is chosen on, or split one with holdout_where.")
def holdout_repeats_rows(result: Evaluation) -> Messages:
    """The holdout repeats rows that were chosen on, more than equal values do by chance."""
    if result.holdout and result.holdout.obstacle == "repeated_rows":
        yield f"This is no fresh evidence: {the_obstacle(result, result.holdout)}."


@finding("warning", "Keep all the rows of an id on one side. If each table only numbers its own rows, set id to none.")
def holdout_shares_ids(result: Evaluation) -> Messages:
    """Some ids lie both in the holdout and in the rows that were chosen on."""
    if found := result.holdout and result.holdout.shared_ids:
        count = formatting.count
        many = f"{count(found.shared)} of the {count(found.ids)}" if found.whole else f"At least {count(found.shared)}"
        leak = "That is a leak" if found.certain else "If they are the same cases, that is a leak"
        yield (
            f"{many} values of {found.column} in the holdout are also among the rows that were chosen on. "
            f"{leak}, which can flatter the decision."
        )


@finding("warning", "Choose with room under the limit, as assurance does, and confirm that on fresh rows.")
def holdout_breaks_limit(result: Evaluation) -> Messages:
    """The decision surely breaks a limit on the holdout, though by no more than luck in choosing could explain."""
    for promise in result.holdout.promises if result.holdout else ():
        if promise.limit and promise.standing == "unproven":
            limit = Limit.parse(promise.limit, result.settings.beta)
            if surely_broken(limit, promise.delivered):
                yield f"On the holdout the decision surely breaks the limit ({the_limit(result.settings, limit)})."


@finding("warning", "Plan on what the holdout delivered, and find what changed, with monitor.")
def holdout_falls_short(result: Evaluation) -> Messages:
    """The decision's value or gain on the holdout is surely worse than promised, though it was not overturned."""
    if result.holdout and result.confirmed != "no" and (promise := the_shortfall(result.holdout)):
        figures = against_the_promise(result, promise)
        yield f"On the holdout the decision delivers less than it promised, beyond noise: {figures}."


@finding("warning", rows_dropped.advice)
def holdout_rows_dropped(result: Evaluation) -> Messages:
    """Rows were left out of the holdout for a missing value, or out of both sides for want of one to place them by."""
    if result.holdout is None:
        return
    if unplaced := result.origin.left_out and result.origin.left_out.unplaced:
        yield f"Left out of both sides, since holdout_where lacks a value: {formatting.plural(unplaced, 'row')}."
    if dropped := result.holdout.origin.dropped:
        yield f"Left out of the holdout for a missing value: {formatting.plural(dropped, 'row')}."


@finding("warning", "Check that groups are spelt alike on both sides, and that this cutoff suits the new ones.")
def holdout_has_other_groups(result: Evaluation) -> Messages:
    """Rows of the holdout lie in groups to which the decision gives no cutoff of their own."""
    if result.holdout and (rows := result.holdout.in_other_groups):
        yield (
            f"For {formatting.plural(rows, 'row')} of the holdout, the {result.settings.cutoff_by} has no cutoff of "
            "its own, so the rule's cutoff for any other is used."
        )
