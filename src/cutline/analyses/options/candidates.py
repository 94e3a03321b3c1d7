"""The list of complete rules, each judged on the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from cutline.analyses.base import Model, Run
from cutline.analyses.follow_up.compute import Triage, measure_triage
from cutline.analyses.options import by_group
from cutline.analyses.options.by_expected_value import by_expected_value, stakes_differ
from cutline.analyses.options.records import GroupCutoff, Kind, option_name
from cutline.core.amounts import amount_grain
from cutline.core.judging import Judged, with_follow_up
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.policy import Policy
from cutline.core.privacy import too_few
from cutline.core.progress import doing
from cutline.core.rule import CutoffRule, FollowUpRule, GroupRule, Rule
from cutline.core.source import Group

MOST_CHALLENGERS = 3
"""For which rules by expected value and by group are searched: those that do best with one cutoff."""


@dataclass(frozen=True, eq=False)
class Candidate:
    name: str
    model: str | None
    kind: Kind
    rule: Rule
    judged: Judged
    policy: Policy
    in_use: bool = False
    """Whether it is the one rule that was given for its model."""
    groups: tuple[GroupCutoff, ...] = ()

    @property
    def usable(self) -> bool:
        return self.policy.feasible and self.policy.known


def at_cutoff(model: Model, choice: Choice) -> Judged:
    return Judged(model.rule_at(choice.threshold), choice)


def plain(policy: Policy) -> Policy:
    """Without the further fields of a `Best`."""
    return Policy(**{each.name: getattr(policy, each.name) for each in fields(Policy)})


def candidates(run: Run) -> list[Candidate]:
    """Model by model, and then the baselines."""
    settings, searched = run.settings, leading(run)
    groups: Mapping[str, Group] = {}
    if settings.cutoff_by:
        doing("Choosing a cutoff for each group")
        groups = run.source.cutoff_groups({name: _marked(model) for name, model in run.models.items()})
        by_group.check_groups(settings.cutoff_by, len(groups))
    found: list[Candidate] = []
    for name, model in run.models.items():
        wanted = name in searched or name in settings.group_cutoffs
        tallies = {label: group.tally(name) for label, group in groups.items() if wanted}
        found += _with_amounts_apart(model, list(_of_model(run, model, tallies, richer=name in searched)))
    for kind, (judged, policy) in run.champion.baselines.items():
        found.append(Candidate(option_name(None, kind), None, kind, judged.rule, judged, policy))  # type: ignore[arg-type]
    return list({each.name: each for each in found}.values())


def _with_amounts_apart(model: Model, found: Sequence[Candidate]) -> Iterator[Candidate]:
    """Round the amounts of a richer rule that is a few cases from another option. Single cutoffs come rounded."""
    whole, rows = model.tally.whole, [np.array([part.rows for part in each.judged.table.cells]) for each in found]
    for each, own in zip(found, rows, strict=True):
        policy = each.policy
        exposed = model.tally.valuation.amount and not isinstance(each.rule, CutoffRule)
        if exposed and any(too_few(np.abs(own - other)) for other in rows):
            policy = policy._with_rounded_amounts(amount_grain(whole), whole.events.rows, model.settings.bounds)
        yield replace(each, policy=policy)


def _marked(model: Model) -> list[float]:
    given = model.settings.group_cutoffs.get(model.name, {}).values()
    return [*model.thresholds.tolist(), *(float(model.tally.direction.threshold(cutoff)) for cutoff in given)]


def leading(run: Run) -> list[str]:
    """The models to search richer rules for: none where those could not keep out of unseen rows, or be assured."""
    if run.settings.assurance or run.champion.tally.seen.selected or not 0 < run.champion.tally.whole.rate < 1:
        return []

    def standing(model: Model) -> tuple[float, float]:
        assert model.search is not None
        assert model.chosen is not None
        goal = model.search.goal
        return goal.shortfall(model.chosen.table.counts), -goal.sign * model.chosen.honest(goal.objective)

    rivals = sorted((model for model in run.challengers if model.search), key=standing)
    return [model.name for model in (run.champion, *rivals[:MOST_CHALLENGERS]) if model.search]


def _of_model(run: Run, model: Model, tallies: by_group.Tallies, *, richer: bool) -> Iterator[Candidate]:
    name, settings, results = model.name, run.settings, run.results[model.name]

    def candidate(kind: Kind, judged: Judged, detail: str | None = None) -> Candidate:
        rule, policy = judged.rule, model.with_capacity(judged.policy(settings), judged.rule)
        groups = by_group.in_each_group(rule, tallies, known=policy.known) if isinstance(rule, GroupRule) else ()
        return Candidate(option_name(name, kind, detail), name, kind, rule, judged, policy, kind == "given", groups)

    if name in settings.group_cutoffs:
        yield candidate("given", by_group.as_given(model, tallies))
    only = len(model.given) == 1
    for choice, policy in zip(model.given, results.at_cutoffs, strict=True):
        judged, rule = at_cutoff(model, choice), replace(model.rule_at(choice.threshold), cutoff=policy.cutoff)
        called = option_name(name, "given", None if only else policy.cutoff)
        yield Candidate(called, name, "given", rule, judged, policy, in_use=only)
    if model.chosen is None or (best := results.best or results.nearest) is None:
        return
    single = at_cutoff(model, model.chosen)
    yield Candidate(option_name(name, "cutoff"), name, "cutoff", single.rule, single, plain(best))
    if richer and stakes_differ(model) and (found := by_expected_value(model, single)):
        yield candidate("expected_value", found)
    if richer and tallies and (found := by_group.by_group(model, tallies, single)):
        yield candidate("by_group", found, settings.cutoff_by)
    if (triage := results.triage) and settings.follow_up:
        yield candidate("follow_up", _followed_up(model, triage))


def _followed_up(model: Model, triage: Triage) -> Judged:
    assert model.chosen is not None
    assert model.settings.follow_up is not None
    band = FollowUpRule(model.name, model.tally.direction, triage.review_cutoff, triage.flag_cutoff)
    lower, upper = (Judged(end, Choice.fixed(model.tally, end.threshold)) for end in band.ends)
    optimism = {PROFIT.name: float(triage.profit) - float(triage.honest_profit)}
    return with_follow_up(band, lower, upper, model.settings.follow_up).tuned(replace(model.chosen, optimism=optimism))


def tuned_rule(model: Model, kind: Kind) -> Judged:
    """A model's best rule of one kind or, where that would only be another cutoff, its best cutoff."""
    assert model.chosen is not None
    single, settings, found = at_cutoff(model, model.chosen), model.settings, None
    if kind == "expected_value" and stakes_differ(model):
        found = by_expected_value(model, single)
    elif kind == "by_group":
        groups = model.source.cutoff_groups({name: [] for name in settings.score} | {model.name: _marked(model)})
        found = by_group.by_group(model, {label: group.tally(model.name) for label, group in groups.items()}, single)
    elif kind == "follow_up" and settings.follow_up:
        found = _followed_up(model, measure_triage(model.tally, settings.follow_up, settings))
    return found or single
