"""What the loans of each band would have earned at another rate, and the rate at which that is nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from cutline.analyses.pricing.bands import Bands
from cutline.core.arrays import Floats, ratio
from cutline.core.instalments import HIGHEST_RATE, ON_ARRAYS, PARAMETERS
from cutline.core.loan import Loan
from cutline.core.valuation import Valuation

_HALVINGS = 40
_STEP = 0.001


class Earned(NamedTuple):
    """By the loans of each band, the good ones first and the bad ones second, if all were repaid and if none was."""

    repaid: Floats
    defaulted: Floats

    @property
    def profit(self) -> Floats:
        return self.repaid[0] + self.defaulted[1]

    @property
    def stakes(self) -> Floats:
        return self.repaid - self.defaulted


@dataclass(frozen=True)
class Earnings:
    lent: Floats
    charged_rate: Floats
    as_charged: Earned
    at: Callable[[Floats], Earned]
    """Given one rate for each band."""
    mix_variance: Callable[[Floats, Floats], Floats] = lambda rates, share_lost: np.zeros(rates.size)
    """Of each band's profit at a rate that breaks even, from the luck of which amounts and terms it holds."""
    shortest_term: float | None = None

    @classmethod
    def of(cls, bands: Bands) -> "Earnings":
        payoff = bands.cells.model.settings.payoff
        assert payoff is not None
        terms, classes = Valuation.of(payoff), (bands.sums.others, bands.sums.events)
        assert terms.amount is not None
        lent, *cells = (np.array([each.total(term) for each in classes]) for term in (terms.amount, terms.tn, terms.fn))
        charged = Earned(*cells)
        if payoff.loan:
            return cls._of_instalments(bands, payoff.loan, lent.sum(axis=0), charged)
        margin = ratio(charged.repaid.sum(axis=0), lent.sum(axis=0))
        return cls(lent.sum(axis=0), margin, charged, lambda rates: Earned(rates * lent, charged.defaulted))

    @classmethod
    def _of_instalments(cls, bands: Bands, loan: Loan, lent: Floats, charged: Earned) -> "Earnings":
        model = bands.cells.model
        pools = model.source.loan_pools(model.name, None if model.settings.grade else bands.cells.cuts, loan)
        band, size = bands.places[pools.band], len(bands.members)
        weight = np.take(model.tally.valuation.class_weights, pools.event.astype(np.intp))
        amount, cost = weight * pools.sums["amount"], weight * pools.sums["cost"]
        means = {name: pools.mean(loan, name) for names in PARAMETERS.values() for name in names}

        def total(values: Floats) -> Floats:
            return np.bincount(band + size * pools.event, values, 2 * size).astype(np.float64).reshape(2, size)

        def per_unit(rates: Floats) -> list[Floats]:
            given = means | {"apr": rates[band]}
            return [ON_ARRAYS.functions[cell](*map(given.get, PARAMETERS[cell])) for cell in Earned._fields]

        def at(rates: Floats) -> Earned:
            return Earned(*(total(amount * earned - cost) for earned in per_unit(rates)))

        def mix_variance(rates: Floats, share_lost: Floats) -> Floats:
            (repaid, defaulted), sums = per_unit(rates), pools.sums
            expected = repaid + share_lost[band] * (defaulted - repaid)
            squares = expected**2 * sums["amount_squared"] - 2 * expected * sums["amount_cost"] + sums["cost_squared"]
            return total(weight**2 * squares).sum(axis=0)

        rate = ratio(total(amount * means["apr"]).sum(axis=0), lent)
        return cls(lent, rate, charged, at, mix_variance, float(np.floor(np.min(means["term"]) + 1e-9)))

    @property
    def share_lost(self) -> Floats:
        """The bad loans' share of all that was at stake."""
        return ratio(self.as_charged.stakes[1], self.as_charged.stakes.sum(axis=0))

    def profit(self, earned: Earned, share_lost: Floats) -> Floats:
        """Had the bad loans made up this share of the stakes, and been like those that there are, if there are any."""
        seen = self.share_lost
        stakes = np.where(seen > 0, ratio(earned.stakes[1], seen), earned.stakes.sum(axis=0))
        return earned.profit - np.where(share_lost == seen, 0, (share_lost - seen) * stakes)

    def slope(self, rates: Floats) -> Floats:
        """What each band gains for a unit of the rate."""
        below = rates.clip(0, HIGHEST_RATE - _STEP)
        return (self.at(below + _STEP).profit - self.at(below).profit) / _STEP

    def break_even(self, share_lost: Floats) -> Floats:
        """By bisection. Infinite where even the highest rate loses, and NaN where there is nothing to solve."""
        low, high = np.zeros(self.lent.size), np.full(self.lent.size, HIGHEST_RATE)
        at_lowest, at_highest = (self.profit(self.at(end), share_lost) for end in (low, high))
        for _ in range(_HALVINGS):
            middle = (low + high) / 2
            pays = self.profit(self.at(middle), share_lost) >= 0
            low, high = np.where(pays, low, middle), np.where(pays, middle, high)
        solvable = np.isfinite(at_highest) & (self.lent > 0)
        return np.select([~solvable, at_highest < 0, at_lowest >= 0], [np.nan, np.inf, 0.0], high)
