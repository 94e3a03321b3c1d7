"""A payoff in the form that sums can be taken in: each cell a constant times at most one column."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from cutline.core import expression
from cutline.core.expression import Expression
from cutline.core.payoff import CELLS, Payoff


class Term(NamedTuple):
    """A value for each row: `scale`, times a column if one is named."""

    scale: float
    column: str | None = None

    def times(self, factor: float) -> "Term":
        return Term(self.scale * factor, self.column)


ZERO, ONE = Term(0.0), Term(1.0)


@dataclass(frozen=True)
class Pricing:
    """How rows are valued and weighed."""

    tp: Term = ZERO
    fp: Term = ZERO
    fn: Term = ZERO
    tn: Term = ZERO
    amount: Term | None = None
    columns: Mapping[str, Expression] = field(default_factory=dict)
    """The arithmetic on the user's columns behind each column that a term names."""
    weighted: bool = False
    class_weights: tuple[float, float] | None = None
    """Factors on the weights of non-events and events that restate the rows for a known prevalence."""

    @classmethod
    def of(cls, payoff: Payoff | None, *, weighted: bool = False) -> "Pricing":
        if payoff is None:
            return cls(weighted=weighted)
        terms, columns = {}, {}
        for cell in CELLS if payoff.amount is None else (*CELLS, "amount"):
            scale, rest = expression.factor(payoff.expression(cell))
            terms[cell] = Term(scale, None if rest is None else expression.write(rest))
            if rest is not None:
                columns[expression.write(rest)] = rest
        return cls(**terms, columns=columns, weighted=weighted, class_weights=None)

    def flagged(self, event: bool) -> Term:
        return self.tp if event else self.fp

    def passed(self, event: bool) -> Term:
        return self.fn if event else self.tn

    def saved(self, event: bool) -> tuple[Term, Term]:
        """The terms that add up to the gain from flagging a row instead of passing it."""
        return self.flagged(event), self.passed(event).times(-1)

    def class_weight(self, event: bool) -> float:
        return self.class_weights[event] if self.class_weights else 1.0

    def with_losses(self, factor: float) -> "Pricing":
        """The same pricing with all that rides on an event multiplied by `factor`."""
        return replace(self, tp=self.tp.times(factor), fn=self.fn.times(factor))
