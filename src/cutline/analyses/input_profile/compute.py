"""The baseline's profile of the inputs: their bins, and each bin's effect on each score."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from cutline.analyses.base import Analysis, Fields, Run
from cutline.analyses.input_profile.fit import Design, Slopes, variance_of
from cutline.analyses.input_profile.precision import effective_rows
from cutline.analyses.input_profile.records import InputBins, InputFit, InputProfile
from cutline.analyses.input_profile.sample import Sample
from cutline.core import formatting
from cutline.core.arrays import Bools, Floats, Ints, parallel
from cutline.core.input_sums import BinSums, Edges, bin_codes
from cutline.core.parsing import label_key
from cutline.core.privacy import APART, cases_in
from cutline.core.progress import doing
from cutline.core.quantile_edges import input_edges
from cutline.core.round_numbers import to_digits
from cutline.core.rows import MISSING_GROUP, Grouping
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation

BINS, MOST_KEPT_LABELS = 10, 60
_FEWEST_BINS, _MOST_EFFECTS = 4, 2_400
_ROWS_PER_EFFECT = 10
"""What the bins are sized for. With under half as many, nothing is fitted."""
_FENCE = 0.001


def profile_inputs(source: Source, log_odds: Mapping[str, bool]) -> InputProfile:
    """`log_odds` says which scores are probabilities."""
    doing("Binning the inputs")
    sample = Sample.of(source, log_odds)
    # How many bins each input can have.
    room = int(min(sample.effective_rows / _ROWS_PER_EFFECT, _MOST_EFFECTS) / len(sample.inputs))

    def edges_of(name: str) -> Edges:
        column, weight = sample.inputs[name], None if sample.even else sample.weight
        return None if isinstance(column, Grouping) else _edges(column, min(max(room, _FEWEST_BINS), BINS), weight)

    names = list(sample.inputs)
    edges = dict(zip(names, parallel(edges_of, names, size=sample.weight.size * len(names)), strict=True))
    fences = {name: fence for name in names if (fence := _fence(sample, name))}
    sums = source.input_sums(edges | fences)
    bins = {}
    for name in names:
        if name in fences:
            bins[name] = _with_shares(InputBins(edges=fences[name]), sums[name])
        elif sums[name].labels is None:
            bins[name] = _between_edges(sums[name], edges[name] or ())
        else:
            bins[name] = _by_label(sums[name], min(max(room, BINS), MOST_KEPT_LABELS))
    bins, fits = _fitted(bins, sample, log_odds, source.mean_scores(log_odds))
    return InputProfile(bins, fits, None if sample.whole else sample.weight.size)


def _edges(numbers: Floats, bins: int, weight: Floats | None) -> list[float]:
    """A value that most rows share, such as 0 months late, leaves the bins that it does not need to the others."""
    edges = input_edges(numbers, bins, weight)
    if not 0 < len(edges) < bins - 2:
        return edges
    values, places = np.unique(np.where(np.isfinite(numbers), numbers, np.nan), return_inverse=True)
    common = values[np.where(np.isnan(values), 0, np.bincount(places, weight)).argmax()]
    past = int(bin_codes(np.array([common]), edges)[0])
    rest = numbers != common
    others = input_edges(numbers[rest], bins - 1, None if weight is None else weight[rest])
    return sorted({*edges[max(past - 1, 0) : past + 1], *others})


def _fence(sample: Sample, name: str) -> tuple[float, ...]:
    """Edges on both sides of a number that all but a few cases have, or no change in that input could be seen."""
    column = sample.inputs[name]
    if isinstance(column, Grouping) or not (finite := np.isfinite(column)).any():
        return ()
    middle = np.count_nonzero(finite) // 2
    usual = np.partition(column[finite], middle)[middle]
    sharing, others = sample.cases(np.where(finite, column != usual, 2), 3)[:2]
    if sharing < APART or others >= APART:
        return ()
    start = float(str(usual))  # a float32 as it is written
    return start, to_digits(start + _FENCE, 15)


def _between_edges(sums: BinSums, edges: Sequence[float]) -> InputBins:
    """No edge is kept that would set under `APART` cases apart."""
    kept = _spaced(sums.rows[:-1])
    places = np.append(np.searchsorted(kept, np.arange(len(edges) + 1)), len(kept) + 1)
    return _with_shares(InputBins(edges=tuple(edges[at] for at in kept)), sums.merged(places, len(kept) + 2))


def _by_label(sums: BinSums, most: int) -> InputBins:
    """No label of under `APART` cases is kept."""
    shares, cases, labels = sums.shares, cases_in(sums.rows), sums.labels or ()
    named = [at for at, label in enumerate(labels) if label != MISSING_GROUP]
    by_size = sorted(named, key=lambda at: (-round(float(shares[at]), 12), label_key(labels[at])))
    kept = sorted([at for at in by_size if cases[at] >= APART][:most])
    pooled = np.delete(shares[: len(named)], kept)
    bins = InputBins(labels=tuple(labels[at] for at in kept), largest_pooled=float(pooled.max(initial=0)))
    return _with_shares(bins, sums)


def _with_shares(bins: InputBins, sums: BinSums) -> InputBins:
    sums = bins.summed(sums)
    return replace(bins, shares=tuple(sums.shares.tolist()), effective_rows=effective_rows(sums))


def _spaced(headcounts: Floats) -> list[int]:
    """Which of the edges between these bins leave enough cases on both sides."""
    kept: list[int] = []
    for edge in range(len(headcounts) - 1):
        below, above = headcounts[kept[-1] + 1 if kept else 0 : edge + 1], headcounts[edge + 1 :]
        if min(cases_in(below.sum(axis=0)), cases_in(above.sum(axis=0))) >= APART:
            kept.append(edge)
    return kept


def _fitted(
    bins: dict[str, InputBins], sample: Sample, log_odds: Mapping[str, bool], means: Mapping[str, float]
) -> tuple[dict[str, InputBins], dict[str, InputFit]]:
    """The bins with the errors of their effects, and the fits."""
    spreads = {model: math.sqrt(variance_of(score, sample.weight)) for model, score in sample.scores.items()}
    fits = {
        model: InputFit(log_odds[model], means[model], to_digits(spreads[model], 6), None, 0.0, {}) for model in means
    }
    rows, free = sample.effective_rows, sum(int(np.count_nonzero(own.shares)) - 1 for own in bins.values())
    if rows < max(free * _ROWS_PER_EFFECT / 2, 2 * APART):
        return bins, fits

    codes = [own.codes(sample.inputs[name]) for name, own in bins.items()]
    known = [sample.cases(own, each.size) >= APART for own, each in zip(codes, bins.values(), strict=True)]
    centring = [_centring(own, ok) for own, ok in zip(bins.values(), known, strict=True)]
    design = Design.of(codes, [own.size for own in bins.values()], sample)
    slopes = _slopes(bins, codes, sample)
    free += len(slopes.columns) if slopes else 0
    for model, score in sample.scores.items():
        if score.min() == score.max():
            continue
        raw, left = design.effects(score, slopes)
        residual = math.sqrt(left * (rows - 1) / (rows - 1 - free))
        places = 5 - math.floor(math.log10(spreads[model]))
        effects = {
            name: tuple(np.where(known[at], (centring[at] @ raw[at]).round(places) + 0.0, np.array(None)))
            for at, name in enumerate(bins)
        }
        r_squared = round(max(0.0, 1 - (residual / spreads[model]) ** 2), 6)
        fits[model] = replace(fits[model], r_squared=r_squared, residual=to_digits(residual, 6), effects=effects)
    errors = (_errors(lines @ design.covariance(at) @ lines.T) for at, lines in enumerate(centring))
    return {name: replace(bins[name], effect_errors=own) for name, own in zip(bins, errors, strict=True)}, fits


def _slopes(bins: Mapping[str, InputBins], codes: list[Ints], sample: Sample) -> Slopes | None:
    numeric = [
        (column, own, bins[name].edges or ())
        for (name, column), own in zip(sample.inputs.items(), codes, strict=True)
        if not isinstance(column, Grouping)
    ]
    return Slopes.of(numeric, sample.weight) if 0 < len(numeric) * _ROWS_PER_EFFECT <= sample.effective_rows else None


def _centring(bins: InputBins, known: Bools) -> Floats:
    """The matrix that makes the known effects average 0 over the baseline's rows, and the others 0."""
    shares = np.where(known, bins.shares, 0.0)
    return (np.eye(bins.size) - shares / (shares.sum() or 1)) * known[:, None]


