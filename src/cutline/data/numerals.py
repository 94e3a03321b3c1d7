"""Numbers written as text. The grammar is a pair of Polars expressions, so it runs eagerly or lazily."""

from collections.abc import Sequence

import polars as pl

from cutline.core.arrays import Floats
from cutline.data import faults
from cutline.data.column import Column
from cutline.data.distinct import MISSING

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|zł|Kč)"
_MARKED = r"[.,][0-9]"
_EITHER_WAY = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"


def plain(text: pl.Expr, mark: str) -> pl.Expr:
    """The number in text that has only a sign, digits, the decimal mark and an exponent; otherwise null."""
    if mark == ",":
        pointless = ~text.str.contains(".", literal=True)
        text = pl.when(pointless).then(text.str.replace(",", ".", literal=True))
    return text.cast(pl.Float64, strict=False)


def dressed(text: pl.Expr, mark: str) -> pl.Expr:
    """The number in text that may also have spaces, thousands, a currency, a percent sign or brackets.

    NaN where the text says that the value is missing, and null where it is no number.
    """
    between = rf"[{',' if mark == '.' else '.'}'\u2019\s]"
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{between}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    text = text.str.strip_chars()
    bare = (
        text.str.replace("\u2212", "-", literal=True)
        .str.replace(rf"^([-+(]?)\s*{_CURRENCY}\s*|\s*{_CURRENCY}(\)?)$", "${1}${2}")
        .str.replace(r"^\(\s*(.*?)\s*\)(%?)$|^([0-9].*)-$", "-${1}${2}${3}")
    )
    valid = bare.str.contains(rf"^[-+]?(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+|\s*%)?$")
    # Moving the exponent, unlike dividing by 100, gives the nearest double.
    digits = bare.str.replace_all(between, "").str.replace("%", "e-2", literal=True)
    return (
        pl.when(text.str.to_lowercase().is_in([*MISSING, "none"]))
        .then(float("nan"))
        .when(valid)
        .then(digits.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False))
        .otherwise(plain(text, mark))
    )


def shown_mark(text: pl.Series) -> str | None:
    """The decimal mark, by the first number that can be read in only one way."""
    marked = text.filter(text.str.contains(_MARKED))
    telling = marked.filter(~marked.str.contains(_EITHER_WAY)).head(1)
    if telling.is_empty():
        return None
    marks = [c for c in telling.str.extract(r"([.,]?[0-9].*[0-9]|[.,][0-9])")[0] if c in ".,"]
    return marks[-1] if marks.count(marks[-1]) == 1 else {".": ",", ",": "."}[marks[-1]]


def settle_mark(texts: Sequence[tuple[Column, pl.Series]], point_is_usual: bool) -> str:
    """The one decimal mark of these columns. Refuses if it matters and nothing shows which it is."""
    for rows in (100, None):
        for _, text in texts:
            if mark := shown_mark(text[:rows]):
                return mark
    for column, text in texts:
        doubtful = text.str.contains(r",[0-9]" if point_is_usual else _MARKED).arg_true()
        if len(doubtful):
            raise faults.unsettled_mark(column.title, column.place(doubtful[0]), text[doubtful[0]])
    return "."


def try_parse(text: pl.Series, mark: str) -> pl.Series:
    """As `dressed`, but only the cells that are not plain pay for the full grammar."""
    found = _run(text, plain(pl.first(), mark))
    if found.has_nulls():
        rest = found.is_null().arg_true()
        found = found.scatter(rest, _run(text.gather(rest).fill_null(""), dressed(pl.first(), mark)))
    return found


def parse(column: Column, text: pl.Series, mark: str) -> Floats:
    found = try_parse(text, mark)
    if found.has_nulls():
        row = found.is_null().arg_true()[0]
        other_way = not try_parse(text[row : row + 1], "," if mark == "." else ".").has_nulls()
        raise faults.not_numbers(
            column.title, column.name, found.null_count(), column.place(row), text[row], mark * other_way
        )
    return found.to_numpy()


def _run(text: pl.Series, expression: pl.Expr) -> pl.Series:
    return text.to_frame().lazy().select(expression).collect(engine="streaming").to_series()
