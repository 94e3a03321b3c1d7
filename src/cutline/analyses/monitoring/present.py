"""The checks of a monitoring run, and the stability of its scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.calibration.charts import calibration
from cutline.analyses.monitoring import charts
from cutline.analyses.monitoring.records import SHIFTS, Check
from cutline.analyses.monitoring.wording import UNLIKE
from cutline.analyses.sample.present import findings, the_files, the_ids, the_picking, the_reading
from cutline.analyses.stability.compute import ENOUGH_SCORES
from cutline.analyses.vintages.present import the_vintages
from cutline.core import formatting
from cutline.core.limit import Limit
from cutline.core.metric import UNSEEN
from cutline.core.parsing import quoted
from cutline.core.words import amount, the_limit, the_rule, words_for
from cutline.render.columns import DECIMAL, MONEY_GAIN, NUMBER, P_VALUE, PERCENT, TEXT
from cutline.render.section import (
    ASSUMED,
    BLIND_SPOTS,
    Cell,
    Concern,
    Grid,
    Line,
    Opening,
    Presentation,
    Remark,
    Row,
    Rows,
    Section,
    table,
)
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Monitoring


@table(
    check=TEXT,
    baseline=NUMBER,
    current=NUMBER,
    p_value=P_VALUE,
    alarm=TEXT,
    message=TEXT,
    group=TEXT,
    undecided=TEXT,
    action=TEXT,
)
def checks(result: Monitoring) -> Rows:
    """Each monitoring check: the figure in the baseline and now, and whether it is an alarm."""
    return (dict(vars(check)) for check in result.checks)


@table("an alarm", action=TEXT, message=TEXT, command=TEXT, gain=MONEY_GAIN)
def next_steps(result: Monitoring) -> Rows:
    """What the alarms call for: the action, the reason, the command and what it would gain."""
    return (dict(vars(step)) for step in result.next_steps)


@table("a payoff, and outcomes that can be compared with the baseline's", part=TEXT, profit=MONEY_GAIN)
def bridge(result: Monitoring) -> Rows:
    """The change in profit since the baseline, by cause: volume, size, mix of scores, and risk at the same score."""
    return ({"part": part, "profit": profit} for part, profit in (result.bridge.parts if result.bridge else {}).items())


def _the_bridge(result: Monitoring) -> str:
    if (found := result.bridge) is None:
        return ""
    causes = {"volume": "volume", "size": "the size of the amounts", "mix": "the mix of scores"}
    parts = sorted(found.parts.items(), key=lambda part: part[1])
    listed = formatting.series(
        f"{formatting.signed(formatting.money)(profit)} from {causes.get(part, 'risk at the same score')}"
        for part, profit in parts
        if profit
    )
    start, end = amount(result.settings, found.start), formatting.money(found.end)
    return f"The rule earned {start} on the baseline's rows and {end} on these{': ' if listed else ''}{listed}."


def _the_forecast(result: Monitoring) -> str:
    if (found := result.forecast) is None:
        return ""
    words = words_for(result.settings)
    if found.bad_rate.value is None:
        return f"The {words.bad_rate} cannot be estimated before outcomes, as {found.bad_rate.reason}."
    rows = f"{formatting.count(found.passed)} {words.passing.done}{' and still too young' if result.current else ''}"
    said = (
        f"If each score still carries the risk that it did in the baseline, the {words.bad_rate} of the {rows} "
        f"should be {formatting.with_span(found.bad_rate, formatting.percent)}"
    )
    if found.profit.value is not None:
        amounts = "" if found.own_amounts else ", on the baseline's amounts"
        said += f", and the profit {amount(result.settings, found.profit)}{amounts}"
    return f"{said}. Only outcomes can show whether it does."


def _bridge(view: View, result: Monitoring) -> Iterator[Section]:
    if result.bridge:
        note = "The parts add up to the change, whatever their order. They describe these rows, noise included."
        yield Section("Profit bridge", _the_bridge(result), grids=view.grid(bridge, list(bridge.columns)), note=note)


def _the_rows(result: Monitoring) -> str:
    events = ""
    if result.events is not None:
        events = (
            f" with {formatting.count(result.events)} {words_for(result.settings).events} "
            f"({result.settings.outcome_in_words(result.origin.event)})"
        )
    events += f", and {formatting.count(result.unlabelled)} with no outcome" if result.unlabelled else ""
    return (
        f"{formatting.count(result.rows)} new rows{events}, against a baseline of "
        f"{formatting.count(result.baseline_rows)}."
    )


@table(scores=TEXT, baseline_share=PERCENT, current_share=PERCENT)
def stability(result: Monitoring) -> Rows:
    """The share of rows in each of the baseline's score bins, then and now."""
    return charts.bin_shares(result)


