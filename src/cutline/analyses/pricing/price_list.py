"""The break-even rate of each new case, as a column that a rule adds beside its decision."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import or_
from typing import Any

from cutline.core import expression
from cutline.core.deciding import Conditions, Risk, worked_out
from cutline.core.direction import ScoreDirection
from cutline.core.extras import Extra, Problem
from cutline.core.instalments import Instalments
from cutline.core.loan import Loan
from cutline.core.risk_curve import RiskCurve, position_of
from cutline.core.scale import Scale
from cutline.core.workspace import Workspace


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

    def values(self, columns: Workspace, decision: Conditions) -> Sequence[Any]:
        formulas, curve = Instalments(columns.where, columns.kept), self.curve

        def rate(risk: Any, cost: Any, amount: Any = 1.0, **terms: Any) -> Any:
            position = columns.kept(position_of(risk, self.direction.offset, probability=curve.probability))
            odds = columns.kept(math.e ** curve.log_odds(position, terms["term"]))
            found = formulas.break_even(odds, cost / amount, **terms).round(6)
            return formulas.where((amount > 0) & (cost >= 0), found, None)

        given = {name: worked_out(value, columns) for name, value in self._arguments.items()}
        rates = columns.row_by_row(rate, risk=self._risk(columns) + 0.0, **given)
        return [columns.where(~self._unseen(columns), rates, None) if curve.unseen else rates]

    def problems(self, columns: Workspace, decision: Conditions) -> Sequence[Problem]:
        if not self.curve.unseen:
            return ()
        text = "the score lies where too few outcomes were seen, so there is no break-even rate."
        return [Problem(decision.decided & self._unseen(columns), text)]

    def _risk(self, columns: Workspace) -> Risk:
        return Risk(columns, self.scale, self.direction)

    def _unseen(self, columns: Workspace) -> Any:
        risk = self._risk(columns)
        ranges = ((low is None or risk >= low) & (high is None or risk < high) for low, high in self.curve.unseen)
        return reduce(or_, ranges)
