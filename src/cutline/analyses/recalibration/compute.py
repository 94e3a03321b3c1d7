"""Fitting a map, and judging it on rows that it was not fitted on."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from cutline.analyses.base import Analysis, Fields
from cutline.analyses.calibration import scoring_rules
from cutline.analyses.recalibration.calibrators import Calibrator, check_direction, fit_map
from cutline.core import losses
from cutline.core.arrays import Floats, Ints, in_blocks, parallel
from cutline.core.cases import Cases
from cutline.core.direction import ScoreDirection
from cutline.core.errors import InputError
from cutline.core.estimate import Estimate, tidy
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice
from cutline.core.paired_gain import paired_gain
from cutline.core.replicates import GROUPS
from cutline.core.row_values import COUNT, REPLICATE, RowValues
from cutline.core.rule import ExpectedValueRule
from cutline.core.settings import Settings
from cutline.core.source import RuleChange
from cutline.core.sums import variance
from cutline.core.table_valuation import check_shares
from cutline.core.tally import Tally
from cutline.core.valuation import Term

FOLDS = 5
_BEFORE, _AFTER, _GAP = "before", "after", "#gap"


@dataclass(frozen=True)
class Change:
    """A figure before and after, each row's `after` coming from a map that was fitted without it."""

    figure: str
    """`brier`, `log_loss`, or the `profit` of flagging from break-even."""
    before: Estimate
    after: Estimate
    improvement: Estimate


def run_recalibration(cases: Cases, settings: Settings, method: str, trained_rate: float | None) -> Fields:
    """The fields of a `Recalibration`."""
    (name,) = settings.score
    scored, tally = cases.tally(name), cases.tally(name).labelled
    check_shares(tally.whole, settings)
    settings = replace(settings, confidence=tally.confidence(settings.confidence))

    def fit(rows: Tally) -> Calibrator:
        return fit_map(rows, method, probability=scored.is_probability, trained_rate=trained_rate)

    found = fit(tally)
    check_direction(tally, found)
    try:
        changes = _changes(_cross_fitted(cases, name, fit, settings.seed), settings)
    except InputError:  # some folds are too small to fit, so nothing can be judged
        changes = ()
    return {
        "map": found,
        "rows": tidy(tally.whole.rows),
        "events": tidy(tally.whole.events.rows),
        "unlabelled": tidy(scored.total("rows") - tally.whole.rows),
        "unseen": tuple(sorted(scored.cutoff(scored.coverage.edges).tolist())),
        "dropped": cases.origin.dropped,
        "encoding": cases.origin.encoding,
        "where": settings.where,
        "left_out": cases.origin.left_out,
        "clusters": cases.origin.clusters,
        "maturity": settings.maturity,
        "too_young": cases.origin.too_young,
        "changes": changes,
    }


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
    return replace(
        dealt,
        risks={_BEFORE: risk, _AFTER: after},
        directions={_BEFORE: cases.directions[name], _AFTER: ScoreDirection()},
    )


def _dealt(cases: Cases, seed: int) -> tuple[Cases, Ints]:
    """The cases in an order of their own, and a random fold for each. A counted row is shared among the folds."""
    rng, order = np.random.default_rng(seed), cases.hashes().argsort()
    if cases.valuation.clustered:  # an id's rows stay together, so that no map is judged on a borrower it has seen
        dealt = cases.take(order)
        return dealt, (rng.permutation(GROUPS) % FOLDS)[dealt.row_values.columns[REPLICATE].astype(np.intp)]
    if COUNT not in cases.row_values.columns:
        return cases.take(order), rng.integers(FOLDS, size=order.size)
    shares = rng.multinomial(cases.row_values.columns[COUNT][order].astype(np.int64), [1 / FOLDS] * FOLDS)
    rows, folds = shares.nonzero()
    dealt = cases.take(order[rows])
    columns = {**dealt.row_values.columns, COUNT: shares[rows, folds].astype(float)}
    return replace(dealt, row_values=RowValues(columns)), folds


def _changes(cases: Cases, settings: Settings) -> tuple[Change, ...]:
    figures = {"brier": losses.squared_error, "log_loss": losses.log_loss}
    changes = [_loss_change(cases, figure, loss, settings.confidence) for figure, loss in figures.items()]
    return (*changes, *_profit_change(cases, settings))


_NO_PROBABILITY = Estimate(None, reason="the score was not a probability")


def _loss_change(cases: Cases, figure: str, loss: losses.Loss, confidence: float) -> Change:
    after = scoring_rules.loss_and_skill(cases.tally(_AFTER), loss, confidence)[0]
    tally = cases.tally(_BEFORE)
    before = scoring_rules.loss_and_skill(tally, loss, confidence)[0] if tally.is_probability else _NO_PROBABILITY
    if before.value is None or after.value is None:
        return Change(figure, before, after, Estimate(None, reason=before.reason or after.reason))

    def lost(model: str, rows: slice) -> Floats:
        probability = cases.risks[model][rows] + cases.directions[model].offset
        return loss(np.where(cases.event[rows], probability, 1 - probability))

    gap = np.empty(cases.size)
    in_blocks(lambda rows: np.subtract(lost(_BEFORE, rows), lost(_AFTER, rows), out=gap[rows]), cases.size)
    gaps = replace(cases, row_values=RowValues({**cases.row_values.columns, _GAP: gap})).whole()
    spread = variance((sums, [Term(1.0, _GAP)]) for sums in (gaps.events, gaps.others)) / gaps.weight**2
    return Change(figure, before, after, Estimate.normal(before.value - after.value, spread, confidence, against=0))


def _profit_change(cases: Cases, settings: Settings) -> list[Change]:
    if settings.payoff is None:
        return []
    before, after = (ExpectedValueRule(model, cases.directions[model], settings.payoff) for model in (_BEFORE, _AFTER))
    new = Choice(cases.table(after.flags(cases.risks, cases.row_values.columns)))
    if not cases.tally(_BEFORE).is_probability:
        return [Change("profit", _NO_PROBABILITY, new.profit(settings.confidence), _NO_PROBABILITY)]
    moved = cases.discordant(RuleChange(before, after))
    old = Choice(moved.reversed().applied_to(new.table))
    gain = paired_gain(PROFIT, old, new, moved, settings.confidence)
    return [Change("profit", old.profit(settings.confidence), new.profit(settings.confidence), gain)]


RECALIBRATION = Analysis("recalibration")
