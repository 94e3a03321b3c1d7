"""Findings on the cutoffs, the money and the choice of model."""

from cutline.core import figures
from cutline.core.metric import PROFIT
from cutline.core.optimism import Best
from cutline.core.source import FEW
from cutline.findings.advice import best_baseline
from cutline.findings.registry import ANY_TABLE, Messages, finding
from cutline.findings.words import amount, gain, named, standing, the_limit, the_rule, words_for
from cutline.results.evaluation import Result


@finding("critical", "Relax a limit, or use a model that ranks better.")
def limits_unreachable(result: Result) -> Messages:
    """No cutoff of a model meets the limits."""
    for name, model in result.models.items():
        if model.nearest:
            yield (
                f"{name} cannot meet the limits. Its nearest policy is to "
                f"{the_rule(result.settings, name, model.nearest.cutoff, model.cutoff_digits)}, "
                f"with {standing(result.settings, model.nearest.limits)}."
            )


@finding("warning", "Move the cutoff, or relax the limit.", ANY_TABLE)
def limit_broken(result: Result) -> Messages:
    """A given cutoff or table breaks a limit."""
    for name, model in result.models.items():
        for policy in model.at_cutoffs:
            if not policy.feasible:
                where = "" if policy.cutoff is None else f" at {figures.score(policy.cutoff)}"
                found = standing(result.settings, policy.limits)
                yield f"{named(result, name, start=True)}{where} breaks a limit, with {found}."


@finding("warning", "If the limit is hard, set it tighter to leave room.", ANY_TABLE)
def limit_within_noise(result: Result) -> Messages:
    """The recommended policy meets a limit on these rows, but may miss it on new ones."""
    policy = result.policies.get(result.recommended or "")
    for limit, check in zip(result.settings.bounds, policy.limits if policy else (), strict=False):
        if check.met and not check.sure:
            yield (
                f"{named(result, result.recommended or '', start=True)} meets the limit "
                f"({the_limit(result.settings, limit)}) only within noise, "
                f"at {figures.with_span(check.value, figures.style_of(limit.metric))}."
            )


@finding("warning", "Check its scale. To give each model its own, write SCORE=NUMBER or pass a dict.")
def cutoff_off_the_scale(result: Result) -> Messages:
    """A given cutoff leaves nearly every row, or all, on its upper side, or lies above every score."""
    for name, model in result.models.items():
        (low, high), safer = model.score_range or (0, 0), name in result.settings.higher_is_safer
        for policy in model.at_cutoffs:
            lower = float(policy.flag_rate if safer else policy.approval_rate)
            if policy.cutoff is not None and (policy.cutoff > high or lower < 0.001):
                yield (
                    f"The cutoff {figures.score(policy.cutoff)} hardly splits {name}, which runs from "
                    f"{figures.significant(low)} to {figures.significant(high)}."
                )


@finding("warning", "Add a limit on the other kind of mistake, such as recall>=80%, or give a payoff.")
def objective_needs_limit(result: Result) -> Messages:
    """With no limit, the metric to maximize is best when nearly every row gets the same decision."""
    settings, name = result.settings, result.recommended or ""
    policy, words = result.policies.get(name), words_for(settings)
    if isinstance(policy, Best) and settings.objective and settings.objective is not PROFIT and not settings.limits:
        for share, verb in ((policy.recall, words.passing), (policy.specificity, words.flagging)):
            if float(share) < 0.05:
                label = words.label(settings.objective)
                yield f"With no limit, {name} has its best {label} when it {verb.does} nearly everyone."


@finding("warning", "Judge by recall, precision and profit, not by accuracy.", ANY_TABLE)
def catches_no_event(result: Result) -> Messages:
    """A policy flags none of the events."""
    words = words_for(result.settings)
    for name, model in result.models.items():
        for policy in (*model.at_cutoffs, *filter(None, [model.best])):
            if policy.fn and not policy.tp:
                where = "" if policy.cutoff is None else f" at {figures.score(policy.cutoff)}"
                same = "" if policy.fp else f" It {words.passing.does} everyone, so it separates nobody."
                yield (
                    f"{named(result, name, start=True)}{where} catches none of the {figures.count(policy.fn)} "
                    f"{words.events}, whatever its accuracy of {figures.percent(policy.accuracy.value)} suggests.{same}"
                )


@finding("info", "Accuracy rewards ignoring the rare class. Judge by profit, recall and precision.", ANY_TABLE)
def accuracy_no_better_than_constant(result: Result) -> Messages:
    """Giving every row the same decision would be at least as accurate as a policy."""
    constant = max(result.baselines, key=lambda name: float(result.baselines[name].accuracy))
    bar = float(result.baselines[constant].accuracy)
    behind = [
        f"{named(result, name)} ({figures.percent(policy.accuracy.value)})"
        for name, policy in result.policies.items()
        if float(policy.accuracy) <= max(policy.tp + policy.fn, policy.fp + policy.tn) / policy.total + 1e-12
    ]
    if behind:
        doing = words_for(result.settings).baseline(constant).doing.capitalize()
        yield f"{doing} everyone has accuracy {figures.percent(bar)}, at least that of {figures.series(behind)}."


