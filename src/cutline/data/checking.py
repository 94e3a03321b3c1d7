"""The checks on a table's outcome and numbers, which settle the rows that count, also in an engine's summary."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import reduce

import numpy as np

from cutline.core import expression
from cutline.core.arrays import Bools, Floats
from cutline.core.errors import InputError
from cutline.core.parsing import quoted
from cutline.core.rows import Origin
from cutline.core.settings import Settings
from cutline.data import codes, event_counts, faults, maturity
from cutline.data.column import Column, Table, kept
from cutline.data.numbers import all_finite, all_modest, among, gaps, nonzero, outsized, read_numbers
from cutline.data.outcomes import Outcome, read_outcomes
from cutline.data.presence import check_lengths, require, require_id
from cutline.data.ratings import read_rating
from cutline.data.roles import NUMERIC, Roles

Holes = dict[str, Bools]
"""The rows that lack a value, for each column that has any."""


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

    def amounts(self, name: str) -> Floats:
        """A column's numbers on the rows that count, in double precision."""
        return kept(self.numbers[name], self.keep).astype(np.float64, copy=False)


def check(table: Table, settings: Settings, *, optional: bool) -> Checked:
    """With `optional`, the table may lack outcomes, and rows without a score are dropped and counted."""
    roles, columns = Roles(settings), table.columns
    if settings.id_column not in columns:
        require_id(table.header, settings)
    require(table.header, columns, roles.needed(optional))
    check_lengths(columns.values())
    numbers, mark = _numbers(table, roles)
    live = _live(columns, numbers, roles)

    outcome, undated = _outcome(columns, numbers, settings, live, optional)
    if outcome:
        require(table.header, columns, roles["payoff"])
    if undated is not None and settings.missing != "drop" and (refused := among(undated, live)).any():
        raise faults.no_start(*columns[settings.date or ""].faulty(refused))

    holes: Holes = {}
    blank = None  # the rows without an outcome, where other rows have one
    if outcome and outcome.absent is not None:
        if among(~outcome.absent, live).any():
            blank = outcome.absent
        else:
            holes[settings.outcome] = outcome.absent
    priced = all(name in columns for name in roles["payoff"])
    for name in dict.fromkeys(name for role in NUMERIC for name in roles[role] if priced or role != "payoff"):
        if (found := gaps(columns[name], numbers[name], live)) is not None:
            holes[name] = found
    if optional and not outcome and priced and _better_unpriced(holes, roles):
        priced, holes = False, {name: rows for name, rows in holes.items() if name not in roles["payoff"]}
    unpriced = None if blank is None else _forgive_payoff(holes, blank, roles)
    keep, origin = _drop(table, holes, live, numbers, settings, optional)
    origin = replace(origin, encoding=table.encoding, left_out=table.left_out)
    if not outcome:
        no_events = np.zeros(len(numbers[settings.score[0]]), np.bool_)
        return Checked(columns, numbers, mark, no_events, keep, priced, origin)

    origin = replace(origin, event=outcome.event, other=outcome.other)
    if undated is not None:
        young = 0 if blank is None else _size(table, among(blank & ~undated, keep), numbers, settings)
        origin = replace(origin, too_young=young)
    if blank is None or not (blank := among(blank, keep)).any():
        return Checked(columns, numbers, mark, outcome.events, keep, priced, origin)

    if not among(~blank, keep).any():
        raise faults.no_rows(f": every row with a score lacks a value in {quoted(settings.outcome)}")
    if unpriced is not None:
        origin = replace(origin, unpriced=_size(table, unpriced & blank, numbers, settings))
    accepted = settings.missing == "drop" or settings.maturity
    refusal = None if accepted else faults.blank_outcomes(*columns[settings.outcome].faulty(blank))
    return Checked(columns, numbers, mark, outcome.events, keep, priced, origin, unlabelled=blank, blanks=refusal)


def money(checked: Checked, settings: Settings) -> dict[str, Floats]:
    """The payoff's terms on the rows that count. Refuses any that is undefined or outsized."""
    keep, inputs = checked.keep, {name: checked.amounts(name) for name in settings.money_columns}
    terms = {}
    for text, arithmetic in settings.valuation().columns.items():
        terms[text] = expression.on_rows(arithmetic, inputs)
        if checked.unlabelled is not None:
            terms[text] = np.where(kept(checked.unlabelled, keep) & ~np.isfinite(terms[text]), 0.0, terms[text])
        if not all_modest(terms[text]):
            column = checked.columns[expression.columns_in(arithmetic)[0]]
            values = np.zeros(len(column.cells))
            values[slice(None) if keep is None else keep] = terms[text]
            if not all_finite(values):
                raise faults.undefined_payoff(text, *column.faulty(~np.isfinite(values))[1:])
            raise faults.outsized(f"The payoff term {quoted(text)}", *column.faulty(outsized(values))[1:])
    return terms


