"""The rate at which each band pays, the calibration that prices new cases, and profit in sizes that travel."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.pricing.bands import Bands, Cells
from cutline.analyses.pricing.earnings import Earnings
from cutline.analyses.pricing.price_list import PriceList
from cutline.analyses.pricing.records import Pricing, TypicalLoan
from cutline.analyses.pricing.risk_curve import fit_risk_curve
from cutline.analyses.pricing.table import price_bands
from cutline.analyses.pricing.unit_profit import unit_profit
from cutline.core.direction import ScoreDirection
from cutline.core.privacy import APART, FEWEST
from cutline.core.round_numbers import to_digits
from cutline.core.rule import Rule
from cutline.core.settings import Settings
from cutline.core.valuation import Valuation

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _lends(settings: Settings) -> bool:
    """Whether the payoff says what is lent, and what of it is earned and lost. Monitoring sets no prices."""
    payoff = settings.payoff
    if payoff is None or payoff.preset != "lending" or settings.monitored:
        return False
    return bool(payoff.amount) and not (payoff.tp or payoff.fp or payoff.is_realised)


def with_risk_curve(model: Model) -> Model:
    """Fitted before any analysis runs, since the rule by expected value rests on it too."""
    payoff = model.settings.payoff
    if not (payoff and payoff.loan and _lends(model.settings)) or model.hindsight:
        return model
    return replace(model, risk_curve=fit_risk_curve(model, payoff.loan))


def _for_model(model: Model) -> Fields:
    return {"risk_curve": model.risk_curve}


def _for_table(run: Run) -> Fields:
    chosen = next((option for option in run.options if option.name == run.decision), None)
    model = run.models[chosen.model] if chosen and chosen.model else run.champion
    found: dict[str, object] = {}
    if chosen and run.settings.payoff and not run.settings.monitored:
        found["unit_profit"] = unit_profit(chosen, run.advised[model.name], model.settings)
    if _lends(run.settings) and model.tally.whole.cases >= APART:
        rule = chosen.rule if chosen else None
        bands = Bands.of(Cells.of(model, rule))
        earnings = Earnings.of(bands)
        priced = price_bands(bands, earnings, rule, run.results[model.name].stops)
        loans = _typical(model, event=False), _typical(model, event=True)
        found["pricing"] = Pricing(model.name, priced, *loans, earnings.shortest_term)
    return found


def _typical(model: Model, *, event: bool) -> TypicalLoan:
    """Where a class has very few loans, what all of them would earn in that class."""
    terms, whole = Valuation.of(model.settings.payoff), model.tally.whole
    assert terms.amount is not None
    own = whole.events if event else whole.others
    sums = own if own.cases >= FEWEST else whole
    means = (sums.total(term) / sums.weight for term in (terms.amount, terms.passed(event)))
    return TypicalLoan(*(to_digits(mean, 3) for mean in means))


def _extras(result: Evaluation, rule: Rule) -> Iterator[PriceList]:
    payoff, scale = result.settings.payoff, rule.scale
    if payoff and payoff.loan and scale and (curve := result.models[scale.score].risk_curve):
        yield PriceList(payoff.loan, curve, scale, ScoreDirection(scale.score in result.settings.higher_is_safer))


def _methods(result: Evaluation) -> dict[str, str]:
    if result.pricing is None:
        return {}
    said = [
        "A band's break-even rate is the one rate at which its loans, with their own amounts and outcomes, would have "
        "earned nothing. Its interval, and that of the profit, carry over Wilson's interval for the share of the "
        "stakes that was lost, on as many equal loans as would tell as much, and are widened for the luck of "
        "which loans were made. A band is called below cost by a one-sided binomial test of that share, with "
        "Bonferroni's allowance for the number of bands."
    ]
    if any(model.risk_curve for model in result.models.values()):
        said.append(
            "A new case's rate rests on a logistic recalibration of its score, with up to six bends and an effect of "
            "the term where the rows bear them out."
        )
    return {"pricing": " ".join(said)}


PRICING = Analysis("pricing", for_model=_for_model, for_table=_for_table, extras=_extras, methods=_methods)
