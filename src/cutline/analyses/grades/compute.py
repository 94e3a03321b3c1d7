"""The back-test of rating grades."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.calibration.reliability import ENOUGH_EXPECTED
from cutline.core import formatting
from cutline.core.arrays import ratio
from cutline.core.binomial import TRIVIAL, binomial_tails, correlated_tails, jeffreys_tails, log_odds
from cutline.core.estimate import Estimate, finite, proportion, tidy, two_sided
from cutline.core.finding import Findings, Messages
from cutline.core.rows import MISSING_GROUP
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


_RED = 0.001


@dataclass(frozen=True)
class Grade:
    """A plain p-value is small when the predicted rate is too low; its `_high` twin when it is too high."""

    grade: str
    rows: float
    events: float
    observed: Estimate
    break_even_margin: Estimate
    """The margin on repaid loans that would just cover the observed losses."""
    inversion_p: float | None
    """If the observed rate is below that of the next safer grade: the two-sided p-value of the gap."""
    predicted: float | None = None
    binomial_p: float | None = None
    binomial_p_high: float | None = None
    jeffreys_p: float | None = None
    jeffreys_p_high: float | None = None
    correlated_p: float | None = None
    correlated_p_high: float | None = None
    light: str = "grey"
    """`green`, `yellow` or `red`, whichever way the rate is off; `grey` with too little data to say."""


def edge_grades(tally: Tally, edges: Sequence[float]) -> tuple[list[str], ClassSums]:
    """The grades that edges on the score make, the safest first."""
    labels = formatting.ranges(edges)
    return labels[:: -1 if tally.direction.safer else 1], tally.bins(np.sort(tally.direction.threshold(edges)))


def measure_grades(tally: Tally, labels: Sequence[str], bins: ClassSums, settings: Settings) -> tuple[Grade, ...]:
    risk, rate, effective = (
        ratio(bins.total(*tally.probability), bins.weight),
        bins.rate,
        bins.effective_rows(bins.rate),
    )
    held = [place for place in range(len(labels)) if bins.rows[place]]
    ranked = sorted((place for place in held if labels[place] != MISSING_GROUP), key=lambda place: risk[place])
    inversions = {}
    for safer, riskier in pairwise(ranked):
        if rate[riskier] < rate[safer] and risk[riskier] > risk[safer] + 1e-12:
            both = np.average(rate[[safer, riskier]], weights=effective[[safer, riskier]])
            spread = both * (1 - both) * (1 / effective[[safer, riskier]]).sum()
            inversions[riskier] = two_sided((rate[safer] - rate[riskier]) / np.sqrt(spread))
    predicted = np.clip(risk, 0, 1)
    testable, lgd = bins.effective_rows(predicted), _loss_rate(tally, settings)

    def grade(place: int) -> Grade:
        observed = proportion(rate[place], effective[place], settings.confidence)
        known = labels[place], tidy(bins.weight[place]), tidy(bins.events.weight[place]), observed
        tests = _tests(testable[place], rate[place], predicted[place], settings) if tally.is_probability else {}
        return Grade(*known, break_even_margin(observed, lgd), inversions.get(place), **tests)

    # Labels such as AAA, AA, A do not sort as their risks do.
    in_order = ranked in (sorted(ranked), sorted(ranked, reverse=True))
    return tuple(map(grade, held if in_order else dict.fromkeys([*ranked, *held])))


def _tests(rows: float, observed: float, predicted: float, settings: Settings) -> dict[str, Any]:
    case = rows, rows * observed, predicted
    tails = {"jeffreys": jeffreys_tails(*case), "binomial": binomial_tails(*case)}
    if settings.correlation is not None:
        tails["correlated"] = correlated_tails(*case, settings.correlation)
    p_value = 2 * min(tails.get("correlated", tails["binomial"]))
    if p_value < 1 - settings.confidence and abs(log_odds(observed) - log_odds(predicted)) > TRIVIAL:
        light = "red" if p_value < _RED else "yellow"
    else:
        light = "green" if rows * min(predicted, 1 - predicted) >= ENOUGH_EXPECTED else "grey"
    found = {
        f"{test}_p{side}": finite(p)
        for test, both in tails.items()
        for side, p in zip(("", "_high"), both, strict=True)
    }
    return {"predicted": float(predicted), "light": light, **found}


def break_even_margin(rate: Estimate, lgd: float | None) -> Estimate:
    """The margin m at which (1 - rate) * m equals rate * lgd."""
    if lgd is None:
        return Estimate(None, reason="no loss rate (lgd) was given")
    return Estimate.of(
        *(lgd * ratio(p, 1 - p) for p in (float(rate), *rate.interval)), undefined="every case is an event"
    )


def _loss_rate(tally: Tally, settings: Settings) -> float | None:
    """The stated loss given default, or else the payoff's where that is one share of the amount."""
    loss, amount = tally.valuation.fn, tally.valuation.amount
    if settings.lgd is None and amount and amount.scale and loss.column == amount.column and loss.scale < 0:
        return -loss.scale / amount.scale
    return settings.lgd


finding = Findings()


@finding("warning", "Check the edges' scale: write 5% or 0.05, not 5.")
def one_grade(result: Evaluation) -> Messages:
    """The grade edges put every row in the same grade."""
    for name, model in result.models.items():
        if result.settings.grade_edges and len(model.grades) == 1:
            yield f"Every score of {name} falls in one grade: {model.grades[0].grade}."


@finding("warning", "Review those grades' probabilities. If events are correlated, state that with correlation.")
def grades_fail(result: Evaluation) -> Messages:
    """A grade's light is red."""
    for name, model in result.models.items():
        failed = [
            f"{g.grade} ({formatting.percent(g.predicted)} predicted, {formatting.percent(g.observed.value)} observed)"
            for g in model.grades
            if g.light == "red"
        ]
        if failed:
            correlation = formatting.percent(result.settings.correlation or 0)
            yield (
                f"{name} fails its back-test, at a correlation of {correlation}, in grade "
                f"{formatting.series(failed, 4)}."
            )


@finding("warning", "Merge those grades, or redraw them.")
def grades_out_of_order(result: Evaluation) -> Messages:
    """A riskier grade has a surely lower event rate than the next safer one."""
    for name, model in result.models.items():
        alpha = (1 - result.settings.confidence) * 2 / max(1, len(model.grades) - 1)
        if inverted := [g.grade for g in model.grades if g.inversion_p is not None and g.inversion_p < alpha]:
            events = words_for(result.settings).events
            yield (
                f"Under {name}, grade {formatting.series(inverted)} has a lower rate of "
                f"{events} than the next safer grade."
            )


def _for_model(model: Model) -> Fields:
    settings = model.settings
    if not (settings.grade or settings.grade_edges):
        return {}
    labels, sums = model.source.graded(model.name) if settings.grade else edge_grades(model.tally, settings.grade_edges)
    return {"grades": measure_grades(model.tally, labels, sums, settings)}


def _methods(result: Evaluation) -> dict[str, str]:
    if not any(model.grades for model in result.models.values()):
        return {}
    return {
        "grades": "Lights come from the two-sided binomial test at a correlation of "
        f"{formatting.percent(result.settings.correlation or 0)}: yellow beyond {result.settings.level}, red beyond "
        "99.9%, grey with under 5 expected events or no probability to test."
    }


GRADES = Analysis("grades", for_model=_for_model, findings=finding, methods=_methods)
