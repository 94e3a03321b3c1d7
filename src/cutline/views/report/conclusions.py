"""The sentences that open each part of the page. They read figures off the result and compute no statistics."""

from collections.abc import Sequence
from itertools import groupby

from cutline.analyses.comparison.compute import BETTER, CANNOT_TELL, INFEASIBLE, WORSE, Comparison
from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.figures import count, decimal, money, percent, series, significant, with_span
from cutline.findings.words import amount, gain, words_for
from cutline.results.evaluation import Result, Segment
from cutline.views.charts.cast import Cast, shortened

_STANDINGS = {
    BETTER: ("beats {}", "beat {}"),
    CANNOT_TELL: ("cannot be told from {}", "cannot be told from {}"),
    WORSE: ("does worse than {}", "do worse than {}"),
    INFEASIBLE: ("does not meet the limits", "do not meet the limits"),
}


def formula(cell: str) -> str:
    """A cell of the payoff, as arithmetic is written for readers."""
    return cell.removeprefix("1*").replace("*", "\N{NO-BREAK SPACE}\N{MULTIPLICATION SIGN}\N{NO-BREAK SPACE}")


def profit_gain(comparison: Comparison) -> Estimate:
    """The gain in money, with the very interval that the verdict quotes if it rests on money."""
    return comparison.gain if comparison.measure == "profit" else comparison.profit_gain


def the_payoff(result: Result) -> str:
    payoff, cells = result.settings.payoff, words_for(result.settings).cells
    if payoff is None:
        return "No payoff was given, so nothing here is priced."
    worth = {label: getattr(payoff, cell) for cell, label in cells.items()}
    told = [f"{formula(v) if isinstance(v, str) else f'{v:+,.10g}'} for {label}" for label, v in worth.items() if v]
    even = f" That breaks even at a risk of {percent(result.break_even)}." if result.break_even else ""
    return f"The payoff per case is {series(told) or 'nothing'}.{even}"


def the_blind_spots(result: Result) -> str:
    unseen = " Nor can the rows speak for applicants who were declined, and so have no outcome."
    return (
        f"Ranges are {100 * result.settings.confidence:.10g}% intervals for sampling noise. They do not cover a "
        f"change in the population{' or a wrong payoff' * bool(result.settings.payoff)}."
    ) + unseen * (words_for(result.settings).passing.do == "approve" and result.kind != "matrix")


def who_changes(cast: Cast, comparison: Comparison) -> str:
    if not comparison.swap_sets:
        return ""
    swaps, words = comparison.swap_sets[0], words_for(cast.settings)
    new, old = cast.labels[comparison.challenger], cast.labels[comparison.champion]
    said = [
        f"{verb.do} {count(side.rows)} whom {old if not place or not swaps.swap_in.rows else 'it'} {other.does} "
        f"({percent(side.bad_rate.value)} of them {words.events})"
        for place, (side, verb, other) in enumerate(
            [(swaps.swap_in, words.passing, words.flagging), (swaps.swap_out, words.flagging, words.passing)]
        )
        if side.rows
    ]
    return f"{new} would {', and '.join(said)}." if said else f"{new} and {old} decide every case alike."


def at_the_cutoff(cast: Cast, result: Result) -> str:
    model, words, name = result.models[cast.lead], words_for(result.settings), cast.labels[cast.lead]
    if (policy := model.policy) is None:
        low, high = model.score_range or (None, None)
        return f"The scores of {name} run from {significant(low)} to {significant(high)}."
    sides = (policy.recall, words.events), (policy.false_positive_rate, words.others)
    shares = series(f"{percent(rate.value)} of the {who}" for rate, who in sides if rate.value is not None)
    where = f"At {figures.score(policy.cutoff, model.cutoff_digits)}, " * (policy.cutoff is not None)
    return f"{'' if result.kind == 'matrix' else where or 'Here '}{name} {words.flagging.does} {shares}."


