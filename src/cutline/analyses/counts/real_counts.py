"""Under `prevalence`, the counts as they are in the rows, beside those that are restated for the population.

A grid shows the column `counted_NAME` in place of `NAME` wherever a row has it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from cutline.core.estimate import tidy
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy

if TYPE_CHECKING:
    from cutline.result import Evaluation


def cell_columns(policy: Policy) -> dict[str, float]:
    columns = {cell: getattr(policy, cell) for cell in CELLS}
    if policy.counted:
        columns |= {f"counted_{cell}": getattr(policy.counted, cell) for cell in CELLS}
    return columns


def real_shares(result: Evaluation) -> dict[str, float]:
    """For each cell, how many real rows one restated row stands for. Empty if nothing is restated."""
    everyone = result.baselines["pass_everyone"]
    if everyone.counted is None:
        return {}
    events, others = everyone.counted.fn / everyone.fn, everyone.counted.tn / everyone.tn
    return {"tp": events, "fp": others, "fn": events, "tn": others}


def with_real_counts(result: Evaluation, row: dict[str, Any]) -> dict[str, Any]:
    """For a row whose `rows` and `events` are restated. Where the events are withheld, so is the real count."""
    if not (shares := real_shares(result)):
        return row
    if row["events"] is None:
        return row | {"counted_rows": None, "counted_events": None}
    events, others = row["events"] * shares["tp"], (row["rows"] - row["events"]) * shares["tn"]
    return row | {"counted_rows": tidy(round(events + others, 6)), "counted_events": tidy(round(events, 6))}
