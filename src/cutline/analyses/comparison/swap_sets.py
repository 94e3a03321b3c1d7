"""Swap sets: who comes in and who goes out when one policy replaces another."""

from dataclasses import dataclass

from cutline.core.arrays import ratio
from cutline.core.estimate import Estimate, finite, proportion, tidy
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows
from cutline.core.sums import ClassSums


@dataclass(frozen=True)
class Swapped:
    rows: float
    events: float
    bad_rate: Estimate
    exposure: float | None
    profit: float | None
    """What passing these rows earns over flagging them."""
    bad_rate_by_stake: float | None
    """With each row weighted by what its outcome changes in that profit."""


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


def measure_swaps(basis: str, cutoffs: tuple[float, float], moves: DiscordantRows, settings: Settings) -> SwapSet:
    into, out = _swapped(moves.into, settings), _swapped(moves.out, settings)
    gain = tipping = None
    if into.profit is not None and out.profit is not None:
        gain, tipping = into.profit - out.profit, _bad_rate_for(moves.into, out.profit)
    return SwapSet(basis, finite(cutoffs[0]), finite(cutoffs[1]), into, out, gain, tipping)


def _bad_rate_for(rows: ClassSums, profit: float) -> float | None:
    """The bad rate, by stake, at which passing the rows earns this profit."""
    all_good, all_bad = (-rows.total(*rows.events.pricing.saved(event)) for event in (False, True))
    return finite(ratio(all_good - profit, all_good - all_bad))


def _swapped(rows: ClassSums, settings: Settings) -> Swapped:
    pricing = rows.events.pricing
    saved = rows.events.total(*pricing.saved(True)) + rows.others.total(*pricing.saved(False))
    return Swapped(
        tidy(rows.weight),
        tidy(rows.events.weight),
        proportion(rows.rate, rows.effective_rows(rows.rate), settings.confidence, "nobody is swapped"),
        float(rows.total(pricing.amount)) if pricing.amount else None,
        float(0.0 - saved) if settings.payoff else None,
        _bad_rate_for(rows, -saved),
    )
