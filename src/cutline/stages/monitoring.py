"""From new cases and a saved baseline to alarms."""

from collections.abc import Iterator
from dataclasses import replace

from cutline.analyses.monitoring import two_sample_tests as checks
from cutline.analyses.stability.compute import distribution, measure_stability
from cutline.core.arrays import ratio
from cutline.core.errors import InputError
from cutline.core.estimate import tidy
from cutline.core.policy import Policy, measure_policy
from cutline.core.pricing import Pricing
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.findings import monitoring as wording
from cutline.findings import review
from cutline.findings.methods import describe_run
from cutline.results.evaluation import Result
from cutline.results.monitoring import Check, Drift, MonitorResult
from cutline.stages.evaluation import run_evaluation


def run_monitoring(source: Source, baseline: Result, settings: Settings) -> MonitorResult:
    current = run_evaluation(source, settings) if source.origin.event else None
    alpha, whole = 1 - settings.confidence, source.tally(settings.score[0]).whole
    sizes = baseline.rows, float(whole.rows)
    drift = {}
    tests: list[tuple[str | None, checks.Test]] = []
    for name in settings.score:
        before, policy = baseline.models[name].distribution, baseline.models[name].policy
        if before is None:
            raise InputError("The baseline has no score distribution. Save it again from the data.")
        now = distribution(source.tally(name), source.origin.unscored.get(name, 0), before.edges)
        drift[name] = Drift(policy.cutoff if policy else None, before, measure_stability(before, now, alpha))
        tests.append((name, checks.distribution(drift[name].stability)))
        if policy:
            frozen = current.policies[name] if current else _unlabelled(source, name, policy, settings)
            tests += [(name, test) for test in _at_cutoff(policy, frozen, sizes, settings, outcomes=bool(current))]
        if current:
            tests += [(name, test) for test in _of_scores(baseline, current, name)]
    if current:
        tests.insert(0, (None, checks.rate("event_rate", baseline.event_rate, current.event_rate, sizes, sides=1)))
    found = [_check(test, name, len(tests), settings, current) for name, test in tests]
    result = MonitorResult(
        verdict=wording.verdict(tuple(found), None if current else settings.outcome),
        alarm=any(check.alarm for check in found),
        rows=tidy(whole.rows),
        events=current.events if current else None,
        origin=source.origin,
        engine=source.engine,
        fingerprint=current.fingerprint if current else source.fingerprint(),
        baseline_rows=baseline.rows,
        baseline_fingerprint=baseline.fingerprint,
        baseline_prevalence=baseline.settings.prevalence,
        settings=settings,
        checks=tuple(found),
        drift=drift,
        findings=(),
        methods=wording.METHODS | _engine(source, current),
        current=current,
    )
    return replace(result, findings=review(result))


def _engine(source: Source, current: Result | None) -> dict[str, str]:
    if source.engine is None:
        return {}
    unlabelled = f"{describe_run(source.engine)} The counts in the baseline's bins and at its cutoffs are exact."
    return {"engine": current.methods["engine"] if current else unlabelled}


def _unlabelled(source: Source, name: str, baseline: Policy, settings: Settings) -> Policy:
    tally = source.tally(name)
    table = tally.at([tally.scale.threshold(baseline.cutoff)])[0].priced(Pricing(weighted=tally.pricing.weighted))
    return measure_policy(table, baseline.cutoff, Settings(confidence=settings.confidence))


def _at_cutoff(
    before: Policy, after: Policy, sizes: tuple[float, float], settings: Settings, *, outcomes: bool
) -> Iterator[checks.Test]:
    yield checks.rate("approval_rate", before.approval_rate, after.approval_rate, sizes, sides=2)
    if outcomes:
        passed = sizes[0] * float(before.approval_rate), sizes[1] * float(after.approval_rate)
        yield checks.rate("bad_rate", before.bad_rate, after.bad_rate, passed, sides=1)
    for limit in settings.bounds:
        if outcomes or not limit.metric.needs_outcomes:
            yield checks.limit(limit, before, after, sizes)
    if outcomes and settings.payoff:
        yield checks.profit(before, after, sizes)


def _of_scores(baseline: Result, current: Result, name: str) -> Iterator[checks.Test]:
    before, after = baseline.models[name], current.models[name]
    rarer = min(baseline.events, baseline.rows - baseline.events), min(current.events, current.rows - current.events)
    yield checks.ranking(before.ranking.roc_auc, after.ranking.roc_auc, rarer)
    if before.calibration and after.calibration:
        level, slope = checks.calibration(before.calibration, after.calibration)
        if not rarer[1]:  # one class fits no intercept, so its rate is set against the one that the scores imply
            growth = float(ratio(float(after.calibration.predicted), float(before.calibration.predicted)))
            sizes = baseline.rows, current.rows
            level = checks.rate("observed", checks.scaled(baseline.event_rate, growth), current.event_rate, sizes, 2)
        yield from (level, slope)


def _check(test: checks.Test, model: str | None, tests: int, settings: Settings, current: Result | None) -> Check:
    allowance = checks.allowance(test, 1 - settings.confidence, tests, len(settings.score), outcomes=bool(current))
    alarm = bool(test.matters and test.p_value is not None and test.p_value < allowance)
    message = wording.describe(test, model, settings, current.models[model].calibration if current and model else None)
    return Check(model, test.name, test.before, test.after, test.p_value, alarm, message)
