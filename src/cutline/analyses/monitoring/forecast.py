"""What new decisions should bring before their outcomes are in, if each score still means what it did."""

from __future__ import annotations

from dataclasses import replace
from functools import reduce
from operator import add
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.monitoring.bands import BLANK, EVENTS, OTHERS, SavedBands, Zone, filled
from cutline.analyses.monitoring.model_tests import ModelTests
from cutline.analyses.monitoring.records import Forecast
from cutline.core.arrays import Bools, Floats, ratio
from cutline.core.coverage import LEAST_SHARE
from cutline.core.estimate import Estimate, proportion, tidy
from cutline.core.payoff import CELLS
from cutline.core.privacy import APART
from cutline.core.sums import Sums
from cutline.core.valuation import Term, Valuation

if TYPE_CHECKING:
    from cutline.result import Evaluation

METHOD = (
    "Before outcomes, each new row takes the event rate of the baseline's rows in its band of the score; its amounts "
    "take the events' share of those amounts, where the baseline holds that. The interval covers the luck of the new "
    "outcomes and the noise in the baseline's rates, and no change in risk at the same score."
)
_OUTSIDE = "the scores lie outside the baseline's range"
_UNSEEN = "the rule acts on scores at which the baseline has too few outcomes"
_NEGLIGIBLE, _OFF_SCALE = 0.01, 0.05  # shares of the rows
_SOME_EVENTS = 0.1  # added to a band for its variance, which would be 0 without events


def forecast(tests: ModelTests, zones: list[Zone]) -> Forecast | None:
    """For the rows without an outcome, unless those were left by a choice, as the open among closed cases are."""
    baseline, saved, payoff = tests.baseline, SavedBands(tests.frozen), tests.settings.payoff
    if tests.current and not (tests.settings.maturity and tests.current.unlabelled):
        return None
    rows = [zone.rows[BLANK if tests.current else OTHERS] for zone in zones]
    if sum(own.rows.sum() for own in rows[:-1]) < APART:
        return None
    seen = (saved.labelled > 0) & _within_seen(tests, saved)
    rate = filled(ratio(saved.weights[EVENTS], saved.labelled), seen)
    spread = _spread(tests, saved, rate, seen, reduce(add, rows))

    def unseen(acted_on: list[Sums]) -> bool:
        weight = sum((own.weight for own in acted_on), np.zeros(rate.size))
        return bool(weight[~seen].sum() > _NEGLIGIBLE * weight.sum())

    pairs = list(zip(zones, rows, strict=True))
    bad = sum(float(own.weight @ rate) * zone.passes[0] for zone, own in pairs)
    passed = bad + sum(float(own.weight @ (1 - rate)) * zone.passes[1] for zone, own in pairs)
    rule = tests.frozen.cutoff_rule
    flagged_from = rule.threshold if rule and rule.capacity is None else np.inf
    reason = _OUTSIDE if _off_scale(tests, flagged_from) else None
    if reason or unseen(rows[:-1]):
        undefined = Estimate(None, reason=reason or _UNSEEN)
        return Forecast(tidy(round(passed)), undefined, undefined, own_amounts=False)
    share = bad / passed
    slopes = [((zone.passes[0] * (1 - share) + zone.passes[1] * share) / passed, own) for zone, own in pairs]
    variance = float(spread @ sum(slope**2 * own.squared_weight for slope, own in slopes))
    bad_rate = proportion(share, float(ratio(max(share * (1 - share), 1e-12), variance)), tests.confidence)
    bad_rate = replace(bad_rate, se=variance**0.5)
    reason = _OUTSIDE if zones[-1].pays and _off_scale(tests, np.inf) else None
    if payoff is None or reason or unseen([own for zone, own in pairs if zone.pays]):
        profit = Estimate(None, reason=(reason or _UNSEEN) if payoff else "there is no payoff")
        return Forecast(tidy(round(passed)), bad_rate, profit, own_amounts=False)
    stakes = baseline.settings.valuation()
    priced = stakes.columns.keys() <= rows[0].valuation.columns.keys() and not tests.source.origin.unpriced
    priced = priced and not (payoff.is_realised or baseline.hindsight)
    if priced:
        total, variance = _on_own_amounts(tests, saved, pairs, rate, seen, spread)
    else:
        total, variance = _on_saved_amounts(tests, saved, pairs, rate, seen)
    profit = Estimate.normal(total, variance, tests.confidence)
    return Forecast(tidy(round(passed)), bad_rate, profit, own_amounts=priced)


def _within_seen(tests: ModelTests, saved: SavedBands) -> Bools:
    """The bands outside the baseline's unseen ranges."""
    if not tests.baseline.selected:
        return np.ones(saved.labelled.size, bool)
    share = ratio(saved.labelled, saved.labelled + saved.weights[BLANK])
    return share >= LEAST_SHARE * np.nanmax(share)


