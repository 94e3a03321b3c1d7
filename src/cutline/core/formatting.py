"""Numbers as readers should see them, with no more digits than they carry."""

import math
from collections.abc import Callable, Iterable, Sequence
from decimal import ROUND_FLOOR, Context
from itertools import pairwise
from typing import Any

from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT, VOLUME, Metric

Style = Callable[[float | None], str]
UNDEFINED = "n/a"
_POINTS = " points"


def significant(value: float | None, digits: int = 3) -> str:
    """So many significant digits, without an exponent unless the number is tiny.

    >>> significant(0.023456), significant(1234.5), significant(2.0)
    ('0.0235', '1,234', '2')
    """
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if abs(value) < 1e-6:
        return f"{value + 0.0:.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def money(value: float | None) -> str:
    """An amount in the data's own currency.

    >>> money(92_345_678), money(-10210), money(1.256)
    ('92.3M', '-10,210', '1.26')
    """
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M")):
        if value is not None and abs(value) >= size * 0.9995:
            return f"{value / size:,.{2 if abs(value) < 10 * size else 1}f}{unit}"
    return f"{value / 1e3:,.0f}k" if value is not None and abs(value) >= 1e5 else significant(value)


def count(value: float | None) -> str:
    return significant(value, 2)


def rough_count(value: float | None) -> str:
    """A forecast of a count, to two digits."""
    return count(value and float(f"{value:.2g}"))


def percent(value: float | None) -> str:
    """A share to a tenth of a percent, or finer where that would keep under two digits of its gap to none or all.

    >>> percent(0.495), percent(0.00042), percent(0.9968), percent(0.9999999), percent(1)
    ('49.5%', '0.042%', '99.68%', '>99.999%', '100%')
    """
    if value is None or not math.isfinite(value):
        return UNDEFINED
    margin = 100 * min(abs(value), abs(1 - value))
    if margin < 1e-9:
        return f"{abs(100 * value):.0f}%"
    if 0.99999 < value < 1:
        return ">99.999%"
    return f"{100 * value:.{min(8, max(1, 1 - math.floor(math.log10(margin) + 1e-9)))}f}%"


def fraction(share: float) -> str:
    """A share, also as a fraction if it is a simple one.

    >>> fraction(5 / 55)
    '1/11 (9.1%)'
    """
    simple = next((n for n in range(2, 101) if abs(share * n - round(share * n)) < 1e-12), None)
    return f"{round(share * simple)}/{simple} ({percent(share)})" if simple and share < 1 else percent(share)


def decimal(value: float | None) -> str:
    """A figure between -1 and 1, such as an AUC."""
    return UNDEFINED if value is None or not math.isfinite(value) else f"{round(value, 3) + 0.0:.3f}"


def score(value: float | None, digits: int = 6) -> str:
    """A cutoff, rounded down so that typing it back keeps its own rows on the upper side.

    >>> score(0.12345678), score(0.12345678, 7), score(540.0)
    ('0.123456', '0.1234567', '540')
    """
    if value is None:
        return "none"
    rounded = Context(prec=digits, rounding=ROUND_FLOOR).create_decimal(repr(float(value) + 0.0))
    return f"{rounded.normalize():{'f' if abs(value) >= 1e-6 else 'g'}}" if rounded.is_finite() else UNDEFINED


def points(value: float | None) -> str:
    """A difference between two shares.

    >>> points(0.02), points(-0.00042)
    ('2.0 points', '-0.042 points')
    """
    return percent(value).replace("%", _POINTS)


def difference(style: Style) -> Style:
    """The style for a difference between two figures of this style."""
    return points if style is percent else style


def signed(style: Style) -> Style:
    """The same, with a plus sign on a gain."""
    return lambda value: ("+" if value is not None and value > 0 else "") + difference(style)(value)


def style_of(metric: Metric) -> Style:
    return (
        money
        if metric in (PROFIT, VOLUME)
        else percent
        if metric.percent
        else decimal
        if metric.bounds[1] == 1
        else significant
    )


def span(estimate: Estimate, style: Style) -> str:
    """The interval alone, or nothing if there is none. Large ends keep only the digits that its width warrants.

    >>> span(Estimate(88742, 84909, 92576), money), span(Estimate(131, 93.4, 169), money)
    ('84,900 to 92,600', '93 to 169')
    """
    if estimate.low is None:
        return ""
    if estimate.high is not None and (width := estimate.high - estimate.low) >= 50:
        places = 1 - math.floor(math.log10(width / 5))
        return " to ".join(style(round(end, places) or end) for end in (estimate.low, estimate.high))
    return (
        f"{style(estimate.low)} to {style(estimate.high)}".replace(_POINTS, "")
        if estimate.high is not None
        else f"{style(estimate.low)} or more"
    )


def with_span(estimate: Estimate, style: Style, unit: str | None = None) -> str:
    ends = span(estimate, style) if estimate.low != estimate.high else ""
    value = f"{style(estimate.value)} {unit}" if unit and estimate.value is not None else style(estimate.value)
    return f"{value} ({ends})" if ends else value


def series(words: Iterable[str], most: int = 6) -> str:
    """Words as a sentence lists them.

    >>> series(["a", "b", "c"])
    'a, b and c'
    """
    items = list(words)
    if len(items) > most:
        items[most - 1 :] = [f"{len(items) - most + 1} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]] if len(items) > 2 else items)


def ranges(edges: Sequence[float], levels: Sequence[str] | None = None) -> list[str]:
    """The names of the bins that ascending edges make, among numbers or among the positions of a rating's levels.

    >>> ranges([0.05, 0.2])
    ['under 0.05', '0.05 to under 0.2', '0.2 and over']
    >>> ranges([3], ["Low", "Medium", "High"])
    ['Low to Medium', 'High']
    """
    if levels:
        starts = [0, *(math.ceil(max(edge, 1)) - 1 for edge in edges), len(levels)]
        held = [levels[start:stop] for start, stop in pairwise(starts)]
        return [" to ".join(dict.fromkeys([own[0], own[-1]])) if own else "no level" for own in held]
    ends = [significant(edge, 6) for edge in edges]
    inner = [f"{low} to under {high}" for low, high in pairwise(ends)]
    return [f"under {ends[0]}", *inner, f"{ends[-1]} and over"] if ends else ["all"]


def capital(text: str) -> str:
    """For the start of a sentence. Unlike `str.capitalize`, it leaves the other letters as they are."""
    return text[:1].upper() + text[1:]


def plural(number: float, noun: str) -> str:
    return f"{count(number)} {noun}{'' if number == 1 else 's'}"


def percent_tick(value: Any) -> str:
    return f"{round(100 * value, 8) + 0.0:g}%"


def tick(value: Any) -> str:
    """A tick's value.

    >>> tick(2.5e6), tick(40_000), tick(0.1 + 0.2)
    ('2.5M', '40k', '0.3')
    """
    for size, unit in ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k")):
        if abs(value) >= size:
            return f"{value / size:.6g}{unit}"
    return significant(round(value, 12), 6)


def p_value(value: float | None) -> str:
    return UNDEFINED if value is None else "<0.001" if value < 0.001 else f"{value:.3f}"


def fine_decimal(value: float | None) -> str:
    """A small figure, such as a Brier score."""
    return f"{round(value, 4):.4f}" if value is not None and abs(value) > 0.002 else significant(value, 2)
