"""The verdict on confusion matrices."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.comparison.verdicts import CANNOT_TELL
from cutline.analyses.counts.wording import the_counts, the_predictive_values
from cutline.analyses.decision.earnings import the_earnings
from cutline.analyses.sensitivity.compute import the_switch
from cutline.analyses.verdict.compute import doubts
from cutline.core import formatting
from cutline.core.policy import Policy
from cutline.core.sentences import Rank, Sentence, verdict_of
from cutline.core.words import JOBS, the_limits, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


_MOST_TABLES = 3


def verdict(result: Evaluation) -> str:
    return verdict_of(sentences(result))


def sentences(result: Evaluation) -> list[Sentence]:
    if not result.feasible:
        said = [Sentence(f"No table meets the limits ({the_limits(result.settings)}).", Rank.ACTION)]
    else:
        said = _what_they_earn(result) if result.settings.payoff else _what_they_catch(result)
    return [*doubts(result), *said, Sentence(the_switch(result), Rank.GROUNDS)]


def _what_they_catch(result: Evaluation) -> list[Sentence]:
    words, policies = words_for(result.settings), result.policies
    if words is JOBS["screening"] and len(policies) == 1:
        found = f"The table {the_counts(result, policies['1'])}.", the_predictive_values(result, policies["1"])
        return [Sentence(text, Rank.ACTION) for text in found]
    real = [policy.real_counts for policy in policies.values()]
    said = [
        f"{result.name_of(name, start=True)} has accuracy {formatting.percent(policy.accuracy.value)} and catches "
        f"{formatting.count(counts.tp)} of {formatting.count(counts.tp + counts.fn)} {words.events}."
        for (name, policy), counts in zip(policies.items(), real, strict=True)
    ]
    tables = [Sentence(text, Rank.ACTION) for text in said[:_MOST_TABLES]]
    return [*tables, Sentence("Give a payoff to see what that is worth.", Rank.CAVEAT)]


def _what_they_earn(result: Evaluation) -> list[Sentence]:
    words, policies = words_for(result.settings), result.policies

    def earns(name: str, policy: Policy) -> str:
        barred = "" if policy.feasible else ", but breaks a limit"
        profit = the_earnings(result, policy)
        return f"{name} (accuracy {formatting.percent(policy.accuracy.value)}) earns {profit}{barred}"

    ranked = sorted(policies, key=lambda n: (not policies[n].feasible, -float(policies[n].profit) / policies[n].total))
    said = [earns(result.name_of(n, start=not place), policies[n]) for place, n in enumerate(ranked[:_MOST_TABLES])]
    passing = earns(f"{words.passing.doing.capitalize()} everyone", result.baselines["pass_everyone"])
    fraction = formatting.fraction(result.break_even) if result.break_even else ""
    break_even = f"Break-even is at a risk of {fraction}: {words.flagging.do} from there." if fraction else ""
    return [
        Sentence(f"{'; '.join(said)}.", Rank.ACTION),
        Sentence(_the_luck(result, ranked[0]), Rank.PROOF),
        Sentence(f"{passing}.", Rank.EFFECT),
        Sentence(break_even, Rank.CAVEAT),
    ]


def _the_luck(result: Evaluation, leader: str) -> str:
    """Whether the table that earns most is shown to, as far as its comparisons with the first go."""
    own = [c for c in result.comparisons if leader in (c.champion, c.challenger)]
    if any(c.verdict == CANNOT_TELL and c.gain.value for c in own):
        return "On so few rows the gap between the tables could be luck."
    return ""
