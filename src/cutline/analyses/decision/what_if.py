"""What the page's script needs in order to try other cutoffs and payoffs: sums at each stop, and no row."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from cutline.analyses.decision.charts import reach
from cutline.analyses.verdict.advice import advised_policy
from cutline.core.metric import find_metric
from cutline.core.payoff import CELLS, Payoff
from cutline.core.policy import Policy
from cutline.core.words import formula, the_score, words_for
from cutline.render.view import View

if TYPE_CHECKING:
    from cutline.result import Evaluation, ModelResult


RATES = ("approval_rate", "bad_rate", "flag_rate", "recall", "precision", "specificity", "accuracy")
_ALL_STOPS = 2000
"""Shared among the models, which keeps the page small."""


def what_if(view: View, result: Evaluation) -> dict[str, Any] | None:
    """None under a capacity, since the stops are of cutoffs alone."""
    if result.settings.capacity:
        return None
    payoff, words = result.settings.payoff or Payoff(), words_for(result.settings)
    per_row = [cell for cell in CELLS if isinstance(getattr(payoff, cell), str)]
    hidden = ("flag_rate",) if view.words.counts_passed else ("approval_rate", "bad_rate")
    return {
        "words": {
            "events": words.events,
            "others": words.others,
            "passing": vars(words.passing),
            "flagging": vars(words.flagging),
        },
        "axis": {"metric": view.axis.name, "label": view.heading(view.axis.name), "reach": reach(view, result)},
        "rates": [{"metric": key, "label": view.heading(key)} for key in RATES if key not in hidden],
        "cells": {
            cell: {"label": words.cells[cell], "start": 1, "of": formula(getattr(payoff, cell))}
            if cell in per_row
            else {"label": words.cells[cell], "start": getattr(payoff, cell), "of": None}
            for cell in CELLS
        },
        "unlabelled": bool(result.unlabelled),
        "advice": chosen.name if (chosen := result.chosen) and chosen.model and not chosen.one_cutoff else None,
        "lead": view.models.index(view.lead),
        "models": [_model(view, result, name, per_row) for name in view.models],
    }


def _model(view: View, result: Evaluation, name: str, per_row: list[str]) -> dict[str, Any]:
    model, scored = result.models[name], name in result.scored
    stops = model.stops
    first = advised_policy(result, name) or model.policy
    marked = _marked(model, first) if scored else [1]
    spread = np.linspace(0, len(stops.cutoff) - 1, _ALL_STOPS // len(view.models)).round().astype(int)
    known = np.flatnonzero(stops.known or np.ones(len(stops.cutoff)))
    marked = np.clip([*marked, known[0], known[-1]], known[0], known[-1]).tolist()
    kept = np.intersect1d(np.union1d(spread, marked), known)[
        :: 1 if view.words.counts_passed else -1
    ].tolist()  # along the axis

    cutoffs = dict(enumerate(stops.cutoff))
    for stop, policy in reversed(list(zip(marked, filter(None, (first, model.policy)), strict=False))):
        if policy.known:  # a given cutoff may fall between two scores
            cutoffs[stop] = policy.cutoff

    def column(values: tuple[float, ...]) -> list[float]:
        return [v if isinstance(v, int) else float(f"{v:.10g}") for v in map(values.__getitem__, kept)]

    return {
        "label": view.labels[name],
        "colour": view.pens[name].colour,
        "safer": name in result.settings.higher_is_safer,
        "start": kept.index(marked[0]),
        "cutoff": [the_score(result.settings, name, cutoffs[stop], model.cutoff_digits) for stop in kept]
        if scored
        else None,
        "counts": {cell: column(getattr(stops, cell)) for cell in CELLS},
        "unlabelled": stops.unlabelled_passed
        and {"passed": column(stops.unlabelled_passed), "all": stops.unlabelled_passed[-1]},
        "money": {cell: column(stops.money[CELLS.index(cell)]) for cell in per_row},
        "allowed": [int(stops.allowed[stop]) for stop in kept],
    }


def _marked(model: ModelResult, first: Policy | None) -> list[int]:
    """The stops that thinning must keep: the policies', the one to start from first, and the peaks."""
    counts = model.stops.counts
    policies = filter(None, (first, model.policy, model.best, *model.at_cutoffs[:20]))
    own = [np.abs(counts.flagged - float(policy.flagged)).argmin() for policy in policies]
    peaks = [np.nan_to_num(find_metric(name)(counts), nan=-np.inf).argmax() for name in ("accuracy", "profit")]
    return [int(stop) for stop in (*(own or [len(counts.tp) // 2]), *peaks)]
