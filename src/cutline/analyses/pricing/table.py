"""The figures of each band, with their intervals."""

from dataclasses import replace
from typing import Any

import numpy as np

from cutline.analyses.decision.cutoff_table import CutoffTable
from cutline.analyses.pricing.bands import Bands
from cutline.analyses.pricing.earnings import Earnings
from cutline.analyses.pricing.records import PriceBand
from cutline.core.amounts import root_mean_square
from cutline.core.arrays import Floats, ratio
from cutline.core.binomial import binomial_tails
from cutline.core.estimate import Estimate, critical, finite, proportion, tidy, wilson
from cutline.core.instalments import HIGHEST_RATE
from cutline.core.privacy import APART, grain_for, rounded, rounded_estimate
from cutline.core.rule import Rule
from cutline.core.sums import ClassSums, typical_weight
from cutline.core.valuation import Valuation, less

UNSEEN = "too few of its applicants have an outcome"
TOO_FEW = f"it has fewer than {APART} loans"
NO_RATE = f"no rate up to {HIGHEST_RATE:.0%} would cover its losses"
NOTHING_LENT = "nothing was lent in it"


@np.errstate(all="ignore")  # a band may have no loans, or no rate
def price_bands(bands: Bands, earnings: Earnings, rule: Rule | None, stops: CutoffTable) -> tuple[PriceBand, ...]:
    sums, confidence = bands.sums, bands.cells.model.settings.confidence
    unlabelled, unseen, partial = bands.total(bands.cells.unlabelled), bands.unseen, bands.partial
    priced = ~unseen & (sums.cases > APART - 1e-6)
    effective, counted = _effective_loans(sums, earnings.share_lost), sums.effective_rows(sums.rate)
    rates, profits = _with_ends(bands, earnings, effective)
    unlikely = _chance_of_losses(earnings, effective) < (1 - confidence) / max(2, priced.sum())
    below_cost = unlikely & (earnings.charged_rate < rates[1]) & (profits[2] < 0)
    declined = ratio(bands.total(bands.cells.flagged(rule)), sums.weight) if rule else np.full(priced.size, np.nan)
    telling = bands.telling(stops)

    def band(place: int) -> PriceBand:
        sizes = bands.label(place), tidy(sums.weight[place]), tidy(unlabelled[place])
        common: dict[str, Any] = dict(zip(("from_score", "to_score"), bands.scores(place), strict=True))
        if not priced[place]:
            unknown = Estimate(None, reason=UNSEEN if unseen[place] else TOO_FEW)
            return PriceBand(*sizes, unknown, unknown, unknown, unknown, **common)
        lent, profit = float(earnings.lent[place]), Estimate.of(*profits[:, place], undefined=NOTHING_LENT)
        return PriceBand(
            *sizes,
            observed=proportion(sums.rate[place], counted[place], confidence),
            break_even_apr=Estimate.of(*rates[:, place], undefined=NO_RATE if lent > 0 else NOTHING_LENT),
            profit=profit,
            profit_per_unit=_per_unit(profit, lent),
            lent=lent,
            charged_apr=finite(earnings.charged_rate[place]) if lent > 0 else None,
            declined=finite(declined[place].round(12)),
            below_cost=bool(below_cost[place]),
            partial=bool(partial[place]),
            **common,
        )

    found = [band(place) for place in range(priced.size)]
    return tuple(
        _rounded(each, *grains) if tells and each.lent else each
        for each, tells, grains in zip(found, telling, _grains(bands, earnings), strict=True)
    )


