"""The back-test in words."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from cutline.analyses.grades.records import CAUTIOUS, ENOUGH_PERIODS, FEW_EVENTS, UNDERSTATES, Grade
from cutline.core import formatting
from cutline.core.parsing import quoted
from cutline.core.rows import MISSING_GROUP
from cutline.core.sentences import Rank, Sentence
from cutline.core.settings import Settings
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

INDEPENDENT = "at a correlation of 0%"
_FAULTS = {
    ("red", UNDERSTATES): "understates risk",
    ("yellow", UNDERSTATES): "may understate risk",
    ("red", CAUTIOUS): "is too cautious",
    ("yellow", CAUTIOUS): "may be too cautious",
}


def tested_models(result: Evaluation) -> list[str]:
    return [name for name, model in result.models.items() if model.grades and result.settings.owns_grades(name)]


def inverted(result: Evaluation, name: str) -> list[str]:
    """The grades with a surely lower rate than the next safer one, allowing for the number of such pairs."""
    grades = result.models[name].grades
    alpha = (1 - result.settings.confidence) * 2 / max(2, len(grades) - 1)
    return [grade.grade for grade in grades if grade.inversion_p is not None and grade.inversion_p < alpha]


def _named(labels: Sequence[str]) -> str:
    return f"grade{'s' if len(labels) > 1 else ''} {formatting.series(map(quoted, labels), 4)}"


def back_test_sentences(result: Evaluation, name: str, label: str) -> list[Sentence]:
    """Its conclusion, the worst first."""
    grades, whole = result.models[name].grades, result.models[name].portfolio
    off = {fault: [g.grade for g in grades if (g.light, g.direction) == key] for key, fault in _FAULTS.items()}
    faults = [f"{fault} in {_named(labels)}" for fault, labels in off.items() if labels]
    green, grey = (sum(grade.light == light for grade in grades) for light in ("green", "grey"))
    counts = []
    if grades[0].predicted is None:
        lead = f"{label} is no probability, so its grades have no predicted rate to back-test."
    elif grey == len(grades):
        lead = f"There is not enough evidence to back-test any grade of {label}."
    else:
        lead = f"In the back-test, {label} {', and '.join(faults) or 'is not shown to be off in any grade'}."
        counts += [f"{green} {'is' if green == 1 else 'are'} green"] if green else []
        counts += [f"{grey} {'has' if grey == 1 else 'have'} too little data to test"] if grey else []
    said = [Sentence(lead, Rank.ACTION)]
    if found := inverted(result, name):
        said.append(Sentence(f"Risk is out of order at {_named(found)}.", Rank.PROOF))
    if whole and whole.direction:
        fault = f"{_FAULTS[whole.light, whole.direction]} ({the_rates(whole)})"
        said.append(Sentence(f"Over all grades together {label} {fault}.", Rank.PROOF))
    if counts:
        said.append(Sentence(f"Of {formatting.plural(len(grades), 'grade')}, {' and '.join(counts)}.", Rank.CAVEAT))
    return said


def the_rates(grade: Grade) -> str:
    return f"{formatting.percent(grade.predicted)} predicted, {formatting.percent(grade.observed.value)} observed"


def the_order(result: Evaluation, name: str) -> str:
    """What the rates show of the order where no test finds it broken, and how the order was come by."""
    grades, scale = [g for g in result.models[name].grades if g.grade != MISSING_GROUP], result.grade_scale
    dips = [grade.grade for grade in grades if grade.inversion_p is not None]
    rates = [float(grade.observed) for grade in grades][:: -1 if scale and scale.riskiest_first else 1]
    said = []
    if dips and not inverted(result, name):
        said.append(f"The observed rate dips at {_named(dips)}, by no more than noise could explain.")
    elif len(rates) > 1 and rates == sorted(set(rates)):
        said.append("The observed rate rises from each grade to the next riskier one.")
    if scale and scale.basis == "score":
        said.append("The labels show no order, so the grades are sorted by mean score; give yours with grade_order.")
    elif scale and scale.riskiest_first:
        said.append("The scale is read as starting with its riskiest grade; if it does not, give grade_order.")
    return " ".join(said)


def the_allowance(result: Evaluation, grade: Grade) -> str:
    """What a light allows for of the economy."""
    return allowance_for(result.settings, grade.periods or 1)


def allowance_for(settings: Settings, periods: int) -> str:
    correlation, unit = settings.correlation, settings.period or "year"
    if correlation:
        draws = f", with one draw of the economy for each of {periods} {unit}s" if periods > 1 else ""
        return f"at a correlation of {formatting.percent(correlation)}{draws}"
    if correlation is None and periods >= ENOUGH_PERIODS:
        return f"allowing for the scatter between {periods} {unit}s"
    return INDEPENDENT


def the_methods(result: Evaluation) -> dict[str, str]:
    if not (names := tested_models(result)):
        return {}
    grades, settings = result.models[names[0]].grades, result.settings
    longest = max(grades, key=lambda grade: grade.periods or 1)
    found = {
        "grades": f"Lights come from the two-sided binomial test, {the_allowance(result, longest)}: yellow beyond "
        f"{settings.level}, red beyond 99.9%, grey with under 5 expected events or no probability to test."
    }
    if result.selected:
        found["grades"] += " So is a grade in which more than the score decided which rows have outcomes."
    if (longest.periods or 1) > 1:
        found["grades"] += (
            " Periods are taken as independent, which they are not if their outcome windows overlap or bad years "
            "come in runs. The test across periods is Student's t on the log of observed over expected events."
        )
    if any(grade.upper_bound is not None for grade in grades):
        found["upper bounds"] = (
            f"Upper bounds, for grades with under {FEW_EVENTS} {words_for(settings).events}, are one-sided at "
            f"{settings.level} and at a correlation of {formatting.percent(settings.correlation or 0)}, with one draw "
            "of the economy for all rows. The Pluto-Tasche bound pools a grade with all riskier ones."
        )
    return found
