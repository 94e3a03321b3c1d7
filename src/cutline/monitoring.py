"""`monitor`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cutline.analyses.monitoring.compute import run_checks
from cutline.core.condition import Proven
from cutline.core.errors import InputError
from cutline.core.maturity import Maturity, entries
from cutline.core.output import PathLike
from cutline.core.parsing import fold, unknown
from cutline.core.settings import Settings, settings_among
from cutline.data.targets import paths_among
from cutline.driver import reviewed, run_evaluation
from cutline.evaluation import ColumnOrArray, DateOrder, DecimalMark, Missing, Number, Period
from cutline.result import Evaluation, Monitoring
from cutline.saved import read
from cutline.sources import source_of


def monitor(
    data: Any = None,
    *,
    baseline: Evaluation | PathLike,
    outcome: ColumnOrArray | None = None,
    score: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    event: object = None,
    maturity: str | Mapping[str, Any] | None = None,
    where: str | None = None,
    exposure: ColumnOrArray | None = None,
    count: ColumnOrArray | None = None,
    event_count: ColumnOrArray | None = None,
    weight: ColumnOrArray | None = None,
    id: ColumnOrArray | None = None,
    prevalence: Number | None = None,
    grade: ColumnOrArray | None = None,
    by: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    date: ColumnOrArray | None = None,
    period: Period | None = None,
    date_order: DateOrder | None = None,
    missing: Missing | None = None,
    no_score: Number | Sequence[Number] | Mapping[str, Number | Sequence[Number]] | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    decimal: DecimalMark | None = None,
    confidence: Number | None = None,
) -> Monitoring:
    """Do new rows still behave as those of an earlier result did?

    The payoff, the limits and the frozen cutoffs come from the baseline. If the outcome column is absent or empty,
    only what needs no outcomes is checked.

    Parameters
    ----------
    data : path, list of paths or table, optional
        The new rows, in any form that `evaluate` takes.
    baseline : Evaluation or path
        The earlier result, or the file that it was saved in.
    score : column, list of names or mapping of name to array, optional
        Which of the baseline's models to check. By default, all.
    maturity : str or mapping, optional
        As in `evaluate`. If the baseline has one, give just the new rows' own date, as in `"as_of=2025-03-31"`: the
        rest, and `date`, are the baseline's.
    outcome, event, where, exposure, count, event_count, weight, id, missing, no_score, confidence
        As in `evaluate`. By default, the baseline's.
    prevalence, grade, by, date, period, date_order, encoding, sheet, decimal
        As in `evaluate`. They describe the new rows, and are not taken from the baseline, but for the date
        column of a capacity.

    Returns
    -------
    Monitoring
        Each check, and whether any is an alarm.

    Examples
    --------
    >>> import cutline as cl
    >>> baseline = cl.evaluate(outcome=[0, 0, 1, 0, 1], score=[0.1, 0.2, 0.3, 0.4, 0.8], payoff="fn=-50,tn=5")
    >>> cl.monitor(baseline=baseline, score=[0.1, 0.2, 0.3, 0.4, 0.8]).alarm
    False
    """
    given = settings_among(locals())
    base = baseline if isinstance(baseline, Evaluation) else read(baseline, {"evaluation": Evaluation})
    if not base.scored:
        raise InputError("A baseline must come from evaluate: a confusion matrix has no scores to compare.")
    saved = base.settings
    defaults = saved.inherited("default")
    if base.origin.clusters and base.origin.clusters.column:
        defaults["id"] = base.origin.clusters.column
    if saved.capacity:
        defaults |= {"date": saved.date, "date_order": saved.date_order}
    if grade is not None:
        del defaults["grade_edges"]
    if given.keys() & {"outcome", "maturity", "event_count"}:  # each stands in for the others
        del defaults["event_count"]
    if "event_count" in given:
        defaults |= {"outcome": None, "event": None}
    settings, arrays = Settings.read(_with_maturity(saved, defaults, given))
    if settings.where and settings.where == saved.where:
        settings = replace(settings, where=Proven(settings.where))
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
        cutoff={name: (policy.cutoff,) for name, policy in base.policies.items() if name in names},
        **saved.inherited("fixed"),
    )
    settings.check_capacity()
    edges = {name: model.distribution.edges for name, model in base.models.items() if model.distribution}
    with source_of(
        data,
        settings,
        arrays,
        "required" if given.keys() & {"outcome", "event_count"} else "optional",
        edges,
        any_blanks=True,
    ) as source:
        sources = paths_among(data, baseline)
        current = replace(run_evaluation(source, settings), _sources=sources) if source.origin.event else None
        fields = run_checks(source, base, current, settings)
    return reviewed(Monitoring(settings=settings, current=current, _sources=sources, **fields))


def _with_maturity(saved: Settings, defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The settings, with all of a baseline's maturity but its as-of date, which only the new rows' owner knows."""
    if "maturity" not in given:
        if saved.maturity and not given.keys() & {"outcome", "event_count"}:
            return defaults | given | {"maturity": replace(saved.maturity, as_of=None)}
        return defaults | given
    kept = {key: value for key, value in defaults.items() if key not in ("outcome", "event")}
    if not saved.maturity:
        return kept | given
    maturity = Maturity.read(entries(replace(saved.maturity, as_of=None)) | entries(given["maturity"]))
    if maturity.horizon != saved.maturity.horizon:
        raise InputError(
            f"The baseline counts events within {saved.maturity.in_words}, which cannot be compared with "
            f"{maturity.in_words}. Leave the horizon out, or evaluate the baseline again with the new one."
        )
    return kept | {"date": saved.date} | given | {"maturity": maturity}
