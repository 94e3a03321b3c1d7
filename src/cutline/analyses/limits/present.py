"""What the binding limits cost, on the first screen."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.limits.compute import LimitCost
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.words import the_capacity, the_difference, the_limit
from cutline.render.columns import NUMBER, TEXT
from cutline.render.section import Presentation, Remark, Rows, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table("limits that the advice meets", limit=TEXT, binds=TEXT, cost=NUMBER, lifted_value=NUMBER)
def limit_costs(result: Evaluation) -> Rows:
    """Whether each limit binds, the honest gain from lifting it alone, and where its metric would then stand."""
    return map(vars, result.limit_costs)


def _the_cost(view: View, result: Evaluation, found: LimitCost) -> str:
    settings, objective = result.settings, result.settings.objective or PROFIT
    limit = next((each for each in settings.bounds if str(each) == found.limit), None)
    name = f"The limit ({the_limit(settings, limit) if limit else the_capacity(settings)})"
    if not found.binds:
        return f"{name} does not bind."
    cost = the_difference(settings, objective, found.cost)
    says = f"costs {cost}" if found.cost.interval[0] > 0 else f"binds, but is not shown to cost anything, at {cost}"
    if limit is None or found.lifted_value is None:
        return f"{name} {says}."
    value = formatting.style_of(limit.metric)(found.lifted_value)
    label = view.words.label(limit.metric)
    lifted = f"{value} would be {label}" if limit.metric.name == "flagged" else f"the {label} would be {value}"
    return f"{name} {says}; without it, {lifted}."


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    """A metric to maximize mostly runs to its extreme once its limit is gone, which tells a reader little."""
    in_money = result.settings.objective is PROFIT
    for found in sorted(result.limit_costs, key=lambda each: (not each.binds, -(each.cost.value or 0))):
        if found.cost.value is not None and (in_money or len(result.limit_costs) > 1):
            yield Remark("Cost of the limits", _the_cost(view, result, found), essential=in_money and found.binds)


PRESENTATION = Presentation(tables=(limit_costs,), remarks=_remarks)
