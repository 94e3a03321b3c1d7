"""The sentences about inputs, and their place in a monitoring run's verdict and next steps."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from cutline.analyses.input_drift.records import InputChange, InputDrift, ScoreShift
from cutline.analyses.input_profile.records import MISSING, OTHER
from cutline.analyses.monitoring.records import NextStep
from cutline.analyses.monitoring.wording import verdict
from cutline.core import formatting
from cutline.core.parsing import printable, quoted
from cutline.core.sentences import Rank, Sentence

if TYPE_CHECKING:
    from cutline.result import Monitoring

_OF_SCORES = ("distribution", "tail", "approval_rate")
_OF_PERIODS = ("period_distribution", "period_tail")
_POOR_FIT = 0.5


def style_of(shift: ScoreShift) -> formatting.Style:
    """With as many places for every part as the largest figure needs."""
    largest = max(abs(shift.total), abs(shift.unexplained), *(abs(float(part)) for part in shift.parts.values()))
    places = 3 if shift.log_odds else 2 - int(f"{largest:e}".partition("e")[2])
    plain = formatting.signed(formatting.decimal if places == 3 else formatting.significant)
    return lambda value: plain(value and round(value, places))


def the_mean(shift: ScoreShift) -> str:
    return "mean log-odds" if shift.log_odds else "mean"


def the_gaps(name: str, change: InputChange) -> str:
    before, after = (formatting.percent(shares[MISSING]) for shares in (change.baseline_shares, change.shares))
    return f"{name} is missing in {after} of the rows, against {before} in the baseline"


def the_labels(name: str, change: InputChange) -> str:
    shares = change.new_labels
    listed = [f"{quoted(label)} ({formatting.percent(share)} of the rows)" for label, share in shares.items()]
    kind = "a label that" if len(listed) == 1 else "labels that"
    had = "had rarely or never" if change.baseline_shares[OTHER] else "never had"
    return f"{name} has {kind} the baseline {had}: {formatting.series(listed)}"


def the_unit(name: str, change: InputChange) -> str:
    assert change.new_unit is not None
    factor = change.new_unit.factor
    size = f"{formatting.significant(factor)} times" if factor > 1 else f"1/{formatting.significant(1 / factor)} of"
    return f"{name} is about {size} what it was and otherwise much alike, as after a change of unit"


def the_fault(name: str, change: InputChange) -> str:
    tell = the_unit if change.new_unit else the_gaps if change.missing_rose else the_labels
    return tell(name, change)


def kind_of(change: InputChange) -> str:
    """For a cell of a table."""
    kinds = {"new unit": change.new_unit, "more missing": change.missing_rose, "new label": change.new_labels}
    return ", ".join(kind for kind, seen in kinds.items() if seen) or ("shifted" if change.shifted else "")


def causes(result: Monitoring, model: str) -> list[Sentence]:
    """Which inputs account for the change in a model's scores, and what may account for the rest."""
    assert result.inputs is not None
    shift = result.inputs.shifts[model]
    if shift.off_scale:
        said = f"{model} has values outside 0 to 1, so its shift cannot be shared out among the inputs."
        return [Sentence(said, Rank.CAVEAT)]
    if shift.r_squared is None:
        said = f"The baseline has too few separate cases, or too even a score, to tell which inputs move {model}."
        return [Sentence(said, Rank.CAVEAT)]
    rest = _the_rest(shift, shift.r_squared, result.inputs.absent)
    likely = Sentence(_the_likely(shift, model), Rank.PROOF if shift.likely else Rank.EFFECT)
    return [likely, Sentence(rest, Rank.CAVEAT)] if rest else [likely]


def causes_of_the_alarm(result: Monitoring) -> list[Sentence]:
    explained = result.inputs and result.inputs.changes and explains_alarm(result, result.lead)
    return causes(result, result.lead) if explained else []


def _the_likely(shift: ScoreShift, model: str) -> str:
    style, mean = style_of(shift), the_mean(shift)
    if shift.mean_moved:
        moved = f"The {mean} of {model} moved by {style(shift.total)}"
        parts = formatting.series(f"{name} accounts for {style(shift.parts[name].value)}" for name in shift.likely)
        return f"{moved}, of which {parts}." if parts else f"{moved}, and no input is shown to account for it."
    if shift.likely:
        likely = formatting.series(shift.likely)
        return f"The {mean} of {model} hardly changed, but its mix of scores was moved most by {likely}."
    return f"No input is shown to have moved the scores of {model}."


def _the_rest(shift: ScoreShift, r_squared: float, absent: tuple[str, ...]) -> str:
    style = style_of(shift)
    if shift.unfollowed:
        expected = style(sum(float(shift.parts[name]) for name in shift.unfollowed))
        return (
            f"The change in {formatting.series(shift.unfollowed, 3)} should have moved the {the_mean(shift)} by "
            f"{expected}, but it did not follow: the model may have seen other values."
        )
    if shift.suspects:
        suspects = formatting.series(shift.suspects, 3)
        return f"The {style(shift.unexplained)} that is unexplained may come from the change in {suspects}."
    if not shift.mean_moved or abs(shift.unexplained) < abs(shift.total) / 2:
        return ""
    if absent:
        return f"The new rows lack {formatting.series(absent, 3)}, which may explain the rest."
    if r_squared < _POOR_FIT:
        return f"These inputs explain only {formatting.percent(r_squared)} of its variance."
    look = "For the rest, look" if shift.likely else "Look"
    return f"{look} to another input, values beyond the baseline's range, or a new version of the model."


def explains_alarm(result: Monitoring, model: str) -> bool:
    """Whether the model has an alarm on its scores, or any other while inputs are shown to have moved them."""
    assert result.inputs is not None
    alarms = {check.check for check in result.checks if check.alarm and check.model == model}
    shift = result.inputs.shifts[model]
    if alarms.intersection(_OF_SCORES):
        return True
    return bool(shift.likely and (alarms.intersection(_OF_PERIODS) or (alarms and shift.mean_moved)))


def with_causes(result: Monitoring) -> Monitoring:
    """The verdict names the inputs behind an alarm on the scores, and each model's steps say where to start."""
    drift, steps = result.inputs, list(result.next_steps)
    if not (result.alarm and drift and drift.changes):
        return result
    for model in dict.fromkeys(step.model for step in result.next_steps):
        steps = _with_start(steps, model, drift)
    return replace(result, verdict=verdict(result, causes_of_the_alarm(result)), next_steps=tuple(steps))


def _with_start(steps: list[NextStep], model: str, drift: InputDrift) -> list[NextStep]:
    """A faulty input that matters to the model is looked at before all else."""
    shift = drift.shifts[model]
    mattering = dict.fromkeys([*shift.movers, *shift.suspects, *shift.unfollowed])
    faulty = [name for name in mattering if drift.changes[name].faulty]
    own = [step for step in steps if step.model == model]
    feed = next((step for step in own if step.action == "mend_feed"), None)
    if faulty:
        others = f" Then look at {formatting.series(faulty[1:], 3)}." if faulty[1:] else ""
        faults = printable(f"{the_fault(faulty[0], drift.changes[faulty[0]])}.{others}")
        if feed is None:
            at = steps.index(own[0])
            return [*steps[:at], NextStep(model, "mend_feed", f"Check the data feed first: {faults}"), *steps[at:]]
        start = f"Start here: {faults}"
    elif shift.likely:
        start = printable(f"Start with {formatting.series(shift.likely)}.")
    else:
        return steps
    return [replace(step, message=f"{step.message} {start}") if step is feed else step for step in steps]
