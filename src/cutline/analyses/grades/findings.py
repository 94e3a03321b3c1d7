"""What can be wrong with the grades."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.grades.records import CAUTIOUS, UNDERSTATES
from cutline.analyses.grades.wording import inverted, tested_models, the_allowance, the_rates
from cutline.core import formatting
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

finding = Findings()


@finding("warning", "Check the edges' scale: write 5% or 0.05, not 5.")
def one_grade(result: Evaluation) -> Messages:
    """The grade edges put every row in the same grade."""
    for name, model in result.models.items():
        if result.settings.grade_edges and len(model.grades) == 1:
            yield f"Every score of {name} falls in one grade: {model.grades[0].grade}."


def _subject(result: Evaluation, name: str) -> str | None:
    """Where no rule is chosen, a column of grades is itself what is being judged, whichever model ranks best."""
    return None if result.settings.grade and not result.chosen else name


def _red(result: Evaluation, direction: str, verb: str) -> Messages:
    for name in tested_models(result):
        if red := [g for g in result.models[name].grades if (g.light, g.direction) == ("red", direction)]:
            listed = formatting.series((f"{grade.grade} ({the_rates(grade)})" for grade in red), 4)
            allowances = {the_allowance(result, grade) for grade in red}
            allowing = f", {min(allowances)}," if len(allowances) == 1 else ""
            yield Claim(f"{name} {verb}{allowing} in grade {listed}.", _subject(result, name))


@finding("warning", "Raise those grades' probabilities. If events are correlated, state that with correlation.")
def grades_fail(result: Evaluation) -> Messages:
    """A grade's light is red, because it has more events than predicted."""
    return _red(result, UNDERSTATES, "understates risk")


@finding("warning", "Unless that is a margin of caution you chose, lower those probabilities: they cost good business.")
def grades_too_cautious(result: Evaluation) -> Messages:
    """A grade's light is red, because it has fewer events than predicted."""
    return _red(result, CAUTIOUS, "is too cautious")


@finding("warning", "Merge those grades, or redraw them. If the scale runs otherwise, give it with grade_order.")
def grades_out_of_order(result: Evaluation) -> Messages:
    """A riskier grade has a surely lower event rate than the next safer one."""
    for name in tested_models(result):
        if found := inverted(result, name):
            message = (
                f"Under {name}, grade {formatting.series(found)} has a lower rate of "
                f"{words_for(result.settings).events} than the next safer grade."
            )
            yield Claim(message, _subject(result, name))
