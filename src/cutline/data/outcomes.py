"""Which rows are events."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import BLOCK, Bools, in_blocks
from cutline.core.condition_parser import write_name
from cutline.core.parsing import label_key, looks_numeric, printable
from cutline.data import faults
from cutline.data.column import Coded, Column
from cutline.data.distinct import distinct, label
from cutline.data.faults import Cures

_MANY = 1_000


class Outcome(NamedTuple):
    events: Bools
    absent: Bools | None
    event: str
    other: str | None


def ones(values: NDArray[Any]) -> Bools | None:
    """Where the values are 1, if all are 0 or 1."""
    kind, size = values.dtype.kind, len(values)
    if kind == "b":
        return values
    if kind not in "iuf":
        return None
    if size <= BLOCK:
        found = values == 1
        return found if np.count_nonzero(found) == np.count_nonzero(values) else None
    if values.itemsize == 1:
        return values.view(np.bool_) if values.view(np.uint8).max() <= 1 else None

    def mark(rows: slice) -> bool:
        block = values[rows]
        marked = np.count_nonzero(np.equal(block, 1, out=found[rows]))
        return bool(marked + np.count_nonzero(block == 0) == len(block))

    found = np.empty(size, np.bool_)
    return found if all(in_blocks(mark, size)) else None


def choose_event(title: str, labels: Collection[str], named: str | None, cures: Cures) -> str:
    """The event's label, given the one or two labels that the outcome holds."""
    held = {label_key(text): text for text in sorted(labels)}
    if named is None:
        if not (held.keys() <= {"0", "1"} or held.keys() <= {"-1", "1"}):
            raise faults.unnamed_event(title, sorted(labels), cures)
        return held.get("1", "True" if "False" in labels else "1")
    wanted = label(named) or named
    if label_key(wanted) in held:
        return held[label_key(wanted)]
    if len(held) == 2 or any(looks_numeric(k) != looks_numeric(label_key(wanted)) for k in held):
        raise faults.absent_event(title, named, sorted(labels), cures)
    return wanted


def read_outcomes(
    columns: Sequence[Column], named: str | None, cures: Cures, live: Bools | None = None
) -> list[Outcome]:
    """Columns of labels that share one coding. Rows outside `live` may hold anything."""
    coded = [_coded(column) for column in columns]
    names = [[label(value) for value in each.values] for each in coded]
    shown: dict[str, str] = {}
    for each, texts in zip(coded, names, strict=True):
        for text, used in zip(texts, _used(each.take(live)), strict=True):
            if used and text is not None:
                shown[label_key(text)] = min(text, shown.get(label_key(text), text))
    title = " with ".join(column.title for column in columns)
    if len(shown) > 2:
        raise _extra_labels(title, columns, coded, names, shown, live, cures)
    event = choose_event(title, shown.values(), named, cures)
    other = next((text for text in shown.values() if text != event), None)
    found = []
    for each, texts in zip(coded, names, strict=True):
        events = _rows_with(each, [text is not None and label_key(text) == label_key(event) for text in texts])
        absent = _rows_with(each, [text is None for text in texts]) if None in texts else None
        found.append(Outcome(events, absent if absent is not None and absent.any() else None, event, other))
    return found


def _coded(column: Column) -> Coded:
    cells = column.cells
    if isinstance(cells, np.ndarray) and (found := ones(cells)) is not None:
        return Coded([False, True] if cells.dtype.kind == "b" else [0, 1], found.view(np.uint8))
    coded = distinct(column)
    if len(coded.values) > _MANY and (used := int(np.count_nonzero(coded.counts()))) > _MANY:
        raise faults.not_labels(column.title, used)
    return coded


def _used(coded: Coded) -> list[bool]:
    if len(coded.values) == 2:
        return [not coded.codes.all(), bool(coded.codes.any())]
    if len(coded.values) <= 4:
        return [bool((coded.codes == i).any()) for i in range(len(coded.values))]
    return (coded.counts() > 0).tolist()


def _rows_with(coded: Coded, chosen: list[bool]) -> Bools:
    if chosen == [False, True] and coded.codes.itemsize == 1:
        return coded.codes.view(np.bool_)
    return coded.codes == chosen.index(True) if sum(chosen) == 1 else np.array(chosen)[coded.codes]


def _extra_labels(
    title: str,
    columns: Sequence[Column],
    coded: list[Coded],
    names: list[list[str | None]],
    shown: dict[str, str],
    live: Bools | None,
    cures: Cures,
) -> Exception:
    counts = dict.fromkeys(shown.values(), 0)
    texts = [[None if text is None else shown.get(label_key(text)) for text in each] for each in names]
    for column, each, own in zip(columns, coded, texts, strict=True):
        repeats = column.repeats if live is None or column.repeats is None else column.repeats[live]
        for text, count in zip(own, np.bincount(each.take(live).codes, repeats, len(own)).tolist(), strict=True):
            if text is not None:
                counts[text] += int(count)
    rarest = min(counts, key=lambda text: (counts[text], label_key(text) in ("0", "1"), text))
    at = next(i for i, own in enumerate(texts) if rarest in own)
    row = coded[at].first([i for i, text in enumerate(texts[at]) if text == rarest])
    wanted = "0, 1" if shown.keys() >= {"0", "1"} else "'one', 'other'"
    example = f"{write_name(columns[at].name)} in ({wanted})"
    cure = cures.third_label.format(condition=printable(example[:200]))
    return faults.extra_labels(title, counts, rarest, columns[at].place(row), cure)
