"""The back-test of rating grades."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.calibration.reliability import ENOUGH_EXPECTED
from cutline.analyses.grades.findings import finding
from cutline.analyses.grades.records import ENOUGH_PERIODS, FEW_EVENTS, Grade
from cutline.analyses.grades.scale import cells_of, scale_of, thresholds
from cutline.analyses.grades.several_periods import convolved_tails, draws_of, normal_test, ratio_test
from cutline.analyses.grades.wording import the_methods
from cutline.core.arrays import Floats, ratio
from cutline.core.binomial import TRIVIAL, binomial_tails, correlated_tails, jeffreys_tails, log_odds, upper_bound
from cutline.core.coverage import MATERIAL, selected_otherwise
from cutline.core.estimate import Estimate, finite, proportion, tidy, two_sided
from cutline.core.rows import MISSING_GROUP
from cutline.core.settings import Settings
from cutline.core.sums import ClassSums
from cutline.core.tally import Tally

_RED = 0.001


def _for_model(model: Model) -> Fields:
    settings, tally = model.settings, model.tally
    if not (settings.grade or settings.grade_edges):
        return {}
    scale, labels = scale_of(model.source, model.name, settings)
    bins = model.source.graded(model.name)[1] if settings.grade else tally.bins(thresholds(tally.direction, settings))
    held = {label: place for place, label in enumerate(labels) if bins.rows[place]}
    ranked = [held[label] for label in scale.safest_first if label in held]
    risk, rate, effective = (
        ratio(bins.total(*tally.probability), bins.weight),
        bins.rate,
        bins.effective_rows(bins.rate),
    )
    predicted, lgd = np.clip(risk, 0, 1), _loss_rate(tally, settings)
    partial, bent = _partial(model), selected_otherwise(tally, model.source.origin.too_young)
    inversions = {
        riskier: _inversion_p(rate[[safer, riskier]], effective[[safer, riskier]])
        for safer, riskier in pairwise(place for place in ranked if labels[place] not in partial)
        if rate[riskier] < rate[safer] and (scale.basis != "score" or _rises(model, labels[safer], labels[riskier]))
    }
    # A challenger that is right at each of its own scores need not be right within another model's grades.
    tested = tally.is_probability and settings.owns_grades(model.name)
    draws = _draws(model, bins) if tested else np.empty(0)
    testable = bins.effective_rows(predicted)

    def grade(label: str) -> Grade:
        place = held[label]
        observed = proportion(rate[place], effective[place], settings.confidence)
        more: dict[str, Any] = {"predicted": float(predicted[place])} if tally.is_probability else {}
        if tested and not (bent and label in partial):
            more |= back_test(testable[place], draws[:, :, [place]], settings)
        if place in ranked and bins.events.rows[place] < FEW_EVENTS:
            more |= _bounds(effective, rate, ranked[ranked.index(place) :], settings)
        sizes = tidy(bins.weight[place]), tidy(bins.events.weight[place])
        return Grade(label, *sizes, observed, break_even_margin(observed, lgd), inversions.get(place), **more)

    found: dict[str, Any] = {"grades": tuple(grade(label) for label in (*scale.grades, MISSING_GROUP) if label in held)}
    if tested and held and not bent:
        whole = tally.whole
        observed = proportion(whole.rate, whole.effective_rows(whole.rate), settings.confidence)
        mean = float(np.clip(whole.total(*tally.probability) / whole.weight, 0, 1))
        sizes = tidy(whole.weight), tidy(whole.events.weight)
        tests = back_test(float(whole.effective_rows(mean)), draws, settings)
        found["portfolio"] = Grade("(all)", *sizes, observed, break_even_margin(observed, lgd), None, mean, **tests)
    return found


def _partial(model: Model) -> set[str]:
    """The grades in which selection hides enough outcomes to bend the event rate."""
    tally, young = model.tally, model.source.origin.too_young or 0
    if not tally.seen.selected or tally.total("rows") - tally.whole.rows <= young:
        return set()
    others, events, blank = cells_of(model.source, model.name, model.settings).rows.sum(1)
    hidden = blank - (others + events) * young / tally.whole.rows > MATERIAL * events
    labels = scale_of(model.source, model.name, model.settings)[1]
    return {label for label, own in zip(labels, hidden, strict=True) if own}


def _rises(model: Model, safer: str, riskier: str) -> bool:
    """Whether the first model's mean risk tells the two grades apart."""
    cells = cells_of(model.source, model.settings.score[0], model.settings)
    risks = dict(zip(cells.grades, ratio(cells.risk.sum((0, 1)), cells.weight.sum((0, 1))), strict=True))
    return bool(risks[riskier] > risks[safer] + 1e-12)


