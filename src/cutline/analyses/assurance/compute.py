"""Each model's best cutoff with assurance, set against its best without."""

from __future__ import annotations

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.decision.privacy import grains_of
from cutline.core import formatting
from cutline.core.assurance import USUAL_ASSURANCE, assured_ranges, why_not_assurable
from cutline.core.estimate import Estimate, finite
from cutline.core.finding import Findings, Messages
from cutline.core.measuring import measure_policy
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice, CutoffSearch
from cutline.core.paired_gain import paired_gain
from cutline.core.privacy import APART, rounded_estimate, too_few
from cutline.core.search import Goal
from cutline.core.source import DiscordantRows
from cutline.core.words import the_assurance, the_difference, the_figure, the_limit, the_rule, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult

MOST_GROWTH = 1000


@dataclass(frozen=True)
class Assurance:
    """What it takes for a model to keep each limit on the population with a given chance."""

    chance: float
    possible: bool
    """Whether these rows assure any cutoff."""
    cutoff: float | None
    """The best of the assured cutoffs, if it is `possible`."""
    unassured_cutoff: float | None
    """The best of those that merely meet the limits on these rows."""
    cost: Estimate
    """How much worse the assured cutoff should do than that one, in profit or the metric to maximize."""
    rows_needed: int | None = None
    """If it is not possible: how many rows would do, should these rates hold. None if a thousand times more fail."""
    events_needed: int | None = None


def _for_model(model: Model) -> Fields:
    """Without the setting, it is worked out for the usual chance if a limit is met only within noise."""
    settings, tally, search = model.settings, model.tally, model.search
    if not (search and model.chosen and settings.limits) or any(map(why_not_assurable, settings.bounds)):
        return {}
    if not (settings.assurance or _within_noise(model)):
        return {}
    chance = settings.assurance or USUAL_ASSURANCE
    goal = Goal(search.goal.objective, settings.bounds, tally.valuation).at_assurance(chance)
    other = CutoffSearch(tally, goal.at_assurance(None) if settings.assurance else goal)
    assured, plain = (search, other) if settings.assurance else (other, search)
    if not plain.feasible:
        return {}
    if not assured.feasible:
        rows = _rows_needed(plain, goal)
        events = None if rows is None else math.ceil(rows * tally.whole.events.rows / tally.whole.rows)
        cost = Estimate(None, reason="these rows assure no cutoff")
        return {"assurance": Assurance(chance, False, None, finite(plain.cutoff), cost, rows, events)}
    safe, best = (model.chosen if each is search else each.choice(settings.seed) for each in (assured, plain))
    cost = _cost(goal, safe, best, settings.confidence)
    return {"assurance": Assurance(chance, True, finite(assured.cutoff), finite(plain.cutoff), cost)}


def _within_noise(model: Model) -> bool:
    policies = (measure_policy(choice.table, None, model.settings) for choice in (*model.given, model.chosen) if choice)
    return any(check.met and not check.sure for policy in policies for check in policy.limits)


def _cost(goal: Goal, safe: Choice, best: Choice, confidence: float) -> Estimate:
    first, second = (safe, best) if goal.sign > 0 else (best, safe)
    moved = DiscordantRows.between(first.table, second.table)
    return replace(paired_gain(goal.objective, first, second, moved, confidence), p_value=None)


def _rows_needed(plain: CutoffSearch, goal: Goal) -> int | None:
    """How many rows it takes, at the same rates, for some cutoff to be assured of every limit."""
    table = plain.tally.at(np.union1d(plain.tally.grid[0], plain.thresholds))

    def enough(growth: float) -> bool:
        found = assured_ranges(goal.limits, table, growth)
        ends = np.sort([(each.safe_end, each.far_end) for each in found])
        return not any(each.empty for each in found) and bool(ends[:, 0].max() <= ends[:, 1].min())

    rows = round(plain.tally.whole.rows)
    sizes = range(rows + 1, rows * MOST_GROWTH + 1)
    if not enough(MOST_GROWTH):
        return None
    return sizes[bisect_left(sizes, True, key=lambda size: enough(size / rows))]


