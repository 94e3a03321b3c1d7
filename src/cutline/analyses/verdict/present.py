"""The first screen of an evaluation: what a committee needs in order to decide."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.counts import present as counts
from cutline.analyses.decision import charts
from cutline.analyses.decision.earnings import best_baseline
from cutline.analyses.decision.present import models
from cutline.analyses.grades.charts import grades
from cutline.analyses.grades.wording import tested_models
from cutline.analyses.options.records import RICHER, Option, counterpart
from cutline.analyses.predictions.compute import only_predictions
from cutline.analyses.ranking.charts import scores
from cutline.analyses.ranking.present import ranking
from cutline.analyses.trade_offs import present as trade_offs
from cutline.analyses.verdict.advice import stated_gain
from cutline.analyses.verdict.compute import sentences
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.rule import GroupRule
from cutline.core.sentences import Rank, Sentence, left_out_of, verdict_of
from cutline.core.words import the_score, value_caught, words_for
from cutline.render.names import shortened
from cutline.render.section import Drawing, Grid, KeyFigure, Opening, Presentation, Remark, Row
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_MOST_METRICS = 3
_STANDINGS = models.typed(**ranking.columns)


def _opening(view: View, result: Evaluation) -> Opening:
    return Opening(
        verdict=result.verdict,
        subject="Model evaluation",
        about=the_size(result),
        alarming=not result.feasible or result.confirmed == "no" or bool(result.suspected_leaks),
        figures=_key_figures(view, result),
        charts=[
            *_back_test(view, result),
            *counts.first_charts(view, result),
            *trade_offs.first_charts(view, result),
            *view.draw(charts.metric, scores),
        ],
        grids=_grids(view, result),
        terse=True,
    )


def _grids(view: View, result: Evaluation) -> list[Grid]:
    if not counts.leads_with_counts(view, result):
        side_by_side = trade_offs.first_grids(view, result)
        # The verdict says all that the standings of one model would.
        return side_by_side if side_by_side and not result.comparisons else [*_standings(view, result), *side_by_side]
    says_more = not only_predictions(result.settings, result.models)
    return [*counts.first_grids(view, result), *(_standings(view, result) if says_more else ())]


def grounds(result: Evaluation, said: list[Sentence]) -> Iterator[Remark]:
    """What the verdict had no room for. One that an older release saved has its grounds in it."""
    if verdict_of(said) != result.verdict:
        return
    for sentence in left_out_of(result.verdict, said):
        yield Remark("Why", sentence.text, essential=sentence.rank < Rank.DETAIL)


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    return grounds(result, sentences(result))


def _back_test(view: View, result: Evaluation) -> list[Drawing]:
    """With no rule to choose, the grades come first."""
    tested = [] if result.chosen or not result.settings.grade else tested_models(result)
    return [drawing for name in tested for drawing in view.about(name).draw(grades)]


def the_size(result: Evaluation) -> str:
    blank = f", and {formatting.plural(result.unlabelled, 'row')} with no outcome" if result.unlabelled else ""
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
    chosen, settings = result.chosen, result.settings
    if not (_advises(result) and chosen and chosen.feasible) or only_predictions(settings, result.models):
        return []
    if result.recommended in result.suspected_leaks:
        return []
    rates = ("approval_rate", "bad_rate") if view.words.counts_passed else ("flag_rate", "recall", "precision")
    found = [_rule(view, result, chosen)]
    if chosen.kind != "given" and settings.objective and settings.objective is not PROFIT:
        label = f"expected {view.heading(settings.objective.name)}"
        found.append(_estimated(label, chosen.honest_value, formatting.style_of(settings.objective)))
    if settings.payoff:
        money = _estimated("expected profit", chosen.honest_profit, formatting.money), _gain(view, result, chosen)
        found += [figure._replace(label=view.of_money(figure.label)) for figure in money]
    found += [_estimated(view.heading(key), chosen.policy.metrics[key], formatting.percent) for key in rates]
    return [figure for figure in found if figure.value != formatting.UNDEFINED][:3]


def _in_brief(option: Option) -> str:
    """A rule that is not one cutoff."""
    if isinstance(option.rule, GroupRule):
        return f"{'given' if option.kind == 'given' else 'best'} by {shortened(option.rule.by, 16)}"
    return "with follow-up" if option.kind == "follow_up" else "expected value"


def _rule(view: View, result: Evaluation, chosen: Option) -> KeyFigure:
    words, policy, digits = view.words, chosen.policy, result.models[view.lead].cutoff_digits
    if not 0 < float(policy.approval_rate) < 1:
        verb = words.passing if float(policy.approval_rate) else words.flagging
        return KeyFigure("cutoff", "none", f"{verb.do} all")
    if not chosen.one_cutoff:
        needs = formatting.series(map(shortened, chosen.rule.columns), 3)
        return KeyFigure("rule", _in_brief(chosen).removeprefix("best "), f"from {needs}")
    upper = words.passing if view.lead in view.settings.higher_is_safer else words.flagging
    return KeyFigure(
        "cutoff",
        the_score(view.settings, view.lead, policy.cutoff, digits),
        f"{upper.do} from this score up{', within the cap' if policy.capacity else ''}",
    )


def _gain(view: View, result: Evaluation, chosen: Option) -> KeyFigure:
    """The gain over what would be done otherwise: keeping today's rule, or treating everyone alike."""
    today, signed = result.incumbent, formatting.signed(formatting.money)
    if today and today is not chosen and today.feasible and chosen.model and result.settings.objective is PROFIT:
        name = view.labels[today.model or ""]
        over = name if len(name) < 20 else "the first model"
        if today.model == chosen.model:
            over = "today's rule" if today.kind == "given" else "one cutoff"
        return _estimated(f"gain over {over}", stated_gain(result, chosen), signed)
    baseline = best_baseline(result)
    label = f"gain over {view.words.baseline(baseline).doing} all"
    idle = result.selected and not result.baselines[baseline].profit.value  # the gain would repeat the profit
    return _estimated(label, Estimate(None) if idle else chosen.policy.baseline_gains[baseline], signed)


