"""The conclusion, in a few sentences: which model, where to cut, and what that should earn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis
from cutline.analyses.comparison.compute import CANNOT_TELL, INFEASIBLE, WORSE, Comparison
from cutline.analyses.decision.findings import best_baseline
from cutline.analyses.unlabelled.comparison import Selection
from cutline.analyses.unlabelled.wording import passed_by, what_is_passed, what_is_unseen
from cutline.analyses.verdict.advice import advised_policy, closest_comparison, closest_policy, nearest_model
from cutline.core import formatting
from cutline.core.metric import PROFIT, find_metric
from cutline.core.optimism import Best
from cutline.core.parsing import printable
from cutline.core.policy import Policy
from cutline.core.words import amount, gain, standing, the_limits, the_rule, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation


# The findings that the verdict must open with.
_UNDERMINING = (
    "payoff_rewards_mistakes",
    "payoff_is_nothing",
    "score_runs_wrong_way",
    "cutoff_off_the_scale",
    "objective_needs_limit",
    "periods_immature",
)


def verdict(result: Evaluation) -> str:
    if not result.both_classes:
        words = words_for(result.settings)
        parts = [f"No model can be judged: these rows hold no {words.others if result.events else words.events}."]
    elif (name := result.recommended) is None:
        parts = [_infeasible(result)]
    else:
        parts = [
            _which_model(result, name),
            _where_to_cut(result, name),
            _overruled(result),
            _without_outcomes(result, name),
        ]
    return after_doubts(result, parts)


def after_doubts(result: Evaluation, sentences: Iterable[str]) -> str:
    """The sentences, after the first finding that undermines them."""
    doubts = [f"Check the set-up first. {f.message}" for f in result.findings if f.code in _UNDERMINING]
    return printable(" ".join(filter(None, [*doubts[:1], *sentences])))


def the_gain(result: Evaluation, comparison: Comparison) -> str:
    """The challenger's gain, with its measure named unless that is money."""
    objective = result.settings.objective
    if comparison.measure == "profit":
        return gain(comparison.gain)
    if objective is None or comparison.measure == "roc_auc":
        return f"{gain(comparison.gain, formatting.decimal)} in AUC"
    label = words_for(result.settings).label(objective)
    if objective.higher_is_better is False:
        label += ", where less is better"
    return f"{gain(comparison.gain, formatting.style_of(objective))} in {label}"


def _which_model(result: Evaluation, chosen: str) -> str:
    if not result.comparisons:
        return ""
    champion = result.comparisons[0].champion
    policy = result.models[champion].policy
    if chosen != champion and result.models[champion].limits_unknowable:
        return (
            f"Only {chosen} meets the limits where enough outcomes are known. "
            f"That does not show it to be better than {champion}."
        )
    if policy and not policy.known:
        return f"Keep {champion} for now: at its given cutoff it cannot be compared." if chosen == champion else ""
    if policy and not policy.feasible:
        where = "" if policy is result.models[champion].nearest else f" at {formatting.score(policy.cutoff)}"
        if chosen == champion:
            return f"Keep {champion}, but move its cutoff:{where} it breaks the limits."
        said, old = f"Switch to {chosen}: it meets the limits, and {champion}{where} does not.", result.models[champion]
        if old.best:
            earns = f", and should earn {amount(old.best.honest_profit)}" if result.settings.payoff else ""
            said += f" At {formatting.score(old.best.cutoff, old.cutoff_digits)} it would too{earns}."
        return said
    if chosen != champion:
        won = next(c for c in result.comparisons if c.challenger == chosen)
        worth = won.measure == "profit" and _ranks_better(won) and not result.settings.cutoff
        lead = f"Switch to {chosen}: it ranks better and that is worth money." if worth else f"Switch to {chosen}."
        return f"{lead} Its gain over {champion} is {the_gain(result, won)}.{_from_recutting(result, champion)}"
    if (rival := closest_comparison(result)) and rival.verdict == CANNOT_TELL:
        return f"Keep {champion} for now. {_undecided(result, rival)}"
    worse = [f"{c.challenger} does worse, at {the_gain(result, c)}" for c in result.comparisons if c.verdict == WORSE]
    barred = [
        f"{c.challenger} {'is not shown to' if result.selected else 'does not'} meet the limits"
        for c in result.comparisons
        if c.verdict == INFEASIBLE
    ]
    return (
        f"Keep {champion}: "
        f"{'; '.join(worse + barred) if len(result.comparisons) < 3 else 'no challenger does as well'}."
    )


