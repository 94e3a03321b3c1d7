"""The Brier score and log loss, and their skill over always predicting the base rate."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from cutline.core.arrays import Floats, dot, in_blocks, ratio
from cutline.core.buckets import SortedBuckets
from cutline.core.estimate import Estimate
from cutline.core.losses import LOSSES, Loss
from cutline.core.roc import IsotonicBlocks
from cutline.core.row_values import REPLICATE, Key
from cutline.core.sums import ClassSums, Sums, remembered, variance
from cutline.core.tally import Tally
from cutline.core.valuation import Term


def mean_loss(tally: Tally, loss: Loss) -> float:
    total = sum(_loss_sums(tally, event, loss, [(1, 1)]).total(Term(1.0, LOSSES[loss])) for event in (True, False))
    return float(total / tally.whole.weight)


def loss_and_skill(tally: Tally, loss: Loss, confidence: float) -> tuple[Estimate, Estimate]:
    return losses_and_skills([tally], loss, [confidence])[0]


@np.errstate(all="ignore")
def losses_and_skills(tallies: Sequence[Tally], loss: Loss, levels: Sequence[float]) -> list[tuple[Estimate, Estimate]]:
    """For each tally, at its own confidence: the mean loss, and the share of it that is saved."""
    term = Term(1.0, LOSSES[loss])
    powers = [(1, 1), (2, 2), (1, 2)] if tallies[0].valuation.weighted else [(1, 1), (2, 2)]
    classes = [Sums.stacked([_loss_sums(each, event, loss, powers) for each in tallies]) for event in (True, False)]
    whole = ClassSums(*classes)
    weight, rate = whole.weight, whole.rate
    mean, spread = whole.total(term) / weight, variance((sums, [term]) for sums in classes) / weight**2
    base = loss(rate), loss(1 - rate)
    uncertainty = rate * base[0] + (1 - rate) * base[1]
    share = mean / uncertainty
    parts = ((sums, [term, Term(-share * own)]) for sums, own in zip(classes, base, strict=True))
    figures = np.column_stack([rate, mean, spread, 1 - share, variance(parts) / (weight * uncertainty) ** 2])
    return list(map(_loss_and_skill, figures.tolist(), levels))


def _loss_and_skill(figures: Sequence[float], confidence: float) -> tuple[Estimate, Estimate]:
    rate, mean, spread, skill, skill_spread = figures
    if not math.isfinite(mean):
        return (Estimate(None, reason="it is infinite: an outcome that happened was given probability 0"),) * 2
    found = Estimate.normal(mean, spread, confidence, bounds=(0, math.inf))
    if not 0 < rate < 1:
        return found, Estimate(None, reason="there is only one class")
    return found, Estimate.normal(skill, skill_spread, confidence, bounds=(-math.inf, 1))


def brier_parts(brier: float, blocks: IsotonicBlocks) -> tuple[float, float, float]:
    """The isotonic (CORP) split: Brier = miscalibration - discrimination + uncertainty."""
    events, others = blocks.events.sum(), blocks.others.sum()
    uncertainty = float(events * others / (events + others) ** 2)
    recalibrated = float(ratio(dot(blocks.rate, blocks.others), events + others))
    return max(0.0, brier - recalibrated), max(0.0, uncertainty - recalibrated), uncertainty


def _loss_sums(tally: Tally, event: bool, loss: Loss, powers: list[tuple[int, int]]) -> Sums:
    """One class's sums, with the loss as a column at the listed powers of the loss and of the weight."""
    ranked, offset, name = tally.events if event else tally.others, tally.direction.offset, LOSSES[loss]
    risk = ranked.risk

    def lost(rows: slice) -> Floats:
        return loss(risk[rows] + offset if event else (1 - offset) - risk[rows])

    def block(rows: slice) -> list[float]:
        each = lost(rows)
        return [dot(each if own == 1 else each * each, tally.weights(event, rows, power)) for own, power in powers]

    keys = [(name,) * own + tally.valuation.weight_key(power) for own, power in powers]
    if isinstance(ranked, SortedBuckets):
        totals = [ranked.row_values.terms(key).sum() for key in keys]
    else:
        totals = [math.fsum(parts) for parts in zip(*in_blocks(block, risk.size), strict=True)]
    held, whole = dict(zip(keys, totals, strict=True)), tally.whole.events if event else tally.whole.others

    def raw(key: Key) -> Any:
        if name not in key:
            return whole.raw(key)
        if REPLICATE not in key:
            return held[key]
        if isinstance(ranked, SortedBuckets):
            return ranked.replicates.before(key[1:], np.array([risk.size]))[0]
        return ranked.replicates.totals(lost(slice(None)), tally.valuation.weight_key())

    return Sums(remembered(raw), event, tally.valuation)
