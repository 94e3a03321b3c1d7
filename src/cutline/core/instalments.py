"""What one unit lent on level monthly payments earns, written once for numbers, arrays, engines and SQL.

Rates are yearly and terms are in months. Cash is discounted at the funding rate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

from cutline.core.arrays import floor

HIGHEST_RATE = 2.0
RANGES = {
    "apr": (0.0, HIGHEST_RATE),
    "term": (1.0, 600.0),
    "lgd": (0.0, 2.0),
    "prepayment": (0.0, 0.99),
    "default_at": (0.0, 1.0),
    "funding": (0.0, 0.99),
}
"""Outside these a loan has no value. A share beyond its range was most likely given in percent."""
_NO_INTEREST = 1e-7  # a monthly rate below which the annuity's formula would lose its digits
_NUDGE = 1e-9
_SECANT_STEPS = 3

AtRate = Callable[[Any, Any], Any]
"""What a loan earns, given a monthly rate and the annuity of its whole term at that rate."""


@dataclass(frozen=True)
class Instalments:
    """The formulas, given the operations that each medium spells in its own way."""

    choose: Callable[[Any, Any, Any], Any]
    """As `numpy.where`, with None for what is missing."""
    kept: Callable[[Any], Any] = lambda value: value
    """The same value, worked out once however often it is used."""

    def repaid(self, apr: Any, term: Any, prepayment: Any, funding: Any) -> Any:
        """The margin over funding on each month's balance, of which the share `prepayment` leaves early each year."""
        earned = self._if_repaid(term, prepayment, funding)(*self._monthly(apr, term))
        return self.kept(self.if_in_range(earned, apr=apr, term=term, prepayment=prepayment, funding=funding))

    def defaulted(self, apr: Any, term: Any, lgd: Any, default_at: Any, funding: Any) -> Any:
        """The payments before the default and what is recovered of the balance, less the unit that was lent."""
        earned = self._if_defaulted(term, lgd, default_at, funding)(*self._monthly(apr, term))
        return self.kept(self.if_in_range(earned, apr=apr, term=term, lgd=lgd, default_at=default_at, funding=funding))

    def _monthly(self, apr: Any, term: Any) -> tuple[Any, Any]:
        rate = self.kept(apr / 12)
        return rate, self.kept(self.annuity(rate, term))

    def break_even(
        self, odds: Any, cost: Any, term: Any, lgd: Any, prepayment: Any, default_at: Any, funding: Any
    ) -> Any:
        """The yearly rate at which a loan with these odds of default is expected to earn its `cost` for each unit.

        What it earns is nearly straight in the rate, so a few steps of the secant method settle it. Every row takes
        the same steps, so that no rate depends on another row and an engine needs no loop.
        """
        repaid = self._if_repaid(term, prepayment, funding)
        defaulted = self._if_defaulted(term, lgd, default_at, funding)
        costs = self.kept(cost * (1 + odds))

        def surplus(rate: Any) -> Any:
            whole = self.kept(self.annuity(rate, term))
            return self.kept(repaid(rate, whole) + odds * defaulted(rate, whole) - costs)

        earlier = funding / 12
        before = surplus(earlier)
        earning_months = (term + 1) / (2 + term * prepayment / 18) + odds * term * default_at * (1 - default_at / 2)
        rate = self.kept(earlier - before / earning_months)  # a rough first step
        for _ in range(_SECANT_STEPS):
            found = surplus(rate)
            moved, gained = rate - earlier, found - before
            earlier, before = rate, found
            rate = self.kept(self.where(moved * gained > 0, rate - found * moved / gained, rate))
        given = {"term": term, "lgd": lgd, "prepayment": prepayment, "default_at": default_at, "funding": funding}
        return self.if_in_range(12 * rate, apr=12 * rate, **given)

    def _if_repaid(self, term: Any, prepayment: Any, funding: Any) -> AtRate:
        staying = (1 - prepayment) ** (1 / 12)
        runoff = (1 + funding / 12) / staying - 1  # the rate at which discounting and prepayment wear a margin down
        worn = self.kept(self.annuity(runoff, term))

        # The sum of the balances, each worn down, is 0 / 0 where the two rates meet, so it is taken just beside.
        at_runoff = self.kept((worn / self.annuity(runoff + _NUDGE, term) - 1) / _NUDGE)

        def earned(rate: Any, whole: Any) -> Any:
            gap = runoff - rate
            meet = gap * gap < _NUDGE**2
            balances = self.where(meet, at_runoff, (1 - worn / whole) / self.where(meet, 1.0, gap))
            return (rate - funding / 12) * balances / staying

        return earned

    def _if_defaulted(self, term: Any, lgd: Any, default_at: Any, funding: Any) -> AtRate:
        made = self.kept(self.payments_made(term, default_at))
        paid, left = self.kept(self.annuity(funding / 12, made)), term - made
        recovered = self.kept((1 - lgd) / (1 + funding / 12) ** (made + 1))
        return lambda rate, whole: (paid + recovered * self.annuity(rate, left)) / whole - 1

    def payments_made(self, term: Any, default_at: Any) -> Any:
        """Those before the month of default, which is `default_at * term` rounded up."""
        months = default_at * term - _NUDGE  # or else 0.1 * 30 would be a little over 3
        return self.where(months < 1, 0.0, floor(months))

    def annuity(self, rate: Any, months: Any) -> Any:
        """What a payment of 1 in each of so many months is worth today, at a monthly rate."""
        slight = rate < _NO_INTEREST
        usual = (1 - (1 + rate) ** (0.0 - months)) / self.where(slight, 1.0, rate)
        return usual if _never(slight) else self.where(slight, months - months * (months + 1) / 2 * rate, usual)

    def if_in_range(self, value: Any, **arguments: Any) -> Any:
        inside = [(given >= RANGES[name][0]) & (given <= RANGES[name][1]) for name, given in arguments.items()]
        return self.where(reduce(and_, inside), value, None)

    def where(self, condition: Any, value: Any, otherwise: Any) -> Any:
        if isinstance(condition, bool | np.bool_):
            return value if condition else otherwise
        if _never(condition) and np.ndim(otherwise):
            return otherwise
        return self.choose(condition, value, otherwise)

    @property
    def functions(self) -> dict[str, Callable[..., Any]]:
        """By the names that they have in a payoff's cells."""
        return {"repaid": self.repaid, "defaulted": self.defaulted}


def _never(condition: Any) -> bool:
    """Whether it is already known to hold on no row, as it cannot be on an engine."""
    return condition is False or (isinstance(condition, np.ndarray) and not condition.any())


def where_on_arrays(condition: Any, value: Any, otherwise: Any) -> Any:
    return np.where(condition, value, np.nan if otherwise is None else otherwise)


ON_ARRAYS = Instalments(where_on_arrays)
PARAMETERS = {
    "repaid": ("apr", "term", "prepayment", "funding"),
    "defaulted": ("apr", "term", "lgd", "default_at", "funding"),
}
