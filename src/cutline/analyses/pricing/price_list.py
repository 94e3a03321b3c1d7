"""The break-even rate of each new case, as a column that a rule adds beside its decision."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.analyses.pricing.risk_curve import RiskCurve, position_of
from cutline.core import expression
from cutline.core.deciding import Columns, Conditions, Risk, worked_out
from cutline.core.direction import ScoreDirection
from cutline.core.extras import Extra
from cutline.core.instalments import Instalments
from cutline.core.loan import Loan
from cutline.core.scale import Scale


@dataclass(frozen=True)
class PriceList(Extra):
    loan: Loan
    curve: RiskCurve
    scale: Scale
    direction: ScoreDirection

    @property
    def names(self) -> tuple[str, ...]:
        return ("break_even_apr",)

    @property
    def numbers(self) -> tuple[str, ...]:
        names = (name for value in self._arguments.values() for name in expression.columns_in(value))
        return tuple(dict.fromkeys(names))

    @property
    def _arguments(self) -> dict[str, expression.Expression]:
        """No rate has been set yet, and the amount counts only for how thinly a cost is spread."""
        arguments = self.loan.arguments
        unused = ("apr",) if arguments["cost"] else ("apr", "amount")
        return {name: value for name, value in arguments.items() if name not in unused}

    def values(self, columns: Columns, decision: Conditions) -> Sequence[Any]:
        formulas = Instalments(columns.where, columns.kept)
        given = {name: worked_out(value, columns) for name, value in self._arguments.items()}
        amount, cost = given.pop("amount", 1.0), given.pop("cost")
        amount = formulas.where((amount > 0) & (cost >= 0), amount, None)
        return [formulas.break_even(self._odds(columns), cost / amount, **given).round(6)]

    def _odds(self, columns: Columns) -> Any:
        risk = Risk(columns, self.scale, self.direction)
        position = position_of(risk + 0.0, self.direction.offset, probability=self.curve.probability)
        log_odds = self.curve.log_odds(columns.kept(position))
        odds = log_odds.exp() if hasattr(log_odds, "exp") else np.exp(log_odds)
        for low, high in self.curve.unseen:
            unseen = (True if low is None else risk >= low) & (True if high is None else risk < high)
            odds = columns.where(unseen, np.nan, odds)
        return columns.kept(odds)
