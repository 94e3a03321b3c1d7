"""What a policy does, in the real counts of the rows and in the rates that a study reports."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.metric import find_metric
from cutline.core.policy import Policy
from cutline.core.words import JOBS, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


def the_counts(result: Evaluation, policy: Policy) -> str:
    """What follows the subject: how many of each class it decides rightly."""
    words, counts = words_for(result.settings), policy.real_counts
    sides = (
        (words.flagging, counts.tp, counts.fn, words.events, "recall"),
        (words.passing, counts.tn, counts.fp, words.others, "specificity"),
    )
    return formatting.series(
        f"{verb.does} {formatting.count(right)} of {formatting.count(right + wrong)} {who} "
        f"({words.label(find_metric(rate))} {formatting.percent(policy.metrics[rate].value)})"
        for verb, right, wrong, who, rate in sides
        if right + wrong
    )


def the_predictive_values(result: Evaluation, policy: Policy) -> str:
    """A sentence that names the prevalence, without which they mean nothing."""
    words = words_for(result.settings)
    values = formatting.series(
        f"{words.label(find_metric(name))} is {formatting.percent(policy.metrics[name].value)}"
        for name in ("precision", "npv")
        if policy.metrics[name].value is not None
    )
    return f"{at_the_prevalence(result)}, {values}."


def for_the_population(result: Evaluation, policy: Policy) -> str:
    """The predictive values, for a study of one test that names its prevalence. With more, the verdict has no room."""
    is_study = words_for(result.settings) is JOBS["screening"]
    alone = not (result.comparisons or result.holdout)
    return the_predictive_values(result, policy) if is_study and alone and policy.counted and policy.known else ""


def at_the_prevalence(result: Evaluation) -> str:
    whose = "a" if result.settings.prevalence else "these rows'"
    return f"At {whose} prevalence of {formatting.percent(result.event_rate.value)}"
