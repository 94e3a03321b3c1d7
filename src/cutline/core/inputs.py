"""A model's input columns, and how a condition spells a part of one."""

import numpy as np

from cutline.core.arrays import Floats, Ints
from cutline.core.condition import write_name
from cutline.core.errors import InputError
from cutline.core.privacy import APART
from cutline.core.round_numbers import roundest
from cutline.core.rows import MISSING_GROUP, Grouping

MOST_INPUTS = 200
MOST_LABELS = 10_000
_SLACK = 0.15  # of a bin's share of the rows: how far an edge may move to be rounder

InputColumn = Floats | Grouping
"""Numbers, with NaN for what is missing and in float32 if they came so; or labels, with the missing group last."""


def too_many_labels(title: str, count: int, more: bool = False) -> InputError:
    amount = f"over {count:,}" if more else f"{count:,}"
    return InputError(
        f"{title} has {amount} different labels, and the limit is {MOST_LABELS:,}. If it is a name, a key or a date, "
        "leave it out of inputs. If it holds numbers, give it a numeric type and no text."
    )


def taken(column: InputColumn, rows: Ints) -> InputColumn:
    return Grouping(column.labels, column.codes[rows]) if isinstance(column, Grouping) else column[rows]


def round_edges(numbers: Floats, bins: int, count: Floats | None = None) -> list[float]:
    """Ascending edges that part the numbers into about `bins` equal bins, none of them empty.

    Each is the roundest number near its quantile. A bin runs from its edge to under the next.

    >>> round_edges(np.arange(1000.0) + 0.5, 4), round_edges(np.array([0.0] * 95 + [1.0] * 5), 4)
    ([250.0, 500.0, 750.0], [1.0])
    """
    finite = np.isfinite(numbers)
    if not finite.any():
        return []
    values = numbers[finite]
    ranked = np.sort(values)
    rows = np.arange(ranked.size + 1.0) if count is None else np.r_[0, count[finite][values.argsort()].cumsum()]
    shares = rows / rows[-1]

    def under(edge: float) -> float:
        with np.errstate(over="ignore"):
            return float(shares[ranked.searchsorted(np.asarray(edge, ranked.dtype))])

    # A value that many rows share gets a bin of its own, so an edge goes on both its sides.
    quantiles = ranked[shares.searchsorted(np.arange(1, bins) / bins, "right") - 1]
    starts, ends = ranked.searchsorted(quantiles), ranked.searchsorted(quantiles, "right")
    common = shares[ends] - shares[starts] >= 1 / bins
    edges: dict[float, float] = {}  # by the share under them
    for at in np.union1d(starts, ends[common]):
        if 0 < at < ranked.size:
            slack = min(_SLACK / bins, shares[at] / 2, (1 - shares[at]) / 2)
            rounded = (float(f"{ranked[at]:.{digits}g}") + 0.0 for digits in range(1, 18))
            edge = next(each for each in rounded if abs(under(each) - shares[at]) <= slack)
            sharing = ranked.searchsorted(ranked[at], "right") - at
            if edge == ranked[at] and sharing < APART:  # it would give a case's value away
                edge = roundest(float(ranked[at - 1]), edge)
            edges.setdefault(under(edge), edge)
    return sorted(edges.values())


def at_least(numbers: Floats, edge: float) -> np.ndarray:
    """The rows that the condition `column >= edge` picks. It compares float32 numbers with the float32 edge."""
    with np.errstate(over="ignore"):
        return numbers >= np.asarray(edge, numbers.dtype)


def write_comparison(name: str, symbol: str, edge: float) -> str:
    """As `where` takes it.

    >>> write_comparison("days in arrears", ">=", 30.0)
    '`days in arrears` >= 30'
    """
    return f"{write_name(name)} {symbol} {repr(float(edge)).removesuffix('.0')}"


def write_label(name: str, label: str) -> str:
    """The condition that picks the rows with one label of a `Grouping`.

    >>> write_label("trade", "farmer's"), write_label("trade", MISSING_GROUP)
    ("trade == 'farmer''s'", 'trade is missing')
    """
    if label == MISSING_GROUP:
        return f"{write_name(name)} is missing"
    escaped = label.replace("'", "''")
    return f"{write_name(name)} == '{escaped}'"