def _errors(covariance: Floats) -> tuple[float, ...]:
    """Standard errors, widened until they hold for any sum of effects that takes them for independent."""
    errors = np.sqrt(covariance.diagonal().clip(0))
    scale = np.where(errors > 0, errors, 1)
    widening = math.sqrt(max(0.0, np.linalg.eigvalsh(covariance / np.outer(scale, scale))[-1]))
    return tuple(to_digits(error * widening, 3) for error in errors)


def _for_table(run: Run) -> Fields:
    if not run.settings.inputs:
        return {}
    log_odds = {
        name: bool(model.tally.is_probability and not model.tally.is_yes_or_no) for name, model in run.models.items()
    }
    return {"input_profile": profile_inputs(run.source, log_odds)}


def _methods(result: Evaluation) -> dict[str, str]:
    if (profile := result.input_profile) is None or result.settings.monitored:
        return {}
    sampled = f" The edges and effects come from {formatting.count(profile.sampled)} rows." if profile.sampled else ""
    return {
        "input_profile": f"For monitoring, each input is kept as up to {BINS} bins between round numbers, or as its "
        f"common labels, with each bin's effect on the score from one least-squares fit on them all.{sampled}"
    }


INPUT_PROFILE = Analysis("input_profile", for_table=_for_table, methods=_methods)
