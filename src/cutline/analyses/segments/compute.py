"""The same measures within each group and period, at the whole table's cutoffs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.calibration.compute import measure_calibration
from cutline.analyses.calibration.reliability import bin_edges, binned, predicted_rate
from cutline.analyses.error_bounds.compute import measure_error_bounds
from cutline.analyses.ranking.compute import measure_ranking
from cutline.analyses.segments.disparity import rate_gap, rate_ratio
from cutline.analyses.segments.findings import TESTS, finding
from cutline.analyses.segments.privacy import anonymised
from cutline.analyses.segments.records import AMPLE, GroupModel, Segment
from cutline.analyses.stability.compute import distribution, measure_stability
from cutline.core.arrays import parallel
from cutline.core.binomial import log_odds, tails_beyond_trivial
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.judging import Judged, changes_between, changes_to, gain_over, judge, moved_rows, policies_of
from cutline.core.logistic import Fit, calibration_lines
from cutline.core.measuring import Asked, measure_policies
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.parsing import fold, quoted, unknown
from cutline.core.policy import Policy
from cutline.core.privacy import OTHER_GROUP, cases_in, own_label
from cutline.core.progress import doing
from cutline.core.roc import RocCurve
from cutline.core.rows import MISSING_GROUP
from cutline.core.rule import CutoffRule, Rule
from cutline.core.settings import MOST_POLICIES, Settings
from cutline.core.source import Group, RuleChange
from cutline.core.tally import Tally

if TYPE_CHECKING:
    from cutline.result import Evaluation


def _for_table(run: Run) -> Fields:
    settings = run.settings
    if not (settings.by or settings.date):
        return {}
    changes = _changes(run)
    thresholds = {name: model.thresholds.tolist() for name, model in run.models.items()}
    columns = [*settings.by, *filter(None, [settings.date])]
    split = {column: run.source.split(column, thresholds, changes) for column in columns}
    named = _named_references({column: list(groups) for column, groups in split.items()}, settings)
    groups_in_all = sum(map(len, split.values()))
    _check_size(groups_in_all, sum(max(1, len(each)) for each in thresholds.values()))
    alpha = (1 - settings.confidence) / (TESTS * len(run.models) * max(1, groups_in_all))
    found = {}
    for column, groups in split.items():
        doing(f"Splitting by {quoted(column)}")
        each = _segments(run, groups, alpha)
        reference = _reference(each, named.get(column), earliest=column == settings.date)
        each = [_against(segment, reference) for segment in each]
        if column == settings.date:
            each = [_with_stability(period, groups, reference.group, len(groups), settings) for period in each]
        found[column] = tuple(each)
    return {"segments": found}


def _check_size(groups: int, cutoffs: int) -> None:
    if groups * cutoffs > MOST_POLICIES:
        raise InputError(
            f"{groups:,} groups and periods at {cutoffs:,} cutoffs, over all the models, make {groups * cutoffs:,} "
            f"policies to judge; the limit is {MOST_POLICIES:,}. Give fewer cutoffs, models or groups."
        )


def _followed(run: Run) -> dict[str, Judged]:
    """The rule of each model in the groups: the one that goes with the decision, or else the one it is judged at."""
    own = {name: Judged(m.rule_at(m.choice.threshold), m.choice) for name, m in run.models.items() if m.choice}
    if run.settings.monitored:
        in_use = dict(filter(None, [run.settings.in_use]))
        return own | {name: judge(run.source, rule, run.settings) for name, rule in in_use.items()}
    return {name: rule for name in run.models if (rule := run.advised.get(name) or own.get(name))}


def _is_plain(rule: Rule) -> bool:
    """Whether a group's tally tells what it does there."""
    return isinstance(rule, CutoffRule) and rule.capacity is None


def _near(model: Model) -> CutoffRule:
    return model.rule_at(model.chosen.threshold if model.chosen else np.inf)


def _changes(run: Run) -> list[RuleChange]:
    """To each rule that is more than a cutoff, and from the champion's rule to each challenger's."""
    rules = _followed(run)
    richer = {name: each.rule for name, each in rules.items() if not _is_plain(each.rule)}
    changes = [change for name, rule in richer.items() for change in changes_to(rule, _near(run.models[name]))]
    for model in run.models.values() if run.settings.capacity else ():
        changes += [change for at in model.thresholds for change in changes_to(model.rule_at(at), _near(model))]
    today = rules.pop(run.champion.name, None)
    for rule in rules.values():
        changes += changes_between(today, rule) if today and run.settings.payoff else []
    return list(dict.fromkeys(changes))


def _in_group(group: Group, tally: Tally, model: Model, whole: Judged) -> Judged:
    if _is_plain(whole.rule):
        return Judged(whole.rule, Choice.fixed(tally, whole.choice.threshold))
    found = judge(group, whole.rule, model.settings, _near(model))
    return found if whole.table.known else replace(found, choice=Choice(replace(found.table, passable=())))


