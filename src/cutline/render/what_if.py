"""What a medium needs in order to try other cutoffs and payoffs: sums at each stop, and no row.

At a stop, each `Input` adds `sign * value * base` to each of its `cells`. The base is the cell's entry in
`Stops.amounts` if the input is `of` something, and otherwise in `Stops.counts`. Profit is the four cells less
`Stops.cost`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cutline.core.words import Verb

Values = Sequence[float]


@dataclass(frozen=True)
class Input:
    """One number of the payoff, in the form in which its owner thinks of it."""

    key: str
    label: str
    value: float
    cells: tuple[str, ...]
    sign: int = 1
    of: str = ""
    """The amount that it multiplies, in words. Without one it is money for each case."""
    percent: bool = False
    """Whether it is a rate, so that 0.5 is written as 50%."""
    average: bool = False
    """Whether it is a rate of that amount only over all the rows. Its base is then the money over this rate."""


@dataclass(frozen=True)
class Stops:
    """One model's cutoffs in their order along the axis or, with a single entry, a rule that is none of them."""

    label: str
    colour: str
    counts: Mapping[str, Values]
    amounts: Mapping[str, Values]
    """For each cell that earns by the row."""
    allowed: Sequence[int]
    """1 where the limits are met under the stated payoff."""
    otherwise_allowed: Sequence[int] | None = None
    """1 where those are met that no payoff changes, if there are `WhatIf.limits`."""
    exposure: Values | None = None
    """The passed amount, if the loss rate is among those limits."""
    unlabelled_flagged: Values | None = None
    unlabelled_passed: Values | None = None
    cost: float = 0.0
    """That of a follow-up test."""
    cutoffs: Sequence[str] | None = None
    upward: str = "more"
    """What a rule calls the scores above its cutoff."""
    safer: bool = False
    start: int = 0
    """The stop of the advice."""
    best: int | None = None
    """The most profitable one within the limits under the stated payoff, which rounded amounts could hide."""
    lines: Sequence[int] = ()
    """Those that are lines of the strategy table."""


@dataclass(frozen=True)
class MoneyLimit:
    """A limit that moves with the payoff: on `profit`, or on `loss_rate`, the loss in `fn` over the exposure."""

    metric: str
    sign: str
    bound: float


@dataclass(frozen=True)
class Reading:
    """A cutoff metric under its heading."""

    metric: str
    label: str


@dataclass(frozen=True)
class WhatIf:
    inputs: Sequence[Input]
    limits: Sequence[MoneyLimit]
    models: Sequence[Stops]
    lead: int
    """The place among `models` to start from."""
    rule: Stops | None
    """The advice, where it is more than one cutoff. It keeps its decisions under any payoff."""
    axis: Reading
    window: tuple[float, float] | None
    """The stretch of the axis that matters, unless all of it does."""
    readings: Sequence[Reading]
    beside_profit: Reading
    """The one that is drawn."""
    events: str
    others: str
    passing: Verb
    flagging: Verb
    caveats: str
    """What holds of these figures in any medium."""
    note: str
    """Those, and what the page's slider does."""
    real_shares: Mapping[str, float]
    """Under `prevalence`, what each cell's restated count is multiplied by to give the real one."""