def _off_scale(tests: ModelTests, below: float) -> bool:
    """Whether, of the rows under a threshold, many more lie outside the baseline's range than luck would put there."""
    tally, span = tests.source.tally(tests.name), tests.frozen.model.score_range or (0, 0)
    low, high = np.sort(tally.direction.risk(np.array(span)))
    margin = 1e-6 * (high - low)
    safer, not_riskier, every = tally.at(np.minimum([low - margin, high + margin, np.inf], below)).passed_weight
    return bool(not_riskier - safer < (1 - _OFF_SCALE - 2 * APART / tests.baseline.rows) * every)


def _spread(tests: ModelTests, saved: SavedBands, rate: Floats, seen: Bools, new: Sums) -> Floats:
    """In each band, the variance for each squared unit at stake: from the new outcomes, and from the baseline's."""
    baseline, labelled = tests.baseline, np.maximum(filled(saved.labelled, seen), 1e-300)
    # The weight behind one row of each class, which differs under a prevalence.
    per_event, per_other = (
        own.sum() / max(1, rows)
        for own, rows in zip(saved.weights, (baseline.events, baseline.rows - baseline.events), strict=False)
    )
    rate = (rate * labelled + _SOME_EVENTS * per_event) / (labelled + _SOME_EVENTS * (per_event + per_other))
    effect = _design_effect(baseline)
    of_baseline = (
        ratio(new.weight**2, new.squared_weight) / labelled * ((1 - rate) * per_event + rate * per_other) * effect
    )
    # The rows of an id share their luck as they did in the baseline or, if none repeated there, wholly.
    then = (baseline.rows + baseline.unlabelled) / baseline.origin.independent_cases
    now = max(1.0, tests.source.tally(tests.name).total("rows") / tests.source.origin.independent_cases)
    shared = (effect - 1) / (then - 1) if then > 1 else 1.0
    return rate * (1 - rate) * (1 + (now - 1) * shared + np.nan_to_num(of_baseline))


def _design_effect(baseline: Evaluation) -> float:
    rate = baseline.event_rate
    if baseline.settings.prevalence or not (rate.se and baseline.both_classes):
        return 1.0
    return max(1.0, rate.variance * baseline.rows / (float(rate) * (1 - float(rate))))


def _on_own_amounts(
    tests: ModelTests, saved: SavedBands, pairs: list[tuple[Zone, Sums]], rate: Floats, seen: Bools, spread: Floats
) -> tuple[float, float]:
    stakes = tests.baseline.settings.valuation()
    total, variance = 0.0, 0.0
    for zone, rows in pairs:
        events, others = zone.earns
        for term in events:
            total += float(rows.total(term) @ _share_of_events(saved, stakes, term.column, rate, seen))
        for term in others:
            total += float(rows.total(term) @ (1 - _share_of_events(saved, stakes, term.column, rate, seen)))
        swing = [*events, *(term.times(-1) for term in others)]
        variance += float(spread @ rows.product(swing, swing))
    return total, variance


def _share_of_events(saved: SavedBands, stakes: Valuation, column: str | None, rate: Floats, seen: Bools) -> Floats:
    """How much of a column's total in each band lay on events, or else how many of its rows did."""
    terms: dict[str, Term] = {cell: getattr(stakes, cell) for cell in CELLS}
    events, others = (
        next((saved.money[c] / terms[c].scale for c in cells if terms[c].column == column and terms[c].scale), None)
        for cells in (("fn", "tp"), ("tn", "fp"))
    )
    amount, exposure = stakes.amount, saved.exposure
    whole = exposure / amount.scale if exposure is not None and amount and amount.column == column else None
    if column is None or sum(each is not None for each in (events, others, whole)) < 2:
        return rate
    events = whole - others if events is None else events  # type: ignore[operator]
    whole = events + others if others is not None else whole
    share = ratio(events, whole)
    return np.where(seen & np.isfinite(share), share, rate)


def _on_saved_amounts(
    tests: ModelTests, saved: SavedBands, pairs: list[tuple[Zone, Sums]], rate: Floats, seen: Bools
) -> tuple[float, float]:
    """Without amounts of their own, rows earn what the baseline's did, and vary as much."""
    assert tests.frozen.option is not None
    each = {cell: filled(ratio(money, saved.labelled), seen) for cell, money in saved.money.items()}
    total = sum(
        float(rows.weight @ (scale * (each[cell] if cell else share)))
        for zone, rows in pairs
        for terms, share in zip(zone.cells, (rate, 1 - rate), strict=True)
        for scale, cell in terms
    )
    # The baseline's own variance, for both samples, and more if the rule passes more events now.
    before = tests.frozen.option.policy.profit
    growth = sum(float(rows.weight.sum()) for _, rows in pairs) / float(np.sum(saved.weights))
    passed = pairs[0][1].weight
    riskier = float(ratio(passed @ rate / (growth or 1), tests.frozen.option.policy.fn))
    return total, before.variance * max(1.0, np.nan_to_num(riskier)) * growth * (1 + growth)
