"""Every rule that was weighed, and how the recommended one works."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.options.records import RICHER, Option
from cutline.analyses.options.wording import advantage, one_cutoff_is_enough, the_gain
from cutline.analyses.verdict.leaks import who_is_set_aside
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.rule import ExpectedValueRule, GroupRule
from cutline.core.words import the_score, unit_of, up_to_capacity
from cutline.render.columns import MONEY_GAIN, NUMBER, TEXT, Column
from cutline.render.section import Grid, Presentation, Row, Rows, Section, Table, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_GAINS = ("gain", "gain_over_cutoff", "gain_over_decision")


@table(
    "scores",
    name=TEXT.headed("option"),
    kind=TEXT,
    feasible=TEXT.headed("meets limits"),
    recommended=TEXT,
    inputs=TEXT,
    honest_value=NUMBER,
    **dict.fromkeys(_GAINS, MONEY_GAIN),
)
def options(result: Evaluation) -> Rows:
    """Every complete rule that was weighed: its honest profit, its paired gains, and the columns that it needs."""
    for option in result.options:
        row: Row = {key: getattr(option, key) for key in ("name", "model", "kind", "feasible")}
        row |= {"recommended": option.name == result.decision, "cutoff": option.policy.cutoff}
        ranking = result.models[option.model].ranking if option.model else None
        row |= {"roc_auc": ranking and ranking.roc_auc, "gini": ranking and ranking.gini}
        row |= {"inputs": ", ".join(option.rule.columns), "honest_profit": option.honest_profit}
        row |= {"honest_value": option.honest_value} if result.settings.maximize else {}
        row |= {key: getattr(option, key) for key in _GAINS}
        yield row | cell_columns(option.policy) | dict(option.policy.metrics)


@table("cutoff_by", option=TEXT, group=TEXT)
def group_cutoffs(result: Evaluation) -> Rows:
    """The cutoff of each group under each rule by group, and what it does there."""
    for option in result.options:
        for line in option.groups:
            flag_rate = None if line.approval_rate is None else 1 - line.approval_rate
            yield {"option": option.name, "model": option.model, **vars(line), "flag_rate": flag_rate}


def gain_column(view: View) -> Column:
    """For a gain in the measure that options are chosen by."""
    objective = view.settings.objective or PROFIT
    heading = view.of_money("gain") if unit_of(view.settings, objective) else "gain"
    return Column(formatting.signed(formatting.style_of(objective)), heading)


def _judged_by(view: View) -> Table:
    """The table, with the value and the gain in that measure."""
    name = (view.settings.objective or PROFIT).name
    value = Column(view.common[name].style, f"honest {view.heading(name)}")
    return options.typed(honest_value=value, gain=gain_column(view))


def _lead(result: Evaluation) -> str:
    decision, weighed = result.chosen, formatting.plural(len(result.options), "option")
    advice = "a fresh choice on these rows would be" if result.settings.monitored else "the advice is"
    if decision is None:
        return f"Of {weighed}, not one meets the limits."
    if not decision.feasible:
        return f"Of {weighed}, not one is shown to meet the limits by more than luck."
    rival = max(result.options, key=lambda option: advantage(result, option.gain_over_decision))
    if rival.gain_over_decision and advantage(result, rival.gain_over_decision) > 0:
        return (
            f"Of {weighed}, {advice} {decision.name}: the least change that no other surely beats. "
            f"The nearest rival is {rival.name}, at {the_gain(result, rival.gain_over_decision)} over it."
        )
    within = " within the limits" if result.settings.limits else ""
    return f"Of {weighed}, {advice} {decision.name}: no other does better{within} on these rows."


def _formula(view: View, rule: ExpectedValueRule) -> str:
    """The whole rule, for whoever has to check it."""
    words, number = view.words, formatting.significant
    chance = f"1 - {rule.score}" if rule.direction.safer else rule.score
    if rule.curve:
        known = f"{rule.score} and the term" if rule.curve.terms else rule.score
        chance = f"the risk that the break-even rates rest on, calibrated from {known}"
    elif not rule.probability:
        slope = -rule.slope if rule.direction.safer else rule.slope
        chance = (
            f"the risk whose log-odds are {rule.intercept:g} {'-' if slope < 0 else '+'} {abs(slope):g} x {rule.score}"
        )
    elif (rule.intercept, rule.slope) != (0, 1):
        chance = f"{chance}, recalibrated on the log-odds with intercept {rule.intercept:g} and slope {rule.slope:g}"
    usage = [abs(each) for each in rule.usage]
    gained, level = f"the expected gain from {words.flagging.doing}", number(usage[1] / sum(usage), 4)
    each = f" for each unit of {rule.exposure}" if rule.exposure else ""
    if rule.rations != "neither":
        scale = sum(usage)
        does = (
            f"{words.flagging.do} where {gained} is 0 or more, or where (p - {level}) / (the expected gain from "
            f"{words.passing.doing}{each})"
            if rule.rations == "passes"
            else f"{words.flagging.do} where {gained} is above 0 and (p - {level}) / (that gain{each})"
        ) + f" is {number(rule.cutoff / scale, 6)} or more"
    else:
        per = {(1, 1): "", (1, 0): " over p", (0, 1): " over 1 - p"}.get(tuple(usage))  # type: ignore[arg-type]
        per = f" over {usage[0]:g} p + {usage[1]:g} (1 - p)" if per is None else per
        does = f"{words.flagging.do} where {gained}{each}{per} is {number(rule.cutoff, 6)} or more"
    guard = ""
    if rule.guard and rule.guard.cutoff is not None:
        single = the_score(view.settings, rule.score, rule.guard.cutoff, view.result.models[rule.score].cutoff_digits)
        guard = (
            f" It never {words.passing.does} a case that is past both its own break-even and the single cutoff, "
            f"{single}, however small."
        )
    return f"With p as {chance}: {does}{up_to_capacity(view.settings, 'largest gains')}.{guard}"


def _how(view: View, result: Evaluation, option: Option) -> str:
    rule, said = option.rule, []
    if isinstance(rule, ExpectedValueRule):
        said.append(f"The rule of {option.name} is this. {_formula(view, rule)}")
    if isinstance(rule, GroupRule):
        digits = result.models[rule.score].cutoff_digits
        otherwise = the_score(result.settings, rule.score, rule.otherwise, digits)
        said.append(f"Under {option.name}, any other {rule.by} is cut at {otherwise}.")
    if len(rule.columns) > 1:
        said.append(f"It needs {formatting.series(rule.columns)}, which must be known at the time of the decision.")
    return " ".join(said)


def _not_weighed(result: Evaluation) -> str:
    payoff = result.settings.payoff
    if result.selected and (result.settings.cutoff_by or (payoff and payoff.stakes is None)):
        return "No rule by expected value or by group is searched: it could not keep out of the rows without outcomes."
    if result.settings.assurance and payoff and payoff.stakes is None:
        return "No rule by expected value is searched: there is no sound way to assure it of the limits."
    if result.hindsight:
        return f"No rule is built on {formatting.series(result.hindsight)}, which only the outcome settles."
    return ""


def _by_group(view: View, result: Evaluation) -> Iterator[Grid]:
    for option in result.options:
        if option.model == view.lead and option.groups:
            digits = result.models[view.lead].cutoff_digits
            typed = group_cutoffs.typed(cutoff=Column(partial(formatting.score, digits=digits), is_score=True))
            keys = ("group", "cutoff", "rows", view.axis.name, "bad_rate")
            title, folded = f"Cutoffs of {option.name}", option.name != result.decision
            rows = [row for row in group_cutoffs.rows(result) if row["option"] == option.name]
            yield from view.grid(typed, keys, rows=rows, title=title, folded=folded)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    settings, decision = result.settings, result.chosen
    groups = list(_by_group(view, result))
    if not (result.options and result.both_classes and (settings.objective or groups)):
        return
    rows = [
        {key: value for key, value in row.items() if value is not None}
        | {"tone": "chosen" if row["recommended"] else "" if row["feasible"] and row["model"] else "aside"}
        for row in view.rows(options)
    ]
    limited = [limit.metric.name for limit in settings.bounds if limit.metric is not PROFIT]
    value = "honest_value" if settings.maximize else "honest_profit"
    rates = [key for key in dict.fromkeys([*limited, *view.words.rates]) if key != settings.maximize][:2]
    keys = ["name", *rates, value, "gain", *(["feasible"] if settings.limits else [])]
    note = f"Gains are over {today.name}." if (today := result.incumbent) and settings.objective else ""
    grids = view.grid(_judged_by(view), keys, rows=rows, intervals=["gain"], note=note)
    richer = [o for o in result.options if o.model == view.lead and o.kind in RICHER]
    shown = [decision] if decision and not decision.one_cutoff else richer
    notes = [one_cutoff_is_enough(result, decision) if decision else "", *(_how(view, result, o) for o in shown)]
    lead = "To weigh these rules, give a payoff or a metric to maximize."
    if settings.objective:
        lead = f"{who_is_set_aside(result)} {_lead(result._eligible)}".strip()
    listed = [grid for grid in groups if not grid.folded]
    yield Section(
        "Options",
        lead,
        grids=grids + groups,
        note=" ".join(filter(None, [*notes, _not_weighed(result)])),
        summary=listed,
    )


PRESENTATION = Presentation(sections=(_section,), tables=(options, group_cutoffs))
