"""The verdict on yes-or-no predictions."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.comparison.verdicts import BETTER, CANNOT_TELL, TRADE_OFF
from cutline.analyses.counts.wording import the_counts, the_predictive_values
from cutline.analyses.verdict.advice import closest_comparison
from cutline.analyses.verdict.leaks import who_is_set_aside
from cutline.core import formatting
from cutline.core.metric import find_metric
from cutline.core.words import JOBS, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

_POINTS = formatting.signed(formatting.points)


def on_predictions(result: Evaluation) -> list[str]:
    """The sentences of the verdict."""
    rival = closest_comparison(result)
    return _alone(result, result.lead) if rival is None else on_the_pair(result, rival)


def _alone(result: Evaluation, name: str) -> list[str]:
    policy, words = result.policies[name], words_for(result.settings)
    said = [f"{name} {the_counts(result, policy)}."]
    if words is JOBS["screening"]:
        return [*said, the_predictive_values(result, policy)]
    if policy.tp * policy.tn <= policy.fp * policy.fn:
        return [*said, "Whatever a miss costs, treating everyone alike does as well on these rows."]
    costs = []
    if policy.fp:
        costs.append(f"over {formatting.significant(policy.fp / policy.tp, 2)}")
    if policy.fn:
        costs.append(f"under {formatting.significant(policy.tn / policy.fn, 2)}")
    if costs:
        said.append(
            f"On these rows that beats treating everyone alike if a miss costs {' and '.join(costs)} false alarms."
        )
    return said


def on_the_pair(result: Evaluation, c: Comparison) -> list[str]:
    words = words_for(result.settings)
    gains = {words.label(find_metric("recall")): c.recall_gain, "specificity": c.specificity_gain}
    changes = " and ".join(f"{formatting.with_span(gain, _POINTS)} in {rate}" for rate, gain in gains.items())
    figures = f"Against {c.champion}, {c.challenger} is {changes}."
    if c.verdict == BETTER:
        is_advised = c.challenger == result.recommended
        return [f"Switch to {c.challenger}." if is_advised else who_is_set_aside(result), figures]
    if c.verdict == TRADE_OFF:
        lost, won = sorted(gains, key=lambda rate: float(gains[rate]))
        if all((gain.p_value or 0.0) < 1 - result.settings.confidence for gain in gains.values()):
            lead = f"{c.challenger} trades {lost} for {won}."
        elif float(c.gain) > 0:
            lead = f"{c.challenger} has the higher {won}, but may pay for it in {lost}."
        else:
            lead = f"{c.challenger} has the lower {lost}, but may make up for it in {won}."
        return [lead, figures, _the_break_even(result, c)]
    if c.verdict != CANNOT_TELL:
        return [f"Keep {c.champion}: {c.challenger} does worse.", figures]
    if min(gain.p_value or 0.0 for gain in gains.values()) < 1 - result.settings.confidence:
        return [
            f"Keep {c.champion} for now.",
            figures,
            f"Among {2 * len(result.comparisons)} tests that could be luck.",
        ]
    return [f"Keep {c.champion} for now: the data cannot tell it from {c.challenger}.", figures]


def _the_break_even(result: Evaluation, c: Comparison) -> str:
    old, new = result.policies[c.champion], result.policies[c.challenger]
    side = "more" if new.tp > old.tp else "less"
    cost = formatting.significant((new.fp - old.fp) / (new.tp - old.tp), 2)
    return f"On these rows it is the better one if a miss costs {side} than {cost} false alarms."
