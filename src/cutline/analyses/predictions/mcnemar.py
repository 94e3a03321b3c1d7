"""The gain in the share of one class that is decided rightly, when two rules decide the same rows."""

import math

from cutline.core.estimate import Estimate, critical, two_sided
from cutline.core.sums import Sums

_HALVINGS = 60


def paired_share(mended: Sums, spoilt: Sums, whole: Sums, linearised: Estimate, confidence: float) -> Estimate:
    """The gain, with McNemar's test and Tango's (1998) score interval, which always agree.

    Of the `whole` class, the new rule is right on the `mended` rows where the old was wrong, and the reverse on the
    `spoilt` ones. Under weights or shared ids, both use the number of independent, equal rows that would give the
    variance of the `linearised` gain. Shared ids never narrow the interval.
    """
    up, down = float(mended.weight / whole.weight), float(spoilt.weight / whole.weight)
    gain = up - down
    unchanged = whole.squared_weight - mended.squared_weight - spoilt.squared_weight
    squares = (1 - gain) ** 2 * mended.squared_weight + (1 + gain) ** 2 * spoilt.squared_weight + gain**2 * unchanged
    variance = max(float(squares / whole.weight**2), (linearised.se or 0.0) ** 2)
    if (of_one_row := up + down - gain**2) > 1e-15:
        rows = of_one_row / variance
    else:  # every row changes alike, so there is no variance to go by
        rows = float(whole.weight**2 / whole.squared_weight) / (whole.valuation.rows_per_id or 1)
    p_value = two_sided(gain * math.sqrt(rows / (up + down)), confidence) if up + down else 1.0
    low, high = (_end(up, down, rows, critical(confidence), bound) for bound in (-1.0, 1.0))
    return Estimate(gain, low, high, math.sqrt(variance), p_value)


def _end(up: float, down: float, rows: float, z: float, bound: float) -> float:
    """The gain nearest to `bound` that the score test does not reject."""
    kept, rejected = up - down, bound
    for _ in range(_HALVINGS):
        gain = (kept + rejected) / 2
        linear = (2 - up + down) * gain - up - down
        likeliest_down = (math.sqrt(max(0.0, linear**2 + 8 * down * gain * (1 - gain))) - linear) / 4
        if rows * (up - down - gain) ** 2 <= z**2 * (2 * likeliest_down + gain * (1 - gain)):
            kept = gain
        else:
            rejected = gain
    return kept
