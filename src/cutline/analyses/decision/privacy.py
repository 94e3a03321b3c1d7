"""Thinning and rounding the tables along the cutoffs, so that no two lines differ by one case."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cutline.analyses.decision.cutoff_table import CutoffTable, Strategy
from cutline.core.arrays import Floats, ratio
from cutline.core.payoff import CELLS
from cutline.core.privacy import grain_for, rounded, spaced, too_few
from cutline.core.sums import Sums
from cutline.core.valuation import Term

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


class Grains(NamedTuple):
    """What each kind of money is rounded to. It is 0 where every row has the same, so that counts tell it all."""

    cells: tuple[float, ...]
    amount: float

    @property
    def profit(self) -> float:
        return max(self.cells, default=0.0)


def grains_of(result: Evaluation) -> Grains:
    """From the root mean square of each over the rows or, once those are gone, from its mean."""
    payoff, model = result.settings.payoff, next(iter(result.models.values()))
    if payoff is None or not payoff.columns:
        return Grains((0.0,) * len(model.stops.money), 0.0)
    if tally := model.tally:
        events, others, valuation = tally.whole.events, tally.whole.others, tally.valuation

        def typical(sums: Sums, term: Term | None) -> float:
            return float(np.sqrt(ratio(sums.product([term], [term]), sums.rows))) if term and term.column else 0.0

        sizes = list(map(typical, (events, others) * 2, (getattr(valuation, cell) for cell in CELLS)))
        amount = np.fmax(typical(events, valuation.amount), typical(others, valuation.amount))
    else:
        rows = (result.events, result.rows - result.events) * 2
        sizes = [ratio(np.abs(np.diff(money)).sum(), n) for money, n in zip(model.stops.money, rows, strict=True)]
        amount = (model.strategy[-1].exposure or 0) / result.rows
    varies = (isinstance(getattr(payoff, cell), str) for cell in CELLS)
    cells = tuple(grain_for(size) if per_row else 0.0 for size, per_row in zip(sizes, varies, strict=True))
    return Grains(cells, grain_for(abs(amount)))


def anonymised(result: Evaluation) -> Evaluation:
    grains = grains_of(result)
    return result._with_models(lambda model: _thinned(result, model, grains))


def _thinned(result: Evaluation, model: ModelResult, grains: Grains) -> ModelResult:
    """The stated policies stay as they are. The strategy lines keep apart from them, and the other stops from both."""
    stops = model.stops
    events, others = _rows_passed(result, model)
    rows, flagged = events + others + _unlabelled_passed(result, model), stops.counts.flagged

    def stop_of(weight: float) -> int:
        return int(np.abs(flagged - weight).argmin())

    policies = [policy for policy in (*model.at_cutoffs, model.best, model.nearest) if policy]
    kept = np.zeros(rows.size, bool)
    kept[[0, -1, *(stop_of(float(policy.flagged)) for policy in policies)]] = True
    if stops.known:  # the edges of the unseen ranges
        kept[np.flatnonzero(stops.known)[[0, -1]]] = True
    place = {cutoff: stop for stop, cutoff in enumerate(stops.cutoff)}  # in an old file a line may be no stop
    lines = {place[line.cutoff] if line.cutoff in place else stop_of(line.flagged): line for line in model.strategy}
    stated, exact = kept.copy(), np.zeros(rows.size, bool)
    for wanted in (np.flatnonzero(stated), np.array(sorted(lines), int), np.arange(rows.size)):
        wanted = wanted[spaced(rows[wanted], rows[kept])]
        if stops.unlabelled_passed:  # the rows with an outcome must keep apart too
            wanted = wanted[spaced((events + others)[wanted], (events + others)[kept])]
        kept[wanted] = True
        if model.tally and not too_few(np.diff([events[kept], others[kept]])):
            exact = kept.copy()
    places = np.flatnonzero(kept).tolist()
    money = {stop: _money(stops, stop, None if exact[stop] else grains, keep_total=stated[stop]) for stop in places}
    columns: dict[str, Any] = {
        name: tuple(column[stop] for stop in places)
        for name, column in vars(stops).items()
        if column and name != "money"
    }
    strategy = tuple(
        line if exact[stop] or not grains.profit else _rounded(line, sum(money[stop]), grains)
        for stop, line in lines.items()
        if kept[stop]
    )
    thinned = CutoffTable(**columns, money=tuple(zip(*money.values(), strict=True)))
    return replace(model, stops=thinned, strategy=strategy)


def _money(stops: CutoffTable, stop: int, grains: Grains | None, *, keep_total: bool) -> list[float]:
    """What each cell earns at a stop. To keep the total, the fullest of the rounded cells takes up the rounding."""
    exact = [cell[stop] for cell in stops.money]
    if grains is None or not grains.profit:
        return exact
    shown = list(map(rounded, exact, grains.cells))
    if keep_total:
        counts = [getattr(stops, cell)[stop] if grain else -1 for cell, grain in zip(CELLS, grains.cells, strict=True)]
        shown[int(np.argmax(counts))] += sum(exact) - sum(shown)
    return shown


def _rows_passed(result: Evaluation, model: ModelResult) -> tuple[Floats, Floats]:
    """How many events, and other rows, each stop passes; once weighted rows are gone, at least how many."""
    stops = model.stops
    if tally := model.tally:
        table = tally.at(tally.direction.threshold([np.inf if cutoff is None else cutoff for cutoff in stops.cutoff]))
        return table.fn.rows, table.tn.rows
    if result.settings.weight:
        return np.zeros(len(stops.cutoff)), np.arange(float(len(stops.cutoff)))
    classes = (stops.fn, result.events), (stops.tn, result.rows - result.events)
    events, others = (np.array(passed) * rows / (passed[-1] or 1) for passed, rows in classes)
    return events, others


def _unlabelled_passed(result: Evaluation, model: ModelResult) -> Any:
    """How many rows without an outcome each stop passes or, under weights, about how many."""
    passed = model.stops.unlabelled_passed
    return np.array(passed) * (result.unlabelled / passed[-1]) if passed else 0


def _rounded(line: Strategy, profit: float, grains: Grains) -> Strategy:
    exposure, by_amount = rounded(line.exposure, grains.amount), None
    if exposure and line.exposure and line.bad_rate_by_amount is not None:
        by_amount = rounded(line.bad_rate_by_amount * line.exposure, grains.amount) / exposure
    loss = rounded(line.loss, max(grains.cells[0], grains.cells[2]))
    return replace(line, exposure=exposure, bad_rate_by_amount=by_amount, loss=loss, profit=profit)
