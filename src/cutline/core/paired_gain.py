"""What one policy gains over another on the same rows."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.estimate import Estimate, critical
from cutline.core.metric import PROFIT, UNSEEN, Metric
from cutline.core.optimism import Choice
from cutline.core.source import DiscordantRows
from cutline.core.sums import Part, Sums, variance
from cutline.core.valuation import minus

_WIDENING = 0.05  # of each squared optimism; set by simulation
_UNLIKE = 0.2  # of the squared gap between the optimisms of rules that are not rivals; likewise
_LUMPS = 0.1  # of the noise in meeting the limits; likewise

Pairing = Literal["rivals", "unlike", "baseline"]
"""One kind of rule on two scores; two rules on one score, or of different kinds; or any rule and a baseline."""


def paired_gain(
    metric: Metric,
    old: Choice,
    new: Choice,
    moved: DiscordantRows | None,
    confidence: float,
    *,
    of_models: bool = False,
    pairing: Pairing = "rivals",
) -> Estimate:
    """The honest gain in a metric. Without `moved` the two tables are taken as independent.

    The interval is for the two cutoffs as they stand. With `of_models` it also allows for either having been
    lucky against a limit, which makes it fit to say which model is better.
    """
    gain = new.honest(metric) - old.honest(metric)
    return _untestable(metric, gain, old, new, moved) or honest_gain(
        metric, gain, _spread(metric, old, new, moved, of_models=of_models), (old, new), confidence, pairing
    )


class Pair(NamedTuple):
    """Two policies on the same rows, neither of them tuned there."""

    old: Choice
    new: Choice
    moved: DiscordantRows
    confidence: float


def profit_gains(pairs: Sequence[Pair]) -> Iterator[Estimate]:
    """As `paired_gain`, for many pairs at once. Their tables must have as many parts each."""
    olds, news, moves, _ = zip(*pairs, strict=True)
    before, after = (Choice(ConfusionMatrix.stacked([each.table for each in side])) for side in (olds, news))
    gains = after.table.counts.profit - before.table.counts.profit
    spreads = _spread(PROFIT, before, after, DiscordantRows.stacked(moves), of_models=False)
    for (old, new, moved, confidence), gain, spread in zip(pairs, gains.tolist(), spreads.tolist(), strict=True):
        yield _untestable(PROFIT, gain, old, new, moved) or Estimate.normal(
            gain, spread, confidence, against=0, undefined=PROFIT.undefined
        )


def _untestable(metric: Metric, gain: float, old: Choice, new: Choice, moved: DiscordantRows | None) -> Estimate | None:
    """The gain, if it is unknown or rests on no outcome."""
    if metric.needs_outcomes and not (old.table.known and new.table.known):
        return Estimate(None, reason=UNSEEN)
    if moved is None or moved.out.rows or moved.into.rows or not np.isfinite(gain):
        return None
    if any(sums.rows for sums in moved.unlabelled):
        return Estimate(float(gain), reason="the two policies differ only on rows without an outcome")
    return Estimate(0.0, 0.0, 0.0, 0.0, reason="the two policies decide every row alike")


@np.errstate(invalid="ignore")
def _spread(metric: Metric, old: Choice, new: Choice, moved: DiscordantRows | None, *, of_models: bool) -> Any:
    """The sampling variance of the gain."""
    if moved is None:
        return old.table.variance_of(metric) + new.table.variance_of(metric)
    before, after = old.table.contributions(metric), new.table.contributions(metric)
    ways = ways_between(old.table, moved)
    if len(before) > 4:  # to a metric that needs no outcomes, a row without one is like a non-event
        (flagged, passed), (out, into) = old.table.unlabelled, moved.unlabelled
        ways += [(flagged - into, 1, 1), (into, 1, 3), (out, 3, 1), (passed - out, 3, 3)]
    plain: Sequence[Part] = [(rows, minus(after[now], before[was])) for rows, was, now in ways]
    spread, luck = variance(plain), old.limit_noise.variance + new.limit_noise.variance
    if of_models and luck:
        extra = [minus(new.limit_noise.per_cell[now], old.limit_noise.per_cell[was]) for _, was, now in ways]
        limited = variance((rows, [*terms, *more]) for (rows, terms), more in zip(plain, extra, strict=True))
        return max(spread, limited + luck)
    # A limit tends to stop a cutoff just short of an id with many rows.
    return spread + _LUMPS * luck if old.table.valuation.clustered else spread


def honest_gain(
    metric: Metric, gain: float, spread: float, choices: tuple[Choice, Choice], confidence: float, pairing: Pairing
) -> Estimate:
    """A gain with its sampling variance, widened for the corrections that made it honest."""
    corrections = [choice.optimism_in(metric) for choice in choices]
    gap = abs(corrections[1] - corrections[0])
    if pairing == "baseline":  # as for honest profit, and so as in a policy's `baseline_gains`
        se = np.sqrt(spread + gap**2)
    elif pairing == "rivals":
        # An unlucky model gets the larger correction, which adds to its bad luck; so the interval is widened until
        # it also holds that of the uncorrected gain.
        se = np.sqrt(spread + _WIDENING * np.square(corrections).sum()) + gap / critical(confidence)
    else:
        se = np.sqrt(spread + _UNLIKE * gap**2 / np.sqrt(max(choice.cutoffs for choice in choices)))
    return Estimate.normal(gain, se**2, confidence, against=0, undefined=metric.undefined)


def ways_between(table: ConfusionMatrix, moved: DiscordantRows) -> list[tuple[Sums, int, int]]:
    """All the rows, by their cell under the first policy and under the second, as places in tp, fp, fn, tn."""
    ways = []
    for flag, (out, into) in enumerate(((moved.out.events, moved.into.events), (moved.out.others, moved.into.others))):
        let = flag + 2
        flagged, passed = table.cells[flag], table.cells[let]
        ways += [(flagged - into, flag, flag), (into, flag, let), (out, let, flag), (passed - out, let, let)]
    return ways
