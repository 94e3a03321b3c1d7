"""How the cutoffs and the winner move when the loss on an event is larger or smaller than assumed."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.options.records import RICHER, Kind, counterpart
from cutline.analyses.sensitivity.sure_lead import sure_rival
from cutline.core import formatting
from cutline.core.arrays import parallel, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate
from cutline.core.finding import Findings, Messages
from cutline.core.frozen import FrozenMappings
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.rule import EveryoneRule
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums
from cutline.core.words import money_gain

if TYPE_CHECKING:
    from cutline.result import Evaluation


FACTORS = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0, 3 / 2, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class Outcome:
    """One model's policy at one ratio. The profit is honest where the cutoff was chosen on these rows."""

    cutoff: float | None
    approval_rate: float
    profit: float


@dataclass(frozen=True)
class Scenario(FrozenMappings):
    ratio: float
    winner: str | None
    """The model that earns most on these rows, by however little. None in a tie."""
    models: Mapping[str, Outcome]
    rival: str | None = field(default=None, metadata={"omit_none": True})
    """A model that surely earns more than the recommended one."""
    rival_gain: Estimate | None = field(default=None, metadata={"omit_none": True})


@dataclass(frozen=True)
class Switch:
    ratio: float
    below: str
    above: str


@dataclass(frozen=True)
class Sensitivity:
    ratio: float | None
    """The loss on a missed event over the loss on a false alarm, as the payoff has it."""
    scenarios: tuple[Scenario, ...]
    switches: tuple[Switch, ...]
    """The ratios at which the winner on these rows changes. Only a scenario's `rival` is tested."""

    @property
    def nearest_rival(self) -> Scenario | None:
        """Of the scenarios with a rival, the one that the smallest factor on the payoff's ratio would reach."""
        found = [scenario for scenario in self.scenarios if scenario.rival]
        return min(found, key=lambda scenario: abs(math.log(scenario.ratio / (self.ratio or 1))), default=None)

    @property
    def nearest_switch(self) -> Switch | None:
        """The one that the smallest factor on the payoff's ratio would reach."""
        assumed = self.ratio or 1
        return min(self.switches, key=lambda switch: max(switch.ratio / assumed, assumed / switch.ratio), default=None)


def loss_to_gain(whole: ClassSums, settings: Settings) -> float | None:
    """The payoff's ratio or, where rows differ in theirs, that of the mean stakes."""
    if settings.payoff is None:
        return None
    loss, margin = settings.payoff.stakes or (
        sign * ratio(sums.total(*sums.valuation.saved(sums.event)), sums.weight)
        for sums, sign in ((whole.events, 1), (whole.others, -1))
    )
    return float(loss / margin) if loss > 0 and margin > 0 else None


def fixed_switches(tables: Mapping[str, ConfusionMatrix], assumed: float) -> tuple[Switch, ...]:
    """Every ratio at which the winner changes among policies that stay as they are."""
    money = {name: table.money for name, table in tables.items()}
    return _switches(
        {
            assumed * factor: {name: factor * (tp + fn) + fp + tn for name, (tp, fp, fn, tn) in money.items()}
            for factor in (0.0, 1.0, 2.0**20)
        }
    )


def _winner(profits: Mapping[str, float]) -> str | None:
    top = max(profits.values(), default=0.0)
    leaders = [name for name, profit in profits.items() if profit >= top - 1e-12 * abs(top)]
    return leaders[0] if len(leaders) == 1 else None


def _switches(profits: Mapping[float, Mapping[str, float]]) -> tuple[Switch, ...]:
    """Where the top line changes, given each model's profit at some ascending ratios and straight lines between."""
    ratios = np.array(list(profits))
    names = [name for name in profits[ratios[0]] if all(name in at for at in profits.values())]
    lines = {name: np.array([at[name] for at in profits.values()]) for name in names}
    marks = set(ratios.tolist())
    for first, second in combinations(lines.values(), 2):
        gap = first - second
        crossed = gap[:-1] * gap[1:] < 0
        marks.update((ratios[:-1] + np.diff(ratios) * ratio(gap[:-1], -np.diff(gap)))[crossed].tolist())
    starts = np.array(sorted(marks))
    between = {name: np.interp((starts[:-1] + starts[1:]) / 2, ratios, line) for name, line in lines.items()}
    switches, leader = [], None
    for place, start in enumerate(starts[:-1]):
        winner = _winner({name: line[place] for name, line in between.items()})
        if leader and winner and winner != leader:
            switches.append(Switch(ratio=float(f"{start:.12g}"), below=leader, above=winner))
        leader = winner or leader
    return tuple(switches)


class _AtFactor(NamedTuple):
    choice: Choice
    cutoff: float | None


def _followed(run: Run, name: str) -> Choice | None:
    """A model's rule of the kind that was decided on, or else its cutoff; None unless that is within the limits."""
    advised, model = run.advised.get(name), run.models[name]
    if advised is None or isinstance(advised.rule, EveryoneRule):
        return model.choice if model.choice and model.choice.table.known and run.feasible[name] else None
    kind: Kind = next((option.kind for option in run.options if option.name == run.decision), "given")
    option = counterpart(run.options, kind, name)
    return advised.choice if option is None or (option.feasible and option.policy.known) else None


