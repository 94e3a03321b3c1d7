"""The conclusion, in a few sentences: which model, where to cut, and what that should earn."""

from cutline.core import figures
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.decisions.comparison import BETTER, CANNOT_TELL, INFEASIBLE, WORSE, Comparison
from cutline.decisions.honest import Best
from cutline.findings.words import amount, gain, named, standing, the_limits, the_rule, words_for
from cutline.measures.policy import Policy
from cutline.results.evaluation import Result

_UNDERMINING = ("payoff_rewards_mistakes", "score_runs_wrong_way")  # findings that the verdict must open with


def recommend(result: Result) -> str | None:
    """The challenger that is surely better by most, or else the champion; None if no model can meet the limits."""
    if not result.feasible:
        return None
    better = [c for c in result.comparisons if c.verdict == BETTER and not _only_misplaced(result, c)]
    if better:
        return max(better, key=lambda c: _advantage(result, c)).challenger
    able = [name for name, model in result.models.items() if model.best or not model.policy or model.policy.feasible]
    return (able or list(result.models))[0]


def _only_misplaced(result: Result, c: Comparison) -> bool:
    """Whether the champion breaks a limit at its given cutoff, but would do at least as well at its best one."""
    old, new, objective = result.models[c.champion], result.models[c.challenger], result.settings.objective
    if not (old.policy and old.best and new.policy and objective) or old.policy.feasible:
        return False
    theirs = new.policy.honest_value if isinstance(new.policy, Best) else new.policy.metrics[objective.name]
    return (float(old.best.honest_value) - float(theirs)) * (-1 if objective.higher_is_better is False else 1) >= 0


def verdict(result: Result) -> str:
    if result.kind == "matrix":
        parts = [_tables(result), *(_luck(result, c) for c in result.comparisons[:1])]
    elif result.events in (0, result.rows):
        words = words_for(result.settings)
        parts = [f"No model can be judged: these rows hold no {words.others if result.events else words.events}."]
    elif result.recommended is None:
        parts = [_infeasible(result)]
    else:
        parts = [_which_model(result, result.recommended), _where_to_cut(result, result.recommended)]
    doubts = [finding.message for finding in result.findings if finding.code in _UNDERMINING]
    return " ".join(filter(None, [*["Check the set-up first."] * bool(doubts), *doubts[:1], *parts]))


def _advantage(result: Result, comparison: Comparison) -> float:
    objective = result.settings.objective
    return (comparison.gain.value or 0.0) * (-1 if objective and objective.higher_is_better is False else 1)


def the_gain(result: Result, comparison: Comparison) -> str:
    """The challenger's gain, with its measure named unless that is money."""
    objective = result.settings.objective
    if comparison.measure == "profit":
        return gain(comparison.gain)
    if objective is None or comparison.measure == "roc_auc":
        return f"{gain(comparison.gain, figures.decimal)} in AUC"
    return f"{gain(comparison.gain, figures.style_of(objective))} in {words_for(result.settings).label(objective)}"


def closest_contest(result: Result) -> Comparison | None:
    """The comparison that the decision turns on: the winner's, or else that of the challenger that looks best."""

    def standing_of(c: Comparison) -> tuple[bool, bool, float, float]:
        looks = max(0, _advantage(result, c)), c.roc_auc_gain.value or 0
        return c.challenger == result.recommended, c.verdict == CANNOT_TELL, *looks

    return max(result.comparisons, key=standing_of, default=None)


def advised_policy(result: Result, name: str) -> Policy | None:
    """The policy that a model is judged at, or its best one if that breaks a limit."""
    model = result.models[name]
    return model.policy if model.policy and model.policy.feasible else model.best or model.policy