def the_ranking(cast: Cast, result: Result) -> str:
    best = max(cast.models, key=lambda name: float(result.models[name].ranking.roc_auc))
    model, words = result.models[best], words_for(result.settings)
    auc = f"AUC, {with_span(model.ranking.roc_auc, decimal)}"
    has = f"the highest {auc}" if len(cast.models) > 1 else f"an {auc.replace(',', ' of', 1)}"
    caught = percent(model.deciles[0].cumulative_capture)
    return f"{cast.labels[best]} has {has}. Its riskiest tenth of the rows holds {caught} of the {words.events}."


def the_trade(cast: Cast, result: Result) -> str:
    """What passing about ten points more would do or, where few are flagged, flagging twice as many."""
    model, words = result.models[cast.lead], words_for(result.settings)
    start = float(model.policy.approval_rate) if model.policy else 0.7
    here = min(model.strategy, key=lambda row: abs(row.approval_rate - start))
    aim = here.approval_rate + (0.1 if here.approval_rate < 0.9 else here.approval_rate - 1)
    others = [row for row in model.strategy if row is not here and row.approval_rate]
    if not others:
        return ""
    there = min(others, key=lambda row: abs(row.approval_rate - aim))
    rates = [percent(row.bad_rate) for row in (here, there) if row.bad_rate is not None]
    said = (
        f"With {cast.labels[cast.lead]}, {words.passing.doing} {percent(there.approval_rate)} in place of "
        f"{percent(here.approval_rate)} takes the {words.bad_rate} {'from' if len(rates) > 1 else 'to'} "
        f"{' to '.join(rates)}"
    )
    if here.profit is not None and there.profit is not None:
        said += (
            f" and earns {money(abs(there.profit - here.profit))} {'more' if there.profit > here.profit else 'less'}"
        )
    return f"{said}{', outside the limits' * (not there.allowed)}."


def the_contest(cast: Cast, result: Result) -> str:
    champion, said = result.comparisons[0].champion, list[str]()
    able = [cast.labels[name] for name, policy in result.policies.items() if policy.feasible]
    if able and champion in result.policies and not result.policies[champion].feasible:
        return f"At these cutoffs, {cast.labels[champion]} breaks the limits, unlike {series(able, 3)}."
    for verdict, phrases in _STANDINGS.items():
        if names := [cast.labels[c.challenger] for c in result.comparisons if c.verdict == verdict]:
            phrase = phrases[len(names) > 1].format("it" if said else cast.labels[champion])
            said.append(f"{series(names, 3)} {phrase}")
    return f"{'; '.join(said)}."


def the_sensitivity(cast: Cast, result: Result) -> str:
    found = result.sensitivity
    if found is None or found.ratio is None:
        return ""
    ratio, (first, *_, last) = found.ratio, found.scenarios
    assumed = f"The payoff puts the loss on a miss at {significant(ratio)} times that on a false alarm."
    between = f"from {significant(first.ratio, 2)} to {significant(last.ratio, 2)}"
    if found.switches:
        near = min(found.switches, key=lambda switch: abs(switch.ratio - ratio))
        below, above = cast.labels[near.below], cast.labels[near.above]
        return f"{assumed} The lead passes from {below} to {above} at a ratio of {significant(near.ratio)}."
    if len(first.models) > 1:
        winner = next((scenario.winner for scenario in found.scenarios if scenario.winner), None)
        holds = f"No model overtakes {cast.labels[winner]}" if winner else "The models tie"
        return f"{assumed} {holds} at ratios {between}."
    profits = [money(outcome.profit) for scenario in (first, last) for outcome in scenario.models.values()]
    return f"{assumed} As that goes {between}, profit goes from {' to '.join(profits)}."


