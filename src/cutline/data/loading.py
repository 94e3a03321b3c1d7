"""From whatever the user has to checked rows."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cutline.core import expression
from cutline.core.arrays import Bools, Floats
from cutline.core.clusters import IdKeys
from cutline.core.condition import Proven
from cutline.core.errors import InputError
from cutline.core.loan import spans_of
from cutline.core.parsing import quoted, unknown
from cutline.core.rows import LeftOut, Origin, Rows
from cutline.core.settings import Settings
from cutline.data import codes, event_counts, faults, frames, maturity
from cutline.data.column import Column, Table
from cutline.data.dates import read_periods, read_queues
from cutline.data.groups import read_groups
from cutline.data.ids import every_id, read_ids
from cutline.data.inputs import read_input
from cutline.data.names import locate
from cutline.data.numbers import all_finite, all_modest, among, gaps, nonzero, outsized, read_numbers, tally
from cutline.data.outcomes import Outcome, read_outcomes
from cutline.data.ratings import read_rating
from cutline.data.roles import NUMERIC, Roles

Array = TypeVar("Array", bound=NDArray[Any])


@dataclass(frozen=True)
class Checked:
    """A table that has passed the checks on its outcome and its numbers."""

    columns: Mapping[str, Column]
    numbers: Mapping[str, Floats]
    mark: str | None
    event: Bools
    keep: Bools | None
    """The rows that count, or None for all."""
    priced: bool
    """Whether the payoff's columns are there to be used."""
    origin: Origin
    unlabelled: Bools | None = None
    """The rows that count but have no outcome, if there are any."""
    blanks: InputError | None = None
    """The refusal of those rows, if it takes the scores to tell whether they can be accepted."""
    parts: Floats | None = None
    """Once lines with a count of events are split by class, the count of each part."""


def load(
    data: object,
    settings: Settings,
    arrays: Mapping[str, ArrayLike],
    outcome: Literal["required", "optional"] = "required",
) -> Rows:
    """The columns that `settings` names, taken from `arrays` or else from `data`, and checked.

    `data` is None, a path ("-" for standard input), a pandas, Polars or Arrow table, or a dict of columns.
    With `outcome="optional"`, rows without a score are dropped and counted, and an outcome column that is
    absent or empty gives rows with no events and `origin.event == ""`.
    """
    roles = Roles(settings)
    table, ages = _picked(gather(data, roles, arrays), roles), None
    if settings.maturity:
        require(table.header, table.columns, roles.needed(outcome == "optional"))
        check_lengths(list(table.columns.values()))
        table, ages = maturity.aged(table, settings)
    checked = check(table, settings, optional=outcome == "optional")
    checked = _in_parts(checked, settings) if settings.event_count in checked.numbers else checked
    columns, keep, mark = checked.columns, checked.keep, checked.mark

    def amounts(name: str | None) -> Floats | None:
        return _kept(checked.numbers[name], keep).astype(np.float64, copy=False) if name else None

    def refuse_blanks(refusal: InputError | None = checked.blanks) -> None:
        if refusal:
            raise refusal

    count = amounts(settings.count) if checked.parts is None else _kept(checked.parts, keep)
    return Rows(
        event=_kept(checked.event, keep),
        scores={name: codes.without_overshoot(_kept(checked.numbers[name], keep)) for name in settings.score},
        loan=_loan(checked, settings) if checked.priced else {},
        money=money(checked, settings) if checked.priced else {},
        count=count,
        weight=amounts(settings.weight),
        by={
            name: read_groups(columns[name], keep, mark, count, band=True, edges=(settings.bands or {}).get(name))
            for name in settings.by
        },
        inputs={
            name: _kept(checked.numbers[name], keep)
            if name in checked.numbers
            else read_input(columns[name], keep, mark)
            for name in settings.inputs
        },
        numbers={name: _kept(checked.numbers[name], keep) for name in settings.reason_numbers},
        queued=read_queues(columns[capacity.date], keep, capacity) if (capacity := settings.capacity) else None,
        cutoff_by=read_groups(columns[settings.cutoff_by], keep, mark) if settings.cutoff_by else None,
        grade=read_groups(columns[settings.grade], keep, mark) if settings.grade else None,
        period=read_periods(columns[settings.date], keep, settings) if settings.date else None,
        ages=ages and (_kept(ages[0], keep), _kept(ages[1], keep)),
        ids=read_ids(columns, roles, keep),
        id_keys=lambda: {str(ids.column): IdKeys.of(ids) for ids in every_id(columns, roles, keep)},
        origin=checked.origin,
        unlabelled=None if checked.unlabelled is None else _kept(checked.unlabelled, keep),
        refuse_blanks=refuse_blanks if checked.blanks else None,
    )


