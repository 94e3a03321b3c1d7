"""The reference values of a score's contributions, and how often each reason is given."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.options.records import Option
from cutline.analyses.reasons.additivity import additivity
from cutline.analyses.reasons.ranking import ReasonColumns, Scored, reason_columns
from cutline.analyses.reasons.records import Additivity, ReasonCount, Reasons
from cutline.analyses.reasons.wording import wording_of
from cutline.core import formatting
from cutline.core.deciding import conditions
from cutline.core.errors import InputError
from cutline.core.estimate import tidy
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.parsing import quoted
from cutline.core.privacy import APART, cases_in
from cutline.core.round_numbers import to_digits
from cutline.core.rule import ExpectedValueRule, Rule, queues_of
from cutline.core.scale import Scale
from cutline.core.workspace import EvaluatedRows, Named

if TYPE_CHECKING:
    from cutline.result import Evaluation

finding = Findings()
_SAFEST_PERCENT = 10


def _for_table(run: Run) -> Fields:
    if not run.settings.contributions:
        return {}
    wording = wording_of(run.settings)
    model, how = _explained(run)
    options = [option for option in run.options if option.model == model.name]
    rules = [option.rule for option in options]
    amounts = [name for rule in rules if isinstance(rule, ExpectedValueRule) for name in rule.numbers[1:]]
    floors = {queue.kind: float(np.median(run.source.floors(queue))) for queue in queues_of(*rules)}
    saved = Reasons(
        model=model.name,
        additivity=how,
        **_reference_values(model, amounts, how),
        floors={kind: to_digits(floor, 6) for kind, floor in floors.items() if math.isfinite(floor)},
        wording=wording,
    )
    option = _counted_option(run, model, options)
    return {"reasons": _with_counts(saved, model, option) if option else saved}


def _span(model: Model) -> tuple[float, float]:
    low, high = sorted(float(model.tally.direction.score(end)) for end in model.tally.span)
    return low, high


def _explained(run: Run) -> tuple[Model, Additivity]:
    """The first model that the contributions add up to."""
    names = run.settings.contributions
    for model in run.models.values():
        if found := additivity(run.source, names, model.name, _span(model)):
            return model, found
    scores = quoted(run.champion.name) if len(run.models) == 1 else "any of the scores"
    raise InputError(
        f"The contributions ({formatting.series(map(quoted, names))}) do not add up to {scores} but for a constant, "
        "on its own scale or in log-odds. Give every one of the model's contributions and no other column, with the "
        "sign that it has in the score. If the score was rescaled, capped or recalibrated afterwards, give the "
        "model's own output as the score."
    )


def _reference_values(model: Model, amounts: Sequence[str], how: Additivity) -> dict[str, Any]:
    names, edge, safer = model.settings.contributions, _safest_edge(model), model.tally.direction.safer

    def sums(rows: EvaluatedRows) -> tuple[Named, Named]:
        found = {"all": 1.0} | {("all", name): rows.number(name) for name in names}
        if edge is not None:
            score = rows.number(model.name)
            safest = rows.where(score > -edge if safer else score < edge, 1.0, 0.0)
            found |= {"safest": safest} | {("safest", name): safest * rows.number(name) for name in names}
        for name in amounts:  # a row without an outcome may lack them
            found["amount", name] = rows.where(rows.has_number(name), rows.number(name), 0.0)
            found["priced", name] = rows.where(rows.has_number(name), 1.0, 0.0)
        return found, {(sign, name): rows.number(name) * sign for name in names for sign in (1.0, -1.0)}

    found, ends = model.source.summarised(sums, "Averaging the contributions")
    places = 7 - math.floor(math.log10(how.spread or 1))  # so that the order of the rows leaves no trace

    def means(among: str) -> dict[str, float]:
        return {name: round(found[among, name] / found[among], places) + 0.0 for name in names}

    return {
        "reference": means("all"),
        "safest": {} if edge is None else means("safest"),
        "constants": tuple(name for name in names if ends[1.0, name] + ends[-1.0, name] <= how.noise),
        "amounts": {name: to_digits(found["amount", name] / found["priced", name], 6) for name in amounts},
    }


def _safest_edge(model: Model) -> float | None:
    """The risk under which the safest rows lie, unless their means or the others' would tell of single cases."""
    for edge in model.tally.quantile_edges([_SAFEST_PERCENT]):
        table = model.tally.at(edge)
        safest = sum((rows.headcount for rows in table.unlabelled[1:]), table.passed.headcount)
        if min(cases_in(safest), cases_in(model.tally.headcount - safest)) >= APART:
            return float(edge)
    return None


