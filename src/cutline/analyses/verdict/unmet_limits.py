"""What the verdict says when the limits are not met, or cannot be known to be."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.options.records import Option
from cutline.analyses.options.wording import the_instruction
from cutline.analyses.unlabelled.wording import unseen_ranges
from cutline.analyses.verdict.advice import closest_policy, nearest_model
from cutline.core import formatting
from cutline.core.sentences import Rank, Sentence
from cutline.core.words import standing, the_limits, the_rule, the_score

if TYPE_CHECKING:
    from cutline.result import Evaluation


def of_unseen_ranges(result: Evaluation, name: str) -> list[Sentence]:
    return [Sentence(text, Rank.EFFECT) for text in unseen_ranges(result, name)]


def within_luck(result: Evaluation, chosen: Option) -> list[Sentence]:
    """The champion just misses the limits, and whatever meets them is not shown to be any better."""
    settings = result.settings
    lucky = [option.name for option in result.options if option.feasible]
    meet = f"{formatting.series(lucky, 3)} {'meet' if len(lucky) > 1 else 'meets'}"
    nearest = f"{the_instruction(result, chosen)}, with {standing(settings, chosen.policy.limits)}"
    return [
        Sentence(
            f"Keep {chosen.model} for now, though it just misses the limits ({the_limits(settings)}).", Rank.ACTION
        ),
        Sentence(f"{meet} the limits on these rows, but by so little that it could be luck.", Rank.EFFECT),
        Sentence(f"The nearest policy is to {nearest}.", Rank.ACTION),
        Sentence("Relax a limit, or judge on more rows.", Rank.CAVEAT),
    ]


def _as_given(result: Evaluation, name: str, nearest: str) -> list[Sentence]:
    """No cutoff was searched for, so nothing shows that the limits cannot be met."""
    settings, policy = result.settings, result.policies[name]
    search = Sentence("To search for a cutoff that meets them, give a payoff or a metric to maximize.", Rank.CAVEAT)
    if sum(len(model.at_cutoffs) for model in result.models.values()) > 1:
        none = f"No given cutoff meets the limits ({the_limits(settings)})."
        return [Sentence(none, Rank.ACTION), Sentence(f"The nearest {nearest}", Rank.ACTION), search]
    at, found = the_score(settings, name, policy.cutoff), standing(settings, policy.limits)
    return [Sentence(f"At {at}, {name} breaks the limits ({the_limits(settings)}), with {found}.", Rank.ACTION), search]


def infeasible(result: Evaluation) -> list[Sentence]:
    settings, name = result.settings, nearest_model(result)
    if name not in result.policies:  # only cutoffs by group were given
        today = next(option for option in result.options if option.kind == "given")
        found = standing(settings, today.policy.limits)
        return [
            Sentence(f"As given, {today.model} breaks the limits ({the_limits(settings)}), with {found}.", Rank.ACTION)
        ]
    given = closest_policy(result, name)
    if (
        not given.known
        and given is not result.models[name].nearest
        and all(c.met or c.unknowable for c in given.limits)
    ):
        at = the_score(settings, name, given.cutoff)
        whether = f"Whether {name} meets the limits ({the_limits(settings)}) at {at} cannot be known."
        return [Sentence(whether, Rank.ACTION), *of_unseen_ranges(result, name)]
    unseen = [model for model in (name, *result.models) if result.models[model].limits_unknowable]
    name = unseen[0] if unseen else name
    policy = closest_policy(result, name)
    nearest = (
        f"is to {the_rule(settings, name, policy.cutoff, result.models[name].cutoff_digits)}, "
        f"with {standing(settings, policy.limits)}."
    )
    if unseen:
        whether = f"Whether the limits ({the_limits(settings)}) can be met at an acceptable risk cannot be known."
        judged = f"The nearest policy that can be judged {nearest}"
        return [Sentence(whether, Rank.ACTION), *of_unseen_ranges(result, name), Sentence(judged, Rank.ACTION)]
    if result.models[name].nearest is None:
        return _as_given(result, name, nearest)
    who = "No model can" if len(result.models) > 1 else f"{name} cannot"
    return [
        Sentence(f"{who} meet the limits ({the_limits(settings)}).", Rank.ACTION),
        Sentence(f"The nearest policy {nearest}", Rank.ACTION),
    ]
