"""A model's input columns, and how a condition spells a part of one."""

from collections.abc import Iterator, Sequence

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.condition_parser import write_name
from cutline.core.errors import InputError
from cutline.core.rows import MISSING_GROUP, Grouping

MOST_INPUTS = 200
MOST_LABELS = 10_000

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


def at_least(numbers: Floats, edges: Sequence[float]) -> Iterator[Bools]:
    """For each edge, the rows that `column >= edge` picks. It compares float32 numbers with the float32 edge."""
    with np.errstate(over="ignore"):
        alike = np.array(edges, numbers.dtype)
    return (numbers >= edge for edge in alike)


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
