"""A payoff taken apart into the numbers that a reader may change: a margin, a loss rate, the cost of a review."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, NamedTuple

from cutline.core import expression
from cutline.core.expression import Expression, Operation
from cutline.core.payoff import CELLS, MAX_SHARE, Payoff
from cutline.core.words import Words, formula
from cutline.render.what_if import Input

if TYPE_CHECKING:
    from cutline.result import Evaluation


_NAMES = {("lending", "tn"): "margin", ("lending", "fn"): "loss given default", ("fraud", "tp"): "recovery"}
_SHARED_COSTS = {"fraud": ("cost of a review", ("tp", "fp")), "screening": ("cost of a test", CELLS)}
"""The cost that a preset puts in several cells, of which the last holds nothing else."""
_LONGEST_FORMULA = 40


class Worth(NamedTuple):
    """What a row in one cell earns: `fixed + scale * amount`."""

    fixed: float
    scale: float
    amount: Expression | None
    of: str = ""
    """What a reader is told that the scale is a rate of."""
    average: bool = False
    """Whether that holds only over all the rows."""


def worths_of(result: Evaluation) -> dict[str, Worth]:
    return {cell: _worth(result, cell) for cell in CELLS}


def _worth(result: Evaluation, cell: str) -> Worth:
    """A cell that is too long to quote, or that values an instalment loan, can only be scaled as a whole."""
    payoff = result.settings.payoff or Payoff()
    whole = payoff.expression(cell)
    found = _split(whole)
    if found.amount is None:
        return found
    text = expression.write(found.amount)
    if not payoff.loan and len(text) <= _LONGEST_FORMULA:
        return found._replace(of=formula(text))
    if payoff.loan and (rate := _average_rate(result, cell)):
        return Worth(0.0, rate, whole, formula(result.settings.exposure or str(payoff.amount)), average=True)
    return Worth(0.0, 1.0, whole, "the stated one")


def _average_rate(result: Evaluation, cell: str) -> float | None:
    """What the loans of one outcome earn for each unit lent, were all approved. None if the amounts are not known."""
    everyone = result.baselines["pass_everyone"]
    lent, bad = everyone.volume.value, everyone.bad_rate_by_amount.value
    if result.unlabelled or cell not in ("fn", "tn") or not lent or bad is None or not 0 < bad < 1:
        return None
    earned = result.models[result.lead].stops.money[CELLS.index(cell)][-1]
    return float(f"{earned / (lent * (bad if cell == 'fn' else 1 - bad)):.3g}")


def _split(cell: Expression) -> Worth:
    if isinstance(cell, Operation) and cell.symbol in ("+", "-"):
        sign = 1 if cell.symbol == "+" else -1
        left, right = _split(cell.left), _split(cell.right)
        if left.amount is None or right.amount is None:
            return Worth(left.fixed + sign * right.fixed, left.scale + sign * right.scale, left.amount or right.amount)
    scale, amount = expression.factor(cell)
    return Worth(scale, 0.0, None) if amount is None else Worth(0.0, scale, amount)


def inputs_of(payoff: Payoff, worths: Mapping[str, Worth], words: Words) -> list[Input]:
    """The rates first, and then the money for each case. A cell that earns nothing gets a 0 to fill in."""
    worths = {cell: worths[cell] for cell in reversed(CELLS)}
    inputs = [_rate(payoff, words, cell, worth) for cell, worth in worths.items() if worth.amount is not None]
    fixed = {cell: worth.fixed for cell, worth in worths.items()}
    label, cells = _SHARED_COSTS.get(payoff.preset or "", ("", ()))
    if cells and worths[cells[-1]].amount is None:
        cost = 0.0 - fixed[cells[-1]]
        inputs.append(Input("cost", label, cost, cells, sign=-1))
        fixed |= {cell: fixed[cell] + cost for cell in cells}
    covered = {cell for each in inputs for cell in each.cells}
    for cell, value in fixed.items():
        if value or cell not in covered:
            inputs.append(Input(cell, words.cells[cell], value, (cell,)))
    return inputs


def _rate(payoff: Payoff, words: Words, cell: str, worth: Worth) -> Input:
    label = f"{'loss' if worth.scale < 0 else 'return'} on {words.cells[cell]}"
    if worth.average:
        label = f"average {label}"
    elif worth.amount == payoff.expression("amount"):
        label = _NAMES.get((payoff.preset or "", cell), label)
    size, sign = abs(worth.scale), -1 if worth.scale < 0 else 1
    return Input(f"{cell}-rate", label, size, (cell,), sign, worth.of, percent=size <= MAX_SHARE, average=worth.average)
