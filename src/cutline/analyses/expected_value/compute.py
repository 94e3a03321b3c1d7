"""Acting on the probabilities themselves: what that earns as they stand, and once they are recalibrated."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.decision.privacy import grains_of
from cutline.core import formatting
from cutline.core.estimate import Estimate, finite, tidy
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.privacy import cases_in, rounded_estimate, too_few
from cutline.core.rule import CutoffRule, ExpectedValueRule, Rule
from cutline.core.source import RuleChange
from cutline.core.sums import variance
from cutline.core.tally import Tally
from cutline.core.words import amount, money_gain

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


_ALIKE = 0.005  # in AUC


@dataclass(frozen=True)
class PerCase:
    """Deciding each row on its own expected value, where rows differ in their break-even probability."""

    flagged: float
    profit: Estimate
    gain: Estimate
    """Over the honest profit of the best single cutoff."""
    rule: Rule | None = None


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


def _changes(model: Model) -> list[RuleChange]:
    """To the probabilities as they stand: from the best cutoff under no limit, and from their logistic recalibration.

    With one break-even probability, flagging from it after isotonic recalibration is just that best cutoff.
    """
    payoff = model.settings.payoff
    if not (model.lines and payoff) or (payoff.break_even is None and payoff.stakes is not None):
        return []
    if payoff.break_even is None and model.hindsight:
        return []
    if payoff.break_even is None and model.tally.seen.selected:  # such a rule would not keep out of the unseen rows
        return []
    as_it_stands, line = ExpectedValueRule(model.name, model.tally.direction, payoff), model.lines.free
    best = CutoffRule(model.name, model.tally.direction, finite(model.tally.cutoff(model.unconstrained.threshold)))
    changes = [RuleChange(best, as_it_stands)]
    if payoff.break_even is None and line is not None and line.slope > 0:
        changes.append(RuleChange(replace(as_it_stands, intercept=line.intercept, slope=line.slope), as_it_stands))
    return changes


def _needs(run: Run) -> list[RuleChange]:
    return [change for model in run.models.values() for change in _changes(model)]


def _for_model(model: Model) -> Fields:
    if not (changes := _changes(model)):
        return {}
    confidence, best, per_case = model.settings.confidence, model.unconstrained, None
    moved = model.source.discordant(changes[0])
    taken, recalibrated = Choice(moved.applied_to(best.table)), best
    unpriced = model.tally.seen.selected and any(side.rows for side in moved.unlabelled or ())
    if unpriced or not taken.table.known:  # the two rules differ on rows whose outcomes selection hid
        return {}
    if model.settings.payoff and model.settings.payoff.break_even is None:
        per_case = PerCase(
            flagged=tidy(taken.table.counts.flagged),
            profit=taken.profit(confidence),
            gain=paired_gain(PROFIT, best, taken, moved, confidence),
            rule=changes[0].after,
        )
    if len(changes) > 1:
        moved = model.source.discordant(changes[1])
        # A two-parameter fit is less optimistic on its own rows than a free cutoff, whose correction it borrows.
        recalibrated = Choice(moved.reversed().applied_to(taken.table), best.optimism)
    expected_loss, realised_loss = _losses(model.tally, confidence)
    face_value = AtFaceValue(
        profit=taken.profit(confidence),
        recalibrated_profit=recalibrated.profit(confidence),
        cost=paired_gain(PROFIT, taken, recalibrated, moved.reversed(), confidence),
        expected_loss=expected_loss,
        realised_loss=realised_loss,
    )
    return {"face_value": face_value, "per_case": per_case}


def _losses(tally: Tally, confidence: float) -> tuple[float, Estimate]:
    whole, stake = tally.whole, tally.valuation.saved(True)
    expected = sum(
        sums.moment(1, p, at) for sums in (whole.events, whole.others) for p in tally.probability for at in stake
    )
    spread = variance([(whole.events, stake), (whole.others, [])])
    return float(expected), Estimate.normal(whole.events.total(*stake), spread, confidence)


def _anonymised(result: Evaluation) -> Evaluation:
    """Break-even may lie so few cases from a stated cutoff, or from either end, that the profit would tell of them."""
    grain, break_even = grains_of(result).profit, result.break_even
    if not grain or break_even is None:
        return result

    def blurred(model: ModelResult) -> ModelResult:
        if not (found := model.face_value):
            return model
        if tally := model.tally:
            stated = [tally.direction.threshold(p.cutoff) for p in model._all_policies if p.cutoff is not None]
            table = tally.at([break_even - tally.direction.offset, -np.inf, np.inf, *stated])
            if not too_few([cases_in(passed - passed[0]) for passed in (table.fn.headcount, table.tn.headcount)]):
                return model
        profit, cost = (rounded_estimate(each, grain) for each in (found.profit, found.cost))
        return replace(model, face_value=replace(found, profit=profit, cost=cost))

    return result._with_models(blurred)


finding = Findings()


@finding("info", "Check that those columns are known at the time of the decision.")
def rule_per_case_earns_more(result: Evaluation) -> Messages:
    """Deciding each row on its own expected value beats the best single cutoff, and is the advice."""
    chosen = result.chosen
    if chosen and chosen.kind == "expected_value" and (found := chosen.gain_over_cutoff) and found.interval[0] > 0:
        yield (
            f"Deciding each case on its expected value gains {money_gain(result.settings, found)} over the best "
            f"single cutoff of {chosen.model}. It needs {formatting.series(chosen.rule.columns)}."
        )


@finding("warning", "Use the chosen cutoff, not break-even, until the probabilities are recalibrated.")
def miscalibration_costs_money(result: Evaluation) -> Messages:
    """Acting on the probabilities as they stand earns surely less, by 1% or more, than after recalibration."""
    sound = {
        name: float(model.ranking.roc_auc)
        for name, model in result.models.items()
        if model.face_value and not _costly(model)
    }
    for name, model in result.models.items():
        if model.face_value and name not in sound:
            peers = [other for other, auc in sound.items() if abs(auc - float(model.ranking.roc_auc)) < _ALIKE]
            ranks = f" has about the AUC of {peers[0]} but" if peers else ""
            message = (
                f"{name}{ranks} earns {amount(result.settings, model.face_value.profit.value)} when taken at its word, "
                f"against {formatting.money(model.face_value.recalibrated_profit.value)} once recalibrated"
                + (", both without the limits." if result.settings.limits else ".")
            )
            yield Claim(message, name)


def _costly(model: ModelResult) -> bool:
    found, levels = model.face_value, model.risk_levels
    if not (found and levels and levels.conclusion.miscalibrated):
        return False
    return found.cost.interval[0] > 0 and float(found.cost) > 0.01 * abs(float(found.recalibrated_profit))


EXPECTED_VALUE = Analysis(
    "expected_value", needs=_needs, for_model=_for_model, anonymised=_anonymised, findings=finding
)
