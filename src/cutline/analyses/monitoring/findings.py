"""The words of a monitoring run: what each check saw, the verdict, and the findings that are not alarms."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.calibration.compute import Calibration
from cutline.analyses.monitoring.records import Check
from cutline.analyses.monitoring.two_sample_tests import Test
from cutline.analyses.sample.compute import ENOUGH_EVENTS, one_class, rows_dropped
from cutline.core import formatting
from cutline.core.finding import SEVERITIES, Claim, Finding, Findings, Messages
from cutline.core.limit import Limit
from cutline.core.metric import UNSEEN
from cutline.core.parsing import quoted
from cutline.core.sentences import Rank, Sentence, verdict_of
from cutline.core.settings import Settings
from cutline.core.words import amount, the_limit, the_rule, the_score, words_for

if TYPE_CHECKING:
    from cutline.result import Monitoring


finding = Findings([one_class, rows_dropped])
NO_OUTCOME = "(none)"
"""The name of the outcome column, where the user says that there is none."""
UNLIKE = "the baseline and the new rows have outcomes for unlike cases"
_ON_A_NEW_CHOICE = {"limit_within_noise", "limits_cost_more_than_baseline", "limit_kept_by_count_only", "weak_slice"}
"""Findings on the rule that the new rows would choose, which is not the one that is monitored."""
COMMON_RANGE = (
    "Approval rate and stability count every scored row. Where a range of scores has too few outcomes on either side, "
    "the event rate, ranking and calibration are compared on the scores that both sides have outcomes for."
)


def describe(test: Test, model: str | None, settings: Settings, now: Calibration | None) -> str:
    words, old, new = words_for(settings), test.before.value, test.after.value

    def moved(style: formatting.Style) -> str:
        if old is None or new is None:
            return f"cannot be compared, as {test.after.reason or test.before.reason}"
        if style(old) == style(new):
            return f"stayed at {style(new)}"
        return f"{'rose' if new > old else 'fell'} from {style(old)} to {style(new)}"

    def short(value: float | None) -> str:
        return formatting.decimal(value) if abs((old or 0) - (new or 0)) < 0.05 else f"{value:.2f}"

    if test.group:
        return _of_part(test, model, settings)
    if test.name in ("calibration", "observed") and now and not test.unlike:
        return (
            f"{formatting.percent(now.observed.value)} {words.were_events} where {model} expected "
            f"{formatting.percent(now.predicted.value)}."
        )
    if test.name in ("calibration", "observed", "profit") and (old is None or new is None):
        return f"The {'profit' if test.name == 'profit' else 'calibration'} of {model} {moved(short)}."
    if test.name == "profit":
        return (
            f"{model} earned {formatting.money(new)}, where the baseline would earn {formatting.money(old)} on "
            "as many rows."
        )
    said = {
        "distribution": (
            f"The scores of {model} have a stability index of {formatting.decimal(new)} against the baseline"
        ),
        "tail": f"Within their riskiest bin, the scores of {model} have a stability index of {formatting.decimal(new)}",
        "approval_rate": f"The {words.pass_rate} of {model} {moved(formatting.percent)}",
        "event_rate": f"The share of {words.events} {moved(formatting.percent)}",
        "bad_rate": f"The {words.bad_rate} of {model} {moved(formatting.percent)}",
        "ranking": f"The AUC of {model} {moved(short)}",
        "slope": f"The calibration slope of {model} {moved(short)}",
    }
    if test.name in said:
        return said[test.name] + "."
    limit = Limit.parse(test.name, settings.beta)
    return f"Against the limit ({the_limit(settings, limit)}), {model} {moved(formatting.style_of(limit.metric))}."


def _of_part(test: Test, model: str | None, settings: Settings) -> str:
    old, new = test.before.value, test.after.value
    if test.name == "group_ranking":
        against = "in the other groups" if test.new_group else "in the baseline"
        now, then = formatting.decimal(new), formatting.decimal(old)
        return f"In {test.group}, the AUC of {model} is {now}, against {then} {against}."
    if test.name.endswith("_risk"):
        source = "the baseline as a whole" if test.new_group else "its baseline"
        return (
            f"In {test.group}, {formatting.percent(new)} {words_for(settings).were_events}, where {source} implies "
            f"{formatting.percent(old)}."
        )
    scores = "the riskiest scores" if test.name == "period_tail" else "the scores"
    index = formatting.decimal(new)
    return f"In {test.group}, {scores} of {model} have a stability index of {index} against the baseline."


def verdict(checks: tuple[Check, ...], in_use: str, unknown: Settings | None, causes: Sequence[Sentence] = ()) -> str:
    """`unknown` holds the settings, if the outcome column is absent or empty. `causes` explain an alarm."""
    alarms = [check for check in checks if check.alarm]
    opening = ("Alarm" if alarms else "No alarm") + (" on the scores alone" if unknown else "")
    scope = [Sentence(text, Rank.PROOF) for text in _not_checked(checks, unknown)]
    if not alarms:
        noise = "noise and open cases" if any(check.undecided for check in checks) else "noise"
        calm = f"{opening}: nothing is worse than the baseline by enough to matter and by more than {noise}."
        return verdict_of([Sentence(calm, Rank.ACTION), *scope])
    alarms.sort(key=lambda check: check.model not in (None, in_use))
    models = list(dict.fromkeys(check.model for check in alarms if check.model))
    own = {check.check: check for check in alarms[::-1] if check.model in (None, *models[:1])}
    order = [
        "calibration" if "calibration" in own else "observed" if "observed" in own else "event_rate",
        "ranking",
        "approval_rate",
        "distribution",
        "tail",
        "slope",
    ]
    lead = [own[name] for name in dict.fromkeys([*order, *reversed(own)]) if name in own and name != "profit"][:2]
    said = [check.message for check in lead]
    if profit := own.get("profit"):
        lost = formatting.money(float(profit.baseline) - float(profit.current))
        said.insert(1, f"{profit.model} earned {lost} less than the baseline would on as many rows.")
    first, *rest = said
    more = f"There are alarms for {formatting.series(models[1:])} too." if models[1:] else ""
    effects = [Sentence(text, Rank.EFFECT) for text in rest]
    alarm = Sentence(f"{opening}: {first}", Rank.ACTION)
    return verdict_of([alarm, *effects, Sentence(more, Rank.PROOF), *scope, *causes])


def _not_checked(checks: tuple[Check, ...], unknown: Settings | None) -> Iterator[str]:
    if unknown:
        where = "" if unknown.outcome == NO_OUTCOME else f" in a column {quoted(unknown.outcome)}"
        yield f"There are no outcomes yet{where}, so risk, ranking and profit were not checked."
    if untested := sum(check.current.reason in (UNLIKE, UNSEEN) for check in checks):
        yield f"For want of outcomes, {formatting.plural(untested, 'check')} could not be made."
    if undecided := sum(check.undecided for check in checks):
        yield f"Cases still open leave {formatting.plural(undecided, 'check')} undecided."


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
            found = formatting.with_span(check.current, formatting.style_of(limit.metric))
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
                f"{amount(model.best.honest_profit)}, "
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


METHODS = {
    "alarms": "An alarm needs a change for the worse, or away from what was predicted, beyond the noise of both "
    "samples, with all checks sharing one allowance for false alarms. It must also be large enough to matter: 5% in "
    "the odds, 0.01 in AUC, 0.05 in slope, 1% of profit, or a stability index of 0.1.",
    "stability": "The stability index uses the baseline's deciles, with open ends and a bin for missing scores. The "
    "riskiest of those bins is parted again at the baseline's saved cutoffs, and has an index of its own.",
}
