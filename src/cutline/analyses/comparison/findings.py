"""Findings on a challenger's gain."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.source import FEW
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


@finding("warning", "Check the largest amounts that the two decide differently, and compare with amounts capped.")
def few_cases_carry_gain(result: Evaluation) -> Messages:
    """Five large cases make half or more of the profit gap between two models."""
    for c in result.comparisons:
        if c.largest_cases_share and float(c.profit_gain) ** 2 > c.profit_gain.variance:
            share = "all" if c.largest_cases_share >= 1 else formatting.percent(c.largest_cases_share)
            message = (
                f"The {FEW} largest cases carry {share} of the profit gap between {c.challenger} and {c.champion}."
            )
            yield Claim(message, c.challenger)


@finding("info", "Approve a small random share of the swap-ins to learn their bad rate before relying on the gain.")
def swap_ins_may_be_unobserved(result: Evaluation) -> Messages:
    """A challenger that gains passes cases that the champion flags, whose outcomes are seldom known in practice."""
    words, payoff = words_for(result.settings), result.settings.payoff
    if payoff and payoff.preset in ("fraud", "screening"):  # there a flag leads to a test, which reveals the outcome
        return
    for c in () if result.selected else result.comparisons:  # then the rows themselves show who was flagged
        swaps = c.swap_sets[0] if c.swap_sets else None
        if (
            swaps
            and swaps.swap_in.rows
            and min(swaps.gain or 0, float(c.profit_gain)) > 0
            and (c.profit_gain.interval[0] > 0 or c.challenger == result.recommended)
            and swaps.tipping_bad_rate is not None
        ):
            tipping = (
                f"The gain would vanish if {formatting.percent(swaps.tipping_bad_rate)} of them, weighted by "
                f"stake, were {words.events}"
                if swaps.tipping_bad_rate <= 1
                else f"The gain would hold even if all of them, weighted by stake, were {words.events}"
            )
            yield (
                f"{c.challenger} {words.passing.does} {formatting.plural(swaps.swap_in.rows, 'case')} that "
                f"{c.champion} "
                f"{words.flagging.does}, and outcomes are usually known only for cases that were {words.passing.done}. "
                f"{tipping}; here {formatting.percent(swaps.swap_in.bad_rate_by_stake)} are."
            )
