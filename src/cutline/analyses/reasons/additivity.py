"""Whether contributions add up to a score but for a constant, on its own scale or in log-odds.

A rounded score stands for a range, so each row allows a range of constants. They add up if all those ranges meet.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from cutline.analyses.reasons.records import Additivity
from cutline.core.round_numbers import to_digits
from cutline.core.source import Source
from cutline.core.workspace import EvaluatedRows, Named, Workspace

_STEPS = [10.0**-places for places in range(6)]  # what numbers may have been rounded to
_FINEST = 1e-6  # covers a probability in float32
_ARITHMETIC = 1e-3  # of the spread: covers sums in float32
_MOST_ROUNDING, _MOST_NOISE = 1 / 3, 1 / 8  # of the spread: on any row, and as a standard deviation
_NEW_ROWS, _NEW_PROBABILITIES = 0.05, 5e-5  # new rows may be rounded otherwise


def total(columns: Workspace, names: Sequence[str]) -> Any:
    """Added in halves, since an engine limits how deeply an expression may nest."""
    if len(names) == 1:
        return columns.number(names[0])
    return total(columns, names[: len(names) // 2]) + total(columns, names[len(names) // 2 :])


def additivity(source: Source, names: Sequence[str], score: str, span: tuple[float, float]) -> Additivity | None:
    """How the columns add up to a score with these ends. None if they do not."""

    def moments(rows: EvaluatedRows) -> tuple[Named, Named]:
        added, own = rows.kept(total(rows, names)), rows.number(score)
        gap = own - added
        sums = {"weight": 1.0, "total": added, "total squared": added**2, "gap": gap, "gap squared": gap**2}
        return sums, {"highest": added, "lowest": added * -1.0, **_off_steps(own)}

    sums, maxima = source.summarised(moments, "Adding up the contributions")
    if not all(map(math.isfinite, sums.values())):
        return None
    spread, noise = (_deviation(sums, name) for name in ("total", "gap"))
    score_slack, lowest = _step(maxima, span[1] - span[0]) / 2, -maxima["lowest"]
    tried = [Additivity("score", 0.0, 0.0, score_slack, spread)]
    if span[0] >= 0 and span[1] <= 1:
        tried.append(replace(tried[0], scale="log_odds"))

    def ranges(rows: EvaluatedRows) -> tuple[Named, Named]:
        added = rows.kept(total(rows, names))
        ends = _off_steps(added - lowest)
        for each in tried:
            low, high = _constants(rows, added, score, each)
            ends |= {(each.scale, "low"): low, (each.scale, "high"): high * -1.0}
        return {}, ends

    _, ends = source.summarised(ranges, "Checking the contributions")
    rounding = len(names) * _step(ends, maxima["highest"] - lowest) / 2
    # What is saved is rounded, so that the order of the rows leaves no trace.
    slack = to_digits(min(rounding, _MOST_ROUNDING * spread) + _ARITHMETIC * spread, 3)
    for each in tried:
        low, high = ends[each.scale, "low"], -ends[each.scale, "high"]
        # A score of a few whole points could hide a whole column in its rounding.
        noisy = each.scale == "score" and noise > _MOST_NOISE * spread + _FINEST
        if low - high <= 2 * slack and not noisy:
            return replace(each, constant=to_digits((low + high) / 2, 9), slack=slack, spread=to_digits(spread, 3))
    return None


def new_slack(found: Additivity) -> float:
    """How far rounding may move the contributions of a new row."""
    return 2 * found.slack + _NEW_ROWS * found.spread


def misses(columns: Workspace, added: Any, score: str, found: Additivity) -> Any:
    """The new rows whose contributions plainly do not add up as they did."""
    least = _NEW_PROBABILITIES if found.scale == "log_odds" else 0.0
    low, high = _constants(columns, added, score, replace(found, score_slack=max(found.score_slack, least)))
    slack = new_slack(found)
    return (low > found.constant + slack) | (high < found.constant - slack)


def _constants(columns: Workspace, added: Any, score: str, how: Additivity) -> tuple[Any, Any]:
    """The lowest constant and the highest that each row allows."""

    def end(value: Any) -> Any:
        if how.scale == "log_odds":
            value = columns.log(value.clip(1e-300, 1.0)) - columns.log((1.0 - value).clip(1e-300, 1.0))
        return value - added

    return end(columns.number(score) - how.score_slack), end(columns.number(score) + how.score_slack)


def _off_steps(value: Any) -> dict[Any, Any]:
    """For each step, the squared distance from the nearest multiple, in steps."""
    return {step: (value / step - (value / step).round()) ** 2 for step in _STEPS}


def _step(off_steps: Named, width: float) -> float:
    """What numbers that span this width were rounded to."""
    return next((step for step in _STEPS if step <= width and off_steps[step] < 0.02**2), _FINEST)


def _deviation(sums: Named, name: str) -> float:
    return math.sqrt(max(0.0, sums[f"{name} squared"] / sums["weight"] - (sums[name] / sums["weight"]) ** 2))
