"""A linear payoff, each cell a constant times at most one column, and the sample design."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any, NamedTuple

from cutline.core import expression
from cutline.core.expression import Expression
from cutline.core.payoff import CELLS, Payoff
from cutline.core.row_values import WEIGHT, Key


class Term(NamedTuple):
    """A value for each row: `scale`, times a column if one is named."""

    scale: Any
    column: str | None = None

    def times(self, factor: Any) -> "Term":
        return Term(self.scale * factor, self.column)


ZERO, ONE = Term(0.0), Term(1.0)
Terms = tuple[Term, ...]


def value(terms: Iterable[Term], columns: Mapping[str, Any]) -> Any:
    """What the terms add up to on each row."""
    return sum(scale if column is None else scale * columns[column] for scale, column in terms)


def minus(first: Iterable[Term], second: Iterable[Term]) -> Terms:
    """The terms that add up to the first sum less the second: one for each column."""
    scales: dict[str | None, Any] = {}
    for scale, column in (*first, *(term.times(-1) for term in second)):
        scales[column] = scales.get(column, 0.0) + scale
    return tuple(Term(scale, column) for column, scale in scales.items())


def less(first: Term, second: Term) -> tuple[Term, ...]:
    """The terms that add up to `first - second`: just one, which cancels exactly, if they share a column."""
    if first.column == second.column:
        return (Term(first.scale - second.scale, first.column),)
    return tuple(term for term in (first, second.times(-1)) if term.scale)


def loan_term(payoff: Payoff) -> dict[str, Expression]:
    """The column of the loans' terms in months, if they differ. A rule's risk may turn on it."""
    term = payoff.loan.varying.get("term") if payoff.loan else None
    return {} if term is None else {expression.write(term): term}


@dataclass(frozen=True)
class Valuation:
    """How rows are valued and weighed."""

    tp: Term = ZERO
    fp: Term = ZERO
    fn: Term = ZERO
    tn: Term = ZERO
    amount: Term | None = None
    """The exposure."""
    columns: Mapping[str, Expression] = field(default_factory=dict)
    """The arithmetic on the user's columns behind each column that a term names, and behind any `loan_term`."""
    weighted: bool = False
    class_weights: tuple[float, float] = (1.0, 1.0)
    """Factors on the weights of non-events and of events."""
    stratified: bool = False
    """Whether the share of events is known, and so no source of noise."""
    rows_per_id: float | None = None
    """None for independent rows. Otherwise sums can be had for each replicate group, and variances come from those."""
    loss: Term | None = None
    """What a passed event loses, for the loss rate."""
    by_amount: bool = False
    """Whether counts come with their amounts, as they must where a limit or the objective is by amount."""
    unlabelled_priced: bool = True
    """Whether every row without an outcome has its amounts."""

    @classmethod
    def of(cls, payoff: Payoff | None, *, weighted: bool = False) -> "Valuation":
        return cls(weighted=weighted) if payoff is None else cls._factored(payoff._without_arrays, weighted)

    @classmethod
    @lru_cache(maxsize=64)
    def _factored(cls, payoff: Payoff, weighted: bool) -> "Valuation":
        terms: dict[str, Any] = {}
        columns = {}
        for cell in CELLS if payoff.amount is None else (*CELLS, "amount"):
            scale, rest = expression.factor(payoff.expression(cell))
            terms[cell] = Term(scale, None if rest is None else expression.write(rest))
            if rest is not None:
                columns[expression.write(rest)] = rest
        return cls(**terms, columns=columns | loan_term(payoff), weighted=weighted)

    def exposed(self, column: str) -> "Valuation":
        """With this column as the amount."""
        key = expression.write(column)
        return replace(self, amount=Term(1.0, key), columns={**self.columns, key: column})

    def flagged(self, event: bool) -> Term:
        return self.tp if event else self.fp

    def passed(self, event: bool) -> Term:
        return self.fn if event else self.tn

    def saved(self, event: bool) -> tuple[Term, ...]:
        """The terms that add up to the gain from flagging a row instead of passing it."""
        return less(self.flagged(event), self.passed(event))

    def saving(self, event: bool, columns: Mapping[str, Any]) -> Any:
        """That gain on each row, at the row's weight."""
        return self.class_weight(event) * value(self.saved(event), columns) * columns.get(WEIGHT, 1.0)

    def class_weight(self, event: bool) -> float:
        return self.class_weights[event]

    def weight_key(self, power: int = 1) -> Key:
        """What names the sum of the rows' own weights to this power. Without weights, that is their number."""
        return (WEIGHT,) * power if self.weighted else ()

    @property
    def uneven(self) -> bool:
        """Whether rows differ in weight."""
        return self.weighted or self.stratified

    @property
    def clustered(self) -> bool:
        """Whether rows share ids."""
        return self.rows_per_id is not None

    def unpriced(self) -> "Valuation":
        """The same design, with no payoff."""
        return replace(self, tp=ZERO, fp=ZERO, fn=ZERO, tn=ZERO, amount=None, loss=None, columns={})

    @property
    def unrestated(self) -> "Valuation":
        """For rows without an outcome, which keep their own weight under any prevalence."""
        return replace(self, class_weights=(1.0, 1.0))

    def with_losses(self, factor: float) -> "Valuation":
        """The same valuation with all that rides on an event multiplied by `factor`."""
        return replace(self, tp=self.tp.times(factor), fn=self.fn.times(factor))
