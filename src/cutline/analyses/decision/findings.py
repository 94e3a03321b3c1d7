"""Findings on the cutoffs, the limits and the money."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.comparison.verdicts import BETTER, WORSE
from cutline.analyses.decision.earnings import best_baseline, the_earnings
from cutline.core import formatting
from cutline.core.finding import Claim, Findings, Messages
from cutline.core.metric import PROFIT
from cutline.core.policy import Policy
from cutline.core.words import amount, lacks_only_assurance, money_gain, standing, the_rule, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


@finding("critical", "Relax a limit, or use a model that ranks better.")
def limits_unreachable(result: Evaluation) -> Messages:
    """No cutoff of a model meets the limits."""
    for name, model in result.models.items():
        if model.nearest and not any(option.feasible for option in result.options if option.model == name):
            unknown = f"Whether {name} can meet the limits cannot be known, for want of outcomes"
            cannot = f"{name} cannot {'be assured of' if model.assurance else 'meet'} the limits"
            message = (
                f"{unknown if model.limits_unknowable else cannot}. "
                "Its nearest policy is to "
                f"{the_rule(result.settings, name, model.nearest.cutoff, model.cutoff_digits)}, "
                f"with {standing(result.settings, model.nearest.limits)}."
            )
            yield Claim(message, name)


@finding("warning", "Move the cutoff, or relax the limit.")
def limit_broken(result: Evaluation) -> Messages:
    """A given cutoff or table breaks a limit."""
    for name, model in result.models.items():
        for policy in model.at_cutoffs:
            if any(not (check.met or check.unknowable) for check in policy.limits):
                where = "" if policy.cutoff is None else f" at {the_score(result.settings, name, policy.cutoff)}"
                found = standing(result.settings, policy.limits)
                does = "has" if lacks_only_assurance(result.settings, policy.limits) else "breaks a limit, with"
                yield Claim(
                    f"{result.name_of(name, start=True)}{where} {does} {found}.", name, _is_advised(result, policy)
                )
    for option in result.options:
        if option.kind == "given" and option.groups and not option.feasible and option.policy.known:
            message = f"{option.name} breaks a limit, with {standing(result.settings, option.policy.limits)}."
            yield Claim(message, option.model, _is_advised(result, option.policy))


def _is_advised(result: Evaluation, policy: Policy) -> bool:
    """Whether the decision is this policy, or there is none to replace it."""
    return result.chosen is None or result.chosen.policy.cells == policy.cells


@finding("warning", "Check its scale. To give each model its own, write SCORE=NUMBER or pass a dict.")
def cutoff_off_the_scale(result: Evaluation) -> Messages:
    """A given cutoff leaves nearly every row, or all, on its upper side, or lies above every score."""
    for name, model in result.models.items():
        (low, high), safer = model.score_range or (0, 0), name in result.settings.higher_is_safer
        for policy in model.at_cutoffs:
            lower = float(policy.flag_rate if safer else policy.approval_rate)
            on_its_scale = name in result.settings.levels or (model.yes_or_no and policy.cutoff == 1)
            if policy.cutoff is not None and not on_its_scale and (policy.cutoff > high or lower < 0.001):
                yield (
                    f"The cutoff {formatting.score(policy.cutoff)} hardly splits {name}, which runs from "
                    f"{formatting.significant(low)} to {formatting.significant(high)}."
                )


@finding("warning", "Add a limit on the other kind of mistake, such as recall>=80%, or give a payoff.")
def objective_needs_limit(result: Evaluation) -> Messages:
    """With no limit, the metric to maximize is best when nearly every row gets the same decision."""
    settings, name = result.settings, result.recommended or ""
    policy, words = result._advised_policy, words_for(settings)
    is_tuned = result.chosen is not None and result.chosen.kind != "given"
    if policy and is_tuned and settings.objective and settings.objective is not PROFIT and not settings.limits:
        for share, verb in ((policy.recall, words.passing), (policy.specificity, words.flagging)):
            if float(share) < 0.05:
                label = words.label(settings.objective)
                yield f"With no limit, {name} has its best {label} when it {verb.does} nearly everyone."


@finding("warning", "Judge by recall, precision and profit, not by accuracy.")
def catches_no_event(result: Evaluation) -> Messages:
    """A policy flags none of the events."""
    words = words_for(result.settings)
    for name, model in result.models.items():
        for policy in (*model.at_cutoffs, *filter(None, [model.best])):
            if policy.fn and not (policy.tp or policy.unlabelled_flagged) and policy.known:
                where = (
                    ""
                    if policy.cutoff is None or model.yes_or_no
                    else f" at {the_score(result.settings, name, policy.cutoff)}"
                )
                missed = formatting.count(policy.real_counts.fn)
                same = "" if policy.fp else f" It {words.passing.does} everyone, so it separates nobody."
                message = (
                    f"{result.name_of(name, start=True)}{where} catches none of the {missed} "
                    f"{words.events}, whatever its accuracy of {formatting.percent(policy.accuracy.value)} "
                    f"suggests.{same}"
                )
                yield Claim(message, name if result.scored else None, _is_advised(result, policy))


@finding("info", "Accuracy rewards ignoring the rare class. Judge by profit, recall and precision.")
def accuracy_no_better_than_constant(result: Evaluation) -> Messages:
    """Giving every row the same decision would be at least as accurate as a policy."""
    if result.selected:
        return
    constant = max(result.baselines, key=lambda name: float(result.baselines[name].accuracy))
    bar = float(result.baselines[constant].accuracy)
    behind = [
        f"{result.name_of(name)} ({formatting.percent(policy.accuracy.value)})"
        for name, policy in result.policies.items()
        if float(policy.accuracy) <= max(policy.tp + policy.fn, policy.fp + policy.tn) / policy.total + 1e-12
    ]
    if behind:
        doing = words_for(result.settings).baseline(constant).doing.capitalize()
        yield f"{doing} everyone has accuracy {formatting.percent(bar)}, at least that of {formatting.series(behind)}."


@finding("warning", "Choose by profit: accuracy counts every mistake as equally costly.")
def most_accurate_not_most_profitable(result: Evaluation) -> Messages:
    """The policy with the highest accuracy earns less than another."""
    policies = {name: policy for name, policy in result.policies.items() if policy.feasible and policy.known}
    if result.settings.payoff and policies:
        earned = {name: float(policy.expected_profit) / policy.total for name, policy in policies.items()}
        accurate = max(policies, key=lambda name: (float(policies[name].accuracy), earned[name]))
        rich = max(policies, key=lambda name: (earned[name], float(policies[name].accuracy)))
        # Between scores, a gap in profit that could be luck is no trap.
        if accurate != rich and (_surely_earns_more(result, rich, accurate) or not result.scored):
            first, second = (
                f"{result.name_of(name)} has accuracy {formatting.percent(policies[name].accuracy.value)} "
                f"and earns {the_earnings(result, policies[name])}"
                for name in (rich, accurate)
            )
            yield f"The less accurate model earns more: {first}, while {second}."


def _surely_earns_more(result: Evaluation, name: str, other: str) -> bool:
    """Models are compared only with the champion, so two challengers are told apart only if it lies between them."""
    champion = result.settings.score[0]
    gains = {c.challenger: c.profit_gain.interval for c in result.comparisons if c.verdict in (BETTER, WORSE)}
    above = name == champion or (name in gains and gains[name][0] > 0)
    below = other == champion or (other in gains and gains[other][1] < 0)
    return above and below


@finding("warning", "Check the payoff. If it is right, this score adds no money that these rows can show.")
def no_better_than_baseline(result: Evaluation) -> Messages:
    """No rule of a model is shown to earn more than passing everyone or flagging everyone."""
    if not result.settings.payoff:
        return
    baseline = best_baseline(result)
    doing = words_for(result.settings).baseline(baseline).doing
    for name, judged_at in result.policies.items():
        own = [judged_at, *(option.policy for option in result.options if option.model == name and option.feasible)]
        shown = (each for each in own if each.feasible and (each.baseline_gains[baseline].low or 0) > 0)
        policy = next(shown, judged_at) if result.scored else judged_at
        over = policy.baseline_gains[baseline]
        doubtful = over.value is not None and over.interval[0] <= 0 and bool(result.scored)
        if policy.feasible and result.baselines[baseline].feasible and (float(over) <= 0 or doubtful):
            does = "is not shown to earn more" if over.value else "earns no more"
            does = "earns less" if over.interval[1] < 0 else does
            gain = money_gain(result.settings, over)
            yield Claim(f"{result.name_of(name, start=True)} {does} than {doing} everyone: the gain is {gain}.", name)


@finding("warning", "Weigh the limits against what they cost.")
def limits_cost_more_than_baseline(result: Evaluation) -> Messages:
    """Within the limits, the best policy surely earns less than a simple policy that they rule out."""
    chosen = result.chosen
    policy = result._advised_policy
    for baseline, over in policy.baseline_gains.items() if policy and policy.feasible else ():
        if policy and over.interval[1] < 0 and not result.baselines[baseline].feasible:
            yield (
                f"Within the limits {result.name_of(result.recommended or '')} should earn "
                f"{amount(result.settings, chosen.honest_profit if chosen else policy.expected_profit)}, "
                f"less than the {formatting.money(result.baselines[baseline].profit.value)} of "
                f"{words_for(result.settings).baseline(baseline).doing} everyone."
            )
