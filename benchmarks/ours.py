"""cutline's entry for each job: public calls on NumPy arrays, input checks included."""

from typing import Any

import cutline as cl
from benchmarks.data import CUTOFF, THRESHOLDS, Sample
from benchmarks.timing import Entry


def auc(data: Sample) -> Entry:
    return Entry("cutline", lambda: cl.metrics.roc_auc(data.outcome, data.score, sample_weight=data.weight))


def counts(data: Sample) -> Entry:
    return Entry(
        "cutline",
        lambda: cl.metrics.counts_at_cutoffs(data.outcome, data.score),
        lambda found: (found.tp[1:], found.fp[1:]),  # the peers have no row for flagging nobody
    )


def bootstrap(data: Sample) -> Entry:
    return Entry(
        "cutline",
        lambda: cl.bootstrap(cl.metrics.roc_auc, data.outcome, data.score, resamples=1000, seed=0),
        lambda found: (found.low, found.high),
    )


def delong(data: Sample) -> Entry:
    return Entry(
        "cutline",
        lambda: cl.metrics.roc_auc_gain(data.outcome, data.score, data.challenger),
        lambda found: found.p_value,
    )


def brier(data: Sample) -> Entry:
    return Entry(
        "cutline",
        lambda: cl.metrics.brier_decomposition(data.outcome, data.score),
        lambda found: (found.brier, found.miscalibration, found.discrimination, found.uncertainty),
    )


def emp(data: Sample) -> Entry:
    return Entry("cutline", lambda: cl.metrics.emp(data.outcome, data.score))


def best_profit(data: Sample, amounts: bool = False) -> Entry:
    how: dict[str, Any] = (
        {"payoff": "fn=-10*amount,tn=amount", "amount": data.amount} if amounts else {"payoff": "fn=-10,tn=1"}
    )
    return Entry("cutline", lambda: cl.metrics.best_profit(data.outcome, data.score, **how))


def net_benefit(data: Sample) -> Entry:
    return Entry("cutline", lambda: cl.metrics.net_benefit(data.outcome, data.score, thresholds=THRESHOLDS))


def forecast(data: Sample) -> Entry:
    """The baseline is judged inside the timed call. The challenger's scores stand in for the new rows'."""

    def call() -> Any:
        baseline = cl.evaluate(outcome=data.outcome, score=data.score, cutoff=CUTOFF)
        return cl.monitor({"score": data.challenger}, baseline=baseline)

    return Entry("cutline", call, lambda found: found.forecast.bad_rate.value)


def evaluate(data: Sample, **settings: Any) -> Entry:
    scores = {"old": data.score, "new": data.challenger}
    return Entry(
        "cutline",
        lambda: cl.evaluate(
            outcome=data.outcome,
            score=scores,
            payoff=cl.Payoff.lending(exposure=data.amount, margin=0.15, lgd=0.5),
            **settings,
        ),
        lambda found: [found[name].ranking.roc_auc.value for name in scores],
    )
