"""The first screen of a monitoring run, and its own part of the evidence."""

from dataclasses import replace

from cutline.core import figures
from cutline.findings.words import the_rule
from cutline.results.monitoring import MonitorResult
from cutline.views import tables
from cutline.views.monitoring import check_line, the_rows
from cutline.views.report.blocks import Cell, Kit, Line, Opening, Part, Table


def opening(kit: Kit, result: MonitorResult) -> Opening:
    settings = result.settings
    frozen = [
        f"The baseline's cutoff is frozen: {the_rule(settings, name, result.drift[name].cutoff)}."
        for name in kit.foremost(1)
        if name in settings.cutoff
    ]
    unseen = (
        "Outcomes that have yet to show make recent cases look safer than they are."
        if result.current
        else "Without outcomes, nothing shows whether the scores still rank, or what the decisions earn."
    )
    remarks = {
        "What was compared": [the_rows(result), *frozen],
        "What the data cannot show": [f"{unseen} Ranges are {100 * settings.confidence:.10g}% intervals."],
    }
    checks = [_checks(kit, result, name) for name in kit.foremost(len(kit.cast.models))]
    pictures = kit.pictures("calibration" if _risk_is_off(kit, result) else "stability")
    return Opening("Monitoring", figures.plural(result.rows, "new row"), (), pictures, checks, remarks)


def _risk_is_off(kit: Kit, result: MonitorResult) -> bool:
    return any(check.alarm for check in result.checks if (check.model, check.check) == (kit.cast.lead, "calibration"))


def _checks(kit: Kit, result: MonitorResult, model: str) -> Table:
    own = [check for check in result.checks if check.model in (None, model)]
    lines = []
    for check in own:
        name, before, now, status = check_line(check, result.settings)
        value, _, interval = now.partition(" (")
        judged = Cell(status.lower(), tone="bad" * check.alarm)
        lines.append(Line([Cell(name), Cell(before), Cell(value, interval.rstrip(")")), judged]))
    alarms = sum(check.alarm for check in own)
    title = f"{kit.cast.labels[model]}: {figures.plural(alarms, 'alarm') if alarms else 'no alarm'}"
    headings, worded = ["check", "baseline", "now", "status"], [True, False, False, True]
    return Table(title, headings, worded, lines, folded=model != kit.cast.lead)


def stability(kit: Kit, result: MonitorResult) -> Part:
    found, name = result.drift[kit.cast.lead].stability, kit.cast.labels[kit.cast.lead]
    said = (
        f"The scores of {name} {'have shifted' if found.shifted else 'show no notable shift'}: their stability index "
        f"is {figures.decimal(found.psi)}, where noise alone would reach {figures.decimal(found.critical_value)}."
    )
    undrawn = kit.foremost(3)[0 if _risk_is_off(kit, result) else 1 :][:2]
    pictures = [picture for other in undrawn for picture in kit.about(other).pictures("stability")]
    shares = kit.tables("Score bins of", tables.stability(result), "scores baseline_share current_share")
    return Part("Stability", said, pictures, [replace(table, folded=True) for table in shares])
