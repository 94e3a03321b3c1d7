"""Bootstrap draws made from a tally's sums. They never see a row, so row order cannot matter."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.metric import Counts
from cutline.core.replicates import GROUPS
from cutline.core.sums import Sums
from cutline.core.valuation import ONE, ZERO, Terms

# A tuned cutoff follows a cube-root law and a resample carries the noise twice over, so the optimism seen in
# resamples falls short by this factor.
CUBE_ROOT_LAW = 2 ** (1 / 3)


@dataclass(frozen=True)
class Flagged:
    """The weight that each threshold flags, and what flagging it saves, for the events and for the others."""

    events: Floats
    others: Floats
    saved_on_events: Floats
    saved_on_others: Floats
    amounts: tuple[Floats, ...] = ()
    """If the valuation is by amount: the exposure of those events, their loss, and the exposure of those others."""

    @classmethod
    def of(cls, table: ConfusionMatrix) -> "Flagged":
        cells = table.tp, table.fp
        return cls.of_sums(*([cell.weight, *(cell.total(*each) for each in _summed(cell))] for cell in cells))

    @classmethod
    def of_sums(cls, events: Sequence[Floats], others: Sequence[Floats]) -> "Flagged":
        """From each class's weight, saving and any amounts."""
        return cls(events[0], others[0], events[1], others[1], (*events[2:], *others[2:]))

    def __getitem__(self, draw: int) -> "Flagged":
        events, others, *saved = (
            each[draw] for each in (self.events, self.others, self.saved_on_events, self.saved_on_others)
        )
        return Flagged(events, others, saved[0], saved[1], tuple(each[draw] for each in self.amounts))

    def counts(self, passing_everyone: float) -> Counts:
        """The tables, given that the first threshold flags everyone."""
        fn, tn = (weight[..., :1] - weight for weight in (self.events, self.others))
        profit = passing_everyone + self.saved_on_events + self.saved_on_others
        counts = Counts(self.events, self.others, fn, tn, profit)
        if not self.amounts:
            return counts
        missed, loss, cleared = (amount[..., :1] - amount for amount in self.amounts)
        return counts._replace(caught=self.amounts[0], missed=missed, cleared=cleared, loss=loss)


def _summed(rows: Sums) -> list[Terms]:
    """The saving on one class's rows, and then its part of `Flagged.amounts`."""
    valuation, saved = rows.valuation, rows.valuation.saved(rows.event)
    if not (valuation.by_amount and valuation.amount):
        return [saved]
    return [saved, (valuation.amount,), (valuation.loss or ZERO,)] if rows.event else [saved, (valuation.amount,)]


def resample(table: ConfusionMatrix, draws: int, seed: int) -> Flagged:
    """Draws of the tables, whose thresholds must run from flagging everyone to flagging nobody."""
    rng = np.random.default_rng(seed)
    if table.valuation.clustered:
        times = rng.poisson(1, (draws, GROUPS)).astype(np.float64)
        drawn = [_draw_groups(flagged, times) for flagged in (table.tp, table.fp)]
    else:
        drawn = [_draw(passed.between(), draws, rng) for passed in (table.fn, table.tn)]
    wanted = [passed.weight[-1] for passed in (table.fn, table.tn)]
    totals = [weight[:, :1] for weight, *_ in drawn]
    if not table.valuation.stratified:  # only the total is fixed, not each class's share of it
        wanted, totals = [sum(wanted)] * 2, [totals[0] + totals[1]] * 2
    events, others = (np.where(total > 0, ratio(size, total), 0) for size, total in zip(wanted, totals, strict=True))
    return Flagged.of_sums([sums * events for sums in drawn[0]], [sums * others for sums in drawn[1]])


def _draw_groups(flagged: Sums, times: Floats) -> list[Floats]:
    """The weight and the money that each threshold flags, with each replicate group taken so many `times`."""
    weight = times @ flagged.replicate_totals(ONE).T

    def drawn(terms: Terms) -> Floats:
        if any(term.column and term.scale for term in terms):
            return times @ flagged.replicate_totals(*terms).T
        return weight * sum(term.scale for term in terms)

    return [weight, *map(drawn, _summed(flagged))]


def _draw(blocks: Sums, draws: int, rng: np.random.Generator) -> list[Floats]:
    """The weight and the money from each block upwards, with the covariances that resampling rows would give.

    A block of k like rows draws one Poisson(k). Where its rows differ in money, normal draws add the rest, shared
    between the sums through the Cholesky factor of what the weight leaves unexplained.
    """
    held = (blocks.rows > 0) & (blocks.squared_weight > 0)
    some = blocks.map(lambda sums: sums[held])
    rows = np.maximum(some.weight**2 / some.squared_weight, 1).round(6)
    extra = (rng.poisson(rows, (draws, rows.size)) / rows - 1) * some.weight
    found = [some.weight + extra]
    sources: list[tuple[Terms, list[Floats], Floats]] = [((ONE,), [np.sqrt(some.squared_weight)], extra)]
    for terms in _summed(blocks):
        loadings: list[Floats] = []
        drawn = some.total(*terms) + np.zeros(extra.shape)
        for earlier, (*shared, own), noise in sources:
            covariance = some.product(terms, earlier) - sum(a * b for a, b in zip(loadings, shared, strict=True))
            loadings.append(np.where(own > 0, ratio(covariance, own), 0))
            drawn += noise * np.where(own > 0, ratio(loadings[-1], own), 0)
        if any(term.column for term in terms):
            squares = some.product(terms, terms)
            rest = squares - sum(loading**2 for loading in loadings)  # for like rows, only rounding error
            own = np.sqrt(np.where(rest > 1e-9 * np.abs(squares), rest, 0))
            sources.append((terms, [*loadings, own], own * rng.standard_normal(drawn.shape)))
            drawn += sources[-1][2]
        found.append(drawn)
    upwards = np.zeros((len(found), draws, rows.size + 1))
    np.cumsum(np.stack(found)[..., ::-1], axis=-1, out=upwards[..., -2::-1] if rows.size else None)
    return list(upwards[..., np.concatenate([[0], held.cumsum()])])
