"""The checks of new rows against a baseline, and which of them are alarms."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields
from cutline.analyses.error_bounds.compute import describe_run
from cutline.analyses.monitoring import findings as wording
from cutline.analyses.monitoring import two_sample_tests
from cutline.analyses.monitoring.records import Check, Drift
from cutline.analyses.monitoring.two_sample_tests import Sizes
from cutline.analyses.stability.compute import distribution, measure_stability
from cutline.core.arrays import ratio
from cutline.core.errors import InputError
from cutline.core.estimate import tidy
from cutline.core.parsing import printable
from cutline.core.policy import Policy, measure_policy
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring


def run_checks(source: Source, baseline: Evaluation, current: Evaluation | None, settings: Settings) -> Fields:
    """The fields of a `Monitoring`. `current` is the evaluation of the new rows, if they have outcomes."""
    alpha, whole = 1 - settings.confidence, source.tally(settings.score[0]).whole
    sizes = _sizes((baseline.origin, baseline.rows), (source.origin, float(whole.rows)))
    drift = {}
    tests: list[tuple[str | None, two_sample_tests.Test]] = []
    for name in settings.score:
        before, policy = baseline.models[name].distribution, baseline.models[name].policy
        if before is None:
            raise InputError("The baseline has no score distribution. Save it again from the data.")
        now = distribution(source.tally(name), source.origin.unscored.get(name, 0), before.edges)
        drift[name] = Drift(policy.cutoff if policy else None, before, measure_stability(before, now, alpha))
        tests.append((name, two_sample_tests.distribution(drift[name].stability)))
        if policy:
            frozen = current.policies[name] if current else _unlabelled(source, name, policy, settings)
            tests += [(name, test) for test in _at_cutoff(policy, frozen, sizes, settings, outcomes=bool(current))]
        if current:
            tests += [(name, test) for test in _of_scores(baseline, current, name, sizes)]
    if current:
        tests.insert(
            0, (None, two_sample_tests.rate("event_rate", baseline.event_rate, current.event_rate, sizes, sides=1))
        )
    found = [_check(test, name, len(tests), settings, current) for name, test in tests]
    return {
        "verdict": printable(wording.verdict(tuple(found), None if current else settings.outcome)),
        "alarm": any(check.alarm for check in found),
        "rows": tidy(whole.rows),
        "events": current.events if current else None,
        "origin": source.origin,
        "engine": source.engine,
        "fingerprint": current.fingerprint if current else source.fingerprint(),
        "baseline_rows": baseline.rows,
        "baseline_fingerprint": baseline.fingerprint,
        "baseline_prevalence": baseline.settings.prevalence,
        "checks": tuple(found),
        "drift": drift,
    }


def _sizes(*samples: tuple[Origin, float]) -> Sizes:
    ids = [origin.clusters.ids if origin.clusters and origin.clusters.repeat else 0 for origin, _ in samples]
    before, after = (own or rows for own, (_, rows) in zip(ids, samples, strict=True))
    return Sizes(before, after, any(ids))


def _unlabelled(source: Source, name: str, baseline: Policy, settings: Settings) -> Policy:
    tally = source.tally(name)
    table = tally.at([tally.direction.threshold(baseline.cutoff)])[0].valued(tally.valuation.unpriced())
    return measure_policy(table, baseline.cutoff, Settings(confidence=tally.confidence(settings.confidence)))


def _at_cutoff(
    before: Policy, after: Policy, sizes: Sizes, settings: Settings, *, outcomes: bool
) -> Iterator[two_sample_tests.Test]:
    yield two_sample_tests.rate("approval_rate", before.approval_rate, after.approval_rate, sizes, sides=2)
    if outcomes:
        passed = sizes.times(float(before.approval_rate), float(after.approval_rate))
        yield two_sample_tests.rate("bad_rate", before.bad_rate, after.bad_rate, passed, sides=1)
    for limit in settings.bounds:
        if outcomes or not limit.metric.needs_outcomes:
            yield two_sample_tests.limit(limit, before, after, sizes)
    if outcomes and settings.payoff:
        yield two_sample_tests.profit(before, after, sizes)


def _of_scores(baseline: Evaluation, current: Evaluation, name: str, sizes: Sizes) -> Iterator[two_sample_tests.Test]:
    before, after = baseline.models[name], current.models[name]
    rarer = min(baseline.events, baseline.rows - baseline.events), min(current.events, current.rows - current.events)
    events = Sizes(rarer[0] * (sizes.before / baseline.rows), rarer[1] * (sizes.after / current.rows), sizes.clustered)
    yield two_sample_tests.ranking(before.ranking.roc_auc, after.ranking.roc_auc, events)
    if before.calibration and after.calibration:
        level, slope = two_sample_tests.calibration(before.calibration, after.calibration)
        if not rarer[1]:  # one class fits no intercept, so its rate is set against the one that the scores imply
            growth = float(ratio(float(after.calibration.predicted), float(before.calibration.predicted)))
            level = two_sample_tests.rate(
                "observed", two_sample_tests.scaled(baseline.event_rate, growth), current.event_rate, sizes, 2
            )
        yield from (level, slope)


def _check(
    test: two_sample_tests.Test, model: str | None, tests: int, settings: Settings, current: Evaluation | None
) -> Check:
    allowance = two_sample_tests.allowance(
        test, 1 - settings.confidence, tests, len(settings.score), outcomes=bool(current)
    )
    alarm = bool(test.matters and test.p_value is not None and test.p_value < allowance)
    message = wording.describe(test, model, settings, current.models[model].calibration if current and model else None)
    return Check(model, test.name, test.before, test.after, test.p_value, alarm, printable(message))


def _methods(result: Monitoring) -> dict[str, str]:
    methods = dict(wording.METHODS)
    if result.engine:
        unlabelled = f"{describe_run(result.engine)} The counts in the baseline's bins and at its cutoffs are exact."
        methods["engine"] = result.current.methods["engine"] if result.current else unlabelled
    return methods


MONITORING = Analysis("monitoring", findings=wording.finding, methods=_methods)