def _from_recutting(result: Evaluation, champion: str) -> str:
    """How much of a challenger's gain over a given cutoff needs no new model."""
    given, best = result.models[champion].policy, result.models[champion].best
    if not (given and best) or given is best or not (gained := float(best.honest_profit) - float(given.profit)) > 0:
        return ""
    moved = formatting.score(best.cutoff, result.models[champion].cutoff_digits)
    return f" Just moving the cutoff of {champion} to {moved} would gain {formatting.money(gained)}."


def _ranks_better(comparison: Comparison) -> bool:
    narrowed = comparison.selection and comparison.selection.narrowed == comparison.champion
    return comparison.roc_auc_gain.interval[0] > 0 and not narrowed


def _withheld(result: Evaluation, c: Comparison, selection: Selection) -> str:
    words, rate = words_for(result.settings), selection.tipping_bad_rate
    lead = f"On the rows with an outcome the gain of {c.challenger} is {the_gain(result, c)}, but"
    if c.measure != "roc_auc" and not find_metric(c.measure, result.settings.beta).needs_outcomes:
        return f"The gain of {c.challenger} is {the_gain(result, c)}, but that turns on rows with no outcome."
    if c.measure != "profit" or not selection.stressed_gains:
        return f"{lead} those were selected along {selection.narrowed}, which makes it look worse than it is."
    if float(c.gain) > 0 and rate is not None and 0 < rate < 1:
        return (
            f"{lead} it also {words.passing.does} {formatting.plural(selection.swap_in, 'row')} with none that "
            f"{c.champion} {words.flagging.does}, and the gain is gone if {formatting.percent(rate)} of those are "
            f"{words.events}."
        )
    return f"{lead} the rows with none that the two decide differently could reverse that."


def _undecided(result: Evaluation, c: Comparison) -> str:
    if c.withheld and c.selection:
        return _withheld(result, c, c.selection)
    if c.gain.p_value is None:
        return f"It cannot be told from {c.challenger}: {c.gain.reason or 'the rows show no difference'}."
    lead = f"The data cannot tell it from {c.challenger}, whose gain is"
    if c.measure == "profit" and _ranks_better(c):
        better = formatting.signed(formatting.decimal)(c.roc_auc_gain.value)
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
    return f" About {formatting.rough_count(comparison.rows_needed)} rows could settle it."


def _where_to_cut(result: Evaluation, name: str) -> str:
    model, settings = result.models[name], result.settings
    policy = advised_policy(result, name)
    if policy is None or (settings.objective is None and len(model.at_cutoffs) > 1):
        auc = model.ranking.roc_auc
        ranks = (
            f"has an AUC of {formatting.with_span(auc, formatting.decimal)}"
            if auc.value is not None
            else f"has no AUC, as {auc.reason}"
        )
        ranks += " on the rows with an outcome" * bool(result.unlabelled)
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
                f"No cutoff of {name} should beat {doing} everyone, which earns {formatting.money(earned)}. "
                f"The best found, to {rule}, should earn {amount(policy.honest_profit)}."
            )
        return f"{rule[0].upper()}{rule[1:]}. That {_effect(result, policy)}.{_best_given(result, name)}"
    better = ""
    if model.best and settings.objective is PROFIT:
        best, honest = formatting.score(model.best.cutoff, model.cutoff_digits), model.best.honest_profit
        more = f"earn {amount(honest)}" if float(honest) > float(policy.profit) else "earn no more on new cases"
        better = f" The best cutoff, {best}, should {more}."
    return f"As given, {rule}. That {_effect(result, policy)}.{better}"


