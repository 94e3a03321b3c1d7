"""Thinning and rounding the tables along the cutoffs, so that no two lines differ by one case."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cutline.analyses.base import Fields, Model
from cutline.analyses.decision.cutoff_table import CutoffTable, Strategy
from cutline.core.amounts import amount_grain, root_mean_square
from cutline.core.arrays import Floats, ratio
from cutline.core.optimism import Choice
from cutline.core.payoff import CELLS
from cutline.core.policy import Policy
from cutline.core.privacy import cases_in, grain_for, rounded, spaced, too_few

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
    if not result.settings.money_columns:
        return Grains((0.0,) * len(model.stops.money), 0.0)
    if tally := model.tally:
        events, others, valuation = tally.whole.events, tally.whole.others, tally.valuation
        sizes = list(map(root_mean_square, (events, others) * 2, (getattr(valuation, cell) for cell in CELLS)))
        amount = amount_grain(tally.whole)
    else:
        rows = (result.events, result.rows - result.events) * 2
        sizes = [ratio(np.abs(np.diff(money)).sum(), n) for money, n in zip(model.stops.money, rows, strict=False)]
        amount = (model.strategy[-1].exposure or 0) / result.rows
    varies = [isinstance(getattr(payoff, cell), str) for cell in CELLS] if payoff else []
    cells = tuple(grain_for(size) if per_row else 0.0 for size, per_row in zip(sizes, varies, strict=False))
    return Grains(cells, grain_for(abs(amount)))


def with_amounts_apart(model: Model, policies: Fields) -> Fields:
    """A model's stated policies, with the amounts rounded in any that is only a few cases from an earlier one."""
    if model.tally.valuation.amount is None:
        return {}
    whole = model.tally.whole
    exact: list[Floats] = []

    def apart(choice: Choice, policy: Policy) -> Policy:
        rows = np.array([part.headcount for part in choice.table.parts])
        if any(too_few(cases_in(rows - earlier)) for earlier in exact):
            return policy._with_rounded_amounts(amount_grain(whole), whole.events.rows, model.settings.bounds)
        exact.append(rows)
        return policy

    chosen = {
        role: apart(model.chosen, policies[role]) for role in ("best", "nearest") if model.chosen and role in policies
    }
    return {**chosen, "at_cutoffs": tuple(map(apart, model.given, policies["at_cutoffs"]))}


def anonymised(result: Evaluation) -> Evaluation:
    grains = grains_of(result)
    options = tuple(
        replace(option, money=tuple(_rounded_cells(option.money, option.policy.cells, grains, keep_total=True)))
        for option in result.options
    )
    return replace(result._with_models(lambda model: _thinned(result, model, grains)), options=options)


def _thinned(result: Evaluation, model: ModelResult, grains: Grains) -> ModelResult:
    """The stated policies stay as they are. The strategy lines keep apart from them, and the other stops from both."""
    stops = model.stops
    events, others, unlabelled = _passed(result, model)
    rows, flagged = events + others + unlabelled, stops.counts.flagged

    def stop_of(weight: float) -> int:
        return int(np.abs(flagged - weight).argmin())

    policies = [*model._all_policies, *(line.policy for line in model.trade_offs)]
    kept = np.zeros(len(rows), bool)
    kept[[0, -1, *(stop_of(float(policy.flagged)) for policy in policies)]] = True
    if stops.known:  # the edges of the unseen ranges
        kept[np.flatnonzero(stops.known)[[0, -1]]] = True
    place = {cutoff: stop for stop, cutoff in enumerate(stops.cutoff)}  # in an old file a line may be no stop
    lines = {place[line.cutoff] if line.cutoff in place else stop_of(line.flagged): line for line in model.strategy}
    stated, exact = kept.copy(), np.zeros(len(rows), bool)
    for wanted in (np.flatnonzero(stated), np.array(sorted(lines), int), np.arange(len(rows))):
        wanted = wanted[spaced(rows[wanted], rows[kept])]
        if stops.unlabelled_passed:  # the rows with an outcome must keep apart too
            wanted = wanted[spaced((events + others)[wanted], (events + others)[kept])]
        kept[wanted] = True
        if model.tally and not too_few(cases_in(np.diff([events[kept], others[kept]], axis=1))):
            exact = kept.copy()
    places = np.flatnonzero(kept).tolist()
    money = {stop: _money(stops, stop, None if exact[stop] else grains, keep_total=stated[stop]) for stop in places}
    columns: dict[str, Any] = {
        name: tuple(column[stop] for stop in places)
        for name, column in vars(stops).items()
        if column and name not in ("money", "amounts")
    }
    columns["amounts"] = {
        name: tuple(own[stop] if exact[stop] else rounded(own[stop], grains.amount) for stop in places)
        for name, own in stops.amounts.items()
    }
    strategy = tuple(
        line if exact[stop] else _rounded(line, sum(money[stop]), grains, result.events)
        for stop, line in lines.items()
        if kept[stop]
    )
    thinned = CutoffTable(**columns, money=tuple(zip(*money.values(), strict=True)))
    return replace(model, stops=thinned, strategy=strategy)


