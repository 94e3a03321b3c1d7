"""Which model, policy, rival and baseline the advice is about."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import BETTER, CANNOT_TELL, Comparison
from cutline.core.optimism import Best
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation


def recommend(result: Evaluation) -> str | None:
    """The challenger that is surely better by most, or else the champion; None if no model can meet the limits."""
    if not result.feasible:
        return None
    better = [c for c in result.comparisons if c.verdict == BETTER and not _only_misplaced(result, c)]
    if better:
        return max(better, key=lambda c: _advantage(result, c)).challenger
    able = [name for name, model in result.models.items() if model.best or not model.policy or model.policy.feasible]
    return (able or list(result.models))[0]


def _only_misplaced(result: Evaluation, c: Comparison) -> bool:
    """Whether the champion breaks a limit at its given cutoff, but would do at least as well at its best one."""
    old, new, objective = result.models[c.champion], result.models[c.challenger], result.settings.objective
    if not (old.policy and old.best and new.policy and objective) or old.policy.feasible:
        return False
    theirs = new.policy.honest_value if isinstance(new.policy, Best) else new.policy.metrics[objective.name]
    return (float(old.best.honest_value) - float(theirs)) * (-1 if objective.higher_is_better is False else 1) >= 0


def _advantage(result: Evaluation, comparison: Comparison) -> float:
    objective = result.settings.objective
    return (comparison.gain.value or 0.0) * (-1 if objective and objective.higher_is_better is False else 1)


def closest_comparison(result: Evaluation) -> Comparison | None:
    """The comparison that the decision turns on: the winner's, or else that of the challenger that looks best."""

    def standing_of(c: Comparison) -> tuple[bool, bool, float, float]:
        looks = max(0, _advantage(result, c)), c.roc_auc_gain.value or 0
        return c.challenger == result.recommended, c.verdict == CANNOT_TELL, *looks

    return max(result.comparisons, key=standing_of, default=None)


def advised_policy(result: Evaluation, name: str) -> Policy | None:
    """The policy that a model is judged at, or its best one if that breaks a limit or cannot be judged."""
    model = result.models[name]
    return model.policy if model.policy and model.policy.feasible and model.policy.known else model.best or model.policy


def nearest_model(result: Evaluation) -> str:
    """The model that misses the limits by least."""
    settings = result.settings

    def miss(name: str) -> float:
        pairs = zip(settings.bounds, closest_policy(result, name).limits, strict=True)
        return sum(
            1e9 if c.value.value is None else max(0, -b.slack(c.value.value)) / (abs(b.bound) or 1) for b, c in pairs
        )

    return min(result.policies, key=miss)


def closest_policy(result: Evaluation, name: str) -> Policy:
    return result.models[name].nearest or result.policies[name]


def contenders(lead: str, result: Evaluation) -> list[str]:
    """The leading model, and the one that the verdict sets it against."""
    rival = closest_comparison(result)
    return list(dict.fromkeys([lead, *([rival.challenger, rival.champion] if rival else [])]))[:2]