def _overruled(result: Evaluation) -> str:
    name = result.recommended or ""
    given = result.models[name].policy
    if given is None or given is advised_policy(result, name):
        return ""
    fault = "breaks the limits" if given.known else "cannot be judged for want of outcomes"
    return (
        f"The given cutoff, {formatting.score(given.cutoff)}, {fault}, but the tables and any monitoring keep "
        "to it until you replace it."
    )


def _without_outcomes(result: Evaluation, name: str) -> str:
    """What selection leaves unknown. Outcomes that are missing all over the scale bias nothing."""
    if not result.selected:
        return ""
    passed = what_is_passed(result, passed_by(result, name, advised_policy(result, name)), "The cutoff")
    return f"{what_is_unseen(result, name)} {passed}".strip()


def _best_given(result: Evaluation, name: str) -> str:
    given = [policy for policy in result.models[name].at_cutoffs if policy.feasible and policy.known]
    if len(given) < 2 or not result.settings.payoff:
        return ""
    top = max(given, key=lambda policy: float(policy.profit))
    return f" Of the given cutoffs, {formatting.score(top.cutoff)} earns most."


def _effect(result: Evaluation, policy: Policy) -> str:
    settings, words = result.settings, words_for(result.settings)
    if words.counts_passed:
        does = f"approves {formatting.percent(policy.approval_rate.value)}"
        if policy.bad_rate.value is not None:
            does += f" at a bad rate of {formatting.percent(policy.bad_rate.value)}"
    else:
        does = f"{words.flagging.does} {formatting.percent(policy.flag_rate.value)} of {words.rows}"
        if policy.recall.value is not None:
            events = f"the known {words.events}" if result.unlabelled else words.events
            does += f" and catches {formatting.percent(policy.recall.value)} of {events}"
    if not policy.known:
        return f"{does}; the rest cannot be known"
    objective = settings.objective
    aim = ""
    if isinstance(policy, Best) and objective and objective is not PROFIT:
        value = formatting.with_span(policy.honest_value, formatting.style_of(objective))
        aim = f"; its {words.label(objective)} on new cases should be {value}"
    if not settings.payoff:
        partly = objective.needs_outcomes if aim and objective else words.counts_passed
        return does + aim + ", going by the rows with an outcome" * bool(result.unlabelled and partly)
    baseline = best_baseline(result)
    over = policy.baseline_gains[baseline].value or 0.0
    against = ""
    if over and result.baselines[baseline].profit.value and 0 < float(policy.approval_rate) < 1:
        more = "more" if over > 0 else "less"
        against = f", {formatting.money(abs(over))} {more} than {words.baseline(baseline).doing} everyone"
    like = "like those with an outcome" if result.unlabelled else "like these"
    return (
        f"{does}, and should earn {amount(policy.expected_profit)} on "
        f"{formatting.count(result.weight)} {words.rows} {like}{against}{aim}"
    )


def _infeasible(result: Evaluation) -> str:
    settings, name = result.settings, nearest_model(result)
    policy = closest_policy(result, name)
    if (
        not policy.known
        and policy is not result.models[name].nearest
        and all(c.met or c.unknowable for c in policy.limits)
    ):
        return (
            f"Whether {name} meets the limits ({the_limits(settings)}) at {formatting.score(policy.cutoff)} cannot be "
            f"known. {what_is_unseen(result, name)}"
        ).strip()
    unseen = [model for model in (name, *result.models) if result.models[model].limits_unknowable]
    if unseen:
        name, policy = unseen[0], closest_policy(result, unseen[0])
        return (
            f"Whether the limits ({the_limits(settings)}) can be met at an acceptable risk cannot be known. "
            f"{what_is_unseen(result, name)} The nearest policy that can be judged is to "
            f"{the_rule(settings, name, policy.cutoff, result.models[name].cutoff_digits)}, "
            f"with {standing(settings, policy.limits)}."
        ).replace("  ", " ")
    who = "No model can" if len(result.models) > 1 else f"{name} cannot"
    return (
        f"{who} meet the limits ({the_limits(settings)}). The nearest policy is to "
        f"{the_rule(settings, name, policy.cutoff, result.models[name].cutoff_digits)}, "
        f"with {standing(settings, policy.limits)}."
    )


VERDICT = Analysis("verdict")
