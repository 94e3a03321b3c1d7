"""Which model, policy, rival and baseline the advice is about."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import BETTER, CANNOT_TELL, TRADE_OFF
from cutline.analyses.options.records import Option, counterpart
from cutline.core.estimate import Estimate
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation


def recommended(result: Evaluation) -> Evaluation:
    """The result with its model: the decision's or, where no rule is chosen, the one that compares best."""
    if chosen := result.chosen:
        return replace(result, recommended=chosen.model or result.settings.score[0])
    if not result.feasible:
        return result
    eligible = result._eligible
    if better := [c for c in eligible.comparisons if c.verdict == BETTER]:
        name = max(better, key=lambda c: _advantage(result, c)).challenger
    else:
        able = [name for name, model in eligible.models.items() if not model.policy or model.policy.feasible]
        name = (able or list(result.models))[0]
    given = [option.name for option in result.options if option.model == name and option.kind == "given"]
    decision = given[0] if len(given) == 1 and result.option(given[0]).feasible else None
    return replace(result, recommended=name, decision=decision)


def _advantage(result: Evaluation, comparison: Comparison) -> float:
    if (objective := result.settings.objective) is None:
        return comparison.roc_auc_gain.value or 0.0
    return (comparison.gain.value or 0.0) * objective.sign


def closest_comparison(result: Evaluation) -> Comparison | None:
    """The comparison that the decision turns on: the winner's, or else that of the challenger that looks best."""

    def standing_of(c: Comparison) -> tuple[bool, bool, float, float]:
        looks = max(0, _advantage(result, c)), c.roc_auc_gain.value or 0
        return c.challenger == result.recommended, c.verdict in (CANNOT_TELL, TRADE_OFF), *looks

    return max(result.comparisons, key=standing_of, default=None)


def advised_policy(result: Evaluation, name: str) -> Policy | None:
    """A model's single cutoff under the advice: the decision or, if that is a richer rule, the best beside it."""
    model, chosen = result.models[name], result.chosen
    if chosen is None or name != result.recommended:
        return model.policy
    given = (policy for policy in model.at_cutoffs if chosen.kind == "given" and policy.cutoff == chosen.policy.cutoff)
    return next(given, model.best or model.nearest)


def advised_option(result: Evaluation, name: str) -> Option | None:
    """What a model is judged at in groups, in periods and at other payoffs, unless that is just its `policy`."""
    if result.settings.objective is None:
        return counterpart(result.options, "given", name)
    if result.chosen is None or name == result.recommended:
        return result.chosen
    return counterpart(result.options, result.chosen.kind, name)


def compared_as_advised(result: Evaluation) -> bool:
    """Whether the decision is among the policies that the models are compared and monitored at."""
    chosen, policy = result.chosen, result.policies.get(result.recommended or "")
    if chosen is None or chosen.model is None:
        return True
    return bool(chosen.one_cutoff and policy and policy.cutoff == chosen.policy.cutoff)


def stated_gain(result: Evaluation, chosen: Option) -> Estimate:
    """The gain over the incumbent. Between two best cutoffs it is that of the models, which allows for more luck."""
    today = result.incumbent
    if today and today.kind == chosen.kind == "cutoff":
        for c in result.comparisons:
            if c.challenger == chosen.model and len(result.models[c.challenger].at_cutoffs) != 1:
                return c.gain
    return chosen.gain


def nearest_model(result: Evaluation) -> str:
    """The model that misses the limits by least."""
    settings = result.settings

    def miss(name: str) -> float:
        pairs = zip(settings.bounds, closest_policy(result, name).limits, strict=True)
        return sum(
            1e9 if c.value.value is None else max(0, -b.slack(c.value.value)) / (abs(b.bound) or 1) for b, c in pairs
        )

    return min(result.policies, key=miss, default=result.settings.score[0])


def closest_policy(result: Evaluation, name: str) -> Policy:
    return result.models[name].nearest or result.policies[name]


def contenders(lead: str, result: Evaluation) -> list[str]:
    """The leading model, and the one that the verdict sets it against."""
    rival = closest_comparison(result)
    return list(dict.fromkeys([lead, *([rival.challenger, rival.champion] if rival else [])]))[:2]
