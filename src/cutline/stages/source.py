"""From whatever the user gave to cases that can be tallied."""

from collections.abc import Mapping
from typing import Literal

from numpy.typing import ArrayLike

from cutline.core.cases import Cases
from cutline.core.progress import doing
from cutline.core.settings import Settings
from cutline.data import load

Outcome = Literal["required", "optional"]


def in_memory(
    data: object, settings: Settings, arrays: Mapping[str, ArrayLike], outcome: Outcome = "required"
) -> Cases:
    doing("Reading the rows")
    return Cases.of(load(data, settings, arrays, outcome=outcome), settings)
