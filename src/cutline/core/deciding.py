"""From a rule and a table's columns to a decision for each row, written once for arrays, engines and SQL."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial, reduce
from operator import and_
from typing import Any, NamedTuple, Protocol

import numpy as np

from cutline.core import expression
from cutline.core.capacity import Capacity
from cutline.core.direction import ROUNDING, ScoreDirection
from cutline.core.instalments import Instalments
from cutline.core.rule import EveryoneRule, ExpectedValueRule, FollowUpRule, GroupRule, Queue, Rule
from cutline.core.scale import Scale
from cutline.core.valuation import Valuation

DECISIONS = ("pass", "review", "flag")
_LARGEST_STAKE = 1e50
_SPLITTER = 2.0**29 + 1  # Veltkamp's, which leaves the 24 bits of a float32


class Columns(Protocol):
    """A table's columns, as anything that does arithmetic and comparisons in float64."""

    def number(self, name: str) -> Any: ...

    def has_number(self, name: str) -> Any:
        """Where the column holds a finite number."""

    def is_float32(self, name: str) -> Any:
        """A plain truth value, or a condition if only the database can tell."""

    def by_group(self, values: Mapping[str, float], otherwise: float) -> Any:
        """The value of each row's group."""

    def where(self, condition: Any, value: Any, otherwise: Any) -> Any:
        """As `numpy.where`, with None for what is missing. A missing condition does not hold."""

    def kept(self, value: Any) -> Any:
        """The same value, worked out once however often it is used."""


class Conditions(NamedTuple):
    """Each may be a plain truth value. A row is passed if it is `decided`, and neither flagged nor reviewed."""

    scored: Any
    decided: Any
    flagged: Any
    reviewed: Any
    priority: Any = None
    """Under a capacity, the order in which `flagged` rows get its places. Each medium leaves out the rest."""


def numbers_needed(rule: Rule, scale: Scale) -> tuple[str, ...]:
    """Every rule leaves a row without a score undecided, so even the one for everyone reads the score."""
    return rule.numbers if isinstance(rule, ExpectedValueRule) else (scale.score,)


def group_column(rule: Rule) -> str | None:
    return rule.by if isinstance(rule, GroupRule) else None


def capacity_of(rule: Rule) -> Capacity | None:
    return rule.capacity if isinstance(rule, Queue) else None


def conditions(rule: Rule, scale: Scale, columns: Columns) -> Conditions:
    score, *stakes = numbers_needed(rule, scale)
    with np.errstate(over="ignore"):
        codes = sorted({float(each) for code in scale.no_score or () for each in (code, np.float32(code))} - {math.inf})
    scored = reduce(and_, (columns.number(score) != code for code in codes), columns.has_number(score))
    if isinstance(rule, EveryoneRule):
        return Conditions(scored, scored, rule.flag, False)
    risks, money = {score: Risk(columns, scale, rule.direction)}, _money(rule, columns)
    modest = ((term >= -_LARGEST_STAKE) & (term <= _LARGEST_STAKE) for term in money.values())
    decided = reduce(and_, [*map(columns.has_number, stakes), *modest], scored)
    if isinstance(rule, Queue) and rule.capacity:
        flagged = replace(rule, capacity=None).flags(risks, money)
        return Conditions(scored, decided, flagged, False, rule.priority(risks, money))
    reviewed = rule.reviews(risks) if isinstance(rule, FollowUpRule) else False
    return Conditions(scored, decided, rule.flags(risks, money, _ByGroup), reviewed)


def _money(rule: Rule, columns: Columns) -> dict[str, Any]:
    """The terms of the payoff that the decision turns on. Any other is 0, and its columns need not be there."""
    if not isinstance(rule, ExpectedValueRule):
        return {}
    stakes = Valuation.of(rule.payoff)
    unused = {term.column: 0.0 for event in (True, False) for term in stakes.saved(event) if term.column}
    return unused | {key: worked_out(term, columns) for key, term in rule.terms.items()}


def loan_arguments(scale: Scale, numbers: Collection[str], columns: Columns) -> dict[str, Any]:
    """Those whose units can be checked, given the columns of numbers that are read."""
    arguments = scale.loans.arguments(numbers) if scale.loans else {}
    return {name: worked_out(value, columns) for name, value in arguments.items()}


