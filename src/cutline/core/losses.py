"""A row's loss, from the probability that was given to the outcome that happened."""

from collections.abc import Callable
from typing import Any

import numpy as np

Loss = Callable[[Any], Any]
"""It takes numbers or an engine's expression."""


def squared_error(given: Any) -> Any:
    return (1 - given) ** 2


def log_loss(given: Any) -> Any:
    with np.errstate(divide="ignore"):
        return 0.0 - (given.log() if hasattr(given, "log") else np.log(given))


LOSSES: dict[Loss, str] = {squared_error: "#squared_error", log_loss: "#log_loss"}
"""Each loss, with its name as a column of `RowValues`."""
