"""A monitoring run in the terminal."""

from cutline.core import figures
from cutline.core.limit import Limit
from cutline.core.settings import Settings
from cutline.findings.words import the_limit, the_rule, words_for
from cutline.results.monitoring import Check, MonitorResult
from cutline.views import summary, tables
from cutline.views.columns import Columns
from cutline.views.text import Page

_FIGURES = {"distribution": "psi", "ranking": "roc_auc", "calibration": "intercept"}
_NAMES = {
    "observed": "event rate, for these scores",
    "distribution": "score shift (PSI)",
    "calibration": "calibration intercept",
    "slope": "calibration slope",
}


def check_line(check: Check, settings: Settings) -> list[str]:
    """A check's name, its figure then and now, and its status."""
    columns, key = Columns(settings), _FIGURES.get(check.check, check.check)
    name = _NAMES.get(check.check, columns.heading(key))
    tested = check.p_value is not None or check.baseline.value == check.current.value
    status, total = "ok" if tested else "untested", key == "profit"
    if check.check in settings.limits:
        limit = Limit.parse(check.check, settings.beta)
        name, key, total = the_limit(settings, limit), limit.metric.name, limit.metric.total
        status = status if limit.allows(float(check.current)) else "missed"
    name, status = name + ", on as many rows" * total, "ALARM" if check.alarm else status
    return [
        name,
        "" if key == "psi" else columns.text(key, check.baseline),
        columns.text(key, check.current, interval=True),
        status,
    ]


def the_rows(result: MonitorResult) -> str:
    events = ""
    if result.events is not None:
        events = (
            f" with {figures.count(result.events)} {words_for(result.settings).events} "
            f"({result.settings.outcome} = {result.origin.event})"
        )
    return (
        f"{figures.count(result.rows)} new rows{events}, against a baseline of {figures.count(result.baseline_rows)}."
    )


def summarise(result: MonitorResult, *, detail: bool = False, width: int = 80, colour: bool = False) -> str:
    settings = result.settings
    page = Page(settings, width, colour)
    page.say(result.verdict, "bold red" if result.alarm else "bold")
    page.say(the_rows(result))
    for name, drift in result.drift.items():
        title = f"{name}, frozen: {the_rule(settings, name, drift.cutoff)}" if name in settings.cutoff else name
        lines = [check_line(check, settings) for check in result.checks if check.model in (None, name)]
        page.grid(title, ["", "baseline", "now", ""], lines, left=(0, 3))
        if detail:
            page.table(
                "",
                (row for row in tables.stability(result) if row["model"] == name),
                "scores baseline_share current_share",
            )
    page.findings(result.findings, advice=detail)
    if result.current:
        summary.groups(page, result.current, list(result.drift)[: None if detail else 1], detail=detail)
    for text in result.methods.values() if detail else ():
        page.say(text)
    return str(page)