def _numbers(table: Table, roles: Roles) -> tuple[dict[str, Floats], str | None]:
    """Ratings become their positions, and codes for a missing score NaN."""
    columns, settings = table.columns, roles.settings
    wanted = {name: columns[name] for name in roles.numbers if name in columns}
    numbers, mark = read_numbers(wanted, settings.decimal or table.decimal, table.point_is_usual)
    numbers |= {name: read_rating(columns[name], rating) for name, rating in settings.ratings.items()}
    numbers |= {name: codes.blanked(numbers[name], codes.declared(settings, name)) for name in settings.score}
    return numbers, mark


def _live(columns: Mapping[str, Column], numbers: Mapping[str, Floats], roles: Roles) -> Bools | None:
    """The rows whose count and weight are not 0, or None for all."""
    live = _in_all(
        nonzero(columns[name], numbers[name], whole=role == "count")
        for role in ("count", "weight")
        for name in roles[role]
    )
    if live is not None and not live.any():
        raise faults.no_rows(": every row has a count or a weight of 0")
    return live


def _outcome(
    columns: Mapping[str, Column], numbers: Mapping[str, Floats], settings: Settings, live: Bools | None, optional: bool
) -> tuple[Outcome | None, Bools | None]:
    """The outcome, if the table has any, and under `maturity` the rows without a start."""
    if (column := columns.get(settings.outcome)) is None:
        return None, None
    if settings.event_count:
        found = event_counts.read_event_counts(columns, numbers, settings, live)
    elif settings.maturity:
        return maturity.read_states(column, settings.maturity, live, optional)
    else:
        try:
            (found,) = read_outcomes([column], settings.event, faults.SETTINGS, live)
        except InputError as refusal:
            raise event_counts.pointing_to_event_count(refusal, column, settings) from None
    is_empty = found.absent is not None and found.absent.all()
    return None if optional and is_empty else found, None


def _better_unpriced(holes: Holes, roles: Roles) -> bool:
    """Whether rows with no outcomes are to go without their amounts, rather than lose those that lack one."""
    settings, lacking = roles.settings, [holes[name] for name in roles["payoff"] if name in holes]
    if settings.amount_metrics or (settings.in_use and settings.in_use[1].kind == "expected_value"):
        return any(rows.all() for rows in lacking)
    scored = _scored(holes, settings)
    return any(among(rows, scored).any() for rows in lacking)


def _forgive_payoff(holes: Holes, blank: Bools, roles: Roles) -> Bools | None:
    """Let the rows without an outcome lack the payoff's columns too, and give those that do."""
    others = {name for role in NUMERIC if role != "payoff" for name in roles[role]}
    lacking = {name: holes[name] for name in roles["payoff"] if name in holes and name not in others}
    holes |= {name: rows & ~blank for name, rows in lacking.items()}
    return reduce(np.logical_or, lacking.values()) if lacking else None


def _drop(
    table: Table,
    holes: Holes,
    live: Bools | None,
    numbers: Mapping[str, Floats],
    settings: Settings,
    unscored_allowed: bool,
) -> tuple[Bools | None, Origin]:
    """The rows to keep (None for all) and an account of those dropped for missing values."""
    holes = {name: among(rows, live) for name, rows in holes.items()}
    holes = {name: rows for name, rows in holes.items() if rows.any()}
    if not holes:
        return live, Origin(event="")
    if settings.missing != "drop":
        scored = _scored(holes, settings) if unscored_allowed else None
        for name, rows in holes.items():
            if (refused := among(rows, scored)).any():
                raise faults.missing(
                    *table.columns[name].faulty(refused), faults.SETTINGS, codes.declared(settings, name)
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


def _scored(holes: Holes, settings: Settings) -> Bools | None:
    return _in_all(~holes[name] for name in settings.score if name in holes)


def _in_all(masks: Iterable[Bools | None]) -> Bools | None:
    """None stands for every row."""
    given = [mask for mask in masks if mask is not None]
    return reduce(np.logical_and, given) if given else None
