"""Holm's allowance for making several tests."""

from collections.abc import Mapping
from typing import TypeVar

Test = TypeVar("Test")


def holm(p_values: Mapping[Test, float]) -> dict[Test, float]:
    """Each test's adjusted p-value.

    >>> holm({"a": 0.01, "b": 0.04})
    {'a': 0.02, 'b': 0.04}
    """
    adjusted, highest = {}, 0.0
    for rank, test in enumerate(sorted(p_values, key=p_values.__getitem__)):
        adjusted[test] = highest = min(1.0, max(highest, p_values[test] * (len(p_values) - rank)))
    return adjusted
