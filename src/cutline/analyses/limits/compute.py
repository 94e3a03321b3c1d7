"""What each limit costs: the honest gain from lifting it alone, and choosing a rule of the same kind again."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.options.candidates import at_cutoff, tuned_rule
from cutline.analyses.options.records import RICHER, Kind
from cutline.core.amounts import root_mean_square
from cutline.core.assurance import meets
from cutline.core.estimate import Estimate, finite
from cutline.core.judging import Judged, gain_over, moved_rows
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, VOLUME, Metric
from cutline.core.privacy import APART, cases_in, grain_for, rounded_estimate, too_few
from cutline.core.progress import doing
from cutline.core.rule import ExpectedValueRule

if TYPE_CHECKING:
    from cutline.result import Evaluation

MOST_LIMITS = 10
"""With more, none is priced."""


@dataclass(frozen=True)
class LimitCost:
    """What one limit costs the recommended model, while the others stay."""

    limit: str
    binds: bool
    """Whether the best rule without it would break it."""
    cost: Estimate
    """How much better that rule should do, in profit or the metric to maximize."""
    lifted_value: float | None = None
    """The limit's metric under that rule. None for a capacity, and where it would tell of a few cases' amounts."""


def _for_table(run: Run) -> Fields:
    settings, decision = run.settings, run.chosen
    if not (decision and decision.feasible and settings.objective and 0 < len(settings.limits) <= MOST_LIMITS):
        return {}
    model = run.models[decision.model or run.champion.name]
    if decision.kind in RICHER:
        kind, within = decision.kind, run.advised[model.name]
    elif model.chosen and model.search and model.search.feasible:
        kind, within = "cutoff", at_cutoff(model, model.chosen)
    else:
        return {}
    doing("Pricing the limits")
    return {"limit_costs": tuple(_cost(model, kind, within, text) for text in dict.fromkeys(settings.limits))}


def _cost(model: Model, kind: Kind, within: Judged, text: str) -> LimitCost:
    settings, objective = model.settings, model.settings.objective or PROFIT
    lifted = tuned_rule(model.within(tuple(each for each in settings.limits if each != text)), kind)
    limit = next((each for each in settings.bounds if str(each) == text), None)
    before, after = (each.table.counts for each in (within, lifted))
    flags_the_same = (before.tp, before.fp) == (after.tp, after.fp)
    is_idle = meets(limit, lifted.table) if limit else flags_the_same or _has_room(model, within)
    if is_idle:
        return LimitCost(text, False, Estimate(0.0, 0.0, 0.0, 0.0))
    old, new = (within, lifted) if objective.sign > 0 else (lifted, within)
    cost = gain_over(model.source, old, new, objective, settings.confidence)
    return _anonymised(
        LimitCost(text, True, cost, finite(limit.metric(after)) if limit else None), model, limit, old, new
    )


def _has_room(model: Model, within: Judged) -> bool:
    """Whether no period is full. A rule by expected value would then differ only in ranking for the other limits."""
    rule = within.rule
    return isinstance(rule, ExpectedValueRule) and bool(model.source.floors(rule.queue).max() < rule.threshold)


def _anonymised(found: LimitCost, model: Model, limit: Limit | None, old: Judged, new: Judged) -> LimitCost:
    """The two rules may differ by so few cases that the cost would tell their amounts."""
    moved = moved_rows(model.source, old.steps[0], new.steps[0])
    events, others = moved.out.events + moved.into.events, moved.out.others + moved.into.others
    cells = [part.cases for each in (old, new) for part in each.table.parts]
    if cases_in(events.headcount + others.headcount) >= APART and not too_few([events.cases, others.cases, *cells]):
        return found
    found = replace(found, lifted_value=None) if limit and (limit.metric.by_amount or limit.metric is PROFIT) else found
    return replace(found, cost=rounded_estimate(found.cost, grain)) if (grain := _grain(model)) else found


def _grain(model: Model) -> float:
    """About what one case adds to the objective, or 0 if counts tell it all."""
    objective: Metric = model.settings.objective or PROFIT
    whole, valuation = model.tally.whole, model.tally.valuation
    if objective.by_amount and objective is not VOLUME:
        return grain_for(1 / max(2, whole.events.rows))
    classes = whole.events, whole.others
    if objective is PROFIT:
        sizes = [root_mean_square(rows, term) for rows in classes for term in valuation.saved(rows.event)]
    else:
        sizes = [root_mean_square(rows, valuation.amount) for rows in classes if objective is VOLUME]
    return grain_for(max(sizes, default=0.0))


def _methods(result: Evaluation) -> dict[str, str]:
    methods = {}
    if any(each.binds for each in result.limit_costs):
        methods["limit_costs"] = (
            "A limit's cost is the honest, paired gain from choosing the same kind of rule again without it, while "
            "any other limits stay."
        )
    if result.settings.capacity:
        methods["capacity"] = (
            "A case is flagged if it passes the cutoff and is among its period's highest priorities. Cases that tie "
            "for the last place are all left out. Intervals take each case's place in its period as it was."
        )
    return methods


LIMITS = Analysis("limits", for_table=_for_table, methods=_methods)
