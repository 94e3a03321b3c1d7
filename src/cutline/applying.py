"""Applying a rule to new rows: in memory, in a file or on an engine."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cutline.core.arrays import Bools, Floats, Ints
from cutline.core.deciding import (
    DECISIONS,
    Conditions,
    capacity_of,
    conditions,
    group_column,
    loan_arguments,
    numbers_needed,
)
from cutline.core.errors import InputError
from cutline.core.extras import Extra, Problem, Worded, added_names, cures
from cutline.core.formatting import count, percent, plural, series
from cutline.core.loan import spans_of
from cutline.core.output import PathLike
from cutline.core.parsing import fold, quoted
from cutline.core.rule import Rule
from cutline.core.scale import MOST_STRAYS, Scale, Seen
from cutline.core.settings import Settings
from cutline.core.workspace import ArrayWorkspace
from cutline.data import extend_file, extend_frame, frames, runtime
from cutline.data.addition import Added, Addition
from cutline.data.column import Coded, Column, Request, Table
from cutline.data.distinct import distinct
from cutline.data.groups import numbers_in
from cutline.data.presence import check_lengths
from cutline.data.queues import Waiting
from cutline.data.spellings import Spellings

_MOST_UNSEEN, _SHOWN = 1_000, 5


@dataclass
class Applied:
    """What a rule did to a file. `decisions` counts the rows that got each."""

    decisions: dict[str, int] = field(default_factory=lambda: dict.fromkeys(DECISIONS, 0))
    unscored: int = 0
    unpriced: int = 0
    """Rows left blank because a column of the payoff has no value there."""
    undated: int = 0
    """Rows left blank because a capacity needs their date."""
    unseen_rows: int = 0
    """Decided rows in groups that have no cutoff of their own."""
    unseen: Counter[str] = field(default_factory=Counter)
    """The rows in each of the first thousand such groups."""
    notes: tuple[str, ...] = ()
    """What was amiss with the extra columns."""

    @property
    def rows(self) -> int:
        return sum(self.decisions.values()) + self.unscored + self.unpriced + self.undated

    def __str__(self) -> str:
        decided = sum(self.decisions.values())
        shares = [f"{word} {count(rows)} ({percent(rows / decided)})" for word, rows in self.decisions.items() if rows]
        lines = [f"Decided {plural(decided, 'row')}" + (f": {', '.join(shares)}." if shares else ".")]
        for rows, lack in (
            (self.unscored, "a score"),
            (self.unpriced, "a value that the payoff needs"),
            (self.undated, "a date"),
        ):
            if rows:
                lines.append(f"Left {plural(rows, 'row')} blank, for want of {lack}.")
        if self.unseen_rows:
            groups = [f"{quoted(group)} ({count(rows)})" for group, rows in self.unseen.most_common(_SHOWN)]
            lines.append(
                f"Used the cutoff for other groups on {plural(self.unseen_rows, 'row')}, in "
                f"{series([*groups, 'more'] if len(self.unseen) > _SHOWN else groups)}."
            )
        return "\n".join([*lines, *self.notes])


class Application:
    """One rule on its way through one table."""

    def __init__(
        self,
        rule: Rule,
        scale: Scale,
        extras: Sequence[Extra],
        no_score: Any = None,
        any_scale: bool = False,
        **reading: Any,
    ) -> None:
        levels = scale.rating and scale.rating.levels
        how, _ = Settings.read({"score": scale.score, "levels": levels, "no_score": no_score, **reading})
        self.rule, self.scale, self.extras, self.checks = rule, _with_codes(scale, how), extras, not any_scale
        self.applied, self._seen = Applied(), Seen()
        self._unseen: dict[str, str] = {}  # one spelling for each
        self._problems: Counter[Problem] = Counter()
        self._loan_spans: dict[str, tuple[float, float]] = {}
        self._ratings = {scale.score: self.scale.rating} if self.scale.rating else {}
        self._by, capacity = group_column(rule), capacity_of(rule)
        self._waiting = Waiting(capacity) if capacity else None

        dates = [capacity.date] if capacity else []
        groups = [self._by, *dates] if self._by else dates
        own = numbers_needed(rule, scale)
        self._cures = cures(extras, [*own, *groups])
        numbers = [*own, *(name for extra in extras for name in extra.numbers)]
        amounts = {*own, *(name for extra in extras for name in extra.amounts)} - {scale.score}
        self._request = Request(
            tuple(dict.fromkeys([*numbers, *groups])),
            numbers=frozenset(numbers).difference(self._ratings),
            sheet=how.sheet,
            decimal=how.decimal,
            encoding=how.encoding,
            groups=frozenset(groups),
            dates=frozenset(dates),
            amounts=frozenset(() if how.decimal else amounts),
        )

    def decisions(self, table: Any) -> NDArray[np.object_]:
        if engine := _engine(table):
            from cutline.engines.applying import decisions

            return decisions(engine, self.rule, self.scale, check=self.checks)
        parts = []

        def keep(numbers: Mapping[str, Floats], columns: Mapping[str, Column]) -> list[Added]:
            parts.append(frames.as_array(self._decide(numbers, columns)[0]))
            return []

        addition = replace(self._addition(()), compute=keep)
        self._fill_periods(table)
        for piece in self._pieces(table):
            addition.values(piece)
        addition.finish()
        return np.concatenate(parts)

    def _pieces(self, table: Any) -> Iterator[Table]:
        if isinstance(table, str | os.PathLike):
            from cutline.data import files

            runtime.need_threads()
            return files.pieces(table, self._request)
        bare = not isinstance(table, Mapping) and len(np.shape(table)) == 1  # `ndim` would copy a Polars table
        return iter([frames.table_of({self.scale.score: table} if bare else table, self._request)])

    def _fill_periods(self, table: Any) -> None:
        """Under a capacity the table is read once beforehand, since no row can be decided without its period's."""
        if not (waiting := self._waiting):
            return
        if isinstance(table, str | os.PathLike) and os.path.exists(table) and not os.path.isfile(table):
            raise InputError("A rule with a capacity reads its table twice, so it must be one file, and no pipe.")

        def queue(numbers: Mapping[str, Floats], columns: Mapping[str, Column]) -> list[Added]:
            if any(len(column.cells) for column in columns.values()):
                check_lengths(columns.values())
                with np.errstate(all="ignore"):
                    found = conditions(self.rule, self.scale, _Arrays(numbers, None))
                waiting.add(columns, found.decided & found.flagged, found.priority)
            return []

        addition = replace(self._addition(()), compute=queue)
        for piece in self._pieces(table):
            addition.values(piece)

    def extended(self, table: Any, column: str) -> Any:
        if engine := _engine(table):
            from cutline.engines.applying import with_decisions

            return with_decisions(engine, self.rule, self.scale, self.extras, column, check=self.checks)
        if isinstance(table, str | os.PathLike):
            raise InputError("add_to takes a table. For a file, use add_to_file(source, target).")
        self._fill_periods(table)
        return extend_frame(table, self._addition(added_names(column, self.extras)))

    def copied(self, source: PathLike, target: PathLike, column: str) -> Applied:
        self._fill_periods(source)
        extend_file(source, target, self._addition(added_names(column, self.extras)))
        return self.applied

    def _addition(self, names: tuple[str, ...]) -> Addition:
        titles = {name: f"The column {quoted(name)}" for name in self._request.names}
        titles[self.scale.score] = f"The score column {quoted(self.scale.score)}"
        return Addition(self._request, titles, names, self._decide, self._check, self._cures, self._ratings)

    def _check(self) -> None:
        if self.checks:
            self.scale.check(self._seen)
        problems = +self._problems
        for problem, rows in problems.items():
            if problem.refused and self.checks:
                raise InputError(problem.sentence(rows))
        self.applied.notes = tuple(problem.sentence(rows) for problem, rows in problems.items() if not problem.refused)
        if self.checks and self.scale.loans:
            self.scale.loans.check(self._loan_spans)

    def _decide(self, numbers: Mapping[str, Floats], columns: Mapping[str, Column]) -> list[Added]:
        """The new columns for one piece of the table."""
        if not any(len(column.cells) for column in columns.values()):
            none = np.empty(0, np.bool_)
            extras = self._extra_columns(_Arrays(numbers, None), Conditions(none, none, none, none))
            return [Coded([*DECISIONS, None], np.empty(0, np.uint8)), *extras]
        check_lengths(columns.values())
        arrays = _Arrays(numbers, columns[self._by] if self._by else None)
        with np.errstate(all="ignore"):
            scored, priced, flagged, reviewed, priority = conditions(self.rule, self.scale, arrays)
        decided = priced
        if self._waiting:
            floors = self._waiting.floors(columns)
            decided, flagged = priced & ~np.isnan(floors), flagged & (priority > floors)
        codes = np.zeros(len(scored), np.uint8)
        for code, rows in enumerate((reviewed, flagged, ~decided), 1):
            np.maximum(codes, np.uint8(code) * rows, out=codes)
        self._watch(arrays.number(self.scale.score)[slice(None) if scored.all() else scored])
        self._watch_loans(arrays, numbers)
        self._count(codes, scored, priced, decided)
        self._count_unseen(arrays.unseen(decided))
        extras = self._extra_columns(arrays, Conditions(scored, decided, flagged, reviewed, priority))
        return [Coded([*DECISIONS, None], codes), *extras]

    def _count(self, codes: Ints, scored: Bools, priced: Bools, decided: Bools) -> None:
        applied = self.applied
        for code, word in enumerate(DECISIONS):
            applied.decisions[word] += int(np.count_nonzero(codes == code))
        applied.unscored += len(scored) - int(np.count_nonzero(scored))
        applied.unpriced += int(np.count_nonzero(scored & ~priced))
        applied.undated += int(np.count_nonzero(priced & ~decided))

    def _count_unseen(self, groups: Sequence[tuple[str, int]]) -> None:
        for group, rows in groups:
            self.applied.unseen_rows += rows
            if fold(group) in self._unseen or len(self._unseen) < _MOST_UNSEEN:
                self.applied.unseen[self._unseen.setdefault(fold(group), group)] += rows

    def _extra_columns(self, arrays: "_Arrays", decision: Conditions) -> list[Added]:
        def column(values: Any) -> Added:
            if isinstance(values, Worded):
                positions = np.nan_to_num(column(values.positions), nan=len(values.words))  # type: ignore[arg-type]
                return Coded([*values.words, None], positions.astype(np.intp))
            return np.where(decision.decided & np.isfinite(values), values, np.nan)

        with np.errstate(all="ignore"):
            for problem in (problem for extra in self.extras for problem in extra.problems(arrays, decision)):
                self._problems[problem._replace(rows=None)] += int(np.count_nonzero(problem.rows))
            return [column(values) for extra in self.extras for values in extra.values(arrays, decision)]

    def _watch_loans(self, arrays: "_Arrays", numbers: Collection[str]) -> None:
        with np.errstate(all="ignore"):
            spans = spans_of(loan_arguments(self.scale, numbers, arrays))
        for name, (low, high) in spans.items():
            earlier = self._loan_spans.get(name, (low, high))
            self._loan_spans[name] = min(low, earlier[0]), max(high, earlier[1])

    def _watch(self, scores: Floats) -> None:
        seen = self._seen
        seen.rows += len(scores)
        seen.low, seen.high = float(scores.min(initial=seen.low)), float(scores.max(initial=seen.high))
        if self.scale.is_stray(seen.low) or self.scale.is_stray(seen.high):
            values, rows = np.unique(scores[self.scale.is_stray(scores)], return_counts=True)
            seen.stray_rows += int(rows.sum())
            most = np.argsort(rows, kind="stable")[-MOST_STRAYS:]
            seen.strays.update(dict(zip(values[most].tolist(), rows[most].tolist(), strict=True)))
            seen.strays = Counter(dict(seen.strays.most_common(MOST_STRAYS)))