def check(table: Table, settings: Settings, *, optional: bool) -> Checked:
    roles, columns = Roles(settings), table.columns
    if settings.id_column not in columns:
        require_id(table.header, settings)
    require(table.header, columns, roles.needed(optional))
    check_lengths(list(columns.values()))

    wanted = {name: columns[name] for name in roles.numbers if name in columns}
    numbers, mark = read_numbers(wanted, settings.decimal or table.decimal, table.point_is_usual)
    numbers |= {name: read_rating(columns[name], rating) for name, rating in settings.ratings.items()}
    numbers |= {name: codes.blanked(numbers[name], codes.declared(settings, name)) for name in settings.score}
    live = _both(*(nonzero(columns[n], numbers[n], whole=r == "count") for r in ("count", "weight") for n in roles[r]))
    if live is not None and not live.any():
        raise faults.no_rows(": every row has a count or a weight of 0")

    known, undated = None, None
    if settings.event_count:
        known = (
            event_counts.read_event_counts(columns, numbers, settings, live) if settings.outcome in columns else None
        )
        known = None if known and optional and _is_full(known.absent) else known
    elif not settings.maturity:
        known = _outcome(columns.get(settings.outcome), settings, live, optional)
    elif settings.outcome in columns:
        known, undated = maturity.read_states(columns[settings.outcome], settings.maturity, live, optional)
    if known:
        require(table.header, columns, roles["payoff"])
    priced = all(name in columns for name in roles["payoff"])
    blank = _blank_outcomes(known, live)
    absent = {settings.outcome: known.absent} if known and blank is None else {}
    if undated is not None and settings.missing != "drop" and (refused := among(undated, live)).any():
        raise faults.no_start(*tally(columns[settings.date or ""], refused))
    needed = [name for role in NUMERIC for name in roles[role] if priced or role != "payoff"]
    for name in dict.fromkeys(needed):
        if (found := gaps(columns[name], numbers[name], live)) is not None:
            absent[name] = found
    if optional and not known and priced and _better_unpriced(absent, roles):
        priced, absent = False, {name: rows for name, rows in absent.items() if name not in roles["payoff"]}
    unpriced = _forgive_payoff(absent, blank, roles)
    keep, origin = _drop(table, absent, live, numbers, settings, optional)
    origin = replace(origin, encoding=table.encoding, left_out=table.left_out)
    if not known:
        return Checked(
            columns, numbers, mark, np.zeros(len(numbers[settings.score[0]]), np.bool_), keep, priced, origin
        )
    checked = Checked(
        columns, numbers, mark, known.events, keep, priced, replace(origin, event=known.event, other=known.other)
    )
    if undated is not None:
        young = 0 if blank is None else _size(table, among(blank & ~undated, keep), numbers, settings)
        checked = replace(checked, origin=replace(checked.origin, too_young=young))
    if blank is None or not (blank := among(blank, keep)).any():
        return checked
    if not among(~blank, keep).any():
        raise faults.no_rows(f": every row with a score lacks a value in {quoted(settings.outcome)}")
    if unpriced is not None:
        checked = replace(
            checked, origin=replace(checked.origin, unpriced=_size(table, unpriced & blank, numbers, settings))
        )
    accepted = settings.missing == "drop" or settings.maturity
    refusal = None if accepted else faults.blank_outcomes(*tally(columns[settings.outcome], blank))
    return replace(checked, unlabelled=blank, blanks=refusal)


