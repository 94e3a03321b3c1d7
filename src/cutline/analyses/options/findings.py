"""Findings on the options."""

from __future__ import annotations

from typing import TYPE_CHECKING

from cutline.core import formatting
from cutline.core.finding import Findings, Messages

if TYPE_CHECKING:
    from cutline.result import Evaluation


finding = Findings()


@finding("warning", "To weigh a rule per case, write the payoff in amounts that are known at the time of the decision.")
def stakes_reveal_outcome(result: Evaluation) -> Messages:
    """A column of the payoff gives the outcome away, as realised cash does, and was not declared to."""
    payoff = result.settings.payoff
    if result.hindsight and payoff and not payoff.is_realised:
        columns = result.hindsight
        yield (
            f"{formatting.series(columns)} {'give' if len(columns) > 1 else 'gives'} the outcome away, as amounts "
            "that are recorded afterwards do. They value each rule fairly, but no rule is built on them."
        )
