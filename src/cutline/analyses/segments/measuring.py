"""Every figure of each group, under the whole table's rules."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from cutline.analyses.base import Model, Run
from cutline.analyses.calibration.compute import calibrations_of
from cutline.analyses.calibration.reliability import predicted_rate
from cutline.analyses.error_bounds.compute import measure_error_bounds
from cutline.analyses.ranking.compute import rankings_of
from cutline.analyses.segments.records import AMPLE, GroupModel, Segment
from cutline.core.arrays import in_batches, parallel
from cutline.core.binomial import log_odds, tails_beyond_trivial
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.judging import Judged, gain_over, judge, moved_rows, policies_of
from cutline.core.logistic import Fit
from cutline.core.measuring import Asked, measure_policies
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import Pair, profit_gains
from cutline.core.policy import Policy
from cutline.core.privacy import cases_in
from cutline.core.roc import RocCurve
from cutline.core.rule import CutoffRule, Rule
from cutline.core.source import DiscordantRows, Group
from cutline.core.tally import Tally, wholes_of

_ROWS_TOGETHER, _GROUPS_TOGETHER = 400_000, 128
FieldValues = dict[str, Sequence[Any]]
"""For fields of a `GroupModel`, the value in each group."""


def followed_rules(run: Run) -> dict[str, Judged]:
    """The rule of each model in the groups: the one that goes with the decision, or else the one it is judged at."""
    own = {name: Judged(m.rule_at(m.choice.threshold), m.choice) for name, m in run.models.items() if m.choice}
    if run.settings.monitored:
        in_use = dict(filter(None, [run.settings.in_use]))
        return own | {name: judge(run.source, rule, run.settings) for name, rule in in_use.items()}
    return {name: rule for name in run.models if (rule := run.advised.get(name) or own.get(name))}


def is_plain(rule: Rule) -> bool:
    """Whether a group's tally tells what it does there."""
    return isinstance(rule, CutoffRule) and rule.capacity is None


def near_cutoff(model: Model) -> CutoffRule:
    return model.rule_at(model.chosen.threshold if model.chosen else np.inf)


