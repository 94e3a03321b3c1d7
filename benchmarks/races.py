"""cutline against the peers. To add a race, add a record to `RACES`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from time import perf_counter

import numpy as np

from benchmarks import drift, ours, peers, slices
from benchmarks.data import Sample, sample
from benchmarks.timing import Entry, best_times

# A peer is not run again if its first run took this many seconds and this many times the quickest peer's.
HOPELESS_SECONDS = 2
HOPELESS_FACTOR = 3


@dataclass(frozen=True)
class Race:
    name: str
    title: str
    data: Callable[[], Sample]
    ours: Callable[[Sample], Entry]
    peers: Callable[[Sample], list[Entry]]
    target: float  # times the speed of the fastest peer

    def run(self) -> "Standing":
        data = self.data()
        entry, rivals = self.ours(data), self.peers(data)
        _, expected = _warm_up(entry)
        times, differing = {}, []
        for rival in rivals:
            times[rival.package], answer = _warm_up(rival)
            if answer.shape != expected.shape or not np.allclose(answer, expected, rival.tolerance, 1e-13):
                differing.append(rival.package)
        bar = max(HOPELESS_SECONDS, HOPELESS_FACTOR * min(times.values()))
        close = {rival.package: rival.call for rival in rivals if times[rival.package] <= bar}
        own, floor, *theirs = best_times([entry.call, partial(np.sort, data.score), *close.values()])
        times.update(zip(close, theirs, strict=True))
        return Standing(self, own, floor, dict(sorted(times.items(), key=lambda pair: pair[1])), differing)


@dataclass(frozen=True)
class Standing:
    race: Race
    seconds: float
    floor: float  # seconds for one np.sort of the scores
    peers: dict[str, float]  # seconds by package, fastest first
    differing: list[str]  # the peers whose answer is not ours

    @property
    def speed_up(self) -> float:
        return min(self.peers.values()) / self.seconds


def _warm_up(entry: Entry) -> tuple[float, np.ndarray]:
    """The time and the answer of a first run."""
    start = perf_counter()
    result = entry.call()
    return perf_counter() - start, np.asarray(entry.answer(result), dtype=float)


_1K, _100K, _1M, _10M = (partial(sample, rows) for rows in (1_000, 100_000, 1_000_000, 10_000_000))

RACES = (
    Race("auc", "AUC, 10M rows", _10M, ours.auc, peers.auc, 8),
    Race("auc-even", "AUC, 10M rows, 50% events", partial(_10M, event_rate=0.5), ours.auc, peers.auc, 5),
    Race("auc-ties", "AUC, 10M rows, scores to 3 places", partial(_10M, places=3), ours.auc, peers.auc, 3.5),
    Race("auc-weighted", "AUC, 10M rows, weighted", partial(_10M, weighted=True), ours.auc, peers.auc, 3),
    Race("auc-small", "AUC, 1,000 rows", _1K, ours.auc, peers.auc, 2),
    Race("counts", "Counts at every cutoff, 1M rows", _1M, ours.counts, peers.counts, 8),
    Race("bootstrap", "1,000 bootstrap AUCs, 100k rows", _100K, ours.bootstrap, peers.bootstrap, 60),
    Race("delong", "Paired DeLong test, 1M rows", _1M, ours.delong, peers.delong, 80),
    Race("brier", "Brier decomposition, 1M rows", _1M, ours.brier, peers.brier, 16),
    Race("emp", "Expected maximum profit, 1M rows", _1M, ours.emp, peers.emp, 16),
    Race("net-benefit", "Decision curve, 1M rows", _1M, ours.net_benefit, peers.net_benefit, 250),
    Race("forecast", "The bad rate before outcomes, 1M + 1M rows", _1M, ours.forecast, peers.forecast, 10),
    Race(
        "best-profit",
        "`best_profit`, 100k rows, against `roc_auc_score`",
        _100K,
        ours.best_profit,
        peers.best_profit,
        10,
    ),
    Race(
        "best-profit-amounts",
        "The same with an amount for each row",
        _100K,
        partial(ours.best_profit, amounts=True),
        partial(peers.best_profit, amounts=True),
        10,
    ),
    Race(
        "drift",
        "Drift of 25 inputs, 1M + 1M rows: the baseline's bins and fit, and all of `monitor`",
        drift.tables,
        drift.ours,
        drift.peers,
        3,
    ),
    Race(
        "slices",
        "Weak slices to depth 2, 20 inputs, 200k rows: all of `evaluate`",
        slices.book,
        slices.ours,
        slices.peers,
        10,
    ),
    Race(
        "evaluate",
        "All of `evaluate`, 2 models, 10M rows, against two `roc_auc_score` calls",
        _10M,
        ours.evaluate,
        peers.sklearn_two_aucs,
        8,
    ),
)
