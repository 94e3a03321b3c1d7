"""What each of a few cutoffs catches and flags, and at what cost of a miss it would be the best of them."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.trade_offs.round_cutoffs import round_cutoffs
from cutline.core.arrays import ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, wilson
from cutline.core.measuring import Asked, measure_policies
from cutline.core.policy import Policy
from cutline.core.sums import ClassSums

if TYPE_CHECKING:
    from cutline.result import Evaluation

_NEVER = Estimate(None, reason="at any cost, another of the cutoffs or treating everyone alike does as well")
_NO_END = "no looser cutoff catches more"


@dataclass(frozen=True)
class TradeOff:
    """One cutoff, and the costs of a missed event, in false alarms, at which it is the best of those shown."""

    policy: Policy
    best_from: Estimate
    """Undefined if it is never the best."""
    best_to: Estimate
    """Undefined also if it stays the best however much a miss costs."""


def _for_model(model: Model) -> Fields:
    if not (cutoffs := round_cutoffs(model)):
        return {}
    tally, confidence = model.tally, model.settings.confidence
    tables = tally.at([np.inf, *tally.direction.threshold(cutoffs), -np.inf])
    tables = tables.valued(tally.valuation.unpriced())
    asked = [Asked(tables[place], cutoff, confidence) for place, cutoff in enumerate(cutoffs, 1)]
    policies = enumerate(measure_policies(asked, model.settings), 1)
    return {"trade_offs": tuple(TradeOff(policy, *_costs(tables, place, confidence)) for place, policy in policies)}


def _costs(tables: ConfusionMatrix, place: int, confidence: float) -> tuple[Estimate, Estimate]:
    """The slopes on each side of one table's point on the convex hull of them all, which run from strict to loose."""
    bands = ClassSums(tables.tp, tables.fp).map(lambda flagged: np.abs(flagged - flagged[place]))
    with np.errstate(all="ignore"):
        costs = bands.others.weight / bands.events.weight  # NaN between tables that are the same
    stricter = np.nan_to_num(costs[:place], nan=0.0, posinf=math.inf)
    looser = np.nan_to_num(costs[place:], nan=math.inf, posinf=math.inf)
    if stricter.max() >= looser.min():
        return _NEVER, _NEVER
    rate = bands.rate
    low, high = wilson(rate, bands.effective_rows(rate), confidence)

    def cost(value: float, other: int) -> Estimate:
        least, most = (float(ratio(1 - end[other], end[other])) for end in (high, low))
        return Estimate.of(value, least, most, undefined=_NO_END)

    return cost(stricter.max(), int(stricter.argmax())), cost(looser.min(), place + int(looser.argmin()))


def _methods(result: Evaluation) -> dict[str, str]:
    if not any(model.trade_offs for model in result.models.values()):
        return {}
    return {
        "trade_offs": "The cutoffs side by side are round numbers spread along recall, and are tuned for nothing. "
        "The cost at which one overtakes another is the odds against the event in the rows between them, with "
        "Wilson's interval."
    }


TRADE_OFFS = Analysis("trade_offs", for_model=_for_model, methods=_methods)
