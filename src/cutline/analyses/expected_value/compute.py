"""Acting on the probabilities themselves: what that earns as they stand, and once they are recalibrated."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from cutline.core.estimate import Estimate, tidy
from cutline.core.logistic import Fit
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.payoff import Payoff
from cutline.core.pricing import value
from cutline.core.settings import Settings
from cutline.core.source import Group, Rule, from_threshold
from cutline.core.sums import variance
from cutline.core.tally import Tally


@dataclass(frozen=True)
class PerCase:
    """Deciding each row on its own expected value, where rows differ in their break-even probability."""

    flagged: float
    profit: Estimate
    gain: Estimate
    """Over the honest profit of the best single cutoff."""


@dataclass(frozen=True)
class AtFaceValue:
    """What the probabilities are worth. These figures ignore any limits."""

    profit: Estimate
    """Of flagging wherever the probability, as it stands, reaches break-even."""
    recalibrated_profit: Estimate
    """The honest profit of doing so after recalibration."""
    cost: Estimate
    """The second less the first."""
    expected_loss: float
    """What the probabilities say that the events would cost if every row were passed."""
    realised_loss: Estimate


def measure_face_value(
    cases: Group, model: str, free: Choice, fit: Fit | None, settings: Settings
) -> tuple[AtFaceValue, PerCase | None]:
    """Set the probabilities against `free`, the best cutoff under no limit, and against their logistic `fit`.

    With one break-even probability, flagging from it after isotonic recalibration is just that best cutoff.
    """
    tally, confidence = cases.tally(model), settings.confidence
    assert settings.payoff is not None
    break_even, as_is = settings.payoff.break_even, at_face_value(tally, model, settings.payoff)
    moves = cases.moves(from_threshold(model, free.threshold), as_is)
    taken, cured, per_case = Choice(math.nan, moves.applied_to(free.table), {}), free, None
    if break_even is None:
        gain = paired_gain(PROFIT, free, taken, moves, confidence)
        per_case = PerCase(tidy(taken.table.tp.weight + taken.table.fp.weight), taken.profit(confidence), gain)
    if break_even is None and fit is not None and fit.slope > 0:
        moves = cases.moves(_by_expected_value(tally, model, fit), as_is)
        # A two-parameter fit is less flattered by its own rows than a free cutoff, whose correction it borrows.
        cured = Choice(math.nan, moves.reversed().applied_to(taken.table), free.optimism)
    cost = paired_gain(PROFIT, taken, cured, moves.reversed(), confidence)
    return AtFaceValue(taken.profit(confidence), cured.profit(confidence), cost, *_losses(tally, confidence)), per_case


def at_face_value(tally: Tally, model: str, payoff: Payoff) -> Rule:
    """Flag wherever the model's probability reaches the row's break-even."""
    if payoff.break_even is None:
        return _by_expected_value(tally, model)
    return from_threshold(model, float(tally.scale.from_probability(payoff.break_even)))


def _by_expected_value(tally: Tally, model: str, fit: Fit | None = None) -> Rule:
    pricing, offset = tally.pricing, tally.scale.offset

    def flag(risks: Mapping[str, Any], columns: Mapping[str, Any]) -> Any:
        event, other = risks[model] + offset, (1 - offset) - risks[model]
        if fit is not None:
            event, other = math.exp(fit.intercept) * event**fit.slope, other**fit.slope
        return event * value(pricing.saved(True), columns) + other * value(pricing.saved(False), columns) >= 0

    return flag


def _losses(tally: Tally, confidence: float) -> tuple[float, Estimate]:
    whole, stake = tally.whole, tally.pricing.saved(True)
    expected = sum(
        sums.moment(1, p, at) for sums in (whole.events, whole.others) for p in tally.probability for at in stake
    )
    spread = variance([(whole.events, stake), (whole.others, [])])
    return float(expected), Estimate.normal(whole.events.total(*stake), spread, confidence)
