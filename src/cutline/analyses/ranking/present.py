"""The scores by class, the ranking measures and the deciles."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

from cutline.analyses.counts.real_counts import real_shares, with_real_counts
from cutline.analyses.decision.curves import CURVES, curve
from cutline.analyses.ranking import charts
from cutline.analyses.ranking.wording import the_ranking
from cutline.analyses.verdict.leaks import who_is_set_aside
from cutline.core import formatting
from cutline.core.holm import holm
from cutline.render.columns import COUNT, DECIMAL, FINE_DECIMAL, NUMBER, PERCENT, SCORE
from cutline.render.section import Concern, Curve, Presentation, Row, Rows, Section, table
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
    """About the leading model, and any that is shown to rank otherwise than the first."""
    model, words = result.models[view.lead], view.words
    caught = formatting.percent(model.deciles[0].cumulative_capture)
    said = [f"{view.labels[view.lead]} has {the_ranking(result.settings, model.ranking)}."]
    said.append(f"Its riskiest tenth of the rows holds {caught} of the {words.events}.")
    if result.selected:
        said.append("Only rows with an outcome count here, which understates any score that selected them.")
    elif result.comparisons:
        said += [_against_the_champion(view, result), who_is_set_aside(result)]
    return " ".join(filter(None, said))


def _against_the_champion(view: View, result: Evaluation) -> str:
    champion = view.labels[result.comparisons[0].champion]
    gains = {c.challenger: c.roc_auc_gain for c in result.comparisons if c.roc_auc_gain.p_value is not None}
    adjusted = holm({name: gain.p_value or 0.0 for name, gain in gains.items()})
    sure = [name for name in gains if adjusted[name] < 1 - result.settings.confidence]
    said = []
    for side, sign in (("better", 1), ("worse", -1)):
        if names := [view.labels[name] for name in sure if sign * float(gains[name]) > 0]:
            ranks = "ranks" if len(names) == 1 else "rank"
            said.append(f"{formatting.series(names, 3)} surely {ranks} {side} than {champion}.")
    return " ".join(said) or f"No other model is shown to rank otherwise than {champion}."


def _concern(view: View, row: Row) -> Concern | None:
    auc, name = row["roc_auc"], view.labels[row["model"]]
    if auc.value is None or auc.interval[0] > 0.5 or auc.low is None:
        return None
    fault = "runs the wrong way" if auc.interval[1] < 0.5 else "is not shown to rank better than chance"
    return Concern(f"{name} {fault}, with an AUC of {formatting.with_span(auc, formatting.decimal)}.", -float(auc))


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    if not (result.both_classes and result.has_scales and any(model.varies for model in result.models.values())):
        return
    measures = ["model", *view.words.in_order(["roc_auc", *ranking.columns])]
    rows = [row | {"concern": _concern(view, row)} for row in view.rows(ranking)]
    tenths = ("decile", "to_score", "rows", "events", "event_rate", "lift", "cumulative_capture")
    yield Section(
        "Ranking",
        _lead(view, result),
        view.draw(charts.roc, charts.precision_recall, charts.gains, charts.ks),
        view.grid(ranking, measures, rows=rows, intervals=measures)
        + view.grid_each(deciles, tenths, "Deciles of", folded=True),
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
