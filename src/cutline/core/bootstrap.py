"""Bootstrap draws made from a tally's sums. They never see a row, so row order cannot matter."""

from dataclasses import dataclass

import numpy as np

from cutline.core.arrays import Floats, ratio
from cutline.core.confusion_matrix import ConfusionMatrix
from cutline.core.metric import Counts
from cutline.core.replicates import GROUPS
from cutline.core.sums import Sums
from cutline.core.valuation import ONE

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

    @classmethod
    def of(cls, table: ConfusionMatrix) -> "Flagged":
        saved = (cell.total(*table.valuation.saved(cell.event)) for cell in (table.tp, table.fp))
        return cls(table.tp.weight, table.fp.weight, *saved)

    def counts(self, passing_everyone: float) -> Counts:
        """The tables, given that the first threshold flags everyone."""
        fn, tn = (weight[..., :1] - weight for weight in (self.events, self.others))
        profit = passing_everyone + self.saved_on_events + self.saved_on_others
        return Counts(self.events, self.others, fn, tn, profit)


def resample(table: ConfusionMatrix, draws: int, seed: int) -> Flagged:
    """Draws of the tables, whose thresholds must run from flagging everyone to flagging nobody."""
    rng = np.random.default_rng(seed)
    if table.valuation.clustered:
        times = rng.poisson(1, (draws, GROUPS)).astype(np.float64)
        drawn = [_draw_groups(flagged, times) for flagged in (table.tp, table.fp)]
    else:
        drawn = [_draw(passed.between(), draws, rng) for passed in (table.fn, table.tn)]
    wanted = [passed.weight[-1] for passed in (table.fn, table.tn)]
    totals = [weight[:, :1] for weight, _ in drawn]
    if not table.valuation.stratified:  # only the total is fixed, not each class's share of it
        wanted, totals = [sum(wanted)] * 2, [totals[0] + totals[1]] * 2
    events, others = (np.where(total > 0, ratio(size, total), 0) for size, total in zip(wanted, totals, strict=True))
    return Flagged(drawn[0][0] * events, drawn[1][0] * others, drawn[0][1] * events, drawn[1][1] * others)


def _draw_groups(flagged: Sums, times: Floats) -> tuple[Floats, Floats]:
    """The weight and the saving that each threshold flags, with each replicate group taken so many `times`."""
    saved = [term for term in flagged.valuation.saved(flagged.event) if term.scale]
    weight = times @ flagged.replicate_totals(ONE).T
    if any(term.column for term in saved):
        return weight, times @ flagged.replicate_totals(*saved).T
    return weight, weight * sum(term.scale for term in saved)


def _draw(blocks: Sums, draws: int, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """The weight and the saving from each block upwards, with the variances that resampling rows would give.

    A block of k like rows draws one Poisson(k). Where its rows differ in money, a normal draw adds the rest.
    """
    held = (blocks.rows > 0) & (blocks.squared_weight > 0)
    saved, some = blocks.valuation.saved(blocks.event), blocks.map(lambda sums: sums[held])
    rows = np.maximum(some.weight**2 / some.squared_weight, 1).round(6)
    extra = (rng.poisson(rows, (draws, rows.size)) / rows - 1) * some.weight
    per_weight = some.product(saved, [ONE]) / some.squared_weight
    gain = some.total(*saved) + extra * per_weight
    if any(term.column for term in saved):
        squares = some.product(saved, saved)
        rest = squares - per_weight**2 * some.squared_weight  # for like rows, only rounding error
        gain += np.sqrt(np.where(rest > 1e-9 * np.abs(squares), rest, 0)) * rng.standard_normal(gain.shape)
    upwards = np.zeros((2, draws, rows.size + 1))
    np.cumsum(
        np.stack([some.weight + extra, gain])[..., ::-1], axis=-1, out=upwards[..., -2::-1] if rows.size else None
    )
    weight, saving = upwards[..., np.concatenate([[0], held.cumsum()])]
    return weight, saving