def _in_parts(checked: Checked, settings: Settings) -> Checked:
    """Each line as a row for its events and a row for its other cases."""
    lines, event, parts = event_counts.parts_of(
        checked.numbers[settings.outcome], checked.numbers[settings.count or ""]
    )
    return replace(
        checked,
        columns={name: event_counts.on_parts(column, lines) for name, column in checked.columns.items()},
        numbers={name: values[lines] for name, values in checked.numbers.items()},
        event=event,
        keep=None if checked.keep is None else checked.keep[lines],
        unlabelled=None if checked.unlabelled is None else checked.unlabelled[lines],
        parts=parts,
    )


def _better_unpriced(absent: Mapping[str, Bools | None], roles: Roles) -> bool:
    """Whether rows with no outcomes are to go without their amounts, rather than lose those that lack one."""
    settings, lacking = roles.settings, [rows for name in roles["payoff"] if (rows := absent.get(name)) is not None]
    if settings.amount_metrics or (settings.in_use and settings.in_use[1].kind == "expected_value"):
        return any(map(_is_full, lacking))
    scored = _both(*(~rows for name in settings.score if (rows := absent.get(name)) is not None))
    return any(among(rows, scored).any() for rows in lacking)


def _blank_outcomes(known: Outcome | None, live: Bools | None) -> Bools | None:
    """The rows without an outcome, where other rows have one."""
    return known.absent if known and known.absent is not None and among(~known.absent, live).any() else None


def _forgive_payoff(absent: dict[str, Bools | None], blank: Bools | None, roles: Roles) -> Bools | None:
    """Let the rows without an outcome lack the payoff's columns too, and give those that do."""
    others = {name for role in NUMERIC if role != "payoff" for name in roles[role]}
    lacking = {
        name: rows for name, rows in absent.items() if rows is not None and name in set(roles["payoff"]) - others
    }
    if blank is None or not lacking:
        return None
    absent |= {name: rows & ~blank for name, rows in lacking.items()}
    return reduce(np.logical_or, lacking.values())


def check_lengths(columns: Sequence[Column]) -> None:
    first = columns[0]
    for column in columns:
        if len(column.cells) != len(first.cells):
            raise InputError(
                f"{quoted(first.name)} has {len(first.cells):,} rows but {quoted(column.name)} has "
                f"{len(column.cells):,}. Give every column one value for each row."
            )
    if not len(first.cells):
        raise faults.no_rows()


def gather(data: object, roles: Roles, arrays: Mapping[str, ArrayLike]) -> Table:
    """Every named column that can be found, with a title for messages."""
    request, titles = roles.request(frozenset(arrays)), roles.titles
    given = {name: arrays[name] for name in titles if name in arrays}
    if isinstance(data, Table):
        table = data
    elif isinstance(data, str | os.PathLike):
        from cutline.data import files

        table = files.read(data, request)
    else:
        header, found = frames.pick({} if data is None else data, request)
        table, given = Table(header, {}), found | given
    frames.check_indexes(given | {"the table": data})
    columns = {**table.columns, **frames.columns_of(given, titles, roles["id"])}
    sizes = {len(column.cells) for name, column in columns.items() if name in titles}
    columns = {name: column for name, column in columns.items() if len(column.cells) in sizes}
    return replace(table, columns={name: replace(c, title=titles.get(name, name)) for name, c in columns.items()})


def require_id(header: Sequence[str], settings: Settings) -> None:
    if (name := settings.id_column) and header and not locate([name], header):
        cause = unknown("column", name, [cell.strip() for cell in header if cell.strip()])
        raise InputError(f'{cause} Set id to the column of borrowers, or to "none" if no two rows share one.')


def _picked(table: Table, roles: Roles) -> Table:
    if roles.picker is None or table.left_out:
        return table
    require_tested(table.header, table.columns, roles)
    check_lengths(list(table.columns.values()))
    table = roles.picker.picked(table)
    roles.picker.check(table.left_out or LeftOut(), some=bool(len(table.columns[roles["where"][0]].cells)))
    return table


def require_tested(header: Sequence[str], found: Collection[str], roles: Roles) -> None:
    """Refuse a table that lacks a column which `where` tests."""
    try:
        require(header, found, roles["where"])
    except InputError as error:
        where = roles.settings.where
        cure = where.cure if isinstance(where, Proven) else "In a condition, text goes in 'quotes'."
        raise InputError(f"{error} {cure}") from None


