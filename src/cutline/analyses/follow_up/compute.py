"""Pass, review or flag: the two best cutoffs when the cases between them can have a follow-up test."""

from dataclasses import dataclass
from operator import itemgetter

import numpy as np

from cutline.analyses.base import Analysis, Fields, Model
from cutline.analyses.follow_up.two_cutoffs import Zones, best_pair
from cutline.core.arrays import ratio
from cutline.core.estimate import Estimate, finite, tidy
from cutline.core.metric import PROFIT, find_metric
from cutline.core.optimism import corrected
from cutline.core.search import Goal
from cutline.core.setting_readers import FollowUp
from cutline.core.settings import Settings
from cutline.core.sums import Part, variance
from cutline.core.tally import Tally
from cutline.core.valuation import Term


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
    allowed: bool
    """Whether the final decisions meet the limits. If none can, this is the nearest policy."""
    profit: Estimate
    honest_profit: Estimate
    review_probabilities: tuple[float, float] | None
    """Between which true probabilities a review pays, if that is the same on every row and it ever does."""


def measure_triage(tally: Tally, test: FollowUp, settings: Settings) -> Triage:
    goal = Goal(PROFIT, settings.bounds, tally.valuation)
    chosen, optimism = best_pair(tally, test, goal, settings.seed)
    table = tally.at([-np.inf, *chosen, np.inf])
    final, zones, sizes = Zones.of(table, test).counts(1, 2), tally.bins(chosen), np.diff(table.passed_weight)
    parts: list[Part] = []
    for sums, positive in ((zones.events, test.sensitivity), (zones.others, 1 - test.specificity)):
        flagged, passed = tally.valuation.flagged(sums.event), tally.valuation.passed(sums.event)
        reviewed = [flagged.times(positive), passed.times(1 - positive), Term(-test.cost)]
        parts += [(sums.map(itemgetter(n)), terms) for n, terms in enumerate(([passed], reviewed, [flagged]))]
    profit = Estimate.normal(sum(rows.total(*terms) for rows, terms in parts), variance(parts), settings.confidence)
    cutoffs = tally.cutoff(chosen)
    return Triage(
        review_cutoff=finite(cutoffs[0]),
        flag_cutoff=finite(cutoffs[1]),
        passed=tidy(sizes[0]),
        reviewed=tidy(sizes[1]),
        flagged=tidy(sizes[2]),
        recall=finite(find_metric("recall")(final)),
        specificity=finite(find_metric("specificity")(final)),
        tests_per_case_found=finite(ratio(zones.weight[1], test.sensitivity * zones.events.weight[1])),
        allowed=not goal.shortfall(final),
        profit=profit,
        honest_profit=corrected(profit, optimism, PROFIT, settings.confidence),
        review_probabilities=_review_probabilities(test, settings),
    )


def _review_probabilities(test: FollowUp, settings: Settings) -> tuple[float, float] | None:
    if settings.payoff is None or settings.payoff.columns or not settings.payoff.stakes:
        return None
    loss, gain = settings.payoff.stakes
    alarm, cleared = (1 - test.specificity) * gain, test.specificity * gain
    low = float(ratio(alarm + test.cost, alarm + test.sensitivity * loss))
    high = float(ratio(cleared - test.cost, cleared + (1 - test.sensitivity) * loss))
    return (low, high) if 0 <= low < high <= 1 else None


def _for_model(model: Model) -> Fields:
    test = model.settings.follow_up
    return {"triage": measure_triage(model.tally, test, model.settings)} if test else {}


FOLLOW_UP = Analysis("follow_up", for_model=_for_model)
