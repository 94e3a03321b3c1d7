"""Arithmetic on columns: parsed once, then applied alike to arrays and to an engine's expressions."""

import ast
import math
import operator
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from cutline.core import instalments
from cutline.core.arrays import Floats, row_by_row
from cutline.core.errors import InputError
from cutline.core.parsing import number, quoted

MAX_LENGTH = 2_000
MAX_DEPTH = 100

Functions = Mapping[str, Callable[..., Any]]
_EXTREMES: Functions = {"min": np.minimum, "max": np.maximum}
ON_ARRAYS: Functions = {**_EXTREMES, **instalments.ON_ARRAYS.functions}

_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
}
_SYMBOLS = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}
_BARE_NAME = r"[^\W\d][\w\u0300-\u036f]*(?:(?: +|\.)[\w\u0300-\u036f]+)*"
_TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?\s*%?)"
    r"|(?P<function>(?i:min|max|repaid|defaulted))(?=\s*\()"
    rf"|(?P<name>{_BARE_NAME})|(?P<quoted>`[^`]+`|\"[^\"]+\"|'[^']+')"
    r"|(?P<sign>[-+*/(),])|(?P<space>\s+)|(?P<other>.)"
)


@dataclass(frozen=True)
class Operation:
    symbol: str
    left: "Expression"
    right: "Expression"


@dataclass(frozen=True)
class Call:
    """One of the formulas of an instalment loan."""

    name: str
    arguments: tuple["Expression", ...]


Expression = float | str | Operation | Call  # a number, a column's name, or something worked out from expressions


@lru_cache(maxsize=256)
def parse(text: str) -> Expression:
    """Read numbers, columns, + - * /, brackets, min and max. Backticks go round a name with odd characters."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"A payoff expression may have {MAX_LENGTH:,} characters; this has {len(text):,}.")
    leaves: list[Expression] = []

    def plain(token: re.Match[str]) -> str:
        """Leaves become placeholders, so that Python's own rules for names and numbers never apply."""
        kind, word = token.lastgroup, token.group()
        if kind == "other":
            raise SyntaxError
        if kind in ("function", "sign", "space"):
            return " " if kind == "space" else word.lower()
        leaves.append(number(word, "A payoff") if kind == "number" else word[1:-1] if kind == "quoted" else word)
        return f" _{len(leaves) - 1} "

    try:
        return _build(ast.parse(_TOKEN.sub(plain, text).strip(), mode="eval").body, leaves, 0)
    except (SyntaxError, RecursionError, MemoryError):
        raise InputError(
            f"Cannot read the payoff expression {quoted(text)}. Use numbers, column names, + - * /, min, max "
            f"and brackets (at most {MAX_DEPTH} deep), as in -0.6*balance. "
            "Put `backticks` round a name with other characters."
        ) from None
    except ArithmeticError:
        raise InputError(f"The payoff expression {quoted(text)} divides by zero or overflows.") from None


def _build(node: ast.expr, leaves: list[Expression], depth: int) -> Expression:
    def inner(child: ast.expr) -> Expression:
        return _build(child, leaves, depth + 1)

    if depth > MAX_DEPTH:
        raise RecursionError
    match node:
        case ast.Name(id=name) if name.startswith("_"):
            return leaves[int(name[1:])]
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
            return combine("*", -1.0 if isinstance(sign, ast.USub) else 1.0, inner(operand))
        case ast.BinOp(left=left, op=op, right=right) if type(op) in _SYMBOLS:
            return combine(_SYMBOLS[type(op)], inner(left), inner(right))
        case ast.Call(func=ast.Name(id=name), args=[_, _, *_] as args, keywords=[]) if name in _EXTREMES:
            return reduce(lambda a, b: combine(name, a, b), map(inner, args))
        case ast.Call(func=ast.Name(id=name), args=args, keywords=[]) if name in instalments.PARAMETERS:
            if len(args) == len(instalments.PARAMETERS[name]):
                return _settled(Call(name, tuple(map(inner, args))))
    raise SyntaxError


def combine(symbol: str, left: Expression, right: Expression) -> Expression:
    if symbol == "/" and right == 0:
        raise ZeroDivisionError
    return _settled(Operation(symbol, left, right))


def _settled(expression: Operation | Call) -> Expression:
    """Its value, if it uses no column."""
    if columns_in(expression):
        return expression
    value = apply(expression, {})
    if value is None or not math.isfinite(value):
        raise OverflowError
    return float(value)


def apply(expression: Expression, columns: Mapping[str, Any], functions: Functions = ON_ARRAYS) -> Any:
    """The expression's value, given anything that does arithmetic for each column."""
    if isinstance(expression, Operation):
        work = functions.get(expression.symbol) or _OPERATORS[expression.symbol]
        return work(apply(expression.left, columns, functions), apply(expression.right, columns, functions))
    if isinstance(expression, Call):
        return functions[expression.name](*(apply(each, columns, functions) for each in expression.arguments))
    return columns[expression] if isinstance(expression, str) else expression


def on_rows(expression: Expression, columns: Mapping[str, Floats]) -> Floats:
    """As `apply`, for arrays and an expression that names a column. It warns of nothing."""
    if isinstance(expression, str):
        return columns[expression]
    return row_by_row(lambda **own: apply(expression, own), {name: columns[name] for name in columns_in(expression)})


def columns_in(expression: Expression) -> tuple[str, ...]:
    if isinstance(expression, Operation):
        return tuple(dict.fromkeys(columns_in(expression.left) + columns_in(expression.right)))
    if isinstance(expression, Call):
        return tuple(dict.fromkeys(name for each in expression.arguments for name in columns_in(each)))
    return (expression,) if isinstance(expression, str) else ()


def factor(expression: Expression) -> tuple[float, Expression | None]:
    """Split off the constant multiple, so that `-0.5*balance` and `0.15*balance` share one column of sums."""
    if isinstance(expression, float):
        return expression, None
    if not isinstance(expression, Operation) or expression.symbol not in "*/":
        return 1.0, expression
    (a, left), (b, right) = factor(expression.left), factor(expression.right)
    if expression.symbol == "/":
        return (a / b, left) if right is None and b else (1.0, expression)
    if left is None or right is None:
        return a * b, (right if left is None else left) if a * b else None
    return a * b, Operation("*", left, right)


def write(expression: Expression) -> str:
    """Text that parses back to the same expression."""
    if isinstance(expression, float):
        return repr(expression).removesuffix(".0")
    if isinstance(expression, str):
        mark = '"' if "`" in expression else "`"
        return expression if re.fullmatch(_BARE_NAME, expression) else mark + expression + mark
    if isinstance(expression, Call):
        return f"{expression.name}({', '.join(map(write, expression.arguments))})"
    left, right = write(expression.left), write(expression.right)
    if expression.symbol in _EXTREMES:
        return f"{expression.symbol}({left}, {right})"
    return f"({left} {expression.symbol} {right})"
