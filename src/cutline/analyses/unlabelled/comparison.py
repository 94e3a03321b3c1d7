"""Which verdicts between two models the rows with an outcome cannot support, once selection has hidden the others."""

from dataclasses import dataclass

from cutline.analyses.base import Model
from cutline.analyses.unlabelled.compute import priced, stresses
from cutline.analyses.unlabelled.stress import MULTIPLES, passing_stakes, tipping_rate
from cutline.core.estimate import finite, tidy
from cutline.core.privacy import APART
from cutline.core.source import DiscordantRows

_ALIKE = 0.005  # in separation


@dataclass(frozen=True)
class Selection:
    """How outcomes that are missing by selection bear on a challenger's gain."""

    narrowed: str | None
    """The score that the selection followed more closely, if either. Its figures on the remaining rows suffer more."""
    swap_in: float = 0
    """The rows without an outcome that only the challenger passes."""
    swap_out: float = 0
    tipping_bad_rate: float | None = None
    """The bad rate of those swap-ins, weighted by stake, at which the gain in profit would vanish."""
    stressed_gains: tuple[float, ...] = ()
    """The gain in profit if the rows without an outcome have 1, 2 and 4 times the odds of their like."""


def measure_selection(old: Model, new: Model, moved: DiscordantRows | None, gain: float | None) -> Selection | None:
    """None unless some score shows selection. `gain` is that in profit, on the rows with an outcome."""
    if not old.tally.seen.selected:
        return None
    lead = old.tally.seen.separation - new.tally.seen.separation
    narrowed = old.name if lead > _ALIKE else new.name if lead < -_ALIKE else None
    if moved is None or old.choice is None or new.choice is None:
        return Selection(narrowed)
    out, into = moved.unlabelled
    sizes = tidy(into.weight), tidy(out.weight)
    if gain is None:
        return Selection(narrowed, *sizes)
    if not (out.rows or into.rows):
        return Selection(narrowed, *sizes, stressed_gains=(gain,) * len(MULTIPLES))
    tipping = tipping_rate(passing_stakes(into, new.tally, priced=priced(new)), gain)
    pairs = zip(stresses(old, old.choice), stresses(new, new.choice), strict=False)
    stressed = tuple(gain + (after.gain or 0) - (before.gain or 0) for before, after in pairs)
    return Selection(narrowed, *sizes, finite(tipping) if into.cases >= APART else None, stressed)


def supports(selection: Selection | None, measure: str, winner: str, gain: float) -> bool:
    """Whether a win on the rows with an outcome carries over to all of them.

    One in profit must hold under every stress. Any other, or one that cannot be stressed, must not be over the score
    that the selection narrowed.
    """
    if selection is None:
        return True
    if measure == "profit" and selection.stressed_gains:
        return all(stressed * gain > 0 for stressed in selection.stressed_gains)
    return selection.narrowed in (None, winner)
