"""The inputs of new rows against the baseline's profile of them."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from cutline.analyses.base import Analysis
from cutline.analyses.input_drift import changes, findings, units
from cutline.analyses.input_drift.records import InputChange, InputDrift, ScoreShift
from cutline.analyses.input_drift.shifts import Attribution
from cutline.analyses.input_profile.records import InputBins
from cutline.analyses.input_profile.sample import FIT_ROWS, Sample
from cutline.core import formatting
from cutline.core.errors import InputError
from cutline.core.parsing import fold, quoted
from cutline.core.privacy import APART, cases_in
from cutline.core.progress import doing
from cutline.core.rows import Grouping
from cutline.core.settings import Settings
from cutline.core.source import Source

if TYPE_CHECKING:
    from cutline.result import Evaluation, Monitoring

_TESTS = 4  # of each input: its stability, its missing values, its labels and its part in the shift


def check_inputs(baseline: Evaluation, settings: Settings) -> None:
    """Refuse inputs that the baseline has no bins for."""
    known = set(map(fold, baseline.settings.inputs))
    if new := [name for name in settings.inputs if fold(name) not in known]:
        cure = "Leave inputs out, to use the baseline's own, or evaluate" if known else "Evaluate"
        raise InputError(
            f"The baseline has no input {quoted(new[0])} to compare with. {cure} the baseline again with that input."
        )


def measure_drift(
    source: Source, baseline: Evaluation, settings: Settings, asked: tuple[str, ...]
) -> InputDrift | None:
    """Of the inputs that were `asked` for, the settings hold those that the new rows have."""
    profile, absent = baseline.input_profile, tuple(name for name in asked if name not in settings.inputs)
    if profile is None or not settings.inputs:
        return InputDrift({}, {}, absent) if absent else None
    if cases_in(source.tally(settings.score[0]).headcount) < APART:
        return InputDrift({}, {}, absent, too_few=True)
    doing("Comparing the inputs")
    saved = {fold(name): name for name in profile.bins}
    bins = {name: profile.bins[saved[fold(name)]] for name in settings.inputs}
    fits = {}
    for model in settings.score:
        fit = profile.fits[model]
        effects = {name: fit.effects[saved[fold(name)]] for name in bins if fit.effects}
        fits[model] = replace(fit, effects=effects)
    log_odds = {model: fit.log_odds for model, fit in fits.items()}
    sample = cache(lambda: Sample.of(source, log_odds))

    sums = source.input_sums({name: own.edges for name, own in bins.items()})
    allowance, ids = (1 - settings.confidence) / _TESTS / len(bins), baseline.origin.independent_cases
    found = {name: changes.compare(own, sums[name], ids, allowance) for name, own in bins.items()}
    found |= _in_new_units(source, bins, found, sample)
    summed = {name: own.summed(sums[name]) for name, own in bins.items()}
    confidence = source.tally(settings.score[0]).confidence(settings.confidence)
    attribution = Attribution(bins, summed, found, sample, confidence, allowance)
    means = source.mean_scores(log_odds)
    shifts = {}
    for model, fit in fits.items():
        total = means[model] - fit.mean
        if fit.log_odds and not source.tally(model).is_probability:
            shifts[model] = ScoreShift(fit.log_odds, total, total, None, {}, off_scale=True)
        else:
            shifts[model] = attribution.of(model, fit, total)
    return InputDrift(found, shifts, absent)


def _in_new_units(
    source: Source, bins: Mapping[str, InputBins], found: Mapping[str, InputChange], sample: Callable[[], Sample]
) -> dict[str, InputChange]:
    """A sample suggests each factor, and all the rows test it."""
    factors = {}
    for name, change in found.items():
        if change.sure and change.psi > units.LARGE_PSI and bins[name].edges:
            column = sample().inputs[name]
            if not isinstance(column, Grouping):
                factors[name] = units.likely_factor(bins[name], column, sample().weight, change.psi)
    tried = {name: factor for name, factor in factors.items() if factor}
    sums = source.input_sums({name: units.rescaled(bins[name], factor) for name, factor in tried.items()})
    return {name: units.with_unit(found[name], bins[name], factor, sums[name]) for name, factor in tried.items()}


def _methods(result: Monitoring) -> dict[str, str]:
    if not (result.inputs and result.inputs.changes):
        return {}
    return {
        "inputs": "Each input's stability index uses the baseline's bins and counts every scored row. All the tests "
        "of inputs share one allowance for false findings, and none raises an alarm. An input's part in the shift "
        "of a score is the sum over its bins of the change in share times the effect, from one fit of the "
        "baseline's scores on all the inputs. The effect of a new gap or label is fitted on up to "
        f"{formatting.count(FIT_ROWS)} of the new rows."
    }


INPUT_DRIFT = Analysis("input_drift", findings=findings.finding, methods=_methods)