def _which_model(result: Result, chosen: str) -> str:
    if not result.comparisons:
        return ""
    champion = result.comparisons[0].champion
    policy = result.models[champion].policy
    if policy and not policy.feasible:
        where = "" if policy is result.models[champion].nearest else f" at {figures.score(policy.cutoff)}"
        if chosen == champion:
            return f"Keep {champion}, but move its cutoff:{where} it breaks the limits."
        return f"Switch to {chosen}: it meets the limits, and {champion}{where} does not."
    if chosen != champion:
        won = next(c for c in result.comparisons if c.challenger == chosen)
        worth = won.measure == "profit" and _ranks_better(won) and not result.settings.cutoff
        lead = f"Switch to {chosen}: it ranks better and that is worth money." if worth else f"Switch to {chosen}."
        return f"{lead} Its gain over {champion} is {the_gain(result, won)}.{_from_recutting(result, champion)}"
    if (rival := closest_contest(result)) and rival.verdict == CANNOT_TELL:
        return f"Keep {champion} for now. {_undecided(result, rival)}"
    worse = [f"{c.challenger} does worse, at {the_gain(result, c)}" for c in result.comparisons if c.verdict == WORSE]
    barred = [f"{c.challenger} does not meet the limits" for c in result.comparisons if c.verdict == INFEASIBLE]
    return (
        f"Keep {champion}: "
        f"{'; '.join(worse + barred) if len(result.comparisons) < 3 else 'no challenger does as well'}."
    )


def _from_recutting(result: Result, champion: str) -> str:
    """How much of a challenger's gain over a given cutoff needs no new model."""
    given, best = result.models[champion].policy, result.models[champion].best
    if not (given and best) or given is best or not (gained := float(best.honest_profit) - float(given.profit)) > 0:
        return ""
    return f" Just moving the cutoff of {champion} to {figures.score(best.cutoff)} would gain {figures.money(gained)}."


def _ranks_better(comparison: Comparison) -> bool:
    return comparison.roc_auc_gain.interval[0] > 0


def _undecided(result: Result, c: Comparison) -> str:
    if c.gain.p_value is None:
        return f"It cannot be told from {c.challenger}: {c.gain.reason or 'the rows show no difference'}."
    lead = f"The data cannot tell it from {c.challenger}, whose gain is"
    if c.measure == "profit" and _ranks_better(c):
        better = figures.signed(figures.decimal)(c.roc_auc_gain.value)
        lead = f"{c.challenger} ranks better (AUC {better}), but that is not shown to be worth any money: its gain is"
    allowance = ""
    if c.gain.p_value < 1 - result.settings.confidence:
        allowance = f", which could be luck among {len(result.comparisons)} challengers"
    return f"{lead} {the_gain(result, c)}{allowance}.{settling(c)}"


def settling(comparison: Comparison) -> str:
    if comparison.rows_needed is None:
        return ""
    return f" About {figures.count(float(f'{comparison.rows_needed:.2g}'))} rows could settle it."


def _where_to_cut(result: Result, name: str) -> str:
    model, settings = result.models[name], result.settings
    policy = advised_policy(result, name)
    if policy is None or (settings.objective is None and len(model.at_cutoffs) > 1):
        auc = model.ranking.roc_auc
        ranks = (
            f"has an AUC of {figures.with_span(auc, figures.decimal)}"
            if auc.value is not None
            else f"has no AUC, as {auc.reason}"
        )
        return f"{name} {ranks}. To choose a cutoff, give a payoff or a metric to maximize."
    rule = the_rule(settings, name, policy.cutoff)
    if isinstance(policy, Best):
        baseline, words = best_baseline(result), words_for(settings)
        if policy.approval_rate.value in (0, 1):
            rule = f"{(words.passing if policy.approval_rate.value else words.flagging).do} everyone"
        if (
            settings.objective is PROFIT
            and result.baselines[baseline].feasible
            and float(policy.baseline_gains[baseline]) < 0
        ):
            doing, earned = words.baseline(baseline).doing, result.baselines[baseline].profit.value
            return (
                f"No cutoff of {name} should beat {doing} everyone, which earns {figures.money(earned)}. "
                f"The best found, to {rule}, should earn {amount(policy.honest_profit)}."
            )
        return f"{rule[0].upper()}{rule[1:]}. That {_effect(result, policy)}.{_best_given(result, name)}"
    better = ""
    if model.best and settings.objective is PROFIT:
        better = (
            f" The best cutoff, {figures.score(model.best.cutoff)}, should earn {amount(model.best.honest_profit)}."
        )
    return f"As given, {rule}. That {_effect(result, policy)}.{better}"


def _best_given(result: Result, name: str) -> str:
    given = [policy for policy in result.models[name].at_cutoffs if policy.feasible]
    if len(given) < 2 or not result.settings.payoff:
        return ""
    top = max(given, key=lambda policy: float(policy.profit))
    return f" Of the given cutoffs, {figures.score(top.cutoff)} earns most."


