"""Whether the decision held, and why, in words."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.holdout.promises import surely_broken
from cutline.analyses.holdout.records import Holdout, Promise
from cutline.analyses.options.records import BASELINES
from cutline.core import formatting
from cutline.core.limit import Limit
from cutline.core.metric import PROFIT, Metric, find_metric
from cutline.core.words import the_limit, unit_of, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

FEWEST_EVENTS = 30
"""And non-events, for a holdout to test anything that needs outcomes."""


def _metric(result: Evaluation, promise: Promise) -> Metric:
    return result.settings.objective or PROFIT if promise.over else find_metric(promise.figure, result.settings.beta)


def style_of(result: Evaluation, promise: Promise) -> formatting.Style:
    if promise.figure == "roc_auc":
        return formatting.decimal
    style = formatting.style_of(_metric(result, promise))
    return formatting.signed(style) if promise.over else style


def currency_of(result: Evaluation, promise: Promise) -> str | None:
    return None if promise.figure == "roc_auc" else unit_of(result.settings, _metric(result, promise))


def _delivered(result: Evaluation, promise: Promise) -> str:
    return formatting.with_span(promise.delivered, style_of(result, promise), currency_of(result, promise))


def label_of(result: Evaluation, promise: Promise) -> str:
    words = words_for(result.settings)
    if promise.figure == "roc_auc":
        return "AUC"
    if promise.limit:
        return the_limit(result.settings, Limit.parse(promise.limit, result.settings.beta))
    metric = _metric(result, promise)
    if promise.over is None:
        return words.label(metric)
    kind = result.option(promise.over).kind
    over = f"{words.baseline(kind).doing} everyone" if kind in BASELINES else promise.over
    return f"gain over {over}" if metric is PROFIT else f"gain in {words.label(metric)} over {over}"


def against_the_promise(result: Evaluation, promise: Promise) -> str:
    style = style_of(result, promise)
    if promise.delivered.value is None:
        return f"its {label_of(result, promise)} is unknown, as {promise.delivered.reason}"
    said = f"{_delivered(result, promise)}, against {style(promise.promised.value)} promised"
    if promise.figure == "youden" and result.settings.maximize != "youden":
        return f"its lead over {words_for(result.settings).flagging.doing} at random (Youden's J) is {said}"
    return f"its {label_of(result, promise)} is {said}"


def _on_the_limit(result: Evaluation, promise: Promise) -> str:
    limit = Limit.parse(promise.limit, result.settings.beta)
    if promise.delivered.value is None:
        return f"whether it meets the limit ({label_of(result, promise)}) is unknown, as {promise.delivered.reason}"
    where = f"the limit ({label_of(result, promise)}{' for a table of this size' if limit.metric.total else ''})"
    at = f"at {_delivered(result, promise)}"
    if promise.standing == "failed":
        return f"it breaks {where}, {at}"
    if surely_broken(limit, promise.delivered):
        return f"it breaks {where}, {at}, but by no more than luck in the rows that it was chosen on could explain"
    return "" if limit.allows(promise.delivered.value) else f"it misses {where} within noise, {at}"


def _on(result: Evaluation, promise: Promise) -> str:
    if promise.limit:
        return _on_the_limit(result, promise)
    said = against_the_promise(result, promise)
    if promise.standing != "unproven" or promise.delivered.value is None:
        return said
    return f"{said}, which does not show that the {'gain' if promise.over else 'lead'} held"


def the_obstacle(result: Evaluation, holdout: Holdout) -> str:
    words, shared = words_for(result.settings), holdout.shared_ids
    if holdout.obstacle == "repeated_rows":
        return f"{formatting.percent(holdout.repeated)} of the holdout's rows repeat rows that were chosen on"
    if holdout.obstacle == "shared_ids" and shared:
        return f"most values of {shared.column} in the holdout are also among the rows that were chosen on"
    if holdout.obstacle == "one_class":
        return f"the holdout has no {words.others if holdout.events else words.events}"
    if holdout.obstacle == "unlike_selection":
        return "selection has not hidden the same outcomes in the holdout as in the other rows"
    fewest, noun = min((holdout.events, words.events), (holdout.rows - holdout.events, words.others))
    if fewest >= FEWEST_EVENTS:
        return f"the holdout's {words.events} come from under {FEWEST_EVENTS} ids"
    return f"a test takes {FEWEST_EVENTS} {noun}, and the holdout has {formatting.count(fewest)}"


def the_grounds(result: Evaluation) -> str:
    """What the holdout showed, unless it could show nothing."""
    holdout = result.holdout
    if holdout is None or (holdout.obstacle and result.confirmed == "cannot tell"):
        return ""
    promises = holdout.promises
    if result.confirmed is None:
        ranked = [each for each in promises if each.delivered.value and each.promised.value]
        said = [
            f"{result.lead} has an AUC of {formatting.with_span(auc.delivered, formatting.decimal)}, against "
            f"{formatting.decimal(auc.promised.value)} on the other rows"
            for auc in ranked
        ]
    elif result.confirmed == "yes":
        value = next(each for each in promises if each.role == "value")
        gains = [each for each in promises if each.standing == "held" and each.over and each.promised.value][:1]
        told = [*gains, value] if value.short or not gains else gains
        said = [_on(result, each) for each in (*told, *(each for each in promises if each.limit))]
    else:
        standing = "failed" if result.confirmed == "no" else "unproven"
        limits = [each for each in promises if each.standing == standing and each.limit]
        others = [each for each in promises if each.standing == standing and not each.limit]
        said = [_on(result, each) for each in (*limits, *others[:1])]
    if text := "; and ".join(filter(None, said)):
        return f"On the holdout {text}."
    return "The decision promised no gain that could be tested." if result.confirmed else ""


def the_shortfall(holdout: Holdout) -> Promise | None:
    """The decision's value, or a gain that it rests on, if that is surely worse than promised."""
    weighed = (each for each in holdout.promises if each.role == "value" or (each.role == "gain" and each.standing))
    return next((each for each in weighed if each.short), None)


def the_confirmation(result: Evaluation) -> str:
    """One sentence, for the verdict and to open the section."""
    if (holdout := result.holdout) is None:
        return ""
    rows = f"holdout of {formatting.plural(holdout.rows + holdout.unlabelled, 'row')}"
    if result.confirmed is None:
        return f"There is no decision to confirm on the {rows}."
    if result.confirmed == "yes":
        less = ", but delivered less than it promised" if the_shortfall(holdout) else ""
        return f"The decision held on the {rows}{less}."
    if result.confirmed == "no":
        return f"The decision did not hold on the {rows}."
    why = f": {the_obstacle(result, holdout)}" if holdout.obstacle else ""
    return f"The {rows} cannot tell whether the decision held{why}."
