"""The conclusion on the probabilities, held to the same allowance for the economy as the grades' lights."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from cutline.analyses.base import Analysis, Model, Run
from cutline.analyses.calibration.diagnosis import EXTREME, LOW, TIMID, UNKNOWN, Diagnosis
from cutline.analyses.calibration.reliability import Bin, bin_edges
from cutline.analyses.grades.compute import back_test
from cutline.analyses.grades.records import ENOUGH_PERIODS, Grade
from cutline.analyses.grades.several_periods import contrast_test, draws_of
from cutline.analyses.grades.wording import allowance_for
from cutline.core import formatting
from cutline.core.arrays import Floats
from cutline.core.settings import Settings
from cutline.core.tally import Tally

ECONOMY_CAUSE = "economy"


def _revised(run: Run) -> Run:
    settings = run.settings
    if not (settings.correlation or (settings.date and settings.correlation is None)):
        return run
    faulty = {
        name: levels
        for name, found in run.results.items()
        if (levels := found.risk_levels) and levels.conclusion.miscalibrated
    }
    if not faulty:
        return run
    edges = {name: bin_edges([run.models[name].roc.tally])[0] for name in faulty}
    results = dict(run.results)
    for name, draws in _draws(run, edges).items():
        levels = faulty[name]
        if settings.correlation or draws.shape[1] >= ENOUGH_PERIODS:
            conclusion = despite_the_economy(levels.conclusion, levels.bins, draws, settings)
            conclusion = _beside_the_lights(conclusion, results[name].grades)
            results[name] = replace(results[name], risk_levels=replace(levels, conclusion=conclusion))
    return replace(run, results=results)


def _beside_the_lights(found: Diagnosis, grades: Sequence[Grade]) -> Diagnosis:
    """Grades that each pass their own test can still err together, or in a pattern."""
    lights = {grade.light for grade in grades} - {"grey"}
    if found.miscalibrated and lights == {"green"}:
        return replace(found, message=f"{found.message} No grade's light shows it, as each judges one grade alone.")
    return found


def _draws(run: Run, edges: dict[str, Floats]) -> dict[str, Floats]:
    """For each model: the effective rows, the events and the expected events, by draw of the economy and by bin."""
    settings = run.settings
    if not settings.date:
        return {name: _sums(run.models[name], run.models[name].tally, at)[:, None] for name, at in edges.items()}
    # With the models' own thresholds among them, an engine's one split also serves the periods' figures.
    thresholds = {name: [*edges.get(name, ()), *model.thresholds] for name, model in run.models.items()}
    periods = run.source.split(settings.date, thresholds, [])
    found = {}
    for name, at in edges.items():
        sums = np.stack([_sums(run.models[name], period.tally(name), at) for period in periods.values()], 1)
        draws = draws_of(sums, list(periods), settings)
        found[name] = draws[:, draws[0].sum(1) > 0]
    return found


def _sums(model: Model, tally: Tally, edges: Floats) -> Floats:
    whole, bins = model.roc.tally.whole, tally.labelled.bins(edges)
    worth = whole.effective_rows(whole.rate) / whole.weight
    return np.array([bins.weight, bins.events.weight, bins.total(*tally.probability)]) * worth


def despite_the_economy(found: Diagnosis, bins: tuple[Bin, ...], draws: Floats, settings: Settings) -> Diagnosis:
    """A fault stands if a range that shows it would get a yellow light as a grade, or if it tilts year after year."""
    rate = draws[1].sum() / draws[0].sum()
    upper = np.array([each.predicted > rate for each in bins])
    if found.verdict in (EXTREME, TIMID):
        too_low, too_high = (upper, ~upper) if found.verdict == TIMID else (~upper, upper)
        stands = _is_off(draws[:, :, too_low], settings, low=True) or _is_off(
            draws[:, :, too_high], settings, low=False
        )
        stands = stands or _tilts(draws[:, :, too_low], draws[:, :, too_high], settings)
        unlike_it = ", which moves all risks the same way,"
    else:
        start, end = found.where or (0, 1)
        shown = np.array([start <= each.low and each.high <= end for each in bins])
        ranges = [draws[:, :, shown]] if found.local else [draws, draws[:, :, shown]]
        stands = any(_is_off(each, settings, low=found.verdict == LOW) for each in ranges)
        unlike_it = ""
    if stands:
        return replace(found, message=f"{found.message} The economy{unlike_it} does not explain that.")
    overall = f"{formatting.percent(draws[2].sum() / draws[0].sum())} predicted, {formatting.percent(rate)} observed"
    message = (
        f"The probabilities look {found.brief} on these rows ({overall}), but by no more than the economy could "
        f"explain, {allowance_for(settings, draws.shape[1])}."
    )
    return Diagnosis(UNKNOWN, message, cause=ECONOMY_CAUSE)


def _is_off(draws: Floats, settings: Settings, *, low: bool) -> bool:
    """Whether these bins are predicted surely too `low`, or else too high. Two ranges share the allowance."""
    rows, events, expected = draws.sum((1, 2))
    if not rows or (events > expected) != low:
        return False
    return bool((back_test(rows, draws, settings)["light_p"] or 0) < (1 - settings.confidence) / 2)


def _tilts(too_low: Floats, too_high: Floats, settings: Settings) -> bool:
    """The economy moves every risk the same way, so it hardly explains a contrast between two ranges."""
    if too_low.shape[1] < ENOUGH_PERIODS:
        independent = replace(settings, correlation=None)
        return _is_off(too_low, independent, low=True) and _is_off(too_high, independent, low=False)
    return 2 * contrast_test(too_low[1:].sum(2), too_high[1:].sum(2)) < (1 - settings.confidence) / 2


ECONOMY = Analysis("economy", decide=_revised)