def _effect(result: Result, policy: Policy) -> str:
    settings, words = result.settings, words_for(result.settings)
    if words.passing.do == "approve":
        does = f"approves {figures.percent(policy.approval_rate.value)}"
        does += f" at a bad rate of {figures.percent(policy.bad_rate.value)}" * (policy.bad_rate.value is not None)
    else:
        does = f"{words.flagging.does} {figures.percent(policy.flag_rate.value)} of {words.rows}"
        does += f" and catches {figures.percent(policy.recall.value)} of {words.events}" * (
            policy.recall.value is not None
        )
    objective = settings.objective
    if isinstance(policy, Best) and objective and objective is not PROFIT:
        value = figures.with_span(policy.honest_value, figures.style_of(objective))
        does += f"; its {words.label(objective)} on new cases should be {value}"
    if not settings.payoff:
        return does
    baseline = best_baseline(result)
    over = policy.baseline_gains[baseline].value or 0.0
    against = (
        f", {figures.money(abs(over))} {'more' if over > 0 else 'less'} than {words.baseline(baseline).doing} everyone"
    )
    against *= bool(over and result.baselines[baseline].profit.value and 0 < float(policy.approval_rate) < 1)
    return (
        f"{does}, and should earn {amount(policy.expected_profit)} on "
        f"{figures.count(result.weight)} {words.rows} like these{against}"
    )


def best_baseline(result: Result) -> str:
    """The simple policy to beat: the more profitable of those that meet the limits, or of both if neither does."""
    return max(
        result.baselines,
        key=lambda name: (result.baselines[name].feasible, float(result.baselines[name].profit)),
    )


def nearest_model(result: Result) -> str:
    """The model that misses the limits by least."""
    settings = result.settings

    def miss(name: str) -> float:
        pairs = zip(settings.bounds, _closest(result, name).limits, strict=True)
        return sum(
            1e9 if c.value.value is None else max(0, -b.slack(c.value.value)) / (abs(b.bound) or 1) for b, c in pairs
        )

    return min(result.policies, key=miss)


def _infeasible(result: Result) -> str:
    settings, name = result.settings, nearest_model(result)
    policy = _closest(result, name)
    who = "No model can" if len(result.models) > 1 else f"{name} cannot"
    return (
        f"{who} meet the limits ({the_limits(settings)}). The nearest policy is to "
        f"{the_rule(settings, name, policy.cutoff)}, with {standing(settings, policy.limits)}."
    )


def _closest(result: Result, name: str) -> Policy:
    return result.models[name].nearest or result.policies[name]


def _tables(result: Result) -> str:
    words, policies = words_for(result.settings), result.policies
    if not result.feasible:
        return f"No table meets the limits ({the_limits(result.settings)})."
    if not result.settings.payoff:
        said = [
            f"{named(result, name, start=True)} has accuracy {figures.percent(policy.accuracy.value)} and catches "
            f"{figures.count(policy.tp)} of {figures.count(policy.tp + policy.fn)} {words.events}."
            for name, policy in policies.items()
        ]
        return " ".join([*said[:3], "Give a payoff to see what that is worth."])

    def earns(name: str, policy: Policy) -> str:
        rows = f" on {figures.count(policy.total)} rows" * uneven
        barred = ", but breaks a limit" * (not policy.feasible)
        accuracy, profit = figures.percent(policy.accuracy.value), figures.money(policy.profit.value)
        return f"{name} (accuracy {accuracy}) earns {profit}{rows}{barred}"

    uneven = len({round(policy.total, 9) for policy in policies.values()}) > 1
    ranked = sorted(policies, key=lambda n: (not policies[n].feasible, -float(policies[n].profit) / policies[n].total))
    said = [earns(named(result, name, start=not place), policies[name]) for place, name in enumerate(ranked[:3])]
    passing = earns(f"{words.passing.doing.capitalize()} everyone", result.baselines["pass_everyone"])
    fraction = figures.fraction(result.break_even) if result.break_even else ""
    break_even = f" Break-even is at a risk of {fraction}: {words.flagging.do} from there." if fraction else ""
    return f"{'; '.join(said)}. {passing}.{break_even}"


def _luck(result: Result, comparison: Comparison) -> str:
    estimate: Estimate = comparison.gain
    if (
        len(result.comparisons) > 1
        or not result.settings.payoff
        or comparison.verdict != CANNOT_TELL
        or not estimate.value
    ):
        return ""
    return "On so few rows the gap between the tables could be luck."
