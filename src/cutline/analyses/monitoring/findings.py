"""The findings of a monitoring run that are not alarms."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.monitoring.wording import UNLIKE
from cutline.analyses.sample.compute import ENOUGH_EVENTS, one_class, rows_dropped
from cutline.core import formatting
from cutline.core.finding import SEVERITIES, Claim, Finding, Findings, Messages
from cutline.core.parsing import quoted
from cutline.core.words import amount, the_figure, the_limit, the_rule, the_score

if TYPE_CHECKING:
    from cutline.result import Monitoring


finding = Findings([one_class, rows_dropped])
_ON_A_NEW_CHOICE = {"limit_within_noise", "limits_cost_more_than_baseline", "limit_kept_by_count_only", "weak_slice"}
"""Findings on the rule that the new rows would choose, which is not the one that is monitored."""


@finding("info", "Find out why those scores appeared or vanished.")
def stability_bin_empty(result: Monitoring) -> Messages:
    """A bin of the stability index has rows on one side only, so half a row was added to every bin."""
    for name, drift in result.drift.items():
        if empty := drift.stability.empty_bins:
            bins = formatting.series(map(quoted, empty))
            yield f"For {name}, one side is empty at {bins}, so half a row was added to every bin."


@finding("warning", "Gather more rows before relying on the absence of an alarm.")
def too_few_to_monitor(result: Monitoring) -> Messages:
    """The new rows hold under 50 events or, without outcomes, number under 200."""
    if not result.alarm and (result.rows < 200 if result.events is None else 0 < result.events < ENOUGH_EVENTS):
        few = (
            formatting.plural(result.rows, "row")
            if result.events is None
            else formatting.plural(result.events, "event")
        )
        yield f"With only {few}, even a large change could pass unnoticed."


@finding("warning", "Move the cutoff, or revisit the limit.")
def limit_not_met(result: Monitoring) -> Messages:
    """The frozen cutoff misses a limit, though by no more than the baseline did, or noise or open cases explain."""
    limits = {str(limit): limit for limit in result.settings.bounds}
    for check in result.checks:
        limit = limits.get(check.check)
        if limit and not check.alarm and check.current.value is not None and not limit.allows(check.current.value):
            found = the_figure(result.settings, limit.metric, check.current)
            rows = f"{formatting.count(result.rows)} rows against {formatting.count(result.baseline_rows)}"
            scaled = f" once the size of the file is allowed for: {rows}" if limit.metric.total else ""
            why = f"without being surely worse than the baseline{scaled}"
            if check.undecided:
                why = "though the cases still open could explain its change from the baseline"
            message = f"{check.model} misses the limit ({the_limit(result.settings, limit)}) at {found}, {why}."
            yield Claim(message, check.model)


@finding("warning", "Recalibrate: see cutline recalibrate.")
def miscalibrated_as_before(result: Monitoring) -> Messages:
    """The probabilities are off, but not surely more than in the baseline."""
    alarmed = {
        check.model
        for check in result.checks
        if (check.alarm or check.undecided) and check.check in ("calibration", "observed", "slope")
    }
    for name, model in result.current.models.items() if result.current else ():
        if name not in alarmed and model.risk_levels and model.risk_levels.conclusion.miscalibrated:
            yield Claim(f"{name}, not surely worse than in the baseline: {model.risk_levels.conclusion.message}", name)


@finding("info", "Evaluate the new rows and consider moving the cutoff.")
def cutoff_outdated(result: Monitoring) -> Messages:
    """Another cutoff would now earn surely more than the frozen one."""
    for name, model in result.current.models.items() if result.current else ():
        told = any(step.gain and step.model == name for step in result.next_steps)
        sound = result.events not in (0, result.rows) and not (told or any(c.undecided for c in result.checks))
        frozen = model.policy if model.at_cutoffs and sound else None
        if model.best and frozen and float(frozen.profit) < model.best.honest_profit.interval[0]:
            yield (
                f"To {the_rule(result.settings, name, model.best.cutoff, model.cutoff_digits)} should now earn "
                f"{amount(result.settings, model.best.honest_profit)}, "
                f"against {formatting.money(frozen.profit.value)} at the frozen "
                f"{the_score(result.settings, name, frozen.cutoff)}."
            )


@finding("warning", "Take as the baseline a period whose rows were selected as these are.")
def outcomes_unlike_baseline(result: Monitoring) -> Messages:
    """Selection hides the outcomes of different rows than in the baseline, so some checks could not be made."""
    if untested := [check for check in result.checks if check.current.reason == UNLIKE]:
        models = formatting.series(dict.fromkeys(check.model for check in untested if check.model))
        yield f"{formatting.plural(len(untested), 'check')} of {models} could not be made, as {UNLIKE}."


@finding("warning", "Check that the file is the new one. If the baseline set where, give the new rows their own.")
def same_rows_as_baseline(result: Monitoring) -> Messages:
    """The new rows have the baseline's fingerprint."""
    if result.fingerprint == result.baseline_fingerprint:
        yield "These are the baseline's own rows, so they say nothing of what has happened since."


@finding("info", "Run again once the outcomes are known.")
def groups_need_outcomes(result: Monitoring) -> Messages:
    """Groups or grades were asked for, but there are no outcomes to judge them by."""
    settings = result.settings
    if not result.current and (columns := [name for name in (*settings.by, settings.grade) if name]):
        yield f"Without outcomes, nothing is shown by {formatting.series(columns)}."


@finding("warning", "If they were sampled like the baseline's, give their own prevalence.")
def prevalence_not_carried(result: Monitoring) -> Messages:
    """The baseline was restated for a prevalence, and the new rows are taken as they are."""
    if result.baseline_prevalence and not result.settings.prevalence:
        yield (
            f"The baseline was restated for a prevalence of {formatting.percent(result.baseline_prevalence)}; the "
            "new rows are taken as the population."
        )


@finding("warning", "Wait for outcomes to mature, or judge every case at one age with maturity (--maturity).")
def outcomes_still_open(result: Monitoring) -> Messages:
    """The rows with an outcome differ from the baseline, by no more than the cases still open could explain."""
    if undecided := [check for check in result.checks if check.undecided]:
        share = formatting.percent(result.open_share) if result.open_share else "some"
        yield f"{undecided[0].message} But {share} of the cases are still open, and could explain that."


@finding("warning", 'Add the column, or stop asking for it, as in --by "".')
def column_not_carried(result: Monitoring) -> Messages:
    """The new rows have outcomes, but lack a column of the baseline's groups, grades or dates."""
    if result.absent_columns and result.current:
        columns = formatting.series(map(quoted, result.absent_columns))
        yield f"The new rows lack {columns}, so nothing is checked by that."


def with_warnings(result: Monitoring) -> tuple[Finding, ...]:
    """The run's findings, and every warning about the new rows that it has not put in its own words."""
    own = {each.code for each in result.findings}
    said = own | {"miscalibrated", "limit_broken"} | ({"too_few_events"} if "too_few_to_monitor" in own else set())
    said |= _ON_A_NEW_CHOICE
    others = (
        [f for f in result.current.findings if f.severity != "info" and f.code not in said] if result.current else []
    )
    others = [replace(each, bears_on_decision=each.model in (None, result.lead)) for each in others]
    return tuple(sorted([*result.findings, *others], key=lambda each: SEVERITIES.index(each.severity)))
