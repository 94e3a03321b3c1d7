"""Timing calls side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from time import perf_counter
from typing import Any

from numpy.typing import ArrayLike

ROUNDS = 3
MIN_SECONDS = 0.05


@dataclass(frozen=True)
class Entry:
    """One package's way to do a job. Only `call` is timed; `answer` makes its result comparable."""

    package: str
    call: Callable[[], Any]
    answer: Callable[[Any], ArrayLike] = lambda result: result
    tolerance: float = 1e-9  # relative


def seconds(call: Callable[[], Any]) -> float:
    """The wall time of one call. A quick one is repeated, and its mean taken."""
    calls, elapsed, start = 0, 0.0, perf_counter()
    while elapsed < MIN_SECONDS:
        call()
        calls += 1
        elapsed = perf_counter() - start
    return elapsed / calls


def best_times(calls: Sequence[Callable[[], Any]]) -> list[float]:
    """The best time of each call. They take turns, so a busy spell on the machine falls on all alike."""
    rounds = [[seconds(call) for call in calls] for _ in range(ROUNDS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def warm_times(*calls: Callable[[], Any]) -> list[float]:
    """`best_times` after one untimed run of each call."""
    for call in calls:
        call()
    return best_times(calls)
