"""Vintage curves, and the test of young cases against old ones at the same age."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.core import formatting
from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.binning import Combinations
from cutline.core.binomial import TRIVIAL, binomial_tails
from cutline.core.estimate import tidy
from cutline.core.finding import Findings, Messages
from cutline.core.maturity import Cohorts, Maturity
from cutline.core.privacy import FEWEST, cases_in, pooled
from cutline.core.words import words_for

if TYPE_CHECKING:
    from cutline.result import Evaluation

QUINTILES = (20, 40, 60, 80)
finding = Findings()


@dataclass(frozen=True)
class VintageCurve:
    """One group of cases, at each age that all of them have reached."""

    group: str
    rows: float
    ages: tuple[int, ...]
    """In the horizon's unit: months or days."""
    events: tuple[float, ...]
    """So far."""
    event_rates: tuple[float, ...]


@dataclass(frozen=True)
class YoungCases:
    """The events so far among the cases that are too young, by weight."""

    events: float
    expected: float
    """At the rates that the older cases had at the same ages."""
    p_value: float
    worse: bool


@dataclass(frozen=True)
class Vintages:
    first: str
    last: str
    """The first period and the last with cases that are old enough."""
    by_period: tuple[VintageCurve, ...]
    by_score: tuple[VintageCurve, ...]
    """The cases that are old enough, in bands of the first score, from the safest."""
    young: YoungCases | None
    """None if no young case has lived a step, or too few."""


def _for_table(run: Run) -> Fields:
    if not (maturity := run.settings.maturity):
        return {}
    tally = run.champion.tally
    edges = np.unique(tally.quantile_edges(QUINTILES))
    cohorts = run.source.cohorts(run.champion.name, edges)
    bands = formatting.ranges(np.sort(tally.cutoff(edges)).tolist(), tally.direction.levels)
    bands = bands[:: -1 if tally.direction.safer else 1]
    old = cohorts.seen >= maturity.steps
    vintages = Vintages(
        first=cohorts.periods[cohorts.period[old].min()],
        last=cohorts.periods[cohorts.period[old].max()],
        by_period=tuple(_curves(cohorts, cohorts.periods, cohorts.period, cohorts.seen >= 0, maturity)),
        by_score=tuple(_curves(cohorts, bands, cohorts.band, old, maturity)),
        young=_young_cases(_by_age(cohorts), maturity.steps, 1 - run.settings.confidence),
    )
    return {"vintages": vintages}


def _curves(
    cohorts: Cohorts, labels: Sequence[str], codes: Ints, among: Bools, how: Maturity
) -> Iterator[VintageCurve]:
    headcounts = _headcounts(cohorts, among, codes, len(labels))
    names, places = pooled(labels, headcounts)
    for place, name in enumerate(names):
        own = among & (places[codes] == place)
        if cases_in(headcounts[places == place].sum(axis=0)) >= FEWEST and (steps := int(cohorts.seen[own].min())):
            events, weights = (
                np.bincount(cohorts.happened[own], each[own], steps + 1)[1 : steps + 1].cumsum()
                for each in (cohorts.rows, cohorts.weight)
            )
            ages = tuple(map(how.age_at, range(1, steps + 1)))
            rates = np.minimum(weights / cohorts.weight[own].sum(), 1)
            yield VintageCurve(
                name, tidy(cohorts.rows[own].sum()), ages, tuple(map(tidy, events)), tuple(rates.tolist())
            )


def _headcounts(cohorts: Cohorts, among: Bools, codes: Ints, size: int) -> Floats:
    """For each code, its rows among some in each replicate group."""
    groups = int(cohorts.replicate.max()) + 1
    cells = codes * groups + cohorts.replicate
    return np.bincount(cells[among], cohorts.rows[among], size * groups).astype(np.float64).reshape(size, groups)


def _by_age(cohorts: Cohorts) -> Cohorts:
    """With all the periods and bands as one."""
    kinds = Combinations.of([cohorts.replicate, cohorts.seen + 1, cohorts.happened])
    replicate, seen, happened = kinds.keys
    sums = (kinds.total(each) for each in (cohorts.rows, cohorts.weight, cohorts.squared_weight))
    single = np.zeros_like(seen)
    return Cohorts(("",), single, replicate, single, seen - 1, happened, *sums)


def _young_cases(cohorts: Cohorts, steps: int, alpha: float) -> YoungCases | None:
    """The log-rank comparison, with a binomial tail in place of the normal one, since young events are few."""
    young, step = cohorts.seen < steps, np.arange(1, steps + 1)[:, None]
    at_risk = (cohorts.seen >= step) & (cohorts.happened >= step)
    at_risk &= (at_risk & ~young).any(axis=1, keepdims=True)
    struck = at_risk & (cohorts.happened == step)
    if cases_in(_headcounts(cohorts, at_risk[0] & young, cohorts.period, 1)[0]) < FEWEST or not struck.any():
        return None
    exposed, exposed_old, events, events_old = (
        each @ (cohorts.weight * side) for each in (at_risk, struck) for side in (young, ~young)
    )
    share, hazard = (_rate(each, exposed + exposed_old) for each in (exposed, events + events_old))
    # Weighted events, and those that share ids, count for as many equal ones as would vary as much.
    residuals = ((young - share[:, None]) * (struck - at_risk * hazard[:, None])).sum(axis=0)
    if not residuals.any():
        return None
    spread = residuals**2 @ cohorts.squared_weight
    if cohorts.replicate.any():
        totals = np.bincount(cohorts.replicate, residuals * cohorts.weight)[np.unique(cohorts.replicate)]
        spread = max(spread, totals.size * totals.var(ddof=totals.size > 1))
    unit = spread / (residuals**2 @ cohorts.weight)
    total, observed = float((events + events_old).sum()), float(events.sum())
    p_value = float(binomial_tails(total / unit, observed / unit, share @ (events + events_old) / total)[0])
    expected = float(exposed @ _rate(events_old, exposed_old))
    worse = p_value < alpha and observed > expected * np.exp(TRIVIAL)
    return YoungCases(tidy(observed), expected, p_value, bool(worse))


def _rate(part: Floats, whole: Floats) -> Floats:
    return part / np.where(whole > 0, whole, 1)


def young_against_old(result: Evaluation, young: YoungCases) -> str:
    weighted = ", by weight" if result.settings.weight else ""
    return (
        f"their {words_for(result.settings).events} so far number {formatting.count(round(young.events))}{weighted}, "
        f"where the older ones' rates would give {formatting.count(round(young.expected))}"
    )


@finding(
    "warning",
    "Expect more events on new cases than these figures show. Find out what changed, and try a shorter horizon, "
    "which takes in later vintages.",
)
def young_vintages_worse(result: Evaluation) -> Messages:
    """The cases too young to have an outcome surely have more events than older ones had at the same age."""
    if result.vintages and (young := result.vintages.young) and young.worse:
        yield f"Young vintages run worse than old ones at the same age: {young_against_old(result, young)}."


def _methods(result: Evaluation) -> dict[str, str]:
    if not result.vintages:
        return {}
    return {
        "vintages": "A case has an outcome once its start plus the horizon, by the calendar, is on or before the as-of "
        "date. A curve runs to the age that all its cases have reached. Young cases are set against older ones age by "
        "age, as in the log-rank test, with a one-sided binomial tail."
    }


VINTAGES = Analysis("vintages", for_table=_for_table, findings=finding, methods=_methods)
