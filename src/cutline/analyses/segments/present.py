"""Each model in each group and period."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from cutline.analyses.counts.real_counts import cell_columns
from cutline.analyses.decision.present import policy_row
from cutline.analyses.decision.window import window_of
from cutline.analyses.segments import charts
from cutline.analyses.segments.concerns import concerns_of, largest_first, the_periods, worst_and_preferred
from cutline.analyses.segments.records import Segment
from cutline.analyses.verdict.advice import advised_option
from cutline.core import formatting
from cutline.core.words import the_score
from cutline.render.columns import COUNT, DECIMAL, FINE_DECIMAL, MONEY_GAIN, NUMBER, PERCENT_GAIN, TEXT
from cutline.render.names import shortened
from cutline.render.section import Concern, Grid, Presentation, Row, Rows, Section, Table, table
from cutline.render.view import PAGE_ROWS, View

if TYPE_CHECKING:
    from cutline.result import Evaluation


_PAGE_COLUMNS = 6
_OF_POLICY = ("approval_rate", "flag_rate", "bad_rate", "recall", "false_positive_rate", "profit")
_COLUMNS = {
    "column": TEXT,
    "group": TEXT,
    "unlabelled": COUNT.headed("no outcome"),
    "small": TEXT,
    "reference": TEXT,
    "observed_over_expected": NUMBER.headed("observed / expected"),
    "brier": FINE_DECIMAL.headed("Brier score"),
    "approval_ratio": NUMBER,
    "approval_change": PERCENT_GAIN,
    "profit_gain": MONEY_GAIN,
    "psi": DECIMAL.headed("PSI"),
    "critical_value": DECIMAL,
    "shifted": TEXT,
}


@table("by", **_COLUMNS)
def segments(result: Evaluation) -> Rows:
    """Each model in each group: ranking, calibration, the portfolio's cutoff, disparity and share of the gain."""
    return (row for column in result.settings.by for row in _rows(column, result.segments[column]))


@table("date", **_COLUMNS | {"group": TEXT.headed("period")})
def periods(result: Evaluation) -> Rows:
    """The same for each period, with the stability of the scores."""
    return _rows(result.settings.date or "", result.periods)


def _rows(column: str, groups: tuple[Segment, ...]) -> Rows:
    blanks = any(group.unlabelled for group in groups)
    for group in groups:
        for name, model in group.models.items():
            row: Row = {
                "column": column,
                "group": group.group,
                "model": name,
                "rows": group.rows,
                "events": group.events,
            }
            row |= {"unlabelled": group.unlabelled} if blanks else {}
            row |= {"small": group.small, "reference": group.reference, "roc_auc": model.ranking.roc_auc}
            for key in ("predicted", "observed", "observed_over_expected", "brier") if model.calibration else ():
                row[key] = getattr(model.calibration, key)
            if model.policy:
                cells = policy_row(model.policy)
                row |= {key: cells[key] for key in (*cell_columns(model.policy), *_OF_POLICY)}
                row |= {"approval_ratio": model.approval_ratio, "profit_gain": model.profit_gain}
            if model.stability:
                row |= {key: getattr(model.stability, key) for key in ("psi", "critical_value", "shifted")}
                row["shifted"] = row["shifted"] if group.enough_for_stability else None
                row["approval_change"] = model.approval_change
            yield row


def _the_groups(view: View, groups: Sequence[Segment]) -> str:
    judged = [group for group in groups if group.ample or (group.ample_scores and group.models[view.lead].policy)]
    if len(judged) < 2:
        return f"Too few of the {formatting.count(len(groups))} groups are large enough to compare."
    policies = {group.group: group.models[view.lead].policy for group in judged}
    if all(policies.values()):
        key = view.axis.name
        values = {group: float(policy.metrics[key]) for group, policy in policies.items() if policy}
    else:
        key, values = "roc_auc", {group.group: float(group.models[view.lead].ranking.roc_auc) for group in judged}
    low, *_, high = (
        f"{view.cell(key, values[group]).text} ({shortened(group)})" for group in sorted(values, key=values.__getitem__)
    )
    return f"With {view.labels[view.lead]}, the {view.heading(key)} runs from {low} to {high}."


