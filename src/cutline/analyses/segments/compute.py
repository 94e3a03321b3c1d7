"""The same measures within each group and period, at the whole table's cutoffs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.segments.disparity import rate_gap, rate_ratio
from cutline.analyses.segments.faults import TESTS
from cutline.analyses.segments.findings import finding
from cutline.analyses.segments.measuring import followed_rules, is_plain, measure_segments, near_cutoff
from cutline.analyses.segments.privacy import anonymised
from cutline.analyses.segments.records import GroupModel, Segment
from cutline.analyses.stability.compute import distribution, period_stability
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate
from cutline.core.garbage import collection_put_off
from cutline.core.judging import changes_between, changes_to
from cutline.core.parsing import fold, quoted, unknown
from cutline.core.privacy import OTHER_GROUP, own_label
from cutline.core.progress import doing
from cutline.core.rows import MISSING_GROUP
from cutline.core.setting_conflicts import MOST_POLICIES
from cutline.core.settings import Settings
from cutline.core.source import Group, RuleChange

if TYPE_CHECKING:
    from cutline.result import Evaluation


@collection_put_off()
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
        each = measure_segments(run, groups, alpha)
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


def _changes(run: Run) -> list[RuleChange]:
    """To each rule that is more than a cutoff, and from the champion's rule to each challenger's."""
    rules = followed_rules(run)
    richer = {name: each.rule for name, each in rules.items() if not is_plain(each.rule)}
    changes = [change for name, rule in richer.items() for change in changes_to(rule, near_cutoff(run.models[name]))]
    for model in run.models.values() if run.settings.capacity else ():
        changes += [change for at in model.thresholds for change in changes_to(model.rule_at(at), near_cutoff(model))]
    today = rules.pop(run.champion.name, None)
    for rule in rules.values():
        changes += changes_between(today, rule) if today and run.settings.payoff else []
    return list(dict.fromkeys(changes))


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
        return replace(model, stability=period_stability(before, now, alpha))

    return replace(period, models={name: stable(name, model) for name, model in period.models.items()})


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.segments:
        return {}
    return {
        "segments": "Groups use the whole table's rule, so their profits add up to its apparent profit. Findings "
        "allow for the number of groups. One with few events is tested only on their number."
    }


SEGMENTS = Analysis("segments", for_table=_for_table, anonymised=anonymised, findings=finding, methods=_methods)