@finding("warning", "Choose by profit: accuracy counts every mistake as equally costly.", ANY_TABLE)
def most_accurate_not_most_profitable(result: Result) -> Messages:
    """The policy with the highest accuracy earns less than another."""
    policies = {name: policy for name, policy in result.policies.items() if policy.feasible}
    if result.settings.payoff and policies:
        earned = {name: float(policy.expected_profit) / policy.total for name, policy in policies.items()}
        accurate = max(policies, key=lambda name: (float(policies[name].accuracy), earned[name]))
        rich = max(policies, key=lambda name: (earned[name], float(policies[name].accuracy)))
        # Between scores, a gap in profit that could be luck is no trap.
        sure = any(c.verdict in ("better", "worse") and c.challenger in (accurate, rich) for c in result.comparisons)
        if accurate != rich and (sure or result.kind == "matrix"):
            first, second = (
                f"{named(result, name)} has accuracy {figures.percent(policies[name].accuracy.value)} "
                f"and earns {figures.money(policies[name].expected_profit.value)}"
                for name in (rich, accurate)
            )
            yield f"The less accurate model earns more: {first}, while {second}."


@finding("warning", "Check the payoff. If it is right, this score adds no money that these rows can show.", ANY_TABLE)
def no_better_than_baseline(result: Result) -> Messages:
    """A policy is not shown to earn more than passing everyone or flagging everyone."""
    if not result.settings.payoff:
        return
    baseline = best_baseline(result)
    doing = words_for(result.settings).baseline(baseline).doing
    for name, policy in result.policies.items():
        over = policy.baseline_gains[baseline]
        doubtful = over.interval[0] <= 0 and result.kind != "matrix"
        if policy.feasible and result.baselines[baseline].feasible and (float(over) <= 0 or doubtful):
            does = "earns less" if float(over) < 0 else "is not shown to earn more" if over.value else "earns no more"
            yield f"{named(result, name, start=True)} {does} than {doing} everyone: the gain is {gain(over)}."


@finding("warning", "Weigh the limits against what they cost.")
def limits_cost_more_than_baseline(result: Result) -> Messages:
    """Within the limits, the best policy earns less than a simple policy that they rule out."""
    policy = result.policies.get(result.recommended or "")
    for baseline, over in policy.baseline_gains.items() if policy and policy.feasible else ():
        if policy and float(over) < 0 and not result.baselines[baseline].feasible:
            yield (
                f"Within the limits {result.recommended} should earn {amount(policy.expected_profit)}, less than the "
                f"{figures.money(result.baselines[baseline].profit.value)} of "
                f"{words_for(result.settings).baseline(baseline).doing} everyone."
            )


@finding("warning", "Check the largest amounts that the two decide differently, and compare with amounts capped.")
def few_cases_carry_gain(result: Result) -> Messages:
    """Five large cases make half or more of the profit gap between two models."""
    for c in result.comparisons:
        if c.largest_cases_share and float(c.profit_gain) ** 2 > c.profit_gain.variance:
            share = "all" if c.largest_cases_share >= 1 else figures.percent(c.largest_cases_share)
            yield f"The {FEW} largest cases carry {share} of the profit gap between {c.challenger} and {c.champion}."


@finding("info", "Approve a small random share of the swap-ins to learn their bad rate before relying on the gain.")
def swap_ins_may_be_unobserved(result: Result) -> Messages:
    """A challenger passes cases that the champion flags, whose outcomes are seldom known in practice."""
    words = words_for(result.settings)
    for c in result.comparisons if words.flagging.do not in ("review", "refer") else ():  # those reveal the outcome
        swaps = c.swap_sets[0] if c.swap_sets else None
        if (
            swaps
            and swaps.swap_in.rows
            and min(swaps.gain or 0, float(c.profit_gain)) > 0
            and swaps.tipping_bad_rate is not None
        ):
            tipping = (
                f"The gain would vanish if {figures.percent(swaps.tipping_bad_rate)} of them, weighted by "
                f"stake, were {words.events}"
                if swaps.tipping_bad_rate <= 1
                else f"The gain would hold even if all of them, weighted by stake, were {words.events}"
            )
            yield (
                f"{c.challenger} {words.passing.does} {figures.plural(swaps.swap_in.rows, 'case')} that {c.champion} "
                f"{words.flagging.does}, and outcomes are usually known only for cases that were {words.passing.done}. "
                f"{tipping}; here {figures.percent(swaps.swap_in.bad_rate_by_stake)} are."
            )


@finding("info", "Check the payoff's loss-to-gain ratio against that one.", ANY_TABLE)
def winner_depends_on_payoff(result: Result) -> Messages:
    """Another model would earn most at another ratio of loss to gain."""
    found = result.sensitivity
    if found is None or not found.switches:
        return
    switch = min(found.switches, key=lambda s: max(s.ratio / (found.ratio or 1), (found.ratio or 1) / s.ratio))
    others = [figures.significant(other.ratio) for other in found.switches if other is not switch]
    again = f" It also changes at {figures.series(others)}." if others else ""
    assumed = f" The payoff's ratio is {figures.significant(found.ratio)}." if found.ratio else ""
    yield (
        f"The winner changes at a loss-to-gain ratio of {figures.significant(switch.ratio)}: "
        f"{named(result, switch.below)} earns more below it, and {named(result, switch.above)} above.{again}{assumed}"
    )


@finding("info", "Flag each case whose expected gain from flagging is positive, in place of one cutoff.")
def rule_per_case_earns_more(result: Result) -> Messages:
    """Deciding each row on its own expected value beats the best single cutoff."""
    for name, model in result.models.items():
        if model.per_case and model.per_case.gain.interval[0] > 0:
            yield (
                f"Deciding each case on its expected value under {name} earns {amount(model.per_case.profit)}, a gain "
                f"of {gain(model.per_case.gain)} over the best single cutoff"
                + (", both without the limits." if result.settings.limits else ".")
            )
