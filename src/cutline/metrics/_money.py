"""The functions that judge by a payoff."""

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cutline.core import setting_readers
from cutline.core.arrays import Bools, Floats
from cutline.core.capacity import Capacity
from cutline.core.cases import Cases
from cutline.core.errors import InputError
from cutline.core.metric import PROFIT
from cutline.core.optimism import CutoffSearch
from cutline.core.parsing import quoted
from cutline.core.payoff import Payoff
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.data import labels, load, pair
from cutline.data.tallies import Weights

Limits = str | Sequence[str] | None
_OUTCOME, _SCORE, _WEIGHT = "y_true", "(score)", "sample_weight"  # no column's keyword can be called that


def profit(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    payoff: Payoff | str,
    **columns: ArrayLike,
) -> float:
    """What do the decisions earn in all? Give each column that the payoff names as a keyword.

    Parameters
    ----------
    y_true, y_pred, pos_label, sample_weight
        See `cutline.metrics`.
    payoff : Payoff or str
        What each cell of the confusion matrix is worth.
    **columns : array-like
        Each column that the payoff names, with a value for each row.

    Returns
    -------
    float
        The weighted total, in the payoff's money; higher is better.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.profit([0, 1, 1], [0, 0, 1], payoff="fn=-0.5*amount,tn=10", amount=[80, 60, 90])
    -20.0
    """
    event, flagged, _ = labels(y_true, y_pred, event=pos_label)
    cases, _ = _priced(event, flagged.astype(float), sample_weight, payoff, None, columns)
    return float(cases.table(cases.risks[_SCORE] > 0).counts.profit)


def best_profit(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    payoff: Payoff | str,
    limits: str | Sequence[str] | None = None,
    **columns: ArrayLike,
) -> float:
    """What do the scores earn at their best cutoff? It is quick enough to call after every round of boosting.

    The cutoff is tuned on these rows, so the figure overstates what it will earn on others. `evaluate` corrects for
    that, and so does `scorer(payoff, cutoff="best")`.

    Parameters
    ----------
    y_true, y_score, pos_label, sample_weight
        See `cutline.metrics`. Only the order of the scores counts, so margins serve as well as probabilities.
    payoff : Payoff or str
        What each cell of the confusion matrix is worth.
    limits : str or list of str, optional
        Bounds on cutoff metrics that the cutoff must meet, such as `"approval_rate>=70%"`.
    **columns : array-like
        Each column that the payoff names, with a value for each row.

    Returns
    -------
    float
        The weighted total, in the payoff's money, exact over every cutoff; higher is better. Minus infinity if no
        cutoff meets the limits, so that any later round which does meet them counts as better.

    Examples
    --------
    >>> import cutline as cl
    >>> cl.metrics.best_profit([0, 0, 1, 0, 1], [0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    10.0
    """
    event, score, _ = pair(y_true, y_score, event=pos_label)
    cases, goal = _priced(event, score, sample_weight, payoff, limits, columns)
    tally = cases.tally(_SCORE)
    if not goal.limits and np.max(cases.valuation.saving(False, cases.row_values.columns)) <= 0:
        # Flagging a non-event never pays, so the best cutoff is an event's score, or flags nobody.
        return float(tally.at(np.append(tally.events.risk, np.inf)).counts.profit.max())
    table = tally.search(goal.contested)[1]
    best = goal.choose(table.counts, goal.tolerance(table))
    return -math.inf if goal.shortfall(table.counts)[best] else float(table.counts.profit[best])


def honest_profit(
    y_true: ArrayLike,
    y_score: ArrayLike,
    pos_label: object = None,
    sample_weight: Weights = None,
    *,
    payoff: Payoff | str,
    limits: Limits = None,
    **columns: ArrayLike,
) -> float:
    """`best_profit` less its optimism, for a scorer.

    A search cannot rank infinity, so where no cutoff meets the limits it is what deciding every row wrongly earns.
    """
    event, score, _ = pair(y_true, y_score, event=pos_label)
    cases, goal = _priced(event, score, sample_weight, payoff, limits, columns)
    search = CutoffSearch(cases.tally(_SCORE), goal)
    if search.feasible:
        return search.choice(Settings.seed).honest(PROFIT)
    savings = [cases.valuation.saving(event, cases.row_values.columns) for event in (True, False)]
    return float(cases.table(np.where(cases.event, *savings) < 0).counts.profit)


def money_settings(payoff: Any, limits: Limits, *, weighted: bool = False) -> tuple[Settings, dict[str, ArrayLike]]:
    """The payoff and the limits, checked, and any arrays that the payoff holds."""
    payoff = Payoff.parse(payoff)
    texts = () if limits is None else setting_readers.limits(limits, "limits")
    return _settings(payoff._without_arrays, texts, weighted), dict(payoff.arrays)


@lru_cache(maxsize=16)
def _settings(payoff: Payoff, limits: tuple[str, ...], weighted: bool) -> Settings:
    """Remembered, since a training callback asks again after every round."""
    for limit in limits:
        if Capacity.parse(limit):
            raise InputError(
                f"The limit {limit} needs each case's date, which only evaluate takes. Limit a share, as in "
                "flag_rate<=2%."
            )
    names = {"outcome": _OUTCOME, "score": _SCORE, "weight": _WEIGHT if weighted else None}
    return Settings.read({**names, "payoff": payoff, "limits": limits, "no_score": "none", "id": "none"})[0]


def _priced(
    event: Bools, score: Floats, weight: Weights, payoff: Any, limits: Limits, columns: Mapping[str, ArrayLike]
) -> tuple[Cases, Goal]:
    settings, arrays = money_settings(payoff, limits, weighted=weight is not None)
    used = settings.money_columns
    if unused := sorted(columns.keys() - set(used)):
        raise InputError(f"The payoff uses no column called {quoted(unused[0])}. Check the keyword's spelling.")
    if absent := [name for name in used if name not in arrays and name not in columns]:
        raise InputError(
            f"The payoff needs the column {quoted(absent[0])} as a keyword. For a scorer, turn on scikit-learn's "
            "enable_metadata_routing and pass it to fit."
        )
    own: dict[str, Any] = {_OUTCOME: event, _SCORE: score, _WEIGHT: weight}
    cases = Cases.of(load(None, settings, {**arrays, **columns, **own}), settings)
    return cases, Goal(PROFIT, settings.bounds, cases.valuation)
