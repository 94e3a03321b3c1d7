"""How the cutoffs and the winner move when the loss on an event is larger or smaller than assumed."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.options.records import RICHER, Kind, counterpart
from cutline.core import formatting
from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.finding import Findings, Messages
from cutline.core.frozen import FrozenMappings
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice, CutoffSearch
from cutline.core.rule import EveryoneRule
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums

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
    """None in a tie."""
    models: Mapping[str, Outcome]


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
    """The ratios at which the winner changes."""

    @property
    def nearest_switch(self) -> Switch | None:
        """The one that the smallest factor on the payoff's ratio would reach."""
        assumed = self.ratio or 1
        return min(self.switches, key=lambda switch: max(switch.ratio / assumed, assumed / switch.ratio), default=None)


def loss_to_gain(whole: ClassSums, settings: Settings) -> float | None:
    """The payoff's ratio or, where rows differ in theirs, that of the mean stakes."""
    if settings.payoff is None:
        return None
    loss, gain = settings.payoff.stakes or (
        sign * ratio(sums.total(*sums.valuation.saved(sums.event)), sums.weight)
        for sums, sign in ((whole.events, 1), (whole.others, -1))
    )
    return float(loss / gain) if loss > 0 and gain > 0 else None


def measure_sensitivity(assumed: float, outcomes: Callable[[float], Mapping[str, Outcome]]) -> Sensitivity:
    """Try multiples of the `assumed` ratio; `outcomes` gives each feasible model's policy at one multiple.

    Between two of them profits are taken as straight lines, which is exact for fixed cutoffs.
    """
    found = {assumed * factor: outcomes(factor) for factor in FACTORS}
    profits = {at: {name: outcome.profit for name, outcome in models.items()} for at, models in found.items()}
    scenarios = tuple(Scenario(ratio=at, winner=_winner(profits[at]), models=models) for at, models in found.items())
    return Sensitivity(ratio=assumed, scenarios=scenarios, switches=_switches(profits))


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
    """Where the top line changes, given each model's profit at some ascending ratios."""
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

    def outcome(name: str, choice: Choice, factor: float) -> Outcome:
        model, advised = run.models[name], run.advised.get(name)
        valuation, cutoff = model.tally.valuation.with_losses(factor), _cutoff(run, name, choice)
        if choice is model.chosen and settings.objective is PROFIT and factor != 1:
            assert model.search is not None
            goal = Goal(PROFIT, settings.bounds, valuation, model.search.goal.rationed)
            search = CutoffSearch(model.search.tally, goal, blocks=400)
            choice = search.choice(settings.seed, draws=50)
            cutoff = model.rule_at(choice.threshold).cutoff
        table = choice.table.valued(valuation)
        profit = table.counts.profit - choice.optimism_in(PROFIT) - (advised.cost if advised else 0)
        return Outcome(
            cutoff=cutoff, approval_rate=float(table.counts.passed / table.counts.scored), profit=float(profit)
        )

    found = measure_sensitivity(assumed, lambda factor: {name: outcome(name, c, factor) for name, c in choices.items()})
    if not any(choice.optimism for choice in choices.values()):
        tables = {name: choice.table for name, choice in choices.items()}
        found = replace(found, switches=fixed_switches(tables, assumed))
    return {"sensitivity": found}


finding = Findings()


@finding("info", "Check the payoff's loss-to-gain ratio against that one.")
def winner_depends_on_payoff(result: Evaluation) -> Messages:
    """Another model would earn most at another ratio of loss to gain."""
    found = result.sensitivity
    if found is None or (switch := found.nearest_switch) is None:
        return
    if result.chosen and result.chosen.kind in RICHER:  # such rules are not tuned again, so the lead tells little
        return
    others = [formatting.significant(other.ratio) for other in found.switches if other is not switch]
    again = f" It also changes at {formatting.series(others)}." if others else ""
    assumed = f" The payoff's ratio is {formatting.significant(found.ratio)}." if found.ratio else ""
    yield (
        f"The winner changes at a loss-to-gain ratio of {formatting.significant(switch.ratio)}: "
        f"{result.name_of(switch.below)} earns more below it, and {result.name_of(switch.above)} above.{again}{assumed}"
    )


SENSITIVITY = Analysis("sensitivity", for_table=_for_table, findings=finding)
