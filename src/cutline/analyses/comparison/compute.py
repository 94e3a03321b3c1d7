"""The champion against each challenger: the gains, and a verdict that allows for how many challengers there are."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cutline.analyses.comparison.swap_sets import SwapSet
from cutline.core.estimate import Estimate, critical
from cutline.core.metric import PROFIT, find_metric
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.settings import Settings
from cutline.core.source import FEW, DiscordantRows

BETTER, WORSE, CANNOT_TELL, INFEASIBLE = "better", "worse", "cannot tell", "infeasible"
_POWER = 0.8


@dataclass(frozen=True)
class Comparison:
    """Every gain is the challenger's figure less the champion's."""

    champion: str
    challenger: str
    roc_auc_gain: Estimate
    profit_gain: Estimate
    recall_gain: Estimate
    specificity_gain: Estimate
    measure: str
    """What the verdict rests on: `profit`, the metric to maximize, or else `roc_auc`."""
    gain: Estimate
    """The gain in that measure. Under limits its interval also allows for luck in meeting them."""
    verdict: str = CANNOT_TELL
    adjusted_p: float | None = None
    """The p-value of `gain` after Holm's allowance for the other challengers."""
    rows_needed: int | None = None
    """When the verdict is `cannot tell`: the rows that would settle a gain of this size four times in five."""
    largest_cases_share: float | None = None
    """If five cases carry half the profit gain or more, the share that they carry, at most 1."""
    swap_sets: tuple[SwapSet, ...] = ()


def compare(
    names: tuple[str, str],
    auc_gain: Estimate,
    choices: tuple[Choice, Choice] | None,
    moves: DiscordantRows | None,
    settings: Settings,
) -> Comparison:
    """The gains of one challenger, before any verdict."""

    def gain(name: str, *, of_models: bool = False) -> Estimate:
        if name == "profit" and not settings.payoff:
            return Estimate(None, reason=PROFIT.undefined)
        if choices is None:
            return Estimate(None, reason="there is no cutoff to compare at")
        return paired_gain(find_metric(name, settings.beta), *choices, moves, settings.confidence, of_models=of_models)

    measure = settings.objective.name if settings.objective and choices else "roc_auc"
    gains = {name: gain(name) for name in ("profit", "recall", "specificity")}
    judged = auc_gain if measure == "roc_auc" else gain(measure, of_models=True)
    share = _largest_cases_share(moves) if moves and settings.payoff and settings.payoff.columns else None
    return Comparison(
        *names, auc_gain, gains["profit"], gains["recall"], gains["specificity"], measure, judged,
        largest_cases_share=share,
    )  # fmt: skip


def _largest_cases_share(moves: DiscordantRows) -> float | None:
    net = squares = 0.0
    for rows, sign in ((moves.out, 1), (moves.into, -1)):
        for sums in (rows.events, rows.others):
            saved = sums.pricing.saved(sums.event)
            net, squares = net + sign * sums.total(*saved), squares + sums.product(saved, saved)
    largest = moves.best.clip(min=0) if net > 0 else moves.worst.clip(max=0)
    # Any five cases outweigh a gain near zero, so they must also be a good part of all that is at stake.
    stand_out = moves.out.rows + moves.into.rows > 2 * FEW and (largest**2).sum() >= squares / 4
    return min(1.0, float(largest.sum() / net)) if net and stand_out and largest.sum() / net >= 0.5 else None


def judge(
    comparisons: Sequence[Comparison], feasible: dict[str, bool], rows: float, settings: Settings
) -> tuple[Comparison, ...]:
    """Give each comparison its verdict."""
    alpha = 1 - settings.confidence
    tested = [c for c in comparisons if feasible[c.challenger] and c.gain.p_value is not None]
    adjusted, highest = {}, 0.0
    for rank, (p_value, name) in enumerate(sorted((c.gain.p_value or 0.0, c.challenger) for c in tested)):
        adjusted[name] = highest = min(1.0, max(highest, p_value * (len(tested) - rank)))
    lower_wins = settings.objective is not None and settings.objective.higher_is_better is False
    reach = critical(1 - alpha / max(1, len(tested))) + critical(2 * _POWER - 1)

    def decide(c: Comparison) -> Comparison:
        c = replace(c, adjusted_p=adjusted.get(c.challenger))
        if not (feasible[c.challenger] and feasible[c.champion]):
            return replace(c, verdict=BETTER if feasible[c.challenger] else INFEASIBLE)
        if c.adjusted_p is None or not c.gain.value:
            return c
        if c.adjusted_p < alpha:
            return replace(c, verdict=BETTER if (c.gain.value > 0) != lower_wins else WORSE)
        return replace(c, rows_needed=math.ceil(rows * reach**2 * c.gain.variance / c.gain.value**2))

    return tuple(map(decide, comparisons))
