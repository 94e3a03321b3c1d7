"""Promised against delivered, and every option on the holdout."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.holdout.records import Holdout, Promise
from cutline.analyses.holdout.wording import currency_of, label_of, style_of, the_confirmation, the_grounds
from cutline.analyses.options.present import gain_column
from cutline.core import formatting
from cutline.core.metric import PROFIT
from cutline.core.parsing import printable
from cutline.render.columns import MONEY_GAIN, NUMBER, TEXT
from cutline.render.section import ASSUMED, Cell, Grid, Line, Presentation, Remark, Row, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

_NEEDS = "holdout or holdout_where, with 5 rows or more"
_TONES = {"held": "good", "unproven": "wary", "failed": "bad"}


@table(
    _NEEDS,
    **dict.fromkeys(("figure", "role", "over", "limit", "short", "standing"), TEXT),
    promised=NUMBER,
    delivered=NUMBER,
)
def holdout(result: Evaluation) -> Rows:
    """What the decision promised, restated for the holdout's size, against what it delivered there."""
    return (dict(vars(promise)) for promise in (result.holdout.promises if result.holdout else ()))


@table(_NEEDS, name=TEXT.headed("option"), recommended=TEXT, feasible=TEXT.headed("meets limits"), gain=MONEY_GAIN)
def holdout_options(result: Evaluation) -> Rows:
    """Every option, frozen, on the holdout, with its paired gain there over the incumbent."""
    for option in result.options:
        if found := option.holdout:
            row: Row = {"name": option.name, "model": option.model, "recommended": option.name == result.decision}
            row |= {"feasible": found.policy.feasible, "gain": found.gain}
            yield row | cell_columns(found.policy) | dict(found.policy.metrics)


def _is_shown(view: View, promise: Promise) -> bool:
    if promise.role == "context" or promise.figure == "roc_auc":
        rates = ["flag_rate" if name == "flagged" else name for name in view.words.rates]
        rates += [] if view.words.counts_passed else ["value_recall"]
        return promise.promised.value is not None and promise.figure in (*rates, "gain", "profit", "roc_auc")
    if promise.role == "skill":
        return promise.standing in ("unproven", "failed") or not view.settings.payoff
    return promise.standing is not None or (promise.role == "value" and view.settings.objective is not None)


def _promises(view: View, result: Evaluation, found: Holdout) -> list[Grid]:
    def line(promise: Promise) -> Line:
        style, delivered = style_of(result, promise), promise.delivered
        span = formatting.span(delivered, style) if delivered.low != delivered.high else ""
        standing = promise.standing or ("short" if promise.short else "")
        promised = promise.promised.value
        cells = Cell(style(promised), value=promised), Cell(style(delivered.value), span, value=delivered)
        judgement = Cell(standing, tone=_TONES.get(standing, "wary" if promise.short else ""))
        label = label_of(result, promise)
        return Line([Cell(view.of_money(label) if currency_of(result, promise) else label), *cells, judgement])

    lines = [line(promise) for promise in found.promises if _is_shown(view, promise)]
    totals = view.settings.payoff or any(limit.metric.total for limit in view.settings.bounds)
    note = f"Promised totals are multiplied by {formatting.significant(found.growth)}, for the holdout's size."
    headings = ["on the holdout", "promised", "delivered", ""]
    grid = Grid("", headings, [True, False, False, True], lines, note if totals and found.growth != 1 else "")
    return [grid] if len(lines) > 1 else []


def _options(view: View, result: Evaluation) -> list[Grid]:
    settings, objective = result.settings, result.settings.objective or PROFIT
    rows = [row | {"tone": "chosen" if row["recommended"] else ""} for row in view.rows(holdout_options)]
    limited = [limit.metric.name for limit in settings.bounds]
    rates = [key for key in dict.fromkeys([*limited, *view.words.rates]) if key != objective.name][:2]
    typed = holdout_options.typed(gain=gain_column(view))
    over = f"Gains are over {today.name}. " if (today := result.incumbent) and settings.objective else ""
    grids = view.grid(
        typed,
        ["name", *rates, objective.name, "gain", *(["feasible"] if settings.limits else [])],
        rows=rows,
        intervals=["gain"],
        title="Every option on the holdout",
        note=f"{over}To pick another by these figures would spend the holdout: confirm that one on fresh rows.",
    )
    return [replace(grid, folded=True) for grid in grids]


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if found := result.holdout:
        promises = _promises(view, result, found)
        note = "The holdout is restated for the same prevalence, so a change in the event rate cannot show."
        yield Section(
            "Holdout",
            f"{the_confirmation(result)} {the_grounds(result)}".strip(),
            grids=[*promises, *_options(view, result)],
            note=note if result.settings.prevalence else "",
            summary=promises,
        )


def _remarks(view: View, result: Evaluation) -> Iterator[Remark]:
    if found := result.holdout:
        condition = result.settings.holdout_where
        which = f", where {printable(' '.join(condition.split()))}," if condition else ""
        blank = f", and {formatting.count(found.unlabelled)} with no outcome" if found.unlabelled else ""
        yield Remark(
            ASSUMED,
            f"The holdout{which} has {formatting.plural(found.rows, 'more row')} with {formatting.count(found.events)} "
            f"{view.words.events}{blank}. Nothing is tuned on it, and no other figure counts it.",
            essential=False,
        )


PRESENTATION = Presentation(sections=(_section,), tables=(holdout, holdout_options), remarks=_remarks)
