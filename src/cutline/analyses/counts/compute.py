"""Which policy each model is counted at. The counts themselves are part of every policy."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation


def counted_policy(result: Evaluation, name: str) -> Policy | None:
    """The decision's for the recommended model, and any other's own. None where the outcomes cannot tell."""
    policy = result.chosen.policy if result.chosen and name == result.recommended else result.models[name].policy
    return policy if policy and policy.known else None


COUNTS = Analysis("counts")
