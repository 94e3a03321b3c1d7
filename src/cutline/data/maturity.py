"""The start and event dates of cases, read and checked."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np

from cutline.core.arrays import Bools, Floats, Ints, ratio
from cutline.core.coverage import LEAST_SHARE
from cutline.core.errors import InputError
from cutline.core.formatting import plural
from cutline.core.maturity import EVENT, MONTH_END, MONTH_START, NEVER, NO_START, TICKS, TOO_YOUNG, UNDATED, Maturity
from cutline.core.parsing import quoted
from cutline.core.settings import Settings
from cutline.core.tally import Tally
from cutline.data import dates, faults
from cutline.data.column import Column, Table
from cutline.data.distinct import cell
from cutline.data.numbers import among
from cutline.data.outcomes import Outcome

_SURPRISE = 4.5  # standard errors


def in_use(settings: Settings, found: Collection[str]) -> Maturity | None:
    """The settings' maturity, unless these are new rows that have no dates of events yet."""
    if not settings.maturity or settings.outcome not in found:
        return None
    if settings.maturity.as_of is None:
        raise InputError(
            f"The baseline counts {quoted(settings.outcome)} within {settings.maturity.in_words}. Give the last day "
            'that the new records cover, as in maturity="as_of=2025-03-31" (--maturity as_of=2025-03-31).'
        )
    return settings.maturity


def aged(table: Table, settings: Settings) -> tuple[Table, tuple[Ints, Ints] | None]:
    """The table with each case's state in place of the date of its event, and the cases' ages."""
    if not (maturity := in_use(settings, table.columns)):
        return table, None
    start, event = table.columns[settings.date or ""], table.columns[settings.outcome]
    starts, events = read_ticks(start, event, maturity, settings.date_order)
    seen, happened = (each.astype(np.int8) for each in maturity.ages(starts, events))
    states = replace(event, cells=maturity.state(starts, seen, happened))
    return replace(table, columns={**table.columns, settings.outcome: states}), (seen, happened)


def read_states(
    states: Column, maturity: Maturity, live: Bools | None, optional: bool
) -> tuple[Outcome, Bools] | tuple[None, None]:
    """The outcome, which the young and those with no start lack, and the latter. If `optional`, all may lack one."""
    codes = np.asarray(states.cells)
    if not among(codes < TOO_YOUNG, live).any():
        if optional:
            return None, None
        raise faults.none_old_enough(maturity)
    return Outcome(codes == EVENT, codes >= TOO_YOUNG, "1", "0"), codes == NO_START


def check_declined(tally: Tally, model: str, settings: Settings) -> None:
    """Refuse a book whose events all but stop at the risky end of a score, as where the declined count as good.

    The rows beyond each threshold are set against as many just before it, which must be riskier than the rest.
    """
    table = tally.grid[1]
    top, events = (table.tp.rows + table.fp.rows)[::-1], table.tp.rows[::-1]
    beside = np.minimum(top, (top[-1] - top) / 2)
    found, expected = ratio(events * beside, top), np.interp(top + beside, top, events) - events
    rising = expected * (top[-1] - top) > (events[-1] - events) * beside
    surprise = ratio(expected - found, np.sqrt((expected + found) * (tally.valuation.rows_per_id or 1)))
    stopped = rising & (found < LEAST_SHARE * expected) & (surprise > _SURPRISE)
    if stopped.any():
        at = int(np.where(stopped, surprise, 0).argmax())
        raise InputError(
            f"The {top[at]:,.0f} rows that {quoted(model)} finds riskiest, of those old enough, have {events[at]:,.0f} "
            f"dates in {quoted(settings.outcome)} within the horizon, where the rows just before them would give "
            f"{expected[at] * top[at] / beside[at]:,.0f}. Applicants who were declined would count as good. Blank "
            f'their {quoted(settings.date)} and set missing="drop" (--missing drop), so that they have no outcome.'
        )


def read_ticks(start: Column, event: Column, maturity: Maturity, order: str | None) -> tuple[Floats, Floats]:
    """Both dates of each case. Refuses an event that comes before its start."""
    starts = _ticks(start, maturity, order, MONTH_END, UNDATED)
    events = _ticks(event, maturity, order, MONTH_START, NEVER)
    rows = np.flatnonzero((events < starts) & (starts != UNDATED))
    vague = (starts[rows] % TICKS == MONTH_END) | (events[rows] % TICKS == MONTH_START)
    if (rows := rows[~vague | (events[rows] // TICKS < starts[rows] // TICKS)]).size:
        title, count, place = event.faulty(np.isin(np.arange(starts.size), rows))
        happened, began = (quoted(cell(column, int(rows[0]))) for column in (event, start))
        raise InputError(
            f"{title} is before the start in {plural(count, 'row')}, first at {place}: {happened}, where "
            f"{quoted(start.name)} is {began}. Leave the cell empty if there has been no event, mend the dates, or "
            "leave such rows out with where (--where)."
        )
    return starts, events


def _ticks(column: Column, maturity: Maturity, order: str | None, no_day: int, missing: float) -> Floats:
    coded = dates.distinct_days(column)
    texts, months = dates.read_dates(column, coded, np.flatnonzero(coded.counts()).tolist(), order)
    ticks = np.full(len(coded.values), missing)
    if vague := [texts[at] for at, m in months.items() if m.span > 1 or (maturity.unit == "day" and not m.day)]:
        raise InputError(
            f"{column.title} has dates such as {quoted(min(vague))}, which name no {maturity.unit}, so a horizon of "
            f"{maturity.in_words} cannot be counted. Give fuller dates."
        )
    for at, month in months.items():
        ticks[at] = maturity.ticks(month.number // 12, month.number % 12 + 1, month.day or no_day)
    return ticks[coded.codes]
