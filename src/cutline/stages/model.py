"""Everything that is found about one model on its own."""

from dataclasses import dataclass, replace

import numpy as np

from cutline.analyses.calibration.compute import CalibrationFit
from cutline.analyses.decision.cutoff_table import measure_deciles, measure_stops, measure_strategy, telling_digits
from cutline.analyses.decision_curve.compute import measure_decision_curve
from cutline.analyses.error_bounds.compute import measure_error_bounds
from cutline.analyses.expected_value.compute import measure_face_value
from cutline.analyses.follow_up.compute import measure_triage
from cutline.analyses.grades.compute import Grade, edge_grades, measure_grades
from cutline.analyses.ranking.compute import measure_ranking
from cutline.analyses.stability.compute import distribution
from cutline.core.arrays import Floats
from cutline.core.cases import check_shares
from cutline.core.metric import PROFIT
from cutline.core.optimism import Choice, CutoffSearch, measure_best
from cutline.core.policy import Policy, measure_policy
from cutline.core.progress import doing
from cutline.core.roc import RocCurve
from cutline.core.search import Goal
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.core.spelling import quoted
from cutline.core.sums import Table
from cutline.core.tally import Tally
from cutline.results.evaluation import ModelResult


@dataclass(frozen=True)
class Judged:
    """A model's result, with the working that comparisons and segments go on from."""

    result: ModelResult
    roc: RocCurve
    given: tuple[Choice, ...]
    chosen: Choice | None = None
    """The best threshold, or the nearest to the limits."""

    @property
    def choice(self) -> Choice | None:
        """The choice behind `result.policy`."""
        return self.given[0] if self.given and self.result.policy is self.result.at_cutoffs[0] else self.chosen


def judge_model(source: Source, name: str, settings: Settings) -> Judged:
    doing(f"Judging {quoted(name)}")
    tally = source.tally(name)
    check_shares(tally.whole, settings)
    roc, cutoffs = RocCurve(tally), settings.cutoff.get(name, ())
    given = tuple(Choice.fixed(tally, tally.scale.threshold(cutoff)) for cutoff in cutoffs)
    chosen = best = nearest = None
    if settings.objective:
        search = CutoffSearch(tally, Goal(settings.objective, settings.bounds, tally.pricing))
        chosen = search.choice(settings.seed)
        found = measure_best(search, chosen, settings)
        best, nearest = (found, None) if search.feasible else (None, found)
    marked = _thresholds(*given, chosen)
    low, high = np.sort(tally.scale.score(np.array(tally.span))).tolist()
    mean_risk = tally.whole.total(tally.probability[0]) / tally.whole.weight
    triage = measure_triage(tally, settings.follow_up, settings) if settings.follow_up else None
    advised = [policy.cutoff for policy in (best, nearest) if policy]
    advised += [triage.review_cutoff, triage.flag_cutoff] if triage else []
    result = ModelResult(
        ranking=measure_ranking(roc, settings),
        at_cutoffs=tuple(measure_policy(c.table, cutoff, settings) for c, cutoff in zip(given, cutoffs, strict=True)),
        error_bounds=measure_error_bounds(roc, settings),
        best=best,
        nearest=nearest,
        triage=triage,
        grades=_grades(source, name, settings),
        strategy=measure_strategy(tally, marked, settings),
        deciles=measure_deciles(tally),
        distribution=distribution(tally, source.origin.unscored.get(name, 0)),
        score_range=(low, high),
        mean_score=float(tally.scale.score(mean_risk)),
        cutoff_digits=telling_digits(tally, [*cutoffs, *advised]),
        stops=measure_stops(tally, marked, settings),
        tally=tally,
    )
    judged = Judged(result, roc, given, chosen)
    if judged.choice and result.policy:
        result = replace(result, flipped=flipped(judged.choice.table, result.policy.cutoff, settings))
    if tally.is_probability:
        result = _with_probabilities(result, judged, source, name, settings)
    return replace(judged, result=result)


def _thresholds(*choices: Choice | None) -> Floats:
    return np.array([choice.threshold for choice in choices if choice])


def _with_probabilities(
    result: ModelResult, judged: Judged, source: Source, name: str, settings: Settings
) -> ModelResult:
    tally, fitted = judged.roc.tally, CalibrationFit(judged.roc, settings)
    face_value = per_case = None
    if settings.payoff and (settings.payoff.break_even is not None or settings.payoff.stakes is None):
        free = judged.chosen
        if free is None or settings.limits or settings.objective is not PROFIT:
            free = CutoffSearch(tally, Goal(PROFIT, (), tally.pricing)).choice(settings.seed)
        face_value, per_case = measure_face_value(source, name, free, fitted.fit, settings)
    return replace(
        result,
        calibration=fitted.figures,
        risk_levels=fitted.risk_levels(),
        decision_curve=measure_decision_curve(tally, settings, _thresholds(*judged.given, judged.chosen)),
        face_value=face_value,
        per_case=per_case,
    )


def _grades(source: Source, name: str, settings: Settings) -> tuple[Grade, ...]:
    if not (settings.grade or settings.grade_edges):
        return ()
    tally = source.tally(name)
    labels, bins = source.graded(name) if settings.grade else edge_grades(tally, settings.grade_edges)
    return measure_grades(tally, labels, bins, settings)


def flipped(table: Table, cutoff: float | None, settings: Settings) -> Policy:
    plain = Settings(beta=settings.beta, confidence=settings.confidence)
    return measure_policy(Table(table.tn, table.fn, table.fp, table.tp), cutoff, plain)


def baselines(tally: Tally, settings: Settings) -> dict[str, Policy]:
    thresholds = {"pass_everyone": np.inf, "flag_everyone": -np.inf}
    return {name: measure_policy(tally.at([at])[0], None, settings) for name, at in thresholds.items()}
