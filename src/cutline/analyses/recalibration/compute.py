"""Fitting a map, and judging it on rows that it was not fitted on."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from cutline.analyses.calibration import scoring_rules as proper
from cutline.analyses.expected_value.compute import at_face_value
from cutline.analyses.recalibration.calibrators import Calibrator, check_direction, fit_map
from cutline.core.arrays import Floats, Ints, in_blocks, parallel
from cutline.core.cases import Cases, check_shares
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, tidy
from cutline.core.ledger import COUNT, Ledger
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.pricing import Term
from cutline.core.scale import Scale
from cutline.core.settings import Settings
from cutline.core.sums import variance
from cutline.core.tally import Tally
from cutline.results.recalibration import Change, RecalibrationResult

FOLDS = 5
_BEFORE, _AFTER, _GAP = "before", "after", "#gap"


def run_recalibration(cases: Cases, settings: Settings, method: str, trained_rate: float | None) -> RecalibrationResult:
    (name,) = settings.score
    tally = cases.tally(name)
    check_shares(tally.whole, settings)

    def fit(rows: Tally) -> Calibrator:
        return fit_map(rows, method, probability=tally.is_probability, trained_rate=trained_rate)

    found = fit(tally)
    check_direction(tally, found)
    try:
        changes = _changes(_cross_fitted(cases, name, fit, settings.seed), settings)
    except InputError:  # some folds are too small to fit, so nothing can be judged
        changes = ()
    rows, events = tidy(tally.whole.rows), tidy(tally.whole.events.rows)
    return RecalibrationResult(
        score=name, method=method, map=found, rows=rows, events=events, dropped=cases.origin.dropped, changes=changes
    )


def _cross_fitted(cases: Cases, name: str, fit: Callable[[Tally], Calibrator], seed: int) -> Cases:
    """The cases with their score before, and after a map fitted on the other folds."""
    dealt, folds = _dealt(cases, seed)
    risk, after = dealt.risks[name], np.empty(folds.size)

    def predict(fold: int) -> None:
        own, rest = (folds == fold).nonzero()[0], (folds != fold).nonzero()[0]
        if not rest.size:
            raise InputError("There are too few rows.")
        after[own] = fit(dealt.take(rest).tally(name)).of_risk(risk[own])

    parallel(predict, np.bincount(folds).nonzero()[0].tolist(), size=folds.size)
    return replace(dealt, risks={_BEFORE: risk, _AFTER: after}, scales={_BEFORE: cases.scales[name], _AFTER: Scale()})


def _dealt(cases: Cases, seed: int) -> tuple[Cases, Ints]:
    """The cases in an order of their own, and a random fold for each. A counted row is shared among the folds."""
    rng, order = np.random.default_rng(seed), cases.hashes().argsort()
    if COUNT not in cases.ledger.columns:
        return cases.take(order), rng.integers(FOLDS, size=order.size)
    shares = rng.multinomial(cases.ledger.columns[COUNT][order].astype(np.int64), [1 / FOLDS] * FOLDS)
    rows, folds = shares.nonzero()
    dealt = cases.take(order[rows])
    return replace(dealt, ledger=Ledger({**dealt.ledger.columns, COUNT: shares[rows, folds].astype(float)})), folds


def _changes(cases: Cases, settings: Settings) -> tuple[Change, ...]:
    losses = {"brier": proper.squared_error, "log_loss": proper.log_loss}
    changes = [_loss_change(cases, figure, loss, settings.confidence) for figure, loss in losses.items()]
    return (*changes, *_profit_change(cases, settings))


_NO_PROBABILITY = Estimate(None, reason="the score was not a probability")


def _loss_change(cases: Cases, figure: str, loss: proper.Loss, confidence: float) -> Change:
    after = proper.loss_and_skill(cases.tally(_AFTER), loss, confidence)[0]
    tally = cases.tally(_BEFORE)
    before = proper.loss_and_skill(tally, loss, confidence)[0] if tally.is_probability else _NO_PROBABILITY
    if before.value is None or after.value is None:
        return Change(figure, before, after, Estimate(None, reason=before.reason or after.reason))

    def lost(model: str, rows: slice) -> Floats:
        probability = cases.risks[model][rows] + cases.scales[model].offset
        return loss(np.where(cases.event[rows], probability, 1 - probability))

    gap = np.empty(cases.size)
    in_blocks(lambda rows: np.subtract(lost(_BEFORE, rows), lost(_AFTER, rows), out=gap[rows]), cases.size)
    gaps = replace(cases, ledger=Ledger({**cases.ledger.columns, _GAP: gap})).whole()
    spread = variance((sums, [Term(1.0, _GAP)]) for sums in (gaps.events, gaps.others)) / gaps.weight**2
    return Change(figure, before, after, Estimate.normal(before.value - after.value, spread, confidence, against=0))


def _profit_change(cases: Cases, settings: Settings) -> list[Change]:
    if settings.payoff is None:
        return []
    before, after = (at_face_value(cases.tally(model), model, settings.payoff) for model in (_BEFORE, _AFTER))
    new = Choice(math.nan, cases.table(after(cases.risks, cases.ledger.columns)), {})
    if not cases.tally(_BEFORE).is_probability:
        return [Change("profit", _NO_PROBABILITY, new.profit(settings.confidence), _NO_PROBABILITY)]
    moves = cases.moves(before, after)
    old = Choice(math.nan, moves.reversed().applied_to(new.table), {})
    gain = paired_gain(PROFIT, old, new, moves, settings.confidence)
    return [Change("profit", old.profit(settings.confidence), new.profit(settings.confidence), gain)]
