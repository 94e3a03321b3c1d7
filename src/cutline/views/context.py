"""What a result rests on, in sentences that the terminal and the page share."""

import math

from cutline.analyses.decision.cutoff_table import CutoffTable
from cutline.core import figures
from cutline.findings.methods import auc_errors, the_unproven
from cutline.findings.words import amount, the_event, the_limits, words_for
from cutline.results.evaluation import Result


def the_rows(result: Result) -> str:
    return f"{_the_events(result)} {the_engine(result)}".strip()


def the_engine(result: Result) -> str:
    if result.engine is None:
        return ""
    if not (errors := auc_errors(result)):
        return f"Computed on {result.engine.name}, exactly."
    exact = f"counts, money and the best cutoff are exact{the_unproven(result.engine)}"
    return f"Computed on {result.engine.name}: {exact}, and {errors}."


def _the_events(result: Result) -> str:
    rows, events = figures.count(result.rows), figures.count(result.events)
    text = f"The event (positive) is {the_event(result)}: {events} of {rows} rows"
    rate, settings = figures.percent(result.event_rate.value), result.settings
    if settings.prevalence:
        return f"{text}, restated for a prevalence of {rate}."
    return f"{text}, or {rate} weighted by {settings.weight}." if settings.weight else f"{text} ({rate})."


def the_terms(result: Result) -> str:
    settings, parts = result.settings, []
    if settings.payoff:
        told = result.break_even and result.kind != "matrix"  # a matrix's verdict gives it
        break_even = f", which breaks even at a risk of {figures.percent(result.break_even)}" if told else ""
        parts.append(f"Payoff: {str(settings.payoff).replace(',', ', ')}{break_even}.")
    if settings.limits:
        parts.append(f"Limits: {the_limits(settings)}.")
    return " ".join([*parts, f"Brackets hold {100 * settings.confidence:.10g}% intervals."])


def the_choice(result: Result) -> str:
    """How firm the recommended cutoff is, and how far its apparent profit overstates."""
    model = result.models.get(result.recommended or "")
    if model is None or model.best is None:
        return ""
    best, (low, high) = model.best, model.best.cutoff_range
    start, top = (figures.score(cutoff, model.cutoff_digits) for cutoff in (low, high))
    top = "any higher one" if high is None else top
    beyond = ", though some miss a limit on these rows" * _range_breaks_limit(model.stops, low, high)
    text = f"Cutoffs from {start} to {top} cannot be told from the best{beyond}." * (low != high)
    apparent, honest = figures.money(best.profit.value), figures.money(best.honest_profit.value)
    if apparent != honest:
        text += (
            f" On these very rows the best earns {apparent}; the honest {honest} allows for having tuned it on them."
        )
    return text.strip()


def _range_breaks_limit(stops: CutoffTable, low: float | None, high: float | None) -> bool:
    ends = [math.inf if cutoff is None else cutoff for cutoff in (low, high, *stops.cutoff)]
    return any(ends[0] <= at <= ends[1] and not fine for at, fine in zip(ends[2:], stops.allowed, strict=True))


def the_triage(result: Result) -> str:
    name, words = result.recommended or next(iter(result.models)), words_for(result.settings)
    found = result.models[name].triage
    if found is None:
        return ""
    if not found.reviewed:
        return f"The follow-up test does not pay for itself at any score of {name}."
    low, high = sorted((found.review_cutoff, found.flag_cutoff), key=lambda c: math.inf if c is None else c)
    start, end = (figures.score(cutoff, result.models[name].cutoff_digits) for cutoff in (low, high))
    span = f"{start} or more" if high is None else f"from {start} to under {end}"
    outright = f", {words.flagging.do} the {figures.count(found.flagged)} riskier ones outright" * bool(found.flagged)
    lead = "With the follow-up" + ", the limits cannot be met; at the nearest" * (not found.allowed)
    return (
        f"{lead}: test when {name} is {span} ({figures.count(found.reviewed)} {words.rows}){outright} and "
        f"{words.passing.do} the rest. That finds "
        f"{figures.percent(found.recall)} of {words.events}, at {figures.significant(found.tests_per_case_found)} "
        f"tests per case found, and should earn {amount(found.honest_profit)}."
    )
