"""The scores by class, the ranking measures and the deciles."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cutline.analyses.counts.real_counts import real_shares, with_real_counts
from cutline.analyses.decision.curves import CURVES, curve
from cutline.analyses.ranking import charts
from cutline.core import formatting
from cutline.render.columns import COUNT, DECIMAL, FINE_DECIMAL, NUMBER, PERCENT, SCORE
from cutline.render.section import Curve, Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    gini=DECIMAL.headed("Gini"),
    ks=DECIMAL.headed("KS"),
    average_precision=DECIMAL,
    partial_auc=DECIMAL.headed("partial AUC"),
    h_measure=DECIMAL.headed("H measure"),
    emp=FINE_DECIMAL.headed("expected max. profit"),
)
def ranking(result: Evaluation) -> Rows:
    """AUC and the other ranking measures."""
    return ({"model": name, **vars(model.ranking)} for name, model in result.models.items())


@table("scores", decile=COUNT, from_score=SCORE, to_score=SCORE, cumulative_capture=PERCENT, cumulative_lift=NUMBER)
def deciles(result: Evaluation) -> Rows:
    """Event rate, capture and lift in each tenth of the rows, the riskiest first."""
    for name, model in result.models.items():
        yield from (with_real_counts(result, {"model": name, **vars(row)}) for row in model.deciles)


def _lead(view: View, result: Evaluation) -> str:
    best = max(view.models, key=lambda name: float(result.models[name].ranking.roc_auc))
    model, words = result.models[best], view.words
    auc = f"AUC, {formatting.with_span(model.ranking.roc_auc, formatting.decimal)}"
    has = f"the highest {auc}" if len(view.models) > 1 else f"an {auc.replace(',', ' of', 1)}"
    caught = formatting.percent(model.deciles[0].cumulative_capture)
    said = f"{view.labels[best]} has {has}. Its riskiest tenth of the rows holds {caught} of the {words.events}."
    if result.selected:
        return f"{said} Only rows with an outcome count here, which understates any score that selected them."
    return said


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (result.both_classes and result.has_scales and any(model.varies for model in result.models.values())):
        return
    measures = ("model", "roc_auc", "gini", "ks", "average_precision", "partial_auc", "h_measure", "emp")
    tenths = ("decile", "to_score", "rows", "events", "event_rate", "lift", "cumulative_capture")
    yield Section(
        "Ranking",
        _lead(view, result),
        view.draw(charts.roc, charts.precision_recall, charts.gains, charts.ks),
        view.grid(ranking, measures, intervals=measures) + view.grid_each(deciles, tenths, "Deciles of", folded=True),
    )


def _curve(name: str | None) -> Callable[[Evaluation, str], dict[str, Any]]:
    def columns(result: Evaluation, model: str) -> dict[str, Any]:
        found, settings = result.models[model], result.settings
        columns = curve(
            found.tally or found.stops,
            name,
            settings.beta,
            profit=bool(settings.payoff),
            amounts=bool(found.stops.amounts),
        )
        shares = real_shares(result) if name is None else {}
        return columns | {f"counted_{cell}": (columns[cell] * share).round(6) for cell, share in shares.items()}

    return columns


_CURVES = (
    Curve(
        "cutoffs",
        "The counts and every metric at every cutoff; those by amount if an exposure is named or one is asked for.",
        _curve(None),
    ),
    *(Curve(name, f"`{x}`, `{y}` at every cutoff.", _curve(name)) for name, (x, y) in CURVES.items()),
)
PRESENTATION = Presentation(
    sections=(_section,),
    tables=(ranking, deciles, *_CURVES),
    charts=(charts.scores, charts.roc, charts.precision_recall, charts.gains, charts.ks),
)