def _counted_option(run: Run, model: Model, options: Sequence[Option]) -> Option | None:
    """The decision, or else the model's rule of that kind, or else the rule that it is judged at."""
    advised = run.advised.get(model.name)
    for rule in (advised and advised.rule, run.results[model.name].rule):
        if found := [option for option in options if option.rule == rule]:
            return next((option for option in found if option.name == run.decision), found[0])
    return None


def _with_counts(saved: Reasons, model: Model, option: Option) -> Reasons:
    assert isinstance(option.rule, Scored)
    scale = Scale(model.name, *_span(model))
    rule = replace(option.rule, scale=scale)
    extra = reason_columns(saved, rule)

    def positions(rows: EvaluatedRows) -> list[Any]:
        decision = conditions(rule, scale, rows)
        for queue in queues_of(rule):
            decision = decision._replace(flagged=decision.flagged & (decision.priority > rows.floor(queue)))
        return [rows.where(decision.decided & decision.flagged, 0.0, None), *extra.positions(rows, decision)]

    reasons = extra.columns_by_reason
    flagged, *places = model.source.placed(positions, len(reasons), rule, "Counting the reasons")
    counts = [
        ReasonCount(reason, tuple(columns), tidy(first), tidy(given))
        for (reason, columns), first, given in zip(reasons.items(), places[0], np.sum(places, axis=0), strict=True)
    ]
    counts.sort(key=lambda count: (-count.first, -count.given))
    return replace(saved, option=option.name, flagged=tidy(flagged[0]), counts=tuple(counts))


def _extras(result: Evaluation, rule: Rule) -> Iterator[ReasonColumns]:
    if result.reasons and isinstance(rule, Scored) and rule.score == result.reasons.model:
        yield reason_columns(result.reasons, rule)


@finding("warning", "Give the contributions of the recommended model, or apply an option of the explained one.")
def reasons_for_another_model(result: Evaluation) -> Messages:
    """The contributions add up to a model other than the recommended one, whose rule so gives no reasons."""
    if result.reasons and result.chosen and result.chosen.model not in (None, result.reasons.model):
        yield (
            f"The contributions add up to {result.reasons.model}, so the recommended rule, {result.chosen.name}, "
            "gives no reasons."
        )


@finding("warning", "Such cases get a blank reason. If each needs one, have a person give it.")
def flags_without_reason(result: Evaluation) -> Messages:
    """Some flagged cases are no worse than the reference values on any contribution."""
    if result.reasons and (cases := result.reasons.unexplained):
        said = (
            f"Of the cases that {result.reasons.option} flags, {formatting.percent(cases / result.reasons.flagged)} "
            "are no worse than the reference values on any contribution."
        )
        yield Claim(said, result.reasons.model)


def _methods(result: Evaluation) -> dict[str, str]:
    if not (saved := result.reasons):
        return {}
    said = [
        "A flagged case's reasons are those, up to four, on which its contributions are furthest on the risky side "
        "of their means over all the rows; equal ones keep the order of the columns."
    ]
    if saved.safest:
        said.append("A case with none gets the one on which it is furthest from the mean of the safest tenth.")
    if saved.amounts:
        said.append("A column of the payoff comes first if the case would pass with the mean value of it.")
    if result.settings.cutoff_by:
        said.append("The group comes first if the case would pass in another group.")
    if saved.floors:
        said.append("Spare capacity comes last if the case would find no room in the median period.")
    return {"reasons": " ".join(said)}


REASONS = Analysis("reasons", for_table=_for_table, extras=_extras, findings=finding, methods=_methods)
