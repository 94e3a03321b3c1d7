"""Which policy each model is counted at. The counts themselves are part of every policy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation


def counted_policy(result: Evaluation, name: str) -> Policy | None:
    """The decision's for the recommended model, and any other's own. None where the rows cannot count it."""
    chosen = result.chosen if name == result.recommended else None
    if chosen and chosen.kind == "follow_up":  # its counts rest on the stated accuracy of the second test
        return None
    policy = chosen.policy if chosen else result.models[name].policy
    return policy if policy and policy.known else None


COUNTS = Analysis("counts")
