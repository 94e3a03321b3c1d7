"""The checks of new rows against a baseline, and which of them are alarms."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields
from cutline.analyses.error_bounds.compute import describe_run
from cutline.analyses.monitoring import bridge, forecast, two_sample_tests, wording
from cutline.analyses.monitoring.bands import zones_of
from cutline.analyses.monitoring.findings import finding
from cutline.analyses.monitoring.in_use import Frozen
from cutline.analyses.monitoring.model_tests import ModelTests
from cutline.analyses.monitoring.next_steps import next_steps
from cutline.analyses.monitoring.records import Check, Drift
from cutline.analyses.monitoring.two_sample_tests import Test
from cutline.analyses.options.wording import the_instruction
from cutline.analyses.stability.compute import ENOUGH_SCORES, Stability, distribution, measure_stability
from cutline.analyses.stability.tail import tails
from cutline.core.estimate import Estimate, tidy
from cutline.core.parsing import printable
from cutline.core.privacy import OTHER_GROUP
from cutline.core.settings import Settings
from cutline.core.source import Group, Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring


def run_checks(
    source: Source,
    baseline: Evaluation,
    current: Evaluation | None,
    settings: Settings,
    frozen: Mapping[str, Frozen],
    lead: str,
    files: tuple[str, ...],
) -> Fields:
    """The fields of a `Monitoring`. `current` is the evaluation of the new rows, if they have outcomes."""
    exact = {name: source.tally(name).direction.threshold(own.marked).tolist() for name, own in frozen.items()}
    periods = source.split(settings.date, exact, ()) if settings.date else {}
    drift = {name: _drift(source, baseline, name, own, periods, settings) for name, own in frozen.items()}
    models = {name: ModelTests(source, baseline, current, settings, name, own) for name, own in frozen.items()}
    tests: list[tuple[str | None, Test]] = []
    if current:
        tests.append((None, min(models.values(), key=lambda each: (not each.common, each.name != lead)).event_rate()))
    for name, model in models.items():
        tests += [(name, test) for test in (*_of_scores(drift[name]), *model.of_all_rows())]
    tests += [(lead, test) for test in (*models[lead].of_parts(), *_of_periods(drift[lead], periods, lead))]
    allowed = two_sample_tests.allowances([test for _, test in tests], 1 - settings.confidence, len(models))
    found = [_check(test, name, own, settings, current) for (name, test), own in zip(tests, allowed, strict=True)]
    checks, steps = next_steps(found, models, drift, lead, files)
    open_cases = models[lead].open_cases
    return {
        "alarm": any(check.alarm for check in checks),
        "in_use": lead,
        "next_steps": steps,
        "rows": tidy(source.tally(lead).whole.rows),
        "unlabelled": current.unlabelled if current else 0,
        "open_share": open_cases and open_cases.share,
        "events": current.events if current else None,
        "origin": source.origin,
        "fingerprint": current.fingerprint if current else source.fingerprint(),
        "baseline_rows": baseline.rows,
        "baseline_fingerprint": baseline.fingerprint,
        "baseline_prevalence": baseline.settings.prevalence,
        "checks": checks,
        "drift": drift,
        "current": current and _against_baseline(current, drift),
        **_in_money(models[lead]),
        "engine": source.engine,
    }


def _in_money(tests: ModelTests) -> Fields:
    settings = tests.settings
    if tests.judged is None or (tests.current and not (settings.payoff or settings.maturity)):
        return {}
    judged = replace(tests.judged, test=settings.follow_up) if tests.judged.test else tests.judged
    zones = zones_of(tests.source, tests.name, tests.frozen, judged)
    return {"forecast": forecast.forecast(tests, zones), "bridge": bridge.bridge(tests, zones)}


def _drift(
    source: Source, baseline: Evaluation, name: str, frozen: Frozen, periods: Mapping[str, Group], settings: Settings
) -> Drift:
    before, alpha, tally = frozen.model.distribution, 1 - settings.confidence, source.tally(name)
    assert before is not None
    both = frozen.tail and tails(frozen.tail, tally)
    # A row with no score has no period, so a period is set against the baseline's scored rows.
    share = sum(before.counts[:-1]) / sum(before.counts)
    scored = replace(before, counts=(*before.counts[:-1], 0), effective_rows=before.effective_rows * share)
    each = alpha / max(1, len(periods)) / len(settings.score)
    own = {label: period.tally(name) for label, period in periods.items()}
    said = the_instruction(baseline, frozen.option) if frozen.option else ""
    return Drift(
        cutoff=frozen.cutoff_rule.cutoff if frozen.cutoff_rule else None,
        baseline=before,
        stability=measure_stability(
            before, distribution(tally, source.origin.unscored.get(name, 0), before.edges), alpha
        ),
        option=frozen.option.name if frozen.option else None,
        rule=frozen.rule,
        instruction=said.removesuffix(", as listed under Options") or None,
        baseline_tail=both[0] if both else None,
        tail=measure_stability(*both, alpha) if both else None,
        periods={label: measure_stability(scored, distribution(t, 0, before.edges), each) for label, t in own.items()},
        period_tails={
            label: measure_stability(*pair, each)
            for label, rows in own.items()
            if frozen.tail and (pair := tails(frozen.tail, rows))
        },
    )


def _of_scores(drift: Drift) -> Iterator[Test]:
    yield two_sample_tests.distribution("distribution", drift.stability)
    if drift.tail:
        yield two_sample_tests.distribution("tail", drift.tail)


def _of_periods(drift: Drift, periods: Mapping[str, Group], name: str) -> Iterator[Test]:
    kinds: dict[str, Mapping[str, Stability]] = {
        "period_distribution": drift.periods,
        "period_tail": drift.period_tails,
    }
    for label in periods if len(periods) > 1 else ():
        if label != OTHER_GROUP and drift.periods[label].distribution.effective_rows >= ENOUGH_SCORES:
            found = (two_sample_tests.distribution(kind, own[label]) for kind, own in kinds.items() if label in own)
            yield from (replace(test, group=label) for test in found)


def _against_baseline(current: Evaluation, drift: Mapping[str, Drift]) -> Evaluation:
    """With each period's stability against the baseline, in place of that against the first period."""
    if not current.periods:
        return current
    periods = tuple(
        replace(
            p, models={name: replace(m, stability=drift[name].periods.get(p.group)) for name, m in p.models.items()}
        )
        for p in current.periods
    )
    findings = tuple(finding for finding in current.findings if finding.code != "scores_shifted")
    return replace(current, segments={**current.segments, str(current.settings.date): periods}, findings=findings)


def _check(test: Test, model: str | None, allowance: float, settings: Settings, current: Evaluation | None) -> Check:
    if test.unlike:
        test = replace(test, after=Estimate(None, reason=wording.UNLIKE), p_value=None)
    seen, at_best = test.fails(allowance), (test.at_best or test).fails(allowance)
    message = wording.describe(test, model, settings, current.models[model].calibration if current and model else None)
    return Check(
        model=model,
        check=test.name,
        baseline=test.before,
        current=test.after,
        p_value=test.p_value,
        alarm=seen and at_best,
        message=printable(message),
        group=test.group,
        undecided=seen and not at_best,
    )


def _methods(result: Monitoring) -> dict[str, str]:
    methods = dict(wording.METHODS)
    if result.current and result.current.selected:
        methods["unlabelled"] = wording.COMMON_RANGE
    if result.forecast:
        methods["forecast"] = forecast.METHOD
    if result.bridge:
        methods["bridge"] = bridge.METHOD
    if result.engine:
        unlabelled = f"{describe_run(result.engine)} The counts in the baseline's bins and at its cutoffs are exact."
        methods["engine"] = result.current.methods["engine"] if result.current else unlabelled
    return methods


MONITORING = Analysis("monitoring", findings=finding, methods=_methods)
