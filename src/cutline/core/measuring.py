"""From confusion matrices to policies. Each formula runs once over all the tables that are asked for together."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cutline.core.amounts import amount_metrics, rounded_amounts, typical_amount
from cutline.core.arrays import in_batches
from cutline.core.assurance import meets
from cutline.core.cell_sampling import CellSampling
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.count_intervals import count_metrics
from cutline.core.estimate import Estimate, critical, finite, tidy
from cutline.core.limit import Limit
from cutline.core.metric import BY_AMOUNT, LOSS_RATE, PROFIT, UNSEEN, Metric, catalogue
from cutline.core.policy import CellCounts, LimitCheck, Policy
from cutline.core.privacy import are_few, grain_for
from cutline.core.settings import Settings
from cutline.core.sums import variance

_UNSEEN = Estimate(None, reason=UNSEEN)
BASELINES = {"pass_everyone": False, "flag_everyone": True}
"""Whether each flags."""


class Asked(NamedTuple):
    """One table whose policy is wanted."""

    table: ConfusionMatrix
    cutoff: Any
    confidence: float
    """With the degrees of freedom of its own rows."""
    optimism: float = 0.0
    """How far choosing the cutoff on these rows overstates profit."""


def measure_policy(table: ConfusionMatrix, cutoff: Any, settings: Settings, optimism: float = 0.0) -> Policy:
    return measure_policies([Asked(table, cutoff, settings.confidence, optimism)], settings)[0]


def measure_policies(asked: Sequence[Asked], settings: Settings) -> list[Policy]:
    """The policy behind each table. All must be valued alike."""
    return in_batches(partial(_policies, settings), asked, lambda one: (len(one.table.parts), critical(one.confidence)))


def _policies(settings: Settings, asked: Sequence[Asked]) -> Iterator[Policy]:
    """For tables with as many parts and the same confidence."""
    tables, confidence = ConfusionMatrix.stacked([each.table for each in asked]), asked[0].confidence
    wanted = _count_metrics(settings)
    columns: dict[str, list[Estimate]] = {metric.name: [] for metric in wanted}
    for size in {4, len(tables.parts)}:
        columns |= count_metrics(tables, [each for each in wanted if len(tables.parts_in(each)) == size], confidence)
    columns |= amount_metrics(tables, confidence) | {"profit": _profits(tables, settings, confidence)}
    gains = {name: over_baseline(tables, flag) for name, flag in BASELINES.items() if settings.payoff}
    samplings = CellSampling.of(tables, confidence, settings.beta)
    cases = np.array([part.cases for part in tables.parts]).T
    telling = set(are_few(cases).nonzero()[0].tolist()) if tables.valuation.amount else ()
    amounts, events = typical_amount(tables.whole), tables.whole.events.rows
    counts = tables.counts
    weights = np.column_stack(np.broadcast_arrays(*counts[:4], counts.unlabelled_flagged, counts.unlabelled_passed))

    for place, (table, cutoff, _, optimism) in enumerate(asked):
        metrics = {name: column[place] for name, column in columns.items()}
        if not table.known:
            metrics |= dict.fromkeys(_needing_outcomes(table, wanted, settings), _UNSEEN)
        if place in telling:
            metrics = rounded_amounts(metrics, grain_for(amounts[place]), events[place], settings.bounds)
        over = {
            name: Estimate.normal(gain[place] - optimism, spread[place] + optimism**2, confidence, against=0)
            if table.known and table.baseline_known(BASELINES[name])
            else _UNSEEN
            for name, (gain, spread) in gains.items()
        }
        tp, fp, fn, tn, flagged, passed = map(tidy, weights[place].tolist())
        yield Policy(
            cutoff=None if cutoff is None else finite(cutoff),
            tp=tp,
            fp=fp,
            fn=fn,
            tn=tn,
            metrics=metrics,
            limits=tuple(_check(limit, metrics[limit.metric.name], table) for limit in settings.bounds),
            baseline_gains=over,
            sampling=samplings[place],
            counted=_counted(table) if table.valuation.stratified else None,
            unlabelled_flagged=flagged,
            unlabelled_passed=passed,
            _cases=tuple(cases[place].astype(float).tolist()) if table.valuation.clustered else (),
        )


def _counted(table: ConfusionMatrix) -> CellCounts:
    return CellCounts(*(tidy(cell.weight) for cell in table.valued(table.valuation.unrestated).cells))


def _count_metrics(settings: Settings) -> list[Metric]:
    """The catalogue, and any other metric of the counts that is limited or maximized."""
    named = [*catalogue(settings.beta), *(limit.metric for limit in settings.bounds), settings.objective or PROFIT]
    return list({metric.name: metric for metric in named if metric is not PROFIT and not metric.by_amount}.values())


def _needing_outcomes(table: ConfusionMatrix, of_counts: Sequence[Metric], settings: Settings) -> list[str]:
    """The metrics that the table would give if its outcomes were known."""
    valuation = table.valuation
    by_amount = [each for each in BY_AMOUNT if valuation.amount and (valuation.loss or each is not LOSS_RATE)]
    money = [PROFIT] if settings.payoff else []
    return [metric.name for metric in (*of_counts, *by_amount, *money) if metric.needs_outcomes]


def _profits(tables: ConfusionMatrix, settings: Settings, confidence: float) -> list[Estimate]:
    if not settings.payoff:
        return [Estimate(None, reason=PROFIT.undefined)] * tables.tp.rows.size
    figures = zip(tables.counts.profit.tolist(), tables.variance(tables.payoffs).tolist(), strict=True)
    return [Estimate.normal(profit, spread, confidence, undefined=UNSEEN) for profit, spread in figures]


def _check(limit: Limit, value: Estimate, table: ConfusionMatrix) -> LimitCheck:
    met = bool(limit.allows(limit.metric(table.counts)))
    sure = all(limit.allows(end) == met for end in value.interval)
    return LimitCheck(str(limit), value, meets(limit, table), sure)


def apparent_profit(table: ConfusionMatrix, confidence: float) -> Estimate:
    return Estimate.normal(PROFIT(table.counts), table.variance(table.payoffs), confidence, undefined=UNSEEN)


def over_baseline(table: ConfusionMatrix, flag: bool) -> tuple[Any, Any]:
    """The gain over giving every row the same decision, and its variance."""
    parts = [
        (cell, [] if flagged == flag else [term.times(-1 if flag else 1) for term in cell.valuation.saved(cell.event)])
        for cell, flagged in zip(table.cells, (True, True, False, False), strict=True)
    ]
    return sum(cell.total(*terms) for cell, terms in parts), variance(parts)
