"""Pass, review or flag: the two best cutoffs when the cases between them can have a follow-up test."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.estimate import Estimate, finite, tidy
from cutline.core.metric import PROFIT
from cutline.core.pricing import Term
from cutline.core.settings import FollowUp, Settings
from cutline.core.sums import Part, variance
from cutline.core.tally import Tally
from cutline.decisions.honest import corrected
from cutline.decisions.resample import CUBE_ROOT_LAW, Flagged, resample

_DRAWS = 100


@dataclass(frozen=True)
class Triage:
    """A reviewed case is flagged if its follow-up is positive. Rates and profit are expected over that test."""

    review_cutoff: float | None
    flag_cutoff: float | None
    passed: float
    reviewed: float
    flagged: float
    recall: float | None
    specificity: float | None
    tests_per_case_found: float | None
    profit: Estimate
    honest_profit: Estimate
    review_probabilities: tuple[float, float] | None
    """Between which true probabilities a review pays, if that is the same on every row and it ever does."""


def measure_triage(tally: Tally, test: FollowUp, settings: Settings) -> Triage:
    thresholds, table = tally.every()
    chosen = thresholds[list(_choose(*_gains(Flagged.of(table), test), test.capacity))]
    zones = tally.bins(chosen)
    parts: list[Part] = []
    for sums, positive in ((zones.events, test.sensitivity), (zones.others, 1 - test.specificity)):
        flagged, passed = tally.pricing.flagged(sums.event), tally.pricing.passed(sums.event)
        reviewed = [flagged.times(positive), passed.times(1 - positive), Term(-test.cost)]
        parts += [(sums.map(itemgetter(n)), terms) for n, terms in enumerate(([passed], reviewed, [flagged]))]
    profit = Estimate.normal(sum(rows.total(*terms) for rows, terms in parts), variance(parts), settings.confidence)
    events, others = zones.events.weight, zones.others.weight
    cutoffs = tally.cutoff(chosen)
    return Triage(
        review_cutoff=finite(cutoffs[0]),
        flag_cutoff=finite(cutoffs[1]),
        passed=tidy(zones.weight[0]),
        reviewed=tidy(zones.weight[1]),
        flagged=tidy(zones.weight[2]),
        recall=finite(ratio(test.sensitivity * events[1] + events[2], events.sum())),
        specificity=finite(ratio(others[0] + test.specificity * others[1], others.sum())),
        tests_per_case_found=finite(ratio(zones.weight[1], test.sensitivity * events[1])),
        profit=profit,
        honest_profit=corrected(profit, _optimism(tally, chosen, test, settings.seed), PROFIT, settings.confidence),
        review_probabilities=_review_probabilities(test, settings),
    )


def _gains(flagged: Flagged, test: FollowUp) -> tuple[Floats, Floats, Floats]:
    """From each threshold up: the weight, the gain of reviewing over passing, and of flagging over reviewing."""
    weight = flagged.events + flagged.others
    review = test.sensitivity * flagged.saved_on_events + (1 - test.specificity) * flagged.saved_on_others
    review -= test.cost * weight
    return weight, review, flagged.saved_on_events + flagged.saved_on_others - review


def _choose(weight: Floats, review: Floats, flag: Floats, capacity: float | None) -> tuple[int, int]:
    """The two places with the most gain. Among equals the one that flags fewest wins, then that reviews fewest."""
    places = np.arange(weight.size)
    if capacity is None:
        first, best = np.zeros_like(places), np.maximum.accumulate(review)
    else:
        first = (-weight).searchsorted(-(weight + capacity * (1 + 1e-12)))
        best, window, width = review.copy(), review, 1
        while (fits := (places - first + 1 >= 2 * width).nonzero()[0]).size:  # each range's best, by doubling
            window, width = np.maximum(window[:-width], window[width:]), 2 * width
            best[fits] = np.maximum(window[first[fits]], window[fits - width + 1])
    tolerance = 1e-12 * (np.abs(review).max() + np.abs(flag).max())
    upper = np.flatnonzero(best + flag >= (best + flag).max() - tolerance)[-1]
    return int(first[upper] + np.flatnonzero(review[first[upper] : upper + 1] >= best[upper] - tolerance)[-1]), int(
        upper
    )


def _optimism(tally: Tally, chosen: Floats, test: FollowUp, seed: int) -> float:
    thresholds = np.union1d(tally.spread(4000), chosen)
    table, ours = tally.at(thresholds), thresholds.searchsorted(chosen)
    _, review, flag = _gains(Flagged.of(table), test)
    gaps = []
    for drawn in zip(*_gains(resample(table, _DRAWS, seed), test), strict=True):
        picks = _choose(*drawn, test.capacity)
        lucks = drawn[1] - review, drawn[2] - flag
        gaps.append(sum(luck[pick] - luck[own] for luck, pick, own in zip(lucks, picks, ours, strict=True)))
    return max(0.0, CUBE_ROOT_LAW * float(np.mean(gaps)))


def _review_probabilities(test: FollowUp, settings: Settings) -> tuple[float, float] | None:
    if settings.payoff is None or settings.payoff.columns or not settings.payoff.stakes:
        return None
    loss, gain = settings.payoff.stakes
    alarm, cleared = (1 - test.specificity) * gain, test.specificity * gain
    low = float(ratio(alarm + test.cost, alarm + test.sensitivity * loss))
    high = float(ratio(cleared - test.cost, cleared + (1 - test.sensitivity) * loss))
    return (low, high) if 0 <= low < high <= 1 else None
