"""The language of conditions: from text to a `Condition`, and a column's name back to text."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from cutline.core import expression
from cutline.core.condition import (
    COMPARISONS,
    DATE,
    All,
    AmongLabels,
    AmongNumbers,
    Comparison,
    Condition,
    DateComparison,
    Missing,
    Not,
    columns_in,
    days_in,
)
from cutline.core.errors import InputError
from cutline.core.expression import MAX_LENGTH, Expression, Operation
from cutline.core.parsing import number, quoted

MAX_OPERATORS = 100
MAX_DEPTH = 8

_MIRRORED = {"=": "=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
_LETTER = r"[\w\u0300-\u036f]"
_KEYWORD = rf"(?ai:and|or|not|in|is|between|true|false|missing|null)(?!{_LETTER}|\.{_LETTER})"
_TOKEN = re.compile(
    rf"(?P<date>{DATE})(?![0-9.])|(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?:\s*%)?)"
    rf"|(?P<sign>{_KEYWORD}|[=!<>]=|<>|[-+*/(),=<>])"
    rf"|(?P<name>[^\W\d]{_LETTER}*(?:(?: +(?!{_KEYWORD})|\.){_LETTER}+)*)|(?P<backticked>(?:`[^`]*`)+)"
    r"""|(?P<text>(?:'[^']*')+|(?:"[^"]*")+)|(?P<other>\S)"""
)


def write_name(name: str) -> str:
    """A column's name as a condition must spell it.

    >>> write_name("loan amount"), write_name("days in arrears")
    ('loan amount', '`days in arrears`')
    """
    token = _TOKEN.match(name)
    return name if token and token["name"] == name else "`" + name.replace("`", "``") + "`"