def measure_segments(run: Run, groups: Mapping[str, Group], alpha: float) -> list[Segment]:
    """Small groups share the runs of each formula, and large ones the threads."""
    rows, labels = run.source.size / len(groups), list(groups)
    together = int(np.clip(_ROWS_TOGETHER // max(1, rows), 1, _GROUPS_TOGETHER))
    batches = [{key: groups[key] for key in labels[at : at + together]} for at in range(0, len(labels), together)]
    return list(chain.from_iterable(parallel(lambda batch: list(_segments(run, alpha, batch)), batches, size=rows * 4)))


class _Measured(NamedTuple):
    """One group's rows, ready for the formulas. Mappings are by model."""

    rows: Group
    tallies: Mapping[str, Tally]
    rocs: Mapping[str, RocCurve]
    confidence: float
    judged: Mapping[str, Judged]
    """Under the rule that the groups follow."""
    few: bool
    """Whether it has too few events, or non-events, for any test but the exact one."""


def _segments(run: Run, alpha: float, groups: Mapping[str, Group]) -> Iterator[Segment]:
    followed = followed_rules(run)
    measured = [_measured(run, followed, group) for group in groups.values()]
    models = {name: _group_models(run, name, followed, alpha, measured) for name in run.models}
    for place, (label, group) in enumerate(zip(groups, measured, strict=True)):
        own, tally = {name: each[place] for name, each in models.items()}, group.tallies[run.champion.name]
        rows = int(tally.whole.rows)
        yield Segment(
            group=label,
            rows=rows,
            unlabelled=int(tally.total("rows")) - rows,
            events=int(tally.whole.events.rows),
            weight=tidy(tally.whole.weight),
            small=group.few and not any(model.misjudged for model in own.values()),
            reference=False,
            models=own,
        )


def _measured(run: Run, followed: Mapping[str, Judged], group: Group) -> _Measured:
    tallies = {name: group.tally(name).within(model.tally.seen) for name, model in run.models.items()}
    champion = tallies[run.champion.name]
    return _Measured(
        group,
        tallies,
        {name: RocCurve(tally) for name, tally in tallies.items()},
        champion.confidence(run.settings.confidence),
        {name: _in_group(group, tallies[name], run.models[name], whole) for name, whole in followed.items()},
        few=bool(min(champion.whole.events.rows, champion.whole.others.rows) < AMPLE),
    )


def _in_group(group: Group, tally: Tally, model: Model, whole: Judged) -> Judged:
    if is_plain(whole.rule):
        return Judged(whole.rule, Choice.fixed(tally, whole.choice.threshold))
    found = judge(group, whole.rule, model.settings, near_cutoff(model))
    return found if whole.table.known else replace(found, choice=Choice(replace(found.table, passable=())))


def _group_models(
    run: Run, name: str, followed: Mapping[str, Judged], alpha: float, groups: Sequence[_Measured]
) -> list[GroupModel]:
    """One model in each group."""
    rocs, levels = [group.rocs[name] for group in groups], [group.confidence for group in groups]
    columns = {
        "ranking": rankings_of(rocs, levels, run.settings.max_fpr),
        "error_bounds": [measure_error_bounds(roc, run.settings) for roc in rocs],
        **_policies(run, name, followed.get(name), groups),
        **_risk_levels(run, name, rocs, levels),
    }
    if lines := run.models[name].lines:
        columns["misjudged"] = _misjudged(name, groups, lines.level, alpha)
    if name != run.champion.name and run.settings.payoff and {name, run.champion.name} <= followed.keys():
        columns |= _gains(run.champion.name, name, groups)
    return [GroupModel(**dict(zip(columns, own, strict=True))) for own in zip(*columns.values(), strict=True)]


def _risk_levels(run: Run, name: str, rocs: Sequence[RocCurve], levels: Sequence[float]) -> FieldValues:
    """Each group's calibration or, where it can have none, its event rate."""
    has_one = [bool(run.results[name].calibration and roc.tally.whole.rows) for roc in rocs]
    found = iter(calibrations_of(list(compress(rocs, has_one)), list(compress(levels, has_one))))
    return {
        "calibration": [next(found) if own else None for own in has_one],
        "event_rate": [
            None if own else _event_rate(roc, level) for own, roc, level in zip(has_one, rocs, levels, strict=True)
        ],
    }


def _gains(champion: str, challenger: str, groups: Sequence[_Measured]) -> FieldValues:
    rules = [(group.rows, group.judged[champion], group.judged[challenger]) for group in groups]
    moves = [moved_rows(rows, old.steps[0], new.steps[0]) for rows, old, new in rules]
    pairs = [
        Pair(old.choice, new.choice, moved, group.confidence)
        for (_, old, new), moved, group in zip(rules, moves, groups, strict=True)
    ]
    if any(rule.ends for rule in rules[0][1:]):  # with a follow-up, each rule is more than one table
        gains = [gain_over(*own, PROFIT, group.confidence) for own, group in zip(rules, groups, strict=True)]
    else:
        gains = in_batches(profit_gains, pairs, lambda pair: len(pair.old.table.parts))
    moved = DiscordantRows.stacked(moves)
    classes = [sums for side in (moved.out, moved.into) for sums in (side.events, side.others)]
    with_amounts = [sums for sums in classes if any(term.column for term in sums.valuation.saved(sums.event))]
    staked = sum((sums.headcount for sums in with_amounts), np.zeros_like(classes[0].headcount))
    return {"profit_gain": gains, "moved_rows": cases_in(staked).astype(float).tolist()}


def _policies(run: Run, name: str, followed: Judged | None, groups: Sequence[_Measured]) -> FieldValues:
    model, overall = run.models[name], run.results[name]
    settings, levels = replace(run.settings, limits=()), [group.confidence for group in groups]

    def table(group: _Measured, choice: Choice) -> ConfusionMatrix:
        if run.settings.capacity:
            return judge(group.rows, model.rule_at(choice.threshold), settings).table
        if followed and followed.choice is choice:
            return group.judged[name].table
        return group.tallies[name].at(choice.threshold)

    def applied(choice: Choice | None, policy: Policy | None) -> Sequence[Policy | None]:
        if choice is None or policy is None:
            return [None] * len(groups)
        return measure_policies(
            [Asked(table(each, choice), policy.cutoff, each.confidence) for each in groups], settings
        )

    given = list(map(applied, model.given, overall.at_cutoffs))
    columns: FieldValues = {
        "at_cutoffs": [tuple(column[place] for column in given) for place in range(len(groups))],
        "best": applied(model.chosen, overall.best),
        "nearest": applied(model.chosen, overall.nearest),
    }
    if followed and followed.choice is not model.choice:
        columns["advised"] = policies_of([group.judged[name] for group in groups], levels, settings)
    return columns


def _misjudged(name: str, groups: Sequence[_Measured], level: Fit | None, alpha: float) -> list[bool]:
    """The exact test of few events: against their probabilities, and against those as shifted to fit the table."""
    from scipy.special import expit

    tested = np.array([group.few and group.tallies[name].whole.rows > 0 for group in groups])
    if tallies := [group.rocs[name].tally for group in compress(groups, tested)]:
        whole = wholes_of(tallies)
        predicted = predicted_rate(tallies[0], whole)
        rates = np.vstack([predicted, expit(log_odds(predicted) + (level.intercept if level else 0))])
        tails = tails_beyond_trivial(whole.effective_rows(predicted), whole.rate, rates)
        tested[tested] = (np.max(tails, axis=1) < alpha).any(axis=0)
    return list(tested.tolist())


def _event_rate(roc: RocCurve, confidence: float) -> Estimate:
    whole = roc.tally.whole
    return proportion(float(whole.rate), whole.effective_rows(float(whole.rate)), confidence)
