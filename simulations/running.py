"""Repeating a case, and tabulating the means."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from benchmarks.pages import table

_OF_AMOUNT = ("Profit on amount", "Its typical size", "On the safest band", "On the riskiest band")
_FORMATS = {**dict.fromkeys(_OF_AMOUNT, ".2%"), "Events": ",.0f", "True gain, in standard errors": ".1f"}


class Case(Protocol):
    @property
    def label(self) -> dict[str, str]: ...

    def trial(self, rng: np.random.Generator, number: int) -> dict[str, float]: ...


def means(case: Case, runs: int, seed: int = 0) -> dict[str, float]:
    """The mean of each figure over the runs that gave it."""
    rng, seen = np.random.default_rng([seed, *repr(case).encode()]), {}
    for number in range(runs):
        for name, value in case.trial(rng, number).items():
            seen.setdefault(name, []).append(value)
    return {name: float(np.mean(values)) for name, values in seen.items()}


def markdown(cases: Sequence[Case], results: Sequence[dict[str, float]]) -> str:
    rows = [
        case.label | {name: format(value, _FORMATS.get(name, ".1%")) for name, value in found.items()}
        for case, found in zip(cases, results, strict=True)
    ]
    return table([{name: row.get(name, "") for name in rows[0]} for row in rows])
