"""The options of a result from the first release, which saved only each model's policies."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.options.candidates import plain
from cutline.analyses.options.records import Kind, Option, option_name
from cutline.core.direction import ScoreDirection
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.core.rule import CutoffRule, EveryoneRule, Rule

if TYPE_CHECKING:
    from cutline.result import Evaluation


def with_options(result: Evaluation) -> Evaluation:
    """Its decision is the rule that its verdict states."""
    listed = list(_listed(result))
    model, decision = result.models.get(result.recommended or ""), None
    if model and model.policy and (result.settings.objective or len(model.at_cutoffs) == 1):
        advised = model.policy if model.policy.feasible else model.best
        decision = next((option.name for option, policy in listed if policy is advised), None)
        if isinstance(advised, Best) and result.settings.objective is PROFIT:
            beaten = [kind for kind, gain in advised.baseline_gains.items() if float(gain) < 0]
            simpler = [option for option, _ in listed if option.kind in beaten and option.feasible]
            decision = max(simpler, key=lambda option: float(option.honest_profit)).name if simpler else decision
    return replace(result, options=tuple({option.name: option for option, _ in listed}.values()), decision=decision)


def _listed(result: Evaluation) -> Iterator[tuple[Option, Policy]]:
    measure = (result.settings.objective or PROFIT).name
    gains = {id(result.models[c.challenger].policy): c.gain for c in result.comparisons if c.measure == measure}

    def option(model: str | None, kind: Kind, rule: Rule, policy: Policy, detail: float | None = None) -> Option:
        return Option(
            name=option_name(model, kind, detail),
            model=model,
            kind=kind,
            feasible=policy.feasible,
            rule=rule,
            policy=plain(policy),
            honest_profit=policy.expected_profit,
            honest_value=policy.honest_value if isinstance(policy, Best) else policy.metrics[measure],
            gain=gains.get(id(policy), Estimate(None, reason="the file does not hold it")),
        )

    for name, model in result.models.items():
        direction = model.rule.direction if isinstance(model.rule, CutoffRule) else None
        direction = direction or ScoreDirection(name in result.settings.higher_is_safer)
        for policy in model.at_cutoffs:
            detail = policy.cutoff if len(model.at_cutoffs) > 1 else None
            yield option(name, "given", CutoffRule(name, direction, policy.cutoff), policy, detail), policy
        if best := model.best or model.nearest:
            yield option(name, "cutoff", CutoffRule(name, direction, best.cutoff), best), best
    passing, flagging = result.baselines["pass_everyone"], result.baselines["flag_everyone"]
    yield option(None, "pass_everyone", EveryoneRule(flag=False), passing), passing
    yield option(None, "flag_everyone", EveryoneRule(flag=True), flagging), flagging
