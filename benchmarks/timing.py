"""Timing calls side by side."""

import compileall
import subprocess
import sysconfig
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

from numpy.typing import ArrayLike

import cutline

ROUNDS = 5
MIN_SECONDS = 0.05


@dataclass(frozen=True)
class Entry:
    """One package's way to do a job. Only `call` is timed; `answer` makes its result comparable."""

    package: str
    call: Callable[[], Any]
    answer: Callable[[Any], ArrayLike] = lambda result: result
    tolerance: float = 1e-9  # relative


def command(*words: object, folder: str) -> Callable[[], Any]:
    """A run of the installed command, with its bytecode compiled as pip leaves it."""
    compileall.compile_dir(Path(cutline.__file__).parent, quiet=1)
    line = [Path(sysconfig.get_path("scripts"), "cutline"), *map(str, words)]
    return lambda: subprocess.run(line, cwd=folder, check=True, capture_output=True)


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