def _with_options(result: Evaluation, row: Row) -> list[Row]:
    """A model's line, and one for each of its options that the verdict speaks of and that line does not show."""
    name, chosen, objective = row["model"], result.chosen, result.settings.objective
    policy, beside = result.models[name].policy, None
    if chosen and chosen.kind in RICHER:
        beside = counterpart(result.options, "cutoff", chosen.model or "")
    lines = [row] if policy or not counterpart(result.options, "given", name) else []
    for option in result.options if _advises(result) else ():
        if option.model != name or not any(option is each for each in (result.incumbent, beside, chosen)):
            continue
        tone = "chosen" if option is chosen else ""
        if option.one_cutoff and policy and option.policy.cutoff == policy.cutoff:
            row["tone"] = tone or row.get("tone", "")
            continue
        line = row | dict(option.policy.metrics) | {"profit": option.honest_profit, "tone": tone}
        line["cutoff"] = option.policy.cutoff if option.one_cutoff else _in_brief(option)
        line["allowed"] = option.feasible if result.settings.limits else None
        line |= {"honest_value": option.honest_value} if objective and objective is not PROFIT else {}
        lines.insert(0 if option.kind == "given" else len(lines), line)
    return lines or [row]


def _standings(view: View, result: Evaluation) -> list[Grid]:
    settings = result.settings
    rows = [line for row in view.rows(models) for line in _with_options(result, row)]
    if len(rows) == 1 or result.chosen is None:
        marked = result.recommended if len(rows) > 1 and _advises(result) else None
        rows = [row | {"tone": "chosen" if row["model"] == marked else ""} for row in rows]
    rows = [vars(result.models[row["model"]].ranking) | row for row in rows]
    tuned = {}
    if settings.objective and any("honest_value" in row for row in rows):
        key = settings.objective.name
        rows = [row | {key: row.get("honest_value", row.get(key))} for row in rows]
        tuned[key] = view.common[key].headed(f"honest {view.heading(key)}")
    shown = len(view.models)
    note = f"{shown} of {len(result.models)} models are shown on this page." if shown < len(result.models) else ""
    if not (result.policies or settings.group_cutoffs):
        measures = view.words.ranking
        return view.grid(_STANDINGS, ["model", *measures, "probabilities"], rows=rows, intervals=measures, note=note)
    limited = ["allowed"] if any(row.get("allowed") is False for row in rows) else []
    for name, baseline in result.baselines.items() if settings.payoff else ():
        if not baseline.known:
            continue
        tone = "chosen" if result.chosen and result.chosen.kind == name and _advises(result) else "aside"
        row: Row = {"model": f"{view.words.baseline(name).do} all", "tone": tone, **baseline.metrics}
        rows.append(row | {"profit": baseline.profit.value, "allowed": baseline.feasible})
    asked = [
        m.name for m in (settings.objective, *(limit.metric for limit in settings.bounds)) if m and m is not PROFIT
    ]
    kept = list(dict.fromkeys([*asked, *view.words.rates]))[: max(_MOST_METRICS, len(set(asked)))]
    keys = [
        "model",
        view.words.ranking[0],
        "cutoff",
        *(key for key in (*view.words.rates, *asked) if key in kept),
        "profit",
    ]
    if "recall" in keys and any(value_caught(settings, policy) is not None for policy in result.policies.values()):
        spare = ({"precision", "flagged"} if "flag_rate" in keys else {"precision"}) - set(asked)
        keys = [key for key in keys if key not in (*spare, "value_recall")]
        keys.insert(keys.index("recall") + 1, "value_recall")
    return view.grid(_STANDINGS.typed(**tuned), keys + limited, rows=rows, intervals=["profit"], note=note)


PRESENTATION = Presentation(opening=_opening, remarks=_remarks)
