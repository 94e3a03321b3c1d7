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
        pools = model.source.loan_pools(model.name, bands.cells.cuts, loan)
        band, size = bands.places[pools.band], len(bands.members)
        weight = np.take(model.tally.valuation.class_weights, pools.event.astype(np.intp))
        amount, cost = weight * pools.sums["amount"], weight * pools.sums["cost"]
        means = {name: pools.mean(loan, name) for names in PARAMETERS.values() for name in names}

        def total(values: Floats) -> Floats:
            return np.bincount(band + size * pools.event, values, 2 * size).reshape(2, size)

        def at(rates: Floats) -> Earned:
            given = means | {"apr": rates[band]}
            formulas = ON_ARRAYS.functions
            per_unit = {cell: formulas[cell](*map(given.get, names)) for cell, names in PARAMETERS.items()}
            return Earned(**{cell: total(amount * earned - cost) for cell, earned in per_unit.items()})

        rate = ratio(total(amount * means["apr"]).sum(axis=0), lent)
        return cls(lent, rate, charged, at, float(np.min(means["term"])))

    @property
    def share_lost(self) -> Floats:
        """The bad loans' share of all that was at stake."""
        return ratio(self.as_charged.stakes[1], self.as_charged.stakes.sum(axis=0))

    def profit(self, earned: Earned, share_lost: Floats) -> Floats:
        """Had the bad loans made up this share of the stakes, and been like those that there are, if there are any."""
        seen = self.share_lost
        stakes = np.where(seen > 0, ratio(earned.stakes[1], seen), earned.stakes.sum(axis=0))
        return earned.profit - np.where(share_lost == seen, 0, (share_lost - seen) * stakes)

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
