"""One group's rate against another's.

Intervals are recovered from those of the two rates (Donner and Zou's MOVER), and so hold for small groups and
for rates of 0 and 1, where the usual normal ones fail.
"""

import math

from cutline.core.estimate import Estimate


def rate_ratio(own: Estimate, base: Estimate) -> Estimate:
    a, b, (a_low, a_high), (b_low, b_high) = float(own), float(base), own.interval, base.interval
    if not b:
        return Estimate(None, reason="the reference group's rate is 0")
    ends = [(end * (2 * a - end), other * (2 * b - other)) for end, other in ((a_low, b_high), (a_high, b_low))]
    lower, upper = (a * b + math.sqrt(max(0.0, (a * b) ** 2 - first * second)) for first, second in ends)
    return Estimate(a / b, ends[0][0] / lower if lower else 0.0, upper / ends[1][1] if ends[1][1] else None)


def rate_gap(own: Estimate, base: Estimate) -> Estimate:
    a, b, (a_low, a_high), (b_low, b_high) = float(own), float(base), own.interval, base.interval
    return Estimate(a - b, a - b - math.hypot(a - a_low, b_high - b), a - b + math.hypot(a_high - a, b - b_low))
