"""Every complete rule with its honest profit and its paired gains, and the one that is recommended."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations, product
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.decision.cutoff_table import telling_digits
from cutline.analyses.options.by_expected_value import first_changes
from cutline.analyses.options.candidates import Candidate, at_cutoff, candidates, leading
from cutline.analyses.options.choosing import Contest
from cutline.analyses.options.findings import finding
from cutline.analyses.options.leaks import suspected_leaks
from cutline.analyses.options.records import RICHER, Option, counterpart
from cutline.core.estimate import Estimate
from cutline.core.judging import Judged, changes_between
from cutline.core.metric import PROFIT
from cutline.core.progress import doing
from cutline.core.rule import GroupRule
from cutline.core.source import RuleChange

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


_FEW = 8
_NO_GAIN = Estimate(None, reason="there is no payoff or metric to maximize")


def _needs(run: Run) -> Iterator[RuleChange]:
    """All that is known before richer rules are searched: the cutoffs, and expected value under no limit."""
    champion = run.champion
    for model in map(run.models.__getitem__, leading(run)):
        yield from first_changes(model)
    for model in run.challengers if run.settings.objective else ():
        ours = [choice for choice in (champion.choice, champion.chosen) if choice]
        for old, new in product(ours, filter(None, [*model.given, model.chosen])):
            yield from changes_between(at_cutoff(champion, old), at_cutoff(model, new))


def _decide(run: Run) -> Run:
    found = candidates(run)
    doing("Weighing the options")
    contest = Contest(run, found)
    today, settings = contest.incumbent if run.settings.objective else None, run.settings
    richer = {each: contest.singles[each.model] for each in found if each.kind in RICHER}
    pairs = [*((today, each) for each in found if today), *((old, new) for new, old in richer.items())]
    usable = [each for each in found if each.usable and each.model]
    # An engine reads the table once for all of them, where the contest would ask round by round.
    contest.prepare([*pairs, *(combinations(usable, 2) if richer and len(usable) <= _FEW else ())])
    decision = contest.decision()
    rivals = [each for each in found if decision and each.usable and each is not decision]
    contest.prepare((decision, each) for each in rivals if decision)

    def option(each: Candidate) -> Option:
        listed = Option(
            name=each.name,
            model=each.model,
            kind=each.kind,
            feasible=each.policy.feasible,
            rule=each.rule,
            policy=each.policy,
            honest_profit=each.judged.honest_estimate(each.policy, PROFIT, settings.confidence),
            honest_value=each.judged.honest_estimate(each.policy, contest.objective, settings.confidence),
            gain=contest.gain(today, each) if today else _NO_GAIN,
            gain_over_cutoff=contest.gain(richer[each], each) if each in richer else None,
            gain_over_decision=contest.gain(decision, each, at_limits=True) if decision and each in rivals else None,
            groups=each.groups,
        )
        if listed.is_a_stop or each.policy.profit.value is None:
            return listed
        return replace(listed, money=tuple(map(float, each.judged.table.money)))

    return replace(
        run,
        results=_with_group_digits(run, found),
        options=tuple(map(option, found)),
        decision=decision.name if decision else None,
        advised=_advised(run, found, decision),
    )


def _advised(run: Run, found: list[Candidate], decision: Candidate | None) -> dict[str, Judged]:
    """Each model's rule of the decision's kind or, with nothing to choose by, as it was given."""
    if decision is None and run.settings.objective:
        return {}
    peers = {name: counterpart(found, decision.kind if decision else "given", name) for name in run.models}
    if decision:
        peers[decision.model or run.champion.name] = decision
    return {name: each.judged for name, each in peers.items() if each}


def _with_group_digits(run: Run, found: list[Candidate]) -> dict[str, ModelResult]:
    """Cutoffs by group may need more digits in print than the model's single ones."""
    results = dict(run.results)
    for rule in (each.rule for each in found if isinstance(each.rule, GroupRule)):
        digits = telling_digits(run.models[rule.score].tally, rule.cutoffs.values())
        results[rule.score] = replace(results[rule.score], cutoff_digits=max(digits, results[rule.score].cutoff_digits))
    return results


def _for_table(run: Run) -> Fields:
    return {
        "options": run.options,
        "decision": run.decision,
        "hindsight": run.champion.hindsight,
        "suspected_leaks": suspected_leaks(run),
    }


def _methods(result: Evaluation) -> dict[str, str]:
    if not (result.options and result.settings.objective):
        return {}
    kinds = {option.kind for option in result.options}
    said = [
        "The advice is the least change (keep, move the cutoff, change the rule, switch the model) that no other "
        "feasible option surely beats, on paired gains that allow for tuning, for luck at the limits and, by "
        "Bonferroni's method, for the number of options."
    ]
    if "expected_value" in kinds:
        said.append(
            "A rule by expected value uses the probabilities as they stand unless they are shown to be off, and else "
            "a logistic recalibration; under a limit it ranks by the gain for each unit of the limit."
        )
    if "by_group" in kinds:
        said.append("Cutoffs by group are chosen together under the whole table's limits, and resampled together.")
    return {"options": " ".join(said)}


OPTIONS = Analysis("options", needs=_needs, decide=_decide, for_table=_for_table, findings=finding, methods=_methods)