def _segments(run: Run, groups: Mapping[str, Group], alpha: float) -> list[Segment]:
    followed, members = _followed(run), list(groups.values())
    measured = parallel(partial(_measured, run, followed, alpha), members, size=run.source.size / len(groups) * 4)
    policies = {name: _policies(run, name, followed.get(name), measured) for name in run.models}
    found = []
    for place, (label, group) in enumerate(zip(groups, measured, strict=True)):
        models = {name: GroupModel(**group.figures[name], **policies[name][place]) for name in run.models}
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
    """One group before its policies, which are measured for all the groups at once. Each mapping is by model."""

    rows: Group
    tallies: Mapping[str, Tally]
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
    figures = {}
    for name, model in run.models.items():
        tally = tallies[name].labelled
        figures[name] = _figures(tally, settings, calibrated=bool(run.results[name].calibration))
        if name != champion and run.settings.payoff and name in judged and champion in judged:
            figures[name] |= _gain(group, judged[champion], judged[name], confidence)
        if few and tally.whole.rows and model.lines:
            figures[name]["misjudged"] = _misjudged(tally, model.lines.level, alpha)
    return _Measured(group, tallies, confidence, judged, figures)


def _few(tally: Tally) -> bool:
    return bool(min(tally.whole.events.rows, tally.whole.others.rows) < AMPLE)


def _figures(tally: Tally, settings: Settings, *, calibrated: bool) -> dict[str, Any]:
    """Those that need no cutoff."""
    roc, confidence = RocCurve(tally), settings.confidence
    found = {"ranking": measure_ranking(roc, settings), "error_bounds": measure_error_bounds(roc, settings)}
    if not (calibrated and tally.whole.rows):
        return {**found, "calibration": None, "event_rate": _event_rate(tally, confidence)}
    bins = binned(tally, bin_edges(tally), confidence)
    return {**found, "calibration": measure_calibration(roc, calibration_lines(tally), bins, confidence)}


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


def _named_references(labels: Mapping[str, list[str]], settings: Settings) -> dict[str, str]:
    """The reference group that the user named for each column, as `group` or `column=group`."""
    found: dict[str, str] = {}
    for text in settings.reference:
        spelt = fold(text).replace(" =", "=").replace("= ", "=")
        matches = {
            column: group
            for column, groups in labels.items()
            for group in groups
            if spelt.removeprefix(f"{fold(column)}=") in (fold(group), fold(own_label(group)))
        }
        if not matches:
            prefix = "{}=" if "=" in text else ""
            raise unknown(
                "reference group", text, [prefix.format(c) + g for c, groups in labels.items() for g in groups]
            )
        found |= matches
    return found


def _reference(groups: list[Segment], named: str | None, *, earliest: bool) -> Segment:
    """The named group; or else the largest, or the first period that is not small."""
    known = [group for group in groups if group.group not in (MISSING_GROUP, OTHER_GROUP)] or groups
    first = [group for group in known if earliest and group.ample]
    default = first[0] if first else max(known, key=lambda group: group.weight)
    return next((group for group in groups if group.group == named), default)


def _against(segment: Segment, reference: Segment) -> Segment:
    def compared(model: GroupModel, base: GroupModel) -> GroupModel:
        if not (model.policy and base.policy):
            return model
        if segment is reference:
            return replace(model, approval_ratio=Estimate(1.0), approval_change=Estimate(0.0))
        rates = model.policy.approval_rate, base.policy.approval_rate
        return replace(model, approval_ratio=rate_ratio(*rates), approval_change=rate_gap(*rates))

    models = {name: compared(model, reference.models[name]) for name, model in segment.models.items()}
    return replace(segment, reference=segment is reference, models=models)


def _with_stability(
    period: Segment, groups: Mapping[str, Group], reference: str, periods: int, settings: Settings
) -> Segment:
    if period.group == MISSING_GROUP and not period.rows:  # cases that never started are no period
        return period
    alpha = (1 - settings.confidence) / max(1, periods - 1) / len(period.models)

    def stable(name: str, model: GroupModel) -> GroupModel:
        before = distribution(groups[reference].tally(name))
        now = distribution(groups[period.group].tally(name), edges=before.edges)
        return replace(model, stability=measure_stability(before, now, alpha))

    return replace(period, models={name: stable(name, model) for name, model in period.models.items()})


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.segments:
        return {}
    return {
        "segments": "Groups use the whole table's rule, so their profits add up to its apparent profit. Findings "
        "allow for the number of groups. One with few events is tested only on their number."
    }


SEGMENTS = Analysis("segments", for_table=_for_table, anonymised=anonymised, findings=finding, methods=_methods)
