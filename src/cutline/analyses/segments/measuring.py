"""Every figure of each group, under the whole table's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress
from typing import Any, NamedTuple

import numpy as np

from cutline.analyses.base import Fields, Model, Run
from cutline.analyses.calibration.compute import calibrations_of
from cutline.analyses.calibration.reliability import predicted_rate
from cutline.analyses.error_bounds.compute import measure_error_bounds
from cutline.analyses.ranking.compute import measure_ranking
from cutline.analyses.segments.records import AMPLE, GroupModel, Segment
from cutline.core.arrays import parallel
from cutline.core.binomial import log_odds, tails_beyond_trivial
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.judging import Judged, gain_over, judge, moved_rows, policies_of
from cutline.core.logistic import Fit
from cutline.core.measuring import Asked, measure_policies
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.policy import Policy
from cutline.core.privacy import cases_in
from cutline.core.roc import RocCurve
from cutline.core.rule import CutoffRule, Rule
from cutline.core.source import Group
from cutline.core.tally import Tally

_ROWS_TOGETHER, _GROUPS_TOGETHER = 400_000, 128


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
    return list(chain.from_iterable(parallel(partial(_segments, run, alpha), batches, size=rows * 4)))


def _segments(run: Run, alpha: float, groups: Mapping[str, Group]) -> list[Segment]:
    followed = followed_rules(run)
    measured = [_measured(run, followed, alpha, group) for group in groups.values()]
    policies = {name: _policies(run, name, followed.get(name), measured) for name in run.models}
    rates = {name: _risk_levels(run, name, measured) for name in run.models}
    found = []
    for place, (label, group) in enumerate(zip(groups, measured, strict=True)):
        models = {
            name: GroupModel(**group.figures[name], **policies[name][place], **rates[name][place])
            for name in run.models
        }
        tally = group.tallies[run.champion.name]
        whole = tally.whole
        found.append(
            Segment(
                group=label,
                rows=int(whole.rows),
                unlabelled=int(tally.total("rows") - whole.rows),
                events=int(whole.events.rows),
                weight=tidy(whole.weight),
                small=_few(tally) and not any(model.misjudged for model in models.values()),
                reference=False,
                models=models,
            )
        )
    return found


class _Measured(NamedTuple):
    """One group before its policies and calibration, which are measured for many at once. Mappings are by model."""

    rows: Group
    tallies: Mapping[str, Tally]
    rocs: Mapping[str, RocCurve]
    confidence: float
    judged: Mapping[str, Judged]
    """Under the rule that the groups follow."""
    figures: Mapping[str, Fields]
    """Fields of a `GroupModel`."""


def _measured(run: Run, followed: Mapping[str, Judged], alpha: float, group: Group) -> _Measured:
    tallies = {name: group.tally(name).within(model.tally.seen) for name, model in run.models.items()}
    champion = run.champion.name
    confidence, few = tallies[champion].confidence(run.settings.confidence), _few(tallies[champion])
    settings = replace(run.settings, confidence=confidence) if tallies[champion].valuation.clustered else run.settings
    judged = {name: _in_group(group, tallies[name], run.models[name], whole) for name, whole in followed.items()}
    rocs: dict[str, RocCurve] = {}
    figures: dict[str, dict[str, Any]] = {}
    for name, model in run.models.items():
        tally = tallies[name].labelled
        roc = rocs[name] = RocCurve(tally)
        figures[name] = {"ranking": measure_ranking(roc, settings), "error_bounds": measure_error_bounds(roc, settings)}
        if name != champion and run.settings.payoff and name in judged and champion in judged:
            figures[name] |= _gain(group, judged[champion], judged[name], confidence)
        if few and tally.whole.rows and model.lines:
            figures[name]["misjudged"] = _misjudged(tally, model.lines.level, alpha)
    return _Measured(group, tallies, rocs, confidence, judged, figures)


def _in_group(group: Group, tally: Tally, model: Model, whole: Judged) -> Judged:
    if is_plain(whole.rule):
        return Judged(whole.rule, Choice.fixed(tally, whole.choice.threshold))
    found = judge(group, whole.rule, model.settings, near_cutoff(model))
    return found if whole.table.known else replace(found, choice=Choice(replace(found.table, passable=())))


def _few(tally: Tally) -> bool:
    return bool(min(tally.whole.events.rows, tally.whole.others.rows) < AMPLE)


def _risk_levels(run: Run, name: str, groups: Sequence[_Measured]) -> list[Fields]:
    """For each group, one model's calibration or, where it can have none, the event rate."""
    has_one = [bool(run.results[name].calibration and group.tallies[name].whole.rows) for group in groups]
    calibrated = list(compress(groups, has_one))
    found = iter(calibrations_of([each.rocs[name] for each in calibrated], [each.confidence for each in calibrated]))
    return [
        {"calibration": next(found)}
        if own
        else {"calibration": None, "event_rate": _event_rate(group.tallies[name], group.confidence)}
        for group, own in zip(groups, has_one, strict=True)
    ]


def _gain(group: Group, old: Judged, new: Judged, confidence: float) -> Fields:
    moved = moved_rows(group, old.steps[0], new.steps[0])
    classes = [sums for side in (moved.out, moved.into) for sums in (side.events, side.others)]
    staked = sum(s.headcount * any(term.column for term in s.valuation.saved(s.event)) for s in classes)
    return {"profit_gain": gain_over(group, old, new, PROFIT, confidence), "moved_rows": float(cases_in(staked))}


def _policies(run: Run, name: str, followed: Judged | None, groups: Sequence[_Measured]) -> list[Fields]:
    """For each group, the fields of a `GroupModel` that hold one model's policies."""
    model, overall = run.models[name], run.results[name]
    settings, levels = replace(run.settings, limits=()), [group.confidence for group in groups]

    def table(group: _Measured, choice: Choice) -> ConfusionMatrix:
        if run.settings.capacity:
            return judge(group.rows, model.rule_at(choice.threshold), settings).table
        if followed and followed.choice is choice:
            return group.judged[name].table
        return group.tallies[name].at([choice.threshold])[0]

    def applied(choice: Choice | None, policy: Policy | None) -> Sequence[Policy | None]:
        if choice is None or policy is None:
            return [None] * len(groups)
        return measure_policies(
            [Asked(table(each, choice), policy.cutoff, each.confidence) for each in groups], settings
        )

    given = list(map(applied, model.given, overall.at_cutoffs))
    columns = {
        "at_cutoffs": [tuple(column[place] for column in given) for place in range(len(groups))],
        "best": applied(model.chosen, overall.best),
        "nearest": applied(model.chosen, overall.nearest),
    }
    if followed and followed.choice is not model.choice:
        columns["advised"] = policies_of([group.judged[name] for group in groups], levels, settings)
    return [dict(zip(columns, own, strict=True)) for own in zip(*columns.values(), strict=True)]


def _misjudged(tally: Tally, level: Fit | None, alpha: float) -> bool:
    """The exact test of a group's events: against its probabilities, and against them as shifted to fit the table."""
    from scipy.special import expit

    predicted = predicted_rate(tally, tally.whole)
    rates = np.array([predicted, expit(log_odds(predicted) + (level.intercept if level else 0))])
    tails = tails_beyond_trivial(tally.whole.effective_rows(predicted), tally.whole.rate, rates)
    return any(bool(p_values.max() < alpha) for p_values in tails)


def _event_rate(tally: Tally, confidence: float) -> Estimate:
    rate = float(tally.whole.rate)
    return proportion(rate, tally.whole.effective_rows(rate), confidence)