def what_it_takes(result: Evaluation, name: str, *, stated: bool = False) -> str:
    """The assured cutoff of a model, unless that is `stated` already, and its cost; or else the rows needed."""
    model, words = result.models[name], words_for(result.settings)
    if (found := model.assurance) is None:
        return ""
    level = the_assurance(found.chance)
    plain = the_score(result.settings, name, found.unassured_cutoff, model.cutoff_digits)
    if not found.possible:
        lead = f"These rows give no cutoff of {name} {level}"
        if found.rows_needed is None or found.events_needed is None:
            return f"{lead}, and at these rates {MOST_GROWTH:,} times as many would not."
        return (
            f"{lead}. At these rates it would take about {formatting.count(found.events_needed)} {words.events} "
            f"in {formatting.count(found.rows_needed)} {words.rows}, against {formatting.count(result.events)} "
            f"in {formatting.count(result.rows)} here."
        )
    if found.cutoff == found.unassured_cutoff:
        return f"The best cutoff of {name} has {level} at no cost."
    rule = the_rule(result.settings, name, found.cutoff, model.cutoff_digits)
    lead = f"The {level}" if stated else f"For {level}, {rule}. That"
    if not (found.cost.value or found.cost.se):
        return f"{lead} costs nothing on these rows."
    against = "the best without it" + ("" if found.unassured_cutoff is None else f", {plain}")
    cost = the_difference(result.settings, result.settings.objective or PROFIT, found.cost)
    return f"{lead} costs {cost} against {against}."


finding = Findings()


@finding("warning", "If the limit is hard, leave room: set assurance, or set the limit tighter.")
def limit_within_noise(result: Evaluation) -> Messages:
    """The recommended policy meets a limit on these rows, but may miss it on new ones."""
    name, settings = result.recommended or "", result.settings
    chosen, policy = result.chosen, result._advised_policy
    if policy is None or settings.assurance:
        return
    near = [
        f"the limit ({the_limit(settings, limit)}) only within noise, "
        f"at {the_figure(settings, limit.metric, check.value)}"
        for limit, check in zip(settings.bounds, policy.limits, strict=True)
        if check.met and not check.sure
    ]
    if near:
        meets = f"meets {', and '.join(near)}."
        if chosen and not chosen.one_cutoff:  # only one cutoff can be assured
            yield f"{chosen.name} {meets}"
        else:
            yield f"{result.name_of(name, start=True)} {meets} {what_it_takes(result, name)}".strip()


def _anonymised(result: Evaluation) -> Evaluation:
    """The two cutoffs may differ by so few cases that the cost would tell their amounts."""
    grain = grains_of(result).profit if result.settings.objective is PROFIT else 0.0

    def blurred(model: ModelResult) -> ModelResult:
        found = model.assurance
        if not (grain and found and found.cost.se):
            return model
        if tally := model.tally:
            table = tally.at([tally.direction.threshold(cutoff) for cutoff in (found.cutoff, found.unassured_cutoff)])
            between = table.passed.between()
            if between.cases[0] >= APART and not too_few([between.events.cases, between.others.cases]):
                return model
        return replace(model, assurance=replace(found, cost=rounded_estimate(found.cost, grain)))

    return result._with_models(blurred)


def _methods(result: Evaluation) -> dict[str, str]:
    if not (result.settings.assurance or any(model.assurance for model in result.scored.values())):
        return {}
    return {
        "assurance": "A cutoff is assured of a limit if it and the safer ones before it pass a one-sided binomial "
        "test; a given cutoff takes that test alone. The test is exact for independent rows of equal weight, and "
        "otherwise uses effective counts. The chance is for each limit and each model alone."
    }


ASSURANCE = Analysis("assurance", for_model=_for_model, anonymised=_anonymised, findings=finding, methods=_methods)
