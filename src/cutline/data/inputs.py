"""A model's inputs, each read as numbers or as labels. A missing value never costs a row."""

import re

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.errors import InputError
from cutline.core.inputs import MOST_LABELS, InputColumn, too_many_labels
from cutline.core.parsing import looks_numeric
from cutline.data import faults
from cutline.data.column import Coded, Column, kept
from cutline.data.distinct import cell, distinct, label
from cutline.data.groups import MAX_UNBANDED, labelled, numbers_in

_MOSTLY = 0.9
_DAY = re.compile(r"(\d{4}-\d\d-\d\d|\d\d?[/.]\d\d?[/.]\d{4})($|[ T]\d)")


def read_input(column: Column, keep: Bools | None, mark: str | None) -> InputColumn:
    if isinstance(column.cells, np.ndarray) and column.cells.dtype.kind in "mM":
        raise _holds_dates(column)
    if (numbers := numbers_in(column, mark)) is not None:
        floats: Floats = np.asarray(numbers, np.float32 if numbers.dtype == np.float32 else np.float64)
        return kept(floats, keep)
    coded = distinct(column)
    if not coded.categorical:
        if _are_dates(coded):
            raise _holds_dates(column)
        _refuse_spoilt_numbers(column, coded)
    return labelled(column, coded.take(keep), MOST_LABELS, too_many_labels)


def _holds_dates(column: Column) -> InputError:
    return InputError(
        f"{column.title} holds dates or times. Leave it out of inputs, or give a number made from it, such as "
        "an age in days."
    )


def _are_dates(coded: Coded) -> bool:
    """Whether it is text that gives many days or times, which would otherwise each pass for a label."""
    names = [name for value in coded.values[: 2 * MOST_LABELS] if (name := label(value))]
    return len(names) > MAX_UNBANDED and all(map(_DAY.match, names))


def _refuse_spoilt_numbers(column: Column, coded: Coded) -> None:
    """Refuse many amounts with some text among them, which would otherwise each pass for a label."""
    names = {at: name for at, value in enumerate(coded.values[: 2 * MOST_LABELS]) if (name := label(value))}
    texts = [at for at, name in names.items() if not looks_numeric(name)]
    has_codes = any(name[0] == "0" and name[1:2].isdigit() for name in names.values())
    if texts and not has_codes and len(names) - len(texts) > max(MAX_UNBANDED, _MOSTLY * len(names)):
        faulty = np.isin(coded.codes, texts)
        title, count, place = column.faulty(faulty)
        raise faults.not_numbers(title, column.name, count, place, cell(column, int(faulty.argmax())))
