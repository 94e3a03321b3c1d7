"""What a result rests on, and its findings as a table."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.pricing.wording import the_loan
from cutline.core import formatting
from cutline.core.clusters import Clusters
from cutline.core.parsing import printable
from cutline.core.rows import Files, LeftOut
from cutline.core.words import formula, the_limits, words_for
from cutline.render.columns import TEXT
from cutline.render.section import ASSUMED, BLIND_SPOTS, Presentation, Remark, Rows, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring


@table(code=TEXT, severity=TEXT, message=TEXT, advice=TEXT, bears_on_decision=TEXT)
def findings(result: Evaluation | Monitoring) -> Rows:
    """Every finding, with its code, severity and advice, its model, and whether it bears on the decision."""
    return (dict(vars(finding)) for finding in result.findings)


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    settings = result.settings
    yield Remark(ASSUMED, _the_events(result))
    yield Remark(ASSUMED, the_files(result.origin.files))
    yield Remark(ASSUMED, the_picking(settings.where, result.origin.left_out))
    yield Remark(ASSUMED, the_reading(result.origin.encoding))
    for name, levels in settings.levels.items():
        order = f"from {levels[0]}, the safest, to {levels[-1]}"
        yield Remark(ASSUMED, f"The levels of {name} run {order}, and count as 1 to {len(levels)}.")
    yield Remark(ASSUMED, _the_payoff(result), essential=bool(settings.payoff))
    if settings.limits:
        yield Remark(ASSUMED, f"Limits: {the_limits(settings)}.")
    yield Remark(ASSUMED, f"Ranges are {settings.level} intervals.")
    yield Remark(ASSUMED, the_ids(result.origin.clusters))
    payoff = " or a wrong payoff" if settings.payoff else ""
    yield Remark(BLIND_SPOTS, f"Intervals cover sampling noise, not a change in the population{payoff}.", False)
    if view.words.counts_passed and result.scored and not result.selected:
        yield Remark(
            BLIND_SPOTS, "The rows cannot speak for applicants who were declined, and so have no outcome.", False
        )


def _the_events(result: Evaluation) -> str:
    rows, events = formatting.count(result.rows), formatting.count(result.events)
    text = f"The event (positive) is {result.event_in_words}: {events} of {rows} rows"
    rate, settings = formatting.percent(result.event_rate.value), result.settings
    if settings.prevalence:
        return f"{text}. Rates and money are restated for a prevalence of {rate}."
    return f"{text}, or {rate} weighted by {settings.weight}." if settings.weight else f"{text} ({rate})."


def the_files(files: Files | None) -> str:
    if files is None:
        return ""
    if files.joined_on is None:
        return f"The rows of {files.count:,} files are stacked."
    lacking = [f"{printable(name)} lacks {rows:,}" for name, rows in files.lacking.items()]
    others = f"{files.matched:,} match, and of the others {formatting.series(lacking)}"
    return f"{files.count:,} files are joined on {files.joined_on}: {others if lacking else 'all rows match'}."


def the_picking(where: str | None, left_out: LeftOut | None) -> str:
    if not (where and left_out):
        return ""
    lacking = f", {formatting.count(left_out.undecided)} of them for want of a value" if left_out.undecided else ""
    others = formatting.plural(left_out.rows, "row") if left_out.rows else "none"
    return f"Only rows where {printable(' '.join(where.split()))} count, which leaves out {others}{lacking}."


def the_reading(encoding: str | None) -> str:
    """What was assumed in reading the rows."""
    return f"The text was read as {encoding}; if labels look wrong, set encoding." if encoding else ""


def the_ids(found: Clusters | None) -> str:
    """Whether the rows were taken as independent."""
    if found is None:
        return "Rows are taken as independent."
    if not found.repeat:
        return f"Rows are taken as independent: no {found.column} repeats."
    ids = formatting.count(found.ids)
    off = "; set id to none if rows are independent" if found.unasked else ""
    if found.column is None:
        return f"Every row occurs {found.copies} times, so the evidence is that of {ids} rows{off}."
    blank = f", each of {formatting.plural(found.blank, 'blank')} counting as one" if found.blank else ""
    return f"Rows with the same {found.column} are taken as related ({ids} distinct{blank}){off}."


def _the_payoff(result: Evaluation) -> str:
    payoff, cells = result.settings.payoff, words_for(result.settings).cells
    if payoff is None:
        return "No payoff was given, so nothing here is priced."
    if payoff.loan:
        return the_loan(result, payoff.loan)
    worth = {label: getattr(payoff, cell) for cell, label in cells.items()}
    told = [f"{formula(v) if isinstance(v, str) else f'{v:+,.10g}'} for {label}" for label, v in worth.items() if v]
    even = f", which breaks even at a risk of {formatting.percent(result.break_even)}" if result.break_even else ""
    return f"The payoff per case is {formatting.series(told) or 'nothing'}{even}."


PRESENTATION = Presentation(tables=(findings,), remarks=_remarks)