def _cutoff(run: Run, name: str, choice: Choice) -> float | None:
    model, found = run.models[name], run.results[name]
    stated = zip((*model.given, model.chosen), (*found.at_cutoffs, found.best or found.nearest), strict=True)
    return next((policy.cutoff for each, policy in stated if each is choice and policy), None)


def _for_table(run: Run) -> Fields:
    settings = run.settings
    choices = {name: choice for name in run.models if (choice := _followed(run, name))}
    if run.champion.tally.seen.selected:  # profits that leave out different rows cannot name a winner
        choices = dict(list(choices.items())[:1])
    assumed = loss_to_gain(run.champion.tally.whole, settings)
    if assumed is None or not choices:
        return {}

    by_model = parallel(lambda name: _at_each_factor(run, name, choices[name]), choices, size=run.source.size)
    policies = dict(zip(choices, by_model, strict=True))
    scenarios = tuple(
        _scenario(run, {name: own[factor] for name, own in policies.items()}, assumed, factor) for factor in FACTORS
    )
    profits = {each.ratio: {name: own.profit for name, own in each.models.items()} for each in scenarios}
    found = Sensitivity(ratio=assumed, scenarios=scenarios, switches=_switches(profits))
    if not any(choice.optimism for choice in choices.values()):
        tables = {name: choice.table for name, choice in choices.items()}
        found = replace(found, switches=fixed_switches(tables, assumed))
    return {"sensitivity": found}


def _scenario(run: Run, policies: Mapping[str, _AtFactor], assumed: float, factor: float) -> Scenario:
    choices, outcomes = {name: own.choice for name, own in policies.items()}, {}
    for name, (choice, cutoff) in policies.items():
        counts, advised = choice.table.counts, run.advised.get(name)
        profit = choice.honest(PROFIT) - (advised.cost if advised else 0)
        outcomes[name] = Outcome(cutoff, float(counts.passed / counts.scored), float(profit))
    found = Scenario(assumed * factor, _winner({name: each.profit for name, each in outcomes.items()}), outcomes)
    decision = next((option for option in run.options if option.name == run.decision), None)
    # A richer rule is not tuned again, so a lead over it tells little. At the payoff itself the options were weighed.
    if factor == 1 or decision is None or decision.kind in RICHER or decision.model not in choices:
        return found
    sure = sure_rival(decision.model, choices, run.champion.settings.confidence, payoffs=len(FACTORS) - 1)
    return replace(found, rival=sure[0], rival_gain=sure[1]) if sure else found


def _at_each_factor(run: Run, name: str, choice: Choice) -> dict[float, _AtFactor]:
    """A model's policy at each factor on the losses. Its cutoff is chosen again if it was chosen for profit."""
    model, table, cutoff = run.models[name], choice.table, _cutoff(run, name, choice)
    if not (choice is model.chosen and model.search and run.settings.objective is PROFIT):
        return {
            factor: _AtFactor(replace(choice, table=table.valued(table.valuation.with_losses(factor))), cutoff)
            for factor in FACTORS
        }
    others = [factor for factor in FACTORS if factor != 1]
    tuned = zip(others, model.search.at_other_losses(others, run.settings.seed), strict=True)
    found = {factor: _AtFactor(own, model.rule_at(own.threshold).cutoff) for factor, own in tuned}
    return found | {1.0: _AtFactor(choice, cutoff)}


def the_rival(result: Evaluation, scenario: Scenario) -> str:
    if not (scenario.rival and scenario.rival_gain):
        return ""
    return (
        f"At a loss-to-gain ratio of {formatting.significant(scenario.ratio)}, {result.name_of(scenario.rival)} "
        f"surely earns more than {result.name_of(result.lead)}, by {money_gain(result.settings, scenario.rival_gain)}."
    )


def the_switch(result: Evaluation) -> str:
    """Between confusion matrices that is plain arithmetic on the counts that were given."""
    if result.scored or not (result.sensitivity and (switch := result.sensitivity.nearest_switch)):
        return ""
    return (
        f"On these counts {result.name_of(switch.below)} earns more below a loss-to-gain ratio of "
        f"{formatting.significant(switch.ratio)}, and {result.name_of(switch.above)} above it."
    )


finding = Findings()


@finding("info", "Check the payoff's loss-to-gain ratio against that one.")
def winner_depends_on_payoff(result: Evaluation) -> Messages:
    """Another model surely earns more at another ratio of loss to gain, or another matrix does on its counts."""
    if found := result.sensitivity:
        said = the_rival(result, scenario) if (scenario := found.nearest_rival) else the_switch(result)
        assumed = f" The payoff's ratio is {formatting.significant(found.ratio)}." if found.ratio else ""
        if said and not (scenario and scenario.rival in result.set_aside):
            yield said + assumed


SENSITIVITY = Analysis("sensitivity", for_table=_for_table, findings=finding)