def the_net_benefit(cast: Cast, result: Result) -> str:
    curves = {name: curve for name in (cast.lead, *cast.models) if (curve := result.models[name].decision_curve)}
    (name, curve), words = next(iter(curves.items())), words_for(result.settings)
    points = zip(curve.threshold, curve.net_benefit, curve.flag_everyone, strict=True)
    runs = [list(run) for ahead, run in groupby(points, lambda p: p[1] > max(0, p[2]) + 1e-12) if ahead]
    both = f"both {words.flagging.doing} and {words.passing.doing} everyone"
    if not runs:
        return f"Taken at its word, {cast.labels[name]} beats {both} at no threshold."
    longest = max(runs, key=len)
    ends = dict.fromkeys(f"{100 * point[0]:.4g}%" for point in (longest[0], longest[-1]))
    said = f"Taken at its word, {cast.labels[name]} beats {both} at a risk threshold of {' to '.join(ends)}"
    said += ", where the chart ends." if longest[-1][0] == curve.threshold[-1] < 0.99 else "."
    if result.break_even is None:
        return said
    within = longest[0][0] <= result.break_even <= longest[-1][0]
    return f"{said} Break-even, at {percent(result.break_even)}, lies {'inside' if within else 'outside'} that range."


def the_risk_levels(cast: Cast, result: Result) -> str:
    levels = {name: found for name in (cast.lead, *cast.models) if (found := result.models[name].risk_levels)}
    return next((f"{cast.labels[name]}: {found.conclusion.message}" for name, found in levels.items()), "")


def the_rule_per_case(cast: Cast, result: Result) -> str:
    found, words = result.models[cast.lead].per_case, words_for(result.settings)
    if found is None:
        return ""
    return (
        f"Deciding each case on its own expected value, {cast.labels[cast.lead]} would {words.flagging.do} "
        f"{count(found.flagged)} and earn {amount(found.profit)}. The gain over one cutoff is {gain(found.gain)}."
    )


def the_grades(cast: Cast, result: Result) -> str:
    grades, name = result.models[cast.lead].grades, cast.labels[cast.lead]
    judged = [grade for grade in grades if grade.light != "grey"]
    off = [f"“{shortened(grade.grade)}”" for grade in judged if grade.light != "green"]
    inverted = [f"“{shortened(grade.grade)}”" for grade in grades if grade.inversion_p is not None]
    order = f"Risk is out of order at {series(inverted, 4)}." if inverted else "Risk rises from each grade to the next."
    if not judged:
        return f"No grade can be tested against a prediction of {name}. {order}"
    told = f"is as {name} predicted in {len(judged) - len(off)} of the {len(judged)} grades that can be tested"
    return f"The observed rate {told}{f', and off in {series(off, 4)}' * bool(off)}. {order}"


def the_groups(cast: Cast, groups: Sequence[Segment]) -> str:
    judged = [group for group in groups if not group.small]
    if len(judged) < 2:
        return f"Too few of the {count(len(groups))} groups are large enough to compare."
    policies = {group.group: group.models[cast.lead].policy for group in judged}
    if all(policies.values()):
        key = "approval_rate"
        values = {group: float(policy.metrics[key]) for group, policy in policies.items() if policy}
    else:
        key, values = "roc_auc", {group.group: float(group.models[cast.lead].ranking.roc_auc) for group in judged}
    low, *_, high = (
        f"{cast.columns.text(key, values[group])} ({shortened(group)})"
        for group in sorted(values, key=values.__getitem__)
    )
    return f"With {cast.labels[cast.lead]}, the {cast.heading(key)} runs from {low} to {high}."


def the_periods(cast: Cast, periods: Sequence[Segment]) -> str:
    reference, name = next(period.group for period in periods if period.reference), cast.labels[cast.lead]
    shifted = [p.group for p in periods if (found := p.models[cast.lead].stability) and found.shifted]
    if shifted:
        return f"Against {reference}, the scores of {name} shifted in {figures.series(shifted)}."
    return f"Against {reference}, no period shows a shift in the scores of {name} beyond its noise."
