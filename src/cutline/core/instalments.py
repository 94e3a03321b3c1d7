"""What one unit lent on level monthly payments earns, written once for numbers, arrays, engines and SQL.

Rates are yearly and terms are in months. Cash is discounted at the funding rate.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from operator import and_
from typing import Any

import numpy as np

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
_NO_INTEREST = 1e-8  # a monthly rate below which the annuity's formula would lose its digits
_NUDGE = 1e-9


@dataclass(frozen=True)
class Instalments:
    """The formulas, given the one operation that each medium spells in its own way."""

    choose: Callable[[Any, Any, Any], Any]
    """As `numpy.where`, with None for what is missing."""

    def repaid(self, apr: Any, term: Any, prepayment: Any, funding: Any) -> Any:
        """The margin over funding on each month's balance, of which the share `prepayment` leaves early each year."""
        rate, staying = apr / 12, (1 - prepayment) ** (1 / 12)
        runoff = (1 + funding / 12) / staying - 1  # the rate at which discounting and prepayment wear a margin down
        runoff = self.where((runoff - rate < _NUDGE) & (rate - runoff < _NUDGE), rate + _NUDGE, runoff)
        balances = (1 - self.annuity(runoff, term) / self.annuity(rate, term)) / (runoff - rate) / staying
        earned = (rate - funding / 12) * balances
        return self.if_in_range(earned, apr=apr, term=term, prepayment=prepayment, funding=funding)

    def defaulted(self, apr: Any, term: Any, lgd: Any, default_at: Any, funding: Any) -> Any:
        """The payments before the default and what is recovered of the balance, less the unit that was lent."""
        rate, paid = apr / 12, self.payments_made(term, default_at)
        recovered = (1 - lgd) * self.annuity(rate, term - paid) / (1 + funding / 12) ** (paid + 1)
        earned = (self.annuity(funding / 12, paid) + recovered) / self.annuity(rate, term) - 1
        return self.if_in_range(earned, apr=apr, term=term, lgd=lgd, default_at=default_at, funding=funding)

    def payments_made(self, term: Any, default_at: Any) -> Any:
        """Those before the month of default, which is `default_at * term` rounded up."""
        months = default_at * term - _NUDGE  # or else 0.1 * 30 would be a little over 3
        return self.where(months < 1, 0.0, floor(months))

    def annuity(self, rate: Any, months: Any) -> Any:
        """What a payment of 1 in each of so many months is worth today, at a monthly rate."""
        slight = rate < _NO_INTEREST
        usual = (1 - (1 + rate) ** (0.0 - months)) / self.where(slight, 1.0, rate)
        return self.where(slight, months * (1 - (months + 1) * rate / 2), usual)

    def if_in_range(self, value: Any, **arguments: Any) -> Any:
        inside = [(given >= RANGES[name][0]) & (given <= RANGES[name][1]) for name, given in arguments.items()]
        return self.where(reduce(and_, inside), value, None)

    def where(self, condition: Any, value: Any, otherwise: Any) -> Any:
        if isinstance(condition, bool | np.bool_):
            return value if condition else otherwise
        return self.choose(condition, value, otherwise)

    @property
    def functions(self) -> dict[str, Callable[..., Any]]:
        """By the names that they have in a payoff's cells."""
        return {"repaid": self.repaid, "defaulted": self.defaulted}


def floor(value: Any) -> Any:
    return value.floor() if hasattr(value, "floor") else np.floor(value)


def _where_on_arrays(condition: Any, value: Any, otherwise: Any) -> Any:
    return np.where(condition, value, np.nan if otherwise is None else otherwise)


ON_ARRAYS = Instalments(_where_on_arrays)
PARAMETERS = {
    "repaid": ("apr", "term", "prepayment", "funding"),
    "defaulted": ("apr", "term", "lgd", "default_at", "funding"),
}