def _with_ends(bands: Bands, earnings: Earnings, effective: Floats) -> tuple[Floats, Floats]:
    """The break-even rates and the profits, each as a row of values, one of low ends and one of high ends.

    The luck of which loans default sets the ends. That of which loans were made then widens them.
    """
    settings, seen, charged = bands.cells.model.settings, earnings.share_lost, earnings.as_charged
    fewer, more = wilson(seen, effective, settings.confidence)
    rates = np.array([earnings.break_even(share) for share in (seen, fewer, more)])
    profits = np.array([earnings.profit(charged, share) for share in (seen, more, fewer)])
    terms, classes = Valuation.of(settings.payoff), (bands.sums.events, bands.sums.others)
    assert terms.amount is not None
    surplus = terms.tn.times(1 - seen), terms.fn.times(seen), terms.amount.times(-ratio(profits[0], earnings.lent))
    of_profit = sum(each.product(surplus, surplus) for each in classes)
    of_rate = ratio(earnings.mix_variance(rates[0], seen), earnings.slope(rates[0]) ** 2)
    reach = critical(settings.confidence) ** 2 * (bands.sums.events.valuation.rows_per_id or 1)
    return _widened(rates, reach * of_rate).clip(0), _widened(profits, reach * of_profit)


def _widened(found: Floats, squared_margin: Any) -> Floats:
    value, low, high = found
    more = np.sqrt(np.fmax(squared_margin, 0))
    widened = np.array([value, value - np.hypot(value - low, more), value + np.hypot(high - value, more)])
    return np.where(np.isfinite(value), widened, found)


def _effective_loans(sums: ClassSums, share: Floats) -> Floats:
    """How many equal, independent loans would tell as much about the share of the stakes that is lost.

    A band that happens to lack large defaults would look surer than it is, so a bad loan's stake is taken to be at
    least as uneven as that of all the band's loans.
    """
    valuation, classes = sums.events.valuation, (sums.events, sums.others)
    stake = less(valuation.tn, valuation.fn)
    totals = np.array([each.total(*stake) for each in classes])
    squares = np.array([each.product(stake, stake) for each in classes])
    weights = np.array([typical_weight(each, *classes) for each in classes])
    pooled = weights * ratio((squares / weights).sum(axis=0), totals.sum(axis=0))
    bad, good = np.fmax(np.where(totals > 0, ratio(squares, totals), np.nan), pooled)
    loans = ratio(totals.sum(axis=0), (1 - share) * bad + share * good)
    loans = np.where((share >= 0) & (share <= 1) & (loans > 0), loans, np.nan)
    return loans / sums.design_effect if valuation.clustered else loans


def _chance_of_losses(earnings: Earnings, effective: Floats) -> Floats:
    """The chance that a band which just pays for itself would lose so much."""
    charged = earnings.as_charged
    bearable = ratio(charged.repaid.sum(axis=0), charged.stakes.sum(axis=0))
    cases = zip(effective, effective * earnings.share_lost, bearable.clip(0, 1), strict=True)
    return np.array([binomial_tails(*case)[0] if case[2] > 0 else 0.0 for case in cases], float)


def _per_unit(profit: Estimate, lent: float) -> Estimate:
    if lent <= 0:
        return Estimate(None, reason=NOTHING_LENT)
    return Estimate.of(float(profit) / lent, *(end / lent for end in profit.interval), undefined=NOTHING_LENT)


def _grains(bands: Bands, earnings: Earnings) -> list[tuple[float, float, float]]:
    """For each band, the round numbers in which one loan's amount, its money and its part in the rate are lost."""
    model = bands.cells.model
    terms, whole = Valuation.of(model.settings.payoff), model.tally.whole
    classes = [sums for sums in (whole.events, whole.others) if sums.rows]
    amount, money = (
        max(root_mean_square(sums, term) for sums in classes for term in own)
        for own in ([terms.amount], [terms.fn, terms.tn])
    )
    rates = ratio(money, earnings.slope(np.zeros(earnings.lent.size)))
    return [(grain_for(amount), grain_for(money), grain_for(rate)) for rate in rates]


def _rounded(band: PriceBand, amount: float, money: float, rate: float) -> PriceBand:
    if not money:  # every loan has the same, so the counts tell it all
        return band
    lent, profit = max(rounded(band.lent, amount), amount), rounded_estimate(band.profit, money)
    return replace(
        band,
        lent=lent,
        profit=profit,
        profit_per_unit=_per_unit(profit, lent),
        break_even_apr=rounded_estimate(band.break_even_apr, rate),
        rounded=True,
    )