@table("date", period=TEXT, psi=DECIMAL.headed("PSI"), tail_psi=DECIMAL.headed("PSI of the riskiest bin"), shifted=TEXT)
def period_stability(result: Monitoring) -> Rows:
    """The stability of each period's scores against the baseline's, overall and within the riskiest bin."""
    for name, drift in result.drift.items():
        for period, found in drift.periods.items():
            tail = drift.period_tails.get(period)
            tested = found.distribution.effective_rows >= ENOUGH_SCORES
            shifted = (found.shifted or bool(tail and tail.shifted)) if tested else None
            yield {"model": name, "period": period, "psi": found.psi, "tail_psi": tail and tail.psi, "shifted": shifted}


@table("a baseline with enough rows in its riskiest bin", scores=TEXT, baseline_share=PERCENT, current_share=PERCENT)
def tail(result: Monitoring) -> Rows:
    """How the rows in the riskiest of the baseline's score bins are spread within it, then and now."""
    for name, drift in result.drift.items():
        if drift.baseline_tail and drift.tail:
            yield from charts.shares(name, drift.baseline_tail, drift.tail.distribution)


_MOST_PARTS = 8
_FIGURES = {
    "tail": DECIMAL.headed("shift in riskiest bin (PSI)"),
    "period_distribution": DECIMAL.headed("PSI"),
    "period_tail": DECIMAL.headed("PSI of riskiest bin"),
    "group_risk": PERCENT.headed("event rate"),
    "grade_risk": PERCENT.headed("event rate"),
    "group_ranking": DECIMAL.headed("AUC"),
    "observed": PERCENT.headed("event rate, for these scores"),
    "distribution": DECIMAL.headed("score shift (PSI)"),
    "ranking": DECIMAL.headed("AUC"),
    "calibration": DECIMAL.headed("calibration intercept"),
    "slope": DECIMAL.headed("calibration slope"),
}


def _line(view: View, check: Check) -> Line:
    """A check's name, its figure then and now, and its status."""
    settings, figure = view.settings, checks.typed(**_FIGURES)
    tested = check.p_value is not None or (
        check.baseline.value == check.current.value and check.current.reason not in (UNLIKE, UNSEEN)
    )
    status = "ok" if tested else "untested"
    if check.undecided:
        status = "undecided"
    if check.check in settings.limits:
        limit = Limit.parse(check.check, settings.beta)
        name, key, total = the_limit(settings, limit), limit.metric.name, limit.metric.total
        status = status if check.current.value is None or limit.allows(float(check.current)) else "missed"
    else:
        name, key, total = view.heading(check.check, figure), check.check, check.check == "profit"
    name = f"{name} in {check.group}" if check.group else name
    gravity = 0 if check.group else 2 if check.check in (*settings.limits, "profit") else 1
    return Line(
        [
            Cell(f"{name}, on as many rows" if total else name),
            Cell("") if key in SHIFTS else view.cell(key, check.baseline, figure),
            view.cell(key, check.current, figure, interval=True),
            Cell("ALARM", tone="bad") if check.alarm else Cell(status),
        ],
        concern=Concern(check.message, gravity) if check.alarm else None,
    )


def _checks(view: View, result: Monitoring, model: str) -> Grid:
    own = [check for check in result.checks if check.model in (None, model)]
    alarms = sum(check.alarm for check in own)
    parts = [check for check in own if check.group]
    worse = sorted((check for check in parts if check.alarm), key=lambda check: check.p_value or 0)
    note = _the_rule(view, result, model)
    if parts:
        hidden = f" The table checks has the other {len(worse) - _MOST_PARTS}." if len(worse) > _MOST_PARTS else ""
        note += (
            f" Groups, grades and periods: {formatting.plural(len(worse), 'alarm') if worse else 'no alarm'} in "
            f"{formatting.plural(len(parts), 'check')}.{hidden}"
        )
    return Grid(
        title=f"{view.labels[model]}: {formatting.plural(alarms, 'alarm') if alarms else 'no alarm'}",
        headings=["check", "baseline", "now", "status"],
        worded=[True, False, False, True],
        lines=[_line(view, check) for check in (*(check for check in own if not check.group), *worse[:_MOST_PARTS])],
        note=note.strip(),
        folded=model != view.lead,
    )


