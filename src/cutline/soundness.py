"""What must hold between the parts of a saved result, beyond each having the right type."""

from collections.abc import Iterator

from cutline.analyses.input_profile.records import InputProfile
from cutline.analyses.stability.compute import Distribution
from cutline.core.errors import InputError
from cutline.core.metric import AMOUNTS, PROFIT, catalogue
from cutline.core.policy import Policy
from cutline.core.settings import Settings
from cutline.result import Evaluation, ModelResult, Monitoring

Claims = Iterator[tuple[bool, str]]


def check(record: object) -> None:
    """Refuse a result whose parts do not fit together."""
    if not isinstance(record, Evaluation | Monitoring):
        return
    claims = _monitoring(record) if isinstance(record, Monitoring) else _result(record)
    for holds, part in claims:
        if not holds:
            raise InputError(f"its {part} are incomplete.")


def _monitoring(result: Monitoring) -> Claims:
    yield from _settings(result.settings)
    yield tuple(result.drift) == result.settings.score and result.in_use in (None, *result.drift), "models"
    for drift in result.drift.values():
        yield from _distributions(drift.baseline, drift.stability.distribution)
    if (inputs := result.inputs) and inputs.changes:
        yield tuple(inputs.shifts) == result.settings.score, "inputs"
        for shift in inputs.shifts.values():
            yield {*shift.parts, *shift.movers, *shift.suspects} <= inputs.changes.keys(), "inputs"
            yield set(shift.likely) <= shift.parts.keys(), "inputs"
        for change in inputs.changes.values():
            yield len(change.bins) == len(change.shares) == len(change.baseline_shares) > 1, "inputs"
    if result.current:
        yield from _result(result.current)


def _result(result: Evaluation) -> Claims:
    settings = result.settings
    yield from _settings(settings)
    yield tuple(result.models) == settings.score and set(result.suspected_leaks) <= set(result.models), "models"
    yield result.weight > 0 and 0 <= result.events <= result.rows, "counts"
    yield set(result.baselines) == {"pass_everyone", "flag_everyone"}, "baselines"
    named = {result.recommended, *(name for c in result.comparisons for name in (c.champion, c.challenger))}
    yield named <= {None, *result.models}, "comparisons"
    yield result.decision in {None, *(option.name for option in result.options)}, "options"
    yield (
        all({option.model, *option.rule.columns[:1]} <= {None, *result.models} for option in result.options),
        "options",
    )
    if reasons := result.reasons:
        listed = {tuple(reasons.reference), tuple(reasons.safest or reasons.reference)}
        yield (
            reasons.model in result.models and bool(reasons.reference) and listed == {settings.contributions},
            "reasons",
        )
        yield bool(reasons.counts) or not reasons.flagged, "reasons"
    yield set(result.segments) == {*settings.by, *filter(None, [settings.date])}, "segments"
    # A metric that the whole file lacks was added since it was saved. One that only some policies lack was lost.
    asked = [PROFIT, *(limit.metric for limit in settings.bounds), settings.objective or PROFIT]
    everywhere = [
        *result.baselines.values(),
        *(policy for model in result.models.values() for policy in model._all_policies),
    ]
    saved = {metric.name for metric in catalogue() if any(metric.name in policy.metrics for policy in everywhere)}
    names = saved | {metric.name for metric in asked}
    yield bool(saved), "policies"
    yield from _policies(everywhere, names, len(settings.bounds))
    if result.input_profile:
        yield from _input_profile(result.input_profile, settings)
    for model in result.models.values():
        yield from _model(model, settings, saved | {PROFIT.name})
    for groups in result.segments.values():
        yield sum(group.reference for group in groups) == 1, "segments"
        for group in groups:
            yield tuple(group.models) == settings.score, "segments"
            held = [policy for model in group.models.values() for policy in model._all_policies]
            yield from _policies(held, saved | {PROFIT.name}, 0)


def _settings(settings: Settings) -> Claims:
    readable = len(settings.bounds) + bool(settings.capacity) <= len(settings.limits) and (
        settings.objective or not settings.maximize
    )
    yield bool(readable and settings.score and 0 < settings.confidence < 1), "settings"


def _model(model: ModelResult, settings: Settings, names: set[str]) -> Claims:
    stops = model.stops
    columns = stops.cutoff, stops.tp, stops.fp, stops.fn, stops.tn, stops.allowed, *stops.money, *stops.amounts.values()
    yield len({len(column) for column in columns}) == 1 and len(stops.cutoff) > 1, "stops"
    yield not stops.amounts or {"missed"} <= stops.amounts.keys() <= set(AMOUNTS), "stops"
    yield len(stops.money) == (4 if settings.payoff else 0), "stops"
    yield from _policies(list(filter(None, [model.flipped])), names, 0)
    yield from _distributions(*filter(None, [model.distribution]))
    for curve in filter(None, (model.decision_curve, model.risk_levels and model.risk_levels.curve)):
        yield len({len(column) for column in vars(curve).values() if isinstance(column, tuple)}) == 1, "curves"


def _policies(policies: list[Policy], names: set[str], limits: int) -> Claims:
    yield all(names <= policy.metrics.keys() and len(policy.limits) == limits for policy in policies), "policies"
    yield all(min(policy.cells) >= 0 for policy in policies), "policies"
    yield all(0 < policy.sampling.confidence < 1 for policy in policies if policy.sampling), "policies"


def _input_profile(profile: InputProfile, settings: Settings) -> Claims:
    yield (tuple(profile.bins), tuple(profile.fits)) == (settings.inputs, settings.score), "inputs"
    for name, bins in profile.bins.items():
        fitted = [fit.effects.get(name, ()) for fit in profile.fits.values() if fit.r_squared is not None]
        lists = [bins.shares, *fitted, bins.effect_errors] if fitted else [bins.shares]
        yield all(len(each) == bins.size for each in lists), "inputs"
        yield min(bins.shares) >= 0 and sum(bins.shares) > 0 and bins.effective_rows > 0, "inputs"


def _distributions(*found: Distribution) -> Claims:
    yield all(len(each.counts) == len(each.edges) + 2 and sum(each.counts) > 0 for each in found), "score bins"
