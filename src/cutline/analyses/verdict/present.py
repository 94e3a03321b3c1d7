"""The first screen of an evaluation: what a committee needs in order to decide."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.decision import charts
from cutline.analyses.decision.findings import best_baseline
from cutline.analyses.decision.present import models
from cutline.analyses.ranking.charts import scores
from cutline.analyses.verdict.advice import advised_policy
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.core.words import words_for
from cutline.render.section import Grid, KeyFigure, Opening, Presentation, Row
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_MOST_METRICS = 3


def _opening(view: View, result: Evaluation) -> Opening:
    return Opening(
        verdict=result.verdict,
        subject="Model evaluation",
        about=the_size(result),
        alarming=not result.feasible,
        figures=_key_figures(view, result),
        charts=view.draw(charts.metric, scores),
        grids=_standings(view, result),
        terse=True,
    )


def the_size(result: Evaluation) -> str:
    blank = f", and {formatting.plural(result.unlabelled, 'row')} with no outcome" * bool(result.unlabelled)
    return (
        f"{formatting.plural(result.rows, 'row')}, {formatting.count(result.events)} "
        f"{words_for(result.settings).events}{blank}"
    )


def _advises(result: Evaluation) -> bool:
    """Whether the verdict names a model to use."""
    return result.recommended is not None and result.both_classes


def _estimated(label: str, found: Estimate, style: formatting.Style) -> KeyFigure:
    return KeyFigure(label, style(found.value), formatting.span(found, style) if found.low != found.high else "")


def _key_figures(view: View, result: Evaluation) -> list[KeyFigure]:
    model, settings = result.models[view.lead], result.settings
    policy = advised_policy(result, view.lead)
    if not (_advises(result) and policy and (settings.objective or len(model.at_cutoffs) == 1)):
        return []
    rates = ("approval_rate", "bad_rate") if view.words.counts_passed else ("flag_rate", "recall", "precision")
    found = [_cutoff(view, policy, model.cutoff_digits)]
    if isinstance(policy, Best) and settings.objective and settings.objective is not PROFIT:
        label = f"expected {view.heading(settings.objective.name)}"
        found.append(_estimated(label, policy.honest_value, formatting.style_of(settings.objective)))
    if settings.payoff:
        found += [_estimated("expected profit", policy.expected_profit, formatting.money), _gain(view, result, policy)]
    found += [_estimated(view.heading(key), policy.metrics[key], formatting.percent) for key in rates]
    return [figure for figure in found if figure.value != formatting.UNDEFINED][:3]


def _cutoff(view: View, policy: Policy, digits: int) -> KeyFigure:
    words = view.words
    if not 0 < float(policy.approval_rate) < 1:
        return KeyFigure(
            "cutoff", "none", f"{(words.passing if float(policy.approval_rate) else words.flagging).do} all"
        )
    upper = words.passing if view.lead in view.settings.higher_is_safer else words.flagging
    return KeyFigure("cutoff", formatting.score(policy.cutoff, digits), f"{upper.do} from this score up")


def _gain(view: View, result: Evaluation, policy: Policy) -> KeyFigure:
    """The gain over what would be done otherwise: keeping the champion, or treating everyone alike."""
    for comparison in result.comparisons:
        if comparison.challenger == view.lead and result.policies[comparison.champion].feasible:
            name = view.labels[comparison.champion]
            label = f"gain over {name if len(name) < 20 else 'the first model'}"
            return _estimated(
                label,
                comparison.gain if comparison.measure == "profit" else comparison.profit_gain,
                formatting.signed(formatting.money),
            )
    baseline = best_baseline(result)
    label = f"gain over {view.words.baseline(baseline).doing} all"
    idle = result.selected and not result.baselines[baseline].profit.value  # the gain would repeat the profit
    return _estimated(
        label, Estimate(None) if idle else policy.baseline_gains[baseline], formatting.signed(formatting.money)
    )


def _standings(view: View, result: Evaluation) -> list[Grid]:
    settings = result.settings
    marked = result.recommended if len(result.models) > 1 and _advises(result) else None
    rows = [row | {"tone": "chosen" if row["model"] == marked else ""} for row in view.rows(models)]
    tuned = {}
    if settings.objective and any("honest_value" in row for row in rows):
        key = settings.objective.name
        rows = [row | {key: row.get("honest_value", row.get(key))} for row in rows]
        tuned[key] = view.common[key].headed(f"honest {view.heading(key)}")
    note = (
        f"{len(rows)} of {len(result.models)} models are shown on this page." if len(rows) < len(result.models) else ""
    )
    if not result.policies:
        return view.grid(models, ["model", "roc_auc", "probabilities"], rows=rows, intervals=["roc_auc"], note=note)
    advised = advised_policy(result, view.lead)
    if _advises(result) and advised and advised is not result.models[view.lead].policy:
        place = view.models.index(view.lead)
        moved = {"cutoff": advised.cutoff, **advised.metrics, "profit": advised.expected_profit, "allowed": True}
        rows[place : place + 1] = [rows[place] | {"tone": ""}, rows[place] | moved | {"tone": "chosen"}]
    limited = ["allowed"] if any(row.get("allowed") is False for row in rows) else []
    for name, baseline in result.baselines.items() if settings.payoff else ():
        if not baseline.known:
            continue
        row: Row = {"model": f"{view.words.baseline(name).do} all", "tone": "aside", **baseline.metrics}
        rows.append(row | {"profit": baseline.profit.value, "allowed": baseline.feasible})
    asked = [
        m.name for m in (settings.objective, *(limit.metric for limit in settings.bounds)) if m and m is not PROFIT
    ]
    kept = list(dict.fromkeys([*asked, *view.words.rates]))[: max(_MOST_METRICS, len(set(asked)))]
    keys = ["model", "roc_auc", "cutoff", *(key for key in (*view.words.rates, *asked) if key in kept), "profit"]
    return view.grid(models.typed(**tuned), keys + limited, rows=rows, intervals=["profit"], note=note)


PRESENTATION = Presentation(opening=_opening)