def require(header: Sequence[str], found: Collection[str], names: Sequence[str]) -> None:
    for name in names:
        if name not in found:
            if known := [cell.strip() for cell in header if cell.strip()]:
                raise unknown("column", name, known)
            raise InputError(
                f"There is no table to take {quoted(name)} from. Pass one, such as {{{quoted(name)}: array}}."
            )


def _outcome(column: Column | None, settings: Settings, live: Bools | None, optional: bool) -> Outcome | None:
    if column is None:
        return None
    try:
        (found,) = read_outcomes([column], settings.event, faults.SETTINGS, live)
    except InputError as refusal:
        raise event_counts.pointing_to_event_count(refusal, column, settings) from None
    return None if optional and _is_full(found.absent) else found


def _drop(
    table: Table,
    absent: Mapping[str, Bools | None],
    live: Bools | None,
    numbers: Mapping[str, Floats],
    settings: Settings,
    unscored_allowed: bool,
) -> tuple[Bools | None, Origin]:
    """The rows to keep (None for all) and an account of those dropped for missing values."""
    holes = {n: among(rows, live) for n, rows in absent.items() if rows is not None}
    holes = {name: rows for name, rows in holes.items() if rows.any()}
    if not holes:
        return live, Origin(event="")
    if settings.missing != "drop":
        scored = _both(*(~holes[name] for name in settings.score if unscored_allowed and name in holes))
        for name, rows in holes.items():
            if (refused := among(rows, scored)).any():
                raise faults.missing(
                    *tally(table.columns[name], refused), faults.SETTINGS, codes.declared(settings, name)
                )

    dropped = reduce(np.logical_or, holes.values())
    keep = ~dropped if live is None else live & ~dropped
    if not keep.any():
        raise faults.no_rows(f": every row lacks a value in {' or '.join(map(quoted, holes))}")
    unscored = {name: _size(table, holes[name], numbers, settings) for name in settings.score if name in holes}
    return keep, Origin(event="", dropped=_size(table, dropped, numbers, settings), unscored=unscored)


def _size(table: Table, rows: Bools, numbers: Mapping[str, Floats], settings: Settings) -> int:
    """A row whose count is itself missing stands for one."""
    if table.counted is not None:
        return int(table.counted[rows].sum())
    counts = np.nan_to_num(numbers[settings.count][rows], nan=1) if settings.count else rows
    return int(counts.sum(dtype=np.float64))


def _loan(checked: Checked, settings: Settings) -> dict[str, Floats]:
    """Only rows with an outcome are checked, since for the others no loan need have been made."""
    if not (settings.payoff and (loan := settings.payoff.loan)):
        return {}
    keep = checked.keep
    values = loan.values(
        {name: _kept(checked.numbers[name], keep).astype(np.float64) for name in settings.payoff.columns}
    )
    labelled = None if checked.unlabelled is None else ~_kept(checked.unlabelled, keep)
    loan.check(spans_of({name: _kept(own, labelled) for name, own in values.items()}), settings.maturity)
    return values


def money(checked: Checked, settings: Settings) -> dict[str, Floats]:
    numbers, keep = checked.numbers, checked.keep
    names = settings.money_columns
    inputs = {name: _kept(numbers[name], keep).astype(np.float64, copy=False) for name in names}
    terms = {}
    for text, arithmetic in settings.valuation().columns.items():
        terms[text] = expression.on_rows(arithmetic, inputs)
        if checked.unlabelled is not None:
            terms[text] = np.where(_kept(checked.unlabelled, keep) & ~np.isfinite(terms[text]), 0.0, terms[text])
        if not all_modest(terms[text]):
            column = checked.columns[expression.columns_in(arithmetic)[0]]
            values = np.zeros(len(column.cells))
            values[slice(None) if keep is None else keep] = terms[text]
            if not all_finite(values):
                raise faults.undefined_payoff(text, *tally(column, ~np.isfinite(values))[1:])
            raise faults.outsized(f"The payoff term {quoted(text)}", *tally(column, outsized(values))[1:])
    return terms


def _both(*masks: Bools | None) -> Bools | None:
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None


def _is_full(mask: Bools | None) -> bool:
    return mask is not None and bool(mask.all())


def _kept(values: Array, keep: Bools | None) -> Array:
    return values if keep is None else values[keep]  # type: ignore[return-value]
