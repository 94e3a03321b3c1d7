"""What the probabilities are worth when they are acted on."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from cutline.analyses.options.records import counterpart
from cutline.core import formatting
from cutline.core.words import amount, money_gain
from cutline.render.columns import MONEY, MONEY_GAIN
from cutline.render.section import Presentation, Rows, Section, table
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation


@table(
    "a payoff and a score that is a probability",
    face_value_profit=MONEY.headed("profit at face value"),
    recalibrated_profit=MONEY,
    miscalibration_cost=MONEY_GAIN,
    per_case_gain=MONEY_GAIN.headed("gain over one cutoff"),
    expected_loss=MONEY,
    realised_loss=MONEY,
)
def face_value(result: Evaluation) -> Rows:
    """What acting on the probabilities earns, as they stand and recalibrated; expected against realised loss."""
    for name, model in result.models.items():
        if found := model.face_value:
            yield {
                "model": name,
                "face_value_profit": found.profit,
                "recalibrated_profit": found.recalibrated_profit,
                "miscalibration_cost": found.cost,
                "per_case_gain": model.per_case and model.per_case.gain,
                "expected_loss": found.expected_loss,
                "realised_loss": found.realised_loss,
            }


def _section(view: View, result: Evaluation) -> Iterator[Section]:
    priced = {name: found for name in (view.lead, *view.models) if (found := result.models[name].face_value)}
    if not priced:
        return
    name, found = next(iter(priced.items()))
    per_case, label, note = result.models[name].per_case, view.labels[name], "Limits are ignored here."
    lead = (
        f"Taken at its word, {label} earns {amount(view.settings, found.profit)}, against "
        f"{amount(view.settings, found.recalibrated_profit)} once recalibrated."
    )
    if per_case:
        lead = (
            f"Taken at its word, and case by case on expected value, {label} would {view.words.flagging.do} "
            f"{formatting.count(per_case.flagged)} and earn {amount(view.settings, per_case.profit)}. "
            f"The gain over one cutoff is {money_gain(view.settings, per_case.gain)}."
        )
        note = f"Cases differ in their break-even risk, so one cutoff may not suit them all. {note}"
        if counterpart(result.options, "expected_value", name):
            note += " The rule under Options keeps to them, and is recalibrated if need be."
    grids = view.sideways(face_value, view.by_model(face_value), face_value.columns, folded=False)
    yield Section("A rule per case" if per_case else "The probabilities in money", lead, grids=grids, note=note)


PRESENTATION = Presentation(sections=(_section,), tables=(face_value,))
