"""`monitor`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import ArrayLike

from cutline.analyses.input_drift.compute import check_inputs, measure_drift
from cutline.analyses.input_drift.wording import with_causes
from cutline.analyses.migration.compute import measure_migration
from cutline.analyses.monitoring.ambiguity import named_like_outcome, refuse_sampled
from cutline.analyses.monitoring.compute import run_checks
from cutline.analyses.monitoring.findings import with_warnings
from cutline.analyses.monitoring.in_use import Frozen, freeze
from cutline.analyses.monitoring.wording import NO_OUTCOME, verdict
from cutline.core.condition import Proven
from cutline.core.errors import InputError
from cutline.core.maturity import Maturity, entries
from cutline.core.output import PathLike
from cutline.core.parsing import fold, quoted, unknown
from cutline.core.rule import FollowUpRule, GroupRule
from cutline.core.setting_conflicts import check_capacity
from cutline.core.settings import Settings, settings_among
from cutline.data.column import Table
from cutline.data.groups import edges_in
from cutline.data.header import paths_of
from cutline.data.patterns import filled_from_header
from cutline.data.roles import Roles
from cutline.data.targets import name_of_data, paths_among
from cutline.driver import reviewed, run_evaluation
from cutline.evaluation import ColumnOrArray, DateOrder, DecimalMark, Missing, Number, Period
from cutline.result import Evaluation, Monitoring
from cutline.saved import read
from cutline.sources import Outcome, opened, source_of


def monitor(
    data: Any = None,
    *,
    baseline: Evaluation | PathLike,
    option: str | None = None,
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
    grade_order: str | Sequence[Any] | None = None,
    by: ColumnOrArray | Sequence[str] | Mapping[str, ArrayLike] | None = None,
    inputs: Any = None,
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

    The payoff, the limits and the rule in use come from the baseline. If the outcome column is absent or empty,
    only what needs no outcomes is checked.

    Parameters
    ----------
    data : path, list of paths or table, optional
        The new rows, in any form that `evaluate` takes.
    baseline : Evaluation or path
        The earlier result, or the file that it was saved in.
    option : str, optional
        The name of the rule in use, among the baseline's `options`. By default the recommended one, as in `apply`.
    score : column, list of names or mapping of name to array, optional
        Which of the baseline's models to check. By default, all.
    maturity : str or mapping, optional
        As in `evaluate`. If the baseline has one, give just the new rows' own date, as in `"as_of=2025-03-31"`: the
        rest, and `date`, are the baseline's.
    outcome, event, where, exposure, count, event_count, weight, id, missing, no_score, confidence
        As in `evaluate`. By default, the baseline's. `outcome="none"` says that there are no outcomes yet.
    inputs
        As in `evaluate`. By default, the baseline's, and any that the new rows lack is named. `""` turns them off.
    grade, grade_order, by, date, period, date_order
        As in `evaluate`. By default the baseline's, if the new rows have those columns. `""` turns a column off.
    prevalence, encoding, sheet, decimal
        As in `evaluate`. They describe the new rows, and are not taken from the baseline. `prevalence="none"` says
        that the new rows are the whole population, though the baseline was a sample.

    Returns
    -------
    Monitoring
        Each check, whether any is an alarm, and the next steps.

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
    whole_population, no_outcome = _says_none(given, "prevalence"), _says_none(given, "outcome")
    if whole_population:
        del given["prevalence"]
    if no_outcome:
        del given["outcome"]
    settings, arrays = _inherited(base, given, no_outcome=no_outcome)
    lead, frozen = freeze(base, settings.score, option and str(option))
    settings = _on_scale(_under_rules(settings, base, lead, frozen), base)
    files, sources = tuple(path for path in paths_of(data) if path != "-"), paths_among(data, baseline)
    data, settings, header = filled_from_header(data, settings, arrays)
    check_inputs(base, settings)
    inputs_asked = settings.inputs
    settings, absent = _carried_over(settings, given, [*header, *arrays])
    check_capacity(settings)
    needed: Outcome = "required" if given.keys() & {"outcome", "event_count"} else "optional"
    if needed == "optional" and not no_outcome:
        _refuse_renamed(data, settings, arrays, header)
    marked = {name: own.marked for name, own in frozen.items()}
    with source_of(data, settings, arrays, needed, marked, any_blanks=True) as source:
        if not (settings.prevalence or whole_population):
            refuse_sampled(base, frozen[lead], source.tally(lead), outcomes=bool(source.origin.event))
        current = replace(run_evaluation(source, settings), _sources=sources) if source.origin.event else None
        input_drift = measure_drift(source, base, settings, inputs_asked)
        fields = run_checks(source, base, current, settings, frozen, lead, files)
        migration = current.migration if current else measure_migration(source, settings)
    result = reviewed(
        Monitoring(
            settings=settings,
            absent_columns=absent,
            inputs=input_drift,
            migration=migration,
            _sources=sources,
            **fields,
        )
    )
    result = replace(result, verdict=verdict(result), findings=with_warnings(result), data_name=name_of_data(files))
    return with_causes(result)


def _inherited(base: Evaluation, given: dict[str, Any], *, no_outcome: bool) -> tuple[Settings, dict[str, Any]]:
    """The settings that were given, with the baseline's for the rest and its names for the scores; and any arrays."""
    saved = base.settings
    asked = _with_maturity(saved, _defaults(base, given), given)
    if no_outcome:
        asked |= {"outcome": NO_OUTCOME, "maturity": None, "event_count": None}
    settings, arrays = Settings.read(asked | {"levels": _levels(saved, asked["score"])})
    given_unrated = [settings.unrated.get(name, ()) for name in settings.score]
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
        levels={name: saved.levels[name] for name in names if name in saved.levels},
        unrated={
            name: unrated
            for name, own in zip(names, given_unrated, strict=True)
            if (unrated := own or saved.unrated.get(name))
        },
        higher_is_safer=tuple(name for name in saved.higher_is_safer if name in names),
        **saved.inherited("fixed"),
    )
    return settings, arrays


