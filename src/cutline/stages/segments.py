"""The same measures within each group and period, at the whole table's cutoffs."""

from collections.abc import Mapping
from dataclasses import replace

from cutline.core.arrays import parallel
from cutline.core.cases import Cases, from_threshold
from cutline.core.estimate import Estimate, tidy
from cutline.core.metric import PROFIT
from cutline.core.progress import doing
from cutline.core.rows import MISSING_GROUP
from cutline.core.settings import Settings
from cutline.core.spelling import fold, quoted, unknown
from cutline.decisions.gain import paired_gain
from cutline.decisions.honest import Choice
from cutline.measures.calibration import Calibrator
from cutline.measures.disparity import rate_gap, rate_ratio
from cutline.measures.policy import Policy, measure_policy
from cutline.measures.ranking import measure_ranking
from cutline.measures.stability import distribution, measure_stability
from cutline.measures.steps import Ladder
from cutline.results.evaluation import GroupModel, Segment
from cutline.stages.model import Judged

SMALL = 25  # events, or non-events


def segments(cases: Cases, models: Mapping[str, Judged], settings: Settings) -> dict[str, tuple[Segment, ...]]:
    columns = [*settings.by, *filter(None, [settings.date])]
    split = {column: cases.split(column) for column in columns}
    named = _named_references({column: list(groups) for column, groups in split.items()}, settings)
    rows = next(iter(models.values())).ladder.tally.whole.rows
    found = {}
    for column, groups in split.items():
        doing(f"Splitting by {quoted(column)}")
        each = parallel(lambda group: _segment(*group, models, settings), groups.items(), size=rows / len(groups) * 4)
        reference = _reference(each, named.get(column), earliest=column == settings.date)
        found[column] = tuple(_against(segment, reference) for segment in each)
        if column == settings.date:
            found[column] = tuple(
                _with_stability(s, groups, reference.group, len(groups), settings) for s in found[column]
            )
    return found


def _segment(label: str, cases: Cases, models: Mapping[str, Judged], settings: Settings) -> Segment:
    champion = next(iter(models))
    measured = {name: _group_model(cases, name, model, settings) for name, model in models.items()}
    thresholds = {name: model.choice.threshold for name, model in models.items() if model.choice}
    if settings.payoff and champion in thresholds:
        old = Choice.fixed(cases.tally(champion), thresholds[champion])
        for name in thresholds.keys() - {champion}:
            moves = cases.moves(from_threshold(champion, old.threshold), from_threshold(name, thresholds[name]))
            new = Choice.fixed(cases.tally(name), thresholds[name])
            measured[name] = replace(
                measured[name], profit_gain=paired_gain(PROFIT, old, new, moves, settings.confidence)
            )
    whole = cases.tally(champion).whole
    small = bool(min(whole.events.rows, whole.others.rows) < SMALL)
    return Segment(label, int(whole.rows), int(whole.events.rows), tidy(whole.weight), small, False, measured)


def _group_model(cases: Cases, name: str, overall: Judged, settings: Settings) -> GroupModel:
    ladder, result, unlimited = Ladder(cases.tally(name)), overall.result, replace(settings, limits=())

    def applied(choice: Choice | None, policy: Policy | None) -> Policy | None:
        if choice is None or policy is None:
            return None
        return measure_policy(ladder.tally.at([choice.threshold])[0], policy.cutoff, unlimited)

    return GroupModel(
        ranking=measure_ranking(ladder, settings),
        calibration=Calibrator(ladder, settings).figures if result.calibration else None,
        at_cutoffs=tuple(filter(None, map(applied, overall.given, result.at_cutoffs))),
        best=applied(overall.chosen, result.best),
        nearest=applied(overall.chosen, result.nearest),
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
                "reference group",
                text,
                [prefix.format(c) + g for c, groups in labels.items() for g in groups],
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
    period: Segment, groups: Mapping[str, Cases], reference: str, periods: int, settings: Settings
) -> Segment:
    alpha = (1 - settings.confidence) / max(1, periods - 1) / len(period.models)

    def stable(name: str, model: GroupModel) -> GroupModel:
        before = distribution(groups[reference].tally(name))
        now = distribution(groups[period.group].tally(name), edges=before.edges)
        return replace(model, stability=measure_stability(before, now, alpha))

    return replace(period, models={name: stable(name, model) for name, model in period.models.items()})
