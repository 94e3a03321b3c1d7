"""The sentences on rows without an outcome that the verdict, the findings and the section share."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.unlabelled.records import PassedUnlabelled, UnseenRange
from cutline.core import formatting
from cutline.core.policy import Policy
from cutline.core.words import amount, from_score_up, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_range(result: Evaluation, name: str, unseen: UnseenRange) -> str:
    """As in "where points is under 530"."""
    settings, digits = result.settings, result.models[name].cutoff_digits
    cutoff = the_score(settings, name, unseen.cutoff, digits)
    if unseen.side == "middle":
        end = the_score(settings, name, unseen.upper_cutoff, digits)
        return f"where {name} is from {cutoff} to under {end}"
    if (unseen.side == "risky") != (name in settings.higher_is_safer):
        return f"where {name} is {from_score_up(settings, name, unseen.cutoff, digits)}"
    return f"where {name} is under {cutoff}"


def unseen_ranges(result: Evaluation, name: str) -> list[str]:
    """A sentence for each."""
    found, words, said = result.models[name].missing_outcomes, words_for(result.settings), []
    for unseen in found.unseen if found else ():
        few = f"only {formatting.count(unseen.labelled)}" if unseen.labelled else "none"
        unknown = (
            f"{words.passing.doing} them cannot be judged"
            if unseen.side == "risky"
            else f"{words.events} among them go uncounted, and {words.flagging.doing} them cannot be judged"
        )
        unknown = "no cutoff among them can be judged" if unseen.side == "middle" else unknown
        said.append(
            f"Of the {formatting.plural(unseen.rows, 'row')} {the_range(result, name, unseen)}, {few} "
            f"{'have' if unseen.labelled > 1 else 'has'} an outcome, so {unknown}."
        )
    return said


def passed_by(result: Evaluation, name: str, policy: Policy | None) -> PassedUnlabelled | None:
    found = result.models[name].missing_outcomes
    return found.at(policy.cutoff) if found and policy else None


def passed_by_the_advice(result: Evaluation) -> PassedUnlabelled | None:
    """None unless the advice is one cutoff, since only those are stressed."""
    if result.recommended is None or (result.chosen and not result.chosen.one_cutoff):
        return None
    return passed_by(result, result.recommended, result._advised_policy)


def what_is_passed(result: Evaluation, passed: PassedUnlabelled | None, subject: str = "It") -> str:
    if passed is None:
        return ""
    words, rate = words_for(result.settings), passed.tipping_bad_rate
    said = f"{subject} {words.passing.does} {formatting.plural(passed.rows, 'row')} with no outcome"
    if rate is not None and 0 < rate < 1:
        said += f", which stops paying if over {formatting.percent(rate)} of them are {words.events}"
    if passed.stresses:
        like = formatting.percent(passed.stresses[0].unlabelled_bad_rate)
        said += f"; of rows with like scores, {like} {words.were_events}"
    return f"{said}."


def the_stresses(result: Evaluation, passed: PassedUnlabelled | None) -> str:
    if not (passed and passed.stresses and passed.stresses[0].profit is not None):
        return ""
    multiples = formatting.series(f"{stress.multiple:g}" for stress in passed.stresses)
    profits = formatting.series(amount(result.settings, stress.profit) for stress in passed.stresses)
    return f"At {multiples} times those odds, the whole book would earn {profits}."
