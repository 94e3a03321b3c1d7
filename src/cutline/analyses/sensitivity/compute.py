"""How the cutoffs and the winner move when the loss on an event is larger or smaller than assumed."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums, Table

FACTORS = (1 / 8, 1 / 4, 1 / 2, 3 / 4, 1.0, 3 / 2, 2.0, 4.0, 8.0)


@dataclass(frozen=True)
class Outcome:
    """One model's policy at one ratio. The profit is honest where the cutoff was chosen on these rows."""

    cutoff: float | None
    approval_rate: float
    profit: float


@dataclass(frozen=True)
class Scenario:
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


def loss_to_gain(whole: ClassSums, settings: Settings) -> float | None:
    """The payoff's ratio or, where rows differ in theirs, that of the mean stakes."""
    if settings.payoff is None:
        return None
    loss, gain = settings.payoff.stakes or (
        sign * ratio(sums.total(*sums.pricing.saved(sums.event)), sums.weight)
        for sums, sign in ((whole.events, 1), (whole.others, -1))
    )
    return float(loss / gain) if loss > 0 and gain > 0 else None


def measure_sensitivity(assumed: float, outcomes: Callable[[float], Mapping[str, Outcome]]) -> Sensitivity:
    """Try multiples of the `assumed` ratio; `outcomes` gives each feasible model's policy at one multiple.

    Between two of them profits are taken as straight lines, which is exact for fixed cutoffs.
    """
    found = {assumed * factor: outcomes(factor) for factor in FACTORS}
    profits = {at: {name: outcome.profit for name, outcome in models.items()} for at, models in found.items()}
    scenarios = tuple(Scenario(at, _winner(profits[at]), models) for at, models in found.items())
    return Sensitivity(assumed, scenarios, _switches(profits))


def fixed_switches(tables: Mapping[str, Table], assumed: float) -> tuple[Switch, ...]:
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
            switches.append(Switch(float(f"{start:.12g}"), leader, winner))
        leader = winner or leader
    return tuple(switches)


def outcome(table: Table, cutoff: float | None, profit: float) -> Outcome:
    return Outcome(cutoff, float(table.passed.weight / table.counts.total), float(profit))
