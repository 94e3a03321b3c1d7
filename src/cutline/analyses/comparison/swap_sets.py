"""Swap sets: who comes in and who goes out when one policy replaces another."""

from dataclasses import dataclass

from cutline.core.arrays import ratio
from cutline.core.estimate import Estimate, finite, proportion, tidy
from cutline.core.rule import CutoffRule
from cutline.core.settings import Settings
from cutline.core.source import DiscordantRows, RuleChange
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


def measure_swaps(basis: str, change: RuleChange, moved: DiscordantRows, settings: Settings) -> SwapSet:
    into, out = _swapped(moved.into, settings), _swapped(moved.out, settings)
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
    )
