"""A rule applied to a table that stays on its engine."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl
from numpy.typing import NDArray

from cutline.core.capacity import Capacity
from cutline.core.deciding import Conditions, capacity_of, conditions, group_column, loan_arguments, numbers_needed
from cutline.core.errors import InputError
from cutline.core.extras import Extra, Problem, Worded, added_names, cures
from cutline.core.loan import Spans
from cutline.core.rule import Rule
from cutline.core.scale import MOST_STRAYS, Scale, Seen
from cutline.data import faults, frames
from cutline.data.addition import check_unused
from cutline.data.dates import day_texts, period_places
from cutline.data.distinct import distinct
from cutline.data.names import locate
from cutline.data.presence import require
from cutline.data.spellings import Spellings
from cutline.engines.capacity import floors_on
from cutline.engines.engine import Engine, Frame, unchanged
from cutline.engines.ratings import level_positions
from cutline.engines.summaries import MOST_VALUES, Kinds, Label
from cutline.engines.workspace import EngineWorkspace


def with_decisions(engine: Engine, rule: Rule, scale: Scale, extras: Sequence[Extra], name: str, *, check: bool) -> Any:
    """The engine's own kind of table, not yet computed. The checks read the table once beforehand."""
    header, names = engine.backend.header(engine.table), added_names(name, extras)
    check_unused(names, header)
    decided = _decided(engine, rule, scale, extras, check)
    return engine.backend.renamed(decided.to_native(), [*header, *names])


def decisions(engine: Engine, rule: Rule, scale: Scale, *, check: bool) -> NDArray[np.object_]:
    return engine.run(_decided(engine, rule, scale, (), check).select("decision"), "Deciding").to_series().to_numpy()


def _decided(engine: Engine, rule: Rule, scale: Scale, extras: Sequence[Extra], check: bool) -> Frame:
    """The table's columns under names that any query can hold, then `decision`, and then the extra columns."""
    header, numbers, by = engine.backend.header(engine.table), numbers_needed(rule, scale), group_column(rule)
    capacity = capacity_of(rule)
    needed = [*numbers, *filter(None, [by, capacity.date if capacity else None])]
    optional = cures(extras, needed)
    found = locate([*needed, *optional], header)
    require(header, found, [*needed, *optional], optional)
    own = [f"c{at}" for at in range(len(header))]
    frame = nw.from_native(engine.backend.renamed(engine.table, own))
    types = frame.select(*{own[at] for at in found.values()}).collect_schema()
    labels = {name: Label(own[at], name, f"The column {name!r}", types[own[at]]) for name, at in found.items()}
    columns = _Columns(frame, labels)
    if scale.rating:
        columns.rated[scale.score] = level_positions(engine, frame, unchanged, labels[scale.score], scale.rating)
    for name in (*numbers, *optional):
        if name not in columns.rated:
            labels[name].require_numbers()
    if by:
        columns.list_groups(engine, frame, labels[by])
    decision = conditions(rule, scale, columns)
    if check and not scale.rating:
        scale.check(_seen(engine, frame.filter(decision.scored).select(score=columns.number(scale.score)), scale))
    if check and scale.loans and (arguments := loan_arguments(scale, [*numbers, *optional], columns)):
        scale.loans.check(_spans(engine, columns.frame, arguments))
    if capacity:
        decision = _within(capacity, decision, engine, columns.frame, labels[capacity.date])
    flag, review, other = map(nw.lit, ("flag", "review", "pass"))
    word = columns.where(decision.flagged, flag, columns.where(decision.reviewed, review, other))
    if check:
        _refuse([each for extra in extras for each in extra.problems(columns, decision)], engine, columns.frame)
    values = [each for extra in extras for each in extra.values(columns, decision)]
    added = {f"extra{at}": _extra_column(each, decision.decided) for at, each in enumerate(values)}
    return columns.frame.select(*own, decision=nw.when(decision.decided).then(word), **added)


def _refuse(problems: Sequence[Problem], engine: Engine, frame: Frame) -> None:
    for problem in problems:
        if problem.refused:
            rows = engine.run(frame.filter(problem.rows).select(nw.len()), "Checking the extra columns").item()
            if rows:
                raise InputError(problem.sentence(rows))


def _extra_column(values: Any, decided: nw.Expr) -> nw.Expr:
    if isinstance(values, Worded):
        positions = _extra_column(values.positions, decided).fill_null(-1.0).cast(nw.Int32)
        words = positions.replace_strict(dict(enumerate(values.words)), default="", return_dtype=nw.String)
        return nw.when(positions >= 0).then(words)
    return nw.when(decided & values.is_finite()).then(values)


