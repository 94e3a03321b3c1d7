"""The checks of new rows against a baseline, and which of them are alarms."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from operator import itemgetter
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis, Fields
from cutline.analyses.error_bounds.compute import describe_run
from cutline.analyses.monitoring import findings as wording
from cutline.analyses.monitoring import two_sample_tests
from cutline.analyses.monitoring.common_range import Figures, on_common_range
from cutline.analyses.monitoring.records import Check, Drift
from cutline.analyses.monitoring.two_sample_tests import Sizes
from cutline.analyses.stability.compute import distribution, measure_stability
from cutline.analyses.verdict.advice import compared_as_advised
from cutline.core.arrays import ratio
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, tidy
from cutline.core.judging import judge
from cutline.core.parsing import printable
from cutline.core.policy import Policy, measure_policy
from cutline.core.rows import Origin
from cutline.core.rule import CutoffRule
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring


def run_checks(source: Source, baseline: Evaluation, current: Evaluation | None, settings: Settings) -> Fields:
    """The fields of a `Monitoring`. `current` is the evaluation of the new rows, if they have outcomes."""
    alpha, tally = 1 - settings.confidence, source.tally(settings.score[0])
    scored = _sizes((baseline.origin, baseline.rows + baseline.unlabelled), (source.origin, tally.total("rows")))
    drift, event_rates, order = {}, [], ["approval_rate", "bad_rate", *map(str, settings.bounds), "profit"]
    tests: list[tuple[str | None, two_sample_tests.Test]] = []
    for name in settings.score:
        before, policy = baseline.models[name].distribution, baseline.models[name].policy
        if before is None:
            raise InputError("The baseline has no score distribution. Save it again from the data.")
        now = distribution(source.tally(name), source.origin.unscored.get(name, 0), before.edges)
        drift[name] = Drift(policy.cutoff if policy else None, before, measure_stability(before, now, alpha))
        tests.append((name, two_sample_tests.distribution(drift[name].stability)))
        at_cutoff: list[two_sample_tests.Test] = []
        of_scores: list[two_sample_tests.Test] = []
        if policy:
            frozen = current.policies[name] if current else _unlabelled(source, name, policy, settings)
            at_cutoff += _on_decisions(policy, frozen, scored, settings)
        if current:
            labelled = _sizes((baseline.origin, baseline.rows), (source.origin, current.rows))
            common = on_common_range(baseline, current, name)
            unlike = common is None and baseline.selected != current.selected
            found_on = common or (Figures.of(baseline, name), Figures.of(current, name))
            sizes = labelled.times(found_on[0].rows / baseline.rows, found_on[1].rows / current.rows)
            event_rate, *of_scores = (replace(test, unlike=unlike) for test in _of_scores(*found_on, sizes))
            at_cutoff += _on_outcomes(baseline, current, name, labelled, clean=bool(common)) if policy else ()
            event_rates.append((common is None, event_rate))
        tests += [(name, test) for test in (*sorted(at_cutoff, key=lambda test: order.index(test.name)), *of_scores)]
    if event_rates:
        tests.insert(0, (None, min(event_rates, key=itemgetter(0))[1]))
    if current and not baseline.selected and current.selected == ("risky",):
        tests = [(name, _despite_selection(test)) for name, test in tests]
    found = [_check(test, name, len(tests), settings, current) for name, test in tests]
    return {
        "verdict": printable(wording.verdict(tuple(found), None if current else settings.outcome)),
        "alarm": any(check.alarm for check in found),
        "rows": tidy(tally.whole.rows),
        "unlabelled": current.unlabelled if current else 0,
        "events": current.events if current else None,
        "origin": source.origin,
        "engine": source.engine,
        "fingerprint": current.fingerprint if current else source.fingerprint(),
        "baseline_rows": baseline.rows,
        "baseline_fingerprint": baseline.fingerprint,
        "baseline_prevalence": baseline.settings.prevalence,
        "unmonitored": None if compared_as_advised(baseline) else baseline.decision,
        "checks": tuple(found),
        "drift": drift,
    }


def _sizes(*samples: tuple[Origin, float]) -> Sizes:
    ids = [origin.clusters.ids if origin.clusters and origin.clusters.repeat else 0 for origin, _ in samples]
    before, after = (own or rows for own, (_, rows) in zip(ids, samples, strict=True))
    return Sizes(before, after, any(ids))


def _unlabelled(source: Source, name: str, baseline: Policy, settings: Settings) -> Policy:
    tally = source.tally(name)
    rule = CutoffRule(name, tally.direction, baseline.cutoff, capacity=settings.capacity)
    table = judge(source, rule, settings, rule).table
    return measure_policy(table, baseline.cutoff, Settings(confidence=tally.confidence(settings.confidence)))


def _on_decisions(before: Policy, after: Policy, scored: Sizes, settings: Settings) -> Iterator[two_sample_tests.Test]:
    yield two_sample_tests.rate("approval_rate", before.approval_rate, after.approval_rate, scored, sides=2)
    for limit in settings.bounds:
        if not limit.metric.needs_outcomes:
            yield two_sample_tests.limit(limit, before, after, scored, after.scored / before.scored)


def _on_outcomes(
    baseline: Evaluation, current: Evaluation, name: str, sizes: Sizes, *, clean: bool
) -> Iterator[two_sample_tests.Test]:
    """The tests at the cutoff. With `clean`, selection hid outcomes only beyond some score."""
    before, after, settings = baseline.policies[name], current.policies[name], current.settings
    sides = {*baseline.selected, *current.selected}
    growth = labelled_growth(before, after, sides)
    passed = sizes.times(*((policy.fn + policy.tn) / policy.total for policy in (before, after)))
    tests = [two_sample_tests.rate("bad_rate", before.bad_rate, after.bad_rate, passed, sides=1)]
    limits = [limit for limit in settings.bounds if limit.metric.needs_outcomes]
    tests += [two_sample_tests.limit(limit, before, after, sizes, growth) for limit in limits]
    tests += [two_sample_tests.profit(before, after, sizes, growth)] if settings.payoff else []
    alike = set()
    if clean and sides == {"risky"}:  # what depends on the passed rows alone
        of_passed = ("bad_rate", "npv", "bad_rate_by_amount", "loss_rate")
        alike = {"bad_rate", *(str(limit) for limit in limits if limit.metric.name in of_passed)}
        alike |= {"profit"} if settings.payoff and not (settings.payoff.tp or settings.payoff.fp) else set()
    elif clean and sides == {"safe"}:
        alike = {str(limit) for limit in limits if limit.metric.name in ("precision", "flagged_per_event")}
        alike |= {"profit"} if settings.payoff and not (settings.payoff.fn or settings.payoff.tn) else set()
    for test in tests:
        yield test if baseline.selected == current.selected or test.name in alike else replace(test, unlike=True)


def labelled_growth(before: Policy, after: Policy, sides: set[str]) -> float:
    """By what a total that needs outcomes grows from one table to another, given the `sides` that selection hides."""
    if len(sides) != 1:
        return after.total / before.total
    shares = [_share_labelled(policy, passed="risky" in sides) for policy in (before, after)]
    return float(ratio(after.scored * shares[1], before.scored * shares[0]))  # it hid the flagged rows, or the passed


def _share_labelled(policy: Policy, *, passed: bool) -> float:
    known, blank = (
        (policy.fn + policy.tn, policy.unlabelled_passed)
        if passed
        else (policy.tp + policy.fp, policy.unlabelled_flagged)
    )
    return known / (known + blank) if blank else 1.0


def _of_scores(before: Figures, after: Figures, sizes: Sizes) -> Iterator[two_sample_tests.Test]:
    """The event rate first."""
    yield two_sample_tests.rate("event_rate", before.event_rate, after.event_rate, sizes, sides=1)
    rarer = min(before.events, before.rows - before.events), min(after.events, after.rows - after.events)
    yield two_sample_tests.ranking(
        before.roc_auc, after.roc_auc, sizes.times(rarer[0] / before.rows, rarer[1] / after.rows)
    )
    if before.calibration and after.calibration:
        level, slope = two_sample_tests.calibration(before.calibration, after.calibration)
        if not rarer[1]:  # one class fits no intercept, so its rate is set against the one that the scores imply
            growth = float(ratio(float(after.calibration.predicted), float(before.calibration.predicted)))
            level = two_sample_tests.rate(
                "observed", two_sample_tests.scaled(before.event_rate, growth), after.event_rate, sizes, 2
            )
        yield from (level, slope)


def _despite_selection(test: two_sample_tests.Test) -> two_sample_tests.Test:
    """To decline the risky can only lower the rate of events among the rest, so a rise in it still counts."""
    of_events = test.name.startswith(("event_rate", "bad_rate", "calibration", "observed"))
    return replace(test, unlike=False) if of_events and float(test.after) > float(test.before) else test


def _check(
    test: two_sample_tests.Test, model: str | None, tests: int, settings: Settings, current: Evaluation | None
) -> Check:
    if test.unlike:
        test = replace(test, after=Estimate(None, reason=wording.UNLIKE), p_value=None)
    allowance = two_sample_tests.allowance(
        test, 1 - settings.confidence, tests, len(settings.score), outcomes=bool(current)
    )
    alarm = bool(test.matters and test.p_value is not None and test.p_value < allowance)
    message = wording.describe(test, model, settings, current.models[model].calibration if current and model else None)
    return Check(model, test.name, test.before, test.after, test.p_value, alarm, printable(message))


def _methods(result: Monitoring) -> dict[str, str]:
    methods = dict(wording.METHODS)
    if result.current and result.current.selected:
        methods["unlabelled"] = wording.COMMON_RANGE
    if result.engine:
        unlabelled = f"{describe_run(result.engine)} The counts in the baseline's bins and at its cutoffs are exact."
        methods["engine"] = result.current.methods["engine"] if result.current else unlabelled
    return methods


MONITORING = Analysis("monitoring", findings=wording.finding, methods=_methods)
