"""Findings on the options."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.options.records import counterpart
from cutline.core import formatting
from cutline.core.finding import Findings, Messages
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


@finding("warning", "To weigh a rule per case, write the payoff in amounts that are known at the time of the decision.")
def stakes_reveal_outcome(result: Evaluation) -> Messages:
    """A column of the payoff gives the outcome away, as realised cash does, and was not declared to."""
    payoff = result.settings.payoff
    if result.hindsight and payoff and not payoff.is_realised:
        columns = result.hindsight
        yield (
            f"{formatting.series(columns)} {'give' if len(columns) > 1 else 'gives'} the outcome away, as amounts "
            "that are recorded afterwards do. They value each rule fairly, but no rule is built on them."
        )


@finding("warning", "If the limit is meant to bound losses, set it by amount: bad_rate_by_amount, or loss_rate.")
def limit_kept_by_count_only(result: Evaluation) -> Messages:
    """The recommended rule keeps the bad rate by count, but by amount it is surely above that of one cutoff."""
    chosen, limited = result.chosen, {limit.metric.name for limit in result.settings.bounds}
    if not (chosen and chosen.kind in ("expected_value", "by_group")) or "bad_rate" not in limited:
        return
    single = counterpart(result.options, "cutoff", chosen.model or "")
    ours, theirs = (each and each.policy.metrics.get("bad_rate_by_amount") for each in (chosen, single))
    if ours and theirs and not limited & {"bad_rate_by_amount", "loss_rate"} and ours.interval[0] > float(theirs):
        yield (
            f"{chosen.name} takes more risk on larger amounts: its {words_for(result.settings).bad_rate} is "
            f"{formatting.percent(chosen.policy.bad_rate.value)} by count but {formatting.percent(ours.value)} by "
            f"amount, against {formatting.percent(theirs.value)} with one cutoff."
        )
