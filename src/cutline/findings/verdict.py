"""The conclusion, in a few sentences: which model, where to cut, and what that should earn."""

from cutline.analyses.comparison.compute import CANNOT_TELL, INFEASIBLE, WORSE, Comparison
from cutline.core import figures
from cutline.core.metric import PROFIT
from cutline.core.optimism import Best
from cutline.core.policy import Policy
from cutline.findings.advice import advised_policy, best_baseline, closest_contest, closest_policy, nearest_model
from cutline.findings.matrices import the_luck, the_tables
from cutline.findings.words import amount, gain, standing, the_limits, the_rule, words_for
from cutline.results.evaluation import Result

# The findings that the verdict must open with.
_UNDERMINING = (
    "payoff_rewards_mistakes",
    "payoff_is_nothing",
    "score_runs_wrong_way",
    "cutoff_off_the_scale",
    "objective_needs_limit",
)


def verdict(result: Result) -> str:
    if result.kind == "matrix":
        parts = [the_tables(result), *(the_luck(result, c) for c in result.comparisons[:1])]
    elif result.events in (0, result.rows):
        words = words_for(result.settings)
        parts = [f"No model can be judged: these rows hold no {words.others if result.events else words.events}."]
    elif result.recommended is None:
        parts = [_infeasible(result)]
    else:
        parts = [
            _which_model(result, result.recommended),
            _where_to_cut(result, result.recommended),
            _overruled(result),
        ]
    doubts = [finding.message for finding in result.findings if finding.code in _UNDERMINING]
    return " ".join(filter(None, [*["Check the set-up first."] * bool(doubts), *doubts[:1], *parts]))


def the_gain(result: Result, comparison: Comparison) -> str:
    """The challenger's gain, with its measure named unless that is money."""
    objective = result.settings.objective
    if comparison.measure == "profit":
        return gain(comparison.gain)
    if objective is None or comparison.measure == "roc_auc":
        return f"{gain(comparison.gain, figures.decimal)} in AUC"
    label = words_for(result.settings).label(objective) + ", where less is better" * (
        objective.higher_is_better is False
    )
    return f"{gain(comparison.gain, figures.style_of(objective))} in {label}"


def _which_model(result: Result, chosen: str) -> str:
    if not result.comparisons:
        return ""
    champion = result.comparisons[0].champion
    policy = result.models[champion].policy
    if policy and not policy.feasible:
        where = "" if policy is result.models[champion].nearest else f" at {figures.score(policy.cutoff)}"
        if chosen == champion:
            return f"Keep {champion}, but move its cutoff:{where} it breaks the limits."
        said, old = f"Switch to {chosen}: it meets the limits, and {champion}{where} does not.", result.models[champion]
        if old.best:
            earns = f", and should earn {amount(old.best.honest_profit)}" * bool(result.settings.payoff)
            said += f" At {figures.score(old.best.cutoff, old.cutoff_digits)} it would too{earns}."
        return said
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
    moved = figures.score(best.cutoff, result.models[champion].cutoff_digits)
    return f" Just moving the cutoff of {champion} to {moved} would gain {figures.money(gained)}."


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
    return f"{lead} {the_gain(result, c)}{allowance}.{_settling(c, result.rows)}"


def _settling(comparison: Comparison, rows: float) -> str:
    if comparison.rows_needed is None:
        return ""
    if comparison.rows_needed > 1000 * rows:
        return " Not even a thousand times the rows would settle a gap this small."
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
    rule = the_rule(settings, name, policy.cutoff, model.cutoff_digits)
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
        best, honest = figures.score(model.best.cutoff, model.cutoff_digits), model.best.honest_profit
        more = f"earn {amount(honest)}" if float(honest) > float(policy.profit) else "earn no more on new cases"
        better = f" The best cutoff, {best}, should {more}."
    return f"As given, {rule}. That {_effect(result, policy)}.{better}"


def _overruled(result: Result) -> str:
    name = result.recommended or ""
    given = result.models[name].policy
    if given is None or given is advised_policy(result, name):
        return ""
    return (
        f"The given cutoff, {figures.score(given.cutoff)}, breaks the limits, but the tables and any monitoring keep "
        "to it until you replace it."
    )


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
    aim = ""
    if isinstance(policy, Best) and objective and objective is not PROFIT:
        value = figures.with_span(policy.honest_value, figures.style_of(objective))
        aim = f"; its {words.label(objective)} on new cases should be {value}"
    if not settings.payoff:
        return does + aim
    baseline = best_baseline(result)
    over = policy.baseline_gains[baseline].value or 0.0
    against = (
        f", {figures.money(abs(over))} {'more' if over > 0 else 'less'} than {words.baseline(baseline).doing} everyone"
    )
    against *= bool(over and result.baselines[baseline].profit.value and 0 < float(policy.approval_rate) < 1)
    return (
        f"{does}, and should earn {amount(policy.expected_profit)} on "
        f"{figures.count(result.weight)} {words.rows} like these{against}{aim}"
    )


def _infeasible(result: Result) -> str:
    settings, name = result.settings, nearest_model(result)
    policy = closest_policy(result, name)
    who = "No model can" if len(result.models) > 1 else f"{name} cannot"
    return (
        f"{who} meet the limits ({the_limits(settings)}). The nearest policy is to "
        f"{the_rule(settings, name, policy.cutoff, result.models[name].cutoff_digits)}, "
        f"with {standing(settings, policy.limits)}."
    )
