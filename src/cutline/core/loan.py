"""The terms and assumptions of an instalment loan, and the checks on their units."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.core import expression
from cutline.core.arrays import Floats
from cutline.core.errors import InputError
from cutline.core.expression import Expression
from cutline.core.instalments import PARAMETERS, RANGES
from cutline.core.parsing import quoted

if TYPE_CHECKING:
    from cutline.core.maturity import Maturity

Spans = Mapping[str, tuple[float, float]]
"""The lowest and the highest value of each of a loan's arguments that vary."""

TERM_WITH_UNIT = re.compile(r"([0-9]+(?:\.[0-9]+)?) ?(m|y|months?|years?)", re.IGNORECASE)
_MEANINGS = {
    "apr": "a yearly rate",
    "lgd": "a share of the balance",
    "prepayment": "the share of good loans that is repaid early each year",
    "default_at": "the share of the term that has passed at a default",
    "funding": "a yearly rate",
}


@dataclass(frozen=True)
class Loan:
    """The arguments of `Payoff.instalment` as text: each is a number, a column, or arithmetic on columns."""

    amount: str
    apr: str
    term: str
    lgd: str
    prepayment: str
    default_at: str
    funding: str = "0"
    cost: str = "0"

    def __post_init__(self) -> None:
        self.check({})

    @property
    def arguments(self) -> dict[str, Expression]:
        texts = dict(vars(self))
        if stated := TERM_WITH_UNIT.fullmatch(self.term):
            texts["term"] = f"12*{stated[1]}" if stated[2].lower().startswith("y") else stated[1]
        return {name: expression.parse(text) for name, text in texts.items()}

    @property
    def varying(self) -> dict[str, Expression]:
        """The arguments that come from the table."""
        return {name: value for name, value in self.arguments.items() if not isinstance(value, float)}

    @property
    def fixed(self) -> dict[str, float]:
        return {name: value for name, value in self.arguments.items() if isinstance(value, float)}

    def cell(self, outcome: str) -> str:
        """What a loan earns if it is `repaid`, or has `defaulted`."""
        texts = {name: expression.write(value) for name, value in self.arguments.items()}
        earned = f"{texts['amount']}*{outcome}({', '.join(texts[name] for name in PARAMETERS[outcome])})"
        return earned if texts["cost"] == "0" else f"{earned}-{texts['cost']}"

    def values(self, columns: Mapping[str, Floats]) -> dict[str, Floats]:
        """Each row's value of the arguments that vary."""
        return {name: expression.on_rows(value, columns) for name, value in self.varying.items()}

    def check(self, spans: Spans, maturity: Maturity | None = None) -> None:
        """Refuse values in another unit, and loans that outlast the months in which defaults were counted."""
        for name, (low, high) in {**{name: (value, value) for name, value in self.fixed.items()}, **spans}.items():
            if low < 0:
                raise InputError(f"{self._found(name, low)}, and cannot be negative: the preset sets the signs.")
            if name == "term":
                self._check_term(low, high, maturity)
            elif name in RANGES and high > RANGES[name][1]:
                text = getattr(self, name)
                cure = f'If it is in percent, write {name}="0.01*{text}".'
                raise InputError(
                    f"{self._found(name, high)}, but is {_MEANINGS[name]}, of at most {RANGES[name][1]:g}. "
                    + (cure if name in self.varying else f"Did you mean {text}%?")
                )

    def _check_term(self, low: float, high: float, maturity: Maturity | None) -> None:
        term = self.arguments["term"]
        unit_is_stated = not isinstance(term, float | str) or TERM_WITH_UNIT.fullmatch(self.term)
        if _like_years(low, high) and not unit_is_stated:
            years, months = (f"12*{self.term}", f"1*{self.term}")
            if isinstance(term, float):
                years, months = (f"{self.term}y", f"{self.term}m")
            raise InputError(
                f"term is in months, but is {'' if low == high else 'at most '}{high:g}, which looks like years. "
                f'If so, write term="{years}". If the loans are that short, write term="{months}".'
            )
        shortest, longest = RANGES["term"]
        if low < shortest or high > longest:
            raise InputError(
                f"{self._found('term', low if low < shortest else high)}, but must be from {shortest:g} to "
                f"{longest:g} months. Give it in months, or leave such rows out with where."
            )
        if maturity and high > maturity.months:
            raise InputError(
                f"The outcome counts defaults in the first {maturity.in_words}, but the payoff values loans of up to "
                f"{high:g} months over their whole life, so it would take every later default for a repaid loan. "
                f"Set the horizon to {math.ceil(high)}m, keep to shorter loans with where, or use "
                f"lending(exposure,margin,lgd) with the margin of {maturity.in_words}."
            )

    def _found(self, name: str, value: float) -> str:
        return f"{name} reaches {value:g} on these rows" if name in self.varying else f"{name} is {value:g}"

    def __str__(self) -> str:
        return f"instalment({','.join(f'{name}={text}' for name, text in vars(self).items())})"


@dataclass(frozen=True)
class LoanScale:
    """The units of the loans that a rule was chosen on, against which new ones are checked."""

    loan: Loan
    shortest_term: float | None

    def arguments(self, columns: Collection[str]) -> dict[str, Expression]:
        """Those that have a range and come from these columns."""
        varying = self.loan.varying.items()
        return {name: own for name, own in varying if name in RANGES and set(expression.columns_in(own)) <= {*columns}}

    def check(self, spans: Spans) -> None:
        for name, (low, high) in spans.items():
            found = f"{name}, from {quoted(getattr(self.loan, name))}, runs from {low:g} to {high:g} on these rows"
            if high > RANGES[name][1]:
                raise InputError(
                    f"{found}, but can be at most {RANGES[name][1]:g}. Give it in the unit that the rule was chosen "
                    "on. To leave such rows blank, set any_scale=True (--any-scale)."
                )
            if name == "term" and _like_years(low, high) and high < (self.shortest_term or math.inf):
                raise InputError(
                    f"{found}, which looks like years: the rule was chosen on longer terms. Give it in that same "
                    "unit. If the loans are that short, set any_scale=True (--any-scale)."
                )


def _like_years(shortest: float, longest: float) -> bool:
    return 0 < shortest < 6 and longest < 12


def spans_of(values: Mapping[str, Floats]) -> Spans:
    """Of the finite values. An argument with none is left out."""
    held = {name: own if np.isfinite(own).all() else own[np.isfinite(own)] for name, own in values.items()}
    return {name: (float(own.min()), float(own.max())) for name, own in held.items() if own.size}
