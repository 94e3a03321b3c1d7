"""Concentration across grades, in all the rows and in each period."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.grades.scale import cells_of, scale_of
from cutline.core.arrays import Floats
from cutline.core.estimate import tidy
from cutline.core.parsing import fold
from cutline.core.privacy import FEWEST, own_label
from cutline.core.rows import MISSING_GROUP

if TYPE_CHECKING:
    from cutline.result import Evaluation


@dataclass(frozen=True)
class Concentration:
    """Of the rows with a grade, whether or not they have an outcome. Empty grades of the scale count."""

    period: str | None
    """None for all the rows."""
    rows: float
    largest_grade: str
    largest_share: float
    variation: float
    """The coefficient of variation of the grades' shares."""
    herfindahl: float
    """From 0, with equal shares, to 1, with every row in one grade."""
    reference: bool = False
    variation_p: float | None = None
    """Small if the variation is above that of the reference period. The number of rows does not enter."""
    homogeneity_p: float | None = None
    """Small if the shares differ from those of the reference period."""


def _measured(period: str | None, rows: float, weights: Floats, grades: Sequence[str]) -> Concentration:
    shares, size = weights / weights.sum(), len(grades)
    variation = math.sqrt(size * ((shares - 1 / size) ** 2).sum())
    herfindahl = 1 + math.log((variation**2 + 1) / size) / math.log(size)
    largest = int(shares.round(12).argmax())
    return Concentration(period, tidy(rows), grades[largest], float(shares[largest]), variation, herfindahl)


def _variation_p(variation: float, initial: float, grades: int) -> float | None:
    from scipy.special import ndtr

    spread = math.sqrt(variation**2 * (0.5 + variation**2))
    return float(ndtr(math.sqrt(grades - 1) * (initial - variation) / spread)) if spread > 1e-12 else None


def _homogeneity_p(counts: Floats) -> float | None:
    """Pearson's test of two periods' counts by grade."""
    from scipy.special import chdtrc

    counts = counts[:, counts.sum(0) > 0]
    expected = np.outer(counts.sum(1), counts.sum(0)) / counts.sum()
    statistic = ((counts - expected) ** 2 / expected).sum()
    return float(chdtrc(counts.shape[1] - 1, statistic)) if counts.shape[1] > 1 else None


def _with_enough_ids(run: Run) -> set[str]:
    """The periods that the table over time shows by name. It pools those of too few ids."""
    assert run.settings.date is not None
    thresholds = {name: model.thresholds.tolist() for name, model in run.models.items()}
    return set(map(own_label, run.source.split(run.settings.date, thresholds, [])))


def _for_table(run: Run) -> Fields:
    settings, model = run.settings, run.champion
    if not (settings.grade or settings.grade_edges):
        return {}
    scale, labels = scale_of(run.source, model.name, settings)
    cells, grades = cells_of(run.source, model.name, settings), scale.grades
    on_scale = np.array([[label == grade for grade in grades] for label in labels], np.float64)
    classes = np.array([model.tally.valuation.class_weight(event) for event in (False, True, False)])[:, None, None]
    sums = cells.rows, classes * cells.weight, classes**2 * cells.squared_weight
    rows, weights, squares = (np.einsum("cpg,gs->ps", each, on_scale) for each in sums)
    if len(grades) < 2 or not rows.any():
        return {}
    whole = _measured(None, rows.sum(), weights.sum(0), grades)
    held = {name: at for at, name in enumerate(cells.periods) if name != MISSING_GROUP and rows[at].sum() >= FEWEST}
    if len(held) > 1 and model.tally.valuation.clustered:
        shown = _with_enough_ids(run)
        held = {name: at for name, at in held.items() if name in shown}
    if len(held) < 2:
        return {"concentration": (whole,)}
    periods = {name: _measured(name, rows[at].sum(), weights[at], grades) for name, at in held.items()}
    named = {fold(text.rpartition("=")[2]) for text in settings.reference}
    first = next((name for name in held if fold(name) in named), next(iter(held)))

    def compared(name: str, own: Concentration) -> Concentration:
        if name == first:
            return replace(own, reference=True)
        both = [held[first], held[name]]
        effective = weights[both] * (weights[both].sum(1) / squares[both].sum(1))[:, None]
        variation_p = _variation_p(own.variation, periods[first].variation, len(grades))
        return replace(own, variation_p=variation_p, homogeneity_p=_homogeneity_p(effective))

    return {"concentration": (whole, *(compared(name, own) for name, own in periods.items()))}


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.concentration:
        return {}
    text = "The Herfindahl index is 1 + ln(the sum of squared shares) / ln(the number of grades)."
    if len(result.concentration) > 1:
        text += (
            " The test of the coefficient of variation ignores the number of rows, and has little power; the "
            "chi-square test of the shares takes rows as independent. Neither allows for the number of periods. A "
            f"period of under {FEWEST} rows or ids is left out."
        )
    return {"concentration": text}


CONCENTRATION = Analysis("concentration", for_table=_for_table, methods=_methods)