@lru_cache(maxsize=256)
def parse(text: str) -> Condition:
    if len(text) > MAX_LENGTH:
        raise InputError(f"A condition may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    try:
        return _Parser(text).whole()
    except _UnreadableError as error:
        raise InputError(f"Cannot read the condition {quoted(text, 200)}: {error}.") from None
    except ArithmeticError:
        raise InputError(f"The condition {quoted(text, 200)} divides by zero or overflows.") from None


class _UnreadableError(Exception):
    pass


@dataclass(frozen=True)
class _Text:
    text: str


_Part = Condition | Expression | _Text | bool


class _Parser:
    """Recursive descent, from the loosest operator to the tightest."""

    def __init__(self, text: str) -> None:
        self.tokens = list(_TOKEN.finditer(text))[::-1]
        self.operators = self.depth = 0

    def whole(self) -> Condition:
        found = self.either()
        if self.tokens:
            raise self.unexpected()
        return _as_condition(found)

    def take(self, *signs: str) -> str | None:
        if not self.tokens or (self.tokens[-1]["sign"] or "").lower() not in signs:
            return None
        return self.tokens.pop().group().lower()

    def need(self, *signs: str) -> None:
        if not self.take(*signs):
            raise self.unexpected()

    def operator(self, *signs: str) -> str | None:
        sign = self.take(*signs)
        self.operators += bool(sign)
        if self.operators > MAX_OPERATORS:
            raise _UnreadableError(f"it has over {MAX_OPERATORS} operators. List values with in (...)")
        return sign

    def unexpected(self) -> _UnreadableError:
        what = f"{quoted(self.tokens[-1].group())} is out of place" if self.tokens else "it ends too soon"
        return _UnreadableError(
            f"{what}. Use = != < <= > >=, in (...), is missing, and, or, not, + - * / and brackets, as in "
            "status != 'open' and amount > 0. Put 'quotes' round text, and `backticks` round a name with other "
            "characters or with one of those words"
        )

    def either(self) -> _Part:
        parts = [self.both()]
        while self.operator("or"):
            parts.append(self.both())
        return parts[0] if len(parts) == 1 else _any([_as_condition(part) for part in parts])

    def both(self) -> _Part:
        parts = [self.negation()]
        while self.operator("and"):
            parts.append(self.negation())
        return parts[0] if len(parts) == 1 else All(tuple(map(_as_condition, parts)))

    def negation(self) -> _Part:
        return Not(_as_condition(self.negation())) if self.operator("not") else self.test()

    def test(self) -> _Part:
        left, found = self.sum(), list[Condition]()
        while symbol := self.operator(*COMPARISONS, "==", "!=", "<>"):
            found.append(_compared(symbol, left, left := self.sum()))
        if found:
            return found[0] if len(found) == 1 else All(tuple(found))
        stated, negated = self.operator("is"), self.take("not")
        test: Condition
        if stated:
            self.need("missing", "null")
            test = Missing(_as_column(left, "is missing"))
        elif self.operator("between"):
            low = _compared(">=", left, self.sum())
            self.need("and")
            test = All((low, _compared("<=", left, self.sum())))
        elif self.operator("in"):
            test = _among(_as_column(left, "in"), self.listed())
        elif negated:
            raise self.unexpected()
        else:
            return left
        return Not(test) if negated else test

    def listed(self) -> list[_Part]:
        self.need("(")
        values = [self.signed()]
        while self.take(","):
            values.append(self.signed())
        self.need(")")
        return values

    def sum(self) -> _Part:
        return self.chain(self.product, "+", "-")

    def product(self) -> _Part:
        return self.chain(self.signed, "*", "/")

    def chain(self, operand: Callable[[], _Part], *signs: str) -> _Part:
        left = operand()
        while sign := self.operator(*signs):
            left = expression.combine(sign, _as_number(left), _as_number(operand()))
        return left

    def signed(self) -> _Part:
        sign = self.take("-", "+")
        return expression.combine("*", float(f"{sign}1"), _as_number(self.value())) if sign else self.value()

    def value(self) -> _Part:
        if self.take("("):
            self.depth += 1
            if self.depth > MAX_DEPTH:
                raise _UnreadableError(f"its brackets are over {MAX_DEPTH} deep")
            inner = self.either()
            self.need(")")
            self.depth -= 1
            return inner
        if truth := self.take("true", "false"):
            return truth == "true"
        if not self.tokens or (kind := self.tokens[-1].lastgroup) in ("sign", "other"):
            raise self.unexpected()
        word = self.tokens.pop().group()
        if kind == "number":
            return number(word, "A number in a condition")
        if kind == "date" and not days_in(word):
            raise _UnreadableError(f"{word} is no date")
        plain = word[1:-1].replace(word[0] * 2, word[0]) if kind in ("text", "backticked") else word
        if kind in ("text", "date"):
            return _Text(plain)
        if not plain.strip():
            raise _UnreadableError("a name is empty")
        return plain


def _any(parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else Not(All(tuple(map(Not, parts))))


def _as_condition(part: _Part) -> Condition:
    if isinstance(part, str):
        return Not(Comparison("=", part, 0.0))
    if not isinstance(part, Condition):
        raise _UnreadableError("each part must test a column, as in amount > 0")
    return part


def _as_number(part: _Part) -> Expression:
    if not isinstance(part, float | str | Operation):
        raise _UnreadableError(
            "text and dates can only be compared with a column, and arithmetic takes numbers and columns. "
            "A column's name goes in `backticks`, not quotes"
        )
    return part


def _as_column(part: _Part, test: str) -> str:
    if not isinstance(part, str):
        raise _UnreadableError(f"{quoted(test)} must follow a column's name, which goes in `backticks`, not quotes")
    return part


def _compared(symbol: str, left: _Part, right: _Part) -> Condition:
    if symbol in ("!=", "<>"):
        return Not(_compared("=", left, right))
    symbol = symbol.replace("==", "=")
    if isinstance(right, str) and not isinstance(left, str):
        symbol, left, right = _MIRRORED[symbol], right, left
    if symbol == "=" and isinstance(left, str) and isinstance(right, float | _Text | bool):
        return _among(left, [right])
    if isinstance(left, str) and isinstance(right, _Text):
        if not (days := days_in(right.text)):
            raise _UnreadableError(
                f"{symbol} takes a number, or a date like 2024-07-15, 2024-07 or 2024-Q3, and not "
                f"{quoted(right.text)}. List labels with in (...)"
            )
        return DateComparison(symbol, left, days[symbol in ("<=", ">")])
    found = Comparison(symbol, _as_number(left), _as_number(right))
    if not columns_in(found):
        raise _UnreadableError("each comparison must name a column")
    return found


def _among(column: str, values: list[_Part]) -> Condition:
    tests: list[Condition] = []
    labels, numbers = [], []
    for value in dict.fromkeys(values):
        if isinstance(value, bool):
            tests.append(Comparison("=", column, float(value)))
        elif isinstance(value, float):
            numbers.append(value)
        elif not isinstance(value, _Text):
            raise _UnreadableError("in (...) lists numbers, dates, or text in 'quotes'")
        elif days := days_in(value.text):
            tests.append(All((DateComparison(">=", column, days[0]), DateComparison("<=", column, days[1]))))
        else:
            labels.append(value.text)
    tests += [AmongLabels(column, tuple(labels))] if labels else []
    return _any([*tests, AmongNumbers(column, tuple(numbers))] if numbers else tests)
