"""The counts and rates at each policy, and the strategy table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.counts.present import leads_with_counts
from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.decision import charts
from cutline.analyses.decision.earnings import per_case, sizes_differ
from cutline.analyses.decision.strategy import strategy, strategy_section
from cutline.analyses.decision.what_if import what_if
from cutline.analyses.ranking.charts import scores
from cutline.analyses.verdict.advice import advised_policy, contenders
from cutline.core import formatting
from cutline.core.metric import BY_AMOUNT, PROFIT, catalogue
from cutline.core.optimism import Best
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy
from cutline.core.words import the_score
from cutline.render.columns import COUNT, MONEY, NUMBER, SCORE, TEXT
from cutline.render.section import Grid, Presentation, Row, Rows, Section, Table, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


def policy_row(policy: Policy) -> Row:
    return {"cutoff": policy.cutoff, **cell_columns(policy), **policy.metrics}


@table(probabilities=TEXT, honest_value=NUMBER, profit_per_case=MONEY)
def models(result: Evaluation) -> Rows:
    """Each model at its policy. At a chosen cutoff, profit is honest, as is `honest_value` of a metric to maximize."""
    for name, model in result.models.items():
        row: Row = {"model": name, "roc_auc": model.ranking.roc_auc, "gini": model.ranking.gini}
        if policy := model.policy:
            row |= policy_row(policy) | {"profit": policy.expected_profit}
            row["allowed"] = policy.feasible if result.settings.limits else None
            if result.settings.payoff and sizes_differ(result):
                row["profit_per_case"] = per_case(policy)
            if isinstance(policy, Best) and result.settings.objective is not PROFIT:
                row["honest_value"] = policy.honest_value
        yield row | {"probabilities": model.risk_levels and model.risk_levels.conclusion.brief}


@table(policy=TEXT, cutoff_low=SCORE.headed("lowest equal cutoff"), cutoff_high=SCORE.headed("highest equal cutoff"))
def policies(result: Evaluation) -> Rows:
    """Every metric at each given cutoff, at the best one and at the two baselines."""
    for name, model in result.models.items():
        for role, policy in model._roles:
            yield {"model": name, "policy": role, **policy_row(policy), **_honest(policy)}
    for name, baseline in result.baselines.items():
        yield {"model": None, "policy": name, **policy_row(baseline)}


def _honest(policy: Policy) -> Row:
    if not isinstance(policy, Best):
        return {}
    return {
        "honest_profit": policy.honest_profit,
        "cutoff_low": policy.cutoff_range[0],
        "cutoff_high": policy.cutoff_range[1],
    }


def _at_the_cutoff(view: View, result: Evaluation) -> str:
    model, words, name = result.models[view.lead], view.words, view.labels[view.lead]
    if (policy := advised_policy(result, view.lead)) is None:
        low, high = model.score_range or (None, None)
        if rating := view.settings.ratings.get(view.lead):
            return f"The levels of {name} run from {rating.level_at(low)} to {rating.level_at(high)}."
        return f"The scores of {name} run from {formatting.significant(low)} to {formatting.significant(high)}."
    if not policy.known:
        cutoff = the_score(view.settings, view.lead, policy.cutoff)
        return f"At {cutoff}, {name} reaches into scores where too few rows have outcomes."
    sides = (policy.recall, words.events), (policy.false_positive_rate, words.others)
    shares = formatting.series(
        f"{formatting.percent(rate.value)} of the {who}" for rate, who in sides if rate.value is not None
    )
    shares += " among the rows with an outcome" if result.unlabelled else ""
    if policy.cutoff is None:
        return f"{view.opener(view.lead)} {words.flagging.does} {shares}."
    shares += ", within the capacity" if policy.capacity else ""
    cutoff = the_score(view.settings, view.lead, policy.cutoff, model.cutoff_digits)
    return f"At {cutoff}, {name} {words.flagging.does} {shares}."


KEY_RATES = ("accuracy", "precision", "recall", "specificity", "f1", "mcc")
_BOUND_TO_THE_ACTION = ("approval_rate", "bad_rate", "flag_rate", "flagged", "flagged_per_event")
_FLIPPED = Table("flipped", "", lambda result: (), dict.fromkeys(CELLS, COUNT))


def _at_each_policy(view: View, result: Evaluation) -> Iterator[Section]:
    rows = [row for row in view.rows(policies) if row["model"]]
    several = len({row["policy"] for row in rows}) > 1
    which = ["model", *(["policy"] if several else []), *(["cutoff"] if result.scored else [])]
    every = [
        *which[1:],
        "cutoff_low",
        "cutoff_high",
        *CELLS,
        *view.words.in_order(metric.name for metric in catalogue()),
    ]
    every += [metric.name for metric in BY_AMOUNT if any(row[metric.name].value is not None for row in rows)]
    every += ["profit", "honest_profit"] if result.settings.payoff else []
    named = [(view.labels[row["model"]], row) for row in rows]
    grids = view.grid(policies, [*which, *CELLS], rows=rows, title="Counts")
    tuned = {"profit": MONEY.headed("apparent profit")} if any("honest_profit" in row for row in rows) else {}
    grids += view.sideways(
        policies.typed(**tuned), named, every, f"Every metric, with {result.event_in_words} as positive"
    )
    given = [row for row in rows if row["policy"] == "given" and len(result.models[row["model"]].at_cutoffs) > 1]
    keys = ("model", "cutoff", *view.words.rates, "fn", "fp", "profit")
    compared = view.grid(policies, keys, rows=given, title="At the given cutoffs")
    spread = [name for name in contenders(view.lead, result) if not result.models[name].yes_or_no]
    drawings = [drawing for name in spread for drawing in view.about(name).draw(scores)]
    if grids or result.models[view.lead].varies:
        title = "Scores" if result.has_scales else "Counts and rates"
        summary: list[str | Grid] = [_the_rates(view, result), *compared]
        yield Section(title, _at_the_cutoff(view, result), drawings, compared + grids, summary=summary)


def _the_rates(view: View, result: Evaluation) -> str:
    """Rates that rest on the flagged rows or the events alone can be far less sure than they look."""
    chosen = result.chosen
    policy = result._advised_policy
    keys = [key for key in view.words.rates if key in ("recall", "specificity", "precision")]
    keys += ["npv"] if "specificity" in keys else []
    if policy is None or not policy.known or not keys or not result.scored or leads_with_counts(view, result):
        return ""
    said = (f"{view.heading(key)} {formatting.with_span(policy.metrics[key], formatting.percent)}" for key in keys)
    among = ", among the rows with an outcome" if result.unlabelled else ""
    who = f"The rule {chosen.name}" if chosen and not chosen.one_cutoff else f"At its cutoff {result.recommended}"
    return f"{who} has {formatting.series(said)}{among}."


def _other_side(view: View, result: Evaluation) -> Iterator[Section]:
    rows = [(view.labels[name], policy_row(p)) for name in view.models if (p := result.models[name].flipped)]
    if view.flip and rows:
        title = f"From the other side, with {view.words.others} as positive"
        every = [metric.name for metric in catalogue() if metric.name not in _BOUND_TO_THE_ACTION]
        summary = view.sideways(_FLIPPED, rows, [*CELLS, *KEY_RATES], title)
        yield Section(title, "", grids=view.sideways(_FLIPPED, rows, [*CELLS, *every]), summary=summary, asked_for=True)


PRESENTATION = Presentation(
    sections=(_at_each_policy, _other_side, strategy_section),
    tables=(models, policies, strategy),
    charts=(charts.profit, charts.metric, charts.earnings, charts.rates),
    what_if=what_if,
)
