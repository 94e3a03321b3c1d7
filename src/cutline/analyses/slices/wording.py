"""Slices in words, for the finding and the section alike."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.slices.records import Slice
from cutline.core import formatting
from cutline.core.settings import Settings
from cutline.core.words import amount, words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

_MATERIAL = 0.005
"""Of the rows on the smaller side of a rule: how many decisions a slice must change to bear on it."""


def bearing_slices(result: Evaluation) -> list[Slice]:
    """Those of the leading model that change enough of its decisions to matter."""
    policy = result._advised_policy
    flagged = (policy and policy.metrics["flag_rate"].value) or 0.0
    least = _MATERIAL * min(flagged, 1 - flagged) * result.rows
    return [each for each in result.slices if each.model == result.lead and (each.decisions_changed or 0) > least]


def the_slice(result: Evaluation, found: Slice) -> str:
    """What the model gets wrong there, and by how much."""
    words, settings = words_for(result.settings), result.settings
    wrongs = "understates" if found.excess > 0 else "overstates"
    if settings.weight or settings.prevalence:
        rate, expected = formatting.percent(found.event_rate), formatting.percent(found.expected_rate)
        seen = f"{rate} {words.were_events} where {expected} were expected"
    else:
        seen = f"{formatting.count(found.events)} {words.events} where {whole(found.expected)} were expected"
    rows = f"{formatting.count(found.rows)} {words.rows}{' that are in no other slice' if found.overlaps else ''}"
    model = result.name_of(found.model, start=True)
    said = f"{model} {wrongs} the risk where {found.description} ({rows}): {seen} at such scores."
    if found.money:
        said += f" The difference is about {amount(settings, abs(found.money))} {money_is(settings)}."
    if found.decisions_changed:
        said += f" Putting that right would change about {formatting.count(found.decisions_changed)} decisions."
    return said


def money_is(settings: Settings) -> str:
    """What a slice's money measures, to follow an amount."""
    if settings.valuation().amount:
        return "in exposure (not in profit)"
    return f"in profit from {words_for(settings).passing.doing} them all"


def whole(count: float | None) -> str:
    return formatting.count(count if count is None else round(count))