class _Arrays(ArrayWorkspace):
    def __init__(self, numbers: Mapping[str, Floats], groups: Column | None) -> None:
        super().__init__(numbers)
        self._groups = groups
        self._unseen: dict[int, str] = {}
        self._codes: Ints = np.empty(0, np.intp)

    def by_group(self, values: Mapping[str, float], otherwise: float) -> Floats:
        if self._groups is None:  # the table has no rows
            return np.empty(0)
        spellings = Spellings(values)
        numbers = numbers_in(self._groups, None) if spellings.numeric else None
        coded = distinct(self._groups if numbers is None else Column(numbers))
        names = list(map(spellings.name_of, coded.values))
        self._codes, self._unseen = coded.codes, {at: name for at, name in enumerate(names) if name not in values}
        return np.array([values.get(name, otherwise) for name in names]).take(coded.codes)

    def unseen(self, among: Any) -> list[tuple[str, int]]:
        """The groups without a cutoff of their own, and how many of these rows each has."""
        if not self._unseen:
            return []
        rows = np.bincount(self._codes[among], minlength=max(self._unseen) + 1)
        found = [(name, int(rows[at])) for at, name in self._unseen.items() if rows[at]]
        return sorted(found, key=lambda each: (each[0].isupper(), each[0].islower(), each[0]))


def _with_codes(scale: Scale, how: Settings) -> Scale:
    """The scale with the codes for a missing score that are declared for the new rows too."""
    if scale.rating:
        unrated = (*scale.rating.unrated, *how.unrated.get(scale.score, ()))
        scale = replace(scale, rating=replace(scale.rating, unrated=unrated))
    if (codes := how.no_score.get(scale.score)) is not None:
        scale = replace(scale, no_score=(*(scale.no_score or ()), *codes))
    return scale


def _engine(table: Any) -> Any:
    if (name := frames.engine_of(table)) is None:
        return None
    from cutline.engines.backends import BACKENDS
    from cutline.engines.engine import Engine

    runtime.need_threads()
    return Engine(BACKENDS[name], table)
