"""The what-if of an evaluation: each model's stops and the advised rule, ready to be priced anew."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.counts.real_counts import real_shares
from cutline.analyses.decision.cutoff_table import follows_payoff
from cutline.analyses.decision.payoff_inputs import inputs_of, worths_of
from cutline.analyses.decision.window import window_of
from cutline.analyses.options.records import Option, counterpart
from cutline.analyses.verdict.advice import advised_policy
from cutline.core.metric import LOSS_RATE, PROFIT, find_metric
from cutline.core.payoff import CELLS, Payoff
from cutline.core.policy import Policy
from cutline.core.words import the_score
from cutline.render.palette import INK
from cutline.render.view import View
from cutline.render.what_if import Input, MoneyLimit, Reading, Stops, WhatIf

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


READINGS = ("approval_rate", "bad_rate", "flagged", "flag_rate", "recall", "precision", "specificity", "accuracy")
_ALL_STOPS = 2000
"""Shared among the models, which keeps the page small."""


def what_if(view: View, result: Evaluation) -> WhatIf:
    settings, words, window = result.settings, view.words, window_of(view, result)
    hidden = ["flagged", "flag_rate"] if words.counts_passed else ["approval_rate", "bad_rate"]
    if window.zoomed:  # nearly every decision is then right, whatever the cutoff
        hidden += [key for key in ("accuracy", "specificity") if key not in words.rates]
    beside_profit = "bad_rate" if words.counts_passed else "recall"
    if settings.payoff and not window.zoomed:  # accuracy is drawn only to show what following it would cost
        beside_profit = "accuracy"
    inputs = inputs_of(settings.payoff or Payoff(), worths_of(result), words)
    caveats = _caveats(result, inputs)
    advice = _advice(view, result)
    rule = _rule(result, advice)
    return WhatIf(
        inputs=inputs,
        limits=[MoneyLimit(b.metric.name, b.sign, b.bound) for b in settings.bounds if follows_payoff(b, settings)],
        models=[_model(view, result, name) for name in view.models],
        lead=view.models.index(view.lead),
        rule=rule,
        axis=Reading(window.axis.name, view.heading(window.axis.name)),
        window=window.span if window.zoomed else None,
        readings=[Reading(key, view.heading(key)) for key in READINGS if key not in hidden],
        beside_profit=Reading(beside_profit, view.heading(beside_profit)),
        events=words.events,
        others=words.others,
        passing=words.passing,
        flagging=words.flagging,
        caveats=caveats,
        note=f"{caveats} {_on_the_slider(view, result, advice, rule)}".strip(),
        real_shares=real_shares(result),
    )


def _advice(view: View, result: Evaluation) -> Option | None:
    """The recommended rule or, in monitoring, the frozen one."""
    return counterpart(result.options, "given", view.lead) if result.settings.monitored else result.chosen


def _caveats(result: Evaluation, inputs: Sequence[Input]) -> str:
    said = []
    if result.has_scales:
        rounded = ", with money rounded where it would single out a case" if result.settings.money_columns else ""
        said.append(f"These are apparent figures for these rows{rounded}.")
        said.append("A cutoff picked by looking at them should do a little worse on new rows.")
    if real_shares(result):
        said.append("The four counts are the real ones, while money and rates are restated for the prevalence.")
    if any(each.average for each in inputs):
        said.append("Each loan keeps its own terms, and its money moves in proportion to the average rate.")
    if result.settings.capacity:
        said.append("No capacity holds a single cutoff back: it is outside the limits if it ever needs more.")
    return " ".join(said)


def _on_the_slider(view: View, result: Evaluation, advice: Option | None, rule: Stops | None) -> str:
    words, said = view.words, []
    if result.unlabelled:
        said.append(
            f"Rows with no outcome count only in the share {words.passing.done} or {words.flagging.done}, "
            "and the slider stops where too few outcomes are known."
        )
    if rule:
        said.append(
            f"Reset shows the rule {rule.label}, which keeps its decisions under any payoff. "
            "The slider tries one cutoff in its place."
        )
    elif advice and not advice.is_a_stop:
        said.append(f"The slider moves one cutoff, which is not the advice: that is {advice.name}.")
    elif advice is None and result.settings.monitored:
        said.append(f"No cutoff of {view.labels[view.lead]} is frozen, so the slider does not show a rule in use.")
    return " ".join(said)


def _amounts(result: Evaluation, counts: Mapping[str, Any], money: Any) -> dict[str, Any]:
    """For each cell that earns by the row, the sum that its rate multiplies."""
    amounts, worths = {}, worths_of(result)
    for cell, earned in zip(CELLS, money, strict=False):
        worth = worths[cell]
        if worth.amount is not None:
            amounts[cell] = (np.array(earned) - worth.fixed * np.array(counts[cell])) / worth.scale
    return amounts


def _rule(result: Evaluation, chosen: Option | None) -> Stops | None:
    """None where a stop is the advice, or where the result does not say what each cell earns."""
    settings = result.settings
    if chosen is None or chosen.is_a_stop or not chosen.policy.known or (settings.payoff and not chosen.money):
        return None
    policy = chosen.policy
    counts = {cell: [getattr(policy, cell)] for cell in CELLS}
    money = [[earned] for earned in chosen.money]
    checks = zip(settings.bounds, policy.limits, strict=True)
    otherwise = all(check.met for limit, check in checks if not follows_payoff(limit, settings))
    loss_rate = policy.metrics[LOSS_RATE.name].value
    return Stops(
        label=chosen.name,
        colour=INK,
        counts=counts,
        amounts={cell: own.tolist() for cell, own in _amounts(result, counts, money).items()},
        allowed=[int(policy.feasible)],
        otherwise_allowed=[int(otherwise and (policy.capacity is None or policy.capacity.met))],
        exposure=[-money[2][0] / loss_rate if money and loss_rate else 1.0],
        unlabelled_flagged=[policy.unlabelled_flagged],
        unlabelled_passed=[policy.unlabelled_passed],
        cost=sum(chosen.money) - float(policy.profit) if chosen.kind == "follow_up" else 0.0,
    )


def _model(view: View, result: Evaluation, name: str) -> Stops:
    model, settings = result.models[name], result.settings
    stops, counts = model.stops, model.stops.counts
    known = np.flatnonzero(stops.known or np.ones(len(stops.cutoff)))

    def stop_of(flagged: float) -> int:
        return int(known[np.abs(counts.flagged[known] - flagged).argmin()])

    policies = _policies(result, name)
    # With no policy it starts where as many are flagged as there are events.
    own = [stop_of(float(policy.flagged)) for policy in policies] or [stop_of(counts.tp[0])]
    lines = [stop_of(line.flagged) for line in model.strategy]
    spread = np.linspace(0, len(stops.cutoff) - 1, _ALL_STOPS // len(view.models)).round().astype(int)
    kept = np.intersect1d([*spread, *own, *lines, *_peaks(model), known[0], known[-1]], known).tolist()
    if not view.words.counts_passed:
        kept.reverse()

    def column(values: Any) -> list[float]:
        """In as few characters as will do."""
        return [int(v) if v.is_integer() else float(f"{v:.10g}") for v in np.array(values, float)[kept].tolist()]

    found = Stops(
        label=view.labels[name],
        colour=view.pens[name].colour,
        counts={cell: column(getattr(stops, cell)) for cell in CELLS},
        amounts={cell: column(sums) for cell, sums in _amounts(result, vars(stops), stops.money).items()},
        allowed=[int(stops.allowed[stop]) for stop in kept],
        upward="riskier" if name in settings.levels else "more",
        safer=name in settings.higher_is_safer,
        start=kept.index(own[0]),
        lines=sorted({kept.index(stop) for stop in lines}),
    )
    if name in result.scored and not model.yes_or_no:
        cutoffs = dict(enumerate(stops.cutoff))
        for stop, policy in reversed(list(zip(own, policies, strict=False))):
            if policy.known and not policy.capacity and policy.cutoff is not None:  # it may fall between two scores
                cutoffs[stop] = policy.cutoff
        found = replace(found, cutoffs=[the_score(settings, name, cutoffs[stop], model.cutoff_digits) for stop in kept])
    if model.best and settings.objective is PROFIT and not settings.capacity:
        found = replace(found, best=kept.index(stop_of(float(model.best.flagged))))
    if stops.unlabelled_passed:
        flagged, passed = column(counts.unlabelled_flagged), column(counts.unlabelled_passed)
        found = replace(found, unlabelled_flagged=flagged, unlabelled_passed=passed)
    if stops.otherwise_allowed:
        found = replace(found, otherwise_allowed=[int(stops.otherwise_allowed[stop]) for stop in kept])
    if stops.amounts and LOSS_RATE in settings.amount_metrics:
        found = replace(found, exposure=column(counts.missed + counts.cleared))
    return found


def _policies(result: Evaluation, name: str) -> list[Policy]:
    """A model's stated policies, the one to start from first."""
    model, chosen = result.models[name], result.chosen
    everyone = chosen.policy if chosen and chosen.model is None and name == result.recommended else None
    advised = () if result.settings.monitored else (everyone, advised_policy(result, name))
    found = (*advised, model.policy, model.best, *model.at_cutoffs[:20])
    return [policy for policy in found if policy]


def _peaks(model: ModelResult) -> list[int]:
    metrics = (find_metric("accuracy"), PROFIT)
    return [int(np.nan_to_num(metric(model.stops.counts), nan=-np.inf).argmax()) for metric in metrics]
