"""Swap sets: who comes in and who goes out when one policy replaces another."""

from dataclasses import dataclass, field, replace

import numpy as np

from cutline.analyses.decision.privacy import Grains
from cutline.core.arrays import ratio
from cutline.core.estimate import Estimate, finite, proportion, tidy
from cutline.core.privacy import rounded, too_few
from cutline.core.rule import CutoffRule
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, RuleChange
from cutline.core.sums import ClassSums


@dataclass(frozen=True)
class Swapped:
    rows: float
    events: float | None
    """None, like the figures below, where a side of the swap is so few rows that they would single out cases."""
    bad_rate: Estimate
    exposure: float | None
    profit: float | None
    """What passing these rows earns over flagging them."""
    bad_rate_by_stake: float | None
    """With each row weighted by what its outcome changes in that profit."""
    unlabelled: float = 0
    """The rows without an outcome that swap too. No other figure here counts them."""
    cases: tuple[float, ...] | None = field(default=None, compare=False, metadata={"saved": False})
    """How many rows it holds, or ids if those repeat: in all, among its events, and among its other rows."""


@dataclass(frozen=True)
class SwapSet:
    basis: str
    """`chosen cutoffs` or `equal approval rate`."""
    champion_cutoff: float | None
    challenger_cutoff: float | None
    swap_in: Swapped
    """Flagged by the champion, passed by the challenger."""
    swap_out: Swapped
    gain: float | None
    """The profit of the swap-ins less that of the swap-outs, on these rows."""
    tipping_bad_rate: float | None
    """The bad rate among the swap-ins, weighted by their stakes, at which the gain would vanish."""


def measure_swaps(basis: str, change: RuleChange, moved: DiscordantRows, settings: Settings) -> SwapSet:
    into, out = _swapped(moved.into, settings), _swapped(moved.out, settings)
    if moved.unlabelled:
        out, into = (
            replace(side, unlabelled=tidy(blank.weight))
            for side, blank in zip((out, into), moved.unlabelled, strict=True)
        )
    gain = tipping = None
    if into.profit is not None and out.profit is not None:
        gain, tipping = into.profit - out.profit, _bad_rate_for(moved.into, out.profit)
    before, after = (rule.cutoff if isinstance(rule, CutoffRule) else None for rule in (change.before, change.after))
    return SwapSet(basis, before, after, into, out, gain, tipping)


def _bad_rate_for(rows: ClassSums, profit: float) -> float | None:
    """The bad rate, by stake, at which passing the rows earns this profit."""
    all_good, all_bad = (-rows.total(*rows.events.valuation.saved(event)) for event in (False, True))
    return finite(ratio(all_good - profit, all_good - all_bad))


def _swapped(rows: ClassSums, settings: Settings) -> Swapped:
    valuation = rows.events.valuation
    saved = rows.events.total(*valuation.saved(True)) + rows.others.total(*valuation.saved(False))
    return Swapped(
        tidy(rows.weight),
        tidy(rows.events.weight),
        proportion(rows.rate, rows.effective_rows(rows.rate), settings.confidence, "nobody is swapped"),
        float(rows.total(valuation.amount)) if valuation.amount else None,
        float(0.0 - saved) if settings.payoff else None,
        _bad_rate_for(rows, -saved),
        cases=(float(rows.cases), float(rows.events.cases), float(rows.others.cases)),
    )


def anonymised(swaps: SwapSet, grains: Grains) -> SwapSet:
    """Both sides are treated alike, or one could be found from the other by subtraction."""
    sides = swaps.swap_in, swaps.swap_out
    cases = np.array([side.cases or (side.rows, side.events, side.rows - (side.events or 0)) for side in sides])
    if too_few(cases[:, 0]):
        unsaid = Estimate(None, reason="so few rows would single out cases")
        into, out = (Swapped(side.rows, None, unsaid, None, None, None, side.unlabelled) for side in sides)
        return replace(swaps, swap_in=into, swap_out=out, gain=None, tipping_bad_rate=None)
    if (grains.profit or grains.amount) and too_few(cases):
        into, out = (
            replace(
                side,
                exposure=rounded(side.exposure, grains.amount),
                profit=rounded(side.profit, grains.profit),
                bad_rate_by_stake=None,
            )
            for side in sides
        )
        return replace(swaps, swap_in=into, swap_out=out, tipping_bad_rate=None)
    return swaps
