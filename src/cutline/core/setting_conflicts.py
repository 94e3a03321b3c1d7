"""Settings that do not go together, or that need another."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core.assurance import why_not_assurable
from cutline.core.capacity import Capacity
from cutline.core.errors import InputError
from cutline.core.inputs import MOST_INPUTS
from cutline.core.maturity import Maturity
from cutline.core.metric import LOSS_RATE, PROFIT
from cutline.core.parsing import fold, quoted

if TYPE_CHECKING:
    from cutline.core.settings import Settings

MOST_CONTRIBUTIONS = 200
MOST_POLICIES = 10_000
"""Over all the models, or all their groups. Each takes about 2 ms and from 3 to 10 kB."""


def check(settings: Settings) -> None:
    needs_money = [m.name for m in (settings.objective, *(limit.metric for limit in settings.bounds)) if m is PROFIT]
    if settings.payoff is None and (needs_money or settings.follow_up):
        what = "Profit" if needs_money else "A follow-up test"
        raise InputError(f"{what} needs a payoff, such as fn=-50,tn=5.")
    for metric in settings.amount_metrics:
        if settings.valuation().amount is None:
            raise InputError(
                f"{metric.name} needs the amount at stake in each row. Name its column with exposure, or use a "
                "payoff that names it, such as lending or fraud."
            )
        if metric is LOSS_RATE and settings.valuation().loss is None:
            raise InputError("loss_rate needs what a passed event loses. Give lgd, or a payoff with a cell fn.")
    if settings.exposure == settings.outcome:
        raise InputError(f"{quoted(settings.outcome)} is given as both the outcome and the exposure.")
    if settings.limits and settings.objective is None and not (settings.cutoff or settings.group_cutoffs):
        raise InputError("Limits need something to choose by: give a payoff, or a metric to maximize.")
    if (cutoffs := sum(map(len, settings.cutoff.values()))) > MOST_POLICIES:
        raise InputError(f"The models have {cutoffs:,} cutoffs in all; the limit is {MOST_POLICIES:,}. Give fewer.")
    if settings.outcome in settings.score:
        raise InputError(f"{quoted(settings.outcome)} is given as both the outcome and a score.")
    if settings.id_column in (settings.outcome, *settings.score):
        raise InputError(f"{quoted(settings.id)} cannot be the id too. Name the column of borrowers, or give none.")
    if settings.grade_order and not settings.grade:
        raise InputError("grade_order lists the labels of a column of grades, so it needs grade.")
    if settings.grade and settings.grade_edges:
        raise InputError("Give a grade column or grade edges, not both.")
    if settings.reference and not (settings.by or settings.date):
        raise InputError("reference names a group or a period, so it needs by or date.")
    if settings.date in settings.by:
        raise InputError(f"{quoted(settings.date)} is given for both by and date. date alone splits by period.")
    if settings.period and not settings.date:
        raise InputError("period needs a date column.")
    for model in settings.levels:
        _check_rating(settings, model)
    if settings.event_count:
        _check_event_count(settings)
    if settings.maturity:
        _check_maturity(settings, settings.maturity)
    check_capacity(settings)
    check_inputs(settings)
    check_contributions(settings)
    if settings.assurance:
        _check_assurance(settings)
    if settings.cutoff_by or settings.group_cutoffs:
        _check_cutoff_by(settings)


def check_inputs(settings: Settings) -> None:
    if len(settings.inputs) > MOST_INPUTS:
        raise InputError(
            f"inputs takes at most {MOST_INPUTS} columns, not {len(settings.inputs):,}. Give those that the model "
            "leans on most."
        )
    roles = dict.fromkeys(map(fold, settings.score), "a score") | {fold(settings.outcome): "the outcome"}
    for name in settings.inputs:
        if fold(name) in roles:
            raise InputError(f"{quoted(name)} is {roles[fold(name)]}, so it cannot be among the inputs too.")


def check_contributions(settings: Settings) -> None:
    if len(settings.contributions) > MOST_CONTRIBUTIONS:
        raise InputError(
            f"contributions takes at most {MOST_CONTRIBUTIONS} columns, not {len(settings.contributions):,}. Add up "
            "those that share a reason."
        )
    if settings.reasons and not settings.contributions:
        raise InputError("reasons gives the wording for contributions, so it needs those columns too.")
    others = (
        settings.outcome,
        *settings.score,
        settings.count,
        settings.weight,
        settings.id_column,
        settings.date,
        settings.cutoff_by,
    )
    taken = set(map(fold, filter(None, others)))
    for name in settings.contributions:
        if fold(name) in taken:
            raise InputError(f"{quoted(name)} serves another setting, so it cannot be among the contributions too.")


def check_capacity(settings: Settings) -> None:
    if settings.capacity is None:
        return
    limit = f"The limit {settings.capacity}"
    if len(set(filter(None, map(Capacity.parse, settings.limits)))) > 1:
        raise InputError("Give one capacity, for each day or for each week.")
    if not settings.date:
        raise InputError(f"{limit} needs date, the column that says when each case came in.")
    for key in ("weight", "prevalence", "count"):
        if getattr(settings, key):
            raise InputError(
                f"{limit} is filled from each {settings.capacity.period}'s whole queue, a row for each case, so it "
                f"cannot go with {key}. Give every case, or limit a share, as in flag_rate<=2%."
            )
    if settings.assurance:
        raise InputError(
            f"{limit} holds by construction, and no other limit can be assured beside it. Leave out assurance."
        )
    for key in ("cutoff_by", "follow_up"):
        if getattr(settings, key):
            raise InputError(
                f"{limit} needs one order of priority, which a rule with {key} lacks. Leave out one of them."
            )


def _check_rating(settings: Settings, model: str) -> None:
    if model in (settings.count, settings.weight, *settings.money_columns):
        raise InputError(f"{quoted(model)} is a rating in words, so it cannot be a count, a weight or an amount.")
    if settings.grade_edges:
        raise InputError(f"{quoted(model)} is a rating in words, which has no grade_edges. Give it as grade too.")
    if both := [name for name in settings.unrated.get(model, ()) if fold(name) in map(fold, settings.levels[model])]:
        raise InputError(f"{quoted(both[0])} is among both levels and no_score. Leave it out of one.")


def _check_event_count(settings: Settings) -> None:
    if settings.outcome != settings.event_count or settings.event or settings.maturity:
        raise InputError("event_count stands in for the outcome, so leave out outcome, event and maturity.")
    if not settings.count:
        raise InputError("event_count needs count (--count): the column that holds all of each line's cases.")
    if settings.event_count in (settings.count, settings.weight, settings.grade, settings.date, *settings.by):
        raise InputError(f"{quoted(settings.event_count)} counts the events, so it cannot serve another setting too.")


def _check_cutoff_by(settings: Settings) -> None:
    if not settings.cutoff_by:
        raise InputError("Cutoffs by group need cutoff_by, the column that holds those groups.")
    if settings.objective is None and not settings.group_cutoffs:
        raise InputError("cutoff_by needs something to choose by: give a payoff, or a metric to maximize.")
    if settings.cutoff_by in (settings.outcome, *settings.score):
        raise InputError(f"{quoted(settings.cutoff_by)} cannot be cutoff_by too. Name a column such as the product.")
    if both := settings.cutoff.keys() & settings.group_cutoffs.keys():
        raise InputError(f"{quoted(min(both))} has both one cutoff and cutoffs by group. Give the rule in use today.")
    if settings.assurance:
        raise InputError(
            "assurance has no sound method for cutoffs by group. Leave out one of them, or set the limits tighter."
        )


def _check_assurance(settings: Settings) -> None:
    if not settings.limits:
        raise InputError("assurance is the chance that limits hold, so it needs one, such as recall>=90%.")
    if settings.follow_up:
        raise InputError(
            "assurance has no sound method for the two cutoffs of a follow-up test. Leave out one of them, "
            "or set the limits tighter."
        )
    for limit in settings.bounds:
        if reason := why_not_assurable(limit):
            raise InputError(f"{limit} cannot be assured: {reason}. Change that limit, or leave out assurance.")


def _check_maturity(settings: Settings, maturity: Maturity) -> None:
    if settings.outcome != maturity.event_date or settings.event:
        raise InputError("maturity works out the outcome from the dates, so leave out outcome and event.")
    if maturity.as_of and not settings.date:
        raise InputError("maturity needs date (--date): the column that holds the start of each case.")
    if (settings.date and fold(settings.date) == fold(settings.outcome)) or settings.outcome in (
        *settings.by,
        settings.grade,
    ):
        raise InputError(f"{quoted(settings.outcome)} holds the dates of events, so it cannot be date, by or grade.")
    if settings.prevalence:
        raise InputError(
            "prevalence cannot restate cases that have no outcome yet. With maturity, give a sample's weight."
        )
