"""The same measures within each group and period, at the whole table's cutoffs."""

from collections.abc import Mapping
from dataclasses import replace

from cutline.analyses.calibration.compute import CalibrationFit
from cutline.analyses.error_bounds.compute import measure_error_bounds
from cutline.analyses.ranking.compute import measure_ranking
from cutline.analyses.segments.disparity import rate_gap, rate_ratio
from cutline.analyses.stability.compute import distribution, measure_stability
from cutline.core.arrays import parallel
from cutline.core.estimate import Estimate, tidy
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.policy import Policy, measure_policy
from cutline.core.progress import doing
from cutline.core.roc import RocCurve
from cutline.core.rows import MISSING_GROUP
from cutline.core.settings import Settings
from cutline.core.source import Group, Source, from_threshold
from cutline.core.spelling import fold, quoted, unknown
from cutline.results.evaluation import GroupModel, Segment
from cutline.stages.model import Judged

SMALL = 25  # events, or non-events


def segments(source: Source, models: Mapping[str, Judged], settings: Settings) -> dict[str, tuple[Segment, ...]]:
    columns = [*settings.by, *filter(None, [settings.date])]
    cuts = {name: [c.threshold for c in (*model.given, model.chosen) if c] for name, model in models.items()}
    split = {column: source.split(column, cuts) for column in columns}
    named = _named_references({column: list(groups) for column, groups in split.items()}, settings)
    found = {}
    for column, groups in split.items():
        doing(f"Splitting by {quoted(column)}")
        each = _measured(source, groups, models, settings)
        reference = _reference(each, named.get(column), earliest=column == settings.date)
        found[column] = tuple(_against(segment, reference) for segment in each)
        if column == settings.date:
            found[column] = tuple(
                _with_stability(s, groups, reference.group, len(groups), settings) for s in found[column]
            )
    return found


def _measured(
    source: Source, groups: Mapping[str, Group], models: Mapping[str, Judged], settings: Settings
) -> list[Segment]:
    size = source.size / len(groups) * 4
    gains = source.batched(lambda: parallel(lambda group: _gains(group, models, settings), groups.values(), size=size))
    return parallel(
        lambda each: _segment(*each, models, settings), zip(groups, groups.values(), gains, strict=True), size=size
    )


def _gains(group: Group, models: Mapping[str, Judged], settings: Settings) -> dict[str, Estimate]:
    """The group's part of each challenger's gain."""
    champion = next(iter(models))
    thresholds = {name: model.choice.threshold for name, model in models.items() if model.choice}
    if not settings.payoff or champion not in thresholds:
        return {}

    def gain(name: str) -> Estimate:
        old, new = (Choice.fixed(group.tally(model), thresholds[model]) for model in (champion, name))
        moves = group.moves(from_threshold(champion, old.threshold), from_threshold(name, new.threshold))
        return paired_gain(PROFIT, old, new, moves, settings.confidence)

    return {name: gain(name) for name in thresholds if name != champion}


def _segment(
    label: str, group: Group, gains: Mapping[str, Estimate], models: Mapping[str, Judged], settings: Settings
) -> Segment:
    measured = {
        name: replace(_group_model(group, name, model, settings), profit_gain=gains.get(name))
        for name, model in models.items()
    }
    whole = group.tally(next(iter(models))).whole
    small = bool(min(whole.events.rows, whole.others.rows) < SMALL)
    return Segment(label, int(whole.rows), int(whole.events.rows), tidy(whole.weight), small, False, measured)


def _group_model(group: Group, name: str, overall: Judged, settings: Settings) -> GroupModel:
    roc, result, unlimited = RocCurve(group.tally(name)), overall.result, replace(settings, limits=())

    def applied(choice: Choice | None, policy: Policy | None) -> Policy | None:
        if choice is None or policy is None:
            return None
        return measure_policy(roc.tally.at([choice.threshold])[0], policy.cutoff, unlimited)

    return GroupModel(
        ranking=measure_ranking(roc, settings),
        calibration=CalibrationFit(roc, settings).figures if result.calibration else None,
        at_cutoffs=tuple(filter(None, map(applied, overall.given, result.at_cutoffs))),
        best=applied(overall.chosen, result.best),
        nearest=applied(overall.chosen, result.nearest),
        error_bounds=measure_error_bounds(roc, settings),
    )


def _named_references(labels: Mapping[str, list[str]], settings: Settings) -> dict[str, str]:
    """The reference group that the user named for each column, as `group` or `column=group`."""
    found: dict[str, str] = {}
    for text in settings.reference:
        spelt = fold(text).replace(" =", "=").replace("= ", "=")
        matches = {c: g for c, groups in labels.items() for g in groups if spelt in (fold(g), f"{fold(c)}={fold(g)}")}
        if not matches:
            prefix = "{}=" if "=" in text else ""
            raise unknown(
                "reference group", text, [prefix.format(c) + g for c, groups in labels.items() for g in groups]
            )
        found |= matches
    return found


def _reference(groups: list[Segment], named: str | None, *, earliest: bool) -> Segment:
    """The named group; or else the largest, or the first period that is not small."""
    known = [group for group in groups if group.group != MISSING_GROUP] or groups
    first = [group for group in known if earliest and not group.small]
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
    alpha = (1 - settings.confidence) / max(1, periods - 1) / len(period.models)

    def stable(name: str, model: GroupModel) -> GroupModel:
        before = distribution(groups[reference].tally(name))
        now = distribution(groups[period.group].tally(name), edges=before.edges)
        return replace(model, stability=measure_stability(before, now, alpha))

    return replace(period, models={name: stable(name, model) for name, model in period.models.items()})