def _listed(engine: Engine, keys: Frame, label: Label, what: str) -> pl.DataFrame:
    """Each `key` with its number of rows."""
    counted = keys.group_by("key").agg(nw.len()).head(MOST_VALUES + 1)
    table = engine.run(counted, f"Listing the {what} of {label.name!r}").drop_nulls()
    if table.height > MOST_VALUES - 1:
        raise faults.too_many_groups(label.title, MOST_VALUES, True)
    return table


def _within(capacity: Capacity, found: Conditions, engine: Engine, frame: Frame, label: Label) -> Conditions:
    """The floors are found first and sent back as a look-up, since a window would reorder the rows."""
    table = _listed(engine, frame.select(key=label.day_key), label, "dates")
    texts, codes = day_texts(label.read(table["key"], Kinds(table))) if table.height else ([], np.empty(0, np.intp))
    dates = {key: texts[code] for key, code in zip(table["key"], codes, strict=True) if texts[code]}
    if not dates:
        return found._replace(decided=nw.lit(False))
    places = period_places(label.title, list(dates.values()), capacity)

    def by_date(values: NDArray[Any], dtype: Any) -> nw.Expr:
        return label.day_key.replace_strict(list(dates), values.tolist(), default=0, return_dtype=dtype)

    dated = label.day_key.is_in(list(dates))
    rows = frame.filter(found.decided & found.flagged & dated).select(
        group=by_date(places, nw.Int64), priority=found.priority
    )
    floors = by_date(floors_on(engine, rows, places.max() + 1, capacity.most)[places], nw.Float64)
    return found._replace(decided=found.decided & dated, flagged=found.flagged & (found.priority > floors))


def _spans(engine: Engine, frame: Frame, values: Mapping[str, nw.Expr]) -> Spans:
    finite = frame.select(**{name: nw.when(value.is_finite()).then(value) for name, value in values.items()})
    ends = {f"{end}{name}": getattr(nw.col(name), end)() for name in values for end in ("min", "max")}
    found = engine.run(finite.select(**ends), "Checking the loans' units").row(0, named=True)
    return {name: (found[f"min{name}"], found[f"max{name}"]) for name in values if found[f"min{name}"] is not None}


def _seen(engine: Engine, scores: Frame, scale: Scale) -> Seen:
    score = nw.col("score")
    marked = scores.with_columns(stray=scale.is_stray(score).cast(nw.Int64))
    totals = marked.select(nw.len(), low=score.min(), high=score.max(), stray=nw.col("stray").sum().cast(nw.Int64))
    rows, low, high, stray_rows = engine.run(totals, "Checking the scores").row(0)
    if not stray_rows:
        return Seen(rows, low, high) if rows else Seen()
    strays = scores.filter(scale.is_stray(score)).group_by("score").agg(nw.len())
    strays = strays.sort("len", "score", descending=True).head(MOST_STRAYS)
    return Seen(rows, low, high, stray_rows, Counter(dict(engine.run(strays, "Listing stray scores").rows())))


class _Columns(EngineWorkspace):
    key: nw.Expr
    cells: dict[Any, object]
    """The value in the column of groups that each key stands for."""

    def __init__(self, frame: Frame, labels: Mapping[str, Label]) -> None:
        super().__init__(frame)
        self.labels = labels
        self.rated: dict[str, nw.Expr] = {}
        """A score in words, as the positions of its levels."""

    def list_groups(self, engine: Engine, frame: Frame, label: Label) -> None:
        table = _listed(engine, engine.bytewise(frame.select(label.column)).select(key=label.key), label, "groups")
        coded = distinct(label.read(table["key"], Kinds(table))) if table.height else None
        self.key, self.cells = label.key, dict(zip(table["key"], frames.as_array(coded) if coded else [], strict=True))

    def number(self, name: str) -> nw.Expr:
        return self.rated.get(name, nw.col(self.labels[name].column).cast(nw.Float64))

    def is_float32(self, name: str) -> bool:
        return self.labels[name].dtype == nw.Float32

    def by_group(self, values: Mapping[str, float], otherwise: float) -> nw.Expr:
        spellings = Spellings(values)
        found = {key: values.get(spellings.name_of(cell), otherwise) for key, cell in self.cells.items()}
        missing = values.get(spellings.name_of(None), otherwise)
        own = self.key.replace_strict(found, default=otherwise, return_dtype=nw.Float64) if found else otherwise
        return self.where(self.key.is_null(), missing, own)
