"""How often each reason is given."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.reasons.records import Reasons
from cutline.core import formatting
from cutline.core.parsing import quoted
from cutline.render.columns import COUNT, NUMBER, PERCENT, TEXT
from cutline.render.section import Grid, Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_NOTE = "These reasons explain the score, and show no cause. Whether they meet a legal duty is not judged here."


@table(
    "contributions, and a rule of their model that flags some rows",
    reason=TEXT,
    columns=TEXT,
    reference=NUMBER.headed("mean contribution"),
    first=COUNT.headed("comes first"),
    first_share=PERCENT.headed("share"),
    given=COUNT.headed("among the four"),
    given_share=PERCENT.headed("share"),
)
def reasons(result: Evaluation) -> Rows:
    """For each reason, the flagged cases for which it comes first, and those that have it among their four."""
    saved = result.reasons
    if not (saved and saved.flagged):
        return
    for count in saved.counts:
        means = [saved.reference[name] for name in count.columns if name in saved.reference]
        yield {
            "model": saved.model,
            "reason": count.reason,
            "columns": ", ".join(count.columns),
            "reference": sum(means) if means else None,
            "first": count.first,
            "first_share": count.first / saved.flagged,
            "given": count.given,
            "given_share": count.given / saved.flagged,
        }


def _lead(view: View, saved: Reasons) -> str:
    verb = view.words.flagging
    if saved.option is None:
        return "With a cutoff, a payoff or a metric to maximize, its rule would give reasons."
    if not saved.flagged:
        return f"The rule {saved.option} {verb.does} none of these rows."
    most = saved.counts[0]
    if not most.first:
        return f"No case that {saved.option} {verb.does} is worse than the reference values on any of them."
    return (
        f"Under {saved.option}, the commonest first reason is {quoted(most.reason, 200)}, for "
        f"{formatting.percent(most.first / saved.flagged)} of those {verb.done}."
    )


def _how_often(view: View, result: Evaluation) -> list[Grid]:
    rows = [row for row in reasons.rows(result) if row["given"]]
    if result.settings.prevalence:  # then the counts are not those of the rows
        shares = reasons.typed(first_share=PERCENT.headed("comes first"), given_share=PERCENT.headed("among the four"))
        note = "Shares are restated for the prevalence."
        return view.grid(shares, ["reason", "first_share", "given_share"], rows=rows, note=note)
    note = f"Counts are weighted by {result.settings.weight}." if result.settings.weight else ""
    return view.grid(reasons, ["reason", "first", "first_share", "given", "given_share"], rows=rows, note=note)


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (saved := result.reasons):
        return
    scale = "the log-odds of " if saved.additivity.scale == "log_odds" else ""
    adding_up = f"The contributions add up to {scale}{saved.model}."
    lead = _lead(view, saved)
    if result.chosen and result.chosen.model not in (None, saved.model):
        lead = f"The recommended rule is {result.chosen.model}'s, and gives no reasons. {lead}"
    if grids := _how_often(view, result):
        yield Section("Reasons", f"{lead} {adding_up}", grids=grids, note=_NOTE, summary=[lead])
    else:
        yield Section("Reasons", f"{adding_up} {lead}", summary=[f"{adding_up} {lead}"])


PRESENTATION = Presentation(sections=(_section,), tables=(reasons,))
