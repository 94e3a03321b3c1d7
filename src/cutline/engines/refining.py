"""From rows on an engine to tallies that are exact where it decides, and fine enough everywhere else."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Bools, Floats
from cutline.core.buckets import UNLABELLED, Buckets, class_sums_of
from cutline.core.coverage import unsettled_edges
from cutline.core.direction import ScoreDirection
from cutline.core.edges import between, in_log_odds, usable
from cutline.core.metric import PROFIT
from cutline.core.optimism import CutoffSearch
from cutline.core.row_values import WEIGHT
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.table_valuation import restated, valuation_for
from cutline.core.valuation import Valuation
from cutline.engines import tallying
from cutline.engines.deciding import deciding_stretches
from cutline.engines.ids import identified
from cutline.engines.scan import Scan
from cutline.engines.sharpening import EDGES, sharpen
from cutline.engines.source import Streamed

AUC_BOUND = 1e-4
FEW_SCORES = 10_000
"""Under this many distinct scores, each gets a bucket of its own."""
LARGEST_SHARE = 1e-3
"""Of the rows, in one bucket that merges different scores."""
_FIRST_EDGES = 13_000  # for probabilities, whose shape is known
_NEAR_BEST = 200  # thresholds that could win a resample, at which sums by id are exact
_ROUND_PROBABILITIES = (np.arange(1000) / [[1e3], [1e4], [1e5]]).round(10).ravel()


def refined(scan: Scan, settings: Settings, marked: Mapping[str, Sequence[float]]) -> Streamed:
    """The source, with buckets that also break at each model's `marked` scores."""
    marked = {model: [*marked.get(model, ()), *settings.group_cutoffs.get(model, {}).values()] for model in scan.spans}
    edges = {
        model: _first_edges(
            span, scan.directions[model], [*marked.get(model, ()), *settings.grade_edges], settings, model
        )
        for model, span in scan.spans.items()
    }
    buckets = {model: held for (model, _), held in tallying.tally(scan, edges, "Tallying the scores").items()}
    valuation = valuation_for(settings, scan.origin, scan.row_values, weighted=WEIGHT in scan.row_values)
    if settings.prevalence is not None:
        valuation = restated(class_sums_of(buckets[settings.score[0]].sums, valuation).map(np.sum), settings)
    goals = _goals(settings, valuation) if scan.origin.event else []

    def contested(model: str) -> Bools:
        tally = buckets[model].tally(valuation, scan.directions[model])
        seen = tally.within(tally.coverage)
        table = seen.every()[1]
        opened = [stretches for goal in goals for stretches in deciding_stretches(seen, table, goal, settings)]
        opened += unsettled_edges(tally)
        return np.any(opened, axis=0) & buckets[model].mixed

    buckets = {model: buckets[model] for model in settings.score}
    unsettled = sharpen(scan, buckets, lambda model: contested(model) | _coarse(buckets[model], valuation))
    unproven = tuple(model for model in unsettled if contested(model).any())
    first = buckets[settings.score[0]]
    scan, decisive = identified(scan, settings, first), {}
    if scan.with_replicate and scan.origin.clusters:
        for model, direction in scan.directions.items():
            stated = [*marked.get(model, ()), *settings.grade_edges, *settings.cutoff.get(model, ())]
            tally = buckets[model].tally(valuation, direction)
            searches = [CutoffSearch(tally.within(tally.coverage), goal, _NEAR_BEST) for goal in goals]
            decisive[model] = np.hstack([[], *map(direction.threshold, stated), *(s.thresholds for s in searches)])
        valuation = replace(valuation, rows_per_id=float(first.rows.sum()) / scan.origin.clusters.ids)
    return Streamed(scan, settings, valuation, buckets, unproven, decisive)


def _first_edges(
    span: tuple[float, float], direction: ScoreDirection, scores: Sequence[float], settings: Settings, model: str
) -> Floats:
    low, high = span[0] + direction.offset, span[1] + direction.offset
    given = np.array([direction.threshold(score) for score in (*scores, *settings.cutoff.get(model, ()))])
    if low < 0 or high > 1:
        return usable(given, between(np.array(span[:1]), np.array(span[1:]), np.array([EDGES])))
    certain = np.array([np.nextafter(-direction.offset, 1), 1 - direction.offset])
    curve = direction.from_probability(_ROUND_PROBABILITIES)  # the thresholds of any decision curve are among them
    return usable(given, certain, curve, in_log_odds(low, high, _FIRST_EDGES) - direction.offset)


def _goals(settings: Settings, valuation: Valuation) -> list[Goal]:
    """The user's goal, and the most profit under no limit, which the probabilities are set against."""
    goals = [Goal(settings.objective, settings.bounds, valuation)] if settings.objective else []
    return [*goals, Goal(PROFIT, (), valuation)] if settings.payoff else goals


def _coarse(buckets: Buckets, valuation: Valuation) -> Bools:
    """The buckets that blur too much."""
    if buckets.low.size < FEW_SCORES:
        return buckets.mixed
    scored = buckets.weights(valuation).sum(axis=0)
    weights = buckets.weights(valuation)[:UNLABELLED] * np.array(valuation.class_weights)[:, None]
    heavy = weights.sum(axis=0) > LARGEST_SHARE * weights.sum()
    if len(buckets.sums[()]) > UNLABELLED:
        heavy |= scored > LARGEST_SHARE * scored.sum()
    tied, pairs = weights.prod(axis=0) * buckets.mixed / 2, weights.sum(axis=1).prod()
    if tied.sum() > AUC_BOUND * pairs:
        order = tied.argsort()
        heavy[order[tied[order].cumsum() > AUC_BOUND * pairs / 2]] = True
    return heavy & buckets.mixed
