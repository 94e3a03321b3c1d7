"""The driver: from a source of tallies to a result, through the ordered list of analyses."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, TypeVar

from cutline.analyses.base import Analysis, Fields, Model, Run
from cutline.analyses.decision.cutoff_table import telling_digits
from cutline.analyses.holdout.compute import confirmed
from cutline.analyses.order import ANALYSES
from cutline.analyses.predictions.compute import with_implied_cutoffs
from cutline.analyses.pricing.compute import with_risk_curve
from cutline.analyses.verdict.advice import recommended
from cutline.analyses.verdict.compute import verdict
from cutline.core.arrays import parallel
from cutline.core.finding import review
from cutline.core.hindsight import revealing_columns
from cutline.core.overlap import HeldOut
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.result import Evaluation, ModelResult, Monitoring

Reviewed = TypeVar("Reviewed", Evaluation, Monitoring)


def run_evaluation(source: Source, settings: Settings, held: HeldOut | None = None) -> Evaluation:
    settings = with_implied_cutoffs(source, settings)
    models = parallel(lambda name: Model.of(name, source, settings), settings.score, size=source.size * 10)
    hindsight = revealing_columns(source, models[0].tally.whole, settings)
    models = [with_risk_curve(replace(model, hindsight=hindsight)) for model in models]
    result = Evaluation(**run_analyses(ANALYSES, models))
    return concluded(confirmed(recommended(result), models[0], held) if held else result, verdict)


def run_analyses(analyses: Sequence[Analysis], models: Sequence[Model]) -> dict[str, Any]:
    """The fields of an evaluation, all but its words."""
    source, settings = models[0].source, models[0].settings
    run = Run(source, settings, {model.name: model for model in models})
    source.prepare(need for analysis in analyses for need in analysis.needs(run))

    def alone(model: Model) -> ModelResult:
        found = ModelResult(**_merged(analysis.for_model(model) for analysis in analyses))
        return replace(found, cutoff_digits=telling_digits(model.tally, found.cutoffs)) if found.score_range else found

    results = dict(zip(run.models, parallel(alone, models, size=source.size * 10), strict=True))
    run = reduce(lambda run, analysis: analysis.decide(run), analyses, replace(run, results=results))
    settings = replace(settings, confidence=float(settings.confidence))
    return {"settings": settings, "models": run.results, **_merged(analysis.for_table(run) for analysis in analyses)}


def concluded(result: Evaluation, verdict: Callable[[Evaluation], str]) -> Evaluation:
    """The result with its words: the recommendation, the findings and methods, and last the verdict."""
    result = reviewed(recommended(result._anonymised()))
    return replace(result, verdict=verdict(result))


def reviewed(result: Reviewed) -> Reviewed:
    """The result with the findings and the methods of its analyses."""
    findings = review(result, (kind for analysis in result.analyses for kind in analysis.findings), result.lead)
    return replace(result, findings=findings, methods=_merged(analysis.methods(result) for analysis in result.analyses))


def _merged(parts: Iterable[Fields]) -> dict[str, Any]:
    return {name: value for fields in parts for name, value in fields.items()}
