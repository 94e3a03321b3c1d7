"""The policy with a follow-up test."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.settings import Settings
from cutline.core.words import amount, from_score_up, the_score, words_for
from cutline.render.columns import COUNT, NUMBER, SCORE
from cutline.render.section import Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a follow_up",
    review_cutoff=SCORE.headed("follow-up cutoff"),
    flag_cutoff=SCORE,
    reviewed=COUNT.headed("followed up"),
    tests_per_case_found=NUMBER,
)
def triage(result: Evaluation) -> Rows:
    """The best pass, review and flag policy, given a follow-up test."""
    hidden = {"review_probabilities"} if result.settings.limits else {"review_probabilities", "allowed"}
    for name, model in result.models.items():
        if model.triage:
            yield {"model": name, **{k: v for k, v in vars(model.triage).items() if k not in hidden}}


def _never_used(settings: Settings, name: str) -> str:
    """A test that would pay can still go unused, for want of room or because of a limit."""
    has_capacity = settings.follow_up and settings.follow_up.capacity is not None
    bounds = [text for text, given in (("its capacity", has_capacity), ("the limits", settings.limits)) if given]
    if bounds:
        return f"On these rows no range of {name} that fits {' and '.join(bounds)} pays for the follow-up test."
    return f"On these rows the follow-up test does not pay for itself at any score of {name}."


def _lead(result: Evaluation) -> str:
    name, words = result.recommended or next(iter(result.models)), words_for(result.settings)
    found = result.models[name].triage
    if found is None:
        return ""
    if not found.reviewed:
        return _never_used(result.settings, name)
    low, high = sorted((found.review_cutoff, found.flag_cutoff), key=lambda c: math.inf if c is None else c)
    digits = result.models[name].cutoff_digits
    start, end = (the_score(result.settings, name, cutoff, digits) for cutoff in (low, high))
    span = from_score_up(result.settings, name, low, digits) if high is None else f"from {start} to under {end}"
    outright = ""
    if found.flagged:
        outright = f", {words.flagging.do} the {formatting.count(found.flagged)} riskier ones outright"
    lead = "With the follow-up" if found.allowed else "With the follow-up, the limits cannot be met; at the nearest"
    return (
        f"{lead}: test when {name} is {span} ({formatting.count(found.reviewed)} {words.rows}){outright} and "
        f"{words.passing.do} the rest. That finds "
        f"{formatting.percent(found.recall)} of {words.events}, at "
        f"{formatting.significant(found.tests_per_case_found)} "
        f"tests per case found, and should earn {amount(result.settings, found.honest_profit)}"
        f"{' on the rows with an outcome' if result.unlabelled else ''}."
    )


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    keys = ["review_cutoff", "flag_cutoff", "passed", "reviewed", "flagged", "recall", "specificity"]
    keys += ["tests_per_case_found", "allowed", "profit", "honest_profit"]
    if grids := view.sideways(triage, view.by_model(triage), keys, folded=False):
        yield Section("Follow-up test", _lead(result), grids=grids)


def _remarks(view: View, result: Evaluation) -> list[Remark]:
    told = result.chosen and result.chosen.kind == "follow_up"  # by the verdict
    return [] if told else [Remark("Follow-up test", _lead(result))]


PRESENTATION = Presentation(sections=(_section,), tables=(triage,), remarks=_remarks)
