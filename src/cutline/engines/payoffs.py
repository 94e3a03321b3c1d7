"""A payoff's arithmetic, as an engine's expressions."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import narwhals as nw

from cutline.core import expression
from cutline.core.instalments import Instalments
from cutline.engines.engine import NAN, Frame, any_of


def _keeping_nan(choose: Callable[..., nw.Expr]) -> Callable[[Any, Any], nw.Expr]:
    """Engines differ in what they make of NaN here, and NumPy keeps it."""

    def chosen(*pair: Any) -> nw.Expr:
        both = [nw.lit(each) if isinstance(each, float) else each for each in pair]
        return nw.when(any_of([each.is_nan() for each in both])).then(NAN).otherwise(choose(*both))

    return chosen


def _where(condition: nw.Expr, value: Any, otherwise: Any) -> nw.Expr:
    def on_rows(given: Any) -> nw.Expr:
        return given if isinstance(given, nw.Expr) else nw.lit(float(given))

    return nw.when(condition).then(on_rows(value)).otherwise(NAN if otherwise is None else on_rows(otherwise))


INSTALMENTS = Instalments(_where)


@dataclass
class PayoffSteps:
    """The working columns of a payoff. Written out at each use, a loan's formulas would take Spark minutes to plan."""

    columns: dict[str, nw.Expr] = field(default_factory=dict)

    @property
    def functions(self) -> expression.Functions:
        extremes = {"min": _keeping_nan(nw.min_horizontal), "max": _keeping_nan(nw.max_horizontal)}
        return extremes | Instalments(_where, self._kept).functions

    def _kept(self, value: Any) -> Any:
        if not isinstance(value, nw.Expr):
            return value
        name = f"step{len(self.columns)}"
        self.columns[name] = value
        return nw.col(name)

    def added(self, rows: Frame) -> Frame:
        for name, value in self.columns.items():
            rows = rows.with_columns(value.alias(name))
        return rows
