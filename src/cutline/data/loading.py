"""From whatever the user has to checked rows."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

from numpy.typing import ArrayLike

from cutline.core.arrays import Floats
from cutline.core.clusters import IdKeys
from cutline.core.errors import InputError
from cutline.core.loan import spans_of
from cutline.core.rows import LeftOut, Rows
from cutline.core.settings import Settings
from cutline.data import codes, event_counts, frames, maturity
from cutline.data.checking import Checked, check, money
from cutline.data.column import Table, kept
from cutline.data.dates import read_periods, read_queues
from cutline.data.groups import read_groups
from cutline.data.ids import every_id, read_ids
from cutline.data.inputs import read_input
from cutline.data.presence import check_lengths, require, require_tested
from cutline.data.roles import Roles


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
        check_lengths(table.columns.values())
        table, ages = maturity.aged(table, settings)
    checked = check(table, settings, optional=outcome == "optional")
    if settings.event_count in checked.numbers:
        checked, count = _in_parts(checked, settings)
    else:
        count = checked.amounts(settings.count) if settings.count else None
    columns, keep, mark = checked.columns, checked.keep, checked.mark

    def refuse_blanks(refusal: InputError | None = checked.blanks) -> None:
        if refusal:
            raise refusal

    return Rows(
        event=kept(checked.event, keep),
        scores={name: codes.without_overshoot(kept(checked.numbers[name], keep)) for name in settings.score},
        loan=_loan(checked, settings) if checked.priced else {},
        money=money(checked, settings) if checked.priced else {},
        count=count,
        weight=checked.amounts(settings.weight) if settings.weight else None,
        by={
            name: read_groups(columns[name], keep, mark, count, band=True, edges=(settings.bands or {}).get(name))
            for name in settings.by
        },
        inputs={
            name: kept(checked.numbers[name], keep)
            if name in checked.numbers
            else read_input(columns[name], keep, mark)
            for name in settings.inputs
        },
        numbers={name: kept(checked.numbers[name], keep) for name in settings.reason_numbers},
        queued=read_queues(columns[capacity.date], keep, capacity) if (capacity := settings.capacity) else None,
        cutoff_by=read_groups(columns[settings.cutoff_by], keep, mark) if settings.cutoff_by else None,
        grade=read_groups(columns[settings.grade], keep, mark) if settings.grade else None,
        period=read_periods(columns[settings.date], keep, settings) if settings.date else None,
        ages=ages and (kept(ages[0], keep), kept(ages[1], keep)),
        ids=read_ids(columns, roles, keep),
        id_keys=lambda: {str(ids.column): IdKeys.of(ids) for ids in every_id(columns, roles, keep)},
        origin=checked.origin,
        unlabelled=None if checked.unlabelled is None else kept(checked.unlabelled, keep),
        refuse_blanks=refuse_blanks if checked.blanks else None,
    )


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


def _picked(table: Table, roles: Roles) -> Table:
    if roles.picker is None or table.left_out:
        return table
    require_tested(table.header, table.columns, roles)
    check_lengths(table.columns.values())
    table = roles.picker.picked(table)
    roles.picker.check(table.left_out or LeftOut(), some=bool(len(table.columns[roles["where"][0]].cells)))
    return table


def _in_parts(checked: Checked, settings: Settings) -> tuple[Checked, Floats | None]:
    """Each line as a row for its events and a row for its other cases, and the count of each row that is kept."""
    lines, event, parts = event_counts.parts_of(
        checked.numbers[settings.outcome], checked.numbers[settings.count or ""]
    )
    split = replace(
        checked,
        columns={name: event_counts.on_parts(column, lines) for name, column in checked.columns.items()},
        numbers={name: values[lines] for name, values in checked.numbers.items()},
        event=event,
        keep=None if checked.keep is None else checked.keep[lines],
        unlabelled=None if checked.unlabelled is None else checked.unlabelled[lines],
    )
    return split, kept(parts, split.keep)


def _loan(checked: Checked, settings: Settings) -> dict[str, Floats]:
    """Only rows with an outcome are checked, since for the others no loan need have been made."""
    if not (settings.payoff and (loan := settings.payoff.loan)):
        return {}
    values = loan.values({name: checked.amounts(name) for name in settings.payoff.columns})
    labelled = None if checked.unlabelled is None else ~kept(checked.unlabelled, checked.keep)
    loan.check(spans_of({name: kept(own, labelled) for name, own in values.items()}), settings.maturity)
    return values
