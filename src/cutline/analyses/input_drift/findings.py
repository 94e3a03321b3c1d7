"""What a monitoring run says of its inputs. None of it is an alarm."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cutline.analyses.input_drift import wording
from cutline.analyses.input_drift.records import InputChange
from cutline.core import formatting
from cutline.core.finding import Findings, Messages
from cutline.core.parsing import quoted
from cutline.core.privacy import APART

if TYPE_CHECKING:
    from cutline.result import Monitoring

finding = Findings()
_MOST_TOLD = 3


def _changes(result: Monitoring) -> Mapping[str, InputChange]:
    """Those that move the leading model's scores most come first."""
    if result.inputs is None or not result.inputs.changes:
        return {}
    changes = result.inputs.changes
    return {name: changes[name] for name in (*result.inputs.shifts[result.lead].parts, *changes)}


def _told(sentences: dict[str, str]) -> Messages:
    """One outage can hit many inputs, so the rest are only named."""
    names = list(sentences)
    told = names if len(names) <= _MOST_TOLD + 1 else names[:_MOST_TOLD]
    yield from (f"{sentences[name]}." for name in told)
    if rest := names[len(told) :]:
        yield f"The same kind of change shows in {formatting.series(rest)}."


@finding("warning", "Check its source, and convert it back before scoring.")
def input_unit_changed(result: Monitoring) -> Messages:
    """An input has shifted far, and dividing it by one factor brings it back to the baseline."""
    return _told({name: wording.the_unit(name, own) for name, own in _changes(result).items() if own.new_unit})


@finding("warning", "Check its source, and what the model does with a missing value.")
def input_missing_rose(result: Monitoring) -> Messages:
    """An input is surely missing more often: by a point or more, and by half as much again in the odds."""
    return _told({name: wording.the_gaps(name, own) for name, own in _changes(result).items() if own.missing_rose})


@finding("warning", "Check whether it was renamed, and what the model does with it.")
def input_label_new(result: Monitoring) -> Messages:
    """A label that the baseline had rarely or never is surely more common, and holds 1% of the rows or more."""
    return _told({name: wording.the_labels(name, own) for name, own in _changes(result).items() if own.new_labels})


@finding("warning", "Add the column, or name the inputs to compare with inputs (--inputs).")
def inputs_absent(result: Monitoring) -> Messages:
    """The new rows lack some of the baseline's inputs."""
    if result.inputs and (absent := result.inputs.absent):
        kind, them = ("input", "it") if len(absent) == 1 else ("inputs", "them")
        rest = f": any shift in the scores from {them} counts as unexplained" if result.inputs.changes else ""
        yield f"The new rows lack the {kind} {formatting.series(map(quoted, absent))}, so nothing checks {them}{rest}."


@finding("info", "Monitor a longer period.")
def inputs_not_compared(result: Monitoring) -> Messages:
    """There are under 10 new cases."""
    if result.inputs and result.inputs.too_few:
        yield f"The inputs were not compared, since the bins of under {APART} cases would single them out."


@finding("info", "Find out whether the cases changed or the feed did.")
def input_shifted(result: Monitoring) -> Messages:
    """An input's stability index is surely over 0.1, and it is not named with an alarm on the scores."""
    shifted = {name: own for name, own in _changes(result).items() if own.shifted and not own.faulty}
    if not (shifted and result.inputs):
        return
    model, shift = result.lead, result.inputs.shifts[result.lead]
    named = shift.likely if wording.explains_alarm(result, model) else ()

    def listed(names: list[str]) -> str:
        each = [f"{name} (stability index {formatting.decimal(shifted[name].psi)})" for name in names]
        return f"{formatting.series(each, 4)} {'has' if len(names) == 1 else 'have'} shifted"

    if moving := [name for name in shifted if name in shift.movers and name not in named]:
        yield f"{listed(moving)}, and moved the scores of {model}."
    if unmeasured := [name for name in shifted if name in shift.suspects and name not in shift.movers]:
        yield f"{listed(unmeasured)}, to values whose effect the baseline cannot measure."
    idle = [name for name in shifted if name not in (*shift.movers, *shift.suspects)]
    if idle := sorted(idle, key=lambda name: -shifted[name].psi):
        effect = "" if shift.r_squared is None else f", with no notable effect shown on the scores of {model}"
        yield f"{listed(idle)}{effect}."
