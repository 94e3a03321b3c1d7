"""A calibrator, and what it gains."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.recalibration.compute import FOLDS
from cutline.analyses.sample.present import the_files, the_ids, the_picking, the_reading
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.words import the_score
from cutline.render.columns import FINE_DECIMAL, MONEY
from cutline.render.section import ASSUMED, Opening, Presentation, Remark, Table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.recalibration import Recalibration


_NOTABLE = 0.01  # of the Brier score
_COST_OF_FITTING = 5  # rows' worth of it, which a fitted line seldom exceeds


def _worth(result: Recalibration) -> str:
    gain = result.changes[0].improvement if result.changes else None
    if gain is None or gain.value is None:
        return ""
    if gain.interval[0] > 0:
        return f"Recalibration improves {result.score}."
    # Fitting any map costs a little, and the interval leaves out the noise of that fit.
    if gain.interval[1] < -max(_NOTABLE, _COST_OF_FITTING / result.rows) * float(result.changes[0].before):
        instead = ": try the logistic map, which needs fewer rows" if result.method == "isotonic" else ""
        return f"This map makes {result.score} worse{instead}."
    return f"Recalibration is not shown to improve {result.score}."


def _the_map(result: Recalibration) -> str:
    found, name = result.map, result.score
    if result.rating:
        risks = map(formatting.percent, result.apply(result.rating.levels))
        listed = (f"{level} to {risk}" for level, risk in zip(result.rating.levels, risks, strict=True))
        return f"The {result.method} map takes {formatting.series(listed, most=25)}."
    if found.intercept is None or found.slope is None:
        levels = sorted({probability for _, probability in found.points})
        return (
            f"The isotonic map takes {name} to {len(levels)} levels from {formatting.percent(levels[0])} to "
            f"{formatting.percent(levels[-1])}."
        )
    slope = -found.slope if found.higher_is_safer else found.slope
    term = f"the log-odds of {name}" if found.probability_range else name
    line = (
        f"{formatting.significant(found.intercept, 4)} {'-' if slope < 0 else '+'} "
        f"{formatting.significant(abs(slope), 4)} x {term}"
    )
    return f"The {result.method.replace('_', '-')} map sets the log-odds of the event to {line}."


_FIGURES = {
    "brier": FINE_DECIMAL.headed("Brier score"),
    "log_loss": FINE_DECIMAL,
    "profit": MONEY.headed("profit from break-even"),
}


def _opening(view: View, result: Recalibration) -> Opening:
    rows = [  # only the improvement shows its interval
        ("before", {change.figure: Estimate(change.before.value) for change in result.changes}),
        ("after", {change.figure: Estimate(change.after.value) for change in result.changes}),
        ("improvement", {change.figure: change.improvement for change in result.changes}),
    ]
    title = f"On rows that the map was not fitted on ({FOLDS} folds)"
    grids = view.sideways(Table("changes", "", lambda _: (), _FIGURES), rows, _FIGURES, title)
    return Opening(f"{_worth(result)} {_the_map(result)}".strip(), grids=grids)


def _remarks(view: View, result: Recalibration) -> Iterator[Remark]:
    if result.rows:
        rows, events = formatting.count(result.rows), formatting.count(result.events)
        dropped = f", leaving out {formatting.count(result.dropped)} with a missing value" if result.dropped else ""
        yield Remark(ASSUMED, f"Fitted on {rows} rows with {events} events{dropped}.")
        if result.unlabelled:
            edges = formatting.series(the_score(view.settings, result.score, edge) for edge in result.unseen)
            yield Remark(ASSUMED, f"There is no outcome for {formatting.plural(result.unlabelled, 'more row')}.")
            if result.unseen:
                untested = f"A range of scores with almost none starts or ends at {edges}; the map is untested there."
                yield Remark(ASSUMED, untested)
        yield Remark(ASSUMED, the_files(result.files))
        yield Remark(ASSUMED, the_picking(result.where, result.left_out))
        yield Remark(ASSUMED, the_reading(result.encoding))
        yield Remark(ASSUMED, the_ids(result.clusters))
        if result.maturity:
            unused = formatting.plural(result.too_young or 0, "row")
            young = f"Too young on {result.maturity.as_of}, and not used: {unused}."
            yield Remark(ASSUMED, f"The map gives the risk within {result.maturity.in_words}. {young}")
        if not result.changes:
            yield Remark(ASSUMED, "There are too few rows to judge the map on rows that it was not fitted on.")


PRESENTATION = Presentation(opening=_opening, remarks=_remarks)
