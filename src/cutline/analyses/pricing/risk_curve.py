"""Fitting the risk curve of instalment loans."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from cutline.analyses.base import Model
from cutline.analyses.pricing.bands import unseen_ranges
from cutline.core.arrays import Floats, ratio
from cutline.core.binned_logistic import fit_bins
from cutline.core.estimate import finite
from cutline.core.loan import Loan
from cutline.core.privacy import APART
from cutline.core.risk_curve import RiskCurve, length_of, position_of
from cutline.core.round_numbers import to_digits
from cutline.core.row_values import RISK
from cutline.core.valuation import Term

_BINS = 500
_MOST_PIECES = 7
_EVENTS_PER_PIECE = 40
_TERM_STEPS = 8  # bins for each factor of e
_PRICE_OF_A_PARAMETER = 2.0  # in log-likelihood


class _Bins(NamedTuple):
    """Narrow sets of loans in order of risk, with as many events and other rows as would tell as much."""

    positions: Floats
    events: Floats
    others: Floats
    terms: Floats | None = None


def fit_risk_curve(model: Model, loan: Loan) -> RiskCurve | None:
    """By maximum likelihood, with as many bends as the rows bear out. None with too few of them."""
    if (bins := _binned(model, loan)) is None:
        return None
    unseen = tuple((finite(low), finite(high)) for low, high in unseen_ranges(model.tally))
    level = float(np.log(bins.events.sum() / bins.others.sum()))
    curve = RiskCurve(((0.0, level), (1.0, level)), model.tally.is_probability, unseen)  # should no rising one fit
    best = -np.inf
    spans: list[tuple[float, float] | None] = [None]
    if bins.terms is not None:
        spans.append((round(bins.terms.min().item(), 1), round(bins.terms.max().item(), 1)))
    for knots, span in product(_knots(bins), spans):
        design = [np.interp(bins.positions, knots, unit) for unit in np.eye(knots.size)]
        design += [length_of(bins.terms, span)] if span else []
        flat = np.where(np.arange(len(design)) < knots.size, level, 0.0)
        fit = fit_bins(np.transpose(design), bins.events, bins.others, flat)
        heights, slope = fit.coefficients[: knots.size].round(6), round(fit.coefficients[-1].item(), 6)
        worth = fit.log_likelihood - _PRICE_OF_A_PARAMETER * len(design)
        if fit.settled and (np.diff(heights) >= 0).all() and worth > best:
            points = tuple(zip(knots.tolist(), heights.tolist(), strict=True))
            best, curve = worth, replace(curve, points=points, terms=span, term_slope=slope if span else 0.0)
    return curve


def _binned(model: Model, loan: Loan) -> _Bins | None:
    tally = model.tally
    edges = tally.spread(_BINS)
    sums = tally.at(edges).passed.between()
    used = sums.rows > 0
    for low, high in unseen_ranges(tally):
        used &= (edges[:-1] < low) | (edges[:-1] >= high)
    whole = sums.map(lambda own: own[used].sum(axis=0))
    if min(whole.events.cases, whole.others.cases) < APART:
        return None
    scale = float(whole.effective_rows(whole.rate) / whole.weight)
    risks = ratio(sums.total(Term(1.0, RISK)), sums.weight)
    positions = position_of(risks, tally.direction.offset, probability=tally.is_probability)
    if "term" in loan.fixed:
        return _Bins(positions[used], scale * sums.events.weight[used], scale * sums.others.weight[used])

    pools = model.source.loan_pools(model.name, edges[:-1], loan)
    place, loans, months = pools.band - 1, pools.sums["loans"], pools.sums["months"]
    lengths = np.round(np.log(months / loans) * _TERM_STEPS).astype(np.intp)
    kinds, kind = np.unique(place * (lengths.max() + 1) + lengths, return_inverse=True)
    place, terms = kinds // (lengths.max() + 1), np.bincount(kind, months) / np.bincount(kind, loans)
    events, others = (
        scale * tally.valuation.class_weight(event) * np.bincount(kind, loans * (pools.event == event))
        for event in (True, False)
    )
    kept = used[place]
    varied = np.ptp(terms[kept]) >= 1
    return _Bins(positions[place][kept], events[kept], others[kept], terms[kept] if varied else None)


def _knots(bins: _Bins) -> Iterator[Floats]:
    """The ends and the bends of lines of ever more pieces."""
    positions, rarer = bins.positions, min(bins.events, bins.others, key=np.sum)
    for pieces in range(1, int(np.clip(rarer.sum() // _EVENTS_PER_PIECE, 1, _MOST_PIECES)) + 1):
        shares = np.sin(np.arange(1, pieces) / pieces * np.pi / 2) ** 2  # closer at the ends, where scores bend most
        inner = np.interp(shares * rarer.sum(), rarer.cumsum(), positions)
        knots = np.unique([to_digits(knot, 9) for knot in (positions[0], *inner, positions[-1])])
        if knots.size > 1:
            yield knots
