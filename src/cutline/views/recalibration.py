"""A recalibration in the terminal."""

from cutline.core import figures
from cutline.core.settings import Settings
from cutline.results.recalibration import RecalibrationResult
from cutline.views.text import Page


def summarise(result: RecalibrationResult, *, width: int = 80, colour: bool = False) -> str:
    page = Page(Settings(), width, colour)
    page.say(f"{_worth(result)} {_the_map(result)}".strip(), "bold")
    if result.rows:
        dropped = f", leaving out {figures.count(result.dropped)} with a missing value" if result.dropped else ""
        page.say(f"Fitted on {figures.count(result.rows)} rows with {figures.count(result.events)} events{dropped}.")
    lines = [
        [
            "profit from break-even" if change.figure == "profit" else page.columns.heading(change.figure),
            page.columns.text(change.figure, change.before),
            page.columns.text(change.figure, change.after),
            page.columns.text(change.figure, change.improvement, interval=True),
        ]
        for change in result.changes
    ]
    if lines:
        page.grid("On rows that the map was not fitted on (5 folds)", ["", "before", "after", "improvement"], lines)
    elif result.rows:
        page.say("There are too few rows to judge the map on rows that it was not fitted on.")
    return str(page)


def _worth(result: RecalibrationResult) -> str:
    gain = result.changes[0].improvement if result.changes else None
    if gain is None or gain.value is None:
        return ""
    if gain.interval[0] > 0:
        return f"Recalibration improves {result.score}."
    if gain.interval[1] < 0:
        return f"Recalibration makes {result.score} worse."
    return f"Recalibration is not shown to improve {result.score}."


def _the_map(result: RecalibrationResult) -> str:
    found, name = result.map, result.score
    if found.intercept is None or found.slope is None:
        levels = sorted({probability for _, probability in found.points})
        return (
            f"The isotonic map takes {name} to {len(levels)} levels from {figures.percent(levels[0])} to "
            f"{figures.percent(levels[-1])}."
        )
    slope = -found.slope if found.higher_is_safer else found.slope
    term = f"the log-odds of {name}" if found.probability_range else name
    line = (
        f"{figures.significant(found.intercept, 4)} {'-' if slope < 0 else '+'} "
        f"{figures.significant(abs(slope), 4)} x {term}"
    )
    return f"The {result.method.replace('_', '-')} map sets the log-odds of the event to {line}."
