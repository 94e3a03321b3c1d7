"""The checks of a monitoring run, and the stability of its scores."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.calibration.charts import calibration
from cutline.analyses.monitoring import charts
from cutline.analyses.monitoring.findings import UNLIKE
from cutline.analyses.monitoring.records import Check
from cutline.analyses.sample.present import findings, the_ids, the_picking, the_reading
from cutline.analyses.vintages.present import the_vintages
from cutline.core import formatting
from cutline.core.limit import Limit
from cutline.core.metric import UNSEEN
from cutline.core.words import the_limit, the_rule, words_for
from cutline.render.columns import DECIMAL, NUMBER, P_VALUE, PERCENT, TEXT
from cutline.render.section import BLIND_SPOTS, Cell, Grid, Line, Opening, Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Monitoring


@table(check=TEXT, baseline=NUMBER, current=NUMBER, p_value=P_VALUE, alarm=TEXT, message=TEXT)
def checks(result: Monitoring) -> Rows:
    """Each monitoring check: the figure in the baseline and now, and whether it is an alarm."""
    return (dict(vars(check)) for check in result.checks)


def _the_rows(result: Monitoring) -> str:
    events = ""
    if result.events is not None:
        events = (
            f" with {formatting.count(result.events)} {words_for(result.settings).events} "
            f"({result.settings.outcome_in_words(result.origin.event)})"
        )
    events += f", and {formatting.count(result.unlabelled)} with no outcome" * bool(result.unlabelled)
    return (
        f"{formatting.count(result.rows)} new rows{events}, against a baseline of "
        f"{formatting.count(result.baseline_rows)}."
    )


@table(scores=TEXT, baseline_share=PERCENT, current_share=PERCENT)
def stability(result: Monitoring) -> Rows:
    """The share of rows in each of the baseline's score bins, then and now."""
    return charts.bin_shares(result)


_FIGURES = {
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
    if check.check in settings.limits:
        limit = Limit.parse(check.check, settings.beta)
        name, key, total = the_limit(settings, limit), limit.metric.name, limit.metric.total
        status = status if check.current.value is None or limit.allows(float(check.current)) else "missed"
    else:
        name, key, total = view.heading(check.check, figure), check.check, check.check == "profit"
    return Line(
        [
            Cell(f"{name}, on as many rows" if total else name),
            Cell("") if key == "distribution" else view.cell(key, check.baseline, figure),
            view.cell(key, check.current, figure, interval=True),
            Cell("ALARM", tone="bad") if check.alarm else Cell(status),
        ]
    )


def _checks(view: View, result: Monitoring, model: str) -> Grid:
    own = [check for check in result.checks if check.model in (None, model)]
    alarms = sum(check.alarm for check in own)
    frozen = f"The cutoff is frozen: {the_rule(view.settings, model, result.drift[model].cutoff)}."
    return Grid(
        title=f"{view.labels[model]}: {formatting.plural(alarms, 'alarm') if alarms else 'no alarm'}",
        headings=["check", "baseline", "now", "status"],
        worded=[True, False, False, True],
        lines=[_line(view, check) for check in own],
        note=frozen if model in view.settings.cutoff else "",
        folded=model != view.lead,
    )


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
        grids=[_checks(view, result, name) for name in view.foremost(len(view.models))],
    )


def _remarks(view: View, result: Monitoring) -> Iterator[Remark]:
    yield Remark("What was compared", _the_rows(result))
    yield Remark("What was compared", the_picking(result.settings.where, result.origin.left_out))
    yield Remark("What was compared", the_vintages(result.current) if result.current else "")
    yield Remark("What was compared", the_reading(result.origin.encoding))
    yield Remark("What was compared", the_ids(result.origin.clusters))
    unseen = (
        "Outcomes that have yet to show make recent cases look safer than they are."
        if result.current
        else "Without outcomes, nothing shows whether the scores still rank, or what the decisions earn."
    )
    yield Remark(BLIND_SPOTS, f"{unseen} Ranges are {result.settings.level} intervals.", essential=False)


def _section(view: View, result: Monitoring) -> Iterator[Section]:
    found, name = result.drift[view.lead].stability, view.labels[view.lead]
    lead = (
        f"The scores of {name} {'have shifted' if found.shifted else 'show no notable shift'}: their stability index "
        f"is {formatting.decimal(found.psi)}, where noise alone would reach {formatting.decimal(found.critical_value)}."
    )
    undrawn = view.foremost(3)[0 if _risk_is_off(view, result) else 1 :][:2]
    drawings = [drawing for other in undrawn for drawing in view.about(other).draw(charts.stability)]
    grids = view.grid_each(stability, list(stability.columns), "Score bins of", folded=True)
    yield Section("Stability", lead, drawings, grids)


PRESENTATION = Presentation(
    opening=_opening,
    sections=(_section,),
    tables=(checks, stability, findings),
    charts=(charts.stability,),
    remarks=_remarks,
)
