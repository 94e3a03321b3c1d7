"""Numbers that are easy to read, and are no one case's own."""

import math


def to_digits(value: float, digits: int) -> float:
    """To so many significant digits, and never a negative zero.

    >>> to_digits(1234.5, 2), to_digits(-0.0, 3)
    (1200.0, 0.0)
    """
    return float(f"{value:.{digits}g}") + 0.0


def roundest(above: float, up_to: float) -> float:
    """The number with the fewest digits in a range; of several, the nearest to its middle.

    >>> roundest(0.137, 0.262), roundest(0.137, 0.162), roundest(512, 548), roundest(2, 3)
    (0.2, 0.15, 530.0, 3.0)
    """
    if above >= up_to:
        return up_to
    middle, coarsest = above / 2 + up_to / 2, math.floor(math.log10(max(abs(above), abs(up_to))))
    for power in range(coarsest, coarsest - 17, -1):
        for step in (5, 1):
            unit = float(f"{step}e{power}")
            nearest = round(middle / unit) if unit else 0
            for multiple in (nearest, nearest + 1):
                if above < (number := float(f"{multiple * step}e{power}")) <= up_to:
                    return number
    return up_to
