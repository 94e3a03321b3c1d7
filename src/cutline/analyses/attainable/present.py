"""Each model's attainable figure, and its gain over the champion's."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.attainable.compute import TOO_FEW
from cutline.analyses.options.records import RICHER
from cutline.core import formatting
from cutline.core.estimate import Estimate
from cutline.core.words import gain, the_limit
from cutline.render.columns import NUMBER, Column
from cutline.render.section import Presentation, Remark, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation

TITLE = "Attainable at the limits"


@table("a share to maximize, held back by a limit on another", attainable=NUMBER, attainable_gain=NUMBER)
def attainable(result: Evaluation) -> Rows:
    """What the metric to maximize can reach at the limits in the population, and its gain over the champion's."""
    gains = {each.challenger: each.attainable_gain for each in result.comparisons}
    for name, model in result.scored.items():
        if model.best and model.best.attainable.value is not None:
            yield {"model": name, "attainable": model.best.attainable, "attainable_gain": gains.get(name)}


def _lead(view: View, result: Evaluation, *, beside_verdict: bool = False) -> str:
    objective, best = result.settings.objective, result.models[view.lead].best
    if not (objective and result.scored and best):
        return ""
    label, style = view.words.label(objective), formatting.style_of(objective)
    limits = formatting.series(the_limit(result.settings, limit) for limit in result.settings.bounds)
    if best.attainable.value is None:
        return (
            f"The {label} attainable with {limits} is withheld: {TOO_FEW}." if best.attainable.reason == TOO_FEW else ""
        )
    alone = " with one cutoff" if result.chosen and result.chosen.kind in RICHER else ""
    said = (
        f"With {limits} in the population, the attainable {label} of {view.labels[view.lead]}{alone} is "
        f"{formatting.with_span(best.attainable, style)}. That range allows for having to find the threshold."
    )
    if not result.settings.assurance and not _within(best.metrics[objective.name], best.attainable):
        said += " Scores tie at the limit, so no cutoff reaches it."
    if len(result.comparisons) == 1 and (rival := result.comparisons[0]).attainable_gain.value is not None:
        names = view.labels[rival.challenger], view.labels[rival.champion]
        found = gain(rival.attainable_gain, style)
        if not (beside_verdict and found in result.verdict):
            said += f" The gain in it of {names[0]} over {names[1]} is {found}."
    return said


def _within(figure: Estimate, other: Estimate) -> bool:
    return other.interval[0] <= float(figure) <= other.interval[1]


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    objective = result.settings.objective
    if not (objective and view.rows(attainable)):
        return
    style, label = formatting.style_of(objective), view.words.label(objective)
    typed = attainable.typed(
        attainable=Column(style, f"attainable {label}"),
        attainable_gain=Column(formatting.signed(style), f"gain over {view.labels[result.settings.score[0]]}"),
    )
    keys = ("attainable", "attainable_gain")
    grids = view.grid(typed, ["model", *keys], intervals=keys)
    note = (
        "Report this figure for the test, and a policy's own for one frozen cutoff. Where scores tie at the limit, "
        "it takes in part of the tied rows, which no cutoff can."
    )
    lead = _lead(view, result) or f"No attainable {label} can be given for {view.labels[view.lead]}."
    yield Section(TITLE, lead, grids=grids, note=note, summary=grids if len(result.models) > 2 else [])


def _remarks(view: View, result: Evaluation) -> list[Remark]:
    return [Remark(TITLE, _lead(view, result, beside_verdict=True))]


PRESENTATION = Presentation(sections=(_section,), tables=(attainable,), remarks=_remarks)
