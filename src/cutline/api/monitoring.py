"""`monitor`, the result that it returns, and `load`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from cutline.api.evaluation import Column, Evaluation, Number
from cutline.api.recalibration import Recalibration
from cutline.api.shown import Reported, read_from
from cutline.core.errors import InputError
from cutline.core.output import PathLike
from cutline.core.settings import Settings
from cutline.core.spelling import fold, unknown
from cutline.results import codec
from cutline.results.monitoring import MonitorResult
from cutline.stages.monitoring import run_monitoring
from cutline.stages.source import source_of

if TYPE_CHECKING:
    import polars as pl

_COLUMNS = ("outcome", "score", "event", "count", "weight", "missing")
_FIGURES = ("grade_edges", "correlation", "lgd", "job", "beta", "max_fpr", "confidence", "seed")


class Monitoring(Reported, MonitorResult):
    """What `monitor` found. `alarm` says whether to act, and `checks` what was compared."""

    current: Evaluation | None

    def summary(self, *, detail: bool = False, width: int = 80, colour: bool = False) -> str:
        from cutline.views.monitoring import summarise

        return summarise(self, detail=detail, width=width, colour=colour)

    def table(self, name: str, model: str | None = None) -> "pl.DataFrame":
        """`"checks"`, `"stability"` or `"findings"`; once there are outcomes, also any table of an evaluation."""
        from cutline.views.frames import monitoring_frame

        return monitoring_frame(self, name, model)


def monitor(
    data: Any = None,
    *,
    baseline: Evaluation | PathLike,
    outcome: Column | None = None,
    score: Column | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    event: object = None,
    count: Column | None = None,
    weight: Column | None = None,
    prevalence: Number | None = None,
    grade: Column | None = None,
    by: Column | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    date: Column | None = None,
    period: str | None = None,
    date_order: str | None = None,
    missing: str | None = None,
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: str | None = None,
    confidence: Number | None = None,
) -> Monitoring:
    """Check new rows against an earlier result, or the file that it was saved in.

    The columns, payoff, limits and frozen cutoffs come from the baseline; `score` picks some of its models. If
    the outcome column is absent or empty, only what needs no outcomes is checked.
    """
    given = {key: value for key, value in locals().items() if value is not None and key not in ("data", "baseline")}
    base = baseline if isinstance(baseline, Evaluation) else codec.read(baseline, {"evaluation": Evaluation})
    if base.kind != "evaluation":
        raise InputError("A baseline must come from evaluate: a confusion matrix has no scores to compare.")
    saved = base.settings
    carried = {key: getattr(saved, key) for key in (*_COLUMNS, *_FIGURES) if key != "grade_edges" or grade is None}
    settings, arrays = Settings.read(carried | given)
    given_codes = [settings.no_score.get(name) for name in settings.score]
    if len(saved.score) == 1 and settings.score == ("score",) and "score" in arrays:
        arrays[saved.score[0]], settings = arrays.pop("score"), replace(settings, score=saved.score)
    known = {fold(name): name for name in base.models}
    for name in settings.score:
        if fold(name) not in known:
            raise unknown("score in the baseline called", name, base.models)
    names = tuple(name if name in base.models else known[fold(name)] for name in settings.score)
    codes = {**saved.no_score, **{name: own for name, own in zip(names, given_codes, strict=True) if own is not None}}
    settings = replace(
        settings,
        score=names,
        no_score={name: codes[name] for name in names if name in codes},
        higher_is_safer=tuple(name for name in saved.higher_is_safer if name in names),
        payoff=saved.payoff,
        limits=saved.limits,
        maximize=saved.maximize,
        cutoff={name: (policy.cutoff,) for name, policy in base.policies.items() if name in names},
    )
    edges = {name: model.distribution.edges for name, model in base.models.items() if model.distribution}
    with source_of(data, settings, arrays, "required" if "outcome" in given else "optional", edges) as source:
        found = run_monitoring(source, base, settings)
    current = found.current and read_from(Evaluation(**vars(found.current)), data)
    return read_from(Monitoring(**vars(replace(found, current=current))), data, baseline)


def load(path: PathLike) -> Any:
    """Reopen a saved `Evaluation`, `Monitoring` or `Recalibration`."""
    kinds = {"evaluation": Evaluation, "matrix": Evaluation, "monitoring": Monitoring, "recalibration": Recalibration}
    return codec.read(path, kinds)
