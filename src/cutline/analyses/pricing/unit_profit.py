"""The decision's profit for each case, and for each unit lent."""

from cutline.analyses.options.records import Option
from cutline.analyses.pricing.records import UnitProfit
from cutline.core.estimate import Estimate
from cutline.core.judging import Judged
from cutline.core.privacy import APART, grain_for, rounded_estimate
from cutline.core.settings import Settings
from cutline.core.sums import variance
from cutline.core.valuation import Valuation


def unit_profit(chosen: Option, judged: Judged, settings: Settings) -> UnitProfit | None:
    profit, table = chosen.honest_profit, judged.table
    if profit.value is None:
        return None
    cases = float(sum(cell.weight for cell in table.cells))
    per_case = Estimate.of(profit.value / cases, *(end / cases for end in profit.interval), undefined="")
    return UnitProfit(per_case, _per_unit_lent(profit.value, judged, settings))


def _per_unit_lent(profit: float, judged: Judged, settings: Settings) -> Estimate:
    table, valuation = judged.table, judged.table.valuation
    amount = Valuation.of(settings.payoff).amount or valuation.amount  # an exposure may be more than is lent
    if amount is None or valuation.tp.scale or valuation.fp.scale or judged.test:
        return Estimate(None, reason="the payoff is not one of lending an amount")
    lent = float(table.passed.total(amount))
    if lent <= 0 or table.passed.cases < APART:
        return Estimate(None, reason="too little is lent")
    share = profit / lent
    held = amount.times(-share)
    parts = [(table.fn, [valuation.fn, held]), (table.tn, [valuation.tn, held]), (table.tp, []), (table.fp, [])]
    found = Estimate.normal(share, float(variance(parts)) / lent**2, settings.confidence)
    return rounded_estimate(found, grain_for(abs(share) / float(table.passed.cases)))  # to about one loan
