"""What the page's script needs in order to try other cutoffs and payoffs: sums at each stop, and no row."""

from typing import Any

import numpy as np

from cutline.core import figures
from cutline.core.metric import find_metric
from cutline.core.payoff import CELLS, Payoff
from cutline.findings.words import words_for
from cutline.results.evaluation import ModelResult, Result
from cutline.views.charts.cast import Cast
from cutline.views.charts.decision import reach
from cutline.views.report.conclusions import formula

RATES = ("approval_rate", "bad_rate", "flag_rate", "recall", "precision", "specificity", "accuracy")
_ALL_STOPS = 2000
"""Shared among the models, which keeps the page small."""


def what_if(cast: Cast, result: Result) -> dict[str, Any]:
    payoff, words = result.settings.payoff or Payoff(), words_for(result.settings)
    per_row = [cell for cell in CELLS if isinstance(getattr(payoff, cell), str)]
    hidden = ("flag_rate",) if cast.lending else ("approval_rate", "bad_rate")
    return {
        "words": {
            "events": words.events,
            "others": words.others,
            "passing": vars(words.passing),
            "flagging": vars(words.flagging),
        },
        "axis": {"metric": cast.axis.name, "label": cast.heading(cast.axis.name), "reach": reach(cast, result)},
        "rates": [{"metric": key, "label": cast.heading(key)} for key in RATES if key not in hidden],
        "cells": {
            cell: {"label": words.cells[cell], "start": 1, "of": formula(getattr(payoff, cell))}
            if cell in per_row
            else {"label": words.cells[cell], "start": getattr(payoff, cell), "of": None}
            for cell in CELLS
        },
        "lead": cast.models.index(cast.lead),
        "models": [_model(cast, result, name, per_row) for name in cast.models],
    }


def _model(cast: Cast, result: Result, name: str, per_row: list[str]) -> dict[str, Any]:
    model, matrix = result.models[name], result.kind == "matrix"
    stops = model.stops
    marked = [1] if matrix else _marked(model)
    spread = np.linspace(0, len(stops.cutoff) - 1, _ALL_STOPS // len(cast.models)).round().astype(int)
    kept = np.union1d(spread, marked)[:: 1 if cast.lending else -1].tolist()  # along the axis

    cutoffs = dict(enumerate(stops.cutoff))
    if model.policy:  # a given cutoff may fall between two scores
        cutoffs[marked[0]] = model.policy.cutoff

    def column(values: tuple[float, ...]) -> list[float]:
        return [v if isinstance(v, int) else float(f"{v:.10g}") for v in map(values.__getitem__, kept)]

    return {
        "label": cast.labels[name],
        "colour": cast.pens[name].colour,
        "safer": name in result.settings.higher_is_safer,
        "start": kept.index(marked[0]),
        "cutoff": None if matrix else [figures.score(cutoffs[stop], model.cutoff_digits) for stop in kept],
        "counts": {cell: column(getattr(stops, cell)) for cell in CELLS},
        "money": {cell: column(stops.money[CELLS.index(cell)]) for cell in per_row},
        "allowed": [int(stops.allowed[stop]) for stop in kept],
    }


def _marked(model: ModelResult) -> list[int]:
    """The stops that thinning must keep: the policies', the one to start from first, and the peaks."""
    counts = model.stops.counts
    policies = filter(None, (model.policy, model.best, *model.at_cutoffs[:20]))
    own = [np.abs(counts.tp + counts.fp - policy.tp - policy.fp).argmin() for policy in policies]
    peaks = [find_metric("accuracy")(counts).argmax(), counts.profit.argmax()]
    return [int(stop) for stop in (*(own or [len(counts.tp) // 2]), *peaks)]
