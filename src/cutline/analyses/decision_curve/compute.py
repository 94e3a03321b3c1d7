"""Decision curves: the net benefit of flagging from each threshold probability."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.core.arrays import Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import critical
from cutline.core.settings import Settings
from cutline.core.tally import Tally
from cutline.core.valuation import ZERO, Term

_TOPS = (0.001, 0.002, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


@dataclass(frozen=True, repr=False)
class DecisionCurve:
    """Net benefit in events found per row, after test harm. Flagging nobody has none."""

    threshold: tuple[float, ...]
    net_benefit: tuple[float, ...]
    low: tuple[float, ...]
    high: tuple[float, ...]
    flag_everyone: tuple[float, ...]
    harm: float


def net_benefit(table: ConfusionMatrix, probabilities: Floats) -> Any:
    """Events flagged, less non-events flagged times the odds of the threshold, per row. NaN at 1."""
    odds = np.where(probabilities < 1, ratio(probabilities, 1 - probabilities), np.nan)
    return (table.tp.weight - table.fp.weight * odds) / table.counts.total


def measure_decision_curve(tally: Tally, settings: Settings, marked: Floats) -> DecisionCurve:
    """The curve up to a round threshold well past the event rate, break-even and the `marked` thresholds."""
    rate, payoff = float(tally.whole.rate), settings.payoff
    cuts = marked[marked <= tally.span[1]] + tally.direction.offset
    reach = min(1.0, max(3 * rate, 1.5 * ((payoff and payoff.break_even) or 0), *1.2 * cuts))
    at = (np.arange(1, 100) * next(top for top in _TOPS if top >= reach) / 100).round(10)
    table, odds, harm = tally.at(tally.direction.from_probability(at)), at / (1 - at), _harm(settings)
    value = net_benefit(table, at) - harm
    margin = critical(settings.confidence) * np.sqrt(table.variance([Term(1.0), Term(-odds), ZERO, ZERO]))
    margin /= tally.whole.weight
    return DecisionCurve(
        threshold=tuple(at.tolist()),
        net_benefit=tuple(value.tolist()),
        low=tuple((value - margin).tolist()),
        high=tuple((value + margin).tolist()),
        flag_everyone=tuple((rate - (1 - rate) * odds).tolist()),
        harm=harm,
    )


def _harm(settings: Settings) -> float:
    """The stated harm of the test, or else a screening payoff's test cost in units of its benefit."""
    payoff = settings.payoff
    if not settings.test_harm and payoff and payoff.preset == "screening" and not payoff.columns:
        cost, benefit = -float(payoff.fn), float(payoff.tp) - float(payoff.fn)
        return cost / benefit + 0.0 if benefit > 0 else 0.0
    return settings.test_harm


def _for_model(model: Model) -> Fields:
    """Net benefit is measured against treating everyone alike, which selection leaves unknown."""
    if not model.tally.is_probability or model.tally.seen.selected:
        return {}
    return {"decision_curve": measure_decision_curve(model.tally, model.settings, model.thresholds)}


DECISION_CURVE = Analysis("decision_curve", for_model=_for_model)
