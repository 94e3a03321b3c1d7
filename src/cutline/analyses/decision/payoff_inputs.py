"""A payoff taken apart into the numbers that a reader may change: a margin, a loss rate, the cost of a review."""

from typing import NamedTuple

from cutline.core import expression
from cutline.core.expression import Expression, Operation
from cutline.core.payoff import CELLS, MAX_SHARE, Payoff
from cutline.core.words import Words, formula
from cutline.render.what_if import Input

_NAMES = {("lending", "tn"): "margin", ("lending", "fn"): "loss given default", ("fraud", "tp"): "recovery"}
_SHARED_COSTS = {"fraud": ("cost of a review", ("tp", "fp")), "screening": ("cost of a test", CELLS)}
"""The cost that a preset puts in several cells, of which the last holds nothing else."""
_LONGEST_FORMULA = 40


class Worth(NamedTuple):
    """What a row in one cell earns: `fixed + scale * amount`."""

    fixed: float
    scale: float
    amount: Expression | None


def worth_of(payoff: Payoff, cell: str) -> Worth:
    """A cell that is too long to quote, or that values an instalment loan, counts as its own amount."""
    whole = payoff.expression(cell)
    found = _split(whole)
    if found.amount is not None and not _is_quoted(payoff, found.amount):
        return Worth(0.0, 1.0, whole)
    return found


def _is_quoted(payoff: Payoff, amount: Expression) -> bool:
    return not payoff.loan and len(expression.write(amount)) <= _LONGEST_FORMULA


def _split(cell: Expression) -> Worth:
    if isinstance(cell, Operation) and cell.symbol in ("+", "-"):
        sign = 1 if cell.symbol == "+" else -1
        left, right = _split(cell.left), _split(cell.right)
        if left.amount is None or right.amount is None:
            return Worth(left.fixed + sign * right.fixed, left.scale + sign * right.scale, left.amount or right.amount)
    scale, amount = expression.factor(cell)
    return Worth(scale, 0.0, None) if amount is None else Worth(0.0, scale, amount)


def inputs_of(payoff: Payoff, words: Words) -> list[Input]:
    """The rates first, and then the money for each case. A cell that earns nothing gets a 0 to fill in."""
    worths = {cell: worth_of(payoff, cell) for cell in reversed(CELLS)}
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
    assert worth.amount is not None
    if not _is_quoted(payoff, worth.amount):
        return Input(f"{cell}-rate", words.cells[cell], 1.0, (cell,), of="their stated payoff", percent=True)
    label = f"{'loss' if worth.scale < 0 else 'return'} on {words.cells[cell]}"
    if worth.amount == payoff.expression("amount"):
        label = _NAMES.get((payoff.preset or "", cell), label)
    size, sign = abs(worth.scale), -1 if worth.scale < 0 else 1
    return Input(
        f"{cell}-rate", label, size, (cell,), sign, formula(expression.write(worth.amount)), percent=size <= MAX_SHARE
    )