def _levels(saved: Settings, score: Any) -> dict[str, tuple[str, ...]]:
    """The baseline's levels, under the names that its scores have now. A bare array stands for its only score."""
    known = {fold(name): levels for name, levels in saved.levels.items()}
    if known and len(saved.score) == 1:
        known["score"] = saved.levels[saved.score[0]]
    return {name: known[fold(name)] for name in Settings.read({"score": score})[0].score if fold(name) in known}


def _says_none(given: Mapping[str, Any], key: str) -> bool:
    return isinstance(given.get(key), str) and fold(given[key]) == "none"


def _defaults(base: Evaluation, given: dict[str, Any]) -> dict[str, Any]:
    saved = base.settings
    defaults = saved.inherited("default") | {"by": list(saved.by) or None, "grade": saved.grade}
    if base.origin.clusters and base.origin.clusters.column:
        defaults["id"] = base.origin.clusters.column
    if "date" not in given:
        defaults |= {"date": saved.date, "period": saved.period, "date_order": saved.date_order}
    for key in ("by", "grade", "date"):  # an empty name turns one off
        if isinstance(given.get(key), str | list | tuple) and list(given[key]) in ([], [""]):
            defaults.pop(key, None)
            del given[key]
    if "grade" in given:
        del defaults["grade_edges"]
    if given.keys() & {"outcome", "maturity", "event_count"}:  # each stands in for the others
        del defaults["event_count"]
    if "event_count" in given:
        defaults |= {"outcome": None, "event": None}
    return defaults


def _under_rules(settings: Settings, base: Evaluation, lead: str, frozen: Mapping[str, Frozen]) -> Settings:
    """With what it takes to judge the frozen rules, and to band numbers as the baseline did."""
    rule, saved = frozen[lead].rule, base.settings
    edges = {fold(column): edges_in([group.group for group in base.segments[column]]) for column in saved.by}
    return replace(
        settings,
        cutoff={name: (own.cutoff_rule.cutoff,) for name, own in frozen.items() if own.cutoff_rule},
        cutoff_by=saved.cutoff_by if any(isinstance(own.rule, GroupRule) for own in frozen.values()) else None,
        follow_up=saved.follow_up if isinstance(rule, FollowUpRule) else None,
        monitored=True,
        in_use=(lead, rule) if rule and not frozen[lead].cutoff_rule else None,
        bands={column: edges[fold(column)] for column in settings.by if edges.get(fold(column))} or None,
    )


def _on_scale(settings: Settings, base: Evaluation) -> Settings:
    """The baseline's grade column keeps the order that was given for it, and stays its first model's."""
    saved, scale = base.settings, base.grade_scale
    if not (settings.grade and saved.grade and fold(settings.grade) == fold(saved.grade)):
        return settings
    return replace(
        settings,
        grade_order=settings.grade_order or (scale.safest_first if scale and scale.basis == "given" else ()),
        graded_model=None if saved.score[0] == settings.score[0] else saved.score[0],
    )


def _carried_over(settings: Settings, given: Mapping[str, Any], header: list[str]) -> tuple[Settings, tuple[str, ...]]:
    """Without the baseline's groups, inputs, grades and dates that the new rows lack; and which, inputs aside."""
    held, needs_date = set(map(fold, header)), settings.capacity or (settings.maturity and settings.maturity.as_of)
    columns = {"by": settings.by, "grade": [settings.grade], "date": [] if needs_date else [settings.date]}
    absent = [
        name for key, names in columns.items() if key not in given for name in names if name and fold(name) not in held
    ]
    kept = replace(settings, by=tuple(name for name in settings.by if name not in absent))
    if "inputs" not in given:
        kept = replace(kept, inputs=tuple(name for name in settings.inputs if fold(name) in held))
    if settings.grade in absent:
        kept = replace(kept, grade=None)
    if settings.date in absent:
        kept = replace(kept, date=None, period=None)
    return kept, tuple(dict.fromkeys(absent))


def _refuse_renamed(data: Any, settings: Settings, arrays: Mapping[str, ArrayLike], header: list[str]) -> None:
    """Refuse a table without the outcome column, if another is named like one and can be read as one."""
    if fold(settings.outcome) in map(fold, [*header, *arrays]) or settings.maturity:
        return
    key = "event_count" if settings.event_count else "outcome"
    plain = replace(settings, payoff=None, exposure=None, limits=(), maximize=None, inputs=(), missing="drop")
    for name in named_like_outcome(settings.outcome, header, Roles(settings).titles):
        if not isinstance(data, Table):  # which cannot be read again
            try:
                with opened(data, replace(plain, outcome=name, event_count=plain.event_count and name), arrays):
                    pass
            except InputError:
                continue
        raise InputError(
            f"There is no column {quoted(settings.outcome)}, but {quoted(name)} looks like an outcome. If it is, name "
            f'it with {key} (--{key.replace("_", "-")}). If there are no outcomes yet, say outcome="none".'
        )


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
