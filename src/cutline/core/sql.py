"""SQL as text: arithmetic that builds it, and names, strings and numbers that each database reads as meant."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction
from itertools import groupby
from typing import Literal

from cutline.core.errors import InputError
from cutline.core.parsing import quoted

Dialect = Literal["standard", "duckdb", "sqlite", "spark"]
MAX_LENGTH = 1_000_000

_OR, _AND, _COMPARISON, _SUM, _PRODUCT, _ATOM = range(6)
# The words that DuckDB, SQLite or Spark refuses as a column's bare name, or takes for something else.
_KEYWORDS = frozenset(
    """add all alter analyse analyze and anti any array as asc asof asymmetric at authorization autoincrement between
    binary both by case cast check collate collation column commit concurrently constraint create cross current_catalog
    current_date current_path current_role current_schema current_time current_timestamp current_user default deferrable
    delete desc describe distinct do drop else end escape except exists false fetch for foreign freeze from full glob
    group grouping__id having ilike in index initially inner insert intersect interval into is isnull join lambda
    lateral leading left like limit localtime localtimestamp natural not nothing notnull null offset oid on only or
    order outer overlaps pivot pivot_longer pivot_wider placing positional primary qualify raise references returning
    right rowid select semi session_user set show similar some summarize symmetric table tablesample then to trailing
    transaction true union unique unpack unpivot update user using values variadic verbose when where window
    with""".split()  # noqa: SIM905
)


def _operator(symbol: str, level: int, *, swap: bool = False) -> Callable[["Sql", "Sql | float"], "Sql"]:
    def work(self: "Sql", other: "Sql | float") -> "Sql":
        if not isinstance(other, Sql) and other == _NEUTRAL.get(symbol) and not (swap and symbol in "-/"):
            return self
        left, right = (sql(other), self) if swap else (self, sql(other))
        # Floating-point sums depend on their order, so a right-hand side of the same level keeps its brackets.
        return Sql(f"{left.within(level)} {symbol} {right.within(level + (level > _AND))}", level)

    return work


_NEUTRAL = {"+": 0, "-": 0, "*": 1, "/": 1, "AND": True, "OR": False}


@dataclass(frozen=True, eq=False)
class Sql:
    """An expression. `level` says how tightly its outermost operator binds."""

    text: str
    level: int = _ATOM
    __array_ufunc__ = None

    def __post_init__(self) -> None:
        if len(self.text) > MAX_LENGTH:
            raise InputError("This rule is too long to write as SQL. Make its payoff's terms columns of the table.")

    def within(self, level: int) -> str:
        return self.text if self.level >= level else f"({self.text})"

    __add__, __radd__ = _operator("+", _SUM), _operator("+", _SUM, swap=True)
    __sub__, __rsub__ = _operator("-", _SUM), _operator("-", _SUM, swap=True)
    __mul__, __rmul__ = _operator("*", _PRODUCT), _operator("*", _PRODUCT, swap=True)
    __truediv__, __rtruediv__ = _operator("/", _PRODUCT), _operator("/", _PRODUCT, swap=True)
    __lt__, __le__ = _operator("<", _COMPARISON), _operator("<=", _COMPARISON)
    __gt__, __ge__ = _operator(">", _COMPARISON), _operator(">=", _COMPARISON)
    equals, __ne__ = _operator("=", _COMPARISON), _operator("<>", _COMPARISON)  # type: ignore[assignment]
    __and__, __rand__ = _operator("AND", _AND), _operator("AND", _AND, swap=True)
    __or__, __ror__ = _operator("OR", _OR), _operator("OR", _OR, swap=True)

    def __pow__(self, other: "Sql | float") -> "Sql":
        return call("POWER", self, other)

    def __rpow__(self, other: float) -> "Sql":
        return call("POWER", other, self)

    def floor(self) -> "Sql":
        return call("FLOOR", self)

    def log(self) -> "Sql":
        return call("LN", self)

    def clip(self, low: float, high: float | None) -> "Sql":
        above = "" if high is None else f" WHEN {(self > high).text} THEN {number(high)}"
        return Sql(f"CASE WHEN {(self < low).text} THEN {number(low)}{above} ELSE {self.text} END")


def sql(value: Sql | float | None) -> Sql:
    if isinstance(value, Sql):
        return value
    if value is None or isinstance(value, bool):
        return Sql("NULL") if value is None else Sql(f"1 = {value:d}", _COMPARISON)
    return Sql(number(float(value)))


def call(function: str, *arguments: Sql | float) -> Sql:
    return Sql(f"{function}({', '.join(sql(each).text for each in arguments)})")


def number(value: float) -> str:
    """A double. Without an exponent it would be a decimal or an integer, which have their own arithmetic.

    >>> number(0.25), number(620), number(1e-7)
    ('0.25e0', '620e0', '1e-07')
    """
    value = min(max(float(value), -1e308), 1e308)
    text = repr(value)
    # SQLite rounds twice as it reads a number, so one that lies near halfway between two doubles needs more digits.
    if abs(Fraction(text) - Fraction(value)) > Fraction(math.ulp(math.nextafter(value, 0))) * Fraction(49, 100):
        text = f"{value:.18g}"
    return text if "e" in text else text.removesuffix(".0") + "e0"


@dataclass
class Speller:
    """Spells the user's names and text for one dialect. The standard one serves all three where it can."""

    dialect: Dialect
    quotes_names: bool = False
    """Whether a name has gone into double quotes, which Spark takes for a string."""
    doubles_quotes: bool = False
    """Whether a string holds a doubled apostrophe, which Spark 4.0 drops."""

    def name(self, name: str) -> Sql:
        if re.search(r"[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", name) or (
            self.dialect in ("standard", "spark") and "${" in name
        ):
            raise InputError(f"The name {quoted(name)} cannot be written safely in SQL. Rename the column.")
        if self.dialect == "standard":
            if re.fullmatch("[A-Za-z][A-Za-z0-9_]*", name) and name.lower() not in _KEYWORDS:
                return Sql(name)
            self.quotes_names = True
        mark = "`" if self.dialect in ("sqlite", "spark") else '"'  # SQLite takes an unknown "name" for a string
        return Sql(mark + name.replace(mark, mark * 2) + mark)

    def string(self, text: str) -> Sql:
        """In pieces, since Spark gives a meaning of its own to a backslash and to ${name}."""
        runs = groupby(text, lambda letter: letter.isprintable() and letter not in "\\'$")
        pieces = [
            piece for plain, run in runs for piece in ([f"'{''.join(run)}'"] if plain else map(self._letter, run))
        ]
        return Sql(f"({' || '.join(pieces)})" if len(pieces) > 1 else "".join(pieces) or "''")

    def _letter(self, letter: str) -> str:
        if self.dialect in ("duckdb", "sqlite") and letter.isprintable():
            return "'" + letter.replace("'", "''") + "'"
        if self.dialect == "spark" and ord(letter) > 255:  # which its CHR would wrap round
            return f"DECODE(UNHEX('{letter.encode().hex()}'), 'UTF-8')"
        if self.dialect != "standard":
            return f"{'CHAR' if self.dialect == 'sqlite' else 'CHR'}({ord(letter)})"
        if not letter.isprintable() and letter not in "\t\n\xa0":
            raise InputError(
                f"Standard SQL cannot spell {quoted(letter)}, which the rule has in a label. Name the dialect "
                "(--dialect): duckdb, sqlite or spark."
            )
        self.doubles_quotes |= letter == "'"
        return {"'": "''''", "\\": r"SUBSTR('\\', 1, 1)"}.get(letter, f"'{letter}'")
