"""A found slice's figures: its excess events, the money on them, and what it does to a rule's decisions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.base import Model
from cutline.analyses.slices.conditions import describe, first_met, how_many, write_exactly
from cutline.analyses.slices.expectation import RankedRows, Strata
from cutline.analyses.slices.records import Slice
from cutline.analyses.slices.sample import Searched
from cutline.analyses.slices.search import Found
from cutline.core import expression
from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.cases import Cases
from cutline.core.estimate import tidy
from cutline.core.hindsight import reveals_outcome
from cutline.core.privacy import FEWEST
from cutline.core.round_numbers import to_digits
from cutline.core.row_values import COUNT
from cutline.core.rule import FollowUpRule, Rule
from cutline.core.valuation import Terms, less, value

_SHRINKAGE = 0.3
"""The share of its excess that a slice owes to luck, by simulation, if it only just passes the critical value."""


def measured(
    found: Sequence[Found], model: Model, searched: Searched, rows: RankedRows, rule: Rule | None
) -> Iterator[Slice]:
    """On all the rows of the table, even if those that were searched are a sample."""
    slices, cases, stakes = [each.conditions for each in found], searched.at_hand, _stakes(model)
    first = first_met(slices, cases)
    whole, every, first_in_whole = cases, rows, first
    if searched.is_sample:
        whole, first_in_whole = searched.census(model.name, slices, first)
        every = RankedRows.of(whole, model.name)
    for at, each in enumerate(found):
        left = first_in_whole >= at
        own, inside = every.take(left), first_in_whole[left] == at
        size, events, expected = own.unweighted.strata.totals(inside)
        z = each.scale * own.unweighted.strata.z(inside) * np.sign(each.z)
        if z <= each.critical * (1 - 1e-9):  # only the sample's luck made it stand out
            continue
        z = min(z, abs(each.z)) if cases.valuation.clustered else z  # more rows of the same ids may tell no more
        kept = 1 - _SHRINKAGE * float(np.exp(each.critical - z))
        gap = events - expected
        rate, expected_rate, money = _weighted(own.strata, inside, whole, stakes)
        shift = _shift(own.unweighted.strata, inside, expected + kept * gap)
        members = cases.take(np.flatnonzero(first == at))
        mended = _shifted_risks(members.risks[model.name], shift, every.strata, whole.risks[model.name])
        yield Slice(
            model=model.name,
            description=describe(each.conditions),
            overlaps=bool(np.count_nonzero(first_met([each.conditions], cases) == 0) > members.size),
            condition=write_exactly(
                each.conditions, slices[:at], model.settings.where, every_row_seen=not searched.is_sample
            ),
            rows=tidy(size),
            events=tidy(events),
            expected=expected,
            excess=kept * gap,
            excess_low=gap - abs(gap) * each.critical / z,
            excess_high=gap + abs(gap) * each.critical / z,
            money=None if money is None else to_digits(kept * money, 3),
            event_rate=rate,
            expected_rate=expected_rate,
            decisions_changed=_decisions_changed(members, model.name, mended, rule),
        )


def _stakes(model: Model) -> Terms:
    """What rides on a row's event: its exposure, or else what the event costs if the row is passed."""
    valuation, whole = model.tally.valuation, model.tally.whole
    terms = (valuation.amount,) if valuation.amount else less(valuation.tn, valuation.fn)
    for column in filter(None, (term.column for term in terms)):
        named = expression.columns_in(valuation.columns[column])
        if set(named) & set(model.hindsight) or reveals_outcome(model.source, whole, column):
            return ()
    return tuple(term for term in terms if term.scale)


def _weighted(strata: Strata, inside: Bools, cases: Cases, stakes: Terms) -> tuple[float, float, float | None]:
    """The event rate, the expected rate and the money on the difference, under any weights and prevalence.

    Amounts are averaged by each row's chance and not by its outcome, so that no large event decides the sum.
    """
    own, chance = strata.rows.take(inside), strata.chance[inside]
    on_others, on_events = cases.valuation.class_weights
    weight = np.where(own.event, on_events, on_others) * (1.0 if own.size is None else own.size)
    expected = weight * on_events * chance / (on_events * chance + on_others * (1 - chance))
    size, events = float(weight.sum()), float(weight[own.event].sum())
    money = None
    if stakes:
        columns = {name: column[own.positions] for name, column in cases.row_values.columns.items()}
        money = float((events - expected.sum()) * ratio((expected * value(stakes, columns)).sum(), expected.sum()))
    return events / size, float(expected.sum()) / size, money


def _shift(strata: Strata, inside: Bools, events: float) -> float:
    """What must be added to the log-odds of the rows for so many events to be expected."""
    from scipy.special import expit

    shifts, size = np.linspace(-10, 10, 401), strata.rows.size
    sizes = np.bincount(strata.codes[inside], None if size is None else size[inside], strata.sizes.size)
    expected = np.einsum("sk,k->s", expit(shifts[:, None] + _log_odds(strata.rates)), sizes)
    return float(np.interp(events, expected, shifts))


def _shifted_risks(risks: Floats, shift: float, strata: Strata, of_strata: Floats) -> Floats:
    """The risks that go with the log-odds of these, once shifted. `of_strata` are those of the strata's rows."""
    size, log_odds = strata.rows.size, _log_odds(strata.rates)
    middles = np.bincount(strata.codes, of_strata if size is None else of_strata * size) / strata.sizes
    moved = np.interp(np.interp(risks, middles, log_odds) + shift, log_odds, middles)
    return np.maximum(moved, risks) if shift > 0 else np.minimum(moved, risks)


def _decisions_changed(cases: Cases, model: str, risks: Floats, rule: Rule | None) -> float | None:
    """How many of the table's rows would be decided otherwise, if these had such risks."""
    if rule is None or not cases.can_decide(rule):
        return None
    mended = replace(cases, risks={**cases.risks, model: risks})
    changed = np.zeros(cases.size, np.bool_)
    for step in rule.ends if isinstance(rule, FollowUpRule) else [rule]:
        changed |= cases.flags(step) != mended.flags(step)
    rows = how_many(changed, cases.row_values.columns.get(COUNT))
    return 0 if rows < FEWEST else tidy(to_digits(rows / cases.share, 2))


def _log_odds(chance: Floats) -> Floats:
    within = np.clip(chance, 1e-6, 1 - 1e-6)
    return np.log(within / (1 - within))
