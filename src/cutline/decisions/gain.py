"""What one policy gains over another on the same rows."""

import numpy as np

from cutline.core.cases import Moves
from cutline.core.estimate import Estimate
from cutline.core.metric import Metric
from cutline.core.pricing import less
from cutline.core.sums import variance
from cutline.decisions.honest import Choice

_WIDENING = 0.1  # of each squared optimism; set by simulation


def paired_gain(metric: Metric, old: Choice, new: Choice, moves: Moves | None, confidence: float) -> Estimate:
    """The honest gain in a metric. Without `moves` the two tables are taken as independent."""
    before, after = old.table.influence(metric), new.table.influence(metric)
    with np.errstate(invalid="ignore"):
        if moves is None:
            spread = old.table.variance(before) + new.table.variance(after)
        else:
            tp, fp, fn, tn = old.table.cells
            parts = []
            for flagged, passed, out, into, f, p in (
                (tp, fn, moves.out.events, moves.into.events, 0, 2),
                (fp, tn, moves.out.others, moves.into.others, 1, 3),
            ):
                ways = (flagged - into, f, f), (into, f, p), (out, p, f), (passed - out, p, p)
                parts += [(rows, less(after[now], before[was])) for rows, was, now in ways]
            spread = variance(parts)
    spread += _WIDENING * (old.flattery(metric) ** 2 + new.flattery(metric) ** 2)
    gain = new.honest(metric) - old.honest(metric)
    if moves is not None and not (moves.out.rows or moves.into.rows) and np.isfinite(gain):
        return Estimate(0.0, 0.0, 0.0, 0.0, reason="the two policies decide every row alike")
    return Estimate.normal(gain, spread, confidence, against=0, undefined=metric.undefined)
