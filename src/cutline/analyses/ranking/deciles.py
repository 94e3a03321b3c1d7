"""The gains table: event rate, capture and lift in each tenth of the rows."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import ratio
from cutline.core.estimate import finite, tidy
from cutline.core.tally import Tally


@dataclass(frozen=True)
class Decile:
    """A tenth of the rows, the riskiest first. Rows tied across a boundary are shared out pro rata."""

    decile: int
    from_score: float | None
    to_score: float | None
    """The scores are withheld where a tenth is so few rows that they would single out cases."""
    rows: float
    events: float
    event_rate: float
    lift: float | None
    cumulative_capture: float | None
    cumulative_lift: float | None


def measure_deciles(tally: Tally) -> tuple[Decile, ...]:
    weight, total = tally.whole.weight, tally.whole.events.weight
    passed = np.arange(10, -1, -1) * weight / 10
    lower, upper = tally.around(np.concatenate([passed, passed + weight * 1e-11]))
    near = tally.at(np.union1d(lower, upper)).passed
    caught = total - np.interp(passed, near.weight, near.events.weight)
    tops, bottoms, events = tally.direction.score(lower[:10]), tally.direction.score(lower[12:]), np.diff(caught)
    return tuple(
        Decile(
            n + 1,
            float(tops[n]),
            float(bottoms[n]),
            tidy(weight / 10),
            tidy(events[n]),
            float(events[n] * 10 / weight),
            finite(ratio(events[n] * 10, total)),
            finite(ratio(caught[n + 1], total)),
            finite(ratio(caught[n + 1] * 10, total * (n + 1))),
        )
        for n in range(10)
    )
