"""Numbers written as text. The grammar is a pair of Polars expressions, to run eagerly or lazily."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from cutline.core.arrays import Floats
from cutline.data import faults
from cutline.data.column import Column
from cutline.data.distinct import MISSING

_CURRENCY = r"(?:[A-Z]{0,2}\p{Sc}|USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|zł|Kč)"
_SAME_CURRENCY = [
    set(pair.split()) for pair in ("€ EUR", "£ GBP", "$ USD", "US$ USD", "₹ INR", "R$ BRL", "zł PLN", "Kč CZK")
]
_OTHER = {".": ",", ",": "."}
_MARKED = r"[.,][0-9]"
_EITHER_WAY = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
_UNDER_A_THOUSAND = r"^[^0-9]*$|^[^0-9.,]*[0-9]{1,3}[^0-9]*$"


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
    between = rf"[{_OTHER[mark]}'\u2019\s]"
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


def shown_mark(texts: Iterable[str | None]) -> str | None:
    """The decimal mark, by the first of these numbers that can be read in only one way."""
    for text in texts:
        if text and (number := re.search(_MARKED, text)) and not re.match(_EITHER_WAY, text):
            marks = re.findall("[.,](?=[0-9])", text[number.start() :])
            return marks[-1] if marks.count(marks[-1]) == 1 else _OTHER[marks[-1]]
    return None


def found_mark(texts: Sequence[tuple[Column, pl.Series]]) -> str | None:
    """The decimal mark of these columns, if any of their numbers shows it."""
    written = [_written(column, text) for column, text in texts]
    if mark := shown_mark(cell for text in written for cell in text[:100]):
        return mark
    marked = [text.filter(text.str.contains(_MARKED)) for text in written]
    return shown_mark(cell for text in marked for cell in text.filter(~text.str.contains(_EITHER_WAY)))


def settle_mark(texts: Sequence[tuple[Column, pl.Series]], point_is_usual: bool) -> str:
    """The one decimal mark of these columns. Refuses if it matters and nothing shows which it is."""
    if mark := found_mark(texts):
        return mark
    for column, text in texts:
        written = _written(column, text)
        doubtful = written.str.contains(_MARKED).arg_true()
        if len(doubtful) and point_is_usual and not _like_thousands(written):
            doubtful = written.str.contains(",[0-9]").arg_true()
        if len(doubtful):
            raise faults.unsettled_mark(column.title, column.place(doubtful[0]), text[doubtful[0]])
    return "."


def _like_thousands(text: pl.Series) -> bool:
    """Whether numbers such as 7.888 stand among ones such as 950, and none is too long to go without a mark.

    Three fixed decimals would be on every number, and a varying count of them would have settled the mark.
    """
    short, long = (text.str.contains(rf"^[^0-9.,]*[1-9][0-9]{{{more}}}[^0-9.,%]*$").any() for more in ("0,2", "4,"))
    return short and not long


def may_be_thousands(text: pl.Series) -> bool:
    """Whether each cell is a number such as 7.888, or a whole one under 1,000, or no number."""
    return bool((text.str.contains(_EITHER_WAY) | text.str.contains(_UNDER_A_THOUSAND)).all())


def check_thousands(column: Column, text: pl.Series, mark: str) -> None:
    """Refuse amounts such as 7.888 and 950, although another column has that mark before its decimals."""
    marked = text.str.contains(mark, literal=True)
    if marked.any() and may_be_thousands(text) and _like_thousands(text):
        doubtful = (marked & text.str.contains(_EITHER_WAY)).arg_true()
        if len(doubtful):
            raise faults.thousands_or_decimals(column.name, column.place(doubtful[0]), text[doubtful[0]], mark)


def try_parse(text: pl.Series, mark: str) -> pl.Series:
    return _parsed(text, mark)[0]


def _parsed(text: pl.Series, mark: str) -> tuple[pl.Series, pl.Series]:
    """As `dressed`, but only the cells that are not plain pay for the full grammar. Also gives their rows."""
    found = _run(text, plain(pl.first(), mark))
    rest = found.is_null().arg_true()
    if len(rest):
        found = found.scatter(rest, _run(text.gather(rest).fill_null(""), dressed(pl.first(), mark)))
    return found, rest


def parse(column: Column, text: pl.Series, mark: str, currencies: dict[str, str]) -> Floats:
    """The column's numbers. `currencies` holds, by name, the currency that each column has shown so far."""
    found, unplain = _parsed(text, mark)
    if column.mixed and mark == ",":
        stored = _stored(text)
        if len(doubtful := (stored.is_not_null() & text.str.contains(_EITHER_WAY)).arg_true()):
            raise faults.number_or_text(column.title, column.place(doubtful[0]), text[doubtful[0]])
        found = stored.zip_with(stored.is_not_null(), found)
    if found.has_nulls():
        row = found.is_null().arg_true()[0]
        other_way = not try_parse(text[row : row + 1], _OTHER[mark]).has_nulls()
        raise faults.not_numbers(
            column.title, column.name, found.null_count(), column.place(row), text[row], mark * other_way
        )
    if len(unplain):
        _check_currency(column, text, unplain, currencies)
    return found.to_numpy()


def _check_currency(column: Column, text: pl.Series, rows: pl.Series, currencies: dict[str, str]) -> None:
    signs = _run(text.gather(rows), pl.first().str.extract(_CURRENCY, 0).str.strip_suffix("."))
    for sign in signs.drop_nulls().unique(maintain_order=True):
        first = currencies.setdefault(column.name, sign)
        if first != sign and {first, sign} not in _SAME_CURRENCY:
            raise faults.mixed_currencies(column.title, first, sign, column.place(rows[(signs == sign).arg_true()[0]]))


def _written(column: Column, text: pl.Series) -> pl.Series:
    """The cells that surely began as text."""
    return text.set(_stored(text).is_not_null(), None) if column.mixed else text


def _stored(text: pl.Series) -> pl.Series:
    """The cells that may have been true numbers before they became text."""
    return text.cast(pl.Float64, strict=False)


def _run(text: pl.Series, expression: pl.Expr) -> pl.Series:
    return text.to_frame().lazy().select(expression).collect(engine="streaming").to_series()