def _the_rule(view: View, result: Monitoring, model: str) -> str:
    drift = result.drift[model]
    if model == result.in_use and drift.instruction:
        return f"The rule in use is {quoted(drift.option)}: {drift.instruction}."
    if model not in view.settings.cutoff:
        return ""
    return f"The cutoff is frozen: {the_rule(view.settings, model, drift.cutoff)}."


def _risk_is_off(view: View, result: Monitoring) -> bool:
    return any(check.alarm for check in result.checks if (check.model, check.check) == (view.lead, "calibration"))


def _opening(view: View, result: Monitoring) -> Opening:
    off = _risk_is_off(view, result)
    return Opening(
        verdict=result.verdict,
        subject="Monitoring",
        about=formatting.plural(result.rows + result.unlabelled, "new row"),
        alarming=result.alarm,
        charts=replace(view, result=result.current).draw(calibration) if off else view.draw(charts.stability),
        grids=[_checks(view, result, name) for name in view.foremost],
        grids_title="Checks",
    )


def _remarks(view: View, result: Monitoring) -> Iterator[Remark]:
    for step in result.next_steps:
        heading = "Next step" if step.model == view.lead else f"Next step for {result.name_of(step.model)}"
        command = f" Run: {step.command}" if step.command else ""
        yield Remark(heading, f"{step.message}{command}", essential=step.model == view.lead)
    yield Remark("Before outcomes", _the_forecast(result))
    yield Remark("Profit since the baseline", _the_bridge(result))
    yield Remark("What was compared", _the_rows(result))
    yield Remark("What was compared", the_files(result.origin.files))
    yield Remark(ASSUMED, the_picking(result.settings.where, result.origin.left_out))
    yield Remark("What was compared", the_vintages(result.current) if result.current else "")
    yield Remark("What was compared", the_reading(result.origin.encoding))
    yield Remark("What was compared", the_ids(result.origin.clusters))
    unseen = (
        "Outcomes that have yet to show make recent cases look safer than they are."
        if result.current
        else "Without outcomes, nothing shows whether the scores still rank, or what the decisions earn."
    )
    yield Remark(BLIND_SPOTS, f"{unseen} Ranges are {result.settings.level} intervals.", essential=False)


def _shift_in(view: View, period: Row) -> Concern | None:
    if not period["shifted"]:
        return None
    psi = max(period["psi"], period["tail_psi"] or 0)
    return Concern(f"The scores of {view.labels[period['model']]} shifted in {period['period']} (PSI {psi:.2f}).", psi)


def _section(view: View, result: Monitoring) -> Iterator[Section]:
    found, name = result.drift[view.lead].stability, view.labels[view.lead]
    lead = (
        f"The scores of {name} {'have shifted' if found.shifted else 'show no notable shift'}: their stability index "
        f"is {formatting.decimal(found.psi)}, where noise alone would reach {formatting.decimal(found.critical_value)}."
    )
    if (riskiest := result.drift[view.lead].tail) and riskiest.shifted:
        lead = (
            f"The riskiest scores of {name} have shifted: within their bin the stability index is "
            f"{formatting.decimal(riskiest.psi)}. Over all the bins it is {formatting.decimal(found.psi)}."
        )
    undrawn = view.foremost[:2] if _risk_is_off(view, result) else view.foremost[1:3]  # the first screen has one chart
    drawings = [drawing for other in undrawn for drawing in view.about(other).draw(charts.stability)]
    grids = view.grid_each(stability, list(stability.columns), "Score bins of", folded=True)
    grids += view.grid_each(tail, list(tail.columns), "Within the riskiest bin of", folded=True)
    periods = [row | {"concern": _shift_in(view, row)} for row in view.rows(period_stability)]
    keys = list(period_stability.columns)
    grids += view.grid_each(period_stability, keys, "Periods against the baseline, for", rows=periods)
    yield Section("Stability", lead, drawings, grids)


PRESENTATION = Presentation(
    opening=_opening,
    sections=(_bridge, _section),
    tables=(checks, next_steps, bridge, stability, tail, period_stability, findings),
    charts=(charts.stability,),
    remarks=_remarks,
)