def _money(stops: CutoffTable, stop: int, grains: Grains | None, *, keep_total: bool) -> list[float]:
    """What each cell earns at a stop."""
    exact, counts = [cell[stop] for cell in stops.money], [getattr(stops, cell)[stop] for cell in CELLS]
    return exact if grains is None else _rounded_cells(exact, counts, grains, keep_total=keep_total)


def _rounded_cells(exact: Sequence[float], counts: Sequence[float], grains: Grains, *, keep_total: bool) -> list[float]:
    """To keep the total, the fullest of the rounded cells takes up the rounding."""
    if not (exact and grains.profit):
        return list(exact)
    shown = list(map(rounded, exact, grains.cells))
    if keep_total:
        fullness = [count if grain else -1 for count, grain in zip(counts, grains.cells, strict=True)]
        shown[int(np.argmax(fullness))] += sum(exact) - sum(shown)
    return shown


def _passed(result: Evaluation, model: ModelResult) -> tuple[Any, ...]:
    """The headcounts of the events, the other rows and the rows without an outcome that each stop passes."""
    if tally := model.tally:
        table = tally.at(model.stops.thresholds(tally.direction))
        return table.fn.headcount, table.tn.headcount, table.unlabelled[1].headcount if table.unlabelled else 0
    rows = *_rows_passed(result, model), _unlabelled_passed(result, model)
    return tuple(np.expand_dims(each, -1) for each in rows)


def _rows_passed(result: Evaluation, model: ModelResult) -> tuple[Floats, Floats]:
    """From a saved file, how many events and other rows each stop passes or, under weights, at least how many."""
    stops = model.stops
    if result.settings.weight:
        return np.zeros(len(stops.cutoff)), np.arange(float(len(stops.cutoff)))
    classes = (stops.fn, result.events), (stops.tn, result.rows - result.events)
    events, others = (np.array(passed) * rows / (passed[-1] or 1) for passed, rows in classes)
    return events, others


def _unlabelled_passed(result: Evaluation, model: ModelResult) -> Any:
    """How many rows without an outcome each stop passes or, under weights, about how many."""
    passed = model.stops.unlabelled_passed
    return np.array(passed) * (result.unlabelled / passed[-1]) if passed else 0


def _rounded(line: Strategy, profit: float, grains: Grains, events: float) -> Strategy:
    if grains.profit:
        line = replace(line, loss=rounded(line.loss, max(grains.cells[0], grains.cells[2])), profit=profit)
    if not grains.amount:
        return line
    exposure = rounded(line.exposure, grains.amount)

    def of_exposure(share: float | None) -> float | None:
        known = exposure and line.exposure and share is not None
        return rounded(share * line.exposure, grains.amount) / exposure if known else None  # type: ignore[operator]

    return replace(
        line,
        exposure=exposure,
        volume=rounded(line.volume, grains.amount),
        bad_rate_by_amount=of_exposure(line.bad_rate_by_amount),
        loss_rate=of_exposure(line.loss_rate),
        value_recall=rounded(line.value_recall, grain_for(1 / max(events, 2))),
    )
