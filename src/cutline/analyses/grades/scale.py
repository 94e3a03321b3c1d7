"""The rating scale: which grades there are, and in what order. It never depends on outcomes or on row order."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np

from cutline.core import formatting
from cutline.core.arrays import Floats, ratio
from cutline.core.direction import ScoreDirection
from cutline.core.errors import InputError
from cutline.core.grading import GradeCells
from cutline.core.parsing import fold, looks_numeric, quoted
from cutline.core.rows import MISSING_GROUP
from cutline.core.settings import Settings
from cutline.core.source import Source

_LETTERS = re.compile(r"(?P<letters>(?P<first>[a-z])(?:(?P=first)*|a*)) ?(?P<number>[0-9]*)(?P<notch>[-+]?)")
_NUMBERED = re.compile(r"(?P<number>[0-9]+)(?P<notch>[-+]?)(?P<rest>.*)")
_NOTCHES = {"+": 0, "": 1, "-": 2}


@dataclass(frozen=True)
class GradeScale:
    grades: tuple[str, ...]
    """In the user's order, with any that were declared and have no rows."""
    basis: str
    """Where the order is from: `given`, `labels`, `edges` or, where nothing else tells, the first model's `score`."""
    riskiest_first: bool = False

    @property
    def safest_first(self) -> tuple[str, ...]:
        return self.grades[:: -1 if self.riskiest_first else 1]


def thresholds(direction: ScoreDirection, settings: Settings) -> Floats:
    """Those on a model's risk at which the grades of `grade_edges` start."""
    return np.sort(direction.threshold(settings.grade_edges))


def cells_of(source: Source, model: str, settings: Settings) -> GradeCells:
    return source.grade_cells(model, thresholds(source.tally(model).direction, settings))


def scale_of(source: Source, model: str, settings: Settings) -> tuple[GradeScale, tuple[str, ...]]:
    """The scale, and the label of each grade in the order of the source's sums."""
    if settings.grade_edges:
        labels = tuple(formatting.ranges(settings.grade_edges))[:: -1 if source.tally(model).direction.safer else 1]
        return GradeScale(labels, "edges"), labels
    cells = cells_of(source, settings.score[0], settings)
    return _of_column(cells, settings.grade_order), cells.grades


def _of_column(cells: GradeCells, given: Sequence[str]) -> GradeScale:
    weights = cells.weight.sum((0, 1))
    every = zip(cells.grades, ratio(cells.risk.sum((0, 1)), weights), weights, strict=True)
    held = {label: (risk, weight) for label, risk, weight in every if label != MISSING_GROUP}
    if given:
        spelt, listed = {fold(label): label for label in held}, set(map(fold, given))
        if absent := [quoted(label) for label in held if fold(label) not in listed]:
            raise InputError(f"grade_order lacks {formatting.series(absent)}. List every grade, the safest first.")
        return GradeScale(tuple(spelt.get(fold(label), label) for label in given), "given")
    labels = cells.declared or tuple(held)
    lettered = _by_letter(labels)
    order = cells.declared or lettered or _by_number(labels)
    if not order:
        return GradeScale(tuple(sorted(held, key=lambda label: float(f"{held[label][0]:.12g}"))), "score")
    basis = "given" if cells.declared else "labels"
    if lettered in (order, order[::-1]):
        return GradeScale(order, basis, order != lettered)
    # Numbers run either way, so the scores tell which end is the safe one.
    places, (risks, sizes) = np.array([order.index(label) for label in held]), np.reshape([*held.values()], (-1, 2)).T
    trend = sizes * risks * (places * sizes.sum() - (places * sizes).sum())
    return GradeScale(order, basis, bool(trend.sum() < -1e-9 * np.abs(trend).sum()))


def _by_letter(labels: Sequence[str]) -> tuple[str, ...]:
    """The order of a scale of letters, as agencies write it, or nothing. Initials such as L, M and H are no scale.

    >>> _by_letter(["A", "BB+", "AA-", "AAA", "BBB", "AA"]), _by_letter(["Ba1", "A2", "Aaa", "Baa3"]), _by_letter("LMH")
    (('AAA', 'AA', 'AA-', 'A', 'BBB', 'BB+'), ('Aaa', 'A2', 'Baa3', 'Ba1'), ())
    """
    found = [match for text in _after(labels, r".*[ _]") if (match := _LETTERS.fullmatch(text))]
    firsts = sorted({ord(match["first"]) for match in found})
    if len(found) < len(labels) or not firsts or firsts[0] > ord("c") or (np.diff(firsts) > 2).any():
        return ()
    return _sorted(
        labels, [(m["first"], -len(m["letters"]), int(m["number"] or 0), _NOTCHES[m["notch"]]) for m in found]
    )


def _by_number(labels: Sequence[str]) -> tuple[str, ...]:
    """The order of a numbered scale, or nothing.

    >>> _by_number(["R10", "R2-", "R2+", "R1"]), _by_number(["2 Fair", "1 Strong"])
    (('R1', 'R2+', 'R2-', 'R10'), ('1 Strong', '2 Fair'))
    """
    if all(looks_numeric(label) and "%" not in label for label in labels):
        return _sorted(labels, list(map(float, labels)))
    found = [match for text in _after(labels, r"[^0-9]*") if (match := _NUMBERED.fullmatch(text))]
    if len(found) < len(labels) or any(re.search("[0-9]", match["rest"]) for match in found):  # a range, such as 0.5-1%
        return ()
    return _sorted(labels, [(int(match["number"]), _NOTCHES[match["notch"]], match["rest"]) for match in found])


def _after(labels: Sequence[str], prefix: str) -> list[str]:
    """The labels in lower case, without as much of their common start as the pattern matches."""
    texts = [label.lower() for label in labels]
    common = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    shared = re.match(prefix, "".join(letters[0] for letters in common))
    return [text[shared.end() if shared else 0 :] for text in texts]


def _sorted(labels: Sequence[str], keys: Sequence[Any]) -> tuple[str, ...]:
    return tuple(label for _, label in sorted(zip(keys, labels, strict=True)))