def _marked(row: Row, concerns: Mapping[str, Concern]) -> Row:
    concern = concerns.get(row["group"])
    small = {"group": f"{row['group']} ~", "tone": "" if concern else "aside"} if row["small"] else {}
    return row | small | {"concern": concern}


def _under(view: View, name: str) -> str:
    """Which rule of a model its groups are judged at, unless that goes without saying."""
    if view.settings.monitored:
        return ", under its frozen rule," if name in view.result.policies else ""
    option = advised_option(view.result, name)
    if option and not option.one_cutoff:
        return f" ({option.name.removeprefix(f'{name} ')})"
    policy = option.policy if option else view.result.models[name].policy
    return f" at {the_score(view.settings, name, policy.cutoff)}" if policy and view.settings.cutoff else ""


def _grids(view: View, of: Table, column: str, shown: Sequence[Segment], last: Sequence[str], note: str) -> list[Grid]:
    """The main grid of each model, the leading one first, and then each model's groups against the reference."""
    labels, every = {group.group for group in shown}, view.result.segments[column]
    rows = [row for row in view.rows(of) if row["column"] == column and row["group"] in labels]
    note += " A ~ marks too few outcomes to judge by." if any(group.small for group in shown) else ""
    keys = ["group", "rows", "unlabelled", "roc_auc", "predicted", "observed", view.axis.name, *last]
    grids: list[Grid] = []
    for name in view.foremost:
        at = _under(view, name)
        concerns, title = concerns_of(view, name, column), f"{view.labels[name]}{at} by {shortened(column)}"
        own = [_marked(row, concerns) for row in rows if row["model"] == name]
        marks = f"{note} A ! marks one that stands out beyond noise." if concerns else note
        grids += view.grid(of, keys, rows=own, title=title, note=marks.strip(), folded=bool(grids))
    rows = [_marked(row, {}) for row in rows]
    reference = shortened(next(group.group for group in every if group.reference))
    # Where nearly everyone passes, every ratio of approval rates is 1.
    sure = [*([] if window_of(view, view.result).zoomed else ["approval_ratio"]), "observed_over_expected"]
    more = [
        "group",
        *sure,
        *(key for key in ("recall", "false_positive_rate", "bad_rate") if key not in last),
        "profit_gain",
    ]
    has_ratios = "approval_ratio" in sure and any("approval_ratio" in row for row in rows)
    note = f"Approval ratios are to {reference}." if has_ratios else ""
    return grids + view.grid_each(of, more, "More on", rows=rows, intervals=sure, note=note, folded=True)


def _groups(view: View, result: Evaluation) -> Iterator[Section]:
    columns = result.settings.by[: view.room(_PAGE_COLUMNS)]
    left_out = [shortened(name) for name in result.settings.by[len(columns) :]]
    for column in columns:
        groups = result.segments[column]
        shown = worst_and_preferred(view, column, largest_first(groups), view.room(PAGE_ROWS))
        note = f"{len(shown)} of {formatting.count(len(groups))} groups: the largest, and any at fault."
        note = note if len(shown) < len(groups) else ""
        effect = "bad_rate" if view.words.counts_passed else "recall"
        grids = _grids(view, segments, column, shown, [effect, "profit"], note)
        last = left_out and column == columns[-1]
        yield Section(
            f"By {shortened(column)}",
            _the_groups(view, groups),
            view.draw(charts.segments, charts.segment_auc, by=column),
            grids,
            f"This page has no room for the groups of {formatting.series(left_out)}." if last else "",
            summary=grids[:1],
        )


def _periods(view: View, result: Evaluation) -> Iterator[Section]:
    if column := result.settings.date:
        shown = worst_and_preferred(view, column, result.periods[::-1], view.room(PAGE_ROWS))
        note = f"{len(shown)} periods: the latest, and any at fault." if len(shown) < len(result.periods) else ""
        grids = _grids(view, periods, column, shown, ["psi", "shifted", "profit"], note)
        lead = the_periods(view, result.periods) if len(shown) > 1 else "All the rows fall in one period."
        drawings = view.draw(charts.periods, charts.period_stability)
        yield Section("Over time", lead, drawings, grids, summary=grids[:1] if len(shown) > 1 else ())


PRESENTATION = Presentation(
    sections=(_groups, _periods),
    tables=(segments, periods),
    charts=(charts.segments, charts.segment_auc, charts.periods, charts.period_stability),
)
