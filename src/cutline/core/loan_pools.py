"""Instalment loans merged into pools of like loans, which can be valued at any rate in place of the rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, floor, in_blocks
from cutline.core.binning import Combinations
from cutline.core.instalments import ON_ARRAYS, RANGES, Instalments
from cutline.core.loan import Loan
from cutline.core.row_values import COUNT, WEIGHT, RowValues

_STEPS = {"term": 1.0, "prepayment": 0.01, "funding": 0.0025}
"""How far apart two loans of one pool may lie. Each pool is valued at its mean, so little of that is felt."""


@dataclass(frozen=True)
class LoanPools:
    """The rows with an outcome. A pool's loans share their band, their outcome and the shape of their cash."""

    band: Ints
    event: Bools
    sums: Mapping[str, Floats]
    """As `summed` names them."""

    @classmethod
    def of(cls, loan: Loan, values: Mapping[str, Floats], band: Ints, event: Bools, rows: RowValues) -> "LoanPools":
        """From rows in memory: each block is pooled, and then the blocks' pools are."""

        def of_block(some: slice) -> tuple[Sequence[Ints], dict[str, Floats]]:
            own = {name: column[some] for name, column in values.items()}
            count, weight = (rows.columns[key][some] if key in rows.columns else 1.0 for key in (COUNT, WEIGHT))
            shapes = (key.astype(np.intp) for key in pool_keys(loan, own, ON_ARRAYS))
            pools = Combinations.of([band[some], event[some], *shapes])
            return pools.keys, {name: pools.total(terms) for name, terms in summed(loan, own, count, weight).items()}

        keys, sums = zip(*in_blocks(of_block, event.size), strict=True)
        pools = Combinations.of(list(np.concatenate(keys, axis=1)))
        totals = {name: pools.total(np.concatenate([own[name] for own in sums])) for name in sums[0]}
        return cls(pools.keys[0], pools.keys[1] == 1, totals)

    def mean(self, loan: Loan, name: str) -> Any:
        """An argument in each pool, weighted by the amount lent."""
        if name in loan.fixed:
            return loan.fixed[name]
        mean = self.sums[name] / np.where(self.sums["amount"] > 0, self.sums["amount"], 1)
        return np.clip(mean, *RANGES[name])


def pool_keys(loan: Loan, values: Mapping[str, Any], formulas: Instalments) -> list[Any]:
    """The whole numbers that the loans of a pool share, given the values of the arguments that vary."""
    keys = [floor(values[name] / step) for name, step in _STEPS.items() if name in values]
    if "default_at" in values:
        keys.append(formulas.payments_made({**loan.fixed, **values}["term"], values["default_at"]))
    return keys


def summed(loan: Loan, values: Mapping[str, Any], count: Any, weight: Any) -> dict[str, Any]:
    """What each row adds to its pool: its weight, term, amount and cost, and what makes variances and means."""
    every = {**loan.fixed, **values}
    amount, cost = weight * every["amount"], weight * every["cost"]
    lent, paid = count * amount, count * cost
    products = {"amount_squared": lent * amount, "amount_cost": lent * cost, "cost_squared": paid * cost}
    shares = {name: lent * own for name, own in values.items() if name in RANGES}
    loans = count * weight
    return {"loans": loans, "months": loans * every["term"], "amount": lent, "cost": paid, **products, **shares}
