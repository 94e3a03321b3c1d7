"""From cases to a result."""

from dataclasses import replace

from cutline.analyses.comparison.compute import Comparison
from cutline.analyses.segments.compute import segments
from cutline.core.arrays import parallel
from cutline.core.estimate import tidy
from cutline.core.progress import doing
from cutline.core.settings import Settings
from cutline.core.source import Source
from cutline.findings import review
from cutline.findings.advice import recommend
from cutline.findings.methods import describe_methods
from cutline.findings.verdict import verdict
from cutline.results.evaluation import Result
from cutline.stages import contest
from cutline.stages.model import Judged, baselines, judge_model


def run_evaluation(source: Source, settings: Settings) -> Result:
    def judged() -> tuple[dict[str, Judged], tuple[Comparison, ...]]:
        each = parallel(lambda name: judge_model(source, name, settings), settings.score, size=source.size * 10)
        models = dict(zip(settings.score, each, strict=True))
        doing("Comparing the models")
        return models, contest.comparisons(source, models, settings)

    models, comparisons = source.batched(judged)
    return concluded(
        replace(
            gathered(source, models, settings),
            comparisons=comparisons,
            sensitivity=contest.sensitivity(models, settings),
            segments=segments(source, models, settings),
            engine=source.engine,
        )
    )


def gathered(source: Source, models: dict[str, Judged], settings: Settings) -> Result:
    """The models' own results, with what holds for the table as a whole."""
    tally = next(iter(models.values())).roc.tally
    plain = baselines(tally, settings)
    return Result(
        rows=tidy(tally.whole.rows),
        events=tidy(tally.whole.events.rows),
        weight=tidy(tally.whole.weight),
        effective_rows=(tally.whole.events.effective_rows, tally.whole.others.effective_rows),
        event_rate=plain["pass_everyone"].bad_rate,
        origin=source.origin,
        fingerprint=source.fingerprint(),
        settings=settings,
        models={name: model.result for name, model in models.items()},
        baselines=plain,
        break_even=settings.payoff.break_even if settings.payoff else None,
    )


def concluded(result: Result) -> Result:
    """The result with its words: the verdict, the findings and the methods."""
    result = replace(result, recommended=recommend(result))
    result = replace(result, findings=review(result), methods=describe_methods(result))
    return replace(result, verdict=verdict(result))