def worked_out(arithmetic: expression.Expression, columns: Columns) -> Any:
    numbers = {name: columns.number(name) for name in expression.columns_in(arithmetic)}
    return expression.apply(arithmetic, numbers, _functions_on(columns))


def _functions_on(columns: Columns) -> expression.Functions:
    """The functions of a payoff, such that every medium gives the same values."""

    def chosen(pick: int, first: Any, second: Any) -> Any:
        pair = first, second
        return columns.where(first < second, pair[pick], columns.where(first >= second, pair[1 - pick], None))

    def divided(top: Any, bottom: Any) -> Any:
        """Databases differ on dividing by 0, and a `min` round the quotient may still give a number."""
        if isinstance(bottom, float):
            return top / bottom
        outsized = columns.where(top != 0, top * _LARGEST_STAKE**3, None)
        return columns.where(bottom != 0, top / columns.where(bottom != 0, bottom, 1.0), outsized)

    loans = Instalments(columns.where, columns.kept)
    return {"min": partial(chosen, 0), "max": partial(chosen, 1), "/": divided, **loans.functions}


class _ByGroup(NamedTuple):
    thresholds: Mapping[str, float]
    otherwise: float


@dataclass
class Risk:
    """A score as a rule sees it. A comparison is made on the score itself, so that a tie stays one in any precision."""

    columns: Columns
    scale: Scale
    direction: ScoreDirection
    __array_ufunc__ = None

    def __ge__(self, threshold: float | _ByGroup) -> Any:
        score, cutoff = self._score, self._cutoff(threshold)
        return score < cutoff if self.direction.safer else score >= cutoff

    def __lt__(self, threshold: float) -> Any:
        score, cutoff = self._score, self._cutoff(threshold)
        return score >= cutoff if self.direction.safer else score < cutoff

    def __add__(self, other: float) -> Any:
        return self._risk + other

    def __rsub__(self, other: float) -> Any:
        return other - self._risk

    def __rmul__(self, other: float) -> Any:
        return other * self._risk

    @property
    def _score(self) -> Any:
        return self.columns.number(self.scale.score)

    @cached_property
    def _risk(self) -> Any:
        score = value = self._score
        if self.direction.float32:
            value = score * _SPLITTER - (score * _SPLITTER - score)
        if self.scale.is_probability:
            value = self.columns.where(score < 0, 0.0, self.columns.where(score > 1, 1.0, value))
        return value * -1.0 if self.direction.safer else value

    def _cutoff(self, threshold: float | _ByGroup) -> Any:
        groups = threshold if isinstance(threshold, _ByGroup) else _ByGroup({}, threshold)

        def cutoffs(float32: bool) -> _ByGroup:
            each = {group: self._edge(value, float32) for group, value in groups.thresholds.items()}
            return _ByGroup(each, self._edge(groups.otherwise, float32))

        def on_rows(found: _ByGroup) -> Any:
            return self.columns.by_group(*found) if found.thresholds else found.otherwise

        narrow, wide, float32 = cutoffs(True), cutoffs(False), self.columns.is_float32(self.scale.score)
        if narrow == wide or isinstance(float32, bool):
            return on_rows(narrow if float32 is True else wide)
        return self.columns.where(float32, on_rows(narrow), on_rows(wide))

    def _edge(self, threshold: float, float32: bool) -> float:
        """The lowest score on the upper side of a threshold, in a column that is float32 or not."""
        cutoff = 0.0 - math.nextafter(threshold, -math.inf) if self.direction.safer else threshold
        if abs(cutoff) > float(np.finfo(np.float32).max):
            return min(max(cutoff, -1e308), 1e308)  # which every engine can spell, unlike infinity
        if cutoff == 0:
            return -ROUNDING if self.scale.is_probability else 0.0
        near = np.float32(cutoff)
        if self.direction.float32:  # as text, float32's 0.3 is a little less than it was
            upper = near if float(near) >= cutoff else np.nextafter(near, np.float32(np.inf))
            middle = (float(upper) + float(np.nextafter(upper, np.float32(-np.inf)))) / 2
            return middle if np.float32(middle) == upper else math.nextafter(middle, math.inf)
        # As a float32, 0.7 is a little less than the 0.7 of the rule.
        return min(cutoff, float(near)) if float32 and float(str(near)) == cutoff else cutoff
