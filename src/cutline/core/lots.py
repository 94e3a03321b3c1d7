"""Sampling rows by the last digits of their scores, which picks the same ones in memory and on every engine."""

from typing import Any

import numpy as np

from cutline.core.arrays import Floats, floor

_TURNS = 161_803_398_874.9895
_SLACK = 0.03
_MOST_TIED = 25


def lots(risk: Any, span: tuple[float, float]) -> Any:
    """For an array or an engine's expression, a number from 0 to 1 that shows no trend in the risk."""
    turns = (risk - span[0]) * (_TURNS / (span[1] - span[0] or 1.0))
    return turns - floor(turns)


def is_fair(risks: Floats, wanted: int) -> bool:
    """Whether the rows that lots picked make a sample. Tied scores come together, and so may not."""
    return abs(risks.size - wanted) <= _SLACK * wanted and np.unique(risks).size * _MOST_TIED >= wanted