def _inversion_p(rates: Floats, rows: Floats) -> float | None:
    """Two proportions or, with few events, the exact chance that so many of them fall in the safer grade."""
    both = np.average(rates, weights=rows)
    if rows.min() * min(both, 1 - both) >= ENOUGH_EXPECTED:
        return two_sided((rates[0] - rates[1]) / np.sqrt(both * (1 - both) * (1 / rows).sum()))
    rarer, rows = (rates * rows, rows) if both < 0.5 else (((1 - rates) * rows)[::-1], rows[::-1])
    return min(1.0, 2 * float(binomial_tails(rarer.sum(), rarer[0], rows[0] / rows.sum())[0]))


def _draws(model: Model, bins: ClassSums) -> Floats:
    """The weight, the events and the expected events, by draw of the economy and by grade."""
    settings, tally = model.settings, model.tally
    if not settings.date:
        return np.array([bins.weight, bins.events.weight, bins.total(*tally.probability)])[:, None]
    cells = cells_of(model.source, model.name, settings)
    classes = np.array([tally.valuation.class_weight(event) for event in (False, True)])[:, None, None]
    weight, risk = classes * cells.weight[:2], classes * cells.risk[:2]
    sums = np.array([weight.sum(0), weight[1], (risk + tally.direction.offset * weight).sum(0)])
    return draws_of(sums, cells.periods, settings)


def back_test(rows: float, draws: Floats, settings: Settings) -> dict[str, Any]:
    """For one grade or for several together, whose cases tell as much as so many independent `rows`."""
    weight, events, expected = draws[:, draws[0].sum(1) > 0] * (rows / draws[0].sum())
    observed, predicted = (float(np.clip(each.sum() / rows, 0, 1)) for each in (events, expected))
    case, correlation, periods = (rows, rows * observed, predicted), settings.correlation, len(weight)
    tails = {"jeffreys": jeffreys_tails(*case), "binomial": binomial_tails(*case)}
    if correlation and weight.size > 1:
        rates = np.nan_to_num(ratio(expected, weight)).clip(0, 1)
        tails["correlated"] = convolved_tails(weight, rates, rows * observed, correlation)
    elif correlation is not None:
        tails["correlated"] = correlated_tails(*case, correlation)
    found: dict[str, Any] = {
        f"{test}_p{side}": finite(p)
        for test, both in tails.items()
        for side, p in zip(("", "_high"), both, strict=True)
    }
    too_low, too_high = tails.get("correlated", tails["binomial"])
    if periods > 1:
        scatter = ratio_test(events.sum(1), expected.sum(1))
        found |= {"periods_p": scatter, "normal_z": normal_test((events - expected).sum(1) / weight.sum(1))}
        if correlation is None and periods >= ENOUGH_PERIODS:  # the scatter can clear a grade, but never fail it
            too_low, too_high = max(too_low, scatter), max(too_high, 1 - scatter)
    p_value = min(1.0, 2 * float(min(too_low, too_high)))
    if p_value < 1 - settings.confidence and abs(log_odds(observed) - log_odds(predicted)) > TRIVIAL:
        light = "red" if p_value < _RED else "yellow"
    else:
        light = "green" if rows * min(predicted, 1 - predicted) >= ENOUGH_EXPECTED else "grey"
    return found | {"light": light, "light_p": finite(p_value), "periods": periods}


def _bounds(rows: Floats, rates: Floats, worse: Sequence[int], settings: Settings) -> dict[str, float]:
    """For the first of these grades: pooled with the others, and alone."""
    how = float(settings.confidence), settings.correlation or 0.0
    return {
        name: upper_bound(float(rows[places].sum()), float((rows * rates)[places].sum()), *how)
        for name, places in (("upper_bound", list(worse)), ("own_upper_bound", list(worse[:1])))
    }


def break_even_margin(rate: Estimate, lgd: float | None) -> Estimate:
    """The margin m at which (1 - rate) * m equals rate * lgd."""
    if lgd is None:
        return Estimate(None, reason="no loss rate (lgd) was given")
    return Estimate.of(
        *(lgd * ratio(p, 1 - p) for p in (float(rate), *rate.interval)), undefined="every case is an event"
    )


def _loss_rate(tally: Tally, settings: Settings) -> float | None:
    """The stated loss given default, or else the payoff's where that is one share of the amount."""
    loss, amount = tally.valuation.fn, tally.valuation.amount
    if settings.lgd is None and amount and amount.scale and loss.column == amount.column and loss.scale < 0:
        return -loss.scale / amount.scale
    return settings.lgd


def _for_table(run: Run) -> Fields:
    if not (run.settings.grade or run.settings.grade_edges):
        return {}
    return {"grade_scale": scale_of(run.source, run.champion.name, run.settings)[0]}


GRADES = Analysis("grades", for_model=_for_model, for_table=_for_table, findings=finding, methods=the_methods)
