"""Whether one model surely earns more than another at some payoff, without a pass over the rows to pair them."""

from collections.abc import Mapping
from itertools import product

from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import honest_gain
from cutline.core.sums import Part, variance
from cutline.core.valuation import minus

_UNSEEN_CASES = 4
"""Of each class, added as in Agresti and Coull's interval: a cutoff that is tuned to miss no event shows no noise."""


def sure_rival(
    reference: str, choices: Mapping[str, Choice], confidence: float, payoffs: int
) -> tuple[str, Estimate] | None:
    """The model that surely earns most over the reference, and its gain. The test allows for so many `payoffs`."""
    old, tests = choices[reference], payoffs * (len(choices) - 1)
    gains = {
        name: _gain(old, new, confidence) for name, new in choices.items() if new.honest(PROFIT) > old.honest(PROFIT)
    }
    sure = [
        (name, gain)
        for name, gain in gains.items()
        if gain.p_value is not None and gain.p_value / 2 < (1 - confidence) / tests
    ]
    return max(sure, key=lambda found: float(found[1]), default=None)


def _gain(old: Choice, new: Choice, confidence: float) -> Estimate:
    """Its interval is too wide, if anything: it takes the two models to share none of the rows that are counted.

    Within a class the gain can be counted over the flagged rows or over the passed ones, so the surest count is used.
    """
    spread = min(
        float(_variance(old.table, sides) + _variance(new.table, sides)) for sides in product((True, False), repeat=2)
    )
    spread += old.limit_noise.variance + new.limit_noise.variance + _UNSEEN_CASES * _one_case_each(old.table)
    return honest_gain(PROFIT, new.honest(PROFIT) - old.honest(PROFIT), spread, (old, new), confidence, "rivals")


def _one_case_each(table: ConfusionMatrix) -> float:
    """The variance that a typical event and a typical non-event add."""
    total = 0.0
    for sums in (table.tp + table.fn, table.fp + table.tn):
        saved = sums.valuation.saved(sums.event)
        total += float(sums.product(saved, saved) / sums.rows) if sums.rows else 0.0
    return total


def _variance(table: ConfusionMatrix, over_flagged: tuple[bool, ...]) -> float:
    """Of the profit over that of treating a whole class alike. `over_flagged` is for the events and the others."""
    parts: list[Part] = []
    for flagged, passed, counts_flagged in zip((table.tp, table.fp), (table.fn, table.tn), over_flagged, strict=True):
        saved = flagged.valuation.saved(flagged.event)
        parts += [(flagged, saved), (passed, [])] if counts_flagged else [(flagged, []), (passed, minus([], saved))]
    return float(variance(parts))
